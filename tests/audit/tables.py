"""Seeded tables, and writers for every format."""

import csv
import io
import json
import random
from decimal import Decimal
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

type Row = dict[str, Any]

# Text that a reader could split, trim, or take for a number or a null.
REGIONS = ["north", "0310", "310", "EMEA", "Zürich", 'say "hi"', "a,b;c|d\te", "two\nlines", None]

SCHEMA = pa.schema(
    {
        "id": pa.int64(),
        "region": pa.string(),
        "status": pa.string(),
        "customer": pa.string(),
        "items": pa.int32(),
        "amount": pa.decimal128(12, 2),
    }
)


def orders(rng: random.Random, count: int) -> list[Row]:
    def sometimes_null(value: Any) -> Any:
        return None if rng.random() < 0.1 else value

    return [
        {
            "id": index,
            "region": rng.choice(REGIONS),
            "status": sometimes_null(rng.choice(["paid", "paid", "open", "void"])),
            "customer": sometimes_null(f"c{rng.randrange(count)}"),
            "items": sometimes_null(rng.randint(1, 40)),
            "amount": sometimes_null(Decimal(rng.randint(-5_000, 90_000)).scaleb(-2)),
        }
        for index in range(count)
    ]


def to_csv(rows: list[Row], **dialect: Any) -> bytes:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), **dialect)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode()


def _json_object(row: Row) -> str:
    members = (
        f"{json.dumps(name)}: {cell if isinstance(cell, Decimal) else json.dumps(cell)}"
        for name, cell in row.items()
    )
    return "{" + ", ".join(members) + "}"


def to_json_lines(rows: list[Row]) -> bytes:
    return "".join(_json_object(row) + "\n" for row in rows).encode()


def to_json_array(rows: list[Row]) -> bytes:
    return ("[\n" + ",\n".join(map(_json_object, rows)) + "\n]").encode()


def to_arrow_stream(table: pa.Table, batch_rows: int | None = None, **options: Any) -> bytes:
    sink = io.BytesIO()
    with pa.ipc.new_stream(sink, table.schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
        writer.write_table(table, batch_rows)
    return sink.getvalue()


def to_arrow_file(table: pa.Table, batch_rows: int | None = None, **options: Any) -> bytes:
    sink = io.BytesIO()
    with pa.ipc.new_file(sink, table.schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
        writer.write_table(table, batch_rows)
    return sink.getvalue()


def to_parquet(table: pa.Table, **options: Any) -> bytes:
    sink = io.BytesIO()
    pq.write_table(table, sink, **options)
    return sink.getvalue()
