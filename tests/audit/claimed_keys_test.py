"""Which group a claimed key names."""

import datetime as dt
from decimal import Decimal

import pyarrow as pa
import pytest

from tests.audit import tables
from tests.audit.calls import assert_holds, assert_refused, grouped, reply, stream
from tests.audit.columns import TYPED, UNTYPED, Column, in_arrow, in_csv, in_json
from tests.support.outcomes import Outcome

QUESTION = grouped("x", "sum(weight) AS total")
NOON = dt.datetime(2025, 4, 12, 12, 0, 0, 500_000)
INSTANT = pa.array([NOON], pa.timestamp("us", "UTC"))
WRONG_GROUP = ["unexpected_group", "missing_group"]


def claim(server, column: Column, *keys: str, **options) -> Outcome:
    """Claims that each key names the row in its place."""
    claimed = tables.to_csv([{"x": key, "total": 2**index} for index, key in enumerate(keys)])
    return column.audit(server, QUESTION | options, claimed=claimed)


def reasons(outcome: Outcome) -> list[str]:
    return [found["reason"] for found in reply(outcome)["discrepancies"]]


@pytest.mark.parametrize("write", TYPED)
@pytest.mark.parametrize(
    ("cells", "same", "others"),
    [
        (pa.array([-86]), ["-86", "-86.0", "-8.6e1"], ["86", "-86.5", "west"]),
        (pa.array([2**53 + 1]), ["9007199254740993.0"], ["9007199254740992.0"]),
        (pa.array([Decimal("12.50")]), ["12.5", "12.500", "1.25E+1"], ["12.501", "1250"]),
        (pa.array([1e-5]), ["1e-05", "0.00001"], ["0.000010000000000000001"]),
        (pa.array([True]), ["t", "true", "True", "TRUE"], ["f", "False"]),
        (pa.array(["310"]), ["310"], ["310.0", "0310"]),
        (pa.array(["2025-04-12"]), ["2025-04-12"], ["2025-04-12 00:00:00"]),
        (
            pa.array([NOON.date()]),
            ["2025-04-12", "2025-04-12 00:00:00", "2025-04-12T00:00:00.000"],
            ["2025-04-12 00:00:01", "2025-12-04"],
        ),
        (pa.array([NOON.time()]), ["12:00:00.5", "12:00:00.500000000"], ["12:00:00"]),
        (
            pa.array([NOON]),
            ["2025-04-12 12:00:00.500", "2025-04-12T12:00:00.500000"],
            ["2025-04-12 12:00:00", "2025-04-12 12:00:00.500000001", "2025-04-12"],
        ),
        (pa.array([dt.datetime(2025, 4, 1)]), ["2025-04-01", "2025-04"], ["2025-04-02"]),
        (
            INSTANT,
            [
                "2025-04-12 12:00:00.5+00",
                "2025-04-12T12:00:00.500000+0000",
                "2025-04-12 14:00:00.500000+02:00",
                "2025-04-13T01:45:00.5+13:45",
                "2025-04-12T12:00:00.500Z",
                "2025-04-12 12:00:00.5",
            ],
            ["2025-04-12 12:00:00.5+02", "2025-04-12 12:00:00Z"],
        ),
    ],
    ids=lambda value: str(value.type) if isinstance(value, pa.Array) else "",
)
def test_a_key_is_read_as_the_type_of_its_column(server, write, cells, same, others):
    found = {key: reasons(claim(server, write(cells), key)) for key in same + others}
    assert found == {key: [] for key in same} | dict.fromkeys(others, WRONG_GROUP)


@pytest.mark.parametrize("write", UNTYPED)
@pytest.mark.parametrize(
    ("cell", "same", "others"),
    [
        ("310", ["310.0", "3.1e2"], ["0310", "310.1"]),
        ("0310", ["0310"], ["310", "310.0", "0310.0"]),
        ("-07", ["-07"], ["-7"]),
        ("0.50", ["0.5"], ["00.5"]),
        ("0", ["0.0"], ["00"]),
        ("north", ["north"], ["North"]),
        ("2025-04-12", ["2025-04-12 00:00:00", "2025-04-12T00:00"], ["2025-04-12 00:00:01"]),
        (
            "2025-04-12T14:00:00+02:00",
            ["2025-04-12 12:00:00+00"],
            ["2025-04-12 14:00:00Z", "2025-04-12 12:00:00", "2025-04-12 14:00:00"],
        ),
    ],
)
def test_untyped_keys_are_the_same_text_number_or_moment(server, write, cell, same, others):
    found = {key: reasons(claim(server, write(cell), key)) for key in same + others}
    assert found == {key: [] for key in same} | dict.fromkeys(others, WRONG_GROUP)


def test_a_key_without_an_offset_is_in_the_zone(server):
    for column in (in_arrow(INSTANT), in_csv("2025-04-12T12:00:00.5Z")):
        assert_holds(claim(server, column, "2025-04-12 21:00:00.5", time_zone="Asia/Tokyo"))
        outcome = claim(server, column, "2025-04-12 12:00:00.5", time_zone="Asia/Tokyo")
        assert reasons(outcome) == WRONG_GROUP


def test_a_skipped_clock_is_not_the_clock_an_hour_later(server):
    column = in_csv("2025-03-09T02:30", "2025-03-09T03:30")
    keys = "2025-03-09 02:30:00", "2025-03-09 03:30:00"
    assert_holds(claim(server, column, *keys, time_zone="America/New_York"))


def test_keys_that_are_one_number_and_two_texts(server):
    column = in_csv("1.1", "1.10")
    assert_refused(claim(server, column, "1.1", "1.10"), "ambiguous_input", "CAST(x AS text)")
    assert reasons(claim(server, column, "1.10", "1.1")) == ["value_mismatch"] * 2
    assert reasons(claim(server, column, "1.1")) == ["missing_group"]
    assert_refused(claim(server, column, "1.100"), "ambiguous_input", "1.100")
    assert_holds(claim(server, column, "1.1", "1.10", group_by=["CAST(x AS text) AS x"]))


def test_one_moment_in_two_spellings_is_one_key(server):
    column = in_csv("2025-04-12", "2025-04-12 00:00")
    assert_holds(column.audit(server, QUESTION, claimed=b"x,total\n2025-04-12T00:00:00,3\n"))


def test_two_spellings_of_one_key_claim_it_twice(server):
    for column in (in_csv("5"), in_json(5), in_arrow(pa.array([5]))):
        assert reasons(claim(server, column, "5.0", "5")) == ["duplicate_group"]
        assert reasons(claim(server, column, "5", "5.00")) == ["duplicate_group"]


def test_each_part_of_a_key_is_matched_by_itself(server):
    question = {"group_by": ["zip", "size", "day"], "aggregates": ["count(*) AS n"]}
    table = b"zip,size,day\n0310,1,2025-04-12\n310,1,2025-04-12\n310,1,2025-04-12\n310,,\n"
    claimed = b"zip,size,day,n\n0310,1.0,2025-04-12 00:00:00,1\n310,1.0,2025-04-12,2\n310,,,1\n"
    assert_holds(stream(server, question, table, claimed=claimed))


@pytest.mark.parametrize(
    ("column", "key", "expected"),
    [
        (in_arrow(pa.array([5])), pa.array([5.0]), []),
        (in_arrow(INSTANT), INSTANT.cast(pa.timestamp("ns", "Asia/Tokyo")), []),
        (in_arrow(pa.array([NOON.date()])), pa.array([dt.datetime(2025, 4, 12)]), []),
        (in_arrow(pa.array([NOON.date()])), pa.array([20190]), WRONG_GROUP),
        (in_csv("5.0"), pa.array([5]), []),
        (in_csv("0310"), pa.array([310]), WRONG_GROUP),
        (in_csv("True"), pa.array([True]), []),
        (in_csv("2025-04-12"), pa.array([NOON.date()]), []),
        (in_csv("2025-04-12T14:00:00.5+02:00"), INSTANT, []),
    ],
    ids=lambda value: getattr(value, "layout", str(getattr(value, "type", ""))),
)
def test_a_typed_claimed_table(server, column, key, expected):
    claimed = tables.to_arrow_stream(pa.table({"x": key, "total": [1]}))
    outcome = column.audit(server, QUESTION, claimed=claimed, claimed_layout="arrow")
    assert reasons(outcome) == expected
