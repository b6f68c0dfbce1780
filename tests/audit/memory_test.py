"""Memory does not grow with rows. A sanitizer's own memory would hide that, so it skips this file.

Run with -s to see the peaks.
"""

import json
import subprocess
import sys
from collections.abc import Iterable
from decimal import Decimal
from itertools import chain, repeat
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.audit import tables
from tests.audit.calls import assert_holds, flags, grouped
from tests.server.observe import process_status
from tests.support.programs import CLIENT, TIMEOUT_SECONDS, environment
from tests.support.server import Server

LIMIT_MIB = 256
GROUPS = 1000
BLOCK = [
    {"customer": f"c{index % GROUPS}", "amount": Decimal(index % 997).scaleb(-2)}
    for index in range(50_000)
]
QUESTION = grouped("customer", "count(*) AS n", "sum(amount) AS total")

# A child's peak starts at its parent's size, so a small process has to stand in between.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:])
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def csv_blocks(rows: int) -> Iterable[bytes]:
    header, block = tables.to_csv(BLOCK, lineterminator="\n").split(b"\n", 1)
    return chain([header + b"\n"], repeat(block, rows // len(BLOCK)))


def peak_mib(folder: Path, rows: int, *arguments: Path | str, stdin: Iterable[bytes] = ()) -> float:
    """The command's peak resident memory, over an audit that must come out right."""
    claimed = [
        {
            "customer": f"c{group}",
            "n": rows // GROUPS,
            "total": sum(row["amount"] for row in BLOCK[group::GROUPS]) * (rows // len(BLOCK)),
        }
        for group in range(GROUPS)
    ]
    (folder / "claimed.csv").write_bytes(tables.to_csv(claimed))
    audit = [CLIENT, "audit", *arguments, *flags(QUESTION), "--claimed", folder / "claimed.csv"]
    with subprocess.Popen(
        [sys.executable, "-S", "-c", MEASURE, *audit, "--json"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=environment(),
    ) as process:
        process.stdin.writelines(stdin)
        reply, peak_kib = process.communicate(timeout=TIMEOUT_SECONDS)[0].splitlines()
    assert_holds(json.loads(reply))
    assert json.loads(reply)["rows_read"] == rows
    print(f"{rows:,} rows from {Path(arguments[0]).name}: {int(peak_kib) / 1024:.0f} MiB")
    return int(peak_kib) / 1024


@pytest.fixture(scope="module")
def peak_at_ten_million(tmp_path_factory):
    folder = tmp_path_factory.mktemp("table")
    with (folder / "t.csv").open("wb") as file:
        file.writelines(csv_blocks(10**7))
    peak = peak_mib(folder, 10**7, folder / "t.csv")
    (folder / "t.csv").unlink()
    return peak


def test_ten_million_rows_of_csv(peak_at_ten_million):
    assert peak_at_ten_million < LIMIT_MIB


def test_a_hundred_million_rows_from_a_pipe(peak_at_ten_million, tmp_path):
    peak = peak_mib(tmp_path, 10**8, "-", stdin=csv_blocks(10**8))
    assert peak < min(LIMIT_MIB, peak_at_ten_million + 32)


def test_ten_million_rows_of_parquet_in_one_row_group(tmp_path):
    table = pa.concat_tables([pa.Table.from_pylist(BLOCK)] * (10**7 // len(BLOCK)))
    pq.write_table(table, tmp_path / "t.parquet", row_group_size=10**7)
    assert peak_mib(tmp_path, 10**7, tmp_path / "t.parquet") < LIMIT_MIB


def test_ten_million_rows_streamed_to_a_server(tmp_path):
    with Server() as server:
        arguments = ["-", "--server", server.grpc_address]
        assert peak_mib(tmp_path, 10**7, *arguments, stdin=csv_blocks(10**7)) < LIMIT_MIB
        peak = process_status(server, "VmHWM") / 1024
    print(f"the server: {peak:.0f} MiB")
    assert peak < LIMIT_MIB
