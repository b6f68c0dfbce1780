"""The table, the question about it, and how each peer answers that."""

import datetime as dt
import math
from dataclasses import dataclass
from pathlib import Path

import duckdb
import polars as pl

from tests.bench.measure import require

_POLARS_TYPES: dict[str, pl.DataType] = {
    "BIGINT": pl.Int64(),
    "DATE": pl.Date(),
    "DECIMAL(18,2)": pl.Decimal(18, 2),
    "DOUBLE": pl.Float64(),
    "VARCHAR": pl.String(),
}
_DUCKDB = duckdb.connect()

# How far a sum of doubles may stray, as a share of its size.
TOLERANCE = 1e-9


@dataclass(frozen=True)
class Orders:
    name: str
    rows: int = 10_000_000
    customers: int = 1000
    amount_type: str = "DECIMAL(18,2)"
    amount_factor: str = "0.01"
    has_day: bool = False
    has_quotes: bool = False

    def _columns(self) -> dict[str, tuple[str, str]]:
        """Each one's type, and its value in row `i`."""
        regions = "['north', 'south', 'east', 'west', NULL]"
        customer = f"'c' || hash(i || 'c') % {self.customers}"
        if self.has_quotes:
            regions = """['north, far', 'the "south"', 'east', 'west' || chr(10) || 'end', NULL]"""
            customer += " || ', Ltd'"
        columns = {
            "id": ("BIGINT", "i"),
            "region": ("VARCHAR", f"{regions}[1 + (hash(i || 'r') % 5)::INT]"),
            "customer": ("VARCHAR", customer),
            "qty": ("BIGINT", "1 + hash(i || 'q') % 50"),
            "amount": (
                self.amount_type,
                f"(hash(i || 'a') % 100000)::BIGINT * {self.amount_factor}",
            ),
        }
        if self.has_day:
            columns["day"] = ("DATE", "DATE '2024-01-01' + (hash(i || 'd') % 731)::INT")
        return columns

    def types(self) -> dict[str, str]:
        return {name: kind for name, (kind, _) in self._columns().items()}

    def relation(self) -> duckdb.DuckDBPyRelation:
        items = [f"({sql})::{kind} AS {name}" for name, (kind, sql) in self._columns().items()]
        return _DUCKDB.sql(f"SELECT {', '.join(items)} FROM range({self.rows}) AS numbers(i)")


@dataclass(frozen=True)
class Question:
    """`count(*)`, `sum(amount)` and `max(qty)` of each group."""

    orders: Orders
    keys: tuple[str, ...] = ("customer",)
    since: dt.date | None = None
    customers: tuple[str, ...] = ()

    def _where(self) -> str | None:
        if self.since:
            return f"day >= '{self.since}'"
        return f"customer IN {self.customers}" if self.customers else None

    def flags(self) -> list[str]:
        flags = [f"--group-by={key}" for key in self.keys]
        for aggregate in ("count(*) AS n", "sum(amount) AS total", "max(qty) AS most"):
            flags.append(f"--aggregate={aggregate}")
        if where := self._where():
            flags.append(f"--where={where}")
        if self.orders.amount_type == "DOUBLE":
            flags.append(f"--tolerance={TOLERANCE}")
        return flags

    def with_duckdb(self, path: Path) -> pl.DataFrame:
        types = self.orders.types()
        source = {
            ".csv": f"read_csv('{path}', header=true, auto_detect=false, columns={types})",
            ".json": f"read_json('{path}', format='array', columns={types})",
            ".parquet": f"read_parquet('{path}')",
        }[path.suffix]
        query = (
            f"SELECT {', '.join(self.keys)}, count(*) n, sum(amount) total, max(qty) most "
            f"FROM {source} WHERE {self._where() or 'true'} GROUP BY ALL"
        )
        # As columns: building Python objects is no part of the work.
        answer: pl.DataFrame = _DUCKDB.sql(query).pl()
        return answer

    def with_polars(self, path: Path) -> pl.DataFrame:
        schema = pl.Schema({name: _POLARS_TYPES[t] for name, t in self.orders.types().items()})
        if path.suffix == ".csv":
            table = pl.scan_csv(path, schema=schema)
        elif path.suffix == ".json":
            table = pl.read_json(path, schema=schema).lazy()
        else:
            table = pl.scan_parquet(path)
        if self.since:
            table = table.filter(pl.col("day") >= self.since)
        elif self.customers:
            table = table.filter(pl.col("customer").is_in(self.customers))
        totals = table.group_by(self.keys).agg(
            n=pl.len(), total=pl.col("amount").sum(), most=pl.col("qty").max()
        )
        return totals.collect()

    def agreed_answer(self, path: Path) -> pl.DataFrame:
        answer, other = (ask(path).sort(self.keys) for ask in (self.with_duckdb, self.with_polars))
        agree = answer.drop("total").rows() == other.drop("total").rows() and all(
            math.isclose(a, b, rel_tol=TOLERANCE) if isinstance(a, float) else a == b
            for a, b in zip(answer["total"], other["total"], strict=True)
        )
        require(agree, f"DuckDB and Polars disagree about {path.name}")
        return answer
