"""Differential cases for the six strict tools."""

from itertools import zip_longest
from random import Random
from typing import Any

from tests.postgres.cases import (
    Aggregate,
    Call,
    Case,
    claimed_value,
    computed_value,
    inserted,
    near_miss,
    random_aggregates,
    replaced,
    sql_array,
    sql_list,
)
from tests.postgres.tables import (
    KEY_KINDS,
    NAMES,
    Kind,
    Table,
    random_cells,
    random_rows,
    random_table,
    sql_name,
)
from tests.support.tools import Json

HOLDS = {"valid": True, "reason": None}


def _table(random: Random) -> Table:
    kinds = [Kind.DECIMAL, Kind.DECIMAL, *random.choices(KEY_KINDS, k=3)]
    return random_table(random, kinds).with_decimals_as_text()


def _wrong(reason: str, **discrepancy: Any) -> Json:
    return {"valid": False, "reason": reason, "first_discrepancy": discrepancy}


def _wrong_value(aggregate: Aggregate, claimed: str | None, right: str | None) -> Json:
    return vars(aggregate) | {"claimed": claimed, "computed": computed_value(right)}


def _whole_table_case(
    random: Random, table: Table, aggregates: list[Aggregate], fields: list[Json]
) -> Case:
    def request(values: list[str | None]) -> Json:
        claims = [claim | {"value": value} for claim, value in zip(fields, values, strict=True)]
        return {"rows": table.rows, "claims": claims}

    def calls(answer: list[Any]) -> tuple[Call, Call]:
        values = [claimed_value(quotient) for quotient in answer]
        i = random.randrange(len(values))
        miss = near_miss(random, values[i])
        discrepancy = _wrong_value(aggregates[i], miss, values[i])
        wrong = _wrong(f"{aggregates[i].function}_mismatch", claim_index=i, **discrepancy)
        return (
            Call(request(values), HOLDS | {"claims_checked": len(values)}),
            Call(request(replaced(values, i, miss)), wrong | {"claims_checked": i + 1}),
        )

    return Case(f"SELECT {sql_array([a.sql() for a in aggregates])} FROM {table.sql()}", calls)


def aggregate_case(random: Random) -> Case:
    table = _table(random)
    aggregates = random_aggregates(random, table, random.randint(1, 10))
    return _whole_table_case(random, table, aggregates, [a.fields() for a in aggregates])


def count_distinct_case(random: Random) -> Case:
    table = _table(random)
    # This tool does not read strings as numbers: "1.5" and "1.50" are two values.
    kinds = {n: Kind.TEXT if kind == Kind.DECIMAL else kind for n, kind in table.kinds.items()}
    columns = random.choices(table.columns(), k=random.randint(1, 5))
    aggregates = [Aggregate("count_distinct", column) for column in columns]
    fields = [{"column": column} for column in columns]
    return _whole_table_case(random, Table(kinds, table.rows), aggregates, fields)


def _ascending(table: Table, column: str) -> str:
    name = sql_name(column)
    if table.kinds[column] != Kind.MIXED:
        return f"{name} NULLS FIRST"
    # jsonb ranks its types another way, and orders strings by the database's locale.
    rank = f"array_position('{{boolean,number,string}}', jsonb_typeof({name})) NULLS FIRST"
    text = f"CASE jsonb_typeof({name}) WHEN 'string' THEN {name} #>> '{{}}' END COLLATE \"C\""
    return f"{rank}, {text}, {name}"


def _change_groups(
    random: Random, request: Json, aggregates: list[Aggregate]
) -> tuple[list[Json], Json]:
    """The claimed rows with one thing changed, and the reply that they must get."""
    groups = request["claimed_rows"]
    is_ordered = request["row_order"] != "unordered"
    change = random.choice(["value", "value", "drop", "repeat", "swap", "add"])
    if change == "add" or not groups:
        at, key = random.randint(0, len(groups)), ["no such key"] * len(request["group_by"])
        stranger = {"key": key, "values": [None] * len(aggregates)}
        expected = _wrong("unexpected_group", row_index=at, group_key=key)
        return inserted(groups, at, stranger), expected
    i = random.randrange(len(groups))
    key, values = groups[i]["key"], groups[i]["values"]
    if change == "value" and values:
        j = random.randrange(len(values))
        miss = near_miss(random, values[j])
        place = {"row_index": i, "group_key": key, "aggregate_index": j}
        discrepancy = place | _wrong_value(aggregates[j], miss, values[j])
        changed = {"key": key, "values": replaced(values, j, miss)}
        return replaced(groups, i, changed), _wrong("aggregate_mismatch", **discrepancy)
    if change == "repeat":
        at = random.randint(i + 1, len(groups))
        expected = _wrong("duplicate_group", row_index=at, group_key=key)
        return inserted(groups, at, groups[i]), expected
    changed = replaced(groups, i)
    if not is_ordered or i == len(changed):
        return changed, _wrong("missing_group", row_index=None, expected_group_key=key)
    if change == "swap":
        changed = inserted(changed, i + 1, groups[i])
    place = {"row_index": i, "group_key": changed[i]["key"], "expected_group_key": key}
    return changed, _wrong("group_order_mismatch", **place)


def group_by_case(random: Random) -> Case:
    table = _table(random)
    group_by = random.choices(table.columns(KEY_KINDS), k=random.randint(1, 3))
    aggregates = random_aggregates(random, table, random.randint(0, 5))
    row_order = random.choice(["first_seen", "key_ascending", "unordered"])
    order = {
        "first_seen": "min(ordinality)",
        "key_ascending": ", ".join(_ascending(table, column) for column in group_by),
        "unordered": "md5(min(ordinality)::text)",
    }[row_order]
    keys = [sql_name(column) for column in group_by]
    group = sql_array([sql_array(keys), sql_array([a.sql() for a in aggregates])])
    groups = (
        f"(SELECT {group} AS item, row_number() OVER (ORDER BY {order}) AS place "
        f"FROM {table.sql()} GROUP BY {', '.join(keys)}) AS g"
    )

    def calls(answer: list[Any]) -> tuple[Call, Call]:
        request = {
            "rows": table.rows,
            "group_by": group_by,
            "aggregates": [aggregate.fields() for aggregate in aggregates],
            "row_order": row_order,
            "claimed_rows": [{"key": k, "values": [*map(claimed_value, v)]} for k, v in answer],
        }
        changed, wrong = _change_groups(random, request, aggregates)
        return Call(request, HOLDS), Call(request | {"claimed_rows": changed}, wrong)

    return Case(sql_list("item", groups, "place"), calls)


def _change_entries(random: Random, entries: list[Json], stranger: Json) -> list[Json]:
    i = random.randrange(len(entries) + 1)
    changes = [inserted(entries, i, stranger)]
    if i < len(entries):
        changes += [replaced(entries, i), inserted(entries, i, entries[i])]
        changes += [
            replaced(entries, i, stranger),
            inserted(replaced(entries, i), i + 1, entries[i]),
        ]
    return random.choice([changed for changed in changes if changed != entries])


def join_case(kind: str, random: Random) -> Case:
    key_kind = random.choice(KEY_KINDS)
    shared = random_cells(random, key_kind)
    left_key, right_key = random.choices(NAMES, k=2)

    def side(key: str, at_least: int) -> Table:
        own = random_cells(random, key_kind)
        rows = random_rows(random, {key: lambda: random.choice([shared, own])()})[:60]
        # A join row must have its key, even a null one.
        rows = [{key: row.get(key), "other": 0.5} for row in rows or [{}] * at_least]
        return Table({key: key_kind}, rows)

    # A wrong claim needs a row to point at.
    left, right = side(left_key, 1), side(right_key, 1 if kind == "inner" else 0)
    matches = f"l.{sql_name(left_key)} = r.{sql_name(right_key)}"
    entry = "'left_index', l.ordinality - 1"
    stranger: Json = {"left_index": random.randrange(len(left.rows))}
    if kind == "semi":
        source = f"{left.sql('l')} WHERE EXISTS (SELECT FROM {right.sql('r')} WHERE {matches})"
        order = "l.ordinality"
    else:
        source = f"{left.sql('l')} {kind} JOIN {right.sql('r')} ON {matches}"
        order = "l.ordinality, r.ordinality"
        entry += ", 'right_index', r.ordinality - 1"
        unmatched = [None] * 3 if kind == "left" else []
        stranger["right_index"] = random.choice([*range(len(right.rows)), *unmatched])

    def calls(entries: list[Json]) -> tuple[Call, Call]:
        request = {"left_rows": left.rows, "right_rows": right.rows}
        request |= {"left_key": left_key, "right_key": right_key}
        changed = _change_entries(random, entries, stranger)
        index, (expected, actual) = next(
            (i, pair) for i, pair in enumerate(zip_longest(entries, changed)) if pair[0] != pair[1]
        )
        sides = {"expected": expected, "actual": actual}
        discrepancy = {"index": index} | {name: e for name, e in sides.items() if e is not None}
        wrong = {"valid": False, "reason": "result_mismatch", "discrepancy": discrepancy}
        return (
            Call(request | {"claimed_rows": entries}, HOLDS),
            Call(request | {"claimed_rows": changed}, wrong),
        )

    return Case(sql_list(f"jsonb_build_object({entry})", source, order), calls)
