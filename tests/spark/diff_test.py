"""tablecheck.spark.diff gives the reply of one machine."""

from decimal import Decimal

import pyarrow as pa
import pytest
import tablecheck
from pyspark.sql import functions as f
from tablecheck import _spark_tasks as tasks
from tablecheck._engine import Engine
from tablecheck._outcomes import engine_verdict
from tablecheck._questions import diff_question
from tablecheck.spark import diff

COUNT = 2000
ROWS = [[i, f"r{i % 7}" if i % 9 else None, Decimal(i).scaleb(-2)] for i in range(COUNT)]


def table(rows, key=None, names=("id", "region", "amount")):
    kinds = key or pa.int64(), pa.string(), pa.decimal128(12, 3)
    columns = (pa.array([row[i] for row in rows]).cast(kind) for i, kind in enumerate(kinds))
    return pa.table(list(columns), names)


def in_steps(one, other, **options):
    """As Spark would run the tasks, with two judges."""
    question = diff_question(options).SerializeToString()
    job = tasks.DiffJob(question, one.schema, other.schema, 16, None)
    placed = [*job.place_rows(one.to_batches(300)), *job.place_claims(other.to_batches(300))]
    records = pa.Table.from_batches(placed, tasks.RECORDS).sort_by(
        [(name, "ascending") for name in ("bucket", "kind", "position")]
    )
    halves = (
        records.filter(pa.array([b % 2 == i for b in records[0].to_pylist()])) for i in (0, 1)
    )
    judged = [
        record for half in halves for b in job.judge(half.to_batches()) for record in b.to_pylist()
    ]
    with Engine() as engine:
        job.start(engine)
        return engine_verdict("query", question, job.finish(engine, judged))


def essence(verdict):
    reply = dict(verdict.reply)
    reply.pop("summary", None)
    return reply


def damaged():
    rows = [[i, region, amount + (i % 400 == 7)] for i, region, amount in reversed(ROWS[3:])]
    return [*rows, [None, "new", 1], ROWS[50]]


@pytest.mark.parametrize("key", [pa.int32(), pa.float64(), pa.decimal128(25, 4), pa.string()])
def test_keys_of_another_type_meet(key):
    one = table(ROWS)
    assert in_steps(one, table(ROWS[::-1], key))
    other = table(damaged(), key)
    verdict = in_steps(one, other, keys="id")
    assert not verdict
    assert essence(verdict) == essence(tablecheck.diff(one, other, keys="id"))


def test_without_a_key_no_rows_are_paired():
    other = table([[0, "changed", 0], *ROWS[1:]])
    reasons = [each["reason"] for each in in_steps(table(ROWS), other).reply["discrepancies"]]
    assert reasons == ["unexpected_row", "missing_row"]


def test_a_column_that_differs_counts_once():
    one, other = table(ROWS), table(ROWS, names=("id", "area", "amount"))
    assert essence(in_steps(one, other)) == essence(tablecheck.diff(one, other))


def test_one_side_is_the_rounded_one_in_all_buckets():
    def side(is_rounded):
        texts = [f"{i}.3" if is_rounded(i) else f"{i}.26" for i in range(100)]
        return pa.table({"id": range(100), "x": list(map(float, texts))})

    options = {"keys": "id", "round": "half_up"}
    fine, coarse = side(lambda i: False), side(lambda i: True)
    assert in_steps(fine, coarse, **options) and in_steps(coarse, fine, **options)
    one, other = side(lambda i: i == 1), side(lambda i: i == 2)
    assert not in_steps(one, other, **options) and not tablecheck.diff(one, other, **options)
    with pytest.raises(tablecheck.Refusal, match="no key is named"):
        in_steps(fine, coarse, round="half_up")


def test_on_executors(spark):
    one = spark.range(0, 20_000, 1, 3).withColumn("x", f.expr("CAST(id AS decimal(12, 2)) / 8"))
    assert diff(one, one.repartition(2))
    other = one.where("id <> 5").withColumn("x", f.expr("x + CAST(id % 6000 = 9 AS int)"))
    verdict = diff(one, other, keys="id")
    assert verdict.reply["discrepancy_count"] == 5
    assert essence(verdict) == essence(tablecheck.diff(one.toArrow(), other.toArrow(), keys="id"))
