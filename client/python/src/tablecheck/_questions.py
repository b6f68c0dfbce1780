"""The keyword arguments of `audit`, `query` and `diff`, and their messages."""

import os
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any, Literal, TypedDict

from tablecheck._outcomes import invalid_input
from tablecheck._replies import enum_prefix
from tablecheck._requests import claimed_text
from tablecheck.v1 import audit_pb2
from tablecheck.v1.query_pb2 import QueryQuestion
from tablecheck.v1.report_pb2 import ReportCheck, ReportQuestion


class OwnOptions(TypedDict, total=False):
    """How to read a file; each is the field of that name in the question."""

    null_tokens: str | Sequence[str]
    no_null_tokens: str | Sequence[str]
    text: Literal["exact", "tidy"] | None
    decimal_comma: bool
    thousands: bool
    delimiter: str | None
    encoding: str | None
    total_row: Literal["skip", "keep"] | None
    date_order: Literal["mdy", "dmy"] | None
    header_line: int | None
    unit_lines: int | None
    footer_lines: int | None
    short_rows: bool
    quotes: Literal["none", "double", "backslash"] | None


class _Options(OwnOptions, total=False):
    round: Literal["half_up", "half_even", "down", "half-up", "half-even"] | None
    places: int | None
    tolerance: str | float | Decimal | None
    strict: bool
    ignore: str | Sequence[str]
    max_discrepancies: int | None
    time_zone: str | None
    dialect: Literal["postgres", "duckdb", "sqlite"] | None
    trust_files: bool
    for_file: Mapping[Any, OwnOptions]


class Question(_Options, total=False):
    """What `audit` is asked; each is the field of that name in `AuditQuestion`."""

    claims: str | Sequence[str]
    group_by: str | Sequence[str]
    aggregates: str | Sequence[str]
    where: str | None
    partial: bool


class QueryOptions(_Options, total=False):
    """For `query` and `diff`; each is the field of that name in `QueryQuestion`."""

    now: object
    any_order: bool
    keys: str | Sequence[str]


class ReportOptions(OwnOptions, total=False):
    """For `report`; each is the field of that name in `ReportQuestion`."""

    checks: Sequence[Mapping[str, Any]]
    views: Mapping[str, str]
    ignore: str | Sequence[str]
    time_zone: str | None
    dialect: Literal["postgres", "duckdb", "sqlite"] | None
    trust_files: bool
    for_file: Mapping[Any, OwnOptions]


def report_question(options: Mapping[str, Any]) -> Any:
    checks = [to_question(ReportCheck, check) for check in options.get("checks", ())]
    views = [{"name": name, "sql": sql} for name, sql in options.get("views", {}).items()]
    return to_question(ReportQuestion, {**options, "checks": checks, "views": views, "html": True})


def query_question(sql: str, values: Iterable[object], options: Mapping[str, Any]) -> Any:
    texts = [claimed_text(value, f"/question/values/{i}") for i, value in enumerate(values)]
    return to_question(QueryQuestion, {**options, "sql": sql, "values": texts})


def diff_question(options: Mapping[str, Any]) -> Any:
    return to_question(QueryQuestion, {**options, "sql": "SELECT * FROM a", "same_columns": True})


def to_question(message: Any, options: Mapping[str, Any]) -> Any:
    values = {}
    for name, value in options.items():
        field: Any = message.DESCRIPTOR.fields_by_name.get(name)
        if field is None:
            raise TypeError(f"got an unexpected keyword argument {name!r}")
        if name == "for_file":
            value = [
                to_question(audit_pb2.OwnOptions, {**own, "file": os.fspath(file)})
                for file, own in value.items()
            ]
        elif field.is_repeated and isinstance(value, str):
            value = [value]
        elif name in ("tolerance", "now", "time_zone") and value is not None:
            value = str(value)
        elif field.enum_type and value is not None:
            prefix = enum_prefix(field.enum_type)
            words = {v.name.removeprefix(prefix).lower(): v.number for v in field.enum_type.values}
            del words["unspecified"]
            if (value := words.get(str(value).replace("-", "_"))) is None:
                advice = f"expected one of {', '.join(words)}"
                raise invalid_input("invalid_value", f"/question/{name}", advice)
        values[name] = value
    return message(**values)
