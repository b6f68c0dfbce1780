"""Ordinary jobs that take quadratic time if they are done in the plainest way."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import duckdb

from tests.bench.audits import Command
from tests.bench.measure import Figure, medians
from tests.bench.queries import ORDERS, beside, except_both_ways, fetch, query, saved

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


def wide(folder: Path, rounds: int) -> Figure:
    cells = ", ".join(f"hash(i, {n}) % 1000 AS c{n}" for n in range(1000))
    path = saved(folder / "cliff-wide.csv", f"SELECT {cells} FROM range(100) t (i)")
    ours = query("SELECT sum(c7) AS n FROM wide", {"wide": path}, folder / "cliff-wide-sum.csv")
    peer = partial(fetch, f"SELECT sum(c7) FROM '{path}'")
    return beside("100 rows of 1,000 columns", ours, rounds, 5, peer)


def many_checks(folder: Path, rounds: int) -> Figure:
    """DuckDB loads the file once."""
    path = saved(folder / "cliff-orders.csv", ORDERS.format(rows=1_000_000, customers=1000))
    shapes = (
        "SELECT sum(amount) FROM orders WHERE customer = {}",
        "SELECT count(*) FROM orders WHERE region = 'r3' AND amount > {}",
        "SELECT max(amount) FROM orders WHERE day >= DATE '2024-01-01' + {}",
        "SELECT max(n) FROM (SELECT count(*) AS n FROM orders WHERE id > {} GROUP BY region) t",
    )
    queries = [shapes[n % len(shapes)].format(n) for n in range(200)]

    def peer() -> list[str]:
        with duckdb.connect() as own:
            types = "types = {'amount': 'DECIMAL(9, 2)'}"
            own.sql(f"CREATE TABLE orders AS FROM read_csv('{path}', {types})")
            return [str(own.sql(sql).fetchall()[0][0]) for sql in queries]

    checks = [
        {"name": str(n), "sql": queries[n], "values": value} for n, value in enumerate(peer())
    ]
    file = folder / "cliff-checks.yaml"
    file.write_text(json.dumps({"version": 1, "tables": {"orders": path.name}, "checks": checks}))
    ours = Command("check", str(file))
    return beside("200 checks on a million rows of CSV", ours, rounds, 5, peer)


def wrong_numbers(folder: Path, rounds: int) -> Iterator[Figure]:
    def pair(rows: int) -> tuple[Path, Path]:
        # Numbers of 17 digits, and no row in both tables.
        cells = (
            "SELECT hash(i, {0}) % 100000 / 7 AS a, hash(i, {0}, 1) % 100000 / 7 + {0} / 1e3 AS b"
        )
        one, other = (
            saved(
                folder / f"cliff-numbers-{rows}-{n}.csv",
                f"{cells.format(n)} FROM range({rows}) t (i)",
            )
            for n in (1, 2)
        )
        return one, other

    def check(rows: int) -> Command:
        one, other = pair(rows)
        flags = f"--table=t={one}", f"--claimed={other}", "--tolerance=1e-3"
        return Command("query", "SELECT a, b FROM t", *flags, holds=False)

    one, other = pair(10**6)
    peer = partial(except_both_ways, f"FROM '{one}'", other, 2 * 10**6)
    small, large = check(10**5), check(10**6)
    took = medians(rounds, small=small.run, large=large.run, peer=peer)
    work = "a million wrong rows of numbers, under a tolerance"
    yield Figure(work, took["large"], "DuckDB, with none", took["peer"], 5)
    yield Figure("the same", took["large"], "100,000", took["small"], 12)


def measure(folder: Path, rounds: int) -> Iterator[Figure]:
    for cliff in CLIFFS:
        tables = tables_for(cliff.sql, folder, cliff.orders)
        ours = query(cliff.sql, tables, folder / f"cliff-{cliff.name}.csv")
        yield beside(cliff.work, ours, rounds, 5, partial(fetch, cliff.sql))
    yield exists(folder, rounds)
    yield wide(folder, rounds)
    yield many_checks(folder, rounds)
    yield from wrong_numbers(folder, rounds)
