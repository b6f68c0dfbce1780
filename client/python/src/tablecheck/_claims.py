"""Gives a claim the shape of a table, or of one row of values."""

from collections.abc import Iterable, Mapping, Set
from typing import Any

from tablecheck._tables import is_instance


def as_claim(claimed: Any) -> Any:
    """A Series that is named after its own index is a count of it, or else only that index."""
    if is_instance(claimed, "pandas", "Series") and claimed.name in claimed.index.names:
        is_index = claimed.name is not None and claimed.index.to_series().equals(claimed)
        claimed = claimed if is_index else claimed.rename(None)
    return as_printed(claimed)


def as_printed(table: Any) -> Any:
    """A pandas Period is claimed as pandas prints it, which the engine reads as text or a start."""
    if not is_instance(table, "pandas", "Series", "DataFrame"):
        return table
    from tablecheck._frames import to_arrow

    return to_arrow(table, periods_as_text=True)


def split_claim(values: Any, claimed: Any) -> tuple[Iterable[object], Any]:
    """A query's `values` and `claimed`. Values that have names pair by them, as a table's do."""
    if is_instance(values, "pandas", "Series"):
        cells = values.astype(object).where(values.notna(), None)
        values = dict(cells.items()) if values.index.inferred_type == "string" else list(cells)
    if isinstance(values, Set):
        raise TypeError("values must be in the order of the columns, and a set has none")
    is_table = any(hasattr(type(values), name) for name in ("columns", "column_names"))
    if not is_table and not isinstance(values, Mapping):
        is_one = isinstance(values, str) or not isinstance(values, Iterable)
        return [values] if is_one else values, as_claim(claimed)
    if claimed is not None:
        raise TypeError("give values or claimed, not both")
    return (), as_claim(values) if is_table else [values]
