"""Holds table-query-check to PostgreSQL's results of seeded random queries.

Each result must hold, with the planner's rewrites and without them, and a spoilt one must not.
"""

import argparse
import csv
import io
import json
import os
import signal
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from datetime import date, datetime
from decimal import Decimal
from itertools import batched
from pathlib import Path
from random import Random
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from tests.postgres import database
from tests.postgres.selects import COLUMNS, TABLES, random_select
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
    "int": ("int", pa.int32()),
    "num": ("numeric(9, 2)", pa.decimal128(9, 2)),
    "text": ("text", pa.string()),
    "date": ("date", pa.date32()),
    "stamp": ("timestamp", pa.timestamp("us")),
}
# Values that no query has in its result.
FOREIGN = {"int": "98765.5", "num": "98765.5", "text": "§", "date": "1066-10-14"}

# The test of the test: PostgreSQL is given the query with this edit, and must be found to disagree.
CONTROLS = [
    ("LEFT JOIN", "INNER JOIN"),
    (" NULLS FIRST", " NULLS LAST"),
    ("EXCEPT ALL", "EXCEPT"),
    (" rank()", " dense_rank()"),
    (" ALL (", " ANY ("),
    ("ROWS WITH TIES", "ROWS ONLY"),
]

type Rows = list[list[str | None]]


def make_tables(random: Random, folder: Path, suffix: str) -> str:
    """Writes the files, and gives the SQL that makes the same tables."""
    script = []
    for name in TABLES:
        rows = [
            [
                None if random.random() < 0.2 and column != "a" else random.choice(VALUES[kind])
                for column, kind in COLUMNS.items()
            ]
            for _ in range(random.choice([0, 1, 3, 4, 5, 6, 7, 8, 8]))
        ]
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows([COLUMNS, *rows])
        if suffix == "csv":
            (folder / f"{name}.csv").write_text(text.getvalue())
        else:
            schema = pa.schema([(column, TYPES[kind][1]) for column, kind in COLUMNS.items()])
            records = [dict(zip(COLUMNS, row, strict=True)) for row in rows]
            pq.write_table(pa.Table.from_pylist(records, schema), folder / f"{name}.parquet", 3)
        columns = ", ".join(f"{column} {TYPES[kind][0]}" for column, kind in COLUMNS.items())
        script.append(f"CREATE TEMP TABLE {name} ({columns});")
        script.append(f"COPY {name} FROM STDIN (FORMAT csv, HEADER);\n{text.getvalue()}\\.")
    return "\n".join(script) + "\nANALYZE t1, t2, t3"


def spoilt(random: Random, rows: Rows, kinds: list[str]) -> Rows:
    if not rows:
        return [[None] * len(kinds)]
    at, column = random.randrange(len(rows)), random.randrange(len(kinds))
    changed = [*rows[at]]
    changed[column] = FOREIGN.get(kinds[column], FOREIGN["date"])
    return [*rows[:at], *random.choice([[], [rows[at]] * 2, [changed]]), *rows[at + 1 :]]


def request(sql: str, rows: Rows) -> str:
    claimed = [{f"c{i}": cell for i, cell in enumerate(row)} for row in rows]
    question = {"sql": sql, "tolerance": "1e-12", "max_discrepancies": 0}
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
    postgres: database.Database, seeds: range, edit: tuple[str, str] = ("", "")
) -> Iterator[tuple[str, str]]:
    """What became of each query, and a report on it."""
    for number, batch in enumerate(batched(seeds, QUERIES_PER_TABLE_SET)):
        table_seed = seeds[0] // QUERIES_PER_TABLE_SET + number
        suffix = "csv" if table_seed % 3 == 0 else "parquet"
        queries = [random_select(Random(seed)) for seed in batch]
        copies = [
            f"COPY ({sql.replace(*edit)}) TO STDOUT (FORMAT csv, NULL '?')" for sql, _ in queries
        ]
        with tempfile.TemporaryDirectory() as folder:
            _, *outputs = postgres.outputs(
                [make_tables(Random(table_seed), Path(folder), suffix), *copies]
            )
            lines = []
            for seed, (sql, kinds), output in zip(batch, queries, outputs, strict=True):
                rows = [
                    [None if c == "?" else c for c in row or [""]]
                    for row in csv.reader(output.splitlines())
                ]
                width = len(rows[0]) if rows else len(kinds) + (f" AS c{len(kinds)} FROM" in sql)
                wrong = spoilt(Random(seed), rows, kinds + ["num"] * (width - len(kinds)))
                lines += [request(sql, rows), request(sql, wrong)]
            paths = [f"{folder}/{name}.{suffix}" for name in TABLES]
            judged = run(BIN / "tests/postgres/judge", *paths, stdin="".join(lines).encode())
        replies = [json.loads(line) for line in judged.stdout.splitlines()]
        assert judged.returncode == 0, f"seed {batch[len(replies) // 4]}: {judged.stderr.decode()}"
        for seed, pair, four in zip(batch, batched(lines, 2), batched(replies, 4), strict=True):
            yield outcome_of(list(four), suffix), f"seed {seed}, {suffix}\n{''.join(pair)}{four}"


def check_functions(postgres: database.Database) -> None:
    """The values that our own functions are tested against are PostgreSQL's."""
    cases = [(sql, value) for sql, arrow, value in FUNCTIONS if arrow == "=>"]
    printed = postgres.ask([f"SELECT coalesce(({sql})::text, 'null')" for sql, _ in cases])
    for (sql, value), text in zip(cases, printed, strict=True):
        assert value in (text, text.rstrip("0").rstrip(".")), f"{sql} is {text}"


def main() -> int:
    parser = argparse.ArgumentParser(prog="tests/postgres/run queries", description=__doc__)
    parser.add_argument("count", nargs="?", type=int, default=3000, help="of queries (3000)")
    parser.add_argument("first_seed", nargs="?", type=int, default=0, help="to replay a query (0)")
    arguments = parser.parse_args()
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.count)
    counts: Counter[str] = Counter()
    with database.start(Path(os.environ["POSTGRES_PREFIX"])) as postgres:
        check_functions(postgres)
        for outcome, report in outcomes(postgres, seeds):
            counts[outcome] += 1
            if outcome == "failed" and counts[outcome] <= MAX_REPORTS:
                print(report, flush=True)
        print(f"{len(seeds)} queries: {dict(counts.most_common())}")
        if counts["failed"] or counts["decided"] < LEAST_DECIDED * len(seeds):
            return 1
        missed = [
            edit
            for edit in CONTROLS
            if all(outcome != "failed" for outcome, _ in outcomes(postgres, range(3000), edit))
        ]
    print(
        f"{len(CONTROLS) - len(missed)} of {len(CONTROLS)} mistakes planted in the SQL were caught"
    )
    return len(missed)


if __name__ == "__main__":
    sys.exit(main())
