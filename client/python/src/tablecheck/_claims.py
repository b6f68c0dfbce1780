"""Settles what a claim leaves open: a Series' name, the order of values, a Period's spelling."""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from typing import Any

from tablecheck._outcomes import Refusal, Verdict, invalid_input
from tablecheck._tables import is_instance

_ALIAS = re.compile(r'\bAS(?:\s+(\w+)|\s*"((?:[^"]|"")+)")\s*$', re.IGNORECASE)


def name_claim(claimed: Any, aggregates: Sequence[str] = ()) -> Any:
    """A Series with no name of its own, as from `groupby().size()`, claims the only aggregate."""
    if not is_instance(claimed, "pandas", "Series"):
        return claimed
    alias = _ALIAS.search(aggregates[0]) if len(aggregates) == 1 else None
    if len(aggregates) == 1 and not alias:
        return claimed.rename(aggregates[0].strip())
    if claimed.name is not None and claimed.name not in claimed.index.names:
        return claimed
    if alias:
        return claimed.rename(alias[1] or alias[2].replace('""', '"'))
    # A column that is only its own index has nothing else to claim.
    return claimed if claimed.index.to_series().equals(claimed) else claimed.rename(None)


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
        return [values] if is_one else values, name_claim(claimed)
    if claimed is not None:
        raise TypeError("give values or claimed, not both")
    return (), values if is_table else [values]


def judge(check: Callable[..., Verdict], claims: Sequence[Any], tables: Iterable[Any]) -> Verdict:
    """`check(*claims)`, which reads `tables` too.

    A Period travels as its start, as from date_trunc. The query may spell it as pandas prints it,
    as to_char does, and only the engine knows which. So a claim that fails is tried that way too.
    """
    if not any(map(_has_periods, claims)):
        return check(*claims)
    outcomes = [_attempt(check, claims)]
    if not (isinstance(outcomes[0], Verdict) and outcomes[0].valid):
        if all(map(_can_be_read_again, [*claims, *tables])):
            outcomes.append(_attempt(check, [_with_periods_as_text(claim) for claim in claims]))
        elif isinstance(outcomes[0], Verdict):
            advice = (
                "the claim fails with each Period as its start, and a stream cannot be read again "
                "to try its text; convert them with to_timestamp() or astype(str)"
            )
            raise invalid_input("ambiguous_input", "", advice)
    if verdicts := [outcome for outcome in outcomes if isinstance(outcome, Verdict)]:
        return min(verdicts, key=lambda verdict: (not verdict.valid, _stray_rows(verdict)))
    assert isinstance(outcomes[0], Refusal)
    raise outcomes[0]


def _attempt(check: Callable[..., Verdict], claims: Sequence[Any]) -> Verdict | Refusal:
    try:
        return check(*claims)
    except Refusal as refusal:
        return refusal


def _stray_rows(verdict: Verdict) -> tuple[int, int]:
    """In the wrong spelling no key matches, so every claimed row is unexpected."""
    strays = sum(found["reason"].startswith("unexpected") for found in verdict["discrepancies"])
    return strays, verdict["discrepancy_count"]


def _has_periods(table: Any) -> bool:
    if not is_instance(table, "pandas", "Series", "DataFrame"):
        return False
    from tablecheck._frames import has_periods

    return has_periods(table)


def _with_periods_as_text(table: Any) -> Any:
    from tablecheck._frames import to_arrow

    return to_arrow(table, periods_as_text=True) if _has_periods(table) else table


def _can_be_read_again(table: Any) -> bool:
    if isinstance(table, str | os.PathLike):
        return os.path.isfile(table) or os.path.isdir(table) or not os.path.exists(table)
    return (
        isinstance(table, list | tuple)
        or is_instance(table, "pandas", "Series", "DataFrame")
        or is_instance(table, "polars", "Series", "DataFrame", "LazyFrame")
        or is_instance(table, "pyarrow", "Table", "RecordBatch")
    )
