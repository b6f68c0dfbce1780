"""Random SELECTs that an engine accepts, and that mean the same in exact arithmetic."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from random import Random

from tests.postgres.styles import Style

# Every table has these columns, with these kinds of value.
COLUMNS = {"a": "int", "b": "int", "n": "num", "s": "text", "d": "date", "ts": "stamp"}
TABLES = ["t1", "t2", "t3"]
KINDS = ["int", "int", "int", "num", "text", "text", "date", "stamp"]
_FRAMES = [
    "ROWS BETWEEN 1 PRECEDING AND CURRENT ROW",
    "ROWS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING",
    "ROWS BETWEEN 2 PRECEDING AND 1 PRECEDING",
    "ROWS UNBOUNDED PRECEDING",
]

type Value = tuple[str, str]  # SQL, and its kind.


@dataclass(frozen=True)
class Scope:
    own: Sequence[Value]
    outer: Sequence[Value] = ()
    tables: Sequence[tuple[str, dict[str, str]]] = tuple((name, COLUMNS) for name in TABLES)
    depth: int = 2  # Of the subqueries that may still be nested.


class Writer:
    def __init__(self, random: Random, style: Style) -> None:
        self.random = random
        self.style = style
        self.alias_count = 0

    def chance(self, odds: float) -> bool:
        return self.random.random() < odds

    def pick(self, *choices: Callable[[], str]) -> str:
        return self.random.choice(choices)()

    def has(self, feature: str, odds: float = 1) -> bool:
        return feature in self.style.features.split() and self.chance(odds)

    def fill(self, patterns: Sequence[str], part: Callable[[str], str]) -> str:
        return re.sub(r"{(\w+)}", lambda kind: f"({part(kind[1])})", self.random.choice(patterns))

    def alias(self) -> str:
        self.alias_count += 1
        return f"x{self.alias_count}"

    def inner(self, scope: Scope) -> Scope:
        return Scope([], [*scope.own, *scope.outer], scope.tables, scope.depth - 1)

    def column(self, scope: Scope, kind: str) -> str:
        values = scope.outer if self.chance(0.25) and scope.outer else scope.own
        names = [sql for sql, each in values if each == kind]
        return self.random.choice(names or self.style.literals[kind])

    def value(self, scope: Scope, kind: str, height: int = 2) -> str:
        def part(of: str = kind) -> str:
            return self.value(scope, of, height - 1)

        if height == 0 or self.chance(0.6):
            if self.chance(0.03):
                return f"CAST(NULL AS {self.style.types[kind]})"
            is_fixed = self.chance(0.12)
            return (
                self.random.choice(self.style.literals[kind])
                if is_fixed
                else self.column(scope, kind)
            )
        if scope.depth > 0 and self.chance(0.12):
            return self.scalar(scope, kind)
        if self.chance(0.6):
            return f"({self.fill(self.style.patterns[kind], part)})"
        return self.pick(
            lambda: f"coalesce({part()}, {part()})",
            lambda: f"nullif({part()}, {part()})",
            lambda: f"{self.random.choice(self.style.extremes)}({part()}, {part()})",
            lambda: f"CASE WHEN {self.test(scope, height - 1)} THEN {part()} ELSE {part()} END",
            lambda: f"CASE {part('int')} WHEN 1 THEN {part()} WHEN 2 THEN {part()} END",
        )

    def scalar(self, scope: Scope, kind: str) -> str:
        if self.chance(0.3):
            return f"({self.select(self.inner(scope), [kind])} ORDER BY 1 LIMIT 1)"
        rows, inner = self.source(self.inner(scope))
        return f"(SELECT {self.aggregate(inner, kind)} {rows})"

    def test(self, scope: Scope, height: int = 2) -> str:
        kind = self.random.choice(KINDS)
        negation = self.random.choice(["", "NOT "])
        operator = self.random.choice(["=", "=", "<>", "<", "<=", ">", ">="])

        def part(of: str = kind) -> str:
            return self.value(scope, of, min(height, 1))

        def rows(*kinds: str) -> str:
            return self.query(self.inner(scope), kinds)

        if height > 0 and self.chance(0.25):
            word = self.random.choice(["AND", "OR", "OR"])
            one, other = self.test(scope, height - 1), self.test(scope, height - 1)
            return f"{negation}({one} {word} {other})"
        if scope.depth > 0 and self.chance(0.3):
            if self.has("any", 0.25):
                return f"{part()} {operator} {self.random.choice(['ANY', 'ALL'])} ({rows(kind)})"
            if self.has("row_in", 0.3):
                return f"({part()}, {part('int')}) {negation}IN ({rows(kind, 'int')})"
            # SQLite drops the DISTINCT under an EXISTS, even where an OFFSET needs it.
            return self.pick(
                lambda: (
                    f"{negation}EXISTS (SELECT * FROM ({rows(kind)}) AS every_row)"
                    if self.style.dialect == "sqlite"
                    else f"{negation}EXISTS ({rows(kind)})"
                ),
                lambda: f"{part()} {negation}IN ({rows(kind)})",
            )
        return self.pick(
            lambda: f"{part()} {operator} {part()}",
            lambda: f"{part()} {operator} {part()}",
            lambda: f"{part('date')} {operator} {part('stamp')}",
            lambda: f"{part()} IS {negation}NULL",
            lambda: f"{part()} IS {negation}DISTINCT FROM {part()}",
            lambda: f"{part()} {negation}BETWEEN {part()} AND {part()}",
            lambda: (
                f"{part()} {negation}IN ({part()}, {self.random.choice(self.style.literals[kind])})"
            ),
            lambda: f"({negation}{self.fill(self.style.tests, part)})",
        )

    def aggregate(self, scope: Scope, kind: str, over: str = "") -> str:
        # One of outer columns alone would belong to the outer query.
        own = replace(scope, outer=(), depth=0)
        value, other = self.value(own, kind, 1), self.value(own, self.random.choice(KINDS), 1)
        distinct = "DISTINCT " if not over and self.chance(0.25) else ""
        calls = [f"min({value})", f"max({value})"]
        if kind in ("int", "num"):
            calls += [f"sum({distinct}{value})"] * 2
        if kind == "int":
            calls += ["count(*)", f"count({distinct}{other})"] * 2
        if not over and self.has("within_group"):
            order = f"{value} {self.random.choice(['ASC', 'DESC'])}"
            share = self.random.choice(["0", "0.25", "0.5", "1"])
            calls.append(f"percentile_disc({share}) WITHIN GROUP (ORDER BY {order})")
        if kind in self.style.aggregates and not over and self.chance(0.5):
            calls.append(self.fill(self.style.aggregates[kind], lambda of: self.column(own, of)))
        call = self.random.choice(calls)
        return f"{call}{f' FILTER (WHERE {self.test(own, 0)})' if self.chance(0.15) else ''}{over}"

    def order(self, values: Sequence[str]) -> str:
        ways = ["", "", " DESC", " NULLS FIRST", " DESC NULLS LAST"]
        return "ORDER BY " + ", ".join(value + self.random.choice(ways) for value in values)

    def some_columns(self, scope: Scope, most: int) -> list[Value]:
        return self.random.sample(scope.own, min(len(scope.own), self.random.randint(1, most)))

    def range(self, scope: Scope) -> str:
        kind = self.random.choice(list(self.style.offsets))
        one, other = self.random.choices(self.style.offsets[kind], k=2)
        start = self.random.choice(
            [f"{one} PRECEDING"] * 2 + ["UNBOUNDED PRECEDING", "CURRENT ROW"]
        )
        end = self.random.choice([f"{other} FOLLOWING", "CURRENT ROW"])
        if self.chance(0.2):
            start, end = "UNBOUNDED PRECEDING", f"{other} PRECEDING"
        key = f"coalesce({self.column(scope, kind)}, NULL)"
        return f"{self.order([key])} RANGE BETWEEN {start} AND {end}"

    def window(self, scope: Scope, kind: str) -> str:
        keys = [sql for sql, _ in self.some_columns(scope, 2)]
        partition = f"PARTITION BY {self.some_columns(scope, 1)[0][0]} " * self.chance(0.5)
        # Mostly the order is whole, so that there is one right result.
        whole = keys + [sql for sql, _ in scope.own] * self.chance(0.85)
        tied, exact = (f" OVER ({partition}{self.order(order)}" for order in (keys, whole))
        plain = replace(scope, outer=(), depth=0)
        value, default = self.value(plain, kind, 1), self.random.choice(self.style.literals[kind])
        calls = [
            self.aggregate(scope, kind, self.random.choice([f"{tied})", f" OVER ({partition})"])),
            self.aggregate(scope, kind, f"{exact} {self.random.choice(_FRAMES)})"),
            f"{self.random.choice(['lag', 'lead', 'first_value'])}({value}){exact})",
            f"lag({value}, 2, {default}){exact})",
        ]
        calls.append(self.aggregate(scope, kind, f" OVER ({partition}{self.range(plain)})"))
        if kind == "int":
            calls += [f"row_number(){exact})", f"ntile(3){exact})"]
            calls += [f"rank(){tied})", f"dense_rank(){tied})"]
        return self.random.choice(calls)

    def table(self, scope: Scope) -> tuple[str, list[Value]]:
        alias = self.alias()
        if scope.depth > 0 and self.chance(0.25):
            kinds = ["int", *self.random.choices(KINDS, k=2)]
            name = f"({self.query(replace(scope, own=[], depth=scope.depth - 1), kinds)})"
            columns = {f"c{i}": kind for i, kind in enumerate(kinds)}
        else:
            name, columns = self.random.choice(scope.tables)
        return f"{name} {alias}", [(f"{alias}.{column}", kind) for column, kind in columns.items()]

    def source(self, scope: Scope) -> tuple[str, Scope]:
        """FROM and WHERE, and the columns that they give."""
        text, own = self.table(scope)
        for _ in range(self.random.choice([0, 0, 1, 1, 2][: 3 + scope.depth])):
            join = self.random.choice(["INNER", "LEFT", "LEFT", "RIGHT", "FULL", "CROSS"])
            if self.has("duckdb_joins", 0.15):
                table, more = self.table(replace(scope, outer=()))
                one, other, before, after = (
                    self.column(Scope(side), "int") for side in (own, more) * 2
                )
                join = self.random.choice(["SEMI", "ANTI", "ASOF", "ASOF LEFT"])
                bound = self.random.choice([">=", ">", "<=", "<"])
                text += (
                    f" {join} JOIN {table} ON "
                    + f"{one} = {other} AND " * self.chance(0.5)
                    + f"{before} {bound} {after}"
                )
                own = [*own, *more] if "ASOF" in join else own
                continue
            is_lateral = join in ("INNER", "LEFT") and self.has("lateral", 0.15)
            seen = replace(scope, outer=[*scope.outer, *own]) if is_lateral else scope
            table, more = self.table(seen)
            table = f"LATERAL {table}" if is_lateral and table.startswith("(") else table
            keys = [self.column(Scope(side), "int") for side in (own, more)]
            own = [*own, *more]
            both = replace(scope, own=own, depth=0 if join == "FULL" else scope.depth - 1)
            tests = [" = ".join(keys)] * (join == "FULL" or self.chance(0.8))
            tests += [self.test(both, 1)] * (not tests or self.chance(0.3))
            text += f" {join} JOIN {table}" + f" ON {' AND '.join(tests)}" * (join != "CROSS")
        scope = replace(scope, own=own)
        tests = [self.test(scope) for _ in range(self.random.choice([0, 0, 1, 1, 2]))]
        if scope.outer and self.chance(0.6):
            sides = [self.column(Scope(side), "int") for side in (own, scope.outer)]
            tests.append(self.random.choice([" = ", " = ", " < "]).join(sides))
        return f"FROM {text}" + f" WHERE {' AND '.join(tests)}" * bool(tests), scope

    def select(self, scope: Scope, kinds: Sequence[str], may_divide: bool = False) -> str:
        rows, scope = self.source(scope)
        groups = None
        if self.chance(0.35):
            keys = self.some_columns(scope, 2) * self.chance(0.8)
            names = ", ".join(sql for sql, _ in keys)
            if keys:
                rows += (
                    f" GROUP BY ROLLUP ({names})"
                    if self.has("rollup", 0.25)
                    else f" GROUP BY {names}"
                )
            elif self.has("rollup"):
                rows += " GROUP BY ()"
            totals = [(self.aggregate(scope, kind), kind) for kind in ["int", *kinds]]
            groups, scope = scope, replace(scope, own=[*keys, *totals], depth=0)
            rows += f" HAVING {self.test(scope, 1)}" * (
                " GROUP BY" in rows[-len(names) - 20 :] and self.chance(0.25)
            )
        items = [
            self.window(scope, kind)
            if not groups and self.chance(0.15)
            else self.value(scope, kind)
            for kind in kinds
        ]
        if groups and not keys and not self.has("rollup"):
            items[0] = totals[1][0]
        if not groups and self.has("qualify", 0.1):
            rows += f" QUALIFY {self.window(scope, 'int')} <= 2"
        # An engine rounds a quotient, so nothing may depend on one.
        if may_divide and groups:
            items.append(
                self.fill(
                    self.style.statistics, lambda of: self.column(replace(groups, outer=()), of)
                )
            )
        elif may_divide:
            items.append(self.fill(self.style.inexact, lambda of: self.value(scope, of)))
        distinct = "DISTINCT " * (not may_divide and self.chance(0.15))
        return f"SELECT {distinct}{', '.join(f'{x} AS c{i}' for i, x in enumerate(items))} {rows}"

    def cut(self) -> str:
        count = self.random.randint(0, 4)
        offset = f" OFFSET {self.random.randint(1, 2)}" * self.chance(0.3)
        if self.has("with_ties", 0.25):
            return f"{offset} FETCH FIRST {count} ROWS WITH TIES"
        return f" LIMIT {count}{offset}"

    def recursion(self, name: str, kinds: Sequence[str]) -> str:
        """Its first column counts the rounds."""
        plain = Scope([], depth=0)
        rows, first = self.source(plain)
        table, more = self.table(plain)
        step = replace(
            plain, own=[*more, *((f"{name}.c{i}", kind) for i, kind in enumerate(kinds))]
        )
        start, later = (
            ", ".join(
                f"CAST({self.value(each, kind, 1)} AS {self.style.types[kind]}) AS c{i}"
                for i, kind in enumerate(kinds)
                if i > 0
            )
            for each in (first, step)
        )
        return (
            f"WITH RECURSIVE {name} AS (SELECT 0 AS c0, {start} {rows} "
            f"UNION{' ALL' * self.chance(0.5)} "
            f"SELECT {name}.c0 + 1, {later} FROM {name} JOIN {table} ON {more[0][0]} = {name}.c0 "
            f"WHERE {name}.c0 < 2) "
        )

    def query(self, scope: Scope, kinds: Sequence[str], is_root: bool = False) -> str:
        text = ""
        if scope.depth > 0 and self.chance(0.12):
            name, own = self.alias(), ["int", *self.random.choices(KINDS, k=2)]
            text = f"WITH {name} AS ({self.query(replace(scope, depth=scope.depth - 1), own)}) "
            if self.chance(0.3):
                text = self.recursion(name, own)
            named = (name, {f"c{i}": kind for i, kind in enumerate(own)})
            scope = replace(scope, tables=[*scope.tables, named, named, named])
        if self.chance(0.15):
            word = self.random.choice(["UNION", "INTERSECT", "EXCEPT"])
            word += " ALL" * (self.chance(0.5) and (word == "UNION" or self.has("except_all")))
            scope = replace(scope, depth=max(scope.depth - 1, 0))
            text += f"{self.select(scope, kinds)} {word} {self.select(scope, kinds)}"
        else:
            text += self.select(scope, kinds, may_divide=is_root and self.chance(0.2))
        positions = [str(i + 1) for i in range(len(kinds))]
        self.random.shuffle(positions)
        if self.chance(0.5 if is_root else 0.12):
            is_whole = self.chance(0.4 if is_root else 0.9)
            text += " " + self.order(positions if is_whole else positions[:1])
            text += self.cut() * (not is_root or self.chance(0.5))
        return text


def random_select(random: Random, style: Style) -> tuple[str, list[str]]:
    """A query, and the kinds of its first columns."""
    kinds = random.choices(KINDS, k=random.randint(1, 3))
    return Writer(random, style).query(Scope([]), kinds, is_root=True), kinds
