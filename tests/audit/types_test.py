"""What a literal means against a typed column, and against untyped cells."""

import datetime as dt
from decimal import Decimal

import pyarrow as pa
import pytest

from tests.audit import tables
from tests.audit.calls import assert_holds, assert_invalid, assert_refused, claims, command, stream
from tests.audit.columns import TYPED, UNTYPED, Column, in_arrow, in_csv, in_json

NOON = dt.datetime(2025, 4, 12, 12)
NOON_NANOS = 1_744_459_200 * 10**9

COLUMNS = {
    "integer": pa.array([5, 9, 10, 100, -86, None], pa.int16()),
    "decimal": pa.array([Decimal("12.50"), Decimal("12.51"), Decimal(9)], pa.decimal128(6, 2)),
    "double": pa.array([0.1, 0.1 + 0.2, 0.3, 10.0]),
    "boolean": pa.array([True, False, None]),
    "text": pa.array(["10", "9", "2025-04-12", "2025-04-12 00:00:00", "latest"]),
    "date": pa.array(
        [dt.date(2024, 12, 31), dt.date(2025, 4, 1), NOON.date(), dt.date(9999, 12, 31), None]
    ),
    "time": pa.array([dt.time(9), dt.time(12), dt.time(12, 0, 0, 250_000)], pa.time64("us")),
    "millis": pa.array([NOON_NANOS // 10**6 + step for step in (-1, 0, 250)], pa.timestamp("ms")),
    "nanos": pa.array([NOON_NANOS + step for step in (-1, 0, 1)], pa.timestamp("ns", "UTC")),
    "before 1970": pa.array([-1_000_001, -1_000_000, -1, 0], pa.timestamp("us")),
}


@pytest.mark.parametrize("write", TYPED)
@pytest.mark.parametrize(
    ("column", "where", "kept"),
    [
        ("integer", "x > '9'", [2, 3]),
        ("integer", "'9' < x", [2, 3]),
        ("integer", "x > '9.5'", [2, 3]),
        ("integer", "x = '9.5'", []),
        ("integer", "x < '1e30'", [0, 1, 2, 3, 4]),
        ("integer", "x IN ('05', '1e1', -86.0)", [0, 2, 4]),
        ("integer", "x NOT IN ('5', NULL)", []),
        ("integer", "x BETWEEN '9' AND 100", [1, 2, 3]),
        ("integer", "x NOT BETWEEN 9 AND 10", [0, 3, 4]),
        ("integer", "x NOT BETWEEN NULL AND 9", [2, 3]),
        ("integer", "x BETWEEN 10 AND 9", []),
        ("integer", "x BETWEEN 5 AND 9 AND x > 5 OR x = 100", [1, 3]),
        ("decimal", "x = '12.5'", [0]),
        ("decimal", "x > '12.505'", [1]),
        ("decimal", "x <= '12.505'", [0, 2]),
        ("double", "x = '0.3'", [2]),
        ("double", "x > '0.3'", [1, 3]),
        ("double", "x = 0.10000000000000000555", []),
        ("boolean", "x = 't'", [0]),
        ("boolean", "x <> 'TRUE'", [1]),
        ("boolean", "x < 'true'", [1]),
        ("text", "x < '9'", [0, 2, 3]),
        ("text", "x = '2025-04-12'", [2]),
        ("text", "x > '2025-04-12'", [1, 3, 4]),
        ("date", "x = '2025-04-12 00:00:00'", [2]),
        ("date", "x = '2025-04-12 00:00:01'", []),
        ("date", "x >= '2025-04-12 00:00:00.000000001'", [3]),
        ("date", "x < '2025-04-12T12:00'", [0, 1, 2]),
        ("date", "x >= '2025-04' AND x < '2025-05'", [1, 2]),
        ("date", "x > '2025-04'", [2, 3]),
        ("date", "x <= '2025'", [0]),
        ("date", "x IN ('2025-04-01', '9999-12-31T00:00:00')", [1, 3]),
        ("time", "x = '12:00'", [1]),
        ("time", "x > '12:00:00'", [2]),
        ("time", "x BETWEEN '09:00' AND '12:00:00.2499999'", [0, 1]),
        ("millis", "x >= '2025-04-12 12:00:00'", [1, 2]),
        ("millis", "x = '2025-04-12T12:00:00.250000'", [2]),
        ("millis", "x = '2025-04-12 12:00:00.0001'", []),
        ("millis", "x >= '2025-04-12 12:00:00.0001'", [2]),
        ("millis", "x > '2025-04-12 11:59:59.9999'", [1, 2]),
        ("nanos", "x > '2025-04-12 12:00:00Z'", [2]),
        ("nanos", "x = '2025-04-12 11:59:59.999999999'", [0]),
        ("nanos", "x BETWEEN '0001-01-01' AND '9999-12-31'", [0, 1, 2]),
        ("before 1970", "x = '1969-12-31 23:59:58.999999'", [0]),
        ("before 1970", "x > '1969-12-31 23:59:59' AND x < '1970'", [2]),
        ("before 1970", "x < '1969-12-31 23:59:59.9999995'", [0, 1, 2]),
    ],
)
def test_a_quoted_literal_is_read_as_the_columns_type(server, write, column, where, kept):
    assert write(COLUMNS[column]).kept(server, where) == kept


@pytest.mark.parametrize("write", TYPED)
@pytest.mark.parametrize("operator", ["=", "<"])
@pytest.mark.parametrize(
    ("column", "text"),
    [
        ("integer", "many"),
        ("integer", "2025-04-12"),
        ("double", "1,5"),
        ("boolean", "perhaps"),
        ("date", "12/04/2025"),
        ("date", "2025-02-29"),
        ("date", "2025-13"),
        ("date", "12:00"),
        ("time", "2025-04-12"),
        ("time", "12:60"),
        ("millis", "2025-04-12 25:00"),
        ("nanos", "2025-04-12 12:00:00 soon"),
    ],
)
def test_a_literal_that_the_type_cannot_read(server, write, operator, column, text):
    assert_invalid(write(COLUMNS[column]).filtered(server, f"x {operator} '{text}'"), text)


@pytest.mark.parametrize("where", ["x = '2025-04'", "x IN ('2025')"])
def test_a_month_or_a_year_is_only_a_bound(server, where):
    assert_invalid(in_arrow(COLUMNS["date"]).filtered(server, where), "2025")


@pytest.mark.parametrize("column", ["boolean", "date", "time", "nanos"])
def test_only_numbers_are_added_or_compared_with_a_number(server, column):
    assert_invalid(in_arrow(COLUMNS[column]).filtered(server, "x > 2025"), "not numbers")
    assert_invalid(in_arrow(COLUMNS[column]).audit(server, claims("sum(x) = 1")), '"x"')


MOMENTS = ["2025-04-11 23:59:59.9", "2025-04-12", "2025-04-12T00:00:00.000", "2025-04-12 09:30"]


@pytest.mark.parametrize("write", UNTYPED)
@pytest.mark.parametrize(
    ("cells", "where", "kept"),
    [
        (["10", "9", "09"], "x < '9'", [0, 2]),
        (["10", "9", "09"], "x < 10", [1, 2]),
        (["10", "9", "09"], "x = '9'", [1]),
        (["10", "9", "09"], "x IN (9, '10')", [0, 1, 2]),
        (["10", "9", "09"], "x BETWEEN '1' AND '2'", [0]),
        (MOMENTS, "x = '2025-04-12'", [1, 2]),
        (MOMENTS, "x > '2025-04-12T00:00'", [3]),
        (MOMENTS, "x <= '2025-04-12 00:00:00'", [0, 1, 2]),
        (MOMENTS, "x NOT IN ('2025-04-12T09:30:00', '2025-04-11 23:59:59.900')", [1, 2]),
        (["2025-04-01", "2025-04-02", "2025-03-31"], "x > '2025-04'", [1]),
        (["10", "9"], "x > '9'", [0]),
        (["2025", "2025-01-01"], "x = '2025'", [0]),
        (["12:00", "12:00:00", "9:00"], "x >= '12:00'", [0, 1]),
        (["2025-01-05", "latest", None], "x = '2025-01-05'", [0]),
        (["2025-01-05", "latest", None], "x <> '2025-01-05'", [1]),
        (["2025-01-05T00:00", "latest", "other"], "x IN ('2025-01-05', 'latest')", [0, 1]),
        (["2025-02-30", "2025-03-02"], "x = '2025-03-02'", [1]),
    ],
)
def test_a_literal_is_read_as_the_type_of_its_column(server, write, cells, where, kept):
    assert write(*cells).kept(server, where) == kept


@pytest.mark.parametrize("write", UNTYPED)
@pytest.mark.parametrize("cell", ["nil", "12/04/2025", "2025-02-30", "2025-04", "20250412x"])
def test_a_cell_that_is_no_date_cannot_be_ordered(server, write, cell):
    column = write("2025-01-05", cell)
    for where in ("x >= '2025-01-01'", "x BETWEEN '2025-01-01' AND '2026-01-01'"):
        assert_invalid(column.filtered(server, where), cell, "line")
        assert column.kept(server, where, null_tokens=[cell]) == [0]


def test_a_refusal_names_a_field_on_the_wire_and_a_flag_in_the_command(server):
    question, data = claims("count(*) = 1", where="x > '2025-01-01'"), b"x\n2025-01-02\nnil\n"
    outcome = stream(server, question, data)
    assert_invalid(outcome, "null_tokens")
    assert "--" not in outcome.message
    for way in ([], ["--server", server.grpc_address]):
        assert_invalid(command(question, "-", *way, stdin=data), "--null")


@pytest.mark.parametrize("write", UNTYPED)
def test_distinct_obeys_the_type_of_untyped_cells(server, write):
    question = claims("count(DISTINCT x) = 1", "count(*) = 2", where="x = '2025-04-12'")
    assert_holds(write(*MOMENTS).audit(server, question))


@pytest.mark.parametrize(
    ("cells", "where", "kept"),
    [
        ([10, 9, Decimal("9.0"), "10", "9.0"], "x > '9'", [0, 3]),
        ([10, 9, Decimal("9.0"), "9", "9.0"], "x = '9'", [1, 2, 3, 4]),
        ([True, False, "t", "true"], "x = 't'", [0, 2, 3]),
        ([1, True, "many"], "x = 'many'", [2]),
        ([1, True, "many"], "x <> 'many'", [0, 1]),
        ([20250412, "2025-04-12 00:00"], "x = '2025-04-12'", [1]),
    ],
)
def test_each_json_number_and_boolean_is_typed(server, cells, where, kept):
    assert in_json(*cells).kept(server, where) == kept


@pytest.mark.parametrize("cell", [1, True])
def test_a_typed_json_cell_cannot_be_ordered_against_a_word(server, cell):
    assert_invalid(in_json("few", cell).filtered(server, "x < 'many'"), 'column "x"')


def test_between_is_still_a_name(server):
    question = claims("sum(between) = 2", where="between BETWEEN 2 AND 3")
    assert_holds(stream(server, question, b"between,y\n1,a\n2,b\n"))


@pytest.mark.parametrize("where", ["x BETWEEN 1", "x BETWEEN 1 OR 2", "x NOT BETWEEN AND 2"])
def test_half_a_between(server, where):
    assert_refused(in_csv(1).filtered(server, where), "syntax_error")


@pytest.mark.parametrize("layout", ["arrow", "parquet"])
@pytest.mark.parametrize(
    "field",
    [
        pa.field("x", pa.int64(), metadata={"ARROW:extension:name": "pandas.period"}),
        pa.field("x", pa.int64(), metadata={"ARROW:extension:name": "acme.money"}),
    ],
    ids=["period", "unknown extension"],
)
def test_a_type_that_is_not_understood_matters_only_if_named(server, layout, field):
    table = pa.table([[318], [1]], pa.schema([field, pa.field("y", pa.int64())]))
    write = tables.to_arrow_stream if layout == "arrow" else tables.to_parquet
    column = Column(layout, write(table))
    for question in (claims("sum(x) = 318"), claims("count(*) = 1", where="x = '318'")):
        assert_refused(column.audit(server, question), "wrong_type", '"x"')
    assert_holds(column.audit(server, claims("sum(y) = 1", strict=True)))


@pytest.mark.parametrize("write", TYPED)
def test_nan_in_a_row_that_the_filter_drops(server, write):
    column = write(pa.array([1.5, float("nan")]))
    assert_holds(column.audit(server, claims("sum(x) = 1.5", where="weight = 1")))
    outcome = column.audit(server, claims("sum(x) = 1.5", where="weight > 0"))
    assert_refused(outcome, "non_numeric_value", "NaN")
