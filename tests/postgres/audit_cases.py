"""Differential cases for table-audit: JSON rows or CSV, grouped or not, filtered and rounded."""

import csv
import io
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Context, Decimal
from fractions import Fraction
from random import Random
from typing import Any

from tests.model.checks import MAX_SAFE_INTEGER
from tests.postgres.cases import (
    Aggregate,
    Call,
    Case,
    claimed_value,
    computed_value,
    inserted,
    near_miss,
    random_aggregates,
    replaced,
    sql_array,
    sql_list,
)
from tests.postgres.conditions import random_condition
from tests.postgres.tables import KEY_KINDS, WORDS, Kind, Table, random_table, sql_name
from tests.support.tools import Json

# PostgreSQL has no function that rounds a NUMERIC's ties to even.
_SQL_ROUNDINGS = {"half_up": "round", "down": "trunc"}
_EXACT = Context(prec=200)
# PostgreSQL is told how to read the cells, and so is table-audit.
_NO_DOUBTS = {"text": "exact", "no_null_tokens": ["NA", "null"], "total_row": "keep"}


@dataclass(frozen=True)
class Group:
    key: list[Any]
    exact: list[str | None]
    claimed: list[str | None]


def _printed(cell: Any) -> str | None:
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, Decimal):
        return f"{cell:f}"
    return None if cell is None else str(cell)


def _csv(header: list[str], rows: Iterable[list[Any]]) -> str:
    """Each row starts with its number, since a row of nothing but nulls would be skipped."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["line", *header])
    writer.writerows([number, *map(_printed, row)] for number, row in enumerate(rows))
    return text.getvalue()


@dataclass(frozen=True)
class Audit:
    table: Table
    is_csv: bool
    group_by: list[str]
    aggregates: list[Aggregate]
    where: str | None
    rounding: str | None
    places: int

    def _sql_value(self, aggregate: Aggregate) -> str:
        """Selects the exact value, and the rounded one if there is to be one."""
        if self.rounding is None:
            return sql_array([aggregate.sql(), "NULL"])
        dividend, divisor = aggregate.sql_quotient()
        # Cutting the quotient one place further on changes neither kind of rounding.
        cut = f"div({dividend} * 1e{self.places + 1}, {divisor}) * 1e-{self.places + 1}"
        rounded = f"{_SQL_ROUNDINGS[self.rounding]}({cut}, {self.places})::text"
        return sql_array([aggregate.sql(), rounded])

    def sql(self) -> str:
        keys = [sql_name(column) for column in self.group_by]
        values = sql_array([self._sql_value(aggregate) for aggregate in self.aggregates])
        groups = (
            f"(SELECT {sql_array([sql_array(keys), values, 'count(*)'])} AS item, "
            f"md5(min(ordinality)::text) AS place FROM {self.table.sql()} "
            f"WHERE {self.where or 'true'} GROUP BY {', '.join(keys) or '()'}) AS g"
        )
        return sql_list("item", groups, "place")

    def request(self, groups: list[Group]) -> Json:
        options = {"where": self.where, "round": self.rounding}
        question: Json = {name: value for name, value in options.items() if value}
        request: Json = {"question": question}
        if self.is_csv:
            question |= _NO_DOUBTS
            columns = self.table.columns()
            request["csv"] = _csv(columns, ([*map(row.get, columns)] for row in self.table.rows))
        else:
            request["rows"] = self.table.rows
        spellings = [aggregate.spelling() for aggregate in self.aggregates]
        if not self.group_by:
            claims = zip(spellings, groups[0].claimed, strict=True)
            question["claims"] = [f"{spelling} = {value or 'null'}" for spelling, value in claims]
            return request
        question["group_by"] = self.group_by
        question["aggregates"] = [f"{spelling} AS v{i}" for i, spelling in enumerate(spellings)]
        header = self.group_by + [f"v{i}" for i in range(len(spellings))]
        rows = [group.key + group.claimed for group in groups]
        if self.is_csv:
            question["ignore"] = ["line"]
            return request | {"claimed_csv": _csv(header, rows)}
        return request | {"claimed_rows": [dict(zip(header, row, strict=True)) for row in rows]}

    def _reported(self, cell: Any) -> Any:
        """A cell of a key, as a reply gives it."""
        if self.is_csv:
            return _printed(cell)
        if type(cell) not in (int, Decimal):
            return cell
        if cell == int(cell) and abs(int(cell)) <= MAX_SAFE_INTEGER:
            return int(cell)
        return _printed(Decimal(cell).normalize(_EXACT))

    def _finding(self, reason: str, group: Group) -> Json:
        key = [self._reported(cell) for cell in group.key] if self.group_by else None
        return {"reason": reason, "group_key": key}

    def _change_value(self, random: Random, group: Group) -> tuple[Group, Json]:
        j = random.randrange(len(self.aggregates))
        exact, right = group.exact[j], group.claimed[j]
        if self.rounding and right is not None:
            last_place = Decimal(f"{random.choice('+-')}1e-{self.places}")
            miss = _printed(_EXACT.add(Decimal(right), last_place))
        else:
            miss = near_miss(random, right)
        difference = str(Fraction(miss) - Fraction(exact)) if miss and exact else None
        finding = self._finding("value_mismatch", group)
        finding |= {"claimed": miss, "computed": computed_value(exact), "difference": difference}
        # The reply quotes only the names that need it, and to table-audit this one does not.
        finding["aggregate"] = self.aggregates[j].spelling().replace('"é"', "é")
        return Group(group.key, group.exact, replaced(group.claimed, j, miss)), finding

    def change(self, random: Random, groups: list[Group]) -> tuple[list[Group], Json]:
        """The groups with one thing changed, and the discrepancy that they must get."""
        change = random.choice(["value", "drop", "repeat", "add"]) if self.group_by else "value"
        at = random.randint(0, len(groups))
        if change == "add" or not groups:
            stranger = Group(["no such key"] * len(self.group_by), [], ["1"] * len(self.aggregates))
            return inserted(groups, at, stranger), self._finding("unexpected_group", stranger)
        i = random.randrange(len(groups))
        if change == "drop":
            return replaced(groups, i), self._finding("missing_group", groups[i])
        if change == "repeat":
            finding = self._finding("duplicate_group", groups[i])
            if any(isinstance(cell, Decimal) for cell in groups[i].key):
                del finding["group_key"]  # It is given as the claim spells it.
            return inserted(groups, at, groups[i]), finding
        changed, finding = self._change_value(random, groups[i])
        return replaced(groups, i, changed), finding


def _random_audit(random: Random) -> Audit:
    is_csv = random.random() < 0.5
    # Here 1 and "1" raise a doubt, as 1.5 and 1.50 do in CSV, where also "" is null.
    key_kinds = [kind for kind in KEY_KINDS if kind != Kind.MIXED]
    texts = [text for text in WORDS if text or not is_csv]
    kinds = [Kind.DECIMAL, Kind.DECIMAL, *random.choices(key_kinds, k=3)]
    table = random_table(random, kinds, texts)
    if not table.rows and not is_csv:
        # It would have no columns either, and be refused for that.
        return _random_audit(random)
    keys = table.columns(key_kinds) if is_csv else table.columns()
    return Audit(
        table,
        is_csv,
        group_by=random.sample(keys, random.choice([0, 0, 1, 2])),
        aggregates=random_aggregates(random, table, random.randint(1, 6), keys),
        where=random_condition(random, table, not is_csv) if random.random() < 0.85 else None,
        rounding=random.choice([None, None, None, *_SQL_ROUNDINGS]),
        places=random.choice([0, 1, 1, 2, 2, 6, 20]),
    )


def audit_case(random: Random) -> Case:
    audit = _random_audit(random)

    def calls(answer: list[Any]) -> tuple[Call, Call]:
        groups = []
        for key, values, _ in answer:
            exact = [claimed_value(quotient) for quotient, _ in values]
            groups.append(Group(key, exact, [v for _, v in values] if audit.rounding else exact))
        counts = {"rows_read": len(audit.table.rows), "rows_matched": sum(n for *_, n in answer)}
        changed, finding = audit.change(random, groups)
        holds = {"valid": True, "discrepancy_count": 0, "discrepancies": []}
        wrong = {"valid": False, "discrepancy_count": 1, "discrepancies": [finding]}
        return (
            Call(audit.request(groups), holds | counts),
            Call(audit.request(changed), wrong | counts),
        )

    return Case(audit.sql(), calls)
