"""The six strict checks as docs/tools.md words them, with nested loops and plain fractions.

Shares nothing with core. A request must have the shape of its schema; the model rules on values.
"""

import re
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import Any

type Cell = bool | int | str | None
type Row = dict[str, Any]
type Json = dict[str, Any]

MAX_SAFE_INTEGER = 2**53 - 1
MAX_NUMERIC_CHARS = 64
NUMERIC_FUNCTIONS = ("sum", "avg", "min", "max")
TABLE_VERSION = (
    "ISO/IEC 9075-2:2023 (SQL:2023) set functions and grouping, r58 JSON-rows profile 1.0.0"
)
COUNT_DISTINCT_VERSION = "tablecheck count-distinct profile 1.0.0"
JOIN_VERSIONS = {
    "semi": "ISO/IEC 9075-2:2023 §7.7 + deep24 deterministic-order profile 1.0.0",
    "inner": "tablecheck inner-join profile 1.0.0",
    "left": "tablecheck left-join profile 1.0.0",
}

_DECIMAL = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?")
_FRACTION = re.compile(r"-?(0|[1-9][0-9]*)/[1-9][0-9]*")


class InvalidInput(Exception):
    """A request that gets no verdict."""

    def __init__(self, cause: str, *steps: str | int) -> None:
        self.cause = cause
        self.path = "".join("/" + str(s).replace("~", "~0").replace("/", "~1") for s in steps)
        super().__init__(f"{cause} at {self.path}")


def same_cell(a: Cell, b: Cell) -> bool:
    """Python takes True for 1; the strict tools do not."""
    return type(a) is type(b) and a == b


def same_key(a: list[Cell], b: list[Cell]) -> bool:
    return all(same_cell(x, y) for x, y in zip(a, b, strict=True))


def compute(aggregate: Json, rows: list[Row]) -> Fraction | None:
    """The value of one set function over `rows`."""
    function = aggregate["function"]
    if function == "count_star":
        return Fraction(len(rows))
    cells = [row[aggregate["column"]] for row in rows if row.get(aggregate["column"]) is not None]
    if function == "count":
        return Fraction(len(cells))
    if function == "count_distinct":
        repeats = [any(same_cell(c, other) for other in cells[:i]) for i, c in enumerate(cells)]
        return Fraction(repeats.count(False))
    if not cells:
        return None
    numbers = [Fraction(cell) for cell in cells]
    total = sum(numbers, Fraction(0))
    return {"sum": total, "avg": total / len(numbers), "min": min(numbers), "max": max(numbers)}[
        function
    ]


def groups(rows: list[Row], group_by: list[str], order: str) -> list[tuple[list[Cell], list[Row]]]:
    """Each key with its rows: sorted for key_ascending, otherwise as first seen."""
    found: list[tuple[list[Cell], list[Row]]] = []
    for row in rows:
        key = [row.get(column) for column in group_by]
        for other, members in found:
            if same_key(key, other):
                members.append(row)
                break
        else:
            found.append((key, [row]))
    if order == "key_ascending":
        ranks = [type(None), bool, int, str]
        found.sort(key=lambda group: [(ranks.index(type(cell)), cell) for cell in group[0]])
    return found


def join(kind: str, request: Json) -> list[Json]:
    """The entries that a right claim has, for a semi, inner or left join."""
    entries = []
    for left_index, left in enumerate(request["left_rows"]):
        key = left[request["left_key"]]
        matches = [
            right_index
            for right_index, right in enumerate(request["right_rows"])
            if key is not None and same_cell(key, right[request["right_key"]])
        ]
        if kind != "semi":
            unmatched = [None] if kind == "left" else []
            entries += [{"left_index": left_index, "right_index": r} for r in matches or unmatched]
        elif matches:
            entries.append({"left_index": left_index})
    return entries


def _require_safe(cell: Any, *steps: str | int) -> None:
    if type(cell) is float or (type(cell) is int and abs(cell) > MAX_SAFE_INTEGER):
        raise InvalidInput("unsafe_number", *steps)


def _require_claimed_value(value: str | None, *steps: str | int) -> None:
    if value is not None and not (_DECIMAL.fullmatch(value) or _FRACTION.fullmatch(value)):
        raise InvalidInput("invalid_claimed_value", *steps)


def _require_rows(rows: list[Row], aggregates: list[Json]) -> None:
    numeric = [a["column"] for a in aggregates if a["function"] in NUMERIC_FUNCTIONS]
    for index, row in enumerate(rows):
        for column, cell in row.items():
            _require_safe(cell, "rows", index, column)
            if column not in numeric or cell is None or type(cell) is int:
                continue
            if type(cell) is bool or not _DECIMAL.fullmatch(cell):
                raise InvalidInput("non_numeric_value", "rows", index, column)
            if len(cell) > MAX_NUMERIC_CHARS:
                raise InvalidInput("limit_exceeded", "rows", index, column)


def _wrong_value(aggregate: Json, claimed: str | None, rows: list[Row]) -> Json | None:
    computed = compute(aggregate, rows)
    if (None if claimed is None else Fraction(claimed)) == computed:
        return None
    return {
        "function": aggregate["function"],
        "column": aggregate.get("column"),
        "claimed": claimed,
        "computed": None if computed is None else str(computed),
    }


def check_aggregate(request: Json) -> Json:
    rows, claims = request["rows"], request["claims"]
    for index, claim in enumerate(claims):
        _require_claimed_value(claim["value"], "claims", index, "value")
    _require_rows(rows, claims)

    for index, claim in enumerate(claims):
        if wrong := _wrong_value(claim, claim["value"], rows):
            return {
                "valid": False,
                "reason": claim["function"] + "_mismatch",
                "first_discrepancy": {"claim_index": index, **wrong},
                "claims_checked": index + 1,
                "reference_version": TABLE_VERSION,
            }
    return {
        "valid": True,
        "reason": None,
        "first_discrepancy": None,
        "claims_checked": len(claims),
        "reference_version": TABLE_VERSION,
    }


def check_count_distinct(request: Json) -> Json:
    claims = [claim | {"function": "count_distinct"} for claim in request["claims"]]
    reply = check_aggregate(request | {"claims": claims})
    return reply | {"reference_version": COUNT_DISTINCT_VERSION}


def _group_reply(reason: str | None, **fields: Any) -> Json:
    names = (
        "row_index group_key expected_group_key aggregate_index function column claimed computed"
    )
    return {
        "valid": reason is None,
        "reason": reason,
        "first_discrepancy": dict.fromkeys(names.split()) | fields if reason else None,
        "reference_version": TABLE_VERSION,
    }


def check_group_by(request: Json) -> Json:
    aggregates, claimed_rows = request["aggregates"], request["claimed_rows"]
    for i, claimed in enumerate(claimed_rows):
        for field, columns in (("key", request["group_by"]), ("values", aggregates)):
            if len(claimed[field]) != len(columns):
                raise InvalidInput("wrong_length", "claimed_rows", i, field)
        for j, cell in enumerate(claimed["key"]):
            _require_safe(cell, "claimed_rows", i, "key", j)
        for j, value in enumerate(claimed["values"]):
            _require_claimed_value(value, "claimed_rows", i, "values", j)
    _require_rows(request["rows"], aggregates)

    computed = groups(request["rows"], request["group_by"], request["row_order"])
    for i, claimed in enumerate(claimed_rows):
        key = claimed["key"]
        where = {"row_index": i, "group_key": key}
        if any(same_key(key, earlier["key"]) for earlier in claimed_rows[:i]):
            return _group_reply("duplicate_group", **where)
        members = next((rows for other, rows in computed if same_key(key, other)), None)
        if members is None:
            return _group_reply("unexpected_group", **where)
        if request["row_order"] != "unordered" and not same_key(key, computed[i][0]):
            return _group_reply("group_order_mismatch", **where, expected_group_key=computed[i][0])
        for j, aggregate in enumerate(aggregates):
            if wrong := _wrong_value(aggregate, claimed["values"][j], members):
                return _group_reply("aggregate_mismatch", **where, aggregate_index=j, **wrong)
    for key, _ in computed:
        if not any(same_key(key, claimed["key"]) for claimed in claimed_rows):
            return _group_reply("missing_group", expected_group_key=key)
    return _group_reply(None)


def check_join(kind: str, request: Json) -> Json:
    for side in ("left", "right"):
        table, key = f"{side}_rows", request[f"{side}_key"]
        for index, row in enumerate(request[table]):
            if key not in row:
                raise InvalidInput("missing_join_key", table, index, key)
            _require_safe(row[key], table, index, key)
    actual = request["claimed_rows"]
    for index, entry in enumerate(actual):
        for side in ("left", "right"):
            row = entry.get(f"{side}_index")
            if row is not None and not 0 <= row < len(request[f"{side}_rows"]):
                raise InvalidInput("index_out_of_range", "claimed_rows", index, f"{side}_index")

    expected, version = join(kind, request), JOIN_VERSIONS[kind]
    for index in range(max(len(expected), len(actual))):
        if expected[index : index + 1] != actual[index : index + 1]:
            discrepancy: Json = {"path": f"/claimed_rows/{index}", "index": index}
            if index < len(expected):
                discrepancy["expected"] = expected[index]
            if index < len(actual):
                discrepancy["actual"] = actual[index]
            return {
                "valid": False,
                "reason": "result_mismatch",
                "discrepancy": discrepancy,
                "reference_version": version,
            }
    return {"valid": True, "reason": None, "discrepancy": None, "reference_version": version}


CHECKS: dict[str, Callable[[Json], Json]] = {
    "table-aggregate-check": check_aggregate,
    "table-groupby-check": check_group_by,
    "table-count-distinct-check": check_count_distinct,
    **{f"join-{kind}-result-check": partial(check_join, kind) for kind in JOIN_VERSIONS},
}
