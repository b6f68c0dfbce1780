"""Converts data frames to Arrow a column at a time, so that one column cannot spoil the rest."""

import sys
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

import pyarrow as pa

# Every server refuses a list, even one too old to heed the extension's name.
PLACEHOLDER_TYPE = pa.list_(pa.null())


def placeholder_field(name: str, kind: object) -> Any:
    """Stands for a column that is not sent. The server refuses it only if the question names it."""
    return pa.field(name, PLACEHOLDER_TYPE, metadata={"ARROW:extension:name": f"unsent {kind}"})


def to_arrow(table: Any, periods_as_text: bool = False) -> Any:
    """An Arrow table for a pandas or Polars frame or series. Anything else is returned as it is."""
    if hasattr(type(table), "to_frame"):
        table = table.to_frame()
    pandas, polars = sys.modules.get("pandas"), sys.modules.get("polars")
    if pandas and isinstance(table, pandas.DataFrame):
        columns = [
            _from_pandas(_flat_name(name), _without_periods(series, periods_as_text))
            for name, series in _columns(table)
        ]
    elif polars and isinstance(table, polars.DataFrame):
        columns = [_from_polars(series) for series in table.iter_columns()]
    else:
        return table
    # Without a column, a table that is built anew would have no rows.
    return _side_by_side(columns) if columns else _placeholder("", "", len(table)).select([])


def _columns(frame: Any) -> list[tuple[object, Any]]:
    return [*_index_columns(frame), *frame.items()]


def _index_columns(frame: Any) -> Iterator[tuple[object, Any]]:
    """A groupby leaves its keys in the index. Integers without a name are only row numbers."""
    for level, name in enumerate(frame.index.names):
        labels = frame.index.get_level_values(level)
        if name is None and labels.inferred_type in ("integer", "empty"):
            continue
        keys = labels.to_series(index=frame.index)
        if name is None:
            yield f"__index_level_{level}__", keys  # As in a Parquet file.
            continue
        # A namesake with other values, such as the key's count, must not pass for the key.
        namesakes = (s for n, s in frame.items() if _flat_name(n) == _flat_name(name))
        if not any(keys.equals(series) for series in namesakes):
            yield name, keys


def _flat_name(name: object) -> str:
    """("amount", "sum") is amount_sum. reset_index pads a key's name with empty levels."""
    levels = name if isinstance(name, tuple) else (name,)
    return "_".join(text for level in levels if (text := str(level)))


def _periods(series: Any) -> Any:
    """The series with a Period dtype, or None if it holds anything else."""
    pandas = sys.modules["pandas"]
    if series.dtype == object and pandas.api.types.infer_dtype(series) == "period":
        series = series.infer_objects()
    kind = series.dtype
    if isinstance(kind, pandas.CategoricalDtype):
        kind = kind.categories.dtype
    return series.astype(kind) if isinstance(kind, pandas.PeriodDtype) else None


def _without_periods(series: Any, as_text: bool) -> Any:
    """Arrow would hold only a Period's ordinal."""
    if (periods := _periods(series)) is None:
        return series
    # The text of a fiscal year, or of a span of several units, does not tell where it starts.
    unit = str(periods.dtype).removeprefix("period[").removesuffix("]")
    is_plain = unit in ("Y-DEC", "A-DEC", "Q-DEC", "M", "D") or unit.startswith("W-")
    return periods.astype("string") if as_text and is_plain else periods.dt.start_time


def _from_pandas(name: str, series: Any) -> Any:
    try:
        table = pa.Table.from_pandas(series.to_frame(name), preserve_index=False)
    except (pa.ArrowException, OverflowError, TypeError, ValueError):
        return _placeholder(name, f"pandas {series.dtype}", len(series))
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
