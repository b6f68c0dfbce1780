"""Both sides of each limit of table-query-check."""

import pytest

from tests.audit.calls import assert_holds, assert_refused
from tests.query.calls import ask, command
from tests.support.tools import QUERY, TOOLS

LIMITS = TOOLS[QUERY].definition["limits"]


def chain_of_steps(count):
    """Each query of the WITH takes the one before it through a group, a window and a limit."""
    step = """q{0} AS (SELECT DISTINCT max(x) OVER () + 0 AS x FROM q{1}
              GROUP BY x HAVING x > 0 LIMIT 5)"""
    steps = [step.format(i + 1, i) for i in range(count)]
    return f"WITH q0 AS (SELECT 1 AS x), {', '.join(steps)} SELECT x FROM q{count}"


# For a size, a query whose result is 1.
@pytest.mark.parametrize(
    ("size", "query"),
    [
        (LIMITS["max_sql_bytes"], lambda n: "SELECT 1".ljust(n)),
        (LIMITS["max_nesting"], lambda n: f"SELECT {'(' * n}1{')' * n}"),
        (LIMITS["max_nesting"], lambda n: f"{'SELECT (' * n}SELECT 1{')' * n}"),
        (LIMITS["max_relations"], lambda n: " UNION ".join(["SELECT 1"] * n)),
        (256, lambda n: "SELECT 1" + " * 1" * (n - 1)),
        (
            8,
            lambda n: (
                f"SELECT DISTINCT 1 FROM (SELECT 1 AS x) t GROUP BY CUBE (x{', x' * (n - 1)})"
            ),
        ),
        (1664, lambda n: f"SELECT count(*) FROM (SELECT 1{', 1' * (n - 1)}) t"),
        (8 << 20, lambda n: f"SELECT sign(length(repeat('x', {n})))"),
    ],
)
def test_size(server, size, query):
    assert_holds(ask(server, query(size), [1]))
    assert_refused(ask(server, query(size + 1), [1]), "limit_exceeded")


def test_depth_of_the_plan(server):
    assert_holds(ask(server, chain_of_steps(100), [1]))
    windows = ", ".join(f"rank() OVER (ORDER BY x + {i})" for i in range(1100))
    assert_refused(command(f"SELECT {windows} FROM (VALUES (1)) t(x)", 1), "limit_exceeded", "deep")


def test_a_subquery_that_doubles_at_each_level_is_refused(server):
    def nested(depth):
        inner = f"x NOT IN ({nested(depth - 1)})" if depth else "true"
        return f"SELECT x FROM (SELECT 1) a{depth} WHERE {inner}"

    assert_holds(
        ask(server, f"SELECT count(*) FROM t WHERE x IN ({nested(4)})", [1], {"t": "x\n1\n"})
    )
    outcome = ask(server, f"SELECT count(*) FROM t WHERE x IN ({nested(40)})", [1], {"t": "x\n1\n"})
    assert_refused(outcome, "limit_exceeded")


def test_a_number_that_grows(server):
    def squared(times):
        steps = [f"q{i + 1} AS (SELECT x * x AS x FROM q{i})" for i in range(times)]
        return f"WITH q0 AS (SELECT 10 AS x), {', '.join(steps)} SELECT sign(x) FROM q{times}"

    assert 2**16 < LIMITS["max_number_digits"] < 2**17
    assert_holds(ask(server, squared(16), [1]))
    assert_refused(ask(server, squared(17), [1]), "limit_exceeded", "digits")


def test_a_sum_of_quotients_that_grows():
    sql = "SELECT sign(sum(1 / (1e500 + x))) FROM generate_series(1, {}) x"
    assert_holds(command(sql.format(50), 1))
    assert_holds(command(sql.format(5000), 1))
    assert_refused(command(sql.format(100_000), 1), "undecided", "288 digits")


@pytest.mark.parametrize(("rows", "holds"), [(30_000, True), (33_000, False)])
def test_pairs_of_a_cross_join(rows, holds):
    assert (rows**2 <= LIMITS["max_join_pairs"]) is holds
    sql = f"SELECT count(*) FROM generate_series(1, {rows}) a, generate_series(1, {rows}) b"
    if holds:
        assert_holds(command(sql, rows**2))
    else:
        assert_refused(command(sql, rows**2), "limit_exceeded", "pairs")


def test_memory(server):
    sql = """SELECT count(*) FROM (SELECT a, b FROM generate_series(1, {0}) a,
             generate_series(1, {0}) b ORDER BY 1 OFFSET 1) t WHERE a + b > 0"""
    assert_holds(ask(server, sql.format(300), [300**2 - 1]))
    assert_refused(ask(server, sql.format(20_000), [1]), "limit_exceeded", "64 MiB")


def test_time(server):
    sql = "SELECT count(*) FROM generate_series(1, {}) x WHERE repeat(x::text, 1000) ~ '1.*2.*3$'"
    assert_holds(command(sql.format(2), 0, "--max-seconds=1"))
    assert_refused(
        command(sql.format(10**8), 0, "--max-seconds=1"), "limit_exceeded", "--max-seconds"
    )
    outcome = ask(server, sql.format(10**8), [0])
    assert_refused(outcome, "limit_exceeded", f"{LIMITS['max_inline_seconds']} s")
