"""Resident memory does not grow with rows, and stays within its limit.

A sanitizer's own memory would hide that, so it skips this file. Run with -s to see the peaks.
"""

import io
import subprocess
import sys
from collections.abc import Iterable
from decimal import Decimal
from functools import cache
from itertools import batched, chain, repeat
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.audit import tables
from tests.audit.calls import assert_holds, assert_refused, claims, flags, grouped, reply, stream
from tests.files.workbooks import row, text, workbook
from tests.server.observe import process_status
from tests.support.outcomes import Outcome
from tests.support.programs import CLIENT, TIMEOUT_SECONDS, environment, run
from tests.support.server import Server
from tests.support.tools import Json
from tests.support.transports import command_outcome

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
code = subprocess.run(sys.argv[1:]).returncode
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(code)
"""
LIMIT_ADDRESS_SPACE = """
import os, resource, sys
resource.setrlimit(resource.RLIMIT_AS, (int(sys.argv[1]),) * 2)
os.execv(sys.argv[2], sys.argv[2:])
"""
# What the program's code and its buffers for reading may add to a limit.
OVERHEAD_MIB = 80


def measured(
    question: Json, *arguments: Path | str, stdin: Iterable[bytes] = ()
) -> tuple[Outcome, float]:
    """The command's outcome, and its peak resident memory in MiB."""
    audit = [CLIENT, "audit", *arguments, *flags(question), "--json"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(
        [sys.executable, "-S", "-c", MEASURE, *audit], env=environment(), **pipes
    ) as process:
        process.stdin.writelines(stdin)
        output, errors = process.communicate(timeout=TIMEOUT_SECONDS)
    *lines, peak_kib = output.splitlines(keepends=True)
    result = subprocess.CompletedProcess(audit, process.returncode, b"".join(lines), errors)
    return command_outcome(result), int(peak_kib) / 1024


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
    result, peak = measured(QUESTION, *arguments, "--claimed", folder / "claimed.csv", stdin=stdin)
    assert_holds(result)
    assert result["rows_read"] == rows
    print(f"{rows:,} rows from {Path(arguments[0]).name}: {peak:.0f} MiB")
    return peak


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


BY_ID_AND_TEXT = {"group_by": ["id", "t"], "aggregates": ["count(*) AS n"], "partial": True}
ONE_GROUP = b"id,t,n\n0,%s,1\n" % (b"a" * 2**17)


def long_dictionary() -> bytes:
    """A small file with two long words. Spelt out for each group, they would come to 2 GiB."""
    words = [letter * 2**17 for letter in "ab"]
    column = pa.DictionaryArray.from_arrays(pa.array([0, 1] * 2**13, pa.int8()), words)
    return tables.to_arrow_stream(pa.table({"id": range(2**14), "t": column}), compression="zstd")


@cache
def long_keys() -> bytes:
    """A small file with 2 GiB of different words."""
    sink = io.BytesIO()
    schema = pa.schema({"id": pa.int64(), "t": pa.string()})
    options = pa.ipc.IpcWriteOptions(compression="zstd")
    with pa.ipc.new_stream(sink, schema, options=options) as writer:
        for ids in batched(range(2**14), 16):
            words = [str(number).ljust(2**17) + "." for number in ids]
            writer.write_batch(pa.record_batch([ids, words], schema=schema))
    return sink.getvalue()


def assert_holds_or_fills_16_mib(outcome: Outcome, fits: bool) -> None:
    if fits:
        assert_holds(outcome)
    else:
        assert_refused(outcome, "limit_exceeded", "neither in memory")


@pytest.fixture
def no_disk(tmp_path, monkeypatch):
    """Otherwise 2 GiB of keys would go there."""
    monkeypatch.setenv("TMPDIR", str(tmp_path / "absent"))


each_file_of_long_keys = pytest.mark.parametrize(
    ("write", "fits"), [(long_dictionary, True), (long_keys, False)]
)


@pytest.mark.usefixtures("no_disk")
@each_file_of_long_keys
def test_long_keys_are_charged_before_they_are_copied(tmp_path, write, fits):
    (tmp_path / "t.arrows").write_bytes(write())
    (tmp_path / "c.csv").write_bytes(ONE_GROUP)
    arguments = [tmp_path / "t.arrows", "--claimed", tmp_path / "c.csv", "--max-memory=16MiB"]
    outcome, peak = measured(BY_ID_AND_TEXT, *arguments, "--threads=2")
    print(f"{write.__name__} under 16 MiB: {peak:.0f} MiB")
    assert_holds_or_fills_16_mib(outcome, fits)
    assert peak < 16 + OVERHEAD_MIB


@each_file_of_long_keys
def test_long_keys_are_charged_before_the_server_copies_them(write, fits):
    with Server("--max-memory=64MiB", "--max-streams=2", "--max-disk=64MiB") as server:
        outcome = stream(server, BY_ID_AND_TEXT, write(), "arrow", claimed=ONE_GROUP)
        peak = process_status(server, "VmHWM") / 1024
    print(f"{write.__name__} under 16 MiB, in the server: {peak:.0f} MiB")
    assert_holds_or_fills_16_mib(outcome, fits)
    assert peak < 16 + OVERHEAD_MIB


ID_COUNT = 20_000_000
DISTINCT_IDS = claims(f"count(DISTINCT id) = {ID_COUNT}")


@pytest.fixture(scope="module")
def ids(tmp_path_factory):
    path = tmp_path_factory.mktemp("ids") / "ids.csv"
    block = "".join(f"@{index:05}\n" for index in range(100_000))
    with path.open("w") as file:
        file.write("id\n")
        file.writelines(block.replace("@", str(head)) for head in range(ID_COUNT // 100_000))
    yield path
    path.unlink()


def test_twenty_million_distinct_ids_need_no_flag(ids):
    outcome, peak = measured(DISTINCT_IDS, ids)
    print(f"20 million distinct ids: {peak:.0f} MiB")
    assert_holds(outcome)


@pytest.mark.parametrize("threads", [1, 4])
def test_a_growing_set_stops_at_the_limit(ids, threads):
    outcome, peak = measured(DISTINCT_IDS, ids, "--max-memory=128MiB", f"--threads={threads}")
    assert_refused(outcome, "limit_exceeded", "128 MiB")
    assert peak < 128 + OVERHEAD_MIB


@pytest.mark.usefixtures("no_disk")
@pytest.mark.parametrize("threads", [1, 4])
def test_a_failed_allocation_is_a_refusal(tmp_path, threads):
    (tmp_path / "t.arrows").write_bytes(long_keys())
    (tmp_path / "c.csv").write_bytes(ONE_GROUP)
    audit = [CLIENT, "audit", tmp_path / "t.arrows", "--claimed", tmp_path / "c.csv", "--json"]
    audit += [*flags(BY_ID_AND_TEXT), "--max-memory=32GiB", f"--threads={threads}"]
    result = run(sys.executable, "-S", "-c", LIMIT_ADDRESS_SPACE, str(2**31), *audit)
    assert_refused(command_outcome(result), "limit_exceeded", "memory")


def test_a_diff_in_parts_stays_near_the_limit(tmp_path):
    path = tmp_path / "t.parquet"
    pq.write_table(pa.table({"id": range(3_000_000)} | {"t": ["some text"] * 3_000_000}), path)
    diff = [CLIENT, "diff", path, path, "--key=id", "--max-memory=64MiB"]
    result = run(sys.executable, "-S", "-c", MEASURE, *diff)
    assert result.returncode == 0, result.stderr
    assert int(result.stdout.split()[-1]) / 1024 < 64 + OVERHEAD_MIB


def test_a_filtered_claim_that_holds_pays_nothing_for_causes(ids, tmp_path):
    (tmp_path / "c.csv").write_text("id,n\n700007,1\n")
    where = "id = 700007"
    _, plain_peak = measured(claims("count(*) = 1"), ids)
    for question, arguments in [
        (grouped("id", "count(*) AS n", where=where), ["--claimed", tmp_path / "c.csv"]),
        (claims("count(DISTINCT id) = 1", where=where), []),
    ]:
        outcome, peak = measured(question, ids, *arguments)
        print(f"one group of 20 million: {peak:.0f} MiB")
        assert_holds(outcome)
        assert reply(outcome)["notes"] == []
        assert peak < plain_peak + 16


def test_a_sheet_of_a_million_rows_and_as_many_strings(tmp_path):
    peaks = []
    for count in (250_000, 1_000_000):
        strings = (f"<si><t>order {number:020}</t></si>" for number in range(count))
        cells = (f'<c t="s"><v>{number}</v></c><c><v>{number}</v></c>' for number in range(count))
        path = tmp_path / "t.xlsx"
        path.write_bytes(workbook(chain([row(text("k"), text("x"))], map(row, cells)), strings))
        question = claims(f"count(k) = {count}", f"sum(x) = {sum(range(count))}")
        outcome, peak = measured(question, path)
        assert_holds(outcome)
        peaks.append(peak)
    print(f"sheets: {peaks[0]:.0f} and {peaks[1]:.0f} MiB")
    assert peaks[1] < peaks[0] + 8


def test_describing_does_not_grow_with_distinct_values(tmp_path):
    def peak_kib(row_count):
        (path := tmp_path / "t.csv").write_text(
            "id\n" + "".join(map("{}\n".format, range(row_count)))
        )
        command = [sys.executable, "-c", MEASURE, CLIENT, "describe", path]
        return int(subprocess.run(command, capture_output=True, check=True).stdout.split()[-1])

    assert peak_kib(3_000_000) - peak_kib(300_000) < 20_000


def test_rows_held_by_threads_that_ran_out_are_given_back(tmp_path):
    path = tmp_path / "t.csv"
    path.write_text("x\n" + "".join(f"{index}\n" for index in range(1_000_000)))
    sql = """SELECT sum(x + y) FROM (SELECT x, y FROM t, generate_series(1, 100) y
             ORDER BY x, y OFFSET 1) s"""
    limits = [f"--max-memory={LIMIT_MIB}MiB", "--threads=4"]
    query = [CLIENT, "query", sql, f"--table=t={path}", "--value=1", *limits]
    result = run(sys.executable, "-S", "-c", MEASURE, *query)
    assert f"{LIMIT_MIB} MiB" in str(result.stderr)
    assert int(result.stdout) / 1024 < LIMIT_MIB + OVERHEAD_MIB
