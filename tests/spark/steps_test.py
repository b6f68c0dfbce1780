"""The executors' steps with the real engine, and a shuffle by hand, which suits many seeds."""

import os
import random
from dataclasses import replace
from decimal import Decimal

import pyarrow as pa
import pytest
import tablecheck
from tablecheck import _spark_tasks as tasks
from tablecheck._engine import Engine
from tablecheck._outcomes import engine_verdict
from tablecheck._questions import to_question
from tablecheck.v1.audit_pb2 import AuditQuestion

from tests.spark import seeded


def job_for(rows, claimed=None, max_memory=None, **question):
    asked = to_question(AuditQuestion, question).SerializeToString()
    return tasks.Job(
        asked, rows.schema, rows.schema, None if claimed is None else claimed.schema, 7, max_memory
    )


def records_of(batches):
    return pa.Table.from_batches(list(batches), tasks.RECORDS)


def shuffled(records):
    return records.sort_by(
        [(name, "ascending") for name in ("bucket", "kind", "position")]
    ).to_batches()


def in_parts(job, partitions, claimed=None):
    with Engine() as engine:
        has_distinct_values, _ = job.start(engine)
        records = records_of(
            batch for part in partitions for batch in job.gather(part.to_batches())
        )
        if has_distinct_values:
            records = records_of(job.count(shuffled(records)))
        if claimed is not None:
            records = pa.concat_tables([records, records_of(job.place(claimed.to_batches()))])
        reply = tasks.finish(engine, records_of(job.judge(shuffled(records))).to_pylist())
    return engine_verdict("audit", job.question, reply)


def outcome(check):
    try:
        return seeded.essence(check())
    except tablecheck.Refusal as refusal:
        return refusal.cause


def assert_as_on_one_machine(rows, partitions, claimed, **question):
    spread = outcome(lambda: in_parts(job_for(rows, claimed, **question), partitions, claimed))
    assert spread == outcome(lambda: tablecheck.audit(rows, claimed=claimed, **question))


@pytest.mark.parametrize("seed", range(int(os.environ.get("SPARK_SEEDS", "30"))))
def test_any_split_gives_what_one_machine_does(seed):
    rows, question, claimed = seeded.case(seed)
    cuts = sorted(random.Random(seed).choices(range(len(rows) + 1), k=2))
    partitions = [rows[: cuts[0]], rows[cuts[0] : cuts[1]], rows[cuts[1] :]]
    assert_as_on_one_machine(rows, partitions, claimed, **question)


def test_a_full_table_of_groups_is_handed_on():
    rows = pa.table({"k": list(range(30_000)) * 2, "x": range(60_000)})
    claimed = pa.table({"k": range(30_000), "s": range(30_000, 90_000, 2), "n": [2] * 30_000})
    question = {"group_by": "k", "aggregates": ["sum(x) AS s", "count(DISTINCT x) AS n"]}
    roomy, tight = (job_for(rows, claimed, size, **question) for size in (None, 6 << 20))
    sizes = [records_of(job.gather(rows.to_batches())).nbytes for job in (roomy, tight)]
    assert sizes[1] > sizes[0] * 1.1
    verdict = in_parts(tight, [rows], claimed)
    assert (verdict.valid, verdict["rows_read"], verdict["cells_checked"]) == (True, 60_000, 60_000)


def test_distinct_values_of_one_group_go_to_every_bucket():
    rows = pa.table({"x": range(1000)})
    records = records_of(job_for(rows, claims="count(DISTINCT x) = 1000").gather(rows.to_batches()))
    assert set(records["bucket"].to_pylist()) == set(range(7))


def crc32c(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0x82F63B78 if crc & 1 else 0)
    return (crc ^ 0xFFFFFFFF).to_bytes(4, "little")


def test_a_foreign_or_corrupt_state_is_refused():
    rows = pa.table({"x": [Decimal("1.50"), Decimal("2.25")]})
    job = job_for(rows, claims="sum(x) = 3.75")
    state = records_of(job.gather(rows.to_batches()))["data"][0].as_py()

    def refusal(taker, data):
        with Engine() as engine, pytest.raises(tablecheck.Refusal) as raised:
            taker.start(engine)
            engine.ask(b"take", data)
        assert raised.value.cause == "broken_stream"
        return raised.value.message

    assert state[-4:] == crc32c(state[:-4])
    assert "another format" in refusal(job, b"\4" + state[1:-4] + crc32c(b"\4" + state[1:-4]))
    assert "another question" in refusal(job_for(rows, claims="max(x) = 3.75"), state)
    assert "another question" in refusal(replace(job, bucket_count=8), state)
    for at in range(len(state)):
        assert "corrupt" in refusal(job, state[:at])
        assert "corrupt" in refusal(job, state[:at] + bytes([state[at] ^ 4]) + state[at + 1 :])


@pytest.mark.parametrize(
    "claim",
    [
        "median(x) = 2",
        "sum(DISTINCT x) = 6",
        "sum(x) / sum(sum(x)) OVER () = 1",
    ],
)
def test_what_cannot_be_merged_is_refused(claim):
    rows = pa.table({"x": [1, 2, 3]})
    with pytest.raises(tablecheck.Refusal, match="one machine") as raised:
        in_parts(job_for(rows, claims=claim), [rows])
    assert raised.value.cause == "unsupported_sql"


NEARLY_ALIKE = [
    (["3.1", "3.10", "3"], ["3.1", "3.10", "3.100", "3"]),
    (["171", "0171", "171 ", ""], ["171", "0171", "171 ", "171.0", None]),
    (["1", "2"], [1, 2, 3]),
    ([1234, 171, 2024], ["1,234", "171.0", "0171", "2024", "2025"]),
    ([True, False], ["t", "False", "1"]),
    ([2, 2024], [2.0, 2.0000000001, 2024.0, 2025.0]),
    ([Decimal("3.10"), Decimal("3.14")], ["3.1", "3.10", "3.14", "3"]),
]


@pytest.mark.parametrize("seed", range(42))
def test_keys_that_are_nearly_alike(seed):
    pick = random.Random(seed)
    keys, spellings = NEARLY_ALIKE[seed % len(NEARLY_ALIKE)]
    rows = pa.table({"k": pick.sample(keys, 2) * 2})
    claimed = pa.table({"k": pick.sample(spellings, 2), "n": [2, 2]})
    closeness = pick.choice([{}, {"tolerance": 0.001}, {"round": "half_up"}])
    question = {"group_by": "k", "aggregates": "count(*) AS n", **closeness}
    assert_as_on_one_machine(rows, [rows[:1], rows[1:]], claimed, **question)


def test_a_claimed_float_that_may_stand_for_a_whole_key_is_refused():
    rows, claimed = pa.table({"k": [2]}), pa.table({"k": [2.0000000000000004], "n": [2]})
    job = job_for(rows, claimed, group_by="k", aggregates="2 * count(*) AS n", tolerance=1e-9)
    with pytest.raises(tablecheck.Refusal, match="cast it"):
        in_parts(job, [rows], claimed)


def test_a_warning_is_weighed_over_all_parts():
    parts = [pa.table({"s": [word]}) for word in ("a", "b")]
    assert in_parts(job_for(parts[0], claims="count(*) = 1", where="s = 'a'", strict=True), parts)
    with pytest.raises(tablecheck.Refusal, match="matched no row"):
        in_parts(job_for(parts[0], claims="count(*) = 0", where="s = 'c'", strict=True), parts)
