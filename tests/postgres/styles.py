"""The parts of each dialect's random queries. In a pattern, {kind} is a value of that kind."""

from dataclasses import dataclass, replace

type Patterns = dict[str, list[str]]


@dataclass(frozen=True)
class Style:
    dialect: str | None
    features: str
    types: dict[str, str]
    literals: Patterns
    patterns: Patterns
    tests: list[str]
    extremes: list[str]
    aggregates: Patterns
    offsets: Patterns  # Of a RANGE.
    # An engine rounds these two, so they are only ever a query's last column.
    inexact: list[str]
    statistics: list[str]


def _with(patterns: Patterns, without: str = "§", **more: list[str]) -> Patterns:
    """With more of each kind, and without those that have one of some words."""
    return {
        kind: [each for each in own if not any(word in each for word in without.split())]
        + more.get(kind, [])
        for kind, own in patterns.items()
    }


USUAL = Style(
    dialect=None,
    features="any row_in within_group lateral rollup with_ties except_all",
    types={
        "int": "bigint",
        "num": "numeric(18, 2)",
        "text": "text",
        "date": "date",
        "stamp": "timestamp",
    },
    literals={
        "int": ["0", "1", "2", "3", "(-1)"],
        "num": ["0.50", "1.25", "(-2.00)", "0.00"],
        "text": ["'ash'::text", "'Elm'::text", "'oak'::text", "'a_h'::text"],
        "date": ["DATE '2024-01-31'", "DATE '2024-02-29'", "'2025-01-01'::date"],
        "stamp": ["TIMESTAMP '2024-02-29 12:30:00'", "TIMESTAMP '2024-01-31 00:00:00'"],
    },
    patterns={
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
    },
    tests=[
        "{text} LIKE '%a_%'",
        "{text} ILIKE 'e%'",
        "{text} SIMILAR TO '(a|o)%'",
        "{text} ~ '^[ab].*h'",
    ],
    extremes=["greatest", "least"],
    aggregates={
        "int": ["mode() WITHIN GROUP (ORDER BY {int})"],
        "text": ["string_agg({text}, ';' ORDER BY {int}, {text} DESC)"],
    },
    offsets={
        "int": ["1", "2"],
        "num": ["0.75"],
        "date": ["INTERVAL '29 days'"],
        "stamp": ["INTERVAL '1 month'"],
    },
    inexact=[
        "{num} / nullif({int}, 0)",
        "sqrt(abs({num}))",
        "ln(abs({num}) + 1)",
        "power(abs({num}), 0.3)",
    ],
    statistics=[
        "avg({num})",
        "avg({num} / nullif({int}, 0))",
        "percentile_cont(0.3) WITHIN GROUP (ORDER BY {num})",
        "stddev({num})",
        "stddev_pop({int})",
        "1 + covar_samp({num}, {int})",
        "2 + regr_slope({num}, {int})",
        "0.1 + regr_intercept({num}, {int})",
    ],
)

POSTGRES = replace(
    USUAL,
    dialect="postgres",
    patterns=_with(
        USUAL.patterns,
        int=["{int} / nullif({int}, 0)", "{num}::float::int", "round({num}::float)::int"],
        text=["to_char({num}, 'FM990.0')"],
        stamp=["date_bin('5 days', {stamp}, TIMESTAMP '2020-01-01')"],
    ),
    statistics=[*USUAL.statistics, "2 + corr({num}, {int})", "1 + regr_r2({num}, {int})"],
)

DUCKDB = replace(
    USUAL,
    dialect="duckdb",
    features="any within_group lateral rollup except_all qualify duckdb_joins",
    patterns=_with(
        USUAL.patterns,
        without="div( to_char age( epoch date_trunc('week'",
        int=[
            "{int} // nullif({int}, 0)",
            "{num}::double::int",
            "date_diff('month', {date}, {date})",
            "date_diff('day', {stamp}, {stamp})",
            "year({date}) - dayofweek({stamp})",
            "try_cast(substr({text} || '12', 4) AS int)",
            "instr({text}, 'a')",
            "({int} > {int})::int",
        ],
        text=[
            "substr({text}, {int}, {int})",
            "strftime({stamp}, '%d %b %Y %H')",
            "regexp_extract({text}, 'a(.)', 1)",
            "dayname({date})",
            "{text}[2:3]",
        ],
        date=["last_day({date})", "time_bucket(INTERVAL '1 week', {date})"],
        stamp=["date_trunc('week', {stamp})", "strptime(strftime({date}, '%d/%m/%Y'), '%d/%m/%Y')"],
    ),
    tests=[
        "{text} LIKE '%a_%'",
        "{text} ILIKE 'e%'",
        "{text} SIMILAR TO 'a.*'",
        "contains({text}, 'a')",
    ],
    aggregates={
        "int": [
            "count_if({int} > 1)",
            "arg_max({int}, {num})",
            "quantile_disc({int}, 0.3)",
            "mode({int})",
        ],
        "text": [
            *USUAL.aggregates["text"],
            "arg_min({text}, {int})",
            "first({text} ORDER BY {int})",
        ],
    },
    inexact=[*USUAL.inexact, "{int} / nullif({int}, 0)"],
    statistics=[*USUAL.statistics, "median({num})", "quantile_cont({int}, 0.9)"],
)

SQLITE = Style(
    dialect="sqlite",
    features="row_in",
    types={"int": "integer", "num": "real", "text": "text", "date": "text", "stamp": "text"},
    literals={
        "int": USUAL.literals["int"],
        "num": USUAL.literals["num"],
        "text": ["'ash'", "'Elm'", "'oak'", "'a_h'"],
        "date": ["'2024-01-31'", "'2024-02-29'", "'2025-01-01'"],
        "stamp": ["'2024-02-29 12:30:00'", "'2024-01-31 00:00:00'"],
    },
    patterns={
        "int": [
            *(f"{{int}} {operator} {{int}}" for operator in "+-*/%<"),
            "abs({int})",
            "length({text})",
            "instr({text}, 'a')",
            "CAST({num} AS integer)",
            "CAST({date} AS integer)",
            "CAST(strftime('%w', {stamp}) AS integer)",
            "strftime('%m', {date}) - 1",
            "CAST(julianday({date}) - julianday({date}) AS integer)",
            "unixepoch({stamp}) % 1000",
            "iif({int}, {int}, {int})",
        ],
        "num": [
            "{num} + {num}",
            "{num} * {int}",
            "round({num} * {num}, 2)",
            "- {num}",
            "{num} / 2",
            "round({num})",
        ],
        "text": [
            "upper({text})",
            "{text} || {text}",
            "{text} || {int}",
            "substr({text}, {int}, {int})",
            "substr({text}, -2)",
            "replace({text}, 'a', 'o')",
            "strftime('%Y-%m', {date})",
            'ifnull({text}, "none")',
        ],
        "date": [
            "date({stamp})",
            "date({date}, '+1 month')",
            "date({date}, {int} || ' days')",
            "date({stamp}, 'start of month', '-1 day')",
            "date({date}, 'weekday 1')",
        ],
        "stamp": [
            "datetime({date})",
            "datetime({stamp}, '-36 hours')",
            "datetime({stamp}, 'start of year')",
        ],
    },
    tests=["{text} LIKE 'e%'", "{text} GLOB '*a?'", "{int} = '1'", "{text} > {int}", "{int}"],
    extremes=["max", "min"],
    aggregates={
        "num": ["total({num})"],
        "text": ["group_concat({text}, ';' ORDER BY {int}, {text} DESC)"],
    },
    offsets={"int": ["1", "2"], "num": ["0.75"]},
    inexact=[
        "{num} / {int}",
        "sqrt({num})",
        "ln({num})",
        "power(abs({num}), 0.3)",
        "julianday({stamp})",
    ],
    statistics=["avg({num})", "avg({int})", "avg({num} / {int})", "sum({int}) / count(*)"],
)
