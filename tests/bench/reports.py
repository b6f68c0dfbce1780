"""`tablecheck report`, which must find its queries, beside DuckDB, which is given them."""

import random
import subprocess
from collections.abc import Iterator
from pathlib import Path

import duckdb

from tests.bench.audits import Command
from tests.bench.measure import Figure, medians, require
from tests.bench.queries import fetch, saved
from tests.support.programs import CLIENT

SALES = """SELECT i AS id, DATE '2023-01-01' + (hash(i) % 730)::INT AS day,
    ['north', 'south', 'east', 'west', 'centre'][1 + (hash(i, 1) % 5)::INT] AS region,
    ['paid', 'paid', 'paid', 'open', 'void'][1 + (hash(i, 2) % 5)::INT] AS status,
    ['web', 'shop', 'phone'][1 + (hash(i, 3) % 3)::INT] AS channel,
    'product ' || chr(65 + (hash(i, 4) % 20)::INT) AS product, hash(i, 5) % 50000 AS customer_id,
    1 + hash(i, 6) % 9 AS quantity, (hash(i, 7) % 50000 / 100)::DECIMAL(9, 2) AS price,
    (hash(i, 8) % 4 / 20)::DECIMAL(3, 2) AS discount FROM range({rows}) t (i)"""
REVENUE = "sum(price * quantity * (1 - discount))::DECIMAL(18, 2)"
# With 120, 80, 60, 35 and 5 figures.
BLOCKS = [
    f"""PIVOT (SELECT strftime(day, '%Y-%m') AS Month, region, {REVENUE} AS x FROM sales
        WHERE status = 'paid' AND $ GROUP BY ALL) ON region USING first(x) ORDER BY 1""",
    f"""SELECT product, {REVENUE} AS Revenue, sum(quantity) AS Units, count(*) AS Count,
        count(DISTINCT customer_id) AS Customers FROM sales WHERE $ GROUP BY 1""",
    """PIVOT (SELECT product, channel, avg(price)::DECIMAL(9, 2) AS x FROM sales
        WHERE status <> 'void' AND $ GROUP BY ALL) ON channel USING first(x)""",
    """PIVOT (SELECT dayname(day) AS Day, region, count(*) AS x FROM sales WHERE $ GROUP BY ALL)
        ON region USING first(x)""",
    f"SELECT region, {REVENUE} AS Revenue FROM sales WHERE channel = 'web' AND $ GROUP BY 1",
]


def write_report(path: Path, queries: list[str], noise: float) -> Path:
    pick = random.Random(1)

    def shown(cell: object) -> str:
        if isinstance(cell, str) or not noise:
            return str(cell)
        return f"{float(str(cell)) * pick.uniform(1 - noise, 1 + noise):.2f}"

    lines = []
    for sql in queries:
        result = duckdb.sql(sql)
        rows = [result.columns, ["---"] * len(result.columns), *result.fetchall()]
        lines += ["| " + " | ".join(map(shown, row)) + " |" for row in rows] + [""]
    path.write_text("\n".join(lines))
    return path


def compare(folder: Path, rows: int, copies: int, suffix: str, noise: float, rounds: int) -> Figure:
    table = saved(folder / f"report-sales-{rows}{suffix}", SALES.format(rows=rows))
    # Floats would round some ties the wrong way.
    exact = "price::DECIMAL(9, 2) AS price, discount::DECIMAL(3, 2) AS discount"
    duckdb.sql(f"CREATE OR REPLACE VIEW sales AS SELECT * REPLACE ({exact}) FROM '{table}'")
    # Each further copy of the blocks has a term of its own in its filters.
    terms = ["true", *(f"quantity = {number}" for number in range(1, copies))]
    queries = [sql.replace("$", term) for term in terms for sql in BLOCKS]
    report = write_report(folder / "report.md", queries, noise)
    arguments = ["report", str(report), f"--table=sales={table}"]

    def find_nothing() -> None:
        done = subprocess.run([CLIENT, *arguments], capture_output=True, check=False)
        require(done.stdout.endswith(b"300 unchecked.\n"), "random figures were accounted for")

    def fetch_all() -> None:
        for sql in queries:
            fetch(sql)

    ours = Command(*arguments)
    took = medians(rounds, ours=find_nothing if noise else ours.run, peer=fetch_all)
    form = "CSV" if suffix == ".csv" else "Parquet"
    work = f"{300 * copies:,} {'random ' if noise else ''}figures, {rows:,} rows of {form}"
    return Figure(
        work,
        took["ours"],
        "DuckDB",
        took["peer"],
        None,
        "" if noise else f"{ours.peak_mib():.0f} MiB",
    )


def measure(folder: Path, rounds: int) -> Iterator[Figure]:
    yield compare(folder, 10**6, 1, ".csv", 0, rounds)
    yield compare(folder, 10**6, 1, ".parquet", 0, rounds)
    yield compare(folder, 10**6, 10, ".parquet", 0, 1)
    yield compare(folder, 10**7, 1, ".parquet", 0, 1)
    yield compare(folder, 10**6, 1, ".parquet", 0.1, 1)
