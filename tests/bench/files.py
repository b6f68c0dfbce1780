"""`tablecheck audit`, as a whole process, beside peers that are already loaded."""

import os
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

import pyarrow.csv
import pyarrow.parquet

from tests.bench.measure import Figure, medians, ms, require
from tests.bench.orders import agreed_answer, orders, with_duckdb, with_polars
from tests.support.programs import CLIENT, environment
from tests.support.server import Server

ROWS = 10_000_000
ROUNDS = 7
COLUMNS = ["customer", "qty", "amount"]
QUESTION = [
    "--group-by=customer",
    "--aggregate=count(*) AS n",
    "--aggregate=sum(amount) AS total",
    "--aggregate=max(qty) AS most",
]


class Table:
    """A file of orders, with the peers' answer as the claimed table."""

    def __init__(self, folder: Path, suffix: str, rows: int, customers: int = 1000) -> None:
        self.path = folder / f"{rows}-{customers}{suffix}"
        relation = orders(rows, customers)
        (relation.to_csv if suffix == ".csv" else relation.to_parquet)(str(self.path))
        claimed = self.path.with_suffix(".claimed.csv")
        agreed_answer(self.path).write_csv(claimed)
        self._command = [str(CLIENT), "audit", str(self.path), f"--claimed={claimed}", *QUESTION]
        os.sync()

    def _start(self, *flags: str) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            [*self._command, *flags], stdout=subprocess.DEVNULL, env=environment()
        )

    def audit(self, *flags: str) -> None:
        require(self._start(*flags).wait() == 0, f"we disagree about {self.path.name}")

    def peak_memory(self) -> str:
        # A child's rusage would start from this process's own peak.
        process, kibibytes = self._start(), 0
        while process.poll() is None:
            for line in Path(f"/proc/{process.pid}/status").read_text().splitlines():
                if line.startswith("VmHWM:"):
                    kibibytes = int(line.split()[1])
            time.sleep(0.002)
        return f"{kibibytes / 1024:.0f} MiB"

    def read_with_arrow(self) -> object:
        if self.path.suffix == ".parquet":
            return pyarrow.parquet.read_table(self.path, columns=COLUMNS)
        options = pyarrow.csv.ConvertOptions(include_columns=COLUMNS)
        return pyarrow.csv.read_csv(self.path, convert_options=options)

    def beside_duckdb(self, work: str, limit: float | None) -> Figure:
        took = medians(
            ROUNDS,
            ours=self.audit,
            duckdb=lambda: with_duckdb(self.path),
            polars=lambda: with_polars(self.path),
            arrow=self.read_with_arrow,
        )
        others = f"Polars {ms(took['polars'])}; Arrow's read alone {ms(took['arrow'])}"
        remark = f"{self.peak_memory()}; {others}"
        return Figure(work, took["ours"], "DuckDB", took["duckdb"], limit, remark)


def growth(work: str, large: Table, beside: str, small: Table) -> Figure:
    took = medians(ROUNDS, large=large.audit, small=small.audit)
    return Figure(work, took["large"], beside, took["small"], 12)


def measure(folder: Path) -> Iterator[Figure]:
    csv = Table(folder, ".csv", ROWS)
    yield csv.beside_duckdb("10 million rows of CSV", 1)
    yield Table(folder, ".parquet", ROWS).beside_duckdb("the same from Parquet", 4)
    yield growth("ten times the rows", csv, "1 million", Table(folder, ".csv", ROWS // 10))
    million = Table(folder, ".csv", ROWS, 1_000_000)
    yield growth("ten times the groups", million, "100,000", Table(folder, ".csv", ROWS, 100_000))
    yield million.beside_duckdb("a million groups", None)
    with Server() as server:
        took = medians(
            ROUNDS, local=csv.audit, remote=lambda: csv.audit("--server", server.grpc_address)
        )
    rate = f"{csv.path.stat().st_size / took['remote'] / 1e6:.0f} MB a second"
    yield Figure(
        "the CSV through StreamAudit", took["remote"], "in process", took["local"], None, rate
    )
