"""A diff of tables that are many times its memory, beside DuckDB with all that it wants."""

import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from tests.bench.audits import Command
from tests.bench.measure import Figure, medians, require
from tests.bench.queries import ORDERS, except_both_ways, saved

LIMIT_MIB = 512
# What the program's code and its buffers for reading may add.
OVERHEAD_MIB = 128


def measure(folder: Path, count: int = 50_000_000) -> Iterator[Figure]:
    rows = ORDERS.format(rows=count, customers=100_000)
    one = saved(folder / f"large-{count}-a.parquet", rows)
    other = saved(folder / f"large-{count}-b.parquet", f"{rows} ORDER BY hash(i, 2)")
    ours = Command("diff", str(one), str(other), "--key=id", f"--max-memory={LIMIT_MIB}MiB")
    # It is long, so one run gives both the time and the peak.
    start = time.perf_counter()
    peak = ours.peak_mib()
    seconds = time.perf_counter() - start
    require(peak < LIMIT_MIB + OVERHEAD_MIB, f"{peak:.0f} MiB were resident: {ours}")
    peer = medians(1, peer=partial(except_both_ways, f"FROM '{one}'", other))["peer"]
    work = f"diff of {count // 10**6} million rows within {LIMIT_MIB} MiB"
    yield Figure(work, seconds, "DuckDB", peer, None, f"{peak:.0f} MiB")
