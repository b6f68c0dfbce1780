"""A table of PostgreSQL's, moved to each other database by other programs, and then damaged."""

import datetime as dt
from contextlib import closing
from sqlite3 import connect

import duckdb
import pytest

from tests.databases.engines import InFile
from tests.support.programs import CLIENT, run

FLIGHTS = """CREATE TABLE flights AS
SELECT i AS id, (ARRAY['WN', 'AA', 'UA', 'DL'])[1 + i * i % 7 % 4] AS carrier,
  (i * 7919 % 90000 / 100.0)::numeric(9, 2) AS fare, i / 7.0::float8 AS miles, i % 3 = 0 AS late,
  timestamp '2025-01-01' + i * interval '61 s' AS departs, date '2025-01-01' + i % 90 AS day,
  lpad((i * 31 % 9999)::text, 5, '0') AS zip,
  CASE WHEN i % 5 > 0 THEN repeat('é', i % 3) END AS note
FROM generate_series(1, 5000) i"""


def as_sqlite_takes_it(value):
    return str(value) if isinstance(value, dt.date) else value


@pytest.fixture(params=["sqlite", "duckdb"])
def moved(request, postgres, tmp_path):
    postgres.execute(FLIGHTS)
    with postgres.connect() as connection, connection.cursor() as cursor:
        cursor.execute(
            "SELECT id, carrier, fare::text, miles, late, departs, day, zip, note "
            "FROM flights ORDER BY md5(id::text)"
        )
        rows = cursor.fetch_arrow_table()
    target = InFile(tmp_path / f"moved.{request.param}")
    target.execute(
        "CREATE TABLE flights (id int, carrier text, fare decimal(9, 2), miles double, "
        "late boolean, departs timestamp, day date, zip text, note text)"
    )
    if request.param == "duckdb":
        with duckdb.connect(target.address) as database:
            database.from_arrow(rows).insert_into("flights")
    else:
        cells = [[as_sqlite_takes_it(value) for value in row.values()] for row in rows.to_pylist()]
        with closing(connect(target.address)) as database, database:
            database.executemany(f"INSERT INTO flights VALUES ({', '.join('?' * 9)})", cells)
    return target


def diff(postgres, moved):
    result = run(CLIENT, "diff", f"{postgres.address}#flights", f"{moved.address}#flights")
    return result.returncode, (result.stdout + result.stderr).decode()


def test_a_migration_is_proved_in_one_command(postgres, moved):
    code, text = diff(postgres, moved)
    assert (code, "The tables are the same. 5,000 rows" in text) == (0, True), text


@pytest.mark.parametrize(
    ("damage", "named"),
    [
        (
            "departs = departs + interval '5 h' WHERE carrier = 'WN'",
            ["always 5 hours earlier", "exactly those with carrier = 'WN'"],
        ),
        ("fare = fare + 0.07 WHERE id > 4000", ["0.07", "exactly those with id"]),
        ("fare = fare / 100 WHERE fare = round(fare)", ["100"]),
        ("fare = round(fare) + 0.4 WHERE fare = round(fare)", ["fare"]),
        ("carrier = lower(carrier)", ["letter case"]),
        ("carrier = carrier || ' '", ["spaces"]),
        ("note = '' WHERE note IS NULL", ["null", "empty"]),
        ("zip = '0' || zip", ["zeros"]),
        ("late = NOT late WHERE id = 77", ["late", "1 differ"]),
    ],
)
def test_each_kind_of_damage_is_named(postgres, moved, damage, named):
    postgres.execute(f"UPDATE flights SET {damage}")
    code, text = diff(postgres, moved)
    summary = text.partition("\n\n")[0]
    assert code == 1, text
    assert all(words in summary for words in ["Key: id.", *named]), text
