"""Ordinary queries that take quadratic time if every pair of rows is tried."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from tests.bench.measure import Figure
from tests.bench.queries import ORDERS, beside, fetch, query, saved

BANDS = """SELECT i::DECIMAL(9, 2) AS lo, (i + 0.99)::DECIMAL(9, 2) AS hi, i % 17 AS fee
    FROM range(1000) t (i) ORDER BY hash(i)"""
RETURNS = "SELECT (hash(i) % 1000)::BIGINT AS customer, i * 2 AS id FROM range(100000) t (i)"
# The work, its rows of orders, and its query.
CLIFFS = {
    "between": (
        "a BETWEEN join, 1.1 million rows to 1,000",
        1_100_000,
        "SELECT sum(fee) AS n FROM orders JOIN bands ON amount BETWEEN lo AND hi",
    ),
    "not-in": (
        "NOT IN of two columns, 100,000 rows",
        100_000,
        """SELECT count(*) AS n FROM orders
        WHERE (customer, id) NOT IN (SELECT customer, id FROM returns)""",
    ),
    "exists": (
        "EXISTS with = and <>, a million rows",
        1_000_000,
        """SELECT count(*) AS n FROM orders o
        WHERE EXISTS (SELECT 1 FROM orders p WHERE p.customer = o.customer AND p.id <> o.id)""",
    ),
    "nearest": (
        "a subquery with ORDER BY and LIMIT 1, 100,000 rows by 1,000",
        100_000,
        """SELECT sum((SELECT fee FROM bands WHERE lo <= amount ORDER BY lo DESC LIMIT 1)) AS n
        FROM orders""",
    ),
}


def measure(folder: Path, rounds: int) -> Iterator[Figure]:
    for name, (work, rows, sql) in CLIFFS.items():
        orders = ORDERS.format(rows=rows, customers=1000)
        tables = {"orders": saved(folder / f"cliff-orders-{rows}.parquet", orders)} | {
            other: saved(folder / f"cliff-{other}.parquet", made)
            for other, made in (("bands", BANDS), ("returns", RETURNS))
            if other in sql
        }
        ours = query(sql, tables, folder / f"cliff-{name}.csv")
        yield beside(work, ours, rounds, 5, partial(fetch, sql))
