"""`tablecheck audit`, as a whole process, beside peers that are already loaded."""

import datetime as dt
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from tests.bench.audits import Audit
from tests.bench.measure import Figure, medians, ms
from tests.bench.orders import Orders, Question
from tests.support.server import Server

ROUNDS = 7
FORMATS = {".csv": "CSV", ".parquet": "Parquet"}
PLAIN = Question(Orders("orders"))


@dataclass(frozen=True)
class Shape:
    work: str
    question: Question
    # For each suffix that is measured, the most that our time may be over the other's.
    limits: dict[str, float | None]
    limit_mib: int | None = 256
    # Another question of ours to be timed beside, in place of the peers.
    beside: tuple[str, Question] | None = None


def among(present: int, absent: int = 0) -> Question:
    """Values that no row has make the list longer, and leave the rows to add up the same."""
    numbers = [*range(0, 20 * present, 20), *range(1000, 1000 + absent)]
    return replace(PLAIN, customers=tuple(f"c{number}" for number in numbers))


TARGETS: dict[str, float | None] = {".csv": 0.33, ".parquet": 1.25}
MILLION = Question(Orders("million-customers", customers=1_000_000))
SHAPES = {
    "groups": Shape("1,000 groups", PLAIN, TARGETS),
    "two-keys": Shape("two keys", replace(PLAIN, keys=("customer", "region")), TARGETS),
    "date": Shape(
        "a date filter",
        Question(Orders("dated", has_day=True), since=dt.date(2025, 1, 1)),
        TARGETS,
    ),
    "in": Shape("IN with 50 values", among(50), TARGETS),
    "doubles": Shape(
        "a sum of doubles",
        Question(Orders("doubles", amount_type="DOUBLE")),
        TARGETS,
    ),
    "long-doubles": Shape(
        "doubles of 17 digits",
        Question(Orders("long-doubles", amount_type="DOUBLE", amount_factor="pi() / 300")),
        {".csv": None, ".parquet": None},
    ),
    "million": Shape("a million groups", MILLION, TARGETS | {".csv": 0.75}, limit_mib=None),
    "quoted": Shape("quoted text", Question(Orders("quoted", has_quotes=True)), {".csv": None}),
    "long-in": Shape(
        "IN with 3,000 values",
        among(3, 2997),
        {".csv": 1.25, ".parquet": 1.25},
        beside=("3 values", among(3)),
    ),
    "more-rows": Shape(
        "ten times the rows",
        PLAIN,
        {".csv": 12},
        beside=("1 million", Question(Orders("few-orders", rows=1_000_000))),
    ),
    "more-groups": Shape(
        "ten times the groups",
        MILLION,
        {".csv": 12},
        limit_mib=None,
        beside=("100,000", Question(Orders("many-customers", customers=100_000))),
    ),
}
STREAM = "stream"
WRONG = "wrong"
NAMES = [*SHAPES, STREAM, WRONG]


def audits(folder: Path, name: str, suffix: str) -> list[Audit]:
    """The shape's own, then the one that it is timed beside, if any."""
    shape = SHAPES[name]
    questions = {name: shape.question}
    if shape.beside:
        questions[f"beside-{name}"] = shape.beside[1]
    return [Audit(folder, label, question, suffix) for label, question in questions.items()]


def compare(folder: Path, name: str, suffix: str, rounds: int) -> Figure:
    shape = SHAPES[name]
    ours, *others = audits(folder, name, suffix)
    peak = ours.peak_mib()
    remark = f"{peak:.0f} MiB"
    if shape.limit_mib and peak > shape.limit_mib:
        remark += f", **over** {shape.limit_mib}"
    if shape.beside:
        took = medians(rounds, ours=ours.run, other=others[0].run)
        beside, seconds = shape.beside[0], took["other"]
    else:
        took = medians(
            rounds,
            ours=ours.run,
            DuckDB=lambda: shape.question.with_duckdb(ours.path),
            Polars=lambda: shape.question.with_polars(ours.path),
        )
        peers = ["DuckDB", "Polars"]
        beside, other = sorted(peers, key=took.__getitem__) if suffix == ".csv" else peers
        seconds = took[beside]
        remark += f"; {other} {ms(took[other])}"
    work = f"{FORMATS[suffix]}, {shape.work}"
    return Figure(work, took["ours"], beside, seconds, shape.limits[suffix], remark)


def streamed(folder: Path, rounds: int) -> Figure:
    (csv,) = audits(folder, "groups", ".csv")
    with Server() as server:
        took = medians(
            rounds, local=csv.run, remote=lambda: csv.run("--server", server.grpc_address)
        )
    rate = f"{csv.path.stat().st_size / took['remote'] / 1e6:.0f} MB a second"
    work = "CSV through StreamAudit"
    return Figure(work, took["remote"], "in process", took["local"], None, rate)


def spoilt(folder: Path, name: str, suffix: str, rounds: int) -> Figure:
    (right,) = audits(folder, name, suffix)
    took = medians(rounds, right=right.run, wrong=right.spoilt().run)
    work = f"{FORMATS[suffix]}, {SHAPES[name].work}, one wrong cell"
    return Figure(work, took["wrong"], "none wrong", took["right"], 3, "")


def _chosen(names: Collection[str]) -> list[tuple[str, str]]:
    return [
        (name, suffix)
        for suffix in FORMATS
        for name, shape in SHAPES.items()
        if name in names and suffix in shape.limits
    ]


def commands(folder: Path, names: Collection[str]) -> Iterator[str]:
    """Writes the files, and gives what would be timed as a shell script."""
    for name, suffix in _chosen(names):
        yield f"# {name}, {FORMATS[suffix]}"
        yield from map(str, audits(folder, name, suffix))


def measure(folder: Path, names: Collection[str], rounds: int) -> Iterator[Figure]:
    for name, suffix in _chosen(names):
        yield compare(folder, name, suffix, rounds)
    if STREAM in names:
        yield streamed(folder, rounds)
    for name, suffix in _chosen(["groups", "date", "million"] if WRONG in names else []):
        yield spoilt(folder, name, suffix, rounds)
