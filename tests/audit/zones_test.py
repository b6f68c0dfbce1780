"""Which clock a cell or a literal is read by. tests/postgres has these rules at random."""

import datetime as dt

import pyarrow as pa
import pytest

from tests.audit.calls import assert_holds, assert_refused, claims, command
from tests.audit.columns import TYPED, UNTYPED, in_csv

NEW_YORK = {"time_zone": "America/New_York"}
TOKYO = {"time_zone": "Asia/Tokyo"}
UTC = {"time_zone": "UTC"}


def timestamps(texts: list[str], zone: str | None = None) -> pa.Array:
    return pa.array(map(dt.datetime.fromisoformat, texts), pa.timestamp("us", zone))


@pytest.mark.parametrize("write", TYPED)
@pytest.mark.parametrize("display_zone", ["UTC", "-08:00", "Asia/Tokyo"])
@pytest.mark.parametrize(
    ("where", "options", "kept"),
    [
        ("x >= '2025-07-01'", {}, [1, 2]),
        ("x >= '2025-07-01'", NEW_YORK, [2]),
        ("x >= '2025-07'", NEW_YORK, [2]),
        ("x >= '2025-07-01'", TOKYO, [0, 1, 2]),
        ("x = '2025-07-01 00:00'", NEW_YORK, [2]),
        ("x = '2025-07-01 00:00Z'", NEW_YORK, [1]),
        ("x = '2025-07-01T05:30:00+0530'", TOKYO, [1]),
        ("x < '2025-06-30 16:00:00-08'", {}, [0]),
    ],
)
def test_an_instant(server, write, display_zone, where, options, kept):
    cells = ["2025-06-30 15:00Z", "2025-07-01 00:00Z", "2025-07-01 04:00Z"]
    assert write(timestamps(cells, display_zone)).kept(server, where, **options) == kept


@pytest.mark.parametrize(
    ("where", "options", "kept"),
    [
        ("x = '2025-07-01'", {}, [1]),
        ("x = '2025-07-01'", NEW_YORK, [1]),
        ("x = '2025-07-01 00:00Z'", {}, [1]),
        ("x = '2025-07-01 00:00Z'", NEW_YORK, [0]),
        ("x >= '2025-07-01 00:00-04:00'", {}, [2]),
        ("x >= '2025-07-01 00:00-04:00'", NEW_YORK, [1, 2]),
    ],
)
def test_a_clock_is_placed_in_the_zone_when_it_meets_an_offset(server, where, options, kept):
    cells = ["2025-06-30 20:00", "2025-07-01 00:00", "2025-07-01 04:00"]
    columns = [write(timestamps(cells)) for write in TYPED] + [write(*cells) for write in UNTYPED]
    assert [column.kept(server, where, **options) for column in columns] == [kept] * 4


@pytest.mark.parametrize("write", TYPED)
def test_a_date_is_its_midnight_in_the_zone(server, write):
    column = write(pa.array([dt.date(2025, 6, 30), dt.date(2025, 7, 1)]))
    assert column.kept(server, "x >= '2025-06-30 16:00Z'") == [1]
    assert column.kept(server, "x >= '2025-06-30 16:00Z'", **TOKYO) == []
    assert column.kept(server, "x = '2025-06-30 15:00Z'", **TOKYO) == [1]


@pytest.mark.parametrize("write", UNTYPED)
@pytest.mark.parametrize(
    ("where", "options", "kept"),
    [
        ("x >= '2025-07-01'", {}, [1, 2]),
        ("x >= '2025-07-01'", UTC, [0, 2]),
        ("x >= '2025-07-01'", TOKYO, [0, 1, 2]),
        ("x >= '2025-07-01 00:00Z'", {}, [0, 2]),
        ("x = '2025-06-30 23:30'", {}, [0]),
        ("x IN ('2025-06-30 23:30', '2025-06-30 15:30Z')", {}, [0, 1]),
        ("x BETWEEN '2025-07-01' AND '2025-06-30 16:00Z'", {}, [1]),
    ],
)
def test_text_with_an_offset_keeps_its_clock_until_a_zone_is_met(
    server, write, where, options, kept
):
    column = write("2025-06-30T23:30:00-05:00", "2025-07-01T00:30:00+09:00", "2025-07-01 00:30")
    assert column.kept(server, where, **options) == kept


@pytest.mark.parametrize(
    ("zone", "clock", "instant"),
    [
        ("America/New_York", "2025-03-09 01:59:59", "2025-03-09 06:59:59Z"),
        ("America/New_York", "2025-03-09 02:30", "2025-03-09 07:30Z"),
        ("America/New_York", "2025-03-09 03:00", "2025-03-09 07:00Z"),
        ("America/New_York", "2025-11-02 00:59:59", "2025-11-02 04:59:59Z"),
        ("America/New_York", "2025-11-02 01:30", "2025-11-02 06:30Z"),
        ("America/New_York", "2100-07-01 00:00", "2100-07-01 04:00Z"),
        ("America/Sao_Paulo", "2018-11-04", "2018-11-04 03:00Z"),
        ("Australia/Lord_Howe", "2025-04-06 01:45", "2025-04-05 15:15Z"),
    ],
)
def test_a_skipped_or_repeated_clock_is_the_later_instant(server, zone, clock, instant):
    for write in TYPED:
        assert write(timestamps([instant], "UTC")).kept(server, f"x = '{clock}'", time_zone=zone)
        assert write(timestamps([clock])).kept(server, f"x = '{instant}'", time_zone=zone)
    assert in_csv(instant).kept(server, f"x = '{clock}'", time_zone=zone)
    assert in_csv(clock).kept(server, f"x = '{instant}'", time_zone=zone)


@pytest.mark.parametrize("zone", ["Mars/Olympus", "America", "", "localtime", "../zoneinfo/UTC"])
def test_a_zone_must_have_an_iana_name(server, zone):
    outcome = in_csv("2025-07-01").filtered(server, "x = '2025-07-01'", time_zone=zone)
    assert_refused(outcome, "invalid_value")
    assert outcome.path.endswith("/time_zone")


def test_the_machines_own_zone_plays_no_part(monkeypatch):
    monkeypatch.setenv("TZ", "Asia/Tokyo")
    question = claims("count(*) = 1", where="x = '2025-07-01 00:00Z'")
    assert_holds(command(question, "-", stdin=b"x\n2025-07-01\n"))


@pytest.mark.parametrize(
    ("where", "kept"),
    [
        ("x = '2025-03-09 03:30'", [2]),
        ("x IN ('2025-03-09 02:30', '2025-01-01')", [0]),
        ("x < '2025-03-09 03:00'", [0]),
        ("x > '2025-03-09 02:45'", [1, 2]),
        ("x = '2025-03-09 07:30Z'", [0, 2]),
    ],
)
def test_a_skipped_hour_does_not_reorder_two_clocks(server, where, kept):
    texts = ["2025-03-09 02:30", "2025-03-09 03:00", "2025-03-09 03:30"]
    for column in [write(*texts) for write in UNTYPED] + [
        write(timestamps(texts)) for write in TYPED
    ]:
        assert column.kept(server, where, **NEW_YORK) == kept
