"""Seeded random tables, and the SQL that reads the same JSON into PostgreSQL."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum, auto
from random import Random
from typing import Any

from tests.model.checks import MAX_SAFE_INTEGER
from tests.support.tools import Json

NAMES = ["a", "ab", "qty", "amount", "Unit Price", 'say "x"', "it's", "é", "notes", "order_id"]

# What a locale, a normalization, UTF-16 or a guess at a type would confuse or misorder.
TEXTS = ["", "a", "A", "ab", "a b", "a ", "B", "b", "_", "0", "1", "1.0", "01", "10", "2", "true"]
TEXTS += ["null", "NA", "o'clock", '"', "a,b", "a\nb", "\\", "2025-04-12", "2025-12-01"]
TEXTS += ["\u00e9", "e\u0301", "\uffff", "\U00010000", "k" * 40, "k" * 40 + "l"]
# A column of untyped cells is text only if they are no numbers, dates or booleans.
WORDS = [text for text in TEXTS if not text[:1].isdigit() and text != "true"] + ["01"]
INTEGERS = [0, 1, -1, 2, 3, 10, 256, 2**31, 2**32, -(2**32)]
INTEGERS += [MAX_SAFE_INTEGER, MAX_SAFE_INTEGER - 1, -MAX_SAFE_INTEGER]


class Kind(Enum):
    DECIMAL = auto()
    INTEGER = auto()
    TEXT = auto()
    BOOLEAN = auto()
    MIXED = auto()  # As jsonb, where 1, "1" and true are three values too.


KEY_KINDS = [Kind.INTEGER, Kind.TEXT, Kind.TEXT, Kind.BOOLEAN, Kind.MIXED]
NUMBER_KINDS = [Kind.DECIMAL, Kind.INTEGER]

_SQL_TYPES = {
    Kind.DECIMAL: "numeric",
    Kind.INTEGER: "numeric",
    Kind.TEXT: 'text COLLATE "C"',
    Kind.BOOLEAN: "boolean",
    Kind.MIXED: "jsonb",
}


def sql_name(name: str) -> str:
    return name if re.fullmatch("[a-z_]+", name) else '"' + name.replace('"', '""') + '"'


def sql_text(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def to_json(value: Any) -> str:
    """JSON in which a Decimal is a number token with all its digits."""
    # NUL is free to mark them, since PostgreSQL's text cannot hold it.
    text = json.dumps(value, ensure_ascii=False, default=lambda number: f"\0{number:f}\0")
    return re.sub(r'"\\u0000([-.0-9]+)\\u0000"', r"\1", text)


@dataclass(frozen=True)
class Table:
    kinds: dict[str, Kind]
    rows: list[Json]

    def columns(self, kinds: Sequence[Kind] = tuple(Kind)) -> list[str]:
        return [name for name, kind in self.kinds.items() if kind in kinds]

    def sql(self, alias: str = "t") -> str:
        """An item for FROM. Its extra column `ordinality` counts the rows from 1."""
        columns = ", ".join(f"{sql_name(n)} {_SQL_TYPES[kind]}" for n, kind in self.kinds.items())
        rows = sql_text(to_json(self.rows))
        return f"ROWS FROM (jsonb_to_recordset({rows}) AS ({columns})) WITH ORDINALITY AS {alias}"

    def with_decimals_as_text(self) -> "Table":
        """As the strict tools take it. PostgreSQL still reads those columns as NUMERIC."""
        rows = [
            {name: f"{c:f}" if isinstance(c, Decimal) else c for name, c in row.items()}
            for row in self.rows
        ]
        return Table(self.kinds, rows)


def _decimals(random: Random) -> Callable[[], Decimal]:
    """Most columns keep to one style and sign, so that totals outgrow machine integers."""
    styles: list[Callable[[], tuple[int, int]]] = [
        lambda: (random.randrange(10_000), 2),
        lambda: (random.choice([0, 5, 10, 15, 50, 100, 150]), random.randrange(3)),
        lambda: (random.randrange(100), random.randrange(23)),
        lambda: (2 ** random.choice([53, 62, 63, 64, 127]) + random.randint(-2, 2), 0),
        lambda: (2**63 + random.randint(-2, 2), random.randrange(20)),
        lambda: (10**18 - random.randrange(3), random.choice([0, 1, 9, 18])),
        lambda: (random.randrange(10**40), random.randrange(23)),
    ]
    chosen = random.sample(styles, random.choice([1, 1, 2, len(styles)]))
    negative_share = random.choice([0, 0, 0.5, 1])

    def cell() -> Decimal:
        units, scale = random.choice(chosen)()
        return Decimal(f"{'-' * (random.random() < negative_share)}{units}e-{scale}")

    return cell


def random_cells(random: Random, kind: Kind, texts: Sequence[str] = TEXTS) -> Callable[[], Any]:
    """A source of one column's cells, nulls included."""
    null_share = random.choice([0, 0, 0.2, 0.2, 0.9])
    if kind == Kind.DECIMAL:
        decimal = _decimals(random)
        return lambda: None if random.random() < null_share else decimal()
    values = {
        Kind.INTEGER: INTEGERS,
        Kind.TEXT: texts,
        Kind.BOOLEAN: [False, True],
        Kind.MIXED: [False, True, 0, 1, 2, 10, -1, "", "0", "1", "10", "2", "true", "a", "B"],
    }[kind]
    pool = random.sample(values, min(len(values), random.choice([1, 2, 4, 12])))
    return lambda: None if random.random() < null_share else random.choice(pool)


def random_rows(random: Random, sources: dict[str, Callable[[], Any]]) -> list[Json]:
    """The first row has every column. A later one may leave out those that are null."""
    count = random.choices([0, 1, 2, 5, 15, 40, 200], [2, 2, 3, 8, 8, 6, 1])[0]
    rows = [{name: cell() for name, cell in sources.items()} for _ in range(count)]
    if random.random() < 0.3:
        rows[1:] = [{n: c for n, c in row.items() if c is not None} for row in rows[1:]]
    return rows


def random_table(random: Random, kinds: Sequence[Kind], texts: Sequence[str] = TEXTS) -> Table:
    named = dict(zip(random.sample(NAMES, len(kinds)), kinds, strict=True))
    sources = {name: random_cells(random, kind, texts) for name, kind in named.items()}
    return Table(named, random_rows(random, sources))
