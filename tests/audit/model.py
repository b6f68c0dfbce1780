"""table-audit's verdict, with nested loops and plain fractions. It knows nothing of causes."""

import math
import re
from collections.abc import Callable
from fractions import Fraction

from tests.model import checks
from tests.model.checks import Json, Row

_AGGREGATE = re.compile(r"(\w+)\((DISTINCT )?(.+)\)")


def compute(aggregate: str, rows: list[Row]) -> Fraction | None:
    function, distinct, column = _AGGREGATE.fullmatch(aggregate).groups()
    if distinct:
        return Fraction(len({row[column] for row in rows} - {None}))
    return checks.compute(
        {"function": "count_star" if column == "*" else function, "column": column}, rows
    )


def written(value: Fraction, places: int, rounding: str = "half_up") -> str:
    """`value` as a person would write it to that many places."""
    scaled = abs(value) * 10**places
    units = {
        "half_up": math.floor(scaled + Fraction(1, 2)),
        "half_even": round(scaled),
        "down": math.floor(scaled),
    }[rounding]
    whole, fraction = divmod(units, 10**places)
    sign = "-" if value < 0 and units else ""
    return f"{sign}{whole}.{fraction:0{places}}" if places else f"{sign}{whole}"


def holds(
    claimed: str | None,
    computed: Fraction | None,
    rounding: str | None,
    tolerance: str = "0",
    places: int | None = None,
) -> bool:
    if claimed is None or computed is None:
        return claimed is computed
    if Fraction(claimed) == computed:
        return True
    reach = Fraction(tolerance) * (abs(computed) or 1)
    # If any value that close rounds to the claim, then the one nearest the claim does.
    nearest = min(max(Fraction(claimed), computed - reach), computed + reach)
    if rounding and "/" not in claimed:
        places = len(claimed.partition(".")[2]) if places is None else places
        nearest = Fraction(written(nearest, places, rounding))
    return Fraction(claimed) == nearest


def _discrepancy(reason: str, key: list | None, **fields: str | None) -> Json:
    unset = dict.fromkeys(["aggregate", "claimed", "computed", "difference"])
    return {"reason": reason, "group_key": key, **unset, **fields}


def _compare(
    key: list | None, aggregate: str, claimed: str | None, rows: list[Row], question: Json
) -> list[Json]:
    computed = compute(aggregate, rows)
    closeness = question.get("round"), question.get("tolerance", "0"), question.get("places")
    if holds(claimed, computed, *closeness):
        return []
    fields = {"aggregate": aggregate, "claimed": claimed}
    if computed is not None:
        fields["computed"] = str(computed)
        if claimed is not None:
            fields["difference"] = str(Fraction(claimed) - computed)
    return [_discrepancy("value_mismatch", key, **fields)]


def _compare_groups(question: Json, rows: list[Row], claimed_rows: list[Row]) -> list[Json]:
    groups = checks.groups(rows, question["group_by"], "first_seen")
    found, seen = [], []
    for claimed in claimed_rows:
        key = [claimed[column] for column in question["group_by"]]
        members = [members for other, members in groups if other == key]
        if key in seen:
            found.append(_discrepancy("duplicate_group", key))
        elif not members:
            found.append(_discrepancy("unexpected_group", key))
        else:
            for aggregate, name in (text.split(" AS ") for text in question["aggregates"]):
                found += _compare(key, aggregate, claimed[name], members[0], question)
        seen.append(key)
    if not question.get("partial"):
        found += [_discrepancy("missing_group", key) for key, _ in groups if key not in seen]
    return found


def audit(
    question: Json,
    rows: list[Row],
    keeps: Callable[[Row], bool] = lambda row: True,
    claimed_rows: list[Row] | None = None,
) -> Json:
    """`keeps` is the question's `where`. Claimed values are text or None."""
    matched = [row for row in rows if keeps(row)]
    found = [] if claimed_rows is None else _compare_groups(question, matched, claimed_rows)
    for aggregate, value in (text.split(" = ") for text in question.get("claims", [])):
        found += _compare(None, aggregate, None if value == "null" else value, matched, question)
    cells_checked = len(question.get("claims", []))
    if claimed_rows is not None:
        cells_checked = len(claimed_rows) * len(question["aggregates"] or question["group_by"])
    return {
        "valid": not found,
        "rows_read": len(rows),
        "rows_matched": len(matched),
        "cells_checked": cells_checked,
        "discrepancy_count": len(found),
        "discrepancies": found[: question.get("max_discrepancies", 20)],
    }


def verdict_of(reply: Json) -> Json:
    """The part of a real reply that `audit` gives."""
    fields = _discrepancy("", None).keys()
    listed = [{field: found[field] for field in fields} for found in reply["discrepancies"]]
    hints = {"notes", "warnings", "sufficient_tolerance"}
    return {name: reply[name] for name in reply.keys() - hints} | {"discrepancies": listed}
