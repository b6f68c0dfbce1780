"""Parquet and Arrow IPC: each way of storing a value, and files that must not be believed."""

import base64
import datetime as dt
import io
import json
import random
import struct
import uuid
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

from tests.audit import tables
from tests.audit.calls import assert_holds, assert_refused, claims, command, grouped, reply, stream
from tests.support.outcomes import Outcome, Refusal
from tests.support.programs import CLIENT, run
from tests.support.server import Server
from tests.support.tools import Json

MIB = 2**20

WRITERS: dict[str, Callable[[pa.Table], bytes]] = {
    "parquet": tables.to_parquet,
    "plain parquet": lambda table: tables.to_parquet(table, use_dictionary=False),
    "arrow file": tables.to_arrow_file,
    "arrow stream": tables.to_arrow_stream,
}
every_writer = pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)


def audit(data: bytes, question: Json, *arguments: Path | str) -> Outcome:
    layout = "parquet" if data.startswith(b"PAR1") else "arrow"
    return command(question, "-", f"--format={layout}", *arguments, stdin=data)


def assert_groups(folder: Path, data: bytes, cells: list) -> None:
    """Column x has these cells, in any order."""
    claimed = [{"x": cell, "n": count} for cell, count in Counter(cells).items()]
    (folder / "n.csv").write_bytes(tables.to_csv(claimed))
    assert_holds(audit(data, grouped("x", "count(*) AS n"), "--claimed", folder / "n.csv"))


def bare_parquet(table: pa.Table, metadata: dict | None = None, **options: Any) -> bytes:
    """As a writer that does not know Arrow leaves it."""
    sink = io.BytesIO()
    with pq.ParquetWriter(sink, table.schema, store_schema=False, **options) as writer:
        writer.write_table(table)
        writer.add_key_value_metadata(metadata or {})
    return sink.getvalue()


def with_footer(data: bytes, change: Callable[[bytes], bytes]) -> bytes:
    start = len(data) - 8 - int.from_bytes(data[-8:-4], "little")
    footer = change(data[start:-8])
    assert footer != data[start:-8]
    return data[:start] + footer + struct.pack("<i", len(footer)) + b"PAR1"


def recorded(schema: pa.Schema) -> dict[str, bytes]:
    return {"ARROW:schema": base64.b64encode(schema.serialize().to_pybytes())}


def from_pandas(table: pa.Table, **metadata: Any) -> pa.Table:
    return table.replace_schema_metadata({"pandas": json.dumps(metadata)})


NOON = dt.datetime(2025, 4, 12, 12, 0, 0, 250_000)
UUID = uuid.UUID("0f8fad5b-d9cb-469f-a165-70867728950e")


@every_writer
@pytest.mark.parametrize(
    ("kind", "cells"),
    [
        (pa.bool_(), [True, False]),
        (pa.int8(), [-128, 127]),
        (pa.uint32(), [0, 2**32 - 1]),
        (pa.uint64(), [1, 2**64 - 1]),
        (pa.float32(), [0.1, -2.5]),
        (pa.decimal32(5, 2), [Decimal("-1.28"), Decimal("999.99")]),
        (pa.decimal128(38, 2), [Decimal(-(2**63) - 1), Decimal("0.01")]),
        (pa.decimal256(76, 0), [Decimal(1 - 10**76), Decimal(2**127), Decimal(3)]),
        (pa.date32(), [dt.date(1, 1, 1), dt.date(9999, 12, 31)]),
        (pa.date64(), [dt.date(1969, 12, 31)]),
        (pa.time32("s"), [dt.time(23, 59, 59)]),
        (pa.time64("ns"), [NOON.time()]),
        (pa.timestamp("s"), [dt.datetime(1969, 12, 31, 23, 59, 59)]),
        (pa.timestamp("us", "Asia/Tokyo"), [NOON.replace(tzinfo=dt.UTC)]),
        (pa.large_string(), ["a", "Zürich"]),
        (pa.string_view(), ["short", "longer than twelve bytes"]),
        (pa.binary(2), ["ab", "cd"]),
        (pa.dictionary(pa.int8(), pa.string()), ["north", "south"]),
        (pa.json_(), ["[1]"]),
        (pa.uuid(), [UUID, uuid.UUID(int=1)]),
        (pa.null(), []),
    ],
    ids=lambda value: str(value) if isinstance(value, pa.DataType) else "",
)
def test_each_type_among_nulls(tmp_path, write, kind, cells):
    cells = [None, *cells, None, None, *cells] * 700
    stored = [cell.bytes if isinstance(cell, uuid.UUID) else cell for cell in cells]
    assert_groups(tmp_path, write(pa.table({"x": pa.array(stored, kind)})), cells)


@every_writer
def test_a_half_float_is_its_shortest_decimal(tmp_path, write):
    texts = ["0.1", "-0.3333", "65500", "6e-8", "0.01563", "2048", "0"]
    halves = pa.py_buffer(struct.pack(f"<{len(texts)}e", *map(float, texts)))
    column = pa.Array.from_buffers(pa.float16(), len(texts), [None, halves])
    assert_groups(tmp_path, write(pa.table({"x": column})), texts)


@pytest.mark.parametrize("run_end_type", [pa.int16(), pa.int32(), pa.int64()], ids=str)
@pytest.mark.parametrize("values", [["a", None, "b"], [1, None, -2]], ids=["text", "numbers"])
def test_run_end_encoding(tmp_path, run_end_type, values):
    cells = [values[0]] * 3000 + [values[1]] + [values[2]] * 2500
    column = pc.run_end_encode(pa.array(cells), run_end_type=run_end_type)
    assert_groups(tmp_path, tables.to_arrow_stream(pa.table({"x": column}), 4000), cells)


@pytest.mark.parametrize("deltas", [False, True])
def test_a_dictionary_that_grows(tmp_path, deltas):
    words = [f"w{index}" for index in range(300)]
    parts = [([0, 1, None] * 9, 2), ([199, 200], 201), ([299, 5] * 400, 300), ([7], 300)]
    column = pa.chunked_array(
        pa.DictionaryArray.from_arrays(pa.array(indices, pa.uint16()), words[:size])
        for indices, size in parts
    )
    data = tables.to_arrow_stream(pa.table({"x": column}), emit_dictionary_deltas=deltas)
    assert_groups(tmp_path, data, column.to_pylist())


@pytest.mark.parametrize(
    "options",
    [
        {"dictionary_pagesize_limit": 2000},
        {"use_dictionary": False, "data_page_version": "2.0"},
        {"use_dictionary": False, "column_encoding": {"x": "DELTA_BYTE_ARRAY"}},
        {"use_dictionary": False, "column_encoding": {"x": "DELTA_LENGTH_BYTE_ARRAY"}},
    ],
    ids=["abandoned dictionary", "plain", "prefixes", "lengths"],
)
def test_columns_whose_pages_end_at_different_rows(tmp_path, options):
    rng = random.Random(0)
    rows = [
        {"x": f"{index}{'x' * rng.randrange(40)}", "y": f"y{index % 900}" if index % 7 else None}
        | {"z": Decimal(index).scaleb(-1) if index % 5 else None}
        for index in range(9000)
    ]
    pages = {"data_page_size": 1500, "write_batch_size": 37, "row_group_size": 5000}
    data = tables.to_parquet(pa.Table.from_pylist(rows), **pages, **options)
    (tmp_path / "n.csv").write_bytes(tables.to_csv(rows))
    question = {"group_by": ["x", "y"], "aggregates": ["sum(z) AS z"]}
    assert_holds(audit(data, question, "--claimed", tmp_path / "n.csv"))


@pytest.mark.parametrize("use_dictionary", [False, True])
def test_long_cells(use_dictionary):
    cells = pa.array([letter * 100_000 for letter in "abcdefghij"])
    table = pa.table({"x": pa.chunked_array([cells] * 300)})
    data = tables.to_parquet(table, compression="zstd", use_dictionary=use_dictionary)
    assert_holds(audit(data, claims("count(x) = 3000", "count(DISTINCT x) = 10")))


def test_text_whose_first_row_group_is_all_null(tmp_path):
    cells = [None] * 5000 + [f"w{index:0100}" for index in range(20_000)]
    assert_groups(tmp_path, tables.to_parquet(pa.table({"x": cells}), row_group_size=5000), cells)


@every_writer
def test_a_table_with_no_rows(write):
    table = pa.table({"x": pa.array([], pa.string())})
    assert_holds(audit(write(table), claims("count(*) = 0", "count(DISTINCT x) = 0")))


@pytest.mark.parametrize("precision", [2, 4, 6, 9, 11, 14, 16, 18, 19, 38, 39])
def test_a_decimal_of_each_width(tmp_path, precision):
    most = 10**precision - 1
    cells = [Decimal(units) for units in (most, -most, most // 7, -most // 7, -1, 0)]
    table = pa.table({"x": pa.array(cells, pa.decimal256(precision, 0))})
    assert_groups(tmp_path, tables.to_parquet(table), cells)


def test_a_decimal_stored_wider_than_its_precision_needs():
    table = pa.table({"x": pa.array([Decimal("12.50"), Decimal("-1.25")], pa.decimal128(38, 2))})
    # A scale of 2 and a precision of 38, which becomes 18.
    data = with_footer(bare_parquet(table), lambda old: old.replace(b"\4\x15\x4c", b"\4\x15\x24"))
    assert_holds(audit(data, claims("sum(x) = 11.25")))


def int96(column: pa.Array, metadata: dict | None = None) -> bytes:
    return bare_parquet(pa.table({"x": column}), metadata, use_deprecated_int96_timestamps=True)


def test_int96_keeps_any_year_and_every_nanosecond(tmp_path):
    far = [dt.datetime(9999, 12, 31), None, dt.datetime(1, 1, 1, 0, 0, 1)]
    assert_groups(tmp_path, int96(pa.array(far)), far)
    near = ["1970-01-01 00:00:00.000000001", "1969-12-31 23:59:59.999999999"]
    assert_groups(tmp_path, int96(pa.array([1, -1], pa.timestamp("ns"))), near)


@pytest.mark.parametrize(
    ("metadata", "hour"),
    [
        ({}, 12),
        ({"org.apache.spark.version": "3.5.0"}, 21),
        (recorded(pa.schema({"x": pa.timestamp("us", "UTC")})), 21),
        (recorded(pa.schema({"x": pa.timestamp("us")})), 12),
    ],
    ids=["plain", "Spark", "Arrow with a zone", "Arrow without"],
)
def test_int96_has_a_zone_only_if_its_writer_says_so(metadata, hour):
    where = f"x = '2025-04-12 {hour}:00:00.25'"
    question = claims("count(*) = 1", where=where, time_zone="Asia/Tokyo")
    assert_holds(audit(int96(pa.array([NOON]), metadata), question))


def test_seconds_that_only_the_arrow_schema_calls_a_timestamp(tmp_path):
    data = bare_parquet(pa.table({"x": [86_401]}), recorded(pa.schema({"x": pa.timestamp("s")})))
    assert_groups(tmp_path, data, ["1970-01-02 00:00:01"])


def beside_a_number(column: pa.Array, extension: str | None = None) -> pa.Table:
    field = pa.field("x", column.type, metadata=extension and {"ARROW:extension:name": extension})
    return pa.table([column, pa.array([7])], schema=pa.schema([field, ("y", pa.int64())]))


def assert_refused_only_if_named(data: bytes, type_name: str) -> None:
    assert_refused(audit(data, claims("count(x) = 1")), "wrong_type", '"x"', type_name)
    assert_holds(audit(data, claims("sum(y) = 7")))
    assert_holds(audit(data, claims("count(*) = 1")))


@every_writer
@pytest.mark.parametrize(
    ("table", "type_name"),
    [
        (beside_a_number(pa.array([318]), "pandas.period"), "pandas.period"),
        (beside_a_number(pa.array(["POINT (1 2)"]), "geoarrow.wkt"), "geoarrow.wkt"),
        (beside_a_number(pa.array([1], pa.bool8())), "arrow.bool8"),
        (beside_a_number(pa.array([[1, 2]])), "list"),
        (beside_a_number(pa.array([{"a": 1, "y": 2}])), "struct"),
        (
            from_pandas(
                beside_a_number(pa.array([5], pa.time64("us"))),
                columns=[{"name": "x", "numpy_type": "timedelta64[ns]"}],
            ),
            "timedelta64",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_type_that_is_not_understood(write, table, type_name):
    assert_refused_only_if_named(write(table), type_name)


def test_a_parquet_interval():
    data = bare_parquet(beside_a_number(pa.array([struct.pack("<3I", 1, 2, 3000)], pa.binary(12))))
    # The column's name, and then the annotation.
    data = with_footer(data, lambda old: old.replace(b"\x18\1x\0", b"\x18\1x\x25\x2a\0", 1))
    assert_holds(audit(data, claims("max(x) = '1 mon 2 days 00:00:03'")))


@every_writer
@pytest.mark.parametrize(("unit", "count"), [("s", 90_000), ("ns", 90_000 * 10**9)])
def test_a_duration_is_an_interval(write, unit, count):
    data = write(beside_a_number(pa.array([count], pa.duration(unit))))
    assert_holds(audit(data, claims("sum(x) = '1 day 01:00:00'")))
    assert_refused(audit(data, claims("sum(x + 0) = 90000")), "wrong_type", "intervals")


def indexed(start: int, stop: int, step: int) -> pa.Table:
    index = {"kind": "range", "name": "x", "start": start, "stop": stop, "step": step}
    return from_pandas(pa.table({"y": range(5000)}), index_columns=[index])


@every_writer
@pytest.mark.parametrize("ends", [(0, 5000, 1), (10, -14_988, -3)], ids=str)
def test_a_named_range_index_is_a_column(tmp_path, write, ends):
    data = write(indexed(*ends))
    assert_groups(tmp_path, data, list(range(*ends)))
    assert_holds(audit(data, claims(f"sum(x) = {range(*ends)[4321]}", where="y = 4321")))


@every_writer
@pytest.mark.parametrize("stop", [4999, 5001])
def test_a_range_index_left_over_from_other_rows(write, stop):
    data = write(indexed(0, stop, 1))
    assert_refused(audit(data, claims("max(x) = 4999")), "malformed_table", '"x"', "index")
    assert_holds(audit(data, claims("max(y) = 4999")))


def with_row_counts(file: int, chunk: int, group: int) -> bytes:
    """A file of 50 rows whose footer says otherwise."""

    def change(footer: bytes) -> bytes:
        first, *rest = footer.split(bytes([0x16, 2 * 50]))
        counts = [bytes([0x16, 2 * count]) for count in (file, chunk, group)]
        return first + b"".join(count + part for count, part in zip(counts, rest, strict=True))

    return with_footer(bare_parquet(pa.table({"x": range(50)})), change)


@pytest.mark.parametrize("counts", [(0, 50, 50), (51, 50, 50), (49, 50, 49), (50, 49, 50)], ids=str)
@pytest.mark.parametrize("function", ["count(*)", "count(x)"])
def test_a_footer_that_contradicts_itself(counts, function):
    outcome = audit(with_row_counts(*counts), claims(f"{function} = {counts[0]}"))
    assert_refused(outcome, "malformed_table", "rows")


@pytest.mark.parametrize(("rows", "fault"), [(49, "too many"), (51, "too few")])
def test_pages_that_contradict_the_footer(rows, fault):
    outcome = audit(with_row_counts(rows, rows, rows), claims(f"count(x) = {rows}"))
    assert_refused(outcome, "malformed_table", '"x"', fault)


@pytest.mark.parametrize("layout", ["parquet", "arrow file"])
def test_a_changed_byte_never_harms_the_server(server: Server, layout):
    rng = random.Random(0)
    table = pa.Table.from_pylist(tables.orders(rng, 8), tables.SCHEMA)
    table = table.set_column(2, "status", table["status"].dictionary_encode())
    data = WRITERS[layout](table)
    question = claims("count(DISTINCT region) = -1", "sum(amount) = 0", where="status <> ''")
    causes = set()
    for _ in range(400):
        changed = bytearray(data)
        changed[rng.randrange(len(data))] ^= rng.choice([1, 0x80, 0xFF])
        outcome = stream(server, question, bytes(changed), layout.split()[0])
        if isinstance(outcome, Refusal):
            causes.add(outcome.cause)
        else:
            assert outcome["valid"] is False
    assert "malformed_table" in causes
    assert causes <= {"malformed_table", "limit_exceeded", "unknown_column", "wrong_type"}
    assert reply(stream(server, question, data, layout.split()[0]))["rows_read"] == 8


def test_many_runs_at_once_on_a_file_with_a_dictionary(tmp_path):
    """If one of Arrow's threads read the dictionary, it could free it after its pool had gone."""
    table = pa.table({"k": pa.array(["a", "b", "a"]).dictionary_encode()})
    (tmp_path / "t.feather").write_bytes(tables.to_arrow_file(table, compression="lz4"))

    def exit_code(_: int) -> int:
        claim = "--claim=count(DISTINCT k) = 2"
        return run(CLIENT, "audit", tmp_path / "t.feather", claim).returncode

    with ThreadPoolExecutor(4) as pool:
        assert Counter(pool.map(exit_code, range(160))) == {0: 160}


@pytest.mark.parametrize("threads", [1, 4])
def test_batches_that_fit_only_one_at_a_time(threads):
    column = pa.chunked_array([pa.repeat(pa.scalar(1), 150 * MIB // 8)] * 3)
    data = tables.to_arrow_stream(pa.table({"x": column}), compression="zstd")
    assert_holds(audit(data, claims(f"sum(x) = {len(column)}"), f"--threads={threads}"))


@pytest.mark.parametrize(
    "write",
    [
        lambda table: tables.to_arrow_stream(table, compression="zstd"),
        lambda table: tables.to_arrow_file(table, compression="zstd"),
        tables.to_arrow_file,
        lambda table: tables.to_parquet(table, compression="zstd", use_dictionary=False),
    ],
    ids=["stream", "file", "uncompressed file", "parquet"],
)
def test_only_a_wanted_column_can_be_too_large(tmp_path, write):
    data = write(beside_a_number(pa.array([bytes(257 * MIB)])))
    path = tmp_path / ("t.parquet" if data.startswith(b"PAR1") else "t.arrow")
    path.write_bytes(data)
    assert_refused(command(claims("count(x) = 1"), path), "limit_exceeded", "256 MiB")
    assert_holds(command(claims("sum(y) = 7"), path))
    assert_holds(command(claims("count(*) = 1"), path))
    path.unlink()


@every_writer
def test_a_fault_is_placed_by_its_row_in_the_file(write):
    cells = [1.0] * 70_000
    cells[66_000] = cells[69_000] = float("nan")
    outcome = audit(write(pa.table({"x": cells})), claims("sum(x) = 0"), "--threads=3")
    assert_refused(outcome, "non_numeric_value", "row 66001")


def test_a_piped_file_is_copied_to_tmpdir_and_leaves_nothing(tmp_path):
    data = tables.to_parquet(pa.table({"x": [1]}))
    arguments = ["audit", "-", "--format=parquet", "--claim=sum(x) = 1"]
    assert run(CLIENT, *arguments, stdin=data, env={"TMPDIR": str(tmp_path)}).returncode == 0
    assert list(tmp_path.iterdir()) == []
    refused = run(CLIENT, *arguments, stdin=data, env={"TMPDIR": str(tmp_path / "absent")})
    assert refused.returncode == 2
    assert b"TMPDIR" in refused.stderr
