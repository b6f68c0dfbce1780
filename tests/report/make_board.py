"""Writes docs/examples/board: two tables, and a workbook with and without three mistakes.

LibreOffice calculates and saves the workbooks, so this needs `soffice`. Tests use what it saved.
"""

import csv
import random
import subprocess
import sys
import tempfile
from collections import Counter
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path

from openpyxl import Workbook
from openpyxl.styles import Alignment, Font
from openpyxl.utils import get_column_letter

REGIONS = ["East", "North", "South", "West"]
MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun"]
CARRIERS = ["Air", "Post", "Rail", "Road", "Sea"]
PRODUCTS = {
    "Desk": ("Furniture", 310),
    "Chair": ("Furniture", 145),
    "Shelf": ("Furniture", 88),
    "Lamp": ("Lighting", 42),
    "Spot": ("Lighting", 19),
}
DOLLARS, CENTS, COUNT, PERCENT = '"$"#,##0', '"$"#,##0.00', "#,##0", "0.0%"


def make_tables():
    pick = random.Random(7)
    orders, lines = [], []
    for number in range(1001, 1401):
        order = {
            "order_id": number,
            "placed": date(2025, 1, 1) + timedelta(pick.randrange(181)),
            "region": pick.choice(REGIONS),
            "carrier": pick.choice(CARRIERS),
            "status": pick.choices(["paid", "refunded", "open"], [8, 1, 1])[0],
            "freight": Decimal(pick.randrange(400, 6000)).scaleb(-2),
        }
        orders.append(order)
        for product in pick.sample(list(PRODUCTS), pick.randint(1, 3)):
            category, price = PRODUCTS[product]
            line = {"order_id": number, "category": category, "product": product}
            cents = price * 100 + pick.randrange(-9, 10) * 25
            lines.append(
                line | {"price": Decimal(cents).scaleb(-2), "quantity": pick.randint(1, 6)}
            )
    return orders, lines


def put(sheet, row, column, values, number_format=None, bold=False):
    for offset, value in enumerate(values):
        cell = sheet.cell(row, column + offset, value)
        cell.font = Font(bold=bold)
        if number_format:
            cell.number_format = number_format


def merge(sheet, cells, text):
    sheet.merge_cells(cells)
    first = sheet[cells.split(":")[0]]
    first.value, first.font, first.alignment = text, Font(bold=True), Alignment(horizontal="center")


def add_revenue(sheet, paid, is_broken):
    revenue = Counter()
    for order, line in paid:
        revenue[order["region"], order["placed"].month] += line["price"] * line["quantity"]
    put(sheet, 1, 1, ["Revenue from paid orders"], bold=True)
    merge(sheet, "B3:D3", "Q1")
    merge(sheet, "E3:G3", "Q2")
    put(sheet, 4, 1, ["Region", *MONTHS, "Total", "Share"], bold=True)
    for row, region in enumerate(REGIONS, 5):
        put(sheet, row, 1, [region])
        put(sheet, row, 2, [revenue[region, month] for month in range(1, 7)], DOLLARS)
        put(sheet, row, 8, [f"=SUM(B{row}:G{row})"], DOLLARS)
        put(sheet, row, 9, [f"=H{row}/H$9"], PERCENT)
    put(sheet, 9, 1, ["Total"], bold=True)
    letters = map(get_column_letter, range(2, 9))
    put(sheet, 9, 2, [f"=SUM({letter}5:{letter}8)" for letter in letters], DOLLARS, bold=True)
    if is_broken:
        sheet["E6"] = round(sheet["E6"].value) + 900


def add_products(sheet, paid, is_broken):
    put(sheet, 1, 1, ["Products, paid orders"], bold=True)
    put(sheet, 3, 1, ["Category", "Product", "Units", "Revenue"], bold=True)
    row, subtotals = 4, []
    for category in ("Furniture", "Lighting"):
        first = row
        for product in (name for name in PRODUCTS if PRODUCTS[name][0] == category):
            own = [line for _, line in paid if line["product"] == product]
            put(sheet, row, 1, [category if row == first else None, product])
            put(sheet, row, 3, [sum(line["quantity"] for line in own)], COUNT)
            put(sheet, row, 4, [sum(line["price"] * line["quantity"] for line in own)], CENTS)
            row += 1
        last = row - 1 - (is_broken and category == "Furniture")
        put(sheet, row, 1, [f"{category} Total"], bold=True)
        put(sheet, row, 3, [f"=SUM(C{first}:C{row - 1})"], COUNT, bold=True)
        put(sheet, row, 4, [f"=SUM(D{first}:D{last})"], CENTS, bold=True)
        subtotals.append(row)
        row += 1
    put(sheet, row, 1, ["Grand Total"], bold=True)
    for column, letter, number_format in ((3, "C", COUNT), (4, "D", CENTS)):
        formula = "=" + "+".join(f"{letter}{each}" for each in subtotals)
        put(sheet, row, column, [formula], number_format, bold=True)


def add_shipping(sheet, orders, joined, is_broken):
    put(sheet, 3, 6, ["Carrier", "Orders", "Freight"], bold=True)
    put(sheet, 1, 6, ["Shipping, all orders"], bold=True)
    summed = [order for order, _ in joined] if is_broken else orders
    for row, carrier in enumerate(CARRIERS, 4):
        put(sheet, row, 6, [carrier])
        put(sheet, row, 7, [sum(order["carrier"] == carrier for order in orders)], COUNT)
        put(sheet, row, 8, [sum(o["freight"] for o in summed if o["carrier"] == carrier)], CENTS)
    put(sheet, 9, 6, ["Total"], bold=True)
    put(sheet, 9, 7, ["=SUM(G4:G8)"], COUNT, bold=True)
    put(sheet, 9, 8, ["=SUM(H4:H8)"], CENTS, bold=True)


def make_book(orders, lines, is_broken):
    by_id = {order["order_id"]: order for order in orders}
    joined = [(by_id[line["order_id"]], line) for line in lines]
    paid = [(order, line) for order, line in joined if order["status"] == "paid"]
    book = Workbook()
    summary = book.active
    summary.title = "Summary"
    put(summary, 1, 1, ["Board pack, first half of 2025"], bold=True)
    for row, (label, formula, number_format) in enumerate(
        [
            ("Revenue", "=Revenue!H9", DOLLARS),
            ("Units sold", "=Detail!C11", COUNT),
            ("Revenue per unit", "=Detail!D11/Detail!C11", CENTS),
            ("Freight", "=Detail!H9", DOLLARS),
            ("Growth, Q2 on Q1", "=SUM(Revenue!E9:G9)/SUM(Revenue!B9:D9)-1", PERCENT),
        ],
        3,
    ):
        put(summary, row, 1, [label])
        put(summary, row, 2, [formula], number_format)
    add_revenue(book.create_sheet("Revenue"), paid, is_broken)
    detail = book.create_sheet("Detail")
    add_products(detail, paid, is_broken)
    add_shipping(detail, orders, joined, is_broken)
    for sheet in book:
        for column in "ABCDEFGHI":
            sheet.column_dimensions[column].width = 16
    return book


def main(folder):
    orders, lines = make_tables()
    for name, rows in (("orders", orders), ("lines", lines)):
        with open(folder / f"{name}.csv", "w", newline="") as file:
            writer = csv.DictWriter(file, rows[0], lineterminator="\n")
            writer.writeheader()
            writer.writerows(rows)
    with tempfile.TemporaryDirectory() as scratch:
        for name in ("board", "mended"):
            path = Path(scratch, f"{name}.xlsx")
            make_book(orders, lines, is_broken=name == "board").save(path)
            convert = ["--convert-to", "xlsx:Calc MS Excel 2007 XML", "--outdir", folder, path]
            subprocess.run(["soffice", "--headless", *convert], check=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
