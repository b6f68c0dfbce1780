"""`tablecheck query` and `diff`, as whole processes, beside peers that are already loaded."""

import json
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import duckdb

from tests.bench.audits import Command, write_once
from tests.bench.measure import Figure, medians, ms, require

ORDERS = """SELECT i AS id, (hash(i) % {customers})::BIGINT AS customer, 'r' || i % 7 AS region,
    (hash(i, 1) % 100000 / 100)::DECIMAL(9, 2) AS amount, DATE '2024-01-01' + (i % 700)::INT AS day
    FROM range({rows}) t (i)"""
SEMI_JOIN = "SELECT id, amount FROM orders WHERE customer IN (SELECT customer FROM chosen)"
JOIN = "SELECT tier, sum(amount) AS total FROM orders JOIN chosen USING (customer) GROUP BY tier"


def saved(path: Path, sql: str) -> Path:
    form = path.suffix.removeprefix(".")
    write_once(path, lambda to: duckdb.sql(f"COPY ({sql}) TO '{to}' (FORMAT {form})"))
    return path


def query(sql: str, tables: dict[str, Path], claimed: Path, *flags: str) -> Command:
    """DuckDB is given the same tables, and its result is the claim."""
    for name, path in tables.items():
        duckdb.sql(f"CREATE OR REPLACE VIEW {name} AS FROM '{path}'")
    named = [f"--table={name}={path}" for name, path in tables.items()]
    return Command("query", *named, f"--claimed={saved(claimed, sql)}", *flags, "--", sql)


def except_both_ways(sql: str, claimed: Path, unmatched: int = 0) -> None:
    found = duckdb.sql(
        f"""WITH a AS MATERIALIZED ({sql}), b AS MATERIALIZED (FROM '{claimed}')
        SELECT count(*) FROM ((FROM a EXCEPT ALL FROM b) UNION ALL (FROM b EXCEPT ALL FROM a))"""
    )
    require(found.fetchall() == [(unmatched,)], f"DuckDB disagrees with {claimed}")


def fetch(sql: str) -> None:
    duckdb.sql(sql).to_arrow_table()


def beside(
    work: str, ours: Command, rounds: int, limit: float | None, peer: Callable[[], object]
) -> Figure:
    took = medians(rounds, ours=ours.run, peer=peer)
    return Figure(work, took["ours"], "DuckDB", took["peer"], limit, f"{ours.peak_mib():.0f} MiB")


@dataclass(frozen=True)
class Suite:
    name: str
    generator: tuple[str, ...]
    mean_limit: float
    worst_limit: float
    max_rounds: int | None = None

    @property
    def folder(self) -> str:
        return self.name.lower().replace("-", "")


SUITES = (
    Suite("TPC-H", ("tpchgen-cli",), 1.25, 3),
    Suite("TPC-DS", ("tpcgen-cli", "tpcds"), 1.5, 5, max_rounds=1),
)


def tpc(suite: Suite, folder: Path, queries: Path, rounds: int) -> Iterator[Figure]:
    data = folder / suite.folder
    program, *arguments = suite.generator
    generate = [str(Path(sys.executable).with_name(program)), *arguments, "parquet", "-s1", "-o"]
    write_once(data, lambda to: subprocess.run([*generate, to], check=True))
    # Which rows a LIMIT keeps depends on the order of nulls, and ours is PostgreSQL's.
    duckdb.sql("SET default_null_order = 'nulls_last_on_asc_first_on_desc'")
    figures = []
    cases = (queries / f"{suite.folder}-sf1/cases.jsonl").read_text().splitlines()
    for number, case in enumerate(map(json.loads, cases), start=1):
        tables = {name: data / Path(file).name for name, file in case["tables"].items()}
        # DuckDB's averages and quotients are floats.
        ours = query(case["sql"], tables, data / f"{case['id']}.csv", "--tolerance=1e-9")
        ours.run()
        took = medians(suite.max_rounds or rounds, ours=ours.run, peer=partial(fetch, case["sql"]))
        figures.append(Figure(f"Q{number}", took["ours"], "DuckDB", took["peer"]))
    duckdb.sql("RESET default_null_order")
    mean = statistics.geometric_mean
    seconds = mean(each.seconds for each in figures), mean(each.beside_seconds for each in figures)
    work = f"{suite.name}, geometric mean"
    yield Figure(work, seconds[0], "DuckDB", seconds[1], suite.mean_limit)
    best, *_, worst = sorted(figures, key=lambda each: each.ratio)
    yield replace(worst, work=f"{suite.name}, worst", limit=suite.worst_limit, remark=worst.work)
    yield replace(best, work=f"{suite.name}, best", remark=best.work)


def shop(folder: Path, rows: int) -> dict[str, Path]:
    """One customer is chosen for each ten orders, and a quarter of the orders have one."""
    chosen = (
        f"SELECT i * 4 AS customer, i % 10 AS tier FROM range({rows // 10}) t (i) ORDER BY hash(i)"
    )
    return {
        "orders": saved(
            folder / f"shop-{rows}.parquet", ORDERS.format(rows=rows, customers=rows * 2 // 5)
        ),
        "chosen": saved(folder / f"chosen-{rows}.parquet", chosen),
    }


def joins(folder: Path, rounds: int) -> Iterator[Figure]:
    claimed = folder / "semi.parquet"
    ours = query(SEMI_JOIN, shop(folder, 10**7), claimed)
    yield beside(
        "a semi join, claimed as rows",
        ours,
        rounds,
        2,
        partial(except_both_ways, SEMI_JOIN, claimed),
    )
    chosen = shop(folder, 10**6)["chosen"]
    small, large = (
        query(JOIN, shop(folder, rows) | {"chosen": chosen}, folder / f"join-{rows}.csv")
        for rows in (10**6, 10**7)
    )
    took = medians(rounds, small=small.run, large=large.run)
    remark = f"{large.peak_mib():.0f} MiB, beside {small.peak_mib():.0f}"
    yield Figure(
        "a join, at ten times the rows", took["large"], "1 million", took["small"], 12, remark
    )


def ratios(folder: Path, rounds: int) -> Iterator[Figure]:
    sales = """SELECT i AS id, (hash(i) % 100000 / 100)::DECIMAL(9, 2) AS amount,
        (0.5 + hash(i, 1) % 1000000 / 1e6)::DECIMAL(9, 6) AS rate FROM range(1000000) t (i)"""
    moving = "SELECT id, avg(amount / rate) OVER (ORDER BY id ROWS 6 PRECEDING) AS mean FROM sales"
    for suffix, form in (".parquet", "Parquet"), (".csv", "CSV"):
        tables = {"sales": saved(folder / f"sales{suffix}", sales)}
        for name, work, sql in (
            ("mean", "an average of ratios", "SELECT avg(amount / rate) AS mean FROM sales"),
            ("moving", "their moving average, claimed as rows", moving),
            ("peak", "the greatest of those", f"SELECT max(mean) AS peak FROM ({moving})"),
        ):
            ours = query(sql, tables, folder / f"sales-{name}{suffix}", "--tolerance=1e-9")
            yield beside(f"{form}, {work}", ours, rounds, 5, partial(fetch, sql))


def datacompy_seconds(one: Path, other: Path) -> float:
    python = subprocess.check_output(["bazel/env", "datacompy"], text=True).strip() + "/bin/python"
    command = [python, "-m", "tests.bench.datacompy_peer", str(one), str(other)]
    return statistics.median(float(subprocess.check_output(command)) for _ in range(3))


def diffs(folder: Path, rounds: int) -> Iterator[Figure]:
    rows = ORDERS.format(rows=5_000_000, customers=100_000)
    for suffix, form in (".parquet", "Parquet"), (".csv", "CSV"):
        one = saved(folder / f"diff-a{suffix}", rows)
        other = saved(folder / f"diff-b{suffix}", f"{rows} ORDER BY hash(i, 2)")
        ours = Command("diff", str(one), str(other), "--key=id")
        peer = partial(except_both_ways, f"FROM '{one}'", other)
        figure = beside(f"diff of {form}", ours, rounds, None, peer)
        yield replace(
            figure, remark=f"{figure.remark}; datacompy {ms(datacompy_seconds(one, other))}"
        )


def damaged_diffs(folder: Path, rounds: int) -> Iterator[Figure]:
    """No key is given, so each time includes finding one, and the summary."""
    count = 1_000_000
    rows = ORDERS.format(rows=count, customers=100_000)
    flagged = f"SELECT *, if(id % 3 = 0, 't', 'f') AS paid FROM ({rows})"
    for name, work, sql in (
        ("plain", "diff, a column differs in every row", rows),
        ("flagged", "the same, with a column of t and f", flagged),
    ):
        one = saved(folder / f"diff-{name}-a.csv", sql)
        damaged = f"SELECT * REPLACE (amount + 1 AS amount) FROM ({sql}) ORDER BY hash(id, 2)"
        other = saved(folder / f"diff-{name}-b.csv", damaged)
        ours = Command("diff", str(one), str(other), holds=False)
        peer = partial(except_both_ways, f"FROM '{one}'", other, 2 * count)
        yield beside(work, ours, rounds, 2, peer)


def measure(folder: Path, queries: Path | None, rounds: int) -> Iterator[Figure]:
    if queries:
        for suite in SUITES:
            yield from tpc(suite, folder, queries, rounds)
    else:
        print("TPC-H and TPC-DS are left out, since --queries was not given", file=sys.stderr)
    yield from joins(folder, rounds)
    yield from ratios(folder, rounds)
    yield from diffs(folder, rounds)
    yield from damaged_diffs(folder, rounds)
