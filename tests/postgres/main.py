"""Holds every tool to PostgreSQL's answers on seeded random tables.

Each answer must be accepted, and the same with one thing changed rejected at the right place.
"""

import argparse
import os
import signal
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import batched
from pathlib import Path
from random import Random
from typing import Any

from tests.postgres import database
from tests.postgres.audit_cases import audit_case
from tests.postgres.cases import Case
from tests.postgres.strict_cases import (
    aggregate_case,
    count_distinct_case,
    group_by_case,
    join_case,
)
from tests.postgres.tables import to_json
from tests.postgres.typed_cases import typed_case
from tests.support import tools
from tests.support.server import Server
from tests.support.transports import grpc_json, grpc_typed, rest

TYPED = f"{tools.AUDIT}, types and zones"
CASE_MAKERS: dict[str, Callable[[Random], Case]] = {
    tools.AGGREGATE: aggregate_case,
    tools.GROUP_BY: group_by_case,
    tools.COUNT_DISTINCT: count_distinct_case,
    tools.SEMI_JOIN: partial(join_case, "semi"),
    tools.INNER_JOIN: partial(join_case, "inner"),
    tools.LEFT_JOIN: partial(join_case, "left"),
    tools.AUDIT: audit_case,
    TYPED: typed_case,
}
# queries.py is for the other two: a report is decided by its queries.
assert CASE_MAKERS.keys() == {*tools.TOOLS, TYPED} - {tools.QUERY, tools.REPORT}

# A seed picks its tool from here. table-audit has the most ways to go wrong.
ROTATION = [*CASE_MAKERS, tools.GROUP_BY, tools.AUDIT, tools.AUDIT, TYPED, TYPED, TYPED]

# The test of the test: with each of these edits to its SQL, a tool must be found to disagree.
CONTROLS = [
    (tools.AGGREGATE, " numeric", " numeric(70, 20)"),
    (tools.AGGREGATE, "sum(", "sum(DISTINCT "),
    (tools.GROUP_BY, 'COLLATE "C"', 'COLLATE "und-x-icu"'),
    (tools.GROUP_BY, "NULLS FIRST", "NULLS LAST"),
    (tools.COUNT_DISTINCT, "DISTINCT ", ""),
    (tools.SEMI_JOIN, " = r.", " IS NOT DISTINCT FROM r."),
    (tools.INNER_JOIN, "l.ordinality, r.ordinality", "r.ordinality, l.ordinality"),
    (tools.LEFT_JOIN, "left JOIN", "inner JOIN"),
    (tools.AUDIT, "<=", "<"),
    (tools.AUDIT, " GROUP BY", " IS NOT FALSE GROUP BY"),
    (tools.AUDIT, "round(", "trunc("),
    (tools.AUDIT, " BETWEEN", " BETWEEN SYMMETRIC"),
    (TYPED, "<=", "<"),
    (TYPED, "SET TIME ZONE", "RESET TIME ZONE; SET application_name ="),
    (TYPED, "'::timestamptz", "'::timestamp"),
    (TYPED, "'::timestamp)", "'::timestamp(0))"),
    (TYPED, "mixed::timestamp ", "mixed::timestamptz "),
]
CONTROL_SEEDS = range(1000)
MAX_REPORTS = 5

type Trial = tuple[str, int]  # A key of CASE_MAKERS, and a seed.


def contains(actual: Any, expected: Any) -> bool:
    """Equal in type and value, except that an object may have more members."""
    if type(actual) is not type(expected):
        return False
    if isinstance(expected, dict):
        return all(name in actual and contains(actual[name], expected[name]) for name in expected)
    if isinstance(expected, list):
        return len(actual) == len(expected) and all(map(contains, actual, expected))
    return actual == expected


def answers(postgres: database.Database, cases: list[Case]) -> list[Any]:
    outputs = iter(postgres.outputs([case.sql for case in cases if case.is_script]))
    values = iter(postgres.ask([case.sql for case in cases if not case.is_script]))
    return [next(outputs if case.is_script else values) for case in cases]


def disagreements(
    postgres: database.Database,
    server: Server,
    trials: Iterable[Trial],
    edit: tuple[str, str] | None = None,
) -> Iterator[str]:
    """A report on each case that fails."""
    for batch in batched(trials, 25 if edit else 500):
        cases = [CASE_MAKERS[tool_id](Random(seed)) for tool_id, seed in batch]
        if edit:
            cases = [replace(case, sql=case.sql.replace(*edit)) for case in cases]
        for (tool_id, seed), case, answer in zip(
            batch, cases, answers(postgres, cases), strict=True
        ):
            transport = [rest, grpc_json, grpc_typed][seed % 3]
            # A typed row would carry an audit's long decimals as doubles.
            if transport is grpc_typed and tool_id == tools.AUDIT:
                transport = grpc_json
            for call in case.calls(answer):
                body = to_json(call.request)
                sent = call.request if transport is grpc_typed else body.encode()
                outcome = call.send(server) if call.send else transport(server, tool_id, sent)
                if not contains(outcome, call.expected):
                    way = "a stream" if call.send else transport.__name__
                    yield (
                        f"seed {seed}, {tool_id} through {way}\n  SQL: {case.sql}\n"
                        f"  request: {body}\n  expected: {call.expected}\n  actual: {outcome}"
                    )
                    break


def compare(postgres: database.Database, server: Server, seeds: range) -> bool:
    trials = [(ROTATION[seed % len(ROTATION)], seed) for seed in seeds]
    failures = 0
    for failures, report in enumerate(disagreements(postgres, server, trials), 1):
        if failures <= MAX_REPORTS:
            print(report, flush=True)
    for tool_id, count in Counter(tool_id for tool_id, _ in trials).items():
        print(f"{count:7} {tool_id}")
    (version,) = postgres.ask(["SELECT current_setting('server_version')"])
    print(f"{len(trials)} cases against PostgreSQL {version}, {failures} disagreements")
    return failures == 0


def run_controls(postgres: database.Database, server: Server) -> bool:
    caught = 0
    for tool_id, old, new in CONTROLS:
        trials = [(tool_id, seed) for seed in CONTROL_SEEDS]
        if any(disagreements(postgres, server, trials, (old, new))):
            caught += 1
        else:
            print(f"{tool_id}: the cases did not notice {new!r} in place of {old!r}")
    print(f"{caught} of {len(CONTROLS)} mistakes planted in the SQL were caught")
    return caught == len(CONTROLS)


def main() -> int:
    parser = argparse.ArgumentParser(prog="tests/postgres/run", description=__doc__)
    parser.add_argument("count", nargs="?", type=int, default=4200, help="of cases (4200)")
    parser.add_argument("first_seed", nargs="?", type=int, default=0, help="to replay a case (0)")
    arguments = parser.parse_args()
    if arguments.count < 1:
        parser.error("the count must be positive")
    # Unwinding is what stops both servers.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.count)
    with database.start(Path(os.environ["POSTGRES_PREFIX"])) as postgres, Server() as server:
        return 0 if compare(postgres, server, seeds) and run_controls(postgres, server) else 1


if __name__ == "__main__":
    sys.exit(main())
