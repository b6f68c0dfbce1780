"""The installed client's streamed audits."""

import gzip
import io
import itertools
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import Any

import grpc
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from tablecheck import Client, Error, Refusal, _arrow_stream

ROWS: list[dict[str, Any]] = [
    {"region": "north", "amount": Decimal("0.10")},
    {"region": "south", "amount": Decimal("7.00")},
    {"region": "north", "amount": Decimal("0.20")},
    {"region": "north", "amount": None},
]
TABLE = pa.Table.from_pylist(ROWS)
CSV = b"region,amount\nnorth,0.10\nsouth,7.00\nnorth,0.20\nnorth,\n"
JSON_ROWS = [
    b'{"region":"north","amount":0.10}',
    b'{"region":"south","amount":7.00}',
    b'{"region":"north","amount":0.20}',
    b'{"region":"north","amount":null}',
]


def written(write: Callable[[io.BytesIO], object]) -> bytes:
    write(file := io.BytesIO())
    return file.getvalue()


def ipc(new_writer: Any) -> bytes:
    with new_writer(file := io.BytesIO(), TABLE.schema) as writer:
        writer.write_table(TABLE, max_chunksize=2)
    return file.getvalue()


FILES = {
    "t.csv": CSV,
    "t.CSV.gz": gzip.compress(CSV),
    "t.tsv": CSV.replace(b",", b"\t"),
    "t.tab": CSV.replace(b",", b"\t"),
    "t.psv": CSV.replace(b",", b"|"),
    "t.txt": CSV,
    "t.jsonl": b"\n".join(JSON_ROWS),
    "t.json": b"[" + b",".join(JSON_ROWS) + b"]",
    "t.parquet": written(lambda file: pq.write_table(TABLE, file, row_group_size=3)),
    "t.arrow": ipc(pa.ipc.new_file),
    "t.arrows": ipc(pa.ipc.new_stream),
}
IN_MEMORY: dict[str, Callable[[], Any]] = {
    "dicts": lambda: ROWS,
    "arrow": lambda: TABLE,
    "reader": lambda: TABLE.to_reader(1),
    "pandas": lambda: pd.DataFrame(ROWS),
    "pandas index": lambda: pd.DataFrame(ROWS).set_index("region"),
    "pandas category": lambda: pd.DataFrame(ROWS).astype({"region": "category"}),
    "polars": lambda: pl.DataFrame(ROWS),
    "polars category": lambda: pl.DataFrame(ROWS).cast({"region": pl.Categorical}),
    "polars nested": lambda: pl.DataFrame(ROWS).with_columns(
        a=pl.concat_list("region"), b=pl.struct("region")
    ),
}


def assert_is_the_table(client: Client, table: Any) -> None:
    question = {"group_by": ["region"], "aggregates": ["avg(amount) AS mean"]}
    claimed: list[dict[str, Any]] = [{"region": "north", "mean": Decimal("0.10")}]
    streamed = client.audit(
        table, group_by="region", aggregates="avg(amount) AS mean", claimed=claimed
    )
    assert not streamed
    wrong, missing = streamed["discrepancies"]
    assert (wrong["computed"], missing["group_key"]) == ("3/20", ["south"])
    assert "nulls_as_zero" in wrong["likely_causes"]
    assert streamed == client.audit_table(question, ROWS, claimed_rows=claimed)


@pytest.mark.parametrize("name", FILES)
def test_files(client: Client, tmp_path: Path, name: str) -> None:
    (tmp_path / name).write_bytes(FILES[name])
    assert_is_the_table(client, tmp_path / name)
    with open(tmp_path / name, "rb") as file:
        assert_is_the_table(client, file)


@pytest.mark.parametrize("kind", IN_MEMORY)
def test_tables_in_memory(client: Client, kind: str) -> None:
    assert_is_the_table(client, IN_MEMORY[kind]())


def test_several_tables_are_one(client: Client) -> None:
    tables: tuple[Any, ...] = (io.BytesIO(CSV), TABLE, ROWS, TABLE.slice(0, 0))
    assert client.audit(*tables, format="csv", claims=["count(*) = 12", "sum(amount) = 21.9"])


def test_options(client: Client) -> None:
    assert client.audit(ROWS, claims="avg(amount) = 0.2", where="amount < 1", round="half-up")
    with pytest.raises(Refusal, match="invalid_value at /question/round"):
        client.audit(ROWS, claims="count(*) = 4", round="up")  # type: ignore[arg-type]
    with pytest.raises(TypeError, match="wher"):
        client.audit(ROWS, claims="count(*) = 4", wher="amount < 1")  # type: ignore[call-arg]
    with pytest.raises(Refusal, match="with format"):
        client.audit(io.BytesIO(CSV), claims="count(*) = 4")


def test_a_pandas_groupby_as_the_claimed_table(client: Client) -> None:
    frame = pd.DataFrame({"k": [0, 1, 0], "x": [1, 2, 3]})
    claimed = frame.groupby("k").agg(total=("x", "sum"))
    assert client.audit(frame, group_by="k", aggregates="sum(x) AS total", claimed=claimed)


def test_a_series_is_a_table_of_one_column(client: Client) -> None:
    frame = pd.DataFrame({"k": [0, 1, 0], "x": [1, 2, 3]})
    claimed = frame.groupby("k")["x"].sum()
    assert client.audit(frame, group_by="k", aggregates="sum(x) AS x", claimed=claimed)
    assert client.audit(frame["x"], pl.Series("x", [4]), claims="sum(x) = 10")


def test_a_frame_without_columns_keeps_its_rows(client: Client) -> None:
    assert client.audit(pd.DataFrame(ROWS)[[]], claims="count(*) = 4")
    assert client.audit(TABLE.select([]), claims="count(*) = 4")


def test_exact_numbers_in_dicts_are_not_text(client: Client) -> None:
    rows: list[dict[str, Any]] = [{"x": Decimal("1.234")}, {"x": 2**70 + 1}, {"x": "0,5"}]
    claim = f"sum(x) = {2**70 + 2}.734"
    assert client.audit(rows, claims=claim, decimal_comma=True, thousands=True)
    assert client.audit_table({"claims": [claim], "decimal_comma": True}, rows)


def test_a_float_in_a_dict_is_its_shortest_decimal(client: Client) -> None:
    rows: list[dict[str, Any]] = [{"x": 0.1}, {"x": np.float32(0.2)}, {"x": np.float64(1e22)}]
    claim = f"sum(x) = {10**22}.3"
    assert client.audit(rows, claims=claim)
    assert client.audit_table({"claims": [claim]}, rows)


def test_dates_and_instants_in_dicts(client: Client) -> None:
    noon = datetime(2025, 4, 12, 12, tzinfo=UTC)
    rows: list[dict[str, Any]] = [
        {"day": date(2025, 4, 12), "at": noon},
        {"day": date(2025, 4, 13), "at": noon.astimezone(timezone(timedelta(hours=2)))},
        {"day": pd.NaT, "at": pd.Timestamp(noon) + pd.Timedelta(1, "ns")},
    ]
    assert client.audit(rows, claims=["count(day) = 2", "count(DISTINCT at) = 2"])
    assert client.audit(rows, claims="count(*) = 1", where="day > '2025-04-12'")
    assert client.audit(rows, claims="count(*) = 1", where="at > '2025-04-12 12:00:00'")


def with_odd_cell(cell: object) -> list[dict[str, Any]]:
    return [{"x": 1, "odd": cell}, {"x": 2, "odd": cell}]


def with_odd_pandas(cells: Any) -> Any:
    return pd.DataFrame({"x": [1, 2], "odd": cells})


def with_odd_polars(cells: list[Any], kind: Any) -> Any:
    return pl.DataFrame({"x": [1, 2], "odd": pl.Series(cells, dtype=kind)})


ODD_COLUMNS: dict[str, Callable[[], Any]] = {
    "object": lambda: with_odd_cell(object()),
    "list": lambda: with_odd_cell([1]),
    "NaN": lambda: with_odd_cell(float("nan")),
    "a third": lambda: with_odd_cell(Fraction(1, 3)),
    "lone surrogate": lambda: with_odd_cell("\ud800"),
    "NumPy duration": lambda: with_odd_cell(np.timedelta64(5, "ns")),
    "pandas mixed": lambda: with_odd_pandas([1, "a"]),
    "pandas complex": lambda: with_odd_pandas([1j, 2j]),
    "pandas huge": lambda: with_odd_pandas([2**70, 1]),
    "pandas date and time": lambda: with_odd_pandas([date(2025, 4, 1), datetime(2025, 4, 1, 9)]),
    "pandas bins": lambda: with_odd_pandas(pd.cut([1, 2], 2)),
    "polars object": lambda: with_odd_polars([object(), object()], pl.Object),
    "polars categories": lambda: with_odd_polars([["a"], ["b"]], pl.List(pl.Categorical)),
    "polars 128 bits": lambda: with_odd_polars([2**70, 1], pl.Int128),
    "arrow categories": lambda: with_odd_polars([["a"], []], pl.List(pl.Categorical)).to_arrow(),
}


@pytest.mark.parametrize("kind", ODD_COLUMNS)
def test_an_odd_column_is_refused_only_if_it_is_named(client: Client, kind: str) -> None:
    table = ODD_COLUMNS[kind]()
    assert client.audit(table, claims="sum(x) = 3")
    for claim in ("count(odd) = 2", "count(DISTINCT odd) = 2", "sum(odd) = null"):
        with pytest.raises(Refusal, match='"odd"'):
            client.audit(table, claims=claim)


def test_sparks_last_day_keeps_its_year(client: Client, tmp_path: Path) -> None:
    table = pa.table({"until": [datetime(9999, 12, 31), datetime(2020, 1, 1)]})
    path = tmp_path / "t.parquet"
    pq.write_table(table, path, use_deprecated_int96_timestamps=True, store_schema=False)
    assert client.audit(path, claims="count(*) = 1", where="until >= '9999-12-31'")


def test_a_parquet_buffer_needs_no_rewinding(client: Client) -> None:
    pq.write_table(TABLE, buffer := io.BytesIO())
    assert client.audit(buffer, format="parquet", claims="sum(amount) = 7.3")


@pytest.mark.parametrize("tolerance", ["1e-9", 1e-9, Decimal("1e-9")])
def test_a_tolerance_of_any_type(client: Client, tolerance: str | float | Decimal) -> None:
    claim = "sum(amount) = 7.300000000000001"
    assert client.audit(ROWS, claims=claim, tolerance=tolerance)
    assert client.audit_table({"claims": [claim], "tolerance": tolerance}, ROWS)


def test_a_float_groupby_holds_under_the_tolerance_that_is_offered(client: Client) -> None:
    frame = pd.DataFrame({"k": ["a", "a"], "x": [0.1, 0.2]})
    question: Any = {"group_by": "k", "aggregates": "sum(x) AS x"}
    question["claimed"] = frame.groupby("k").sum()
    verdict = client.audit(frame, **question)
    assert not verdict
    assert client.audit(frame, **question, tolerance=verdict["sufficient_tolerance"])


def test_places_zones_and_warnings(client: Client) -> None:
    assert client.audit(ROWS, claims="avg(amount) = 2.4", round="half_up")
    assert not client.audit(ROWS, claims="avg(amount) = 2.4", round="half_up", places=2)
    rows = [{"at": datetime(2025, 4, 12, 16, tzinfo=UTC)}]
    tomorrow = "at >= '2025-04-13'"
    assert client.audit(rows, claims="count(*) = 1", where=tomorrow, time_zone="Asia/Tokyo")
    verdict = client.audit(ROWS, claims="count(*) = 0", where="region = 'east'")
    assert (verdict["warnings"], verdict["cells_checked"]) == (["filter_matches_nothing"], 1)
    with pytest.raises(Refusal, match="doubtful_verdict"):
        client.audit(ROWS, claims="count(*) = 0", where="region = 'east'", strict=True)


def test_a_claimed_fraction_is_exact_and_a_decimal_keeps_its_places(client: Client) -> None:
    def holds(mean: Decimal | Fraction) -> bool:
        return client.audit(
            [{"k": "a", "x": x} for x in (Decimal("0.4"), Decimal("0.5"), Decimal("0.5"))],
            group_by="k",
            aggregates="avg(x) AS mean",
            claimed=[{"k": "a", "mean": mean}],
            round="half_up",
        ).valid

    assert holds(Fraction(7, 15)) and holds(Decimal("0.5"))
    assert not holds(Fraction(1, 2)) and not holds(Decimal("0.50"))


def test_rows_are_read_on_the_callers_thread(client: Client) -> None:
    with closing(sqlite3.connect(":memory:")) as database:
        rows = ({"x": x} for (x,) in database.execute("VALUES (1), (2), (3)"))
        assert client.audit(rows, claims="sum(x) = 6")


def test_large_frames_go_in_bounded_batches(client: Client) -> None:
    frame = pl.DataFrame({"n": range(100_000)}).with_columns(
        text=pl.col("n").cast(pl.String).str.zfill(200)
    )
    sizes = [len(piece) for piece in _arrow_stream.from_table(frame)]
    assert max(sizes) < 1.1 * _arrow_stream.MAX_BATCH_BYTES
    assert sum(sizes) < 25_000_000
    assert client.audit(frame, claims=["sum(n) = 4999950000", "count(text) = 100000"])


@pytest.mark.parametrize("failure", [OSError, KeyboardInterrupt])
def test_a_producer_that_fails_gives_no_verdict(
    client: Client, failure: type[BaseException]
) -> None:
    def rows() -> Iterator[dict[str, Any]]:
        yield from [{"x": 1, "padding": "p" * 1000}] * 3000
        raise failure("midway")

    with pytest.raises(failure, match="midway"):
        client.audit(rows(), claims="min(x) = 1")
    assert client.audit(ROWS, claims="count(*) = 4")


def test_a_reader_that_fails_gives_no_verdict(client: Client, tmp_path: Path) -> None:
    def batches() -> Iterator[Any]:
        yield from TABLE.to_batches()
        raise OSError("midway")

    with pytest.raises(OSError, match="midway"):
        reader = pa.RecordBatchReader.from_batches(TABLE.schema, batches())
        client.audit(reader, claims="count(*) = 4")
    with pytest.raises(FileNotFoundError):
        client.audit(ROWS, tmp_path / "absent.csv", claims="count(*) = 4")


@pytest.mark.parametrize("name", ["t.CSV.gz", "t.json", "t.parquet", "t.arrow", "t.arrows"])
def test_a_file_cut_short_gives_no_verdict(client: Client, tmp_path: Path, name: str) -> None:
    (tmp_path / name).write_bytes(FILES[name][:-12])
    with pytest.raises(Refusal):
        client.audit(tmp_path / name, claims="max(amount) = 7")


def test_a_refusal_stops_an_endless_producer(client: Client) -> None:
    with pytest.raises(Refusal) as raised:
        client.audit(itertools.repeat({"x": "p" * 1000}), claims="sum(x) = 1")
    assert raised.value.cause == "non_numeric_value"


def test_a_deadline_stops_an_endless_producer(client: Client) -> None:
    def rows() -> Iterator[dict[str, Any]]:
        while True:
            time.sleep(0.001)
            yield {"x": "p" * 10_000}

    with pytest.raises(Error) as raised:
        client.audit(rows(), claims="count(x) = 1", timeout=0.3)
    assert raised.value.code == grpc.StatusCode.DEADLINE_EXCEEDED
