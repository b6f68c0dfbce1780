"""One reply, to the letter, for any number of threads and from a file, a pipe or a stream.

The table is long enough to be split, and what decides each reply lies in several of its pieces.
"""

import datetime as dt
import random
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pytest

from tests.audit import model, tables
from tests.audit.calls import assert_refused, claims, command, grouped, reply
from tests.support.outcomes import Outcome, Refusal
from tests.support.server import Server
from tests.support.tools import Json

ROWS = 120_000
PAID = "status = 'paid'"
WRITERS = {
    "csv": tables.to_csv,
    "jsonl": tables.to_json_lines,
    "parquet": lambda rows: tables.to_parquet(pa.Table.from_pylist(rows), row_group_size=7000),
    "arrow": lambda rows: tables.to_arrow_stream(pa.Table.from_pylist(rows), 7000),
}


@pytest.fixture(scope="module")
def rows() -> list[tables.Row]:
    start = dt.datetime(2025, 1, 1)
    return [
        row
        | {
            "at": (start + dt.timedelta(minutes=index)).isoformat(),
            # Each piece has a scale of its own, and a total past 64 bits.
            "wide": f"{Decimal(2**62 + index).scaleb(-(index // 9000))}",
            "word": f"word{index}" if index > 40_000 and index % 9001 == 0 else "1",
        }
        for index, row in enumerate(tables.orders(random.Random(0), ROWS))
    ]


@pytest.fixture(scope="module", params=WRITERS)
def table(request, rows, tmp_path_factory) -> Path:
    path = tmp_path_factory.mktemp("table") / f"t.{request.param}"
    path.write_bytes(WRITERS[request.param](rows))
    return path


def the_one_outcome(server: Server, question: Json, table: Path, *arguments: Path | str) -> Outcome:
    ways = [[table, f"--threads={count}"] for count in (1, 2, 7)]
    ways += [[table, "--server", server.grpc_address]]
    outcomes = [command(question, *way, *arguments) for way in ways]
    piped = ["-", f"--format={table.suffix[1:]}", "--threads=3"]
    outcomes.append(command(question, *piped, *arguments, stdin=table.read_bytes()))
    assert outcomes == [outcomes[0]] * len(outcomes)
    if isinstance(outcomes[0], Refusal):
        assert len({outcome.message.partition(": ")[2] for outcome in outcomes[:3]}) == 1
    return outcomes[0]


def test_exact_values_and_their_causes(server, rows, table):
    paid = [row for row in rows if row["status"] == "paid"]
    preview = [row for row in rows[:65_535] if row["status"] == "paid"]
    question = claims(
        f"sum(wide) = {model.compute('sum(wide)', paid)}",
        f"count(DISTINCT customer) = {model.compute('count(DISTINCT customer)', paid)}",
        f"sum(amount) = {model.written(model.compute('sum(amount)', rows), 2)}",
        f"sum(id) = {model.compute('sum(id)', preview)}",
        where=PAID,
    )
    result = reply(the_one_outcome(server, question, table))
    causes = [found["likely_causes"] for found in result["discrepancies"]]
    assert causes == [["filter_ignored"], ["first_rows_only"]]


def test_missing_groups_come_as_first_seen(server, rows, table, tmp_path):
    (tmp_path / "c.csv").write_text("customer,n\nnobody,1\n")
    question = grouped("customer", "count(*) AS n", where="items = 7", max_discrepancies=10_000)
    result = reply(the_one_outcome(server, question, table, "--claimed", tmp_path / "c.csv"))
    first_seen = dict.fromkeys(row["customer"] for row in rows if row["items"] == 7)
    assert [found["group_key"][0] for found in result["discrepancies"]] == ["nobody", *first_seen]


def test_notes_and_warnings(server, table):
    question = claims("count(*) = 0", where="customer = 'nobody' AND at >= '2025-03-01'")
    result = reply(the_one_outcome(server, question, table))
    assert result["warnings"] == ["filter_matches_nothing"]


def test_the_first_bad_cell_is_the_one_refused(server, table):
    outcome = the_one_outcome(server, claims("sum(word) = 0"), table)
    assert_refused(outcome, "non_numeric_value", "word45005")


@pytest.mark.parametrize("threads", [1, 2, 7])
def test_the_first_bad_row_comes_before_the_first_bad_column(tmp_path, threads):
    lines = ["a,b", *["1,1"] * 500_000]
    lines[300_000:300_003] = ["1,early", "late,1", "ragged"]
    lines[400_000] = '"open'
    (tmp_path / "t.csv").write_text("\n".join(lines))
    question = claims("sum(a) = 0", "sum(b) = 0")
    outcome = command(question, tmp_path / "t.csv", f"--threads={threads}")
    assert_refused(outcome, "non_numeric_value", "line 300001", "early")
