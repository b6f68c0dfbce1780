"""Seeded tables and questions, with claims that are right or spoilt."""

import json
import random
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import pyarrow as pa
import pyarrow.compute as pc
import tablecheck

KEYS = [
    "region", "shop", "day", "at", "clock", "paid", "price", "ratio",
    "date_trunc('month', at) AS month", "CAST(at AS date) AS local_day", "shop % 3 AS third",
    "upper(region) AS loud", "price / 8 AS eighth",
]  # fmt: skip
PLAIN = [
    "count(*)", "count(price)", "sum(price)", "avg(price)", "min(ratio)", "max(price)",
    "sum(ratio)", "sum(huge)", "count(DISTINCT shop)", "count(DISTINCT region)",
    "count(DISTINCT at)",
]  # fmt: skip
COMPUTED = [
    "sum(price * shop)", "sum(price / (shop + 1))", "sum(huge * huge)", "var_pop(price)",
    "sum(price) / nullif(count(DISTINCT day), 0)", "count(*) FILTER (WHERE paid)",
    "length(max(region))", "max(day) - min(day)", "avg(CASE WHEN region = 'north' THEN ratio END)",
]  # fmt: skip
FILTERS = [
    None,
    None,
    "shop > 2",
    "region = 'north'",
    "region = 'nowhere'",
    "at < '2025-03-09 03:00'",
    "paid OR price * 2 > 9",
]


def table(seed: int) -> pa.Table:
    pick = random.Random(seed)
    count = pick.choice([0, 1, 30, 400, 400])
    start = datetime(2025, 3, 8, 22, tzinfo=UTC)

    def column(kind, value):
        return pa.array([None if pick.random() < 0.15 else value() for _ in range(count)], kind)

    def moment():
        return start + timedelta(hours=pick.choice([0, 7, 8, 9, 10, 550, 5720]))

    words = ["north", "North", "south", "south ", "", "a name that is longer than a key", "süd"]
    if seed % 3 == 0:
        words = ["north", "3.1", "3.10", "171", "0171", "9:30", "09:30"]
    return pa.table(
        {
            "region": column(pa.string(), lambda: pick.choice(words)),
            "shop": column(pa.int64(), lambda: pick.randrange(9)),
            "day": column(pa.date32(), lambda: date(2025, 1, pick.randint(1, 5))),
            "at": column(pa.timestamp("us", "UTC"), moment),
            "clock": column(pa.timestamp("us"), lambda: moment().replace(tzinfo=None)),
            "paid": column(pa.bool_(), lambda: pick.random() < 0.5),
            "price": column(pa.decimal128(12, 2), lambda: Decimal(pick.randint(-20, 60)) / 4),
            "ratio": column(pa.float64(), lambda: pick.randint(1, 9) / 7),
            "huge": column(pa.decimal128(38, 0), lambda: Decimal(pick.randrange(10**38))),
        }
    )


def _question(pick: random.Random) -> dict:
    is_plain = pick.random() < 0.5
    aggregates = pick.sample(PLAIN if is_plain else PLAIN + COMPUTED, 3)
    return {
        "group_by": pick.sample(KEYS[:8] if is_plain else KEYS, pick.choice([0, 1, 1, 2])),
        "aggregates": [f"{text} AS v{i}" for i, text in enumerate(aggregates)],
        "where": pick.choice(FILTERS),
        "time_zone": pick.choice([None, "America/New_York", "Asia/Kolkata"]),
        "round": pick.choice([None, None, "half_up"]),
        "max_discrepancies": 10_000,
    }


def _right_claim(rows: pa.Table, question: dict) -> pa.Table:
    """One machine names each group that an empty claim lacks, and then each value."""
    keys = [key.split()[-1] for key in question["group_by"]]
    values = [text.split()[-1] for text in question["aggregates"]]

    def findings(columns):
        claimed = pa.table(columns)
        return tablecheck.audit(rows, claimed=claimed, **question)["discrepancies"]

    groups = [
        each["group_key"]
        for each in findings({name: pa.array([], pa.string()) for name in keys + values})
    ]
    columns = {}
    for i, name in enumerate(keys):
        texts = pa.array(
            [
                None
                if group[i] is None
                else str(group[i]).lower()
                if isinstance(group[i], bool)
                else str(group[i])
                for group in groups
            ],
            pa.string(),
        )
        columns[name] = texts.cast(rows[name].type) if name in rows.column_names else texts
    computed = {
        (json.dumps(each["group_key"]), each["aggregate"]): each["computed"]
        for each in findings(
            columns | {name: pa.nulls(len(groups), pa.string()) for name in values}
        )
    }
    for text in question["aggregates"]:
        aggregate, name = text.split(" AS ")
        columns[name] = pa.array(
            [computed.get((json.dumps(group), aggregate)) for group in groups], pa.string()
        )
    return pa.table(columns)


def _spoilt(claimed: pa.Table, pick: random.Random) -> pa.Table:
    way = pick.choice(["none", "none", "dropped", "repeated", "values", "keys"])
    if way == "none" or len(claimed) < 2:
        return claimed
    if way == "dropped":
        return claimed.slice(1)
    if way == "repeated":
        return pa.concat_tables([claimed, claimed.slice(0, 2)])
    name = claimed.column_names[-1 if way == "values" else 0]
    order = pick.sample(range(len(claimed)), len(claimed))
    return claimed.set_column(claimed.column_names.index(name), name, pc.take(claimed[name], order))


def case(seed: int) -> tuple[pa.Table, dict, pa.Table | None]:
    pick = random.Random(f"question {seed}")
    rows, question = table(seed), _question(pick)
    if question["group_by"]:
        return (
            rows,
            question | {"partial": pick.random() < 0.2},
            _spoilt(_right_claim(rows, question), pick),
        )
    texts = [text.split(" AS ")[0] for text in question.pop("aggregates")]
    found = tablecheck.audit(rows, claims=[f"{text} = null" for text in texts], **question)
    right = {each["aggregate"]: each["computed"] for each in found["discrepancies"]}
    claims = [f"{text} = {right.get(text, 'null') if pick.random() < 0.8 else 7}" for text in texts]
    return rows, question | {"claims": claims}, None


def essence(verdict) -> dict:
    """All but the order of the list, the causes and the wording of notes."""
    fields = ["reason", "group_key", "aggregate", "claimed", "computed", "difference"]
    counts = [
        "valid",
        "rows_read",
        "rows_matched",
        "discrepancy_count",
        "cells_checked",
        "warnings",
    ]
    listed = sorted(
        json.dumps([each[name] for name in fields]) for each in verdict["discrepancies"]
    )
    return {name: verdict[name] for name in counts} | {"listed": listed}
