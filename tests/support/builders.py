"""Short ways to write a request whose size or content a test varies."""

from typing import Any

from tests.support.outcomes import Outcome, Refusal
from tests.support.tools import Json

SUM = {"function": "sum", "column": "x"}
COUNT_STAR = {"function": "count_star"}


def aggregate(rows: list[Json], value: Any, function: Json = SUM) -> Json:
    return {"rows": rows, "claims": [function | {"value": str(value)}]}


def group_by(rows: list[Json], claimed: list[tuple[list, list]], **fields: Any) -> Json:
    return {
        "rows": rows,
        "group_by": ["k"],
        "aggregates": [],
        "row_order": "first_seen",
        "claimed_rows": [{"key": key, "values": values} for key, values in claimed],
    } | fields


def one_group(rows: list[Json], value: Any) -> Json:
    return group_by(rows, [([None], [str(value)])], aggregates=[SUM])


def semi_join(left: list[Json], right: list[Json], claimed: Any, **fields: Any) -> Json:
    return {
        "left_rows": left,
        "right_rows": right,
        "left_key": "k",
        "right_key": "k",
        "claimed_rows": [{"left_index": index} for index in claimed],
    } | fields


def pair_join(left: list[Json], right: list[Json], claimed: Any) -> Json:
    entries = [{"left_index": i, "right_index": j} for i, j in claimed]
    return semi_join(left, right, []) | {"claimed_rows": entries}


def count_distinct(rows: list[Json], value: Any, column: str = "x") -> Json:
    return {"rows": rows, "claims": [{"column": column, "value": str(value)}]}


def audit(csv: str = "x\n1\n", **question: Any) -> Json:
    return {"question": question, "csv": csv}


def verdict(outcome: Outcome) -> str:
    assert not isinstance(outcome, Refusal), outcome
    return "valid" if outcome["valid"] else outcome.get("reason", "wrong")
