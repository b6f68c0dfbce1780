"""A workbook that LibreOffice saved, from make_board.py, with and without three mistakes."""

import json
import shutil

import openpyxl
import pytest
import xlsxwriter

from tests.report.calls import BOARD, TABLES, account, refusal
from tests.support.programs import CLIENT, run

FAN_OUT = [f"Detail!H{row}" for row in range(4, 9)]


def own_mistakes(reply):
    mistakes = {}
    for figure in reply["figures"]:
        if figure["status"] == "wrong" and "carried_from" not in figure:
            mistakes.setdefault(figure["mistake"], (figure["likely_causes"], []))[1].append(
                figure["place"]
            )
    return sorted(mistakes.values())


MISTAKES = [([], ["Revenue!E6"]), (["join_fan_out"], FAN_OUT), (["sum_stops_short"], ["Detail!D7"])]


def test_every_figure_of_the_mended_workbook_is_traced():
    found = account(BOARD / "mended.xlsx", *TABLES)
    cells = (
        cell
        for sheet in openpyxl.load_workbook(BOARD / "mended.xlsx", data_only=True)
        for row in sheet
        for cell in row
    )
    numbers = {
        f"{c.parent.title}!{c.coordinate}" for c in cells if isinstance(c.value, int | float)
    }
    assert (found.exit_code, found.statuses) == (0, {"traced"})
    assert {figure["place"] for figure in found.reply["figures"]} == numbers


def test_the_three_mistakes_are_named_once_with_the_mended_values():
    broken, mended = account(BOARD / "board.xlsx", *TABLES), account(BOARD / "mended.xlsx", *TABLES)
    assert (broken.exit_code, broken.reply["mistakes"], own_mistakes(broken.reply)) == (
        1,
        3,
        MISTAKES,
    )
    for figure, right in zip(broken.reply["figures"], mended.reply["figures"], strict=True):
        assert figure["status"] == ("traced" if figure["text"] == right["text"] else "wrong")
        assert figure.get("expected", figure["text"]) == right["text"]


@pytest.mark.parametrize("traced", ["board.xlsx", "mended.xlsx"])
def test_what_was_saved_passes_when_mended_and_fails_when_broken(tmp_path, traced):
    folder = tmp_path / "data"
    shutil.copytree(BOARD, folder, copy_function=shutil.copyfile)
    report, checks = folder / "report.xlsx", tmp_path / "tablecheck.yaml"
    shutil.copyfile(BOARD / traced, report)
    account(
        report, "--table", folder / "orders.csv", "--table", folder / "lines.csv", "--save", checks
    )
    assert str(tmp_path) not in checks.read_text()
    for name, exit_code, mistakes in ("mended.xlsx", 0, []), ("board.xlsx", 1, MISTAKES):
        shutil.copyfile(BOARD / name, report)
        result = run(CLIENT, "check", checks, "--json", "--junit", tmp_path / "junit.xml")
        (check,) = json.loads(result.stdout)["checks"]
        assert (result.returncode, own_mistakes(check["reply"])) == (exit_code, mistakes)
        assert check["reply"]["counts"]["holds"] > 40
        assert f'failures="{exit_code}"' in (tmp_path / "junit.xml").read_text()


def test_no_file_is_written_over(tmp_path):
    kept = tmp_path / "kept.yaml"
    kept.write_text("mine")
    assert "replaces no file" in refusal(BOARD / "board.xlsx", *TABLES, "--save", kept)
    assert "is an input" in refusal(kept, "--format=md", "--html", kept)
    assert kept.read_text() == "mine"


def test_a_sheet_that_is_a_table_is_no_part_of_the_report(tmp_path):
    rows = [("East", 1204.55), ("West", 9310.12), ("East", 77.21), ("North", 5123.98)]
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        report, data = book.add_worksheet("Report"), book.add_worksheet("Data")
        for row, cells in enumerate([("region", "amount"), *rows]):
            data.write_row(row, 0, cells)
        for row, (region, total) in enumerate(
            [("East", 1281.76), ("West", 9310.12), ("North", 5123.98)]
        ):
            report.write(row, 0, region)
            report.write_formula(row, 1, f"=SUMIF(Data!A:A,A{row + 1},Data!B:B)", value=total)
    found = account(tmp_path / "a.xlsx", f"--table={tmp_path / 'a.xlsx'}#Data")
    assert (found.exit_code, len(found.having("traced"))) == (0, 3)


def test_a_headline_sum_that_stops_short_does_not_pass(tmp_path):
    book = openpyxl.load_workbook(BOARD / "mended.xlsx", data_only=True)
    freights = [(row[5], row[7]) for row in book["Detail"].iter_rows(4, 8, values_only=True)]
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        top, detail = book.add_worksheet(), book.add_worksheet("By carrier")
        for row, cells in enumerate([("Carrier", "Freight"), *freights]):
            detail.write_row(row, 0, cells)
        top.write("A1", "Freight")
        short = round(sum(freight for _, freight in freights[:-1]), 2)
        top.write_formula("B1", "=SUM('By carrier'!B2:B5)", value=short)
    found = account(tmp_path / "a.xlsx", *TABLES)
    assert found.exit_code == 2
    assert found.figure("Sheet1!B1")["reason"] == "its formula leaves out 'By carrier'!B6"
