"""Random SELECTs that PostgreSQL accepts, and that mean the same in exact arithmetic."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from random import Random

# Every table has these columns, with these kinds of value.
COLUMNS = {"a": "int", "b": "int", "n": "num", "s": "text", "d": "date", "ts": "stamp"}
TABLES = ["t1", "t2", "t3"]
KINDS = ["int", "int", "int", "num", "text", "text", "date", "stamp"]
LITERALS = {
    "int": ["0", "1", "2", "3", "(-1)"],
    "num": ["0.50", "1.25", "(-2.00)", "0.00"],
    "text": ["'ash'::text", "'Elm'::text", "'oak'::text", "'a_h'::text"],
    "date": ["DATE '2024-01-31'", "DATE '2024-02-29'", "'2025-01-01'::date"],
    "stamp": ["TIMESTAMP '2024-02-29 12:30:00'", "TIMESTAMP '2024-01-31 00:00:00'"],
}
_SQL_TYPES = {"int": "int", "num": "numeric", "text": "text", "date": "date", "stamp": "timestamp"}

# In a pattern, {kind} is a value of that kind.
_PATTERNS = {
    "int": [
        "({int} + {int})",
        "({int} - {int})",
        "({int} * {int})",
        "({int} % nullif({int}, 0))",
        "div({int}, nullif({int}, 0))::int",
        "abs({int})",
        "length({text})",
        "position('a' IN {text})",
        "({date} - {date})",
        "extract(month FROM {date})::int",
        "extract(dow FROM {stamp})::int",
        "extract(year FROM age({stamp}, {stamp}))::int",
        "extract(epoch FROM {stamp} - {stamp})::bigint % 1000",
        "floor({num})::int",
        "{num}::int",
    ],
    "num": ["({num} + {num})", "({num} * {int})", "round({num} * {num}, 2)", "(- {num})"],
    "text": [
        "upper({text})",
        "({text} || {text})",
        "substr({text}, 2, 2)",
        "replace({text}, 'a', 'o')",
        "to_char({date}, 'YYYY-MM')",
        "concat({text}, '-', {date})",
    ],
    "date": ["({date} + {int}::int)", "{stamp}::date", "date_trunc('week', {stamp})::date"],
    "stamp": [
        "date_trunc('month', {stamp})",
        "({stamp} + INTERVAL '1 month')",
        "({date} - INTERVAL '36 hours')",
    ],
}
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
    def __init__(self, random: Random) -> None:
        self.random = random
        self.alias_count = 0

    def chance(self, odds: float) -> bool:
        return self.random.random() < odds

    def pick(self, *choices: Callable[[], str]) -> str:
        return self.random.choice(choices)()

    def alias(self) -> str:
        self.alias_count += 1
        return f"x{self.alias_count}"

    def inner(self, scope: Scope) -> Scope:
        return Scope([], [*scope.own, *scope.outer], scope.tables, scope.depth - 1)

    def column(self, scope: Scope, kind: str) -> str:
        values = scope.outer if self.chance(0.25) and scope.outer else scope.own
        names = [sql for sql, each in values if each == kind]
        return self.random.choice(names or LITERALS[kind])

    def value(self, scope: Scope, kind: str, height: int = 2) -> str:
        def part(of: str = kind) -> str:
            return self.value(scope, of, height - 1)

        if height == 0 or self.chance(0.6):
            if self.chance(0.03):
                return f"NULL::{_SQL_TYPES[kind]}"
            is_fixed = self.chance(0.12)
            return self.random.choice(LITERALS[kind]) if is_fixed else self.column(scope, kind)
        if scope.depth > 0 and self.chance(0.12):
            return self.scalar(scope, kind)
        if self.chance(0.6):
            first, *rest = self.random.choice(_PATTERNS[kind]).split("{")
            pieces = (piece.split("}") for piece in rest)
            return "(" + first + "".join(f"({part(of)}){after}" for of, after in pieces) + ")"
        return self.pick(
            lambda: f"coalesce({part()}, {part()})",
            lambda: f"nullif({part()}, {part()})",
            lambda: f"{self.random.choice(['greatest', 'least'])}({part()}, {part()})",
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
            return self.pick(
                lambda: f"{negation}EXISTS ({rows(kind)})",
                lambda: f"{part()} {negation}IN ({rows(kind)})",
                lambda: f"{part()} {operator} {self.random.choice(['ANY', 'ALL'])} ({rows(kind)})",
                lambda: f"({part()}, {part('int')}) {negation}IN ({rows(kind, 'int')})",
            )
        return self.pick(
            lambda: f"{part()} {operator} {part()}",
            lambda: f"{part()} {operator} {part()}",
            lambda: f"{part('date')} {operator} {part('stamp')}",
            lambda: f"{part()} IS {negation}NULL",
            lambda: f"{part()} IS {negation}DISTINCT FROM {part()}",
            lambda: f"{part()} {negation}BETWEEN {part()} AND {part()}",
            lambda: f"{part()} {negation}IN ({part()}, {self.random.choice(LITERALS[kind])})",
            lambda: f"{part('text')} {negation}{self.random.choice(['LIKE', 'ILIKE'])} '%a_%'",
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
        if not over:
            order = f"{value} {self.random.choice(['ASC', 'DESC'])}"
            share = self.random.choice(["0", "0.25", "0.5", "1"])
            calls.append(f"percentile_disc({share}) WITHIN GROUP (ORDER BY {order})")
        call = self.random.choice(calls)
        return f"{call}{f' FILTER (WHERE {self.test(own, 0)})' if self.chance(0.15) else ''}{over}"

    def order(self, values: Sequence[str]) -> str:
        ways = ["", "", " DESC", " NULLS FIRST", " DESC NULLS LAST"]
        return "ORDER BY " + ", ".join(value + self.random.choice(ways) for value in values)

    def some_columns(self, scope: Scope, most: int) -> list[Value]:
        return self.random.sample(scope.own, min(len(scope.own), self.random.randint(1, most)))

    def window(self, scope: Scope, kind: str) -> str:
        keys = [sql for sql, _ in self.some_columns(scope, 2)]
        partition = f"PARTITION BY {self.some_columns(scope, 1)[0][0]} " * self.chance(0.5)
        # Mostly the order is whole, so that there is one right result.
        whole = keys + [sql for sql, _ in scope.own] * self.chance(0.85)
        tied, exact = (f" OVER ({partition}{self.order(order)}" for order in (keys, whole))
        plain = replace(scope, outer=(), depth=0)
        value, default = self.value(plain, kind, 1), self.random.choice(LITERALS[kind])
        calls = [
            self.aggregate(scope, kind, self.random.choice([f"{tied})", f" OVER ({partition})"])),
            self.aggregate(scope, kind, f"{exact} {self.random.choice(_FRAMES)})"),
            f"{self.random.choice(['lag', 'lead', 'first_value'])}({value}){exact})",
            f"lag({value}, 2, {default}){exact})",
        ]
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
            is_lateral = join in ("INNER", "LEFT") and self.chance(0.15)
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
            rows += (
                f" GROUP BY {f'ROLLUP ({names})' if keys and self.chance(0.25) else names or '()'}"
            )
            totals = [(self.aggregate(scope, kind), kind) for kind in ["int", *kinds]]
            groups, scope = scope, replace(scope, own=[*keys, *totals], depth=0)
            rows += f" HAVING {self.test(scope, 1)}" * self.chance(0.25)
        items = [
            self.window(scope, kind)
            if not groups and self.chance(0.15)
            else self.value(scope, kind)
            for kind in kinds
        ]
        # PostgreSQL rounds a quotient, so nothing may depend on one.
        if may_divide and groups:
            number = self.column(replace(groups, outer=()), "num")
            median = f"percentile_cont(0.5) WITHIN GROUP (ORDER BY {number})"
            items.append(self.random.choice([f"avg({number})", median]))
        elif may_divide:
            items.append(f"{self.value(scope, 'num')} / nullif({self.value(scope, 'int')}, 0)")
        distinct = "DISTINCT " * (not may_divide and self.chance(0.15))
        return f"SELECT {distinct}{', '.join(f'{x} AS c{i}' for i, x in enumerate(items))} {rows}"

    def cut(self) -> str:
        count = self.random.randint(0, 4)
        limit = self.random.choice([f"LIMIT {count}"] * 3 + [f"FETCH FIRST {count} ROWS WITH TIES"])
        return f" OFFSET {self.random.randint(1, 2)}" * self.chance(0.3) + f" {limit}"

    def query(self, scope: Scope, kinds: Sequence[str], is_root: bool = False) -> str:
        text = ""
        if scope.depth > 0 and self.chance(0.12):
            name, own = self.alias(), ["int", *self.random.choices(KINDS, k=2)]
            text = f"WITH {name} AS ({self.query(replace(scope, depth=scope.depth - 1), own)}) "
            named = (name, {f"c{i}": kind for i, kind in enumerate(own)})
            scope = replace(scope, tables=[*scope.tables, named, named, named])
        if self.chance(0.15):
            word = self.random.choice(["UNION", "INTERSECT", "EXCEPT"]) + " ALL" * self.chance(0.5)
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


def random_select(random: Random) -> tuple[str, list[str]]:
    """A query, and the kinds of its first columns."""
    kinds = random.choices(KINDS, k=random.randint(1, 3))
    return Writer(random).query(Scope([]), kinds, is_root=True), kinds
