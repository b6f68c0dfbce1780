"""Random text for `where`. PostgreSQL and table-audit are given the very same characters."""

import re
from decimal import Decimal
from functools import partial
from random import Random

from tests.postgres.tables import TEXTS, Kind, Table, sql_name, sql_text

_COMPARISONS = ["=", "<>", "!=", "<", "<=", ">", ">="]
_DATE = re.compile(r"\d{4}-\d\d-\d\d")


def _keyword(random: Random, words: str) -> str:
    return random.choice([words, words, words.lower(), words.title()])


def _number(random: Random, cell: Decimal) -> str:
    """Most are equal to `cell`, in another spelling, or differ from it only far to the right."""
    plain = f"{cell:f}"
    padded = plain + ("0" if "." in plain else ".0")
    others = ["0", "1", "-1", "+2", ".5", "007", "1e2", "15E-1", "9007199254740991.5"]
    return random.choice([plain, plain, padded, padded + "01", f"{cell:e}", random.choice(others)])


def _literal(random: Random, table: Table, column: str, is_typed: bool, is_bound: bool) -> str:
    if random.random() < 0.06:
        return _keyword(random, "NULL")
    cells = [row[column] for row in table.rows if row.get(column) is not None]
    is_quoted = is_typed and random.random() < 0.3
    match table.kinds[column]:
        case Kind.TEXT:
            text = random.choice(cells if cells and random.random() < 0.7 else TEXTS)
            # A whole date as a bound would have every other cell refused.
            return sql_text(text[:-2] if is_bound and _DATE.fullmatch(text) else text)
        case Kind.BOOLEAN if is_quoted:
            return sql_text(random.choice(["t", "f", "true", "False"]))
        case Kind.BOOLEAN:
            return _keyword(random, random.choice(["TRUE", "FALSE"]))
        case _:
            number = _number(random, Decimal(random.choice(cells or [0])))
            return sql_text(number) if is_quoted else number


def _test(random: Random, table: Table, is_typed: bool) -> str:
    column = random.choice(table.columns())
    name = sql_name(column)
    literal = partial(_literal, random, table, column, is_typed)
    form = random.choice(["null", "in", "between", "compare", "compare", "compare"])
    if form == "null" or table.kinds[column] == Kind.MIXED:
        return f"{name} {_keyword(random, random.choice(['IS NULL', 'IS NOT NULL']))}"
    if form == "in":
        literals = ", ".join(literal(is_bound=False) for _ in range(random.randint(1, 4)))
        return f"{name} {_keyword(random, random.choice(['IN', 'NOT IN']))} ({literals})"
    if form == "between":
        between = _keyword(random, random.choice(["BETWEEN", "NOT BETWEEN"]))
        return f"{name} {between} {literal(is_bound=True)} AND {literal(is_bound=True)}"
    comparison = random.choice(_COMPARISONS)
    first, second = random.sample([name, literal(is_bound=comparison not in ("=", "<>", "!="))], 2)
    # PostgreSQL would take the "!=-" of "a!=-1" for one operator.
    space = " " if comparison == "!=" else random.choice([" ", " ", ""])
    return space.join([first, comparison, second])


def random_condition(random: Random, table: Table, is_typed: bool, depth: int = 3) -> str:
    """Parentheses are often left out, so that each side's own precedence decides."""
    if depth == 0 or random.random() < 0.3:
        return _test(random, table, is_typed)
    operand = random_condition(random, table, is_typed, depth - 1)
    if random.random() < 0.25:
        text = f"{_keyword(random, 'NOT')} {operand}"
    else:
        operator = _keyword(random, random.choice(["AND", "OR"]))
        text = f"{operand} {operator} {random_condition(random, table, is_typed, depth - 1)}"
    return f"({text})" if random.random() < 0.5 else text
