"""A verdict is given only if it survives every fair reading of the files."""

import pytest

from tests.audit.calls import assert_holds, assert_refused, claims, command
from tests.files.ways import Answer, assert_names
from tests.files.workbooks_test import by_openpyxl, by_xlsxwriter
from tests.support.programs import CLIENT, run

ROWS = "k,x\na,120\nb,245\n"
KEEP, SKIP = {"total_row": "keep"}, {"total_row": "skip"}
EXACT, TIDY = {"text": "exact"}, {"text": "tidy"}


def null(token):
    return {"null_tokens": [token]}


def no_null(token):
    return {"no_null_tokens": [token]}


def total(text, with_it, without_it):
    return text, "sum(x)", "--total-row", (with_it, KEEP), (without_it, SKIP)


@pytest.mark.parametrize(
    ("table", "aggregate", "flag", "one", "other"),
    [
        *[
            total(f"{ROWS}{label},365\n", 730, 365)
            for label in ["Summe", "All", "East Total", "Итого", "合計", "Total général", ""]
        ],
        total(ROWS + "Total,999\n", 1364, 365),
        total("k,x\nGesamt,365\na,120\nb,245\n", 730, 365),
        total(ROWS + "Zwischensumme,365\nc,7\nd,8\n", 745, 380),
        total("k,x\na,1204.17\nb,2453.92\nc,77.05\nWorld,3735.14\n", "7470.28", "3735.14"),
        (
            ROWS + "\nSource: the ledger,\n",
            "count(*)",
            "--footer-lines",
            (3, {"footer_lines": 0}),
            (2, {"footer_lines": 1}),
        ),
        (
            "k,x\n,kg\na,5\nb,6\n",
            "count(*)",
            "--unit-lines",
            (3, {"unit_lines": 0}),
            (2, {"unit_lines": 1}),
        ),
        (
            "2024,1\n2025,2\n",
            "count(*)",
            "--header-line",
            (1, {"header_line": 1}),
            (2, {"header_line": 0}),
        ),
        *[
            (f"k,x\n{word},1\nb,2\n", "count(k)", "--no-null", (2, no_null(word)), (1, null(word)))
            for word in ["NA", "NULL", "\\N", "None"]
        ],
        ("k,x\na,4\nb,-\n", "avg(x)", "--no-null", (4, null("-")), (2, no_null("-"))),
        ("x\n1\n\n2\n", "count(*)", "--no-null", (2, no_null("")), (3, null(""))),
        ("k,x\na,1\nb,\n,2\n,\nc,7\n", "count(*)", "--no-null", (4, no_null("")), (5, null(""))),
        (
            "k,x\na,3.410\nb,870\n",
            "max(x)",
            "--thousands",
            (870, {"thousands": True}),
            (3410, {"thousands": True, "decimal_comma": True}),
        ),
        *[
            (f"k,x\n{one},1\n{other},2\n", "count(DISTINCT k)", "--text", (2, EXACT), (1, TIDY))
            for one, other in [("a", "a "), ("a b", "a\u00a0b"), ("caf\u00e9", "cafe\u0301")]
        ],
    ],
)
def test_a_doubt_is_refused_until_it_is_settled(ways, table, aggregate, flag, one, other):
    for (value, options), (_, other_options) in [(one, other), (other, one)]:
        assert_names(ways.verdict(table, aggregate, value), "ambiguous_input", flag)
        assert ways.verdict(table, aggregate, value, **options) is True
        assert ways.verdict(table, aggregate, value, **other_options) is False
    assert ways.verdict(table, aggregate, 987654) is False


@pytest.mark.parametrize(
    ("table", "aggregate", "value"),
    [
        (ROWS + "Summe,365\n", "min(x)", 120),
        (ROWS + "\nSource: the ledger,\n", "sum(x)", 365),
        (ROWS + "\nc,5\n", "count(*)", 3),
        (ROWS + ",\nc,5\n", "count(*)", 3),
        (ROWS + "TotalEnergies,6\n", "sum(x)", 371),
        ("k,x\na,1\nb,2\nc,3\n", "sum(x)", 6),
        ("id,x,y,z,unused\n1,5,2,4,\n2,4,1,3,\n3,9,3,7,\n4,2,3,0,\n", "sum(x)", 20),
        ("Sales in 2024\n\n" + ROWS, "sum(x)", 365),
        ("k,x\nNA,1\nEU,2\n", "sum(x)", 3),
        ("k,x\na ,1\nb,2\n", "count(DISTINCT k)", 2),
        ("k,x\na,3.410\nb,1.5\n", "max(x)", "3.41"),
        ("k,x\na,4\nb,-\n", "sum(x)", 4),
        *[
            (f"k,x\na,4\nb,{mark}\nc,6\n", "avg(x)", 5)
            for mark in ["NA", " null ", "\\N", "None", "n/a", "NaN", "NaT", "#N/A", ":", ".."]
        ],
    ],
)
def test_a_verdict_that_every_reading_gives(ways, table, aggregate, value):
    assert ways.verdict(table, aggregate, value, strict=True) is True


def test_a_reading_that_alone_can_be_asked_is_named(ways):
    outcome = command(claims("sum(x) = null"), ways.write("k,x\na,NA\n"))
    assert_holds(outcome)
    assert "as null" in outcome["notes"][0]


def test_json_has_nulls_of_its_own(ways):
    table = ways.write('{"k": "NA"}\n{"k": "a "}\n{"k": "a"}\n', "t.jsonl")
    assert ways.verdict(table, "count(DISTINCT k)", 3) is True


def test_a_json_key_that_is_both_a_number_and_a_string(ways):
    rows = '{{"k": 10, "{0}": {1}}}\n{{"k": "10", "{0}": {2}}}\n{{"k": "a", "{0}": 4}}\n'
    table = ways.write(rows.format("x", 1, 2), "t.jsonl")
    swapped = ways.write(rows.format("total", 2, 1), "c.jsonl")
    assert_names(ways.holds(table, swapped), "CAST(k AS text)")
    assert ways.verdict(table, "count(DISTINCT CAST(k AS text))", 2) is True


def test_two_doubts_are_weighed_together(ways):
    table = "k,x\nNA,120\nb,245\nSumme,365\n"
    assert_names(ways.verdict(table, "count(k)", 1), "ambiguous_input")
    assert ways.verdict(table, "count(k)", 1, **SKIP, **null("NA")) is True


def test_a_copy_of_a_file(ways):
    for name in ("t/sales.csv", "t/sales (1).csv"):
        ways.write(ROWS, name)
    assert_names(ways.verdict(ways.folder / "t", "sum(x)", 730), "copy", "--trust-files")
    assert ways.verdict(ways.folder / "t", "sum(x)", 730, trust_files=True) is True
    assert ways.verdict(ways.folder / "t", "max(x)", 245) is True


def test_advice_for_a_footer_drops_no_row_of_a_source(ways):
    claimed = "k,total\na,120\nb,245\n\nSource: the ledger,\n"
    report = ways.folder / "claimed.csv"
    assert_names(ways.holds(ROWS, claimed), f"--for {report} --footer-lines 1")
    assert_names(ways.holds(ROWS, claimed, footer_lines=1), "b,245")
    sql = "SELECT k, sum(x) AS total FROM t GROUP BY k"
    files = [f"--table={ways.folder / 't.csv'}", f"--claimed={report}"]
    for way in ([], ["--server", ways.server.grpc_address]):
        for name in (report, "claimed"):
            assert_holds(ways.query(sql, *files, *way, "--for", name, "--footer-lines=1"))
        outcome = ways.query(sql, *files, *way, "--for", "other.csv", "--footer-lines=1")
        assert_refused(outcome, "invalid_value", "other.csv")


def test_a_workbook_marks_its_total_by_a_formula(ways):
    rows = [["k", "x"], ["a", 1], ["b", 2], ["Firm", ("=SUM(B2:B3)", 3)]]
    book = ways.write(by_xlsxwriter(rows), "t.xlsx")
    assert_names(ways.verdict(book, "sum(x)", 6), "!A4", "--total-row skip")


def test_a_range_picks_one_table_of_a_sheet(ways):
    rows = [["k", "x"], ["a", 1], ["b", 2], [], ["item", "price"], ["c", 40]]
    book = ways.write(by_openpyxl(rows), "t.xlsx")
    assert_names(ways.verdict(book, "count(k)", 4), "!A5")
    assert ways.answer(book.with_name("t.xlsx#Sheet!A1:B3"), "sum(x)") == Answer(3)
    assert ways.answer(book.with_name("t.xlsx#Sheet!A5:B6"), "sum(price)") == Answer(40)


@pytest.mark.parametrize("width", [1, 9000])
def test_a_long_pipe_is_refused_only_for_a_doubt(width):
    count = 18 * 2**20 // (width + 4)
    rows = b"k,x\n" + (b"a" * width + b",25\n") * count
    question = claims(f"sum(x) = {25 * count}")
    assert_holds(command(question, "-", stdin=rows))
    rows += b"Summe,%d\n" % (25 * count)
    assert_refused(command(question, "-", stdin=rows), "ambiguous_input", "only once")
    assert_holds(command(question | SKIP, "-", stdin=rows))


def test_describe_names_a_doubt(ways):
    result = run(CLIENT, "describe", ways.write(ROWS + "Summe,365\n"))
    assert b"--total-row skip" in result.stdout
