"""Tables that are read from PostgreSQL, beside its own COPY of the same columns to nowhere."""

import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from tests.bench.audits import Command
from tests.bench.measure import Figure, medians
from tests.postgres.database import start

ROWS = 10_000_000
ORDERS = f"""CREATE UNLOGGED TABLE orders AS SELECT i AS id, 'customer ' || i % 1000 AS customer,
    (i % 100000 / 100.0)::numeric(9, 2) AS amount, timestamp '2025-01-01' + i * interval '1s' AS at
    FROM generate_series(1, {ROWS}) i"""
# Each counts its columns, so all of them are read.
SHAPES = {
    "an integer": ["id"],
    "a numeric": ["amount"],
    "four columns": ["id", "customer", "amount", "at"],
}


def measure(rounds: int) -> Iterator[Figure]:
    prefix = subprocess.check_output(["tests/postgres/install"], text=True).strip()
    with start(Path(prefix)) as database:
        database.outputs([ORDERS, "VACUUM ANALYZE orders"])
        for name, columns in SHAPES.items():
            claims = [f'--claim=count("{column}") = {ROWS}' for column in columns]
            ours = Command("audit", f"{database.url()}#orders", *claims)
            copy = (
                f"\\o /dev/null\nCOPY (SELECT {', '.join(columns)} FROM orders) TO STDOUT;\n\\o\n"
            )
            took = medians(rounds, ours=ours.run, copy=partial(database.outputs, [copy]))
            work = f"10 million rows from PostgreSQL, {name}"
            yield Figure(
                work, took["ours"], "COPY", took["copy"], None, f"{ours.peak_mib():.0f} MiB"
            )
