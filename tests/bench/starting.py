"""What every command pays before it reads a row."""

import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from tests.bench.audits import Command
from tests.bench.measure import Figure, medians
from tests.bench.queries import ORDERS, saved

ROUNDS = 200


def measure(folder: Path) -> Iterator[Figure]:
    empty = partial(subprocess.run, ["/bin/true"], check=True)
    for suffix, form, limit in (".csv", "CSV", 15), (".parquet", "Parquet", None):
        path = saved(folder / f"small{suffix}", ORDERS.format(rows=10, customers=3))
        ours = Command("audit", str(path), "--claim=count(*) = 10")
        took = medians(ROUNDS, ours=ours.run, empty=empty)
        yield Figure(f"ten rows of {form}", took["ours"], "/bin/true", took["empty"], limit)
