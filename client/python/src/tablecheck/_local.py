"""Checks that need no server: each runs in a child process of its own."""

import os
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Unpack

from tablecheck._claims import as_claim, as_printed, split_claim
from tablecheck._engine import Engine, require_engine
from tablecheck._outcomes import Kind, Verdict, engine_verdict
from tablecheck._questions import (
    QueryOptions,
    Question,
    ReportOptions,
    diff_question,
    query_question,
    report_question,
    to_question,
)
from tablecheck._tables import (
    Format,
    Report,
    Table,
    as_report,
    check_format,
    named_parts,
    open_table,
)
from tablecheck.v1.audit_pb2 import AuditQuestion


def audit(
    table: Table,
    *more_tables: Table,
    claimed: Table | None = None,
    format: Format | None = None,
    timeout: float | None = None,
    max_memory: int | None = None,
    max_seconds: int | None = None,
    threads: int | None = None,
    **question: Unpack[Question],
) -> Verdict:
    """Checks `claims` about a table, or its groups against `claimed`. Several tables count as one.

    A table is a path, a binary file, a pandas, Polars or Arrow table, or an iterable of dicts.
    `format` is for files whose suffix does not tell. `max_memory` is in bytes.
    """
    asked = to_question(AuditQuestion, question)
    parts = [("", part) for part in (table, *more_tables)]
    limits = _limits(max_memory=max_memory, max_seconds=max_seconds, threads=threads)
    return _check("audit", asked, parts, as_claim(claimed), format, limits, timeout)


def query(
    sql: str,
    tables: Mapping[str, Table | Sequence[Path | str]] | None = None,
    *,
    database: Path | str | None = None,
    claimed: Table | None = None,
    values: object = (),
    format: Format | None = None,
    timeout: float | None = None,
    max_memory: int | None = None,
    max_seconds: int | None = None,
    threads: int | None = None,
    **options: Unpack[QueryOptions],
) -> Verdict:
    """Checks that the table `claimed`, or the one row `values`, is a result of a SELECT.

    `tables` has them by their names in `sql`. Each is a table as for `audit`, or a list of paths.
    `database` adds all the tables of one.
    """
    row, claimed = split_claim(values, claimed)
    asked = query_question(sql, row, options)
    limits = _limits(max_memory=max_memory, max_seconds=max_seconds, threads=threads)
    return _check("query", asked, named_parts(tables), claimed, format, limits, timeout, database)


def diff(
    table: Table,
    claimed: Table,
    *,
    format: Format | None = None,
    timeout: float | None = None,
    max_memory: int | None = None,
    max_seconds: int | None = None,
    threads: int | None = None,
    **options: Unpack[QueryOptions],
) -> Verdict:
    """Whether two tables have the same columns, and the same rows in any order."""
    limits = _limits(max_memory=max_memory, max_seconds=max_seconds, threads=threads)
    asked, parts = diff_question(options), [("a", as_printed(table))]
    return _check("query", asked, parts, as_printed(claimed), format, limits, timeout)


def report(
    report: Report,
    tables: Mapping[str, Table | Sequence[Path | str]] | None = None,
    *,
    database: Path | str | None = None,
    format: Format | None = None,
    timeout: float | None = None,
    max_memory: int | None = None,
    max_seconds: int | None = None,
    threads: int | None = None,
    **options: Unpack[ReportOptions],
) -> Verdict:
    """Accounts for every figure of a report: a path, a binary file, or the text itself.

    `tables` is as for `query`. Each of `checks` is like {"quote": "6.3 billion", "sql": ...}.
    """
    limits = _limits(max_memory=max_memory, max_seconds=max_seconds, threads=threads)
    asked, parts = report_question(options), named_parts(tables)
    return _check("report", asked, parts, as_report(report), format, limits, timeout, database)


def _limits(**limits: int | None) -> list[bytes]:
    for name, limit in limits.items():
        if limit is not None and (type(limit) is not int or limit < 1):
            raise ValueError(f"{name} must be a positive int, not {limit!r}")
    return [b"" if limit is None else b"%d" % limit for limit in limits.values()]


def _check(
    kind: Kind,
    asked: Any,
    parts: Sequence[tuple[str, Table]],
    claimed: Table | None,
    format: Format | None,
    limits: Sequence[bytes],
    timeout: float | None,
    database: Path | str | None = None,
) -> Verdict:
    # Before a large frame is written out in vain.
    require_engine()
    question = asked.SerializeToString()
    frames = [kind.encode(), question, *limits]
    frames += [b"format", b"", b"", check_format(format).encode(), b""]
    if database is not None:
        frames += [b"database", b"", os.fsencode(database), b"", b""]
    descriptors = []
    roles = [("table", name, table) for name, table in parts]
    if claimed is not None:
        roles.append(("claimed", "", claimed))
    with ExitStack() as stack:
        for role, name, table in roles:
            is_claimed = role == "claimed"
            if isinstance(table, str | os.PathLike):
                path, layout, descriptor = os.fspath(table), "", ""
                if "\0" in os.fsdecode(path):
                    raise ValueError("embedded null byte")
            else:
                file = stack.enter_context(tempfile.TemporaryFile())
                with open_table(table, is_claimed, name) as (path, layout, pieces):
                    file.writelines(pieces)
                file.seek(0)
                descriptors.append(file.fileno())
                descriptor = str(file.fileno())
            frames += [role.encode(), name.encode(), os.fsencode(path)]
            frames += [layout.encode(), descriptor.encode()]
        with Engine(descriptors) as engine:
            engine.send(*frames)
            (reply,) = engine.receive(timeout)
    return engine_verdict(kind, question, reply)
