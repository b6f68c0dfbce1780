"""Ordinary queries that take quadratic time if every pair of rows is tried."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from tests.bench.measure import Figure
from tests.bench.queries import ORDERS, beside, fetch, query, saved

TABLES = {
    "bands": """SELECT i::DECIMAL(9, 2) AS lo, (i + 0.99)::DECIMAL(9, 2) AS hi, i % 17 AS fee
        FROM range(1000) t (i) ORDER BY hash(i)""",
    "returns": ORDERS.format(rows=200_000, customers=250_000) + " WHERE i % 2 = 0",
}
EXISTS = """SELECT count(*) AS n FROM orders o
    WHERE EXISTS (SELECT 1 FROM orders p WHERE p.{0} = o.{0} AND p.id <> o.id)"""


@dataclass(frozen=True)
class Cliff:
    name: str
    work: str
    orders: int
    sql: str


CLIFFS = (
    Cliff(
        "between",
        "a BETWEEN join, 1.1 million rows to 1,000",
        1_100_000,
        "SELECT sum(fee) AS n FROM orders JOIN bands ON amount BETWEEN lo AND hi",
    ),
    Cliff(
        "not-in",
        "NOT IN of two columns, 100,000 rows",
        100_000,
        """SELECT count(*) AS n FROM orders
        WHERE (customer, id) NOT IN (SELECT customer, id FROM returns)""",
    ),
    Cliff(
        "nearest",
        "a subquery with ORDER BY and LIMIT 1, 100,000 rows by 1,000",
        100_000,
        """SELECT sum((SELECT fee FROM bands WHERE lo <= amount ORDER BY lo DESC LIMIT 1)) AS n
        FROM orders""",
    ),
)


def tables_for(sql: str, folder: Path, rows: int) -> dict[str, Path]:
    orders = ORDERS.format(rows=rows, customers=250_000)
    return {"orders": saved(folder / f"cliff-orders-{rows}.parquet", orders)} | {
        name: saved(folder / f"cliff-{name}.parquet", made)
        for name, made in TABLES.items()
        if name in sql
    }


def exists(folder: Path, rounds: int) -> Figure:
    """DuckDB tries every pair, so it gets a key that four rows share. Ours has seven values."""
    rows, sql = 1_000_000, EXISTS.format("region")
    claimed = saved(folder / "cliff-exists.csv", f"SELECT {rows} AS n")
    ours = query(sql, tables_for(sql, folder, rows), claimed)
    peer = partial(fetch, EXISTS.format("customer"))
    figure = beside("EXISTS with = and <>, a million rows", ours, rounds, 5, peer)
    return replace(figure, beside="DuckDB, at four rows a key")


def measure(folder: Path, rounds: int) -> Iterator[Figure]:
    for cliff in CLIFFS:
        tables = tables_for(cliff.sql, folder, cliff.orders)
        ours = query(cliff.sql, tables, folder / f"cliff-{cliff.name}.csv")
        yield beside(cliff.work, ours, rounds, 5, partial(fetch, cliff.sql))
    yield exists(folder, rounds)
