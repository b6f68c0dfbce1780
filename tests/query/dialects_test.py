"""Queries in a dialect, whose results come from the engine itself."""

import json
import sqlite3
from contextlib import closing
from datetime import timedelta

import duckdb
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.audit.calls import assert_holds, assert_refused, reply
from tests.query.calls import ask, command
from tests.support.programs import CLIENT, run

TABLES = {
    "t": "id,k,n,x,day\n1,a,7,1.5,2025-01-31\n2,B,,2.25,2025-02-01\n"
    "3,a,2,,2025-02-03\n4,,9,-0.5,\n",
    "rates": "k,day,rate\na,2025-01-01,2\na,2025-02-02,3\nB,2025-03-01,5\n",
    "staff": "id,boss\n1,\n2,1\n3,1\n4,2\n5,4\n",
}
SQLITE_TYPES = {"k": "text", "day": "text", "x": "real"}

IN_BOTH = [
    "SELECT id FROM t ORDER BY n LIMIT 2",
    "SELECT id FROM t ORDER BY n DESC LIMIT 2",
    "SELECT sum(n) / 4, sum(x) / 4, avg(n), 7 / 2.0, -7 / 2, -7 % 2 FROM t",
    "SELECT count(*) FROM t WHERE k LIKE 'b%'",
    "SELECT CAST(x AS int), round(x), round(x, 1), substr(day || '', -2) FROM t",
    "SELECT n + 1 AS m FROM t WHERE m > 3 ORDER BY -m",
    "SELECT k, count(*) AS c FROM t GROUP BY k HAVING c > 1",
    "SELECT (SELECT max(x) FROM t GROUP BY k ORDER BY 1 DESC NULLS LAST LIMIT 1) / 2",
    "SELECT sum(n > 2), count(*) FILTER (WHERE n) FROM t",
    "SELECT group_concat(k, '' ORDER BY id DESC) FROM t",
    "SELECT id, sum(x) OVER (ORDER BY n DESC RANGE BETWEEN 2 PRECEDING AND 5 FOLLOWING) FROM t",
    """WITH RECURSIVE up(id, depth, path) AS (SELECT id, 0, '1' FROM staff WHERE boss IS NULL
       UNION ALL SELECT s.id, depth + 1, path || '>' || s.id FROM staff s JOIN up ON s.boss = up.id)
       SELECT * FROM up""",
    "WITH RECURSIVE r(i) AS (SELECT 0 UNION SELECT (i + 3) % 7 FROM r) "
    "SELECT count(*), sum(i) FROM r",
    """WITH RECURSIVE r(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM r
       WHERE EXISTS (SELECT 1 FROM t WHERE id > i AND n <> i)) SELECT max(i) FROM r""",
    "WITH RECURSIVE r(i, x) AS (SELECT 1, 10 UNION ALL SELECT i + 1, x * 1.25 FROM r WHERE i < 4) "
    "SELECT x FROM r",
]
IN_DUCKDB = [
    "FROM t SELECT k, sum(n) GROUP BY ALL ORDER BY ALL",
    "SELECT * EXCLUDE (day, k) REPLACE (n * 2 AS n) FROM t",
    "SELECT COLUMNS('^(n|x)$'), id + 1 AS a, a * 2, FROM t",
    "SELECT k, sum(n) AS n FROM t GROUP BY k HAVING n > 8",
    "SELECT id FROM t QUALIFY rank() OVER (PARTITION BY k ORDER BY n DESC) = 1",
    "SELECT id, rate FROM t ASOF JOIN rates USING (k, day)",
    "SELECT id, rate FROM t ASOF LEFT JOIN rates r ON t.k = r.k AND t.day < r.day",
    "SELECT id FROM t ANTI JOIN rates USING (k)",
    "SELECT id FROM t SEMI JOIN rates r ON r.rate = t.n",
    "SELECT id, median(n) OVER (ORDER BY id ROWS 2 PRECEDING), "
    "quantile_disc(x, 0.5) OVER () FROM t",
    "SELECT id, count(*) OVER (ORDER BY day RANGE INTERVAL 2 DAYS PRECEDING) FROM t",
    "SELECT mode(k), arg_max(k, n), count_if(n > 2), n // 2 FROM t WHERE id < 4 GROUP BY ALL",
    "SELECT stddev(n), corr(n, id), regr_r2(x, id), regr_intercept(x, n) FROM t",
    "SELECT date_diff('week', day, DATE '2025-03-01'), last_day(day), "
    "strftime(day, '%a %-d') FROM t",
    "SELECT time_bucket(INTERVAL '1 week', day) + 1, round(2.3, 3)::text FROM t",
    "SELECT median(day), epoch(avg(to_gap)) * 1e6 % 1000 > 666.5 "
    "FROM (SELECT day, INTERVAL (n // 7) SECOND AS to_gap FROM t)",
    "SELECT 2.5::double::int, 2.5::int, 1.23456::decimal, 2 ** 3, k[1] FROM t WHERE id = 1",
]
IN_SQLITE = [
    """SELECT id FROM t WHERE k = "a" AND [n] > 2""",
    "SELECT k, max(n), id FROM t WHERE n GROUP BY k",
    "SELECT (SELECT id FROM t ORDER BY x DESC), 1 / 0, max(1, 2), min(1, NULL), total(NULL)",
    "SELECT id FROM t ORDER BY id LIMIT 1, -1",
    "SELECT date(day, '+1 month'), strftime('%W', day), julianday(day), day + 0 FROM t",
    "SELECT n > 2, count(*) FROM t GROUP BY 1",
    "SELECT iif(id > 1, n, n > 2) FROM t",
    "SELECT count(*) FROM (SELECT id FROM t UNION SELECT n FROM t) WHERE id = '7'",
    "SELECT 1 + 2 || 3, 2 = 1 < 3, CAST('12abc' AS integer)",
    "WITH c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c LIMIT 10) SELECT sum(i) FROM c",
]


def on_duckdb(sql, folder):
    with duckdb.connect() as engine:
        for name, text in TABLES.items():
            (folder / name).write_text(text)
            engine.read_csv(str(folder / name)).create(name)
        return engine.execute(sql).fetchall()


def on_sqlite(sql, _):
    with closing(sqlite3.connect(":memory:")) as engine:
        for name, text in TABLES.items():
            header, *rows = (line.split(",") for line in text.splitlines())
            columns = ", ".join(f"{each} {SQLITE_TYPES.get(each, 'integer')}" for each in header)
            engine.execute(f"CREATE TABLE {name} ({columns})")
            insert = f"INSERT INTO {name} VALUES ({', '.join('?' * len(header))})"
            engine.executemany(insert, [[cell or None for cell in row] for row in rows])
        return engine.execute(sql).fetchall()


@pytest.mark.parametrize(
    ("dialect", "sql"),
    [("duckdb", sql) for sql in IN_BOTH + IN_DUCKDB]
    + [("sqlite", sql) for sql in IN_BOTH + IN_SQLITE],
)
def test_the_engines_result_holds_and_no_other(server, tmp_path, dialect, sql):
    result = {"duckdb": on_duckdb, "sqlite": on_sqlite}[dialect](sql, tmp_path)
    rows = [
        {f"c{i}": None if cell is None else str(cell) for i, cell in enumerate(row)}
        for row in result
    ]
    options = {"dialect": dialect, "tolerance": "1e-12"}
    assert_holds(ask(server, sql, {"claimed_rows": rows}, TABLES, **options))
    assert not reply(ask(server, sql, {"claimed_rows": rows + rows[:1]}, TABLES, **options))[
        "valid"
    ]


@pytest.mark.parametrize(
    ("sql", "value", "others"),
    [
        ("SELECT id FROM t ORDER BY n DESC LIMIT 1", 4, "duckdb or sqlite"),
        ("SELECT count(*) FROM t WHERE k LIKE 'b%'", 1, "sqlite"),
        ("SELECT 100 * count(n) / 7 FROM t", 42, "postgres or sqlite"),
    ],
)
def test_a_claim_that_is_right_elsewhere_names_the_dialect(server, sql, value, others):
    (wrong,) = reply(ask(server, sql, [value], TABLES))["discrepancies"]
    assert "other_dialect" in wrong["likely_causes"]
    assert wrong["other_dialect"] == others


@pytest.mark.parametrize(
    ("sql", "cause", "dialect"),
    [
        ("SELECT [n] FROM t", "unsupported_sql", "sqlite"),
        ("SELECT datetime(day) FROM t", "unsupported_sql", "sqlite"),
        ("SELECT 7 // 2", "unsupported_sql", "duckdb"),
        ('SELECT count(*) FROM t WHERE k = "paid"', "unknown_column", "sqlite"),
    ],
)
def test_a_refusal_names_the_dialect_that_takes_the_query(server, sql, cause, dialect):
    assert_refused(ask(server, sql, [1], TABLES), cause, dialect)


def test_true_and_false_in_a_file(server):
    tables = {"t": "paid\ntrue\nfalse\ntrue\n"}
    assert_holds(ask(server, "SELECT sum(paid::int) FROM t", [2], tables))
    assert_holds(ask(server, "SELECT sum(paid) FROM t", [2], tables, dialect="duckdb"))
    assert_holds(ask(server, "SELECT sum(paid = 'true') FROM t", [2], tables, dialect="sqlite"))
    assert_refused(
        ask(server, "SELECT sum(paid) FROM t", [2], tables, dialect="sqlite"), "open_choice"
    )


def test_an_unknown_dialect_is_refused(server):
    assert_refused(ask(server, "SELECT 1", [1], dialect="oracle"), "invalid_value", "duckdb")


@pytest.mark.parametrize(
    ("sql", "own", "other"),
    [
        ("SELECT string_agg(k, '') FROM t", "aBa", "Baa"),
        ("SELECT any_value(n) FROM t", 7, 2),
        ("SELECT arg_max(id, length(k)) FROM t", 1, 3),
        ("SELECT mode(n) FROM t", 7, 9),
        ("SELECT r.id FROM (SELECT 1 AS b) l ASOF JOIN staff r ON b >= boss", 3, 2),
    ],
)
def test_where_rows_tie_another_claim_is_not_called_wrong(server, sql, own, other):
    assert_holds(ask(server, sql, [own], TABLES))
    assert_refused(ask(server, sql, [other], TABLES), "open_choice")


@pytest.mark.parametrize(
    ("sql", "value"),
    [
        ("SELECT (SELECT sum(6 / (n - 7)) FROM t WHERE t.id = s.id) FROM staff s WHERE id = 4", 3),
        ("SELECT count(*) FROM t WHERE n = 7 OR 0 < (SELECT sum(id / (t.n - 7)) FROM staff)", 2),
        ("SELECT sum(coalesce(id, (SELECT 1 / (count(*) - 5) FROM staff))) FROM t", 10),
        ("SELECT count(*) FROM t JOIN rates r ON r.rate = t.n WHERE 1 / (t.n - 7) < 0", 1),
    ],
)
def test_an_error_counts_only_in_a_row_that_is_reached(server, sql, value):
    assert_holds(ask(server, sql, [value], TABLES))


def test_an_error_in_a_row_that_is_reached_still_counts(server):
    sql = "SELECT (SELECT sum(6 / (n - 7)) FROM t WHERE t.id = s.id) FROM staff s WHERE id = 1"
    assert_refused(ask(server, sql, [None], TABLES), "undefined_result", "zero")


@pytest.mark.parametrize(
    ("step", "limit"),
    [
        ("SELECT i + 1, s FROM r", "100000 rounds"),
        ("SELECT i, s FROM r, generate_series(1, 50)", "10000000 rows"),
        ("SELECT i, s || 'some more text' FROM r", "MiB"),
    ],
)
def test_a_recursion_must_end(step, limit):
    sql = f"WITH RECURSIVE r(i, s) AS (SELECT 1, 'a' UNION ALL {step}) SELECT count(*) FROM r"
    assert_refused(command(sql, 1), "limit_exceeded", limit)


def test_a_path_names_only_a_table_that_was_given(tmp_path):
    for name in "given", "other":
        (tmp_path / f"{name}.csv").write_text("x\n7\n")
    table = f"--table=t={tmp_path / 'given.csv'}"
    assert_holds(command("SELECT sum(given.x) FROM read_csv('given.csv', header=true)", 7, table))
    assert_refused(command(f"FROM '{tmp_path / 'other.csv'}'", 7, table), "unknown_table")


def test_durations_and_intervals_are_columns(tmp_path):
    spans = [timedelta(days=1, hours=2), None, timedelta(minutes=-30)]
    pq.write_table(pa.table({"took": spans}), tmp_path / "arrow.parquet")
    duckdb.sql("SELECT INTERVAL '1 day 90 minutes' AS took").write_parquet(
        str(tmp_path / "duckdb.parquet")
    )
    pd.DataFrame({"took": spans}).to_parquet(tmp_path / "pandas.parquet")
    described = run(CLIENT, "describe", tmp_path / "pandas.parquet", "--json").stdout
    (column,) = json.loads(described)["tables"][0]["columns"]
    assert (column["type"], column["min"], column["max"]) == (
        "interval",
        "-00:30:00",
        "1 day 02:00:00",
    )
    for name in "arrow", "pandas", "duckdb":
        table = f"--table=t={tmp_path / name}.parquet"
        assert_holds(command("SELECT sum(took) FROM t", "1 day 01:30:00", table))
        assert not reply(command("SELECT sum(took) FROM t", "1 day 01:31:00", table))["valid"]
