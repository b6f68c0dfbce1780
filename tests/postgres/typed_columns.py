"""Columns of every type, typed or as text, and what a quoted literal means against each.

PostgreSQL drops the part of a literal that its column's type has no room for, and has no untyped
cells. So it is given the casts that docs/values.md describes, and does the rest itself.
"""

import datetime as dt
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from random import Random
from typing import Any

import pyarrow as pa

from tests.postgres.moments import Moments, Spelling
from tests.postgres.tables import sql_text

_NUMBERS = ["9", "10", "100", "-86", "0", "12.5", "12.50", "1e1", "+9", "09", "-0.25", "9.001"]
_TEXTS = ["9", "10", "09", "2025-04-12", "2025-04-12 00:00", "2025-04-12T00:00:00Z", "true", "t"]
_HAS_OFFSET = r"':\d\d.*[-+Z]'"


@dataclass(frozen=True)
class Literal:
    ours: str
    sql: str
    has_offset: bool = False


@dataclass(frozen=True)
class Column:
    name: str
    sql_type: str  # What the cells mean.
    arrow_type: pa.DataType | None  # None if they are untyped text.
    cells: list[Any]
    texts: list[str | None]
    # Whether each value has one spelling, so that grouping the text groups the values.
    can_be_key: bool = True

    def sql_cells(self) -> str:
        items = ", ".join("NULL" if text is None else sql_text(text) for text in self.texts)
        return f"ARRAY[{items}]::{self.sql_type if self.arrow_type else 'text'}[]"

    def sql_key(self) -> str:
        return f"{self.name}::{self.sql_type} AS {self.name}"

    def is_moment(self) -> bool:
        return self.sql_type in ("date", "timestamp", "timestamptz")

    def literal(self, random: Random, moments: Moments, is_bound: bool) -> Literal:
        cell = random.choice(self.cells)
        if not self.is_moment():
            choices = {
                "time": [Spelling.draw(random)(moments.clock().time())],
                "numeric": _NUMBERS,
                "boolean": ["t", "f", "true", "FALSE"],
                "text": _TEXTS,
            }[self.sql_type]
            text = sql_text(random.choice([*choices, *filter(None, self.texts[:2])]))
            return Literal(text, text)
        if is_bound and self.arrow_type and random.random() < 0.1:
            start = moments.date().isoformat()[: random.choice([4, 7])]
            return Literal(sql_text(start), sql_text(f"{start}-01-01"[:10]))
        value = moments.any() if cell is None or random.random() < 0.5 else cell
        has_offset = getattr(value, "tzinfo", None) is not None
        if has_offset and random.random() < 0.5:
            value = value.astimezone(moments.offset())
        text = sql_text(Spelling.draw(random)(value))
        return Literal(text, text, has_offset)

    def sql_comparison(self, operator: str, literal: Literal, zone: str | None) -> str:
        def as_type(cell_cast: str, literal_cast: str) -> str:
            return f"{self.name}{cell_cast} {operator} {literal.sql}{literal_cast}"

        if not self.is_moment():
            return as_type("", "")
        if self.arrow_type:
            is_instant = literal.has_offset or self.sql_type == "timestamptz"
            return as_type("", "::timestamptz" if is_instant else "::timestamp")
        instants, clocks = (as_type(cast, cast) for cast in ("::timestamptz", "::timestamp"))
        if literal.has_offset:
            return instants
        if zone is None:
            return clocks
        return f"CASE WHEN {self.name} ~ {_HAS_OFFSET} THEN {instants} ELSE {clocks} END"


def random_columns(random: Random, moments: Moments, is_typed: bool, rows: int) -> list[Column]:
    def column(name: str, sql_type: str, arrow_type: Any, draw: Callable[[], Any]) -> Column:
        pool = [None, *(draw() for _ in range(random.choice([2, 6, 20])))]
        cells = random.choices(pool, k=rows)
        spelling = Spelling.draw(random)

        def spell(cell: Any) -> str:
            if not isinstance(cell, dt.date | dt.time):
                return str(cell)
            return (Spelling.draw(random) if name == "mixed" else spelling)(cell)

        texts = [None if cell is None else spell(cell) for cell in cells]
        kind = arrow_type if is_typed else None
        return Column(name, sql_type, kind, cells, texts, can_be_key=name != "mixed")

    offset, unit = moments.offset(), random.choice(["us", "ns"])
    # The zone that a typed file names is only for display.
    zoned = pa.timestamp(unit, random.choice(["UTC", "+02:00", "Asia/Tokyo"]))
    columns = [
        column("day", "date", pa.date32(), moments.date),
        column("plain", "timestamp", pa.timestamp(unit), moments.clock),
        column("zoned", "timestamptz", zoned, lambda: moments.instant().astimezone(offset)),
    ]
    if not is_typed:
        return [*columns, column("mixed", "timestamptz", None, moments.any)]
    others = [
        column("clock", "time", pa.time64(unit), lambda: moments.clock().time()),
        column("qty", "numeric", pa.int32(), lambda: random.choice([5, 9, 10, 100, -86, 0])),
        column("price", "numeric", pa.decimal128(9, 3), lambda: Decimal(random.choice(_NUMBERS))),
        column("paid", "boolean", pa.bool_(), lambda: random.random() < 0.5),
        column("code", "text", pa.string(), lambda: random.choice(_TEXTS)),
    ]
    return columns + random.sample(others, 2)
