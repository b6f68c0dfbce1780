"""Turns each kind of table into the messages of a streamed call."""

import io
import os
import re
import stat
import sys
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import IO, Any, Literal, Protocol, get_args

from tablecheck._outcomes import invalid_input
from tablecheck._paths import FileFinder, as_utf8
from tablecheck._requests import encode_audit_row
from tablecheck.v1 import audit_pb2
from tablecheck.v1.audit_pb2 import AuditQuestion, StreamAuditRequest
from tablecheck.v1.query_pb2 import QueryQuestion, StreamQueryRequest
from tablecheck.v1.report_pb2 import ReportQuestion, StreamReportRequest

CHUNK_BYTES = 1 << 20


class ArrowStream(Protocol):
    """A pandas or Polars DataFrame, an Arrow table or reader, a DuckDB relation, and the like."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


class LazyFrame(Protocol):
    """Polars' own."""

    def collect_schema(self) -> Any: ...


Table = (
    str
    | os.PathLike[str]
    | IO[bytes]
    | io.IOBase
    | ArrowStream
    | LazyFrame
    | Iterable[Mapping[str, Any]]
)
Format = Literal["csv", "tsv", "jsonl", "json", "parquet", "arrow", "xlsx", "md"]
Report = str | os.PathLike[str] | IO[bytes]
ChooseFiles = Callable[[Any], Any]

_REPORT_PATH = re.compile(r".*\.(xls[xm](#.*)?|csv|tsv|md|markdown|txt)", re.IGNORECASE)
_WIRE_FORMATS = {"jsonl": audit_pb2.TABLE_FORMAT_JSON_LINES, "arrow": audit_pb2.TABLE_FORMAT_ARROW}


def audit_messages(
    question: AuditQuestion,
    tables: Sequence[Table],
    claimed: Table | None,
    format: Format | None,
    choose_files: ChooseFiles,
) -> Generator[Any, None, None]:
    files: list[tuple[Table, dict[str, Any]]] = [(table, {}) for table in tables]
    return _messages(StreamAuditRequest, question, files, claimed, format, choose_files)


def query_messages(
    question: QueryQuestion | ReportQuestion,
    tables: Mapping[str, Table | Sequence[Path | str]] | None,
    claimed: Table | None,
    format: Format | None,
    choose_files: ChooseFiles,
) -> Generator[Any, None, None]:
    files = [(part, {"table": name}) for name, part in named_parts(tables)]
    message = StreamQueryRequest if isinstance(question, QueryQuestion) else StreamReportRequest
    return _messages(message, question, files, claimed, format, choose_files)


def as_report(report: Report) -> Report:
    """A string is the report's text, unless it is one line that ends as a report's file does."""
    if not isinstance(report, str) or _REPORT_PATH.fullmatch(report):
        return report
    text = io.BytesIO(report.encode())
    text.name = "report.md"
    return text


def named_parts(
    tables: Mapping[str, Table | Sequence[Path | str]] | None,
) -> list[tuple[str, Table]]:
    if not isinstance(tables, Mapping | None):
        raise TypeError('tables must map names to tables, as in {"orders": frame}')
    named: list[tuple[str, Table]] = []
    for name, table in (tables or {}).items():
        parts: Any = table if _is_list_of_paths(table) else [table]
        named += [(name, part) for part in parts]
    return named


def check_format(format: Format | None) -> str:
    if format is not None and format not in get_args(Format):
        raise ValueError(f"pass format= as one of {', '.join(get_args(Format))}")
    return format or ""


def is_instance(table: object, module: str, *classes: str) -> bool:
    """Imports nothing: whoever has such a table has imported its module."""
    found = sys.modules.get(module)
    return found is not None and isinstance(table, tuple(getattr(found, c) for c in classes))


def _is_list_of_paths(table: object) -> bool:
    if not isinstance(table, list | tuple) or not table:
        return False
    return all(isinstance(part, str | os.PathLike) for part in table)


def _messages(
    message: Any,
    question: object,
    files: Sequence[tuple[Table, dict[str, Any]]],
    claimed: Table | None,
    format: Format | None,
    choose_files: ChooseFiles,
) -> Generator[Any, None, None]:
    """The end message comes only once every table has been read without an error."""
    yield message(question=question)
    byte_count = 0
    parts = [*files, *([] if claimed is None else [(claimed, {"claimed": True})])]
    for part, role in parts:
        finder = FileFinder(choose_files, check_format(format), "claimed" in role)
        for table, fields in _files_of(part, role, finder):
            with open_table(table, finder.is_claimed, role.get("table")) as (name, layout, pieces):
                if "format" not in fields:
                    fields["format"] = _WIRE_FORMATS[layout] if layout else finder.format_of(name)
                yield message(file={"name": as_utf8(name), **fields})
                for chunk in _chunks(pieces):
                    byte_count += len(chunk)
                    yield message(chunk=chunk)
    yield message(end={"byte_count": byte_count})


def _files_of(
    table: Table, role: dict[str, Any], finder: FileFinder
) -> list[tuple[Table, dict[str, Any]]]:
    if not isinstance(table, str | os.PathLike):
        return [(table, dict(role))]
    return [
        (
            file.path,
            {**role, "format": file.format, "sheet": file.sheet, "partition": file.partition},
        )
        for file in finder.find(os.fspath(table))
    ]


def _version(file: IO[bytes]) -> tuple[int, int] | None:
    info = os.fstat(file.fileno())
    return (info.st_size, info.st_mtime_ns) if stat.S_ISREG(info.st_mode) else None


@contextmanager
def open_table(
    table: Any, is_claimed: bool, name: str | None
) -> Iterator[tuple[str, str, Iterable[bytes]]]:
    """A table's name, its format unless it is a file, and its bytes."""
    name = name or ("claimed" if is_claimed else "table")
    if isinstance(table, str | os.PathLike):
        name = os.fspath(table)
        with open(table, "rb") as file:
            version = _version(file)
            yield name, "", _file_bytes(file)
            if _version(file) != version:
                advice = f"{name}: it changed while it was being read; check it once it is whole"
                raise invalid_input("unreadable_file", "", advice)
    elif is_instance(table, "polars", "LazyFrame"):
        yield name, "arrow", _arrow().from_table(table.collect())
    elif hasattr(table, "__arrow_c_stream__") or is_instance(
        table, "pandas", "Series", "DataFrame"
    ):
        yield name, "arrow", _arrow().from_table(table)
    elif isinstance(table, io.TextIOBase):
        raise TypeError("open the file in binary mode")
    elif hasattr(table, "read"):
        if isinstance(getattr(table, "name", None), str) and table.name:
            name = table.name
        yield name, "", _file_bytes(table)
    elif isinstance(table, Iterable) and not isinstance(table, Mapping | bytes | bytearray):
        path = "/claimed_rows" if is_claimed else "/rows"
        yield name, "jsonl", (encode_audit_row(row, f"{path}/{i}") for i, row in enumerate(table))
    else:
        raise TypeError(
            "expected a path, a binary file, a data frame, an Arrow table or a list of dicts, "
            f"not {type(table).__name__}"
        )


def _file_bytes(file: IO[bytes]) -> Iterator[bytes]:
    """Every file goes as it is, so that the command's readers are the only ones."""
    # Parquet and workbooks count offsets from the start, wherever a writer has left the position.
    if hasattr(file, "seekable") and file.seekable():
        position = file.tell()
        file.seek(0)
        file.seek(0 if file.read(4) in (b"PAR1", b"PK\x03\x04") else position)
    while (piece := file.read(CHUNK_BYTES)) != b"":
        yield piece


def _chunks(pieces: Iterable[bytes]) -> Iterator[bytes]:
    pending = bytearray()
    for piece in pieces:
        pending += piece
        while len(pending) >= CHUNK_BYTES:
            yield bytes(pending[:CHUNK_BYTES])
            del pending[:CHUNK_BYTES]
    if pending:
        yield bytes(pending)


def _arrow() -> ModuleType:
    try:
        import pyarrow  # noqa: F401
    except ImportError as error:
        raise ImportError("Arrow tables and data frames need `pip install pyarrow`") from error
    from tablecheck import _arrow_stream

    return _arrow_stream
