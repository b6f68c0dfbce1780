"""Converts data frames to Arrow a column at a time, so that one column cannot spoil the rest."""

import sys
from collections.abc import Sequence
from datetime import datetime
from typing import Any

import pyarrow as pa

# Every server refuses a list, even one too old to heed the extension's name.
PLACEHOLDER_TYPE = pa.list_(pa.null())


def placeholder_field(name: str, kind: object) -> Any:
    """Stands for a column that is not sent. The server refuses it only if the question names it."""
    return pa.field(name, PLACEHOLDER_TYPE, metadata={"ARROW:extension:name": f"unsent {kind}"})


def to_arrow(table: Any) -> Any:
    """An Arrow table for a pandas or Polars frame or series. Anything else is returned as it is."""
    if hasattr(type(table), "to_frame"):
        table = table.to_frame()
    pandas, polars = sys.modules.get("pandas"), sys.modules.get("polars")
    if pandas and isinstance(table, pandas.DataFrame):
        # A groupby leaves its keys in the index. An index without a name is only row numbers.
        keys = [name for name in table.index.names if name is not None and name not in table]
        frame = table.reset_index(keys) if keys else table
        columns = [_from_pandas(frame.iloc[:, [i]]) for i in range(frame.shape[1])]
    elif polars and isinstance(table, polars.DataFrame):
        columns = [_from_polars(series) for series in table.iter_columns()]
    else:
        return table
    # Without a column, a table that is built anew would have no rows.
    return _side_by_side(columns) if columns else _placeholder("", "", len(table)).select([])


def _from_pandas(frame: Any) -> Any:
    """`frame` has one column."""
    series = frame.iloc[:, 0]
    try:
        table = pa.Table.from_pandas(frame, preserve_index=False)
    except (pa.ArrowException, OverflowError, TypeError, ValueError):
        return _placeholder(str(series.name), f"pandas {series.dtype}", len(series))
    if series.dtype == object and pa.types.is_temporal(table.field(0).type):
        # pyarrow would give them all the first one's kind, dropping times of day or zones.
        kinds = {(isinstance(v, datetime), not getattr(v, "tzinfo", None)) for v in series.dropna()}
        if len(kinds) > 1:
            return _placeholder(table.field(0).name, "mix of dates and times", len(series))
    return table


def _from_polars(series: Any) -> Any:
    # Polars exports an Object as its address in memory.
    if not (series.dtype.is_object() or series.dtype.is_nested()):
        try:
            return pa.table(series.to_frame())
        except pa.ArrowException:
            pass  # A type that Arrow lacks, such as Int128.
    return _placeholder(series.name, f"Polars {series.dtype.base_type()}", len(series))


def _placeholder(name: str, kind: str, row_count: int) -> Any:
    schema = pa.schema([placeholder_field(name, kind)])
    return pa.Table.from_arrays([pa.nulls(row_count, PLACEHOLDER_TYPE)], schema=schema)


def _side_by_side(tables: Sequence[Any]) -> Any:
    schema = pa.schema([table.field(0) for table in tables])
    return pa.Table.from_arrays([table.column(0) for table in tables], schema=schema)
