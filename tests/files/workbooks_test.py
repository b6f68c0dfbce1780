"""xlsx, from several writers."""

import datetime as dt
import io
from fractions import Fraction
from itertools import chain, repeat
from pathlib import Path

import openpyxl
import pytest
import xlsxwriter
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.utils.datetime import CALENDAR_MAC_1904

from tests.audit.calls import assert_holds, claims, command
from tests.files.ways import Answer, assert_names
from tests.files.workbooks import row, text, workbook
from tests.support.programs import CLIENT, run

HEADER = ["k", "x", "day", "at", "paid"]
ROWS = [
    ['north "N",\nend', 0.1, dt.date(2025, 1, 31), dt.datetime(2025, 1, 31, 12, 30, 15), True],
    ["0310", 19.99, dt.date(2025, 2, 1), dt.datetime(2025, 2, 1), False],
    ["Zürich & <b>", None, None, None, None],
    ["0310", -1e-7, dt.date(1950, 3, 1), dt.datetime(2025, 2, 1, 23, 59, 59), True],
]
AS_CSV = """k,x,day,at,paid
"north ""N"",
end",0.1,2025-01-31,2025-01-31 12:30:15,true
0310,19.99,2025-02-01,2025-02-01 00:00:00,false
Zürich & <b>,,,,
0310,-0.0000001,1950-03-01,2025-02-01 23:59:59,true
"""


def by_openpyxl(rows, epoch_1904=False, iso_dates=False, start=(1, 1), more=None) -> bytes:
    book = openpyxl.Workbook(iso_dates=iso_dates)
    if epoch_1904:
        book.epoch = CALENDAR_MAC_1904
    for down, cells in enumerate(rows):
        for across, cell in enumerate(cells):
            book.active.cell(start[0] + down, start[1] + across, cell)
    for name, others in (more or {}).items():
        sheet = book.create_sheet(name)
        for cells in others:
            sheet.append(cells)
    book.save(data := io.BytesIO())
    return data.getvalue()


def by_xlsxwriter(rows, **options) -> bytes:
    data = io.BytesIO()
    with xlsxwriter.Workbook(data, {"default_date_format": "dd/mm/yy hh:mm", **options}) as book:
        sheet = book.add_worksheet()
        money = book.add_format({"num_format": '"days "#,##0.00_);[Red](#,##0.00)'})
        for down, cells in enumerate(rows):
            for across, cell in enumerate(cells):
                if isinstance(cell, tuple):
                    sheet.write_formula(down, across, cell[0], None, cell[1])
                else:
                    sheet.write(down, across, cell, money if isinstance(cell, float) else None)
        sheet.write_blank(50, 7, None, money)
    return data.getvalue()


WRITERS = {
    "openpyxl": lambda: by_openpyxl([HEADER, *ROWS]),
    "openpyxl from 1904": lambda: by_openpyxl([HEADER, *ROWS], epoch_1904=True),
    "openpyxl with ISO dates": lambda: by_openpyxl([HEADER, *ROWS], iso_dates=True),
    "openpyxl under a title": lambda: by_openpyxl([["Sales"], [], HEADER, *ROWS], start=(2, 3)),
    "XlsxWriter": lambda: by_xlsxwriter([HEADER, *ROWS]),
    "XlsxWriter inline": lambda: by_xlsxwriter([HEADER, *ROWS], constant_memory=True),
    "XlsxWriter from 1904": lambda: by_xlsxwriter([HEADER, *ROWS], date_1904=True),
    # The same rows, with formulas for some cells, as LibreOffice saved them.
    "LibreOffice": Path(__file__).with_name("libreoffice.xlsx").read_bytes,
}


@pytest.mark.parametrize("writer", WRITERS)
def test_every_cell(ways, writer):
    book, plain = ways.write(WRITERS[writer](), "t.xlsx"), ways.write(AS_CSV)
    for files in [(book, plain), (plain, book)]:
        result = run(CLIENT, "diff", *files, "--strict")
        assert result.returncode == 0, result
    assert ways.answer(book, "count(*)") == Answer(4)
    assert ways.answer(book, "sum(x)", "day >= '2025-01-31' AND paid = true") == Answer(
        Fraction("0.1")
    )
    assert ways.answer(book, "sum(x)", "k = '0310' AND x > '9'") == Answer(Fraction("19.99"))
    assert_holds(command(claims("count(x) = 3"), "-", "--format=xlsx", stdin=book.read_bytes()))


def test_options_for_text_leave_typed_cells_alone(ways):
    book = ways.write(by_openpyxl([["k", "x"], ["a", 1.234]]), "t.xlsx")
    options = {"decimal_comma": True, "delimiter": ";", "encoding": "utf-16", "quotes": "none"}
    assert ways.answer(book, "sum(x)", **options) == Answer(Fraction("1.234"))


def test_text_cells_are_untyped(ways):
    book = ways.write(
        by_openpyxl([["d", "x"], ["31.12.2024", "1.200,25"], ["01.01.2025", "1"]]), "t.xlsx"
    )
    assert ways.answer(book, "sum(x)", "d < '2025-01-01'") == Answer(Fraction("1200.25"))


def test_rich_text_and_escapes(ways):
    rich = CellRichText("no", TextBlock(InlineFont(b=True), "rth"))
    book = ways.write(by_openpyxl([["k", "x"], [rich, 1]]), "t.xlsx")
    assert ways.holds(book, "k,total\nnorth,1\n") is True
    strings = ["<si><r><t>a_x000D_</t></r><r><t>_x005F_x000D_</t></r><rPh><t>no</t></rPh></si>"]
    data = workbook(
        [row(text("k"), text("x")), row('<c t="s"><v>0</v></c><c><v>1</v></c>')], strings
    )
    assert ways.holds(ways.write(data, "t.xlsx"), 'k,total\n"a\r_x000D_",1\n') is True


@pytest.mark.parametrize(
    ("stored", "value"),
    [
        ("0.30000000000000004", "0.30000000000000004"),
        ("0.10000000000000001", "0.1"),
        ("1.10E+2", "110"),
    ],
)
def test_a_number_is_a_binary_float(ways, stored, value):
    data = workbook([row(text("x")), row(f"<c><v>{stored}</v></c>")])
    assert ways.answer(ways.write(data, "t.xlsx"), "sum(x)") == Answer(Fraction(value))


@pytest.mark.parametrize(
    ("serial", "moment"),
    [
        (1, "1900-01-01"),
        (59, "1900-02-28"),
        (61, "1900-03-01"),
        (45678.5208333333, "2025-01-21 12:30"),
    ],
)
def test_serial_dates(ways, serial, moment):
    data = workbook([row(text("x")), row(f'<c s="1"><v>{serial}</v></c>')])
    assert ways.answer(ways.write(data, "t.xlsx"), "count(x)", f"x = '{moment}'") == Answer(1)


def test_formulas_and_errors_are_refused_only_where_needed(ways):
    rows = [["a", "b"], [1, "=A2*2"]]
    for data in (by_openpyxl(rows), by_xlsxwriter(rows)):
        book = ways.write(data, "t.xlsx")
        assert_names(ways.refusal(book, "count(b)"), "!B2", '"b"', "formula")
        assert ways.answer(book, "sum(a)") == Answer(1)
    book = ways.write(
        by_xlsxwriter([["a", "b"], [1, ("=A2*2", 2)], [2, ("=1/0", "#DIV/0!")]]), "t.xlsx"
    )
    assert_names(ways.refusal(book, "count(b)"), "!B3", '--null "#DIV/0!"')
    assert ways.answer(book, "avg(b)", null_tokens=["#DIV/0!"]) == Answer(2)


def merged(rows, *ranges) -> bytes:
    book = openpyxl.load_workbook(io.BytesIO(by_openpyxl(rows)))
    for cells in ranges:
        book.active.merge_cells(cells)
    book.save(data := io.BytesIO())
    return data.getvalue()


def test_a_merged_amount_counts_once_even_as_text(ways):
    book = ways.write(
        merged([["k", "fee"], ["a", "$5.00"], ["b"], ["c", "$2.00"]], "B2:B3"), "t.xlsx"
    )
    assert_names(ways.refusal(book, "sum(fee)"), "!B3", "merged")
    assert ways.answer(book, "sum(fee)", null_tokens=["#MERGED"]) == Answer(7)


def test_a_merged_number_may_be_a_label(ways):
    book = ways.write(merged([["y", "x"], [2024, 1], [None, 5], [2025, 7]], "A2:A3"), "t.xlsx")
    assert_names(ways.refusal(book, "sum(x)", "y = 2024"), '--no-null "#MERGED"')
    assert ways.answer(book, "sum(x)", "y = 2024", no_null_tokens=["#MERGED"]) == Answer(6)


def test_a_failed_lookup_among_numbers_is_null(ways):
    book = ways.write(by_xlsxwriter([["k", "x"], ["a", 4], ["b", ("=NA()", "#N/A")]]), "t.xlsx")
    assert ways.answer(book, "avg(x)") == Answer(4)


def test_elapsed_time_is_no_number_of_days(ways):
    rows = [["k", "took"], ["a", dt.timedelta(hours=30, minutes=15)]]
    book = ways.write(by_openpyxl(rows), "t.xlsx")
    assert_names(ways.refusal(book, "sum(took)"), "30:15:00")


def test_a_wrong_cell_of_a_claim_is_named_by_its_address(ways):
    rows = [["Report"], [], ["k", "total"], ["a", 1], ["b", 3]]
    book, table = (
        ways.write(by_openpyxl(rows, start=(2, 2)), "r.xlsx"),
        ways.write("k,x\na,1\nb,2\n"),
    )
    sql = "SELECT k, sum(x) AS total FROM t GROUP BY k"
    (found,) = ways.query(sql, "--table", table, "--claimed", book)["discrepancies"]
    assert found["claimed_cell"] == "Sheet!C6"
    question = ["--group-by=k", "--aggregate=sum(x) AS total", "--claimed", book]
    assert b"Sheet!C6" in run(CLIENT, "audit", table, *question).stdout


def test_a_merged_label_is_in_each_of_its_rows(ways):
    rows = [["k", "x", "z"], ["a", 1, "p"], [None, 2], [None, 4], [None, 8], ["b", 16], [None, 32]]
    book = ways.write(merged(rows, "A2:A4", "A6:A7", "C2:C3"), "t.xlsx")
    for where, total in {"k = 'a'": 7, "k IS NULL": 8, "k = 'b'": 48, "z = 'p'": 3}.items():
        assert ways.answer(book, "sum(x)", where=where) == Answer(total)


def test_a_merged_amount_is_refused_where_it_is_needed(ways):
    book = ways.write(merged([["k", "fee"], ["a", 5], ["b"], ["c", 2]], "B2:B3"), "t.xlsx")
    assert_names(ways.refusal(book, "sum(fee)"), "!B3", '"fee"', '--null "#MERGED"')
    assert ways.answer(book, "sum(fee)", null_tokens=["#MERGED"]) == Answer(7)
    assert ways.answer(book, "count(k)") == Answer(3)


@pytest.mark.parametrize("aggregate", ["sum(x) AS x", "sum(x) + 0 AS x"])
def test_a_claim_with_merged_keys_as_pandas_writes_it(tmp_path, aggregate):
    (table := tmp_path / "t.csv").write_text("y,k,x\n2024,a,1\n2024,b,2\n2025,a,4\n")
    rows = [["y", "k", "x"], [2024, "a", 1], [None, "b", 2], [2025, "a", 4]]
    (claimed := tmp_path / "c.xlsx").write_bytes(merged(rows, "A2:A3"))
    question = {"group_by": ["y", "k"], "aggregates": [aggregate], "strict": True}
    assert_holds(command(question, table, f"--claimed={claimed}"))


def test_a_count_of_rows_and_a_total_with_its_label_beside_it(ways):
    def book(last):
        return ways.write(by_openpyxl([["k", "x"], ["a", 1], ["b", 2], last]), "t.xlsx")

    assert ways.answer(book(["(2 rows)"]), "count(k)") == Answer(2)
    assert_names(ways.refusal(book(["(5 rows)"]), "count(k)"), "5 rows")
    assert ways.answer(book([None, 3, "Total"]), "sum(x)", total_row="skip") == Answer(3)


def test_the_rules_of_layout_apply(ways):
    rows = [["k", "x"], ["a", 5], [], ["b", 6], ["Total", "=SUM(B2:B4)"]]
    book = ways.write(by_openpyxl(rows), "t.xlsx")
    assert_names(ways.verdict(book, "count(k)", 3), "Sheet!A5", "--total-row skip")
    assert ways.answer(book, "sum(x)", total_row="skip") == Answer(11)
    assert ways.answer(book, "count(*)", footer_lines=1, header_line=1) == Answer(2)


def test_sheets(ways):
    report = [["k", "total"], ["a", 3], [None, 4]]
    data = by_openpyxl([["k", "x"], [None, 4], ["a", 1], ["a", 2]], more={"Q1 #2": report})
    book = ways.write(data, "t.xlsx")
    assert_names(ways.refusal(book, "count(*)"), '"Sheet", "Q1 #2"')
    assert_names(ways.refusal(Path(f"{book}#Other"), "count(*)"), '"Other"', '"Sheet", "Q1 #2"')
    assert ways.holds(Path(f"{book}#sheet"), Path(f"{book}#Q1 #2"), strict=True) is True
    assert_holds(ways.query("SELECT count(*) FROM sheet", f"--table={book}#Sheet", "--value=3"))


def test_shared_strings_past_what_memory_holds(ways):
    count = 60_000
    strings = (f"<si><t>{number:0100}</t></si>" for number in range(count))
    cells = (row(f'<c t="s"><v>{number * 7919 % count}</v></c>') for number in range(count))
    book = ways.write(workbook(chain([row(text("x"))], cells), strings), "t.xlsx")
    assert_holds(
        command(claims(f"sum(x) = {sum(range(count))}", f"count(DISTINCT x) = {count}"), book)
    )


ONE = [row(text("x")), row("<c><v>1</v></c>")]


@pytest.mark.parametrize(
    ("data", "named"),
    [
        (lambda: workbook(ONE)[:-30], "cut short"),
        (lambda: b"x\n1\n", "--format csv"),
        (lambda: b"\xd0\xcf\x11\xe0" + bytes(100), "password"),
        (lambda: workbook([*ONE, "<row>"]), "XML"),
        (lambda: workbook([*ONE, '<row r="2"/>']), "out of order"),
        (lambda: workbook([*ONE, row('<c t="s"><v>3</v></c>')]), "string that is not there"),
        (lambda: workbook([*ONE, row('<c s="1"><v>60</v></c>')]), "#DATE!"),
        (lambda: workbook(ONE, prolog='<!DOCTYPE a [<!ENTITY b "c">]>'), "DOCTYPE"),
        (lambda: workbook([*ONE, "<a>" * 100]), "nests"),
        (lambda: workbook([*ONE, f'<a b="{"c" * 2**21}"/>']), "too long"),
        (lambda: workbook(chain(ONE, repeat(" " * 2**20, 400))), "inflate"),
    ],
)
def test_a_bad_workbook(ways, data, named):
    assert named in ways.refusal(ways.write(data(), "t.xlsx"), "count(x)")
