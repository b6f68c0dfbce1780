"""Joins that skip pairs: beside SQLite where keys are crowded, and past the limit on pairs."""

import random
import sqlite3

import pytest

from tests.audit.calls import assert_holds, assert_refused, reply
from tests.query.calls import ask, command, csv_of

COLUMNS = "id,k,x,y,name"


def rows_of(seed, count):
    chance = random.Random(seed)

    def sometimes(value):
        return None if chance.random() < 0.08 else value

    return [
        (
            i,
            sometimes(chance.randrange(3)),
            sometimes(chance.randrange(-40, 40)),
            sometimes(chance.randrange(-160, 160) / 4),
            sometimes(f"n{chance.choice('abcdefgh')}{chance.choice('xyz')}"),
        )
        for i in range(count)
    ]


def assert_as_sqlite(server, sql, sizes):
    tables = {"a": rows_of(1, sizes[0]), "b": rows_of(2, sizes[1])}
    database = sqlite3.connect(":memory:")
    for name, rows in tables.items():
        database.execute(f"CREATE TABLE {name} ({COLUMNS})")
        database.executemany(f"INSERT INTO {name} VALUES (?, ?, ?, ?, ?)", rows)
    result = database.execute(sql)
    claim = csv_of(",".join(column[0] for column in result.description), result.fetchall())
    database.close()
    texts = {name: csv_of(COLUMNS, rows) for name, rows in tables.items()}
    assert_holds(ask(server, sql, claim, texts))


SIZES = pytest.mark.parametrize("sizes", [(2100, 256), (150, 900)])


@SIZES
@pytest.mark.parametrize(
    "condition",
    [
        "a.x BETWEEN b.x AND b.y",
        "b.y BETWEEN a.x - 1 AND a.x + 1",
        "a.k = b.k AND a.x > b.y AND a.y < b.x",
        "a.k = b.k AND a.x >= b.x + 70",
        "a.name < b.name AND a.x <= b.x AND a.y > b.y AND a.id < b.id AND a.k >= b.k",
        "a.x / 3.0 < b.y - 45",
        "a.k = b.k AND a.id <> b.id AND a.x + b.x = 70",
        "a.x > 30 AND b.x < -30 AND a.name <> b.name",
    ],
)
@pytest.mark.parametrize(
    "shape",
    [
        "SELECT a.id, count(*) AS n, sum(b.id) AS s FROM a JOIN b ON {} GROUP BY a.id",
        "SELECT a.id, count(*) AS n, sum(b.id) AS s FROM a FULL JOIN b ON {} GROUP BY a.id",
        "SELECT id, CASE WHEN EXISTS (SELECT 1 FROM b WHERE {}) THEN 1 ELSE 0 END AS n FROM a",
        """SELECT id, (SELECT b.id FROM b WHERE {}
           ORDER BY b.x DESC NULLS LAST, b.id LIMIT 1 OFFSET 2) AS n FROM a""",
        """SELECT id, (SELECT b.id FROM b WHERE {}
           ORDER BY abs(b.x - a.x) NULLS FIRST, b.id LIMIT 1 OFFSET 1) AS n FROM a""",
    ],
)
def test_conditions(server, shape, condition, sizes):
    assert_as_sqlite(server, shape.format(condition), sizes)


@SIZES
@pytest.mark.parametrize("row", ["x, y", "k, x, name"])
@pytest.mark.parametrize("kept", ["id < 12", "x IS NOT NULL AND y IS NOT NULL", "b.id = a.id"])
def test_rows_in_a_list_with_nulls(server, row, kept, sizes):
    sql = f"""SELECT id, CASE ({row}) IN (SELECT {row} FROM b WHERE {kept})
              WHEN true THEN 1 WHEN false THEN 0 ELSE 2 END AS n FROM a"""
    assert_as_sqlite(server, sql, sizes)


@pytest.mark.parametrize(
    ("sql", "value"),
    [
        (
            """SELECT sum(b) FROM generate_series(0, 99999) a
               JOIN generate_series(0, 49999) b ON a BETWEEN 2 * b AND 2 * b + 1""",
            49_999 * 50_000,
        ),
        (
            """SELECT count(*) FROM generate_series(1, 100000) a WHERE (nullif(a % 2, 0), a)
               NOT IN (SELECT nullif(b % 3, 0), b FROM generate_series(1, 60000) b)""",
            50_000,
        ),
        (
            """SELECT count(*) FROM generate_series(1, 600000) a WHERE EXISTS
               (SELECT 1 FROM generate_series(1, 600000) b WHERE a % 7 = b % 7 AND a <> b)""",
            600_000,
        ),
        (
            """SELECT sum((SELECT b FROM generate_series(1, 60000) b
               WHERE b < a ORDER BY b DESC LIMIT 1)) FROM generate_series(1, 60000) a""",
            59_999 * 30_000,
        ),
        (
            """SELECT sum((SELECT b FROM generate_series(1, 4000) b
               ORDER BY abs(a - b) LIMIT 1)) FROM generate_series(1, 4000) a""",
            4001 * 2000,
        ),
    ],
)
def test_more_pairs_than_could_be_tried_or_held(sql, value):
    assert_holds(command(sql, value, "--max-memory=256MiB"))


@pytest.mark.parametrize(("x", "ties"), [(50, True), (51, False)])
def test_a_tie_for_the_nearest_row_is_noticed(server, x, ties):
    bands = csv_of("lo,fee", [*((lo, lo) for lo in range(100)), (50, 50), (50, 50), (50, 7)])
    sql = "SELECT (SELECT fee FROM b WHERE lo <= x ORDER BY lo DESC LIMIT 1) FROM a"
    tables = {"a": csv_of("x", [(x,)]), "b": bands}
    warnings = reply(ask(server, sql, [x], tables)).get("warnings", [])
    assert ("tie_at_limit" in str(warnings)) is ties


def test_a_bound_that_fails_only_where_there_is_no_pair(server):
    tables = {"a": "k,x\n1,2\n2,0\n", "b": csv_of("k,y", [(1, y) for y in range(100)])}
    sql = "SELECT count(b.y) FROM a LEFT JOIN b ON a.k {} b.k AND 10 / a.x > b.y"
    assert_holds(ask(server, sql.format("="), [5], tables))
    assert_refused(ask(server, sql.format(">="), [5], tables), "undefined_result")


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT id, (SELECT count(*) FROM b WHERE b.x = a.x AND b.name = a.name) AS n FROM a",
        """SELECT id, n FROM a LEFT JOIN (SELECT x, k, sum(y) AS n FROM b GROUP BY x, k) g
           ON a.x = g.x AND a.k < g.k""",
        """WITH g AS (SELECT k, x, count(*) AS n FROM b GROUP BY k, x)
           SELECT p.x, p.n - q.n AS n FROM g p, g q WHERE p.x = q.x AND p.k = 0 AND q.k = 2
           AND p.n > 3""",
        """SELECT b.id, c.name FROM b LEFT JOIN a c ON b.x = c.x AND b.k > 0, a
           WHERE a.y = b.y AND a.k = 1""",
    ],
)
def test_rows_that_are_dropped_early(server, sql):
    assert_as_sqlite(server, sql, (60, 2500))


@pytest.mark.parametrize("repeats", [False, True])
def test_a_held_row_that_an_outer_join_repeats_is_noticed(server, repeats):
    keys = [*range(500), *[1] * repeats]
    tables = {"a": "k,x\n1,5\n2,7\n", "b": csv_of("k", [(key,) for key in keys])}
    outcome = ask(server, "SELECT sum(x) FROM a LEFT JOIN b USING (k)", [12 + 5 * repeats], tables)
    assert ("join_fan_out" in str(reply(outcome).get("warnings"))) is repeats
