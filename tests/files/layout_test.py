"""What stands above, among and below the rows."""

import gzip

import pyarrow as pa
import pytest

from tests.files.ways import Answer, assert_names
from tests.support.programs import CLIENT, run

ROWS = "k,x\na,5\nb,6\n"


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("X,EUR\n\n" + ROWS, {}),
        ("Account,7\nx,EUR\n,\n" + ROWS, {}),
        ("k,x\nx,5\nb,6\n", {}),
        ("k,x\na,5\n\nx,6\n", {}),
        ("x,All\n\nx,2024\n5,1\n6,3\n", {}),
        (ROWS + "Total\u00a0sales,11\n", {"total_row": "skip"}),
        (ROWS + "Total-2024,11\n", {"total_row": "skip"}),
        ("d,k,x\n2025-01-01,a,5\n-,b,6\n2025-01-02,Total,11\n", {"total_row": "skip"}),
        ("d,k,x\n1,a,5\n2,b,6\n-,Total,11\n", {"total_row": "skip"}),
        ("k,x,y\na,5,$1\n,6,$ -\n", {}),
        (ROWS + '"(2 rows)",\n', {}),
        (ROWS + "c,9\n", {"footer_lines": 1}),
        ('a "title\nk,x\n' + ROWS, {"header_line": 3}),
        ("note\n" * 150 + ROWS, {"header_line": 151}),
        (ROWS + "Total sales,11\n", {"total_row": "skip"}),
        ("n,k,x\n0,a,5\n1,b,6\n2,GRAND TOTAL:,11\n", {"total_row": "skip"}),
        (ROWS + ",11,Grand total\n", {"total_row": "skip"}),
        ("k,x\na,5\nSubtotal a,5\nb,6\n", {"total_row": "skip"}),
        ("k,x\nTotal SA,5\nb,6\n", {}),
        ("k,x\na,5\nTotalEnergies,6\n", {}),
        ("k,x\na,5\nTotal,6\n", {"total_row": "keep"}),
        ("k,x\na,5\n,6\n", {}),
        ("k,x\n1,5\n,6\n", {}),
        (ROWS + "(2 rows)\n\n", {}),
        ("k,x\r\n---,---\r\na,5\r\nb,6\r\n\r\n(2 rows affected)\r\n", {}),
        ("x\n5\n6\n(2 rows)\n", {}),
        (ROWS + '\nSource: a "ledger\n', {"footer_lines": 1}),
        (ROWS + '"open,1\n\nc,1\n,\n', {"footer_lines": 3}),
        (ROWS + "(2 rows affected)\n\nCompletion time: now\n", {"footer_lines": 1}),
        ("k,x,\na,5\nb,6\n", {}),
        ("k,x\na,5,\nb,6,\n", {}),
        ("k,x,y\na,5,1\nb,6\n", {"short_rows": True}),
        ('k\tx\n"a\t5\nb"\t6\n', {"quotes": "none"}),
        ('k,x\n"a \\"b\\",\\\\",5\n"c\\d",6\n', {"quotes": "backslash"}),
        ('x\tk\n5\t"a\nb"\n6\tc\n', {}),
        ('x\tk\n5\t"a\n9\tb"\n6\tc\n', {"quotes": "double"}),
    ],
)
def test_a_layout_that_is_read(ways, text, options):
    assert ways.answer(text, "sum(x)", **options) == Answer(11)
    assert ways.answer(text, "count(x)", **options).value == 2


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("Sales by k, x\n" + ROWS, ["--header-line 1", "--header-line 2"]),
        (ROWS + "(3 rows)\n", ["line 4", "3 rows", "--footer-lines 1"]),
        (ROWS + "(2 rows)\nc,1\n", ["line 4"]),
        (ROWS + "Source: a ledger\n", ["line 4", "--footer-lines", "--short-rows"]),
        ("k,x,\na,5\nb,6,5\n", ["line 3"]),
        ("k,x\na,5,\nb,6,5\n", ["line 3"]),
        ("k,x\na,5\nb,6,\n", ["line 3"]),
        ('x\tk\n5\t"a\n9\tb"\n6\tc\n', ["line 2", "--quotes none", "--quotes double"]),
        ('k,x\n"a \\"b\\"",5\n', ["line 2", "--quotes backslash"]),
        ('k,x\n"a,5\n', ["line 2", "--quotes none"]),
    ],
)
def test_a_layout_that_is_refused(ways, text, named):
    assert_names(ways.refusal(text, "sum(x)"), *named)


def test_a_question_that_names_no_column(ways):
    for text in ("k,x,\na,5\nb,6\n", "k,x\na,5,\nb,6,\n", ROWS + "(2 rows)\n"):
        assert ways.answer(text, "count(*)") == Answer(2)
    preamble = "Currency,EUR\n\n" + ROWS
    assert "--header-line" in ways.refusal(preamble, "count(*)")
    assert ways.answer(preamble, "count(*)", header_line=3) == Answer(2)


def test_a_total_under_a_column_of_dates_or_in_a_claim(ways):
    assert ways.answer("d,x\n2025-01-01,1\nTotal,1\n", "sum(x)", "d > '2024-01-01'") == Answer(1)
    assert_names(ways.holds(ROWS, "k,total\na,5\nb,6\nTotal,11\n"), "--total-row skip")
    assert ways.holds(ROWS, "k,total\na,5\nb,6\nTotal,11\n", total_row="skip") is True


@pytest.mark.parametrize("padding", [0, 1, 7, 30])
def test_a_footer_is_found_wherever_the_pieces_end(ways, padding):
    count = (2**19 - 4 - padding) // 4
    rows = "k,x\n" + "a,1\n" * count
    assert ways.answer(f"{rows}({count} rows)\n", "sum(x)") == Answer(count)
    assert ways.answer(f"{rows}b,\nc,1000\nend\n", "sum(x)", footer_lines=3) == Answer(count)


def test_the_options_apply_to_a_claimed_table_too(ways):
    table = "Title\n" + ROWS + "end\n"
    options = {"header_line": 2, "footer_lines": 1}
    assert ways.holds(table, "Report\nk,total\na,5\nb,6\nend\n", **options) is True
    assert ways.holds(table, "k,total\na,5\nb,6\n", **options) is True
    assert ways.holds(table, "k,total\na,5\nb,6\nc,1\n", **options) is False
    assert ways.holds("Title\n" + ROWS, "k,total\na,5\nb,6\n", header_line=2) is True
    assert ways.holds(ROWS, "k,total\na,5\nb,6\n(2 rows)\n", strict=True) is True
    assert ways.holds("k,x\n,6\na,5\n", "k,total\na,5\n,6\n", strict=True) is True


def test_zstandard(ways):
    frames = b"".join(pa.compress(part.encode(), "zstd", asbytes=True) for part in (ROWS, "c,1\n"))
    assert ways.answer(ways.write(frames, "t.csv.zst"), "sum(x)") == Answer(12)
    assert "cut short" in ways.refusal(ways.write(frames[:-3], "t.csv.zst"), "sum(x)")
    assert ways.answer(ways.write(gzip.compress(ROWS.encode()), "t.csv.gz"), "sum(x)") == Answer(11)


def test_advice_is_given_only_where_it_is_right(ways):
    assert "--null" in ways.refusal("k,x\na,nil\n", "sum(x)")
    assert "--null" not in ways.refusal("k,x\na,north\n", "sum(x)")
    assert "--null" not in ways.refusal("k,x\na,north\n", "count(*)", "x > '2025-01-01'")
    assert 'nearest name is "amount"' in ways.refusal("k,amount\na,1\n", "sum(amuont)")
    assert 'the columns are "k", "amount"' in ways.refusal("k,amount\na,1\n", "sum(price)")
    assert b'unknown subcommand "audt"' in run(CLIENT, "audt", "t.csv").stderr
