"""What a differential case is, and the aggregates that most tools' cases share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from random import Random
from typing import Any

from tests.postgres.tables import NUMBER_KINDS, Table, sql_name
from tests.support.outcomes import Outcome
from tests.support.server import Server
from tests.support.tools import Json


@dataclass(frozen=True)
class Call:
    request: Json
    expected: Json  # Members that the reply must have, at any depth. It may have more.
    # For a call that no inline request can make. `request` then only describes it.
    send: Callable[[Server], Outcome] | None = None


@dataclass(frozen=True)
class Case:
    sql: str  # Selects one value.
    # From that value: a call that claims it, and a call with one thing changed.
    calls: Callable[[Any], tuple[Call, Call]]
    # Whether `sql` is whole statements instead, and the value is what they print.
    is_script: bool = False


@dataclass(frozen=True)
class Aggregate:
    function: str  # As the strict tools name it.
    column: str | None = None

    def fields(self) -> Json:
        return {"function": self.function} | ({"column": self.column} if self.column else {})

    def spelling(self) -> str:
        if self.column is None:
            return "count(*)"
        if self.function == "count_distinct":
            return f"count(DISTINCT {sql_name(self.column)})"
        return f"{self.function}({sql_name(self.column)})"

    def sql_quotient(self) -> tuple[str, str]:
        """The exact value as a dividend and a divisor, since PostgreSQL's AVG rounds."""
        if self.function != "avg":
            return self.spelling(), "1"
        return Aggregate("sum", self.column).spelling(), Aggregate("count", self.column).spelling()

    def sql(self) -> str:
        """Selects what `claimed_value` reads."""
        dividend, divisor = self.sql_quotient()
        return f"jsonb_build_array({dividend}::text, {divisor})"


def random_aggregates(
    random: Random, table: Table, count: int, distinct_columns: Sequence[str] = ()
) -> list[Aggregate]:
    choices = [Aggregate("count_star")] * 2 + [Aggregate("count", c) for c in table.columns()]
    choices += [Aggregate("count_distinct", column) for column in distinct_columns]
    for function in "sum", "avg", "min", "max":
        choices += [Aggregate(function, column) for column in table.columns(NUMBER_KINDS)]
    return random.choices(choices, k=count)


def sql_array(items: Sequence[str]) -> str:
    return f"jsonb_build_array({', '.join(items)})"


def sql_list(item: str, source: str, order: str) -> str:
    """Selects `item` from each row of `source`, as one array."""
    return f"SELECT coalesce(jsonb_agg({item} ORDER BY {order}), '[]') FROM {source}"


def claimed_value(quotient: list[Any]) -> str | None:
    """PostgreSQL's own text wherever there is nothing to divide."""
    dividend, divisor = quotient
    return dividend if dividend is None or divisor == 1 else str(Fraction(dividend) / divisor)


def computed_value(claimed: str | None) -> str | None:
    return None if claimed is None else str(Fraction(claimed))


def near_miss(random: Random, claimed: str | None) -> str | None:
    """A different value, most often by less than a double could tell."""
    if claimed is None:
        return "0"
    value = Fraction(claimed)
    tiny = Fraction(random.choice([-1, 1]), 10 ** random.randrange(24))
    misses = [None, -value, value + 1, value + tiny, value + tiny, Fraction(float(value))]
    spellings = [None if miss is None else str(miss) for miss in misses if miss != value]
    return random.choice([text for text in spellings if text is None or len(text) <= 128])


def replaced[T](items: list[T], index: int, *new: T) -> list[T]:
    return [*items[:index], *new, *items[index + 1 :]]


def inserted[T](items: list[T], index: int, new: T) -> list[T]:
    return [*items[:index], new, *items[index:]]
