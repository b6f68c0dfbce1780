"""Holds table-query-check to each engine's results of seeded random queries, in its dialect.

Each result must hold, with the planner's rewrites and without them, and a spoilt one must not.
"""

import argparse
import json
import os
import signal
import sqlite3  # noqa: F401  It needs a newer C++ library than the one that pyarrow would load.
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from datetime import date, datetime
from decimal import Decimal
from functools import partial
from itertools import batched
from pathlib import Path
from random import Random
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from tests.postgres import database, engines, styles
from tests.postgres.engines import Engine, Rows, Tables
from tests.postgres.selects import COLUMNS, TABLES, random_select
from tests.postgres.styles import Style
from tests.query.functions import CASES as FUNCTIONS
from tests.support.programs import BIN, run

QUERIES_PER_TABLE_SET = 100
MAX_REPORTS = 5
# The share that must get a verdict, so that refusing everything cannot pass.
LEAST_DECIDED = 0.95

VALUES: dict[str, list[Any]] = {
    "int": [0, 1, 1, 2, 2, 3, 10, -1],
    "num": [Decimal(text) for text in ("0.50", "1.25", "1.25", "-2.00", "10.75", "0.00")],
    "text": ["ash", "ash", "Elm", "oak", "a_h", "bay leaf"],
    "date": [date(2024, 1, 31), date(2024, 2, 29), date(2024, 2, 29), date(2025, 1, 1)],
    "stamp": [datetime(2024, 1, 31), datetime(2024, 2, 29, 12, 30), datetime(2023, 12, 31, 23, 59)],
}
TYPES = {
    "int": pa.int32(),
    "num": pa.decimal128(9, 2),
    "text": pa.string(),
    "date": pa.date32(),
    "stamp": pa.timestamp("us"),
}
# Values that no query has in its result.
FOREIGN = {"int": "98765.5", "num": "98765.5", "text": "§", "date": "1066-10-14"}

# The test of the test: the engine is given the query with this edit, and must be found to disagree.
CONTROLS = [
    ("LEFT JOIN", "INNER JOIN"),
    (" NULLS FIRST", " NULLS LAST"),
    ("EXCEPT ALL", "EXCEPT"),
    (" rank()", " dense_rank()"),
    (" ALL (", " ANY ("),
    ("ROWS WITH TIES", "ROWS ONLY"),
]


def random_tables(random: Random) -> Tables:
    def row() -> list[Any]:
        return [
            None if random.random() < 0.2 and column != "a" else random.choice(VALUES[kind])
            for column, kind in COLUMNS.items()
        ]

    return {
        name: [row() for _ in range(random.choice([0, 1, 3, 4, 5, 6, 7, 8, 8]))] for name in TABLES
    }


def write(rows: list[list[Any]], path: Path, style: Style) -> Path:
    if path.suffix == ".csv":
        path.write_text(engines.as_csv(rows))
        return path
    schema = pa.schema([(column, TYPES[kind]) for column, kind in COLUMNS.items()])
    table = pa.Table.from_pylist([dict(zip(COLUMNS, row, strict=True)) for row in rows], schema)
    if style is styles.SQLITE:
        table = table.set_column(2, "n", table["n"].cast(pa.float64()))
    pq.write_table(table, path, 3)
    return path


def spoilt(random: Random, rows: Rows, kinds: list[str]) -> Rows:
    if not rows:
        return [[None] * len(kinds)]
    at, column = random.randrange(len(rows)), random.randrange(len(kinds))
    changed = [*rows[at]]
    changed[column] = FOREIGN.get(kinds[column], FOREIGN["date"])
    return [*rows[:at], *random.choice([[], [rows[at]] * 2, [changed]]), *rows[at + 1 :]]


def request(sql: str, rows: Rows, style: Style) -> str:
    claimed = [{f"c{i}": cell for i, cell in enumerate(row)} for row in rows]
    question = {"sql": sql, "tolerance": "1e-12", "max_discrepancies": 0}
    question |= {"dialect": style.dialect} if style.dialect else {}
    return json.dumps({"question": question, "claimed_rows": claimed}) + "\n"


def outcome_of(replies: list[dict[str, Any]], suffix: str) -> str:
    """`replies` are for the right claim and then the spoilt one, each with rewrites and without."""
    allowed = {"open_choice"} | ({"ambiguous_input"} if suffix == "csv" else set())
    for right, wrong in zip(replies[:2], replies[2:], strict=True):
        if right.get("cause") in allowed:
            return f"refused as {right['cause']}"
        if not right.get("valid") or wrong.get("valid", wrong.get("cause") not in allowed):
            return "failed"
    return "decided"


def outcomes(
    engine: Engine, style: Style, seeds: range, edit: tuple[str, str] = ("", "")
) -> Iterator[tuple[str, str]]:
    """What became of each query, and a report on it."""
    for table_seed, batch in enumerate(
        batched(seeds, QUERIES_PER_TABLE_SET), seeds[0] // QUERIES_PER_TABLE_SET
    ):
        suffix = "csv" if table_seed % 3 == 0 else "parquet"
        queries = {seed: random_select(Random(seed), style) for seed in batch}
        queries = {seed: query for seed, query in queries.items() if edit[0] in query[0]}
        tables = random_tables(Random(table_seed))
        lines: dict[int, str] = {}
        with tempfile.TemporaryDirectory() as folder:
            files = [
                write(rows, Path(folder, f"{name}.{suffix}"), style)
                for name, rows in tables.items()
            ]
            results = engine(tables, files, [sql.replace(*edit) for sql, _ in queries.values()])
            for (seed, (sql, kinds)), rows in zip(queries.items(), results, strict=True):
                if rows is None:
                    yield "refused by the engine", sql
                    continue
                width = len(rows[0]) if rows else len(kinds) + (f" AS c{len(kinds)} FROM" in sql)
                wrong = spoilt(Random(seed), rows, kinds + ["num"] * (width - len(kinds)))
                lines[seed] = request(sql, rows, style) + request(sql, wrong, style)
            judged = run(
                BIN / "tests/postgres/judge", *files, stdin="".join(lines.values()).encode()
            )
        replies = [json.loads(line) for line in judged.stdout.splitlines()]
        assert judged.returncode == 0, (
            f"seed {list(lines)[len(replies) // 4]}: {judged.stderr.decode()}"
        )
        for (seed, pair), four in zip(lines.items(), batched(replies, 4), strict=True):
            yield outcome_of(list(four), suffix), f"seed {seed}, {suffix}\n{pair}{four}"


def check_functions(postgres: database.Database) -> None:
    """The values that our own functions are tested against are PostgreSQL's."""
    cases = [(sql, value) for sql, arrow, value in FUNCTIONS if arrow == "=>"]
    printed = postgres.ask([f"SELECT coalesce(({sql})::text, 'null')" for sql, _ in cases])
    for (sql, value), text in zip(cases, printed, strict=True):
        assert value in (text, text.rstrip("0").rstrip(".")), f"{sql} is {text}"


def agrees(engine: Engine, style: Style, seeds: range) -> bool:
    counts: Counter[str] = Counter()
    for outcome, report in outcomes(engine, style, seeds):
        counts[outcome] += 1
        if outcome == "failed" and counts[outcome] <= MAX_REPORTS:
            print(report, flush=True)
    print(f"{style.dialect or 'no dialect'}, {len(seeds)} queries: {dict(counts.most_common())}")
    if counts["failed"] or counts["decided"] < LEAST_DECIDED * len(seeds):
        return False
    edits = CONTROLS if style is styles.USUAL else CONTROLS[:2]
    missed = [
        edit
        for edit in edits
        if all(outcome != "failed" for outcome, _ in outcomes(engine, style, range(5000), edit))
    ]
    print(f"{len(edits) - len(missed)} of {len(edits)} mistakes planted in the SQL were caught")
    return not missed


def main() -> int:
    parser = argparse.ArgumentParser(prog="tests/postgres/run queries", description=__doc__)
    parser.add_argument(
        "count", nargs="?", type=int, default=1500, help="of queries for each (1500)"
    )
    parser.add_argument("first_seed", nargs="?", type=int, default=0, help="to replay a query (0)")
    parser.add_argument("--dialect", choices=["none", "postgres", "duckdb", "sqlite"], help="(all)")
    arguments = parser.parse_args()
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.count)
    with database.start(Path(os.environ["POSTGRES_PREFIX"])) as postgres:
        check_functions(postgres)
        on_postgres = partial(engines.on_postgres, postgres)
        pairs: list[tuple[Engine, Style]] = [
            (on_postgres, styles.USUAL),
            (on_postgres, styles.POSTGRES),
            (engines.on_duckdb, styles.DUCKDB),
            (engines.on_sqlite, styles.SQLITE),
        ]
        return sum(
            not agrees(engine, style, seeds)
            for engine, style in pairs
            if arguments.dialect in (None, style.dialect or "none")
        )


if __name__ == "__main__":
    sys.exit(main())
