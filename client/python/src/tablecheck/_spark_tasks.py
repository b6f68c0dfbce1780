"""What an executor does with one partition. Only the engine looks inside a record's data."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import Any

import grpc
import pyarrow as pa
import pyarrow.compute as pc
from pyspark import TaskContext

from tablecheck._arrow_stream import from_table
from tablecheck._engine import Engine
from tablecheck._outcomes import Refusal
from tablecheck.v1.query_pb2 import CheckQueryResponse

RECORDS_DDL = "bucket int, kind int, position long, data binary"
RECORDS = pa.schema(
    {"bucket": pa.int32(), "kind": pa.int32(), "position": pa.int64(), "data": pa.binary()}
)

# What is sent either way at one time.
CHUNK_BYTES = 8 << 20
CHUNK_ROWS = 1 << 20
# Spark hands over 10,000 records at a time, whatever their size.
ROWS_RECORD_BYTES = 8 << 10
END_OF_STREAM_BYTES = 8
# A row of a diff is numbered by its partition, and in this many bits by its place there.
PLACE_BITS = 40


class Kind(IntEnum):
    """A refusal travels as a record, or Spark would retry its task and then raise a Java error.

    The steps are in order, since a later one may be refused only for what an earlier one left out.
    """

    REFUSED_ROWS = 0
    REFUSED_CLAIM = 1
    REFUSED_COUNT = 2
    REFUSED_VERDICT = 3
    PARCEL = 4
    CLAIMED_ROWS = 5
    ROWS = 6
    END_OF_CLAIMS = 7  # The number after that of a partition's last claimed row.


Record = tuple[int, int, bytes]  # Its bucket, kind and data.
Step = Callable[[Engine, Iterable[Any]], Iterator[Record]]


@dataclass(frozen=True)
class Job:
    """Its public methods but `start` map batches of Arrow to batches of RECORDS."""

    question: bytes
    schema: Any
    all_columns: Any
    claimed_schema: Any
    bucket_count: int
    max_memory: int | None
    has_all_letters: bool = False

    def start(self, engine: Engine) -> tuple[bool, bool]:
        """Whether the question counts distinct values, and whether it changes letters' case."""
        has_distinct_values, depends_on_letters = engine.ask(
            b"start",
            self.question,
            _stream(self.all_columns.empty_table()),
            self._empty_claim(),
            b"%d" % self.bucket_count,
            b"" if self.max_memory is None else str(self.max_memory).encode(),
            b"1" if self.has_all_letters else b"",
        )
        return bool(has_distinct_values), bool(depends_on_letters)

    def gather(self, batches: Iterable[Any]) -> Iterator[Any]:
        return _task(self.start, self._gather, batches, Kind.REFUSED_ROWS)

    def place(self, batches: Iterable[Any]) -> Iterator[Any]:
        return _task(self.start, self._place, batches, Kind.REFUSED_CLAIM)

    def count(self, batches: Iterable[Any]) -> Iterator[Any]:
        return _task(self.start, self._count, batches, Kind.REFUSED_COUNT)

    def judge(self, batches: Iterable[Any]) -> Iterator[Any]:
        return _task(self.start, self._judge, batches, Kind.REFUSED_VERDICT)

    def _empty_claim(self) -> bytes:
        return b"" if self.claimed_schema is None else _stream(self.claimed_schema.empty_table())

    def _gather(self, engine: Engine, batches: Iterable[Any]) -> Iterator[Record]:
        name = b"a batch of partition %d" % _partition()
        is_working = False
        # The engine works on one chunk while the next arrives.
        for chunk in _chunks(batches, self.schema):
            if is_working:
                yield from _parcels(engine.receive())
            engine.send(b"gather", chunk, name)
            is_working = True
        if is_working:
            yield from _parcels(engine.receive())
            yield from _parcels(engine.ask(b"hand-on"))

    def _place(self, engine: Engine, batches: Iterable[Any]) -> Iterator[Record]:
        for chunk in _chunks(batches, self.claimed_schema):
            for bucket, _, data in _by_bucket(chunk, engine.ask(b"place", chunk)[0]):
                yield bucket, Kind.CLAIMED_ROWS, data

    def _count(self, engine: Engine, batches: Iterable[Any]) -> Iterator[Record]:
        for _ in _take_each_bucket(engine, batches):
            engine.ask(b"count")
            yield from _parcels(engine.ask(b"hand-on"))

    def _judge(self, engine: Engine, batches: Iterable[Any]) -> Iterator[Record]:
        empty = self._empty_claim()
        for claimed_rows in _take_each_bucket(engine, batches):
            engine.ask(b"judge", _filled(empty, claimed_rows))
        yield from _parcels(engine.ask(b"hand-on"))


@dataclass(frozen=True)
class DiffJob:
    """As Job. A record of rows has their count, their numbers and then their batch."""

    question: bytes
    schema: Any
    claimed_schema: Any
    bucket_count: int
    max_memory: int | None

    def start(self, engine: Engine) -> None:
        engine.ask(
            b"start-diff",
            self.question,
            _stream(self.schema.empty_table()),
            _stream(self.claimed_schema.empty_table()),
            b"%d" % self.bucket_count,
            b"" if self.max_memory is None else str(self.max_memory).encode(),
        )

    def place_rows(self, batches: Iterable[Any]) -> Iterator[Any]:
        return _task(self.start, partial(self._place, Kind.ROWS), batches, Kind.REFUSED_ROWS)

    def place_claims(self, batches: Iterable[Any]) -> Iterator[Any]:
        step = partial(self._place, Kind.CLAIMED_ROWS)
        return _task(self.start, step, batches, Kind.REFUSED_CLAIM)

    def judge(self, batches: Iterable[Any]) -> Iterator[Any]:
        return _task(self.start, self._judge, batches, Kind.REFUSED_VERDICT)

    def finish(self, engine: Engine, records: Sequence[Any]) -> bytes:
        """As `finish`, with the claimed rows counted through all partitions."""
        ends = [int.from_bytes(r["data"]) for r in records if r["kind"] == Kind.END_OF_CLAIMS]
        counts = dict(divmod(end, 1 << PLACE_BITS) for end in ends)
        others = [record for record in records if record["kind"] != Kind.END_OF_CLAIMS]
        reply = CheckQueryResponse.FromString(finish(engine, others))
        for each in reply.discrepancies:
            if each.HasField("claimed_row"):
                own, place = divmod(each.claimed_row, 1 << PLACE_BITS)
                each.claimed_row = place + sum(n for other, n in counts.items() if other < own)
        return reply.SerializeToString()

    def _place(self, kind: Kind, engine: Engine, batches: Iterable[Any]) -> Iterator[Record]:
        is_claim = kind == Kind.CLAIMED_ROWS
        first = _partition() << PLACE_BITS
        for chunk in _chunks(batches, self.claimed_schema if is_claim else self.schema):
            (buckets,) = engine.ask(b"place", chunk, b"1" if is_claim else b"")
            for bucket, places, data in _by_bucket(chunk, buckets):
                numbers = pc.add(places.cast(pa.int64()), first)
                own = numbers.buffers()[1].slice(8 * numbers.offset, 8 * len(numbers))
                yield bucket, kind, b"".join([len(numbers).to_bytes(4), own, data])
            first += len(_buckets(buckets))
        if is_claim:
            yield 0, Kind.END_OF_CLAIMS, first.to_bytes(8)

    def _judge(self, engine: Engine, batches: Iterable[Any]) -> Iterator[Record]:
        empty = {
            Kind.ROWS: _stream(self.schema.empty_table()),
            Kind.CLAIMED_ROWS: _stream(self.claimed_schema.empty_table()),
        }
        for records in _each_bucket(batches):
            sides: dict[int, tuple[list[bytes], list[bytes]]] = {kind: ([], []) for kind in empty}
            for bucket, kind, data in records:
                if kind == Kind.END_OF_CLAIMS:
                    yield bucket, kind, data
                    continue
                end = 4 + 8 * int.from_bytes(data[:4])
                sides[kind][0].append(data[end:])
                sides[kind][1].append(data[4:end])
            frames = []
            for side, stream in empty.items():
                rows, numbers = sides.pop(side)
                frames += [_filled(stream, rows), b"".join(numbers)]
            engine.ask(b"judge", *frames)
        yield from _parcels(engine.ask(b"hand-on"))


def finish(engine: Engine, records: Sequence[Any]) -> bytes:
    """The reply, from what every task that judged gave."""
    records = sorted(records, key=itemgetter("kind", "position"))
    if records and records[0]["kind"] < Kind.PARCEL:
        code, message, cause, path = json.loads(records[0]["data"])
        raise Refusal(grpc.StatusCode[code], message, cause, path)
    engine.ask(b"take", *(record["data"] for record in records))
    return engine.ask(b"finish")[0]


class _RefusedEarlier(Exception):
    """Its argument is the record of an earlier step's refusal."""


def _task(
    start: Callable[[Engine], object], step: Step, batches: Iterable[Any], refused: Kind
) -> Iterator[Any]:
    def records(engine: Engine) -> Iterator[Record]:
        try:
            start(engine)
            yield from step(engine, batches)
        except _RefusedEarlier as earlier:
            yield earlier.args[0]
        except Refusal as refusal:
            parts = [refusal.code.name, refusal.message, refusal.cause, refusal.path]
            yield -1, refused, json.dumps(parts).encode()

    with Engine() as engine:
        yield from _batches(records(engine))


def _partition() -> int:
    context = TaskContext.get()
    return context.partitionId() if context else 0


def _stream(table: Any) -> bytes:
    return b"".join(from_table(table))


def _filled(empty_stream: bytes, batches: Iterable[bytes]) -> bytes:
    schema, end = empty_stream[:-END_OF_STREAM_BYTES], empty_stream[-END_OF_STREAM_BYTES:]
    return b"".join([schema, *batches, end])


def _chunks(batches: Iterable[Any], schema: Any) -> Iterator[bytes]:
    """Each is a whole Arrow stream, with at least one row."""
    held: list[Any] = []
    byte_count = row_count = 0
    for batch in batches:
        held.append(pa.RecordBatch.from_arrays(batch.columns, schema=schema))
        byte_count += batch.nbytes
        row_count += batch.num_rows
        if row_count > 0 and (byte_count >= CHUNK_BYTES or row_count >= CHUNK_ROWS):
            yield _stream(pa.Table.from_batches(held))
            held, byte_count, row_count = [], 0, 0
    if row_count > 0:
        yield _stream(pa.Table.from_batches(held))


def _buckets(frame: bytes) -> Any:
    return pa.Array.from_buffers(pa.int32(), len(frame) // 4, [None, pa.py_buffer(frame)])


def _by_bucket(chunk: bytes, frame: bytes) -> Iterator[tuple[int, Any, bytes]]:
    """Short batches of one bucket each, with that bucket and their rows' places in the chunk."""
    buckets = _buckets(frame)
    order = pc.sort_indices(buckets)
    (rows,) = pa.ipc.open_stream(chunk).read_all().take(order).combine_chunks().to_batches()
    size = max(1, ROWS_RECORD_BYTES * len(rows) // len(chunk))
    end = 0
    for run in pc.value_counts(buckets.take(order)).to_pylist():
        start, end = end, end + run["counts"]
        for first in range(start, end, size):
            count = min(size, end - first)
            data = rows.slice(first, count).serialize().to_pybytes()
            yield run["values"], order.slice(first, count), data


def _parcels(frames: Sequence[bytes]) -> Iterator[Record]:
    for bucket, data in zip(_buckets(frames[0]).to_pylist(), frames[1:], strict=True):
        yield bucket, Kind.PARCEL, data


def _in_groups(records: Iterable[Record]) -> Iterator[list[Record]]:
    """Of about CHUNK_BYTES."""
    held: list[Record] = []
    byte_count = 0
    for record in records:
        held.append(record)
        byte_count += len(record[2])
        if byte_count >= CHUNK_BYTES:
            yield held
            held, byte_count = [], 0
    if held:
        yield held


def _batches(records: Iterable[Record]) -> Iterator[Any]:
    # The positions keep claimed rows in their table's order, and the reply the same on every run.
    position = _partition() << 32
    for held in _in_groups(records):
        buckets, kinds, data = zip(*held, strict=True)
        positions = range(position, position + len(held))
        position += len(held)
        yield pa.record_batch([buckets, kinds, positions, data], schema=RECORDS)


def _records(batches: Iterable[Any]) -> Iterator[Record]:
    for batch in batches:
        for record in zip(*(batch[i].to_pylist() for i in (0, 1, 3)), strict=True):
            if record[0] < 0:
                raise _RefusedEarlier(record)
            yield record


def _each_bucket(batches: Iterable[Any]) -> Iterator[Iterator[Record]]:
    last_bucket = -1
    for bucket, records in groupby(_records(batches), itemgetter(0)):
        # Judged in two halves, a right claim would be called wrong.
        if bucket <= last_bucket:
            raise RuntimeError("Spark did not keep the records in the order of their buckets")
        last_bucket = bucket
        yield records


def _take_each_bucket(engine: Engine, batches: Iterable[Any]) -> Iterator[list[bytes]]:
    """Gives the engine a bucket's parcels, and then yields the bucket's claimed rows."""
    for records in _each_bucket(batches):
        claimed_rows: list[bytes] = []
        for held in _in_groups(records):
            engine.ask(b"take", *(data for _, kind, data in held if kind == Kind.PARCEL))
            claimed_rows += (data for _, kind, data in held if kind == Kind.CLAIMED_ROWS)
        yield claimed_rows
