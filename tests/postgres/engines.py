"""The engines that are the oracles for the dialects."""

import csv
import io
import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

import duckdb

from tests.postgres import database
from tests.postgres.selects import COLUMNS

type Rows = list[list[str | None]]
type Tables = dict[str, list[list[Any]]]
# Takes the tables, the files that have them, and queries. It gives None for an error or a NaN.
type Engine = Callable[[Tables, list[Path], list[str]], list[Rows | None]]

_TYPES = {
    "int": "int",
    "num": "numeric(9, 2)",
    "text": "text",
    "date": "date",
    "stamp": "timestamp",
}


def as_csv(rows: list[list[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([COLUMNS, *rows])
    return text.getvalue()


def _columns(types: dict[str, str]) -> str:
    return ", ".join(f"{column} {types[kind]}" for column, kind in COLUMNS.items())


def _result(connection: Any, sql: str, error: type[Exception]) -> Rows | None:
    try:
        rows = connection.execute(sql).fetchall()
    except error:
        return None
    texts = [[None if cell is None else str(cell) for cell in row] for row in rows]
    return None if any("nan" in row for row in texts) else texts


def on_postgres(
    postgres: database.Database, tables: Tables, _: list[Path], queries: list[str]
) -> list[Rows | None]:
    script = [
        f"CREATE TEMP TABLE {name} ({_columns(_TYPES)});\n"
        f"COPY {name} FROM STDIN (FORMAT csv, HEADER);\n{as_csv(rows)}\\."
        for name, rows in tables.items()
    ]
    copies = [f"COPY ({sql}) TO STDOUT (FORMAT csv, NULL '?')" for sql in queries]
    outputs = postgres.outputs(["\n".join([*script, f"ANALYZE {', '.join(tables)}"]), *copies])
    return [
        [
            [None if cell == "?" else cell for cell in row or [""]]
            for row in csv.reader(output.splitlines())
        ]
        for output in outputs[1:]
    ]


def on_duckdb(_: Tables, files: list[Path], queries: list[str]) -> list[Rows | None]:
    # These are the types that it finds in such CSV, when a column has any cell to tell by.
    in_csv = _TYPES | {"int": "bigint", "num": "double"}
    with duckdb.connect(config={"threads": 1}) as connection:
        for file in files:
            columns = _columns(in_csv if file.suffix == ".csv" else _TYPES)
            connection.execute(f"CREATE TABLE {file.stem} ({columns})")
            connection.execute(
                f"COPY {file.stem} FROM '{file}'" + " (HEADER)" * (file.suffix == ".csv")
            )
        return [_result(connection, sql, duckdb.Error) for sql in queries]


def on_sqlite(tables: Tables, _: list[Path], queries: list[str]) -> list[Rows | None]:
    types = {"int": "integer", "num": "real", "text": "text", "date": "text", "stamp": "text"}
    with closing(sqlite3.connect(":memory:")) as connection:
        for name, rows in tables.items():
            connection.execute(f"CREATE TABLE {name} ({_columns(types)})")
            cells = [[None if cell is None else str(cell) for cell in row] for row in rows]
            connection.executemany(
                f"INSERT INTO {name} VALUES ({', '.join('?' * len(COLUMNS))})", cells
            )
        return [_result(connection, sql, sqlite3.Error) for sql in queries]
