"""Writes tables in the Arrow IPC streaming format, in batches of bounded size. Needs pyarrow."""

import io
from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa

from tablecheck._frames import PLACEHOLDER_TYPE, placeholder_field, to_arrow

MAX_BATCH_ROWS = 65_536
# Only a single row that is larger than this makes a larger batch.
MAX_BATCH_BYTES = 4 << 20


def from_table(table: Any) -> Iterator[bytes]:
    with pa.RecordBatchReader.from_stream(to_arrow(table)) as reader:
        yield from _write(reader.schema, reader)


def _write(schema: Any, batches: Iterable[Any]) -> Iterator[bytes]:
    schema = pa.schema([_plain_field(field) for field in schema])
    sink = io.BytesIO()
    writer = pa.ipc.new_stream(sink, schema)
    for batch in batches:
        _check_offsets(batch, schema)
        for start in range(0, batch.num_rows, MAX_BATCH_ROWS):
            for part in _split(_plain_batch(batch[start : start + MAX_BATCH_ROWS], schema)):
                writer.write_batch(part)
                yield sink.getvalue()
                sink.seek(0)
                sink.truncate()
    # Not on an error: this writes the marker that says the stream is whole.
    writer.close()
    yield sink.getvalue()


def _check_offsets(batch: Any, schema: Any) -> None:
    """Slicing and casting trust them, and a batch that came from a damaged file may be wrong."""
    batch.validate()
    for column, kind in zip(batch.columns, schema.types, strict=True):
        is_flat = pa.types.is_primitive(column.type) or pa.types.is_decimal(column.type)
        if kind != PLACEHOLDER_TYPE and not is_flat:
            column.validate(full=True)


def _split(batch: Any) -> Iterator[Any]:
    if batch.num_rows == 1 or batch.nbytes <= MAX_BATCH_BYTES:
        yield batch
    else:
        yield from _split(batch.slice(0, batch.num_rows // 2))
        yield from _split(batch.slice(batch.num_rows // 2))


def _plain_batch(batch: Any, schema: Any) -> Any:
    if batch.num_columns == 0:
        return batch  # Built anew, it would have no rows.
    columns = map(_to_plain, batch.columns, schema.types)
    return pa.RecordBatch.from_arrays(list(columns), schema=schema)


def _is_nested(kind: Any) -> bool:
    """No question can use such a column, so it is not worth converting or sending."""
    if isinstance(kind, pa.BaseExtensionType):
        return _is_nested(kind.storage_type)
    if pa.types.is_dictionary(kind) or pa.types.is_run_end_encoded(kind):
        return _is_nested(kind.value_type)
    return bool(pa.types.is_nested(kind))


def _plain_field(field: Any) -> Any:
    if _is_nested(field.type):
        return placeholder_field(field.name, "nested value")
    return field.with_type(_plain_type(field.type))


def _plain_type(kind: Any) -> Any:
    """A slice of a view or dictionary array would take the whole column's text along with it."""
    if pa.types.is_dictionary(kind):
        return _plain_type(kind.value_type)
    if pa.types.is_string_view(kind):
        return pa.large_string()
    if pa.types.is_binary_view(kind):
        return pa.large_binary()
    return kind


def _to_plain(column: Any, kind: Any) -> Any:
    if kind == PLACEHOLDER_TYPE:
        return pa.nulls(len(column), kind)
    if pa.types.is_dictionary(column.type):
        return _to_plain(column.dictionary, kind).take(column.indices)
    return column.cast(kind)
