"""Times tablecheck.spark beside Spark's own group-by and comparison, and prints Markdown."""

import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as f
from tablecheck import _spark_tasks as tasks
from tablecheck.spark import audit
from tablecheck.v1.audit_pb2 import AuditQuestion

from tests.spark.cluster import local_cluster

AGGREGATES = ["count(*) AS n", "sum(amount) AS total", "max(qty) AS most"]
SHAPES = {"1,000 groups": "customer", "5 million groups": "account"}
ROUNDS = {"customer": 3, "account": 1}


def totals(rows: DataFrame, key: str) -> DataFrame:
    return rows.groupBy(key).agg(*map(f.expr, AGGREGATES))


def write_tables(spark: SparkSession, folder: str, row_count: int) -> None:
    spark.range(0, row_count, 1, 4).selectExpr(
        "pmod(hash(id), 1000) AS customer",
        "id * 7919 % 5000000 AS account",
        "CAST(pmod(hash(id, 1), 100000) * 0.01 AS decimal(12, 2)) AS amount",
        "pmod(hash(id, 2), 50) AS qty",
    ).write.parquet(f"{folder}/rows")
    for key in SHAPES.values():
        claimed = totals(spark.read.parquet(f"{folder}/rows"), key)
        one_cent = f.expr(f"CASE WHEN {key} = 7 THEN 0.01 ELSE 0 END")
        claimed.withColumn("total", f.col("total") + one_cent).write.parquet(f"{folder}/{key}")


def ours(rows: DataFrame, claimed: DataFrame, key: str) -> int:
    return int(
        audit(rows, group_by=key, aggregates=AGGREGATES, claimed=claimed)["discrepancy_count"]
    )


def sparks(rows: DataFrame, claimed: DataFrame, key: str) -> int:
    right = totals(rows, key).alias("a")
    both = right.join(claimed.alias("b"), f.expr(f"a.{key} <=> b.{key}"), "full")
    return both.where("NOT (a.n <=> b.n AND a.total <=> b.total AND a.most <=> b.most)").count()


def seconds(check: Callable[[], int]) -> float:
    start = time.monotonic()
    if (count := check()) != 1:
        raise SystemExit(f"expected the one wrong cent, and found {count} discrepancies")
    return time.monotonic() - start


def measure(spark: SparkSession, folder: str, key: str) -> list[float]:
    tables = spark.read.parquet(f"{folder}/rows"), spark.read.parquet(f"{folder}/{key}")
    checks = [partial(check, *tables, key) for check in (ours, sparks)]
    rounds = [[seconds(check) for check in checks] for _ in range(ROUNDS[key])]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def state_bytes(spark: SparkSession, folder: str) -> float:
    rows = spark.read.parquet(f"{folder}/rows").limit(500_000).toArrow()
    question = AuditQuestion(group_by=["account"], aggregates=AGGREGATES).SerializeToString()
    claimed = pa.schema(dict.fromkeys(["account", "n", "total", "most"], pa.int64()))
    job = tasks.Job(question, rows.schema, rows.schema, claimed, 256, None)
    return float(
        sum(batch.nbytes for batch in job.gather(rows.to_batches())) / len(rows["account"].unique())
    )


def main() -> None:
    row_count = int(sys.argv[1]) if len(sys.argv) > 1 else 50_000_000
    print("| work | executors | tablecheck | Spark | ratio |\n|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for executor_count in (2, 1):
            with local_cluster(executor_count) as spark:
                if executor_count == 2:
                    write_tables(spark, folder, row_count)
                    size = state_bytes(spark, folder)
                for shape, key in SHAPES.items():
                    own, peer = measure(spark, folder, key)
                    times = f"{own:.1f} s | {peer:.1f} s | {own / peer:.2f}"
                    print(f"| {shape} | {executor_count} | {times} |", flush=True)
    print(f"\n{row_count:,} rows. A group's key and states take {size:.0f} bytes.")


if __name__ == "__main__":
    main()
