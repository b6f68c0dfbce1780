"""Differential cases for types and zones. The claimed table is PostgreSQL's own CSV output."""

import csv
import io
import re
from dataclasses import dataclass
from functools import partial
from random import Random

import pyarrow as pa

from tests.audit import tables
from tests.audit.calls import stream
from tests.postgres.cases import Call, Case, replaced
from tests.postgres.moments import Moments
from tests.postgres.typed_columns import Column, random_columns
from tests.support.tools import Json

_CLOCK = re.compile(r"(\d\d:\d\d:\d\d)(\.\d+)?")


@dataclass(frozen=True)
class Condition:
    ours: str
    sql: str


def _test(random: Random, moments: Moments, column: Column) -> Condition:
    form = random.choice(["=", "<>", "<", "<=", ">", ">=", "BETWEEN", "BETWEEN", "IN"])
    operators = {"BETWEEN": [">=", "<="], "IN": ["="] * random.randint(1, 4)}.get(form, [form])
    literals = [column.literal(random, moments, each not in ("=", "<>")) for each in operators]
    parts = [
        column.sql_comparison(operator, literal, moments.zone)
        for operator, literal in zip(operators, literals, strict=True)
    ]
    texts = [literal.ours for literal in literals]
    negation = random.choice(["", "", "NOT "])
    if form == "BETWEEN":
        ours = f"{column.name} {negation}BETWEEN {' AND '.join(texts)}"
        return Condition(ours, f"{negation}({' AND '.join(parts)})")
    if form == "IN":
        ours = f"{column.name} {negation}IN ({', '.join(texts)})"
        return Condition(ours, f"{negation}({' OR '.join(parts)})")
    return Condition(f"{negation}{column.name} {form} {texts[0]}", f"{negation}({parts[0]})")


def _condition(random: Random, moments: Moments, columns: list[Column]) -> Condition:
    tests = [_test(random, moments, c) for c in random.choices(columns, k=random.choice([1, 1, 2]))]
    joint = random.choice([" AND ", " OR "])
    return Condition(joint.join(t.ours for t in tests), joint.join(t.sql for t in tests))


def _file(layout: str, columns: list[Column], weights: list[int]) -> bytes:
    if layout in ("arrow", "parquet"):
        arrays = {column.name: pa.array(column.cells, column.arrow_type) for column in columns}
        table = pa.table(arrays | {"weight": weights})
        if layout == "arrow":
            return tables.to_arrow_stream(table, 7)
        return tables.to_parquet(table, row_group_size=7)
    rows = [
        {column.name: column.texts[index] for column in columns} | {"weight": weight}
        for index, weight in enumerate(weights)
    ]
    return tables.to_csv(rows) if layout == "csv" else tables.to_json_lines(rows)


def _change(random: Random, lines: list[str], is_grouped: bool) -> tuple[list[str], list[str]]:
    """The CSV's lines with one thing changed, and the reasons that they must get."""
    if len(lines) == 1:
        return [*lines, "," * lines[0].count(",") + "1"], ["unexpected_group"]
    at = random.randrange(1, len(lines))
    change = random.choice(["value", "drop", "repeat", "shift", "shift"]) if is_grouped else "value"
    if change == "drop":
        return replaced(lines, at), ["missing_group"]
    if change == "repeat":
        return [*lines, lines[at]], ["duplicate_group"]
    if change == "shift" and _CLOCK.search(lines[at]):
        shifted = _CLOCK.sub(lambda m: f"{m[1]}{(m[2] or '.'):0<9}1", lines[at], count=1)
        return replaced(lines, at, shifted), ["unexpected_group", "missing_group"]
    rest, _, count = lines[at].rpartition(",")
    return replaced(lines, at, f"{rest},{int(count) + 1}"), ["value_mismatch"]


def typed_case(random: Random) -> Case:
    moments = Moments(random)
    layout = random.choice(["arrow", "parquet", "csv", "json_lines"])
    # A sum of these tells which rows were kept.
    weights = [2**index for index in range(random.choice([1, 8, 30, 60]))]
    columns = random_columns(random, moments, layout in ("arrow", "parquet"), len(weights))
    keys = random.sample([c for c in columns if c.can_be_key], random.choice([0, 1, 1, 2]))
    condition = _condition(random, moments, columns)
    counted = random.choice([c for c in columns if c.can_be_key or moments.zone])
    aggregates = ["sum(weight)", f"count(DISTINCT {counted.name})", "count(*)"]
    named = [f"{aggregate} AS v{index}" for index, aggregate in enumerate(aggregates)]

    by_value = [
        each.replace(f" {counted.name})", f" {counted.name}::{counted.sql_type})") for each in named
    ]
    arrays = ", ".join([*(column.sql_cells() for column in columns), f"ARRAY{weights}"])
    source = f"unnest({arrays}) AS t({', '.join(column.name for column in columns)}, weight)"
    query = (
        f"SELECT {', '.join([*(key.sql_key() for key in keys), *by_value])} FROM {source} "
        f"WHERE {condition.sql} GROUP BY {', '.join(f't.{key.name}' for key in keys) or '()'}"
    )
    script = f"SET TIME ZONE '{moments.zone or 'UTC'}'; COPY ({query}) TO STDOUT CSV HEADER"
    table = _file(layout, columns, weights)
    # The last weight is all but the sum of the others.
    options = {"where": condition.ours, "total_row": "keep"}
    options |= {"time_zone": moments.zone} if moments.zone else {}

    def call(lines: list[str], expected: Json) -> Call:
        if keys:
            question = options | {"group_by": [key.name for key in keys], "aggregates": named}
            claimed = "\n".join(lines).encode()
        else:
            values = zip(aggregates, lines[1].split(","), strict=True)
            question = options | {"claims": [f"{a} = {value or 'null'}" for a, value in values]}
            claimed = None
        send = partial(stream, question=question, table=table, layout=layout, claimed=claimed)
        return Call({"question": question, "layout": layout, "claimed": lines}, expected, send)

    def calls(output: str) -> tuple[Call, Call]:
        matched = sum(int(row["v2"]) for row in csv.DictReader(io.StringIO(output)))
        counts = {"rows_read": len(weights), "rows_matched": matched}
        changed, reasons = _change(random, output.splitlines(), bool(keys))
        wrong = {"valid": False, "discrepancies": [{"reason": reason} for reason in reasons]}
        return (
            call(output.splitlines(), counts | {"valid": True, "discrepancies": []}),
            call(changed, counts | wrong),
        )

    return Case(script, calls, is_script=True)
