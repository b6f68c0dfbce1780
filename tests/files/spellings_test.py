"""A column's first rows settle how it writes numbers and dates."""

import datetime as dt
import json
from fractions import Fraction

import pyarrow as pa
import pytest

from tests.audit import tables
from tests.audit.calls import assert_holds, assert_refused, claims, command, inline, reply
from tests.files.ways import Answer, assert_names
from tests.support.programs import CLIENT, run


def column(*cells: str, delimiter: str = ",") -> str:
    """Beside `x` is `w`, a power of two for the first rows, so that a sum tells which were kept."""
    rows = [f'{2 ** min(i, 20)}{delimiter}"{cell}"\n' for i, cell in enumerate(cells)]
    return f"w{delimiter}x\n" + "".join(rows)


@pytest.mark.parametrize(
    ("cells", "total"),
    [
        (["1.200,25", "12,5", "3.410", "7"], "4629.75"),
        (["1 234,5", "1\u202f000", "-0,5"], "2234"),
        (["1'234.5", "2’000"], "3234.5"),
        (["1,234", "2.5"], "1236.5"),
        (["1,234", "1,000,000"], "1001234"),
        (["1.234", "1.000.000"], "1001234"),
        (["0,125", "1,234"], "1.359"),
        (["$1,250.00", "($62.40)", "$(1)", "-$2", "$-3", " $ 4.00 ", " $-   ", "0"], "1185.6"),
        (["12,50 €", "-1.000,00\u00a0€"], "-987.5"),
        (["CHF 1'000.50", "CHF -0.50"], "1000"),
        (["R$ 1.000,50"], "1000.5"),
        (["300", "−45.50", "45.50-", "(9)"], "200"),
        (["12.5%", "-2.5 %", "(1%)"], "0.09"),
        (["12,5%", "100%"], "1.125"),
        (["3.410", "870"], "873.41"),
    ],
)
def test_numbers_with_one_reading(ways, cells, total):
    assert ways.answer(column(*cells), "sum(x)") == Answer(Fraction(total))


@pytest.mark.parametrize(
    ("cells", "named"),
    [
        (["1,234", "2,500"], ["line 2", "1.234 or 1234", "--decimal-comma", "--thousands"]),
        (["1.234 €", "20 €"], ["--decimal-comma", "--thousands"]),
        (["$5.00", "€6.00"], ["line 3", "€", "$"]),
        (["5", "$6"], ["line 3", "$"]),
        (["12.5%", "0.5"], ["line 2", "%"]),
        (["1.5", "12,5"], ["line 3"]),
        (["$5", "nil"], ["line 3", '--null "nil"']),
        (["1.5"] * 10_000 + ["12,5"], ["line 10002"]),
        (["7"] * 10_000 + ["1,234"], ["line 10002", "--thousands"]),
        (["12,5"] * 10_000 + ["1.5"], ["line 10002"]),
        (["$5"] * 10_000 + ["5"], ["line 10002"]),
        (["1,234"] * 10_000 + ["12,5"], ["line 2"]),
    ],
)
def test_numbers_with_none_or_two(ways, cells, named):
    assert_names(ways.refusal(column(*cells), "sum(x)"), *named)


def test_the_last_of_the_first_rows_counts_in_whichever_file_it_is(ways):
    ways.write(column(*["1.000"] * 9_999), "parts/a.csv")
    ways.write(column("0,5"), "parts/b.csv")
    assert_names(ways.refusal(ways.folder / "parts", "sum(x)"), "a.csv", "different ways")
    total = Answer(Fraction("9999000.5"))
    assert ways.answer(ways.folder / "parts", "sum(x)", trust_files=True) == total


def test_a_minus_that_an_export_has_guarded(ways):
    assert ways.answer(column("20.00", "'-7.50"), "sum(x)") == Answer(Fraction("12.5"))


@pytest.mark.parametrize(
    ("cells", "total"), [(["4.20 DR", "10.00 CR", "1.00"], "6.8"), (["130.0 p", "2"], "132")]
)
def test_the_advice_for_letters_after_a_number_works(ways, cells, total):
    advice = ways.refusal(column(*cells), "sum(x)").split("write ")[1].split(" for its")[0]
    assert ways.answer(column(*cells), f"sum({advice})") == Answer(Fraction(total))


def test_a_flag_settles_numbers(ways):
    assert ways.answer(column("1,234"), "sum(x)", thousands=True) == Answer(1234)
    assert ways.answer(column("1,234"), "sum(x)", decimal_comma=True) == Answer(Fraction("1.234"))
    points = column("3.410", "870", delimiter=";")

    assert ways.answer(points, "sum(x)", decimal_comma=True) == Answer(4280)
    assert ways.answer(points, "sum(x)", thousands=True) == Answer(Fraction("873.41"))


def test_rows_that_the_filter_drops_need_not_fit(ways):
    assert ways.answer(column("1.500", "$4", "12,5", "0.5"), "sum(x)", "w IN (1, 8)") == Answer(2)


def test_a_reading_is_noted_only_where_it_is_used(ways):
    path = ways.write('d,x\n31.12.2024,"1.200,25"\n')
    assert reply(command(claims("count(d) = 1", "count(x) = 1"), path))["notes"] == []
    result = reply(command(claims("sum(x) = 1200.25", where="d > '2024-01-01'"), path))
    assert result["notes"] == [
        'Column "d" has dates like "31.12.2024", which was read as 2024-12-31.',
        'Column "x" has numbers like "1.200,25", which was read as 1200.25.',
    ]


def test_json_strings_pipes_and_inline_tables_are_settled_too(ways, server):
    question, rows = claims("sum(x) = 1212.75"), [{"x": "1.200,25"}, {"x": "12,5"}]
    assert_holds(inline(server, question, rows=rows))
    assert_holds(inline(server, question, csv=column("1.200,25", "12,5")))
    assert_holds(command(question, "-", "--format=json", stdin=json.dumps(rows).encode()))


US = ["12/15/2024", "1/10/2025", "02/03/2025", "06/30/2024"]


@pytest.mark.parametrize(
    "cells",
    [
        US,
        ["15/12/2024", "10/1/2025", "03/02/2025", "30/06/2024"],
        ["15.12.2024", "10.01.2025", "03.02.2025", "30.06.2024"],
        ["15-12-2024", "10-01-2025", "03-02-2025", "30-06-2024"],
        ["2024/12/15", "2025/1/10", "2025/02/03", "2024/06/30"],
        ["Dec 15 2024", "January 10, 2025", "feb 3rd, 2025", "Jun. 30 2024"],
        ["15-Dec-2024", "10 January 2025", "3-FEB-2025", "2024-06-30"],
        ["12/31/2024 11:59 PM", "1/10/2025 12:00:00 AM", "2/3/2025 0:00", "6/30/2024, 1:05 pm"],
    ],
)
def test_dates_with_one_reading(ways, cells):
    table = column(*cells)
    assert ways.answer(table, "sum(w)", "x >= '2025-01-01'") == Answer(6)
    assert ways.answer(table, "sum(w)", "x IN ('2025-01-10', '2025-02-03')") == Answer(6)
    assert ways.answer(table, "sum(w)", f"x < '{cells[2]}'") == Answer(11)
    assert ways.answer(table, "sum(w)", f"x = '{cells[2]}'") == Answer(4)
    assert ways.answer(table, "sum(extract(month FROM x))") == Answer(21)
    path = ways.write(table)
    assert_holds(ways.query("SELECT w FROM t ORDER BY x LIMIT 1", "--table", path, "--value=8"))
    for claim in ("2025-02-03", cells[2]):
        assert_holds(command(claims(f"max(x) = {claim}"), path))


def test_twelve_hour_clocks(ways):
    table = column("1/13/2025 12:30 AM", "1/13/2025 12:30 PM", "1/13/2025 1:30:15.5 PM")
    assert ways.answer(table, "sum(extract(hour FROM x))") == Answer(25)
    assert "13:30 PM" in ways.refusal(column("1/13/2025 13:30 PM"), "count(*)", "x > '2025-01-01'")


OPEN = column("01/02/2025", "03/01/2025", "1/2/2025")


def test_a_flag_settles_dates(ways):
    for where in ("x >= '2025-02-01'", "x = '2025-02-01'", "x > '01/02/2025'", "x = 'Feb 1 2025'"):
        assert_names(ways.refusal(OPEN, "sum(w)", where), "--date-order mdy", "--date-order dmy")
    assert "--date-order" in ways.refusal(OPEN, "count(DISTINCT x::date)")
    assert ways.answer(OPEN, "sum(w)", "x >= '2025-02-01'", date_order="dmy") == Answer(5)
    assert ways.answer(OPEN, "sum(w)", "x >= '2025-02-01'", date_order="mdy") == Answer(2)


def test_what_needs_no_order_is_decided_without_one(ways):
    assert ways.answer(OPEN, "sum(w)", "x = '01/02/2025'") == Answer(5)
    assert ways.answer(OPEN, "count(DISTINCT x)") == Answer(2)
    assert ways.answer(column("1/2/24", "1/3/24"), "sum(w)", "x = '1/2/24'") == Answer(1)


@pytest.mark.parametrize(
    ("cells", "where", "named"),
    [
        (["13/01/2025", "01/13/2025"], "x > '2025-01-01'", "day first and"),
        (["1/13/24"], "x > '2025-01-01'", "two digits"),
        (["1/13/24"], "x > '1/1/24'", "two digits"),
        (["1/13/2025"] * 10_000 + ["13/1/2025"], "x = '2025-01-13'", "line 10002"),
        (["2025-01-13"] * 10_000 + ["13/1/2025"], "x > '2025-01-01'", "line 10002"),
        (["2025-01-13"], "x >= '1/2/2025'", "--date-order"),
        (US, "x > '13/01/2025'", "month first"),
        (["02/30/2025", "01/13/2025"], "x > '2025-01-01'", "02/30/2025"),
    ],
)
def test_dates_that_are_refused(ways, cells, where, named):
    assert named in ways.refusal(column(*cells), "count(*)", where)


def test_a_spelt_literal_against_iso_and_typed_dates(ways):
    typed = pa.table({"w": [1, 2], "x": [dt.date(2023, 12, 5), dt.date(2024, 1, 2)]})
    for table in (
        column("2023-12-05", "2024-01-02"),
        ways.write(tables.to_parquet(typed), "t.parquet"),
    ):
        assert ways.answer(table, "sum(w)", "x >= '1/1/2024'") == Answer(2)
        assert ways.answer(table, "sum(w)", "x > '1/2/2023'", date_order="dmy") == Answer(3)


def test_a_column_of_text_stays_text(ways):
    path = ways.write(column("b", "10%", "a", "1/2/2025", "c"))
    arguments = ["--table", path, "--value=8"]
    assert_holds(ways.query("SELECT w FROM t ORDER BY x::text LIMIT 1", *arguments))
    outcome = ways.query("SELECT w FROM t ORDER BY x LIMIT 1", *arguments)
    assert_refused(outcome, "ambiguous_input", '"10%"', "CAST(x AS text)")


def test_a_claimed_table_is_settled_by_its_own_rows(ways):
    table = "k,x\n2024-12-15,1200.25\n2025-01-02,1234\n"
    assert ways.holds(table, "k;total\n15.12.2024;1.200,25\n02.01.2025;1.234\n") is True
    assert ways.holds(table, 'k,total\n12/15/2024,"$1,200.25"\n1/2/2025,"$1,234"\n') is True
    assert ways.holds(table, "k;total\n15.12.2024;1.200,25\n01.02.2025;1.234\n") is False
    assert ways.holds("k;x\n15.12.2024;1.200,25\n", "k,total\n2024-12-15,1200.25\n") is True
    assert ways.holds("k,x\na,-5\n", "k,total\na,(5.00)\n") is True
    assert ways.holds("k,x\n1/2/2025,1\n", "k,total\n01/02/2025,1\n") is True


def test_a_claim_with_two_readings_gets_no_verdict(ways):
    typed = tables.to_parquet(pa.table({"k": [dt.date(2025, 1, 2)], "x": [1]}))
    for table in ("k,x\n2025-01-02,1\n", ways.write(typed, "t.parquet")):
        assert_names(ways.holds(table, "k,total\n01/02/2025,1\n"), "--date-order")
        assert ways.holds(table, "k,total\n01/02/2025,1\n", date_order="mdy") is True
    assert_names(ways.holds("k,x\n01/02/2025,1\n", "k,total\n2025-01-02,1\n"), "--date-order")
    commas = "k;x\na;1,2\na;0,034\n"
    assert_names(ways.holds(commas, 'k,total\na,"1,234"\n'), "--decimal-comma")
    outcome = ways.query("SELECT sum(x) FROM t", "--table", ways.write(commas), "--value=1,234")
    assert_refused(outcome, "non_numeric_value", "--decimal-comma")


def test_columns_that_spell_a_value_in_two_ways_do_not_meet_silently(ways):
    names = ["--table", ways.write("d,x\n15.12.2024,1.500\n", "a.csv"), "--table"]
    names += [ways.write("d;x\n2024-12-15;1.500,5\n", "b.csv"), "--value=1"]
    assert_holds(ways.query("SELECT count(*) FROM a JOIN b USING (d)", *names))
    assert_holds(ways.query("SELECT count(*) FROM a JOIN b ON a.d::date = b.d::date", *names))
    both = "SELECT sum(x) FROM (SELECT x FROM a UNION ALL SELECT x FROM b) u"
    assert_refused(ways.query(both, *names), "ambiguous_input", "CAST")


def test_a_group_that_is_named_by_such_a_word(ways):
    table = "k,x\nNA,1\nEU,2\n"
    assert ways.holds(table, "k,total\nNA,1\nEU,2\n", strict=True) is True
    assert_names(ways.holds(table, "k,total\n,1\nEU,2\n"), '--null "NA"')


@pytest.mark.parametrize(
    ("one", "other", "are_same"),
    [
        ("k;v\na;1.200\nb;2,5\n", "k,v\na,1.200\nb,2.5\n", False),
        ("k;v\na;1.200\nb;2,5\n", "k,v\na,1200\nb,2.5\n", True),
        ("k,v\na,$5\n", "k,v\na,€5\n", False),
        ("k,v\na,$5\nb,$6\n", "k,v\na,$5\nb,€6\n", None),
        ("k,v\na,$5\n", "k,v\na,5.00 USD\n", True),
        ("k,v\na,12/15/2024\nb,1/2/2025\n", "k,v\na,15/12/2024\nb,2/1/2025\n", True),
        ("k,v\na,12/15/2024\nb,1/2/2025\n", "k,v\na,15/12/2024\nb,1/2/2025\n", False),
    ],
)
def test_each_side_of_a_diff_has_its_own_spellings(ways, one, other, are_same):
    paths = [ways.write(one, "a.csv"), ways.write(other, "b.csv")]
    for pair in paths, paths[::-1]:
        assert run(CLIENT, "diff", *pair).returncode == {True: 0, False: 1, None: 2}[are_same]


@pytest.mark.parametrize(
    "cells", ["5,- €\nb;6,50 €", "€ 5,-\nb;€ 6,50", "5.-\nb;6.50", "17,50\nb;-6,-"]
)
def test_a_dash_for_no_cents_is_no_minus(ways, cells):
    assert ways.answer(f"k;x\na;{cells}\n", "sum(x) * 2") == Answer(23)


@pytest.mark.parametrize("literal", ["2025", "2025-01"])
def test_a_year_or_a_month_against_spelt_dates(ways, literal):
    table = "d,x\n12/15/2024,1\n3/1/2025,2\n1/10/2025,4\n"
    assert ways.answer(table, "sum(x)", f"d >= '{literal}'") == Answer(6)


@pytest.mark.parametrize("months", [("Dec 2024", "Jan 2025"), ("12/2024", "01/2025")])
def test_months_are_dates(ways, months):
    table = "m,x\n{},1\n{},2\n".format(*months)
    assert ways.answer(table, "sum(x)", f"m >= '{months[1]}'") == Answer(2)


def test_dates_that_are_not_known_are_not_ordered_in_silence(ways):
    table = "m,x\nQ4 2024,1\nQ1 2025,2\n"
    assert ways.answer(table, "sum(x)", "m >= 'Q1 2025'").warnings == ["compared_as_text"]


def test_cells_after_the_first_rows_of_an_empty_column_are_not_ordered_as_text(ways):
    def latest(cells, claimed):
        table = ways.write("k,v\n" + "a,\n" * 10_000 + "b,{}\nc,{}\n".format(*cells))
        return run(CLIENT, "query", "SELECT max(v) FROM t", "--table", table, "--value", claimed)

    assert latest(["12/15/2024", "1/15/2025"], "2025-01-15").returncode == 0
    assert b"line 10002" in latest(["$9.00", "$10.00"], "$9.00").stderr


def test_a_claim_with_semicolons_takes_the_decimal_comma_that_is_given(ways):
    assert ways.holds("k;x\na;1234\nb;2\n", "k;total\na;1.234\nb;2\n", decimal_comma=True) is True


def test_a_code_that_starts_like_a_date_stays_text(ways):
    table = "k,x\n2025-04-0A,1\n2025-04-1B,2\n"
    assert ways.answer(table, "sum(x)", "k >= '2025-04-1'").value == 2
