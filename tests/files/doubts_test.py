"""A verdict is given only if it survives every fair reading of the files."""

import pyarrow as pa
import pytest

from tests.audit.calls import assert_holds, assert_refused, claims, command
from tests.audit.tables import to_json_lines, to_parquet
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
        total("r,p,x\nE,a,1000\nE,b,2000\nE,,3000\nW,a,500\nW,b,1500\nW,,2000\n", 10000, 5000),
        total(",k,x\n0,a,40\n1,b,25\n2,,65\n", 130, 65),
        total("k,x\nEast,46\na,12\nb,34\nWest,13\nc,5\nd,8\nGrand Total,59\n", 177, 59),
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


@pytest.mark.parametrize("name", ["t.jsonl", "t.parquet"])
def test_a_total_in_a_typed_file(ways, name):
    rows = [{"k": k, "x": x, "more": [1]} for k, x in [("a", 40), ("b", 25), ("All", 65)]]
    data = to_json_lines(rows) if "json" in name else to_parquet(pa.Table.from_pylist(rows))
    table = ways.write(data, name)
    assert_names(ways.verdict(table, "sum(x)", 130), "row 3", "--total-row skip")
    assert ways.verdict(table, "sum(x)", 65, **SKIP) is True
    assert ways.verdict(table, "sum(x)", 130, **KEEP) is True


@pytest.mark.parametrize(
    "formula", ["IFERROR(SUM(B2:B3),0)", "AGGREGATE(9,6,B2:B3)", "SUM(Sheet1!B2:B3)", "B2+B3"]
)
def test_formulas_for_a_total(ways, formula):
    rows = [["k", "x"], ["a", 1], ["b", 2], ["Q1", ("=" + formula, 3)]]
    assert_names(ways.verdict(ways.write(by_xlsxwriter(rows), "t.xlsx"), "sum(x)", 6), "!A4")


def test_a_summary_beside_a_table_makes_no_row_a_total(ways):
    rows = [["k", "x", None, "Summary"], ["a", 40, None, "Total", 72], ["b", 25], ["c", 7]]
    assert ways.verdict(ways.write(by_openpyxl(rows), "t.xlsx"), "sum(x)", 72) is True


def test_a_point_that_only_another_file_or_column_puts_in_doubt(ways):
    ways.write("x\n3.410\n", "t/a.csv")
    ways.write("x\n870\n", "t/b.csv")
    assert_names(ways.verdict(ways.folder / "t", "max(x)", 870), "--thousands")
    assert_names(ways.verdict("n;x\n1,5;3.410\n2,5;1.870\n", "sum(x)", "5.28"), "--thousands")


@pytest.mark.parametrize(
    ("one", "other", "sql", "value"),
    [
        ("k\n7\n8\n", "k\n7.0\n8.0\nx\n", "SELECT count(*) FROM t JOIN u USING (k)", 0),
        ("k\n03/15/2025\n", "k\n2025-03-15\nsoon\n", "SELECT count(*) FROM t JOIN u USING (k)", 0),
        ("k\n7\n8\n", "k\n007\n8\n", "SELECT count(*) FROM (FROM_T INTERSECT FROM_U) s", 1),
        ("k\n3.1\n3.10\n", "k\n1\n", "SELECT count(*) FROM t WHERE k = '3.1'", 2),
        (
            "k\nMar 2025\n",
            "k\n1\n",
            "SELECT 1 FROM t, (VALUES ('2025-03-01'), ('')) v(d) WHERE k = d",
            1,
        ),
    ],
)
def test_one_value_in_two_spellings(ways, one, other, sql, value):
    tables = [f"--table={ways.write(one)}", f"--table={ways.write(other, 'u.csv')}"]
    sql = sql.replace("FROM_T", "SELECT k FROM t").replace("FROM_U", "SELECT k FROM u")
    assert_refused(ways.query(sql, *tables, f"--value={value}"), "ambiguous_input", "CAST")


@pytest.mark.parametrize("bound", ["(SELECT '9')", "CASE WHEN q > 0 THEN '9' ELSE '5' END", "lo"])
def test_text_from_elsewhere_is_read_as_its_columns_type(ways, bound):
    sql = f"WITH p AS (SELECT '9' AS lo) SELECT count(*) FROM t, p WHERE q > {bound}"
    assert_holds(ways.query(sql, "--table", ways.write("q\n9\n10\n100\n"), "--value=2"))


def test_a_month_with_a_short_year_has_no_order(ways):
    table = "k,x\nDec-24,1\nJan-25,2\nSep-24,4\n"
    assert_names(ways.verdict(table, "count(*)", 1, "k > 'Dec-24'"), "two digits")
    assert ways.verdict(table, "sum(x)", 2, "k = 'Jan-25'") is True
    assert ways.holds(table, table.replace(",x", ",total")) is True


def test_excels_label_for_a_subtotal_is_not_called_wrong(ways):
    table = ways.write("r,p,x\nE,a,1\nE,b,2\n")
    claimed = ways.write("r,p,x\nE,a,1\nE,b,2\nE Total,,3\nTotal,,3\n", "c.csv")
    sql = "SELECT r, p, sum(x) AS x FROM t GROUP BY ROLLUP (r, p)"
    outcome = ways.query(sql, "--table", table, "--claimed", claimed)
    assert_refused(outcome, "ambiguous_input", "E Total")


@pytest.mark.parametrize("rows", ["1,2\n3,4\n,\n", "1,2\n,\n3,4\n"])
@pytest.mark.parametrize("step", [1, -1])
def test_an_empty_row_may_be_the_other_sides_row_of_nulls(ways, rows, step):
    def diff(other, *flags):
        sides = [ways.write("k,v\n" + rows), ways.write(to_json_lines(other), "other.jsonl")]
        return run(CLIENT, "diff", *sides[::step], *flags)

    filled, nulls = [{"k": 1, "v": 2}, {"k": 3, "v": 4}], [{"k": None, "v": None}]
    assert diff(filled).returncode == 0
    assert diff(filled[:1] + nulls).returncode == 1
    refused = diff(filled + nulls)
    assert refused.returncode == 2
    assert b"may be a row of nulls" in refused.stderr
    assert diff(filled + nulls, "--null", "").returncode == 0
    assert diff(filled + nulls, "--no-null", "").returncode == 1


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
