"""Each warning, where its doubt could change the verdict and where it could not."""

import datetime as dt

import pyarrow as pa
import pytest

from tests.audit import tables
from tests.audit.calls import (
    assert_holds,
    assert_refused,
    claims,
    command,
    flags,
    grouped,
    reply,
    stream,
)
from tests.audit.columns import TYPED, UNTYPED, in_arrow, in_csv
from tests.support.programs import CLIENT, run

TABLE = b"k,j,x\na,p,1\nb,p,2\nb,q,3\n"
TOTALS = grouped("k", "sum(x) AS total")


def warnings(ask) -> list[str]:
    """Also holds `strict` to them. `ask` takes more options and gives an outcome."""
    result, strictly = reply(ask()), ask(strict=True)
    assert len(result["notes"]) >= len(result["warnings"]) == len(set(result["warnings"]))
    if result["warnings"]:
        assert_refused(strictly, "doubtful_verdict", *result["warnings"])
    else:
        assert strictly == result
    return result["warnings"]


def of_filter(server, column, where, **options) -> list[str]:
    return warnings(lambda **more: column.filtered(server, where, **options, **more))


@pytest.mark.parametrize(
    ("question", "claimed", "cells"),
    [
        (claims("sum(x) = 6", "count(*) = 4"), None, 2),
        (TOTALS, b"k,total\na,1\nb,5\n", 2),
        (TOTALS, b"k,total\na,1\nc,5\na,1\n", 3),
        (grouped("k", "sum(x) AS s", "count(*) AS n"), b"k,s,n\na,1,1\nb,5,2\n", 4),
        ({"group_by": ["k", "j"]}, b"k,j\na,p\nb,p\nb,q\n", 6),
        (TOTALS | {"partial": True}, b"k,total\nb,5\n", 1),
        (TOTALS | {"ignore": ["mean"]}, b"k,total,mean\na,1,9\nb,5,9\n", 2),
        (TOTALS, b",k,total,remark\n0,a,1,low\n1,b,5,high\n", 2),
        (TOTALS, b"K,Total\na,1\nb,5\n", 2),
    ],
)
def test_what_was_checked(server, question, claimed, cells):
    result = reply(stream(server, question, TABLE, claimed=claimed))
    assert (result["cells_checked"], result["warnings"]) == (cells, [])


def test_a_claim_with_no_cell_is_refused(server):
    outcome = stream(server, TOTALS | {"partial": True}, TABLE, claimed=b"k,total\n")
    assert_refused(outcome, "ambiguous_input", "nothing to check")


def test_unchecked_columns_are_named_in_any_format(server, tmp_path):
    table = pa.table({"k": ["a", "b"], "total": [1, 5], "margin": [9, 9]})
    files = {
        "c.csv": tables.to_csv(table.to_pylist()),
        "c.json": tables.to_json_array(table.to_pylist()),
        "c.jsonl": b'{"k":"a","total":1}\n{"k":"b","total":5,"margin":9}\n',
        "c.arrow": tables.to_arrow_file(table),
        "c.parquet": tables.to_parquet(table),
    }
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
        for way in ([], ["--server", server.grpc_address]):
            arguments = ["-", "--claimed", tmp_path / name, *way]
            outcome = command(TOTALS, *arguments, stdin=TABLE)
            assert_refused(outcome, "ambiguous_input", '--ignore "margin"')
            assert reply(command(TOTALS, *arguments, "--ignore=margin", stdin=TABLE))["valid"]


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ("x = 'paid'", []),
        ("x = 'payed'", ["filter_matches_nothing"]),
        ("x = 'payed' OR x = 'open'", ["filter_matches_nothing"]),
        ("x IN ('payed', 'opened')", ["filter_matches_nothing"]),
        ("x IN ('paid', 'void')", []),
        ("x > 'zebra'", ["filter_matches_nothing"]),
        ("x <> 'void'", []),
        ("NOT x = 'void'", []),
        ("x NOT IN ('paid', 'open')", ["filter_matches_nothing"]),
        ("NOT (x <> 'void' OR weight = 2)", ["filter_matches_nothing"]),
        ("x = 'paid' AND x = 'open'", []),
        ("weight > 100 AND x = 'open'", []),
    ],
)
def test_a_comparison_with_text_that_no_row_meets(server, where, expected):
    cells = pa.array([None, "paid", "open"])
    columns = [write(*cells.to_pylist()) for write in UNTYPED] + [write(cells) for write in TYPED]
    columns.append(in_arrow(cells.dictionary_encode()))
    assert [of_filter(server, column, where) for column in columns] == [expected] * 5


def test_the_note_shows_values_that_are_there(server):
    (note,) = reply(in_csv("paid", "open").filtered(server, "x = 'payed'"))["notes"]
    assert all(word in note for word in ("payed", "paid", "open"))


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ("x = 'paid'", ["near_match"]),
        ("x <> 'paid'", ["near_match"]),
        ("x IN ('open', 'void')", ["near_match"]),
        ("x IN ('paid', 'Paid')", []),
        ("x = 'paid' OR x = 'Paid'", []),
        ("x = 'paid' AND weight <> 2", []),
        ("x = 'void'", []),
    ],
)
def test_a_cell_that_misses_only_by_case_or_spaces(server, where, expected):
    cells = ["paid", "Paid", "open", " open", "void"]
    for column in (in_csv(*cells), in_arrow(pa.array(cells).dictionary_encode())):
        assert of_filter(server, column, where) == expected


@pytest.mark.parametrize(
    ("where", "is_missed"),
    [
        ("x <= '2025-04-30'", True),
        ("'2025-04-30' >= x", True),
        ("x BETWEEN '2025-04-01' AND '2025-04-30'", True),
        ("x NOT BETWEEN '2025-04-01' AND '2025-04-30'", True),
        ("x > '2025-04-30'", True),
        ("x = '2025-04-30'", True),
        ("x <= '2025-04-30 00:00:00'", False),
        ("x < '2025-04-30'", False),
        ("x >= '2025-04-30'", False),
        ("x <= '2025-04-29'", False),
        ("x <= '2025-05-01'", False),
        ("x <= '2025-04-30' AND weight <> 4", False),
        ("x <= '2025-04-30' OR weight = 4", False),
    ],
)
def test_rows_later_on_the_last_day(server, where, is_missed):
    texts = ["2025-04-02 08:00", "2025-04-30 00:00", "2025-04-30 00:00:00.001", "2025-05-02 08:00"]
    cells = pa.array(map(dt.datetime.fromisoformat, texts))
    for column in [write(*texts) for write in UNTYPED] + [write(cells) for write in TYPED]:
        assert of_filter(server, column, where) == ["last_day_missed"] * is_missed


@pytest.mark.parametrize(
    ("where", "is_missed"),
    [
        ("x <= '2025-04-30'", True),
        ("x NOT BETWEEN '2025-04-01' AND '2025-04-30'", True),
        ("x > '2025-04-30'", True),
        ("x = '2025-04-30'", True),
        ("x <> '2025-04-30'", True),
        ("x < '2025-04-30'", False),
        ("x >= '2025-04-30'", False),
        ("x <= '2025-04-29'", False),
        ("x <= '2025-04-30' AND weight <> 4", False),
    ],
)
def test_typed_text_later_on_the_last_day(server, where, is_missed):
    cells = pa.array(["2025-04-02 08:00", "2025-04-30", "2025-04-30 18:00", "2025-05-02", None])
    for column in [write(cells) for write in TYPED] + [in_arrow(cells.dictionary_encode())]:
        assert of_filter(server, column, where) == ["last_day_missed"] * is_missed


@pytest.mark.parametrize(
    ("cells", "where", "is_doubtful"),
    [
        (["9", "10", "95"], "x > '9'", True),
        (["1", "5"], "x > '3'", False),
        (["0310", "310"], "x = '310'", False),
        (["06:00:00", "07:00:00"], "x > '06:00'", True),
        (["06:00:00", "07:00:00"], "x >= '06:00'", False),
        (["06:00:00", "07:00:00"], "x > '06:00:00'", False),
        (["06:00:00.000", "07:00:00.000"], "x <> '06:00:00'", True),
        (["9:30", "11:00"], "x > '10:00'", True),
    ],
)
def test_text_whose_value_would_compare_otherwise(server, cells, where, is_doubtful):
    assert of_filter(server, in_arrow(pa.array(cells)), where) == ["compared_as_text"] * is_doubtful
    for write in UNTYPED:
        assert of_filter(server, write(*cells), where) == []


@pytest.mark.parametrize("write", UNTYPED)
@pytest.mark.parametrize("odd", ["2025-04-01 or so", 1743465600000])
def test_cells_that_are_no_dates_beside_a_date(server, write, odd):
    assert of_filter(server, write("2025-04-01", odd), "x = '2025-04-01'") == ["compared_as_text"]


def test_a_column_of_dates_misses_no_day(server):
    days = [dt.date(2025, 4, 30), dt.date(2025, 5, 1)]
    for column in (in_csv(*days), in_arrow(pa.array(days))):
        assert of_filter(server, column, "x <= '2025-04-30'") == []


@pytest.mark.parametrize(
    ("late", "zone", "is_missed"),
    [
        ("2025-05-01 03:00Z", "UTC", False),
        ("2025-05-01 03:00Z", "America/New_York", True),
        ("2025-04-30 16:00Z", "Asia/Tokyo", False),
    ],
)
def test_the_last_day_is_the_zones(server, late, zone, is_missed):
    texts = ["2025-04-01 00:00Z", late]
    for column in (in_csv(*texts), in_arrow(pa.array(map(dt.datetime.fromisoformat, texts)))):
        found = of_filter(server, column, "x <= '2025-04-30'", time_zone=zone)
        assert found == ["last_day_missed"] * is_missed


def test_a_note_that_casts_no_doubt_is_no_warning(server):
    result = reply(in_arrow(pa.array([0.5])).audit(server, claims("sum(x) = 0.5", strict=True)))
    assert_holds(result)
    assert (len(result["notes"]), result["warnings"]) == (1, [])


def test_strict_changes_the_commands_exit_code():
    question = claims("count(*) = 0", where="k = 'c'")
    assert_holds(command(question, "-", stdin=TABLE))
    outcome = command(question | {"strict": True}, "-", stdin=TABLE)
    assert_refused(outcome, "doubtful_verdict", "filter_matches_nothing")


def test_the_reports_last_line_gives_the_cells_checked(tmp_path):
    (tmp_path / "c.csv").write_text("k,a,b,c,d\na,1,1,1,1\nb,5,2,2,3\n")
    question = grouped("k", "sum(x) AS a", "count(*) AS b", "min(x) AS c", "max(x) AS d")
    arguments = ["-", "--claimed", tmp_path / "c.csv", *flags(question)]
    assert b"8 cells" in run(CLIENT, "audit", *arguments, stdin=TABLE).stdout.splitlines()[-1]
