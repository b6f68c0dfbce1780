"""Usage: datacompy_peer.py A B. Prints the seconds that datacompy takes to find them the same.

It has an environment of its own, since it needs an older Polars than the other benchmarks use.
"""

import sys
import time

import polars as pl
from datacompy import PolarsCompare

if __name__ == "__main__":
    start = time.perf_counter()
    one, other = (
        pl.read_csv(x) if x.endswith(".csv") else pl.read_parquet(x) for x in sys.argv[1:]
    )
    if not PolarsCompare(one, other, "id").matches():
        sys.exit("datacompy disagrees")
    print(time.perf_counter() - start)
