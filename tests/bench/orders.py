"""The table, the claim about it, and how each peer computes that."""

from pathlib import Path

import duckdb
import polars as pl

from tests.bench.measure import require

_TYPES = {
    "id": "BIGINT",
    "region": "VARCHAR",
    "customer": "VARCHAR",
    "qty": "BIGINT",
    "amount": "DECIMAL(18,2)",
}
_SCHEMA = pl.Schema(
    {
        "id": pl.Int64(),
        "region": pl.String(),
        "customer": pl.String(),
        "qty": pl.Int64(),
        "amount": pl.Decimal(18, 2),
    }
)
_DUCKDB = duckdb.connect()


def orders(rows: int, customers: int = 1000) -> duckdb.DuckDBPyRelation:
    return _DUCKDB.sql(f"""
        SELECT i AS id,
               ['north', 'south', 'east', 'west', NULL][1 + (hash(i || 'r') % 5)::INT] AS region,
               'c' || hash(i || 'c') % {customers} AS customer,
               1 + (hash(i || 'q') % 50)::BIGINT AS qty,
               ((hash(i || 'a') % 100000)::BIGINT * 0.01)::DECIMAL(18,2) AS amount
        FROM range({rows}) AS numbers(i)""")


def with_duckdb(path: Path) -> pl.DataFrame:
    source = {
        ".csv": f"read_csv('{path}', header=true, auto_detect=false, columns={_TYPES})",
        ".json": f"read_json('{path}', format='array', columns={_TYPES})",
        ".parquet": f"read_parquet('{path}')",
    }[path.suffix]
    query = (
        f"SELECT customer, count(*) n, sum(amount) total, max(qty) most FROM {source} GROUP BY 1"
    )
    # As columns: building Python objects is no part of the work.
    answer: pl.DataFrame = _DUCKDB.sql(query).pl()
    return answer


def with_polars(path: Path) -> pl.DataFrame:
    if path.suffix == ".csv":
        table = pl.scan_csv(path, schema=_SCHEMA)
    elif path.suffix == ".json":
        table = pl.read_json(path, schema=_SCHEMA).lazy()
    else:
        table = pl.scan_parquet(path)
    totals = table.group_by("customer").agg(
        n=pl.len(), total=pl.col("amount").sum(), most=pl.col("qty").max()
    )
    return totals.collect()


def agreed_answer(path: Path) -> pl.DataFrame:
    answer = with_duckdb(path).sort("customer")
    agree = answer.rows() == with_polars(path).sort("customer").rows()
    require(agree, f"DuckDB and Polars disagree about {path.name}")
    return answer
