"""Turns each kind of table into the messages of a StreamAudit or StreamQuery call."""

import io
import os
import re
import stat
import sys
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import IO, Any, Literal, Protocol

from tablecheck._outcomes import invalid_input
from tablecheck._paths import find_files
from tablecheck._requests import encode_audit_row
from tablecheck.v1 import audit_pb2
from tablecheck.v1.audit_pb2 import AuditQuestion, StreamAuditRequest
from tablecheck.v1.query_pb2 import QueryQuestion, StreamQueryRequest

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
Format = Literal["csv", "tsv", "jsonl", "json", "parquet", "arrow", "xlsx"]

_WIRE_FORMATS = {
    "csv": audit_pb2.TABLE_FORMAT_CSV,
    "tsv": audit_pb2.TABLE_FORMAT_CSV,
    "jsonl": audit_pb2.TABLE_FORMAT_JSON_LINES,
    "json": audit_pb2.TABLE_FORMAT_JSON,
    "parquet": audit_pb2.TABLE_FORMAT_PARQUET,
    "arrow": audit_pb2.TABLE_FORMAT_ARROW,
    "xlsx": audit_pb2.TABLE_FORMAT_XLSX,
}
_OTHER_SUFFIXES = {
    "tab": "tsv",
    "psv": "csv",
    "txt": "csv",
    "ndjson": "jsonl",
    "pq": "parquet",
    "arrows": "arrow",
    "feather": "arrow",
    "ipc": "arrow",
    "xlsm": "xlsx",
}


def audit_messages(
    question: AuditQuestion, tables: Sequence[Table], claimed: Table | None, format: Format | None
) -> Generator[Any, None, None]:
    files: list[tuple[Table, dict[str, Any]]] = [(table, {}) for table in tables]
    return _messages(StreamAuditRequest, question, files, claimed, format)


def query_messages(
    question: QueryQuestion,
    tables: Mapping[str, Table | Sequence[Path | str]],
    claimed: Table | None,
    format: Format | None,
) -> Generator[Any, None, None]:
    files = [(part, {"table": name}) for name, part in named_parts(tables)]
    return _messages(StreamQueryRequest, question, files, claimed, format)


def named_parts(tables: Mapping[str, Table | Sequence[Path | str]]) -> list[tuple[str, Table]]:
    named: list[tuple[str, Table]] = []
    for name, table in tables.items():
        parts: Any = table if _is_list_of_paths(table) else [table]
        named += [(name, part) for part in parts]
    return named


def path_format(path: str, format: Format | None, is_claimed: bool) -> str:
    """What to tell the engine of a path's format: nothing, if the suffix is to decide."""
    if format is None or (is_claimed and os.path.isdir(path)):
        return ""
    return _format_of(re.sub(r"(?is)(\.xls[xm])#.*", r"\1", path), format, is_claimed)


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
) -> Generator[Any, None, None]:
    """The end message comes only once every table has been read without an error."""
    yield message(question=question)
    byte_count = 0
    parts = [*files, *([] if claimed is None else [(claimed, {"claimed": True})])]
    for table, fields in [file for part in parts for file in _files_of(*part)]:
        with open_table(table, format, "claimed" in fields, fields.get("table")) as opened:
            name, layout, pieces = opened
            name = name.encode("utf-8", "replace").decode()
            yield message(file=message.File(format=_WIRE_FORMATS[layout], name=name, **fields))
            for chunk in _chunks(pieces):
                byte_count += len(chunk)
                yield message(chunk=chunk)
    yield message(end=message.End(byte_count=byte_count))


def _files_of(table: Table, fields: dict[str, Any]) -> list[tuple[Table, dict[str, Any]]]:
    if not isinstance(table, str | os.PathLike):
        return [(table, fields)]
    return [
        (file.path, {**fields, "sheet": file.sheet, "partition": file.partition})
        for file in find_files(os.fspath(table))
    ]


def _version(file: IO[bytes]) -> tuple[int, int] | None:
    info = os.fstat(file.fileno())
    return (info.st_size, info.st_mtime_ns) if stat.S_ISREG(info.st_mode) else None


@contextmanager
def open_table(
    table: Any, format: Format | None, is_claimed: bool, name: str | None
) -> Iterator[tuple[str, str, Iterable[bytes]]]:
    """A table's name, its format and its bytes."""
    name = name or ("claimed" if is_claimed else "table")
    if isinstance(table, str | os.PathLike):
        name = os.fspath(table)
        with open(table, "rb") as file:
            layout = _format_of(name, format, is_claimed)
            version = _version(file)
            yield name, layout, _file_bytes(file, layout)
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
        layout = _format_of(name, format, is_claimed)
        yield name, layout, _file_bytes(table, layout)
    elif isinstance(table, Iterable) and not isinstance(table, Mapping | bytes | bytearray):
        path = "/claimed_rows" if is_claimed else "/rows"
        yield name, "jsonl", (encode_audit_row(row, f"{path}/{i}") for i, row in enumerate(table))
    else:
        raise TypeError(
            "expected a path, a binary file, a data frame, an Arrow table or a list of dicts, "
            f"not {type(table).__name__}"
        )


def _format_of(name: str, format: Format | None, is_claimed: bool) -> str:
    suffix = Path(re.sub(r"\.(gz|zstd?)$", "", name.lower())).suffix.removeprefix(".")
    suffix = _OTHER_SUFFIXES.get(suffix, suffix)
    # The claimed table is often a small CSV beside data in another format.
    layout = suffix if format is None or (is_claimed and suffix in _WIRE_FORMATS) else format
    if layout not in _WIRE_FORMATS:
        raise ValueError(f"for {name!r}, pass format= as one of {', '.join(_WIRE_FORMATS)}")
    return layout


def _file_bytes(file: IO[bytes], layout: str) -> Iterator[bytes]:
    """Every file goes as it is, so that the command's readers are the only ones."""
    # These count their offsets from the file's start, wherever a writer has left the position.
    if layout in ("parquet", "xlsx") and hasattr(file, "seekable") and file.seekable():
        file.seek(0)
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
