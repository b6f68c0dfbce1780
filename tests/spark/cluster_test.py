"""tablecheck.spark on two executor processes."""

import os
import re
import signal
from decimal import Decimal
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest
import tablecheck
from pyspark.sql import functions as f
from tablecheck.spark import audit

from tests.spark import seeded

SEEDS = int(os.environ.get("SPARK_SEEDS", "30")) // 10
GROUPS = int(os.environ.get("SPARK_GROUPS", "50000"))


def as_frame(spark, table):
    """Spark would take a clock for an instant."""
    names = {
        "int64": "long",
        "double": "double",
        "bool": "boolean",
        "date32[day]": "date",
        "timestamp[us]": "timestamp_ntz",
        "timestamp[us, tz=UTC]": "timestamp",
    }
    kinds = [names.get(str(kind), str(kind).replace("128", "")) for kind in table.schema.types]
    schema = ", ".join(
        f"`{name}` {kind}" for name, kind in zip(table.column_names, kinds, strict=True)
    )
    return spark.createDataFrame(table, schema)


@pytest.mark.parametrize("seed", range(1000, 1000 + SEEDS))
def test_the_same_as_on_one_machine(spark, tmp_path, seed):
    rows, question, claimed = seeded.case(seed)
    # By a column with few values, some partitions are empty.
    frame = as_frame(spark, rows).repartition(1 + seed % 5, *(["paid"] if seed % 2 else []))
    if seed % 3 == 0:
        frame.write.parquet(str(tmp_path / "rows"))
        frame, rows = spark.read.parquet(str(tmp_path / "rows")), tmp_path / "rows"
    spread = audit(frame, claimed=None if claimed is None else as_frame(spark, claimed), **question)
    assert seeded.essence(spread) == seeded.essence(
        tablecheck.audit(rows, claimed=claimed, **question)
    )


def test_one_wrong_cent(spark):
    cents = f.expr("CAST(id % 9973 AS decimal(12, 0)) * 0.01")
    rows = spark.range(0, 2 * GROUPS, 1, 4).select(
        (f.col("id") % GROUPS).alias("k"), cents.alias("x")
    )
    wrong = f.when(f.col("k") == 31_337, f.lit(Decimal("0.01"))).otherwise(0)
    claimed = rows.groupBy("k").agg((f.sum("x") + wrong).alias("total"))
    verdict = audit(rows, group_by="k", aggregates="sum(x) AS total", claimed=claimed)
    assert (verdict["rows_read"], verdict["cells_checked"]) == (2 * GROUPS, GROUPS)
    assert [(d["group_key"], d["difference"]) for d in verdict["discrepancies"]] == [
        ([31_337], "1/100")
    ]


@pytest.mark.parametrize("fault", ["task", "executor"])
def test_no_row_is_lost_or_counted_twice(spark, tmp_path, fault):
    marker = tmp_path / "failed"

    def fail_once(batches):
        for batch in batches:
            yield batch
            # By then this task's engine has handed on some groups, and other tasks have ended.
            if 5_500_000 in batch["id"].slice(0, 1).to_pylist() and not marker.exists():
                marker.touch()
                if fault == "executor":
                    daemon = Path(f"/proc/{os.getppid()}/stat").read_text()
                    executor = int(daemon.rpartition(")")[2].split()[1])
                    assert (
                        b"CoarseGrainedExecutorBackend"
                        in Path(f"/proc/{executor}/cmdline").read_bytes()
                    )
                    marker.write_text("killed")
                    os.kill(executor, signal.SIGKILL)
                raise OSError("a disk failed")

    rows = spark.range(0, 6_000_000, 1, 3).mapInArrow(fail_once, "id long")
    claims = [
        "count(*) = 6000000",
        f"sum(id) = {sum(range(6_000_000))}",
        "count(DISTINCT id % 300000) = 300000",
    ]
    verdict = audit(rows, claims=claims, max_memory=16 << 20)
    assert marker.read_text() == ("killed" if fault == "executor" else "")
    assert (verdict["discrepancies"], verdict["rows_read"]) == ([], 6_000_000)


def test_a_refusal_on_an_executor_is_a_refusal(spark):
    rows = spark.range(0, 100, 1, 3)
    with pytest.raises(tablecheck.Refusal) as raised:
        audit(rows, claims=["sum(1 / (id - 70)) = 1", "count(DISTINCT id) = 100"])
    assert raised.value.cause == "undefined_result"
    assert "partition 2" in raised.value.message
    assert raised.value.__context__ is None


def test_a_mistyped_column_is_refused_with_the_nearest(spark):
    with pytest.raises(tablecheck.Refusal, match="amount") as raised:
        audit(spark.range(3).toDF("amount"), claims="sum(amuont) = 3")
    assert raised.value.cause == "unknown_column"


def test_only_the_named_columns_are_read(spark):
    rows = spark.range(10).select(
        f.col("id").alias("a.b"), f.raise_error("it was read").alias("other")
    )
    assert audit(rows, claims='sum("a.b") = 45')
    assert audit(rows, claims="count(*) = 10")
    assert audit(rows.limit(0), claims="count(*) = 0")


def test_sparks_own_upper_case_holds_when_claimed_from_pandas(spark):
    rows = spark.createDataFrame(pa.table({"s": ["süd", "SÜD"]}))
    claimed = pd.DataFrame({"loud": ["SÜD"], "n": [2]})
    assert audit(rows, group_by="upper(s) AS loud", aggregates="count(*) AS n", claimed=claimed)


def test_the_manuals_example_prints_what_is_shown(spark, capsys):
    page = Path("docs/spark.md").read_text(encoding="utf-8")
    ((code, shown),) = re.findall(r"```python\n(.*?)```\n\n```text\n(.*?)```", page, re.DOTALL)
    exec(code, {"spark": spark})
    assert capsys.readouterr().out == shown
