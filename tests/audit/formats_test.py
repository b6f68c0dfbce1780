"""One table gets one reply, whatever its format and however it is cut up or delivered."""

import csv
import gzip
import random
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from itertools import permutations
from pathlib import Path

import pyarrow as pa
import pytest

from tests.audit import model, tables
from tests.audit.calls import assert_refused, claims, command, inline, reply, stream
from tests.audit.tables import Row
from tests.model import checks
from tests.support.outcomes import assert_same
from tests.support.server import Server
from tests.support.tools import Json

AGGREGATES = {
    "n": "count(*)",
    "priced": "count(amount)",
    "buyers": "count(DISTINCT customer)",
    "total": "sum(amount)",
    "mean": "avg(amount)",
    "least": "min(amount)",
    "most": "max(items)",
}

FILTERS: dict[str, Callable[[Row], bool]] = {
    "id >= 0": lambda row: True,
    "id < 0": lambda row: False,
    "status = 'paid'": lambda row: row["status"] == "paid",
    "NOT (status IN ('void', 'open') AND amount > 99.5)": lambda row: (
        row["status"] == "paid" or (row["amount"] is not None and row["amount"] <= 99.5)
    ),
    "items IS NULL OR 20 < items AND status <> 'void'": lambda row: (
        row["items"] is None or (row["items"] > 20 and row["status"] in ("paid", "open"))
    ),
}


def typed(rows: list[Row]) -> pa.Table:
    return pa.Table.from_pylist(rows, tables.SCHEMA)


def without_nulls(rows: list[Row]) -> list[Row]:
    return [{name: cell for name, cell in row.items() if cell is not None} for row in rows]


FILES: dict[str, Callable[[list[Row]], bytes]] = {
    "t.csv": tables.to_csv,
    "t.tsv": lambda rows: tables.to_csv(rows, delimiter="\t", lineterminator="\n"),
    "t.csv.gz": lambda rows: gzip.compress(tables.to_csv(rows, quoting=csv.QUOTE_ALL), 1),
    "t.jsonl": tables.to_json_lines,
    "sparse.ndjson.gz": lambda rows: gzip.compress(tables.to_json_lines(without_nulls(rows)), 1),
    "t.json": tables.to_json_array,
    "t.parquet": lambda rows: tables.to_parquet(typed(rows)),
    "small_groups.parquet": lambda rows: tables.to_parquet(
        typed(rows), row_group_size=777, use_dictionary=False, compression="zstd"
    ),
    "t.arrow": lambda rows: tables.to_arrow_file(typed(rows), 1000, compression="lz4"),
    "t.arrows": lambda rows: tables.to_arrow_stream(typed(rows)),
}


@dataclass(frozen=True)
class Audit:
    question: Json
    rows: list[Row]
    claimed_rows: list[Row] | None

    @property
    def claimed_csv(self) -> bytes | None:
        return self.claimed_rows and tables.to_csv(self.claimed_rows)

    def expected(self) -> Json:
        keeps = FILTERS[self.question["where"]]
        return model.audit(self.question, self.rows, keeps, self.claimed_rows)


def guess(rng: random.Random, value: Fraction | None) -> str | None:
    """A claimed value: right, rounded in some way, or wrong."""
    if value is None or rng.random() < 0.05:
        return rng.choice([None, "0"])
    rounding = rng.choice(["half_up", "half_even", "down"])
    near = value + rng.choice([0, 0, 0, Fraction(1, 100), -1])
    return rng.choice([str(value), model.written(near, rng.randrange(4), rounding)])


def random_audit(seed: int, row_count: int, is_grouped: bool, where: str) -> Audit:
    rng = random.Random(seed)
    rows = tables.orders(rng, row_count)
    matched = list(filter(FILTERS[where], rows))
    question: Json = {"where": where, "max_discrepancies": rng.choice([3, 500, 500])}
    if rounding := rng.choice([None, "half_up", "half_even", "down"]):
        question["round"] = rounding
    if not is_grouped:
        values = {text: guess(rng, model.compute(text, matched)) for text in AGGREGATES.values()}
        texts = [f"{text} = {value or 'null'}" for text, value in values.items()]
        return Audit(question | {"claims": texts}, rows, None)
    question["group_by"] = ["region", "status"]
    question["aggregates"] = [f"{text} AS {name}" for name, text in AGGREGATES.items()]
    if rng.random() < 0.3:
        question["partial"] = True
    groups = checks.groups(matched, question["group_by"], "first_seen")
    claimed_rows = [
        {"region": region, "status": status}
        | {name: guess(rng, model.compute(text, members)) for name, text in AGGREGATES.items()}
        | {"comment": "not read"}
        for (region, status), members in [*groups, (["nowhere", "paid"], [])]
        for _ in range(rng.choice([0, 1, 1, 1, 1, 2]) if members else 2)
    ]
    rng.shuffle(claimed_rows)
    return Audit(question, rows, claimed_rows)


# As text it fills several of the reader's blocks, so threads have something to share.
LARGE = random_audit(4, 20_000, is_grouped=True, where=list(FILTERS)[3])


@cache
def large_file(name: str) -> bytes:
    return FILES[name](LARGE.rows)


@pytest.fixture(scope="module")
def large_reply(server: Server) -> Json:
    result = reply(stream(server, LARGE.question, large_file("t.csv"), claimed=LARGE.claimed_csv))
    assert_same(model.verdict_of(result), LARGE.expected())
    assert len({found["reason"] for found in result["discrepancies"]}) == 4
    return result


@pytest.fixture
def claimed(tmp_path: Path) -> list[Path | str]:
    (tmp_path / "claimed.csv").write_bytes(LARGE.claimed_csv)
    return ["--claimed", tmp_path / "claimed.csv"]


@pytest.mark.parametrize("name", FILES)
def test_a_file(
    server: Server, large_reply: Json, claimed: list, tmp_path: Path, name: str
) -> None:
    (tmp_path / name).write_bytes(large_file(name))
    for way in (["--threads=1"], ["--threads=5"], ["--server", server.grpc_address]):
        assert_same(command(LARGE.question, tmp_path / name, *claimed, *way), large_reply)


@pytest.mark.parametrize(
    "name", ["t.csv", "t.tsv", "t.jsonl", "t.json", "t.parquet", "t.arrow", "t.arrows", "t.csv.gz"]
)
def test_a_pipe(server: Server, large_reply: Json, claimed: list, name: str) -> None:
    arguments = ["-", "--format", name.split(".")[1].replace("arrows", "arrow"), *claimed]
    for way in ([], ["--server", server.grpc_address]):
        assert_same(command(LARGE.question, *arguments, *way, stdin=large_file(name)), large_reply)


def test_files_of_mixed_formats_are_one_table(
    server: Server, large_reply: Json, claimed: list, tmp_path: Path
) -> None:
    size = len(LARGE.rows) // len(FILES)
    for index, (name, write) in enumerate(FILES.items()):
        part = LARGE.rows[index * size : (index + 1) * size]
        reordered = [dict(reversed(row.items())) for row in part]
        (tmp_path / name).write_bytes(write(reordered if index % 2 else part))
    paths = [tmp_path / name for name in FILES]
    for way in ([], ["--server", server.grpc_address]):
        assert_same(command(LARGE.question, *paths, *claimed, *way), large_reply)


@pytest.mark.parametrize("name", ["c.tsv", "c.jsonl", "c.json", "c.parquet", "c.arrow"])
def test_a_claimed_table_in_any_format(
    server: Server, large_reply: Json, tmp_path: Path, name: str
) -> None:
    columns = pa.Table.from_pylist(LARGE.claimed_rows)
    columnar = {"c.parquet": tables.to_parquet, "c.arrow": tables.to_arrow_file}.get(name)
    data = columnar(columns) if columnar else FILES["t" + name[1:]](LARGE.claimed_rows)
    (tmp_path / name).write_bytes(data)
    for way in ([], ["--server", server.grpc_address]):
        arguments = ["-", "--format=csv", "--claimed", tmp_path / name, *way]
        assert_same(command(LARGE.question, *arguments, stdin=large_file("t.csv")), large_reply)


@pytest.mark.parametrize("seed", range(40))
def test_any_batch_and_chunk_size(server: Server, seed: int) -> None:
    rng = random.Random(seed)
    where = list(FILTERS)[seed % len(FILTERS)]
    audit = random_audit(seed, rng.choice([3, 12, 60]), seed % 2 == 0, where)
    text = {"csv": tables.to_csv(audit.rows).decode()}
    if audit.claimed_csv:
        text["claimed_csv"] = audit.claimed_csv.decode()
    expected = reply(inline(server, audit.question, **text))
    assert_same(model.verdict_of(expected), audit.expected())
    for layout, data in [
        ("csv", tables.to_csv(audit.rows)),
        ("csv", gzip.compress(tables.to_csv(audit.rows))),
        ("json_lines", tables.to_json_lines(audit.rows)),
        ("json", tables.to_json_array(audit.rows)),
        ("arrow", tables.to_arrow_stream(typed(audit.rows), rng.choice([1, 2, 7, 1000]))),
        ("arrow", tables.to_arrow_file(typed(audit.rows), rng.choice([1, 2, 7, 1000]))),
        ("parquet", tables.to_parquet(typed(audit.rows), row_group_size=rng.choice([2, 7, 1000]))),
    ]:
        size = rng.choice([61, 509, 2**20]) if seed else 1
        options = {"claimed": audit.claimed_csv, "chunk_bytes": size}
        assert_same(stream(server, audit.question, data, layout, **options), expected)


@pytest.mark.parametrize("threads", [1, 2, 8])
def test_the_first_of_many_faults_is_reported(threads: int) -> None:
    lines = [b"1,2\n"] * 400_000
    lines[200_000] = b"1,first\n"
    lines[200_001::1000] = [b"ragged\n"] * 200
    data = b"a,b\n" + b"".join(lines)
    outcome = command(claims("sum(b) = 0"), "-", f"--threads={threads}", stdin=data)
    assert_refused(outcome, "non_numeric_value", "line 200002", '"first"')


def test_the_first_fault_is_reported_whichever_column_it_is_in(server: Server) -> None:
    question = claims("sum(a) = 0", "sum(b) = 0", where="c > 0")
    for faults in permutations(["no,1,1", "1,no,1", "1,1,no", "1,1"]):
        outcome = stream(server, question, "\n".join(["a,b,c", "no,no,0", *faults]).encode())
        cause = "non_numeric_value" if "no" in faults[0] else "malformed_table"
        assert_refused(outcome, cause, "line 3")
