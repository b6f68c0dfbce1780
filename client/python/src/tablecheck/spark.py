"""Exact checks of Spark data frames. Spark moves the data, and the engine does all arithmetic."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Unpack

import pyarrow as pa
from pyspark.sql import DataFrame, functions

from tablecheck import _spark_tasks as tasks
from tablecheck._claims import as_claim
from tablecheck._engine import Engine
from tablecheck._frames import to_arrow
from tablecheck._outcomes import Verdict, engine_verdict
from tablecheck._questions import QueryOptions, Question, diff_question, to_question
from tablecheck.v1.audit_pb2 import AuditQuestion

__all__ = ["audit", "diff"]

# The engine holds one bucket at a time, so even a small cluster needs many.
_MIN_BUCKETS = 256


def audit(
    table: DataFrame,
    *,
    claimed: Any = None,
    max_memory: int | None = None,
    **question: Unpack[Question],
) -> Verdict:
    """`tablecheck.audit` for a table that is spread over executors, each of which needs this wheel.

    `claimed` is a Spark data frame, or a pandas, Polars or Arrow table. `max_memory` is the bytes
    that one task's engine may hold for its groups, by default 512 MiB.
    """
    if not _is_spark(table):
        raise TypeError(f"expected a Spark data frame, not {type(table).__name__}")
    message = to_question(AuditQuestion, question)
    asked = message.SerializeToString()
    rows, schema, all_columns = _named_columns(table, asked)
    if claimed is not None and not _is_spark(claimed):
        claimed = _as_arrow(as_claim(claimed))
    job = tasks.Job(
        question=asked,
        schema=schema,
        all_columns=all_columns,
        claimed_schema=None if claimed is None else _schema_of(claimed, _names_of(claimed)),
        bucket_count=_bucket_count(table),
        max_memory=max_memory,
    )
    verdict, depends_on_letters = _run(job, rows, claimed)
    if not verdict and depends_on_letters:
        # As on one machine, a claim holds by either rule for the case of letters outside ASCII.
        return _run(replace(job, has_all_letters=True), rows, claimed)[0] or verdict
    return verdict


def diff(
    table: DataFrame,
    claimed: DataFrame,
    *,
    max_memory: int | None = None,
    **options: Unpack[QueryOptions],
) -> Verdict:
    """`tablecheck.diff` for two tables that are spread over executors. See `audit`."""
    for side in table, claimed:
        if not _is_spark(side):
            raise TypeError(f"expected a Spark data frame, not {type(side).__name__}")
    job = tasks.DiffJob(
        question=diff_question(options).SerializeToString(),
        schema=_schema_of(table, table.columns),
        claimed_schema=_schema_of(claimed, claimed.columns),
        bucket_count=_bucket_count(table),
        max_memory=max_memory,
    )
    claims = _numbered(claimed)
    with Engine() as engine:
        job.start(engine)
        records = _numbered(table).mapInArrow(job.place_rows, tasks.RECORDS_DDL)
        records = records.union(claims.mapInArrow(job.place_claims, tasks.RECORDS_DDL))
        summaries = _by_bucket(records).mapInArrow(job.judge, tasks.RECORDS_DDL).collect()
        reply = job.finish(engine, summaries)
    return engine_verdict("query", job.question, reply)


def _bucket_count(table: DataFrame) -> int:
    partitions = table.sparkSession.conf.get("spark.sql.shuffle.partitions") or ""
    return max(_MIN_BUCKETS, int(partitions) if partitions.isdigit() else 0)


def _run(job: tasks.Job, rows: DataFrame, claimed: Any) -> tuple[Verdict, bool]:
    with Engine() as engine:
        has_distinct_values, depends_on_letters = job.start(engine)
        records = rows.mapInArrow(job.gather, tasks.RECORDS_DDL)
        if has_distinct_values:
            records = _by_bucket(records).mapInArrow(job.count, tasks.RECORDS_DDL)
        if _is_spark(claimed):
            records = records.union(_numbered(claimed).mapInArrow(job.place, tasks.RECORDS_DDL))
        elif claimed is not None:
            placed = pa.Table.from_batches(job.place(claimed.to_batches()), tasks.RECORDS)
            records = records.union(rows.sparkSession.createDataFrame(placed, tasks.RECORDS_DDL))
        summaries = _by_bucket(records).mapInArrow(job.judge, tasks.RECORDS_DDL).collect()
        reply = tasks.finish(engine, summaries)
    return engine_verdict("audit", job.question, reply), depends_on_letters


def _by_bucket(records: DataFrame) -> DataFrame:
    return records.repartition("bucket").sortWithinPartitions("bucket", "kind", "position")


def _is_spark(table: object) -> bool:
    return isinstance(table, DataFrame)


def _as_arrow(table: Any) -> Any:
    table = to_arrow(table)
    if not hasattr(table, "__arrow_c_stream__"):
        raise TypeError("claimed must be a data frame; read a file with spark.read or pandas")
    return pa.table(table)


def _names_of(table: Any) -> list[str]:
    return list(table.columns if _is_spark(table) else table.column_names)


def _numbered(table: DataFrame) -> DataFrame:
    """Spark cannot name a column that it has twice, and takes a dot for a step into a struct."""
    return table.toDF(*(f"c{i}" for i in range(len(table.columns))))


def _schema_of(table: Any, names: Sequence[str]) -> Any:
    if not _is_spark(table):
        return table.schema.remove_metadata()
    return pa.schema(zip(names, _numbered(table).limit(0).toArrow().schema.types, strict=True))


def _named_columns(table: DataFrame, question: bytes) -> tuple[DataFrame, Any, Any]:
    """The columns to read, their schema, and a schema that also has the others' names."""
    names = table.columns
    with Engine() as engine:
        are_named = engine.ask(b"columns", question, *(name.encode() for name in names))
    chosen = [i for i, is_named in enumerate(are_named) if is_named]
    others = [(name, pa.null()) for i, name in enumerate(names) if not are_named[i]]
    # With no column at all, rows would be lost on the way.
    rows = _numbered(table).select([f"c{i}" for i in chosen] or [functions.lit(True)])
    schema = _schema_of(rows, [names[i] for i in chosen] or ["*"])
    return rows, schema, pa.schema([*(schema if chosen else []), *others])
