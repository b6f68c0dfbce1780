"""Writes tables in the Arrow IPC streaming format, in batches of bounded size. Needs pyarrow."""

import io
import sys
from collections.abc import Iterable, Iterator
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

MAX_BATCH_ROWS = 65_536
# Only a single row that is larger than this makes a larger batch.
MAX_BATCH_BYTES = 4 << 20


def from_table(table: Any) -> Iterator[bytes]:
    # A pandas or Polars Series is a table of one column.
    if hasattr(type(table), "to_frame"):
        table = table.to_frame()
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(table, pandas.DataFrame):
        # A groupby leaves its keys in the index. An index without a name is only row numbers.
        keys = [name for name in table.index.names if name is not None and name not in table]
        frame = table.reset_index(keys) if keys else table
        # With neither a column nor the index, pyarrow would lose the number of rows.
        table = pa.Table.from_pandas(frame, preserve_index=frame.columns.empty)
    with pa.RecordBatchReader.from_stream(table) as reader:
        yield from _write(reader.schema, reader)


def from_parquet(file: IO[bytes]) -> Iterator[bytes]:
    parquet = pq.ParquetFile(
        file, buffer_size=1 << 20, pre_buffer=False, page_checksum_verification=True
    )
    yield from _write(parquet.schema_arrow, parquet.iter_batches(8192, use_threads=False))


def from_ipc_file(file: IO[bytes]) -> Iterator[bytes]:
    reader = pa.ipc.open_file(file)
    yield from _write(reader.schema, map(reader.get_batch, range(reader.num_record_batches)))


def _write(schema: Any, batches: Iterable[Any]) -> Iterator[bytes]:
    schema = pa.schema([_plain_field(field) for field in schema])
    sink = io.BytesIO()
    writer = pa.ipc.new_stream(sink, schema)
    for batch in batches:
        # Slicing and casting trust the offsets, which a damaged file can have wrong.
        batch.validate(full=True)
        for start in range(0, batch.num_rows, MAX_BATCH_ROWS):
            for part in _split(_plain_batch(batch[start : start + MAX_BATCH_ROWS], schema)):
                writer.write_batch(part)
                yield sink.getvalue()
                sink.seek(0)
                sink.truncate()
    # Not on an error: this writes the marker that says the stream is whole.
    writer.close()
    yield sink.getvalue()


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


def _plain_field(field: Any) -> Any:
    return field.with_type(_plain_type(field.type))


def _plain_type(kind: Any) -> Any:
    """A slice of a view or dictionary array would take the whole column's text along with it."""
    if pa.types.is_dictionary(kind):
        return _plain_type(kind.value_type)
    if pa.types.is_string_view(kind):
        return pa.large_string()
    if pa.types.is_binary_view(kind):
        return pa.large_binary()
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        return pa.large_list(_plain_field(kind.value_field))
    if pa.types.is_fixed_size_list(kind):
        return pa.list_(_plain_field(kind.value_field), kind.list_size)
    if pa.types.is_struct(kind):
        return pa.struct([_plain_field(field) for field in kind])
    return kind


def _to_plain(column: Any, kind: Any) -> Any:
    if pa.types.is_dictionary(column.type):
        return _to_plain(column.dictionary, kind).take(column.indices)
    return column.cast(kind)
