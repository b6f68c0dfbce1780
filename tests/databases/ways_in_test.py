"""A database wherever a path can stand, and all of one under --database."""

import json
import shutil
from pathlib import Path

import adbc_driver_sqlite
import pytest
import tablecheck

from tests.audit.calls import assert_holds, assert_refused, reply
from tests.databases.engines import InFile, Postgres, check, query
from tests.support.mcp import DESCRIBE, Session
from tests.support.programs import CLIENT, run
from tests.support.tools import QUERY

SHOP = """CREATE TABLE orders (id int, region text, amount numeric(9,2));
INSERT INTO orders VALUES (1, 'East', 1203.51), (2, 'West', 78022.17), (3, 'East', 40077.25),
  (4, 'Total', 119302.93);
CREATE VIEW east AS SELECT * FROM orders WHERE region = 'East'"""


@pytest.fixture
def shop(database):
    database.execute(SHOP)
    return database


def test_a_table_is_a_source_or_a_claim(shop):
    orders, east = f"{shop.address}#orders", f"{shop.address}#EAST"
    assert_holds(check("audit", orders, "--claim", "count(*) = 4"))
    assert_holds(check("audit", orders, east, "--claim", "count(*) = 6"))
    sql = "SELECT * FROM orders WHERE id IN (1, 3)"
    assert_holds(check("query", sql, "--table", orders, "--claimed", east))
    assert not reply(check("query", sql, "--table", f"orders={east}", "--claimed", orders))["valid"]
    assert_refused(
        check("audit", orders + "s", "--claim", "count(*) = 4"), "unknown_table", "orders"
    )
    assert_refused(
        check("audit", shop.address, "--claim", "count(*) = 4"), "ambiguous_input", "east"
    )


def test_a_file_sets_the_dialect_and_a_given_table_hides_the_databases(shop, tmp_path):
    is_sqlite = str(shop.address).endswith("sqlite")
    assert_holds(query(shop, "SELECT max(id) / 2 FROM east", 1 if is_sqlite else 1.5))
    assert_holds(query(shop, "SELECT max(id) / 2 FROM east", 1, flags=["--dialect", "postgres"]))
    (tmp_path / "east.csv").write_text("id\n2\n")
    flags = ["--table", tmp_path / "east.csv"]
    assert_holds(query(shop, "SELECT region FROM east JOIN orders USING (id)", "West", flags=flags))


def test_describe_a_report_and_the_checks_that_it_saves(shop, tmp_path):
    described = json.loads(run(CLIENT, "describe", "--database", shop.address, "--json").stdout)
    assert [(t["name"], t["rows"]) for t in described["tables"]] == [("east", 2), ("orders", 4)]
    report = tmp_path / "report.md"
    report.write_text(
        "|region|amount|\n|-|-|\n|North|41,280.76|\n|West|78,022.17|\n|South|119,302.93|\n"
    )
    shop.execute(
        "UPDATE orders SET region = CASE id WHEN 2 THEN 'West' WHEN 4 THEN 'South' ELSE 'North' END"
    )
    saved = tmp_path / "saved.yaml"
    assert reply(check("report", report, "--database", shop.address, "--save", saved))["valid"]
    assert run(CLIENT, "check", saved).returncode == 0
    shop.execute("UPDATE orders SET amount = 5 WHERE id = 1")
    assert run(CLIENT, "check", saved).returncode == 1


def test_a_check_file_and_python(shop, tmp_path):
    checks = tmp_path / "checks.yaml"
    checks.write_text(
        f"version: 1\ntables: {{few: '{shop.address}#east'}}\n"
        "checks: [{sql: SELECT count(*) FROM orders CROSS JOIN few, values: [8]}]\n"
    )
    assert run(CLIENT, "check", checks, "--database", shop.address).returncode == 0
    assert run(CLIENT, "check", checks).returncode == 2
    assert tablecheck.query("SELECT count(*) FROM east", database=shop.address, values=[2])
    assert not tablecheck.diff(f"{shop.address}#east", f"{shop.address}#orders")


def test_names_stay_names(database):
    table, column = "a\"; DROP TABLE t; --.'\\", 'b", 1 AS "c $table'
    quoted = ['"' + name.replace('"', '""') + '"' for name in (table, column)]
    database.execute(
        f"CREATE TABLE t (n int);\nCREATE TABLE {quoted[0]} AS SELECT 7 AS {quoted[1]}"
    )
    assert_holds(query(database, f"SELECT {quoted[1]} FROM {quoted[0]}", 7))
    assert_holds(check("audit", f"{database.address}#{table}", "--claim", f"sum({quoted[1]}) = 7"))
    assert_holds(query(database, "SELECT count(*) FROM t", 0))


@pytest.mark.parametrize("database", ["postgres", "duckdb"], indirect=True)
def test_schemas_are_kept_apart(database):
    tables = ["t", "a.t", "a.u", "a.v", "other", "b.v"]
    database.execute("CREATE SCHEMA a;\nCREATE SCHEMA b;\nCREATE SCHEMA shop")
    for n, table in enumerate(tables, 1):
        database.execute(f"CREATE TABLE {table} AS SELECT {n} n")
    assert_holds(query(database, "SELECT x.n, y.n, u.n FROM t x, a.t y, u", 1, 2, 3))
    assert_holds(query(database, "WITH t AS (SELECT 9 n) SELECT n FROM a.t", 2))
    assert_holds(check("audit", f"{database.address}#b.v", "--claim", "sum(n) = 6"))
    assert_refused(query(database, "SELECT n FROM v", 4), "ambiguous_input", "a.v", "b.v")
    assert_refused(query(database, "SELECT n FROM a.other", 5), "unknown_table", "a.other")


@pytest.mark.parametrize("name", ["a.sqlite", "a.duckdb"])
def test_a_file_is_never_made_or_changed(tmp_path, name):
    shop = InFile(tmp_path / name)
    sql = "SELECT count(amount) FROM east"
    assert_refused(query(shop, sql, 2), "unreadable_file", name)
    assert list(tmp_path.iterdir()) == []
    shop.execute(SHOP)
    before = shop.address.read_bytes()
    assert_holds(query(shop, sql, 2))
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]
    assert_holds(query(InFile(shutil.copy(shop.address, tmp_path / "b.db")), sql, 2))
    shop.address.write_bytes(before[: len(before) // 4])
    assert_refused(query(shop, sql, 0), "unreadable_file")


def test_another_driver_needs_only_its_manifest(tmp_path):
    InFile(tmp_path / "shop").execute(SHOP)
    library = Path(adbc_driver_sqlite.__file__).with_name("libadbc_driver_sqlite.so")
    (tmp_path / "file.toml").write_text(f"[Driver]\nshared = '{library}'\n")
    url = (tmp_path / "shop").as_uri()
    audit = ["audit", f"{url}#orders", "--claim", "sum(id) = 10"]
    assert_refused(check(*audit), "unreadable_file", "no ADBC driver called file")
    env = {"ADBC_DRIVER_PATH": str(tmp_path)}
    assert_holds(check(*audit, env=env))
    both = ["query", "SELECT count(*) FROM orders, east", "--database", url, "--value", "8"]
    assert_refused(check(*both, env=env), "unreadable_file", "no snapshot")


def test_a_server_is_never_given_a_database(shop, server):
    flags = ["--server", server.grpc_address]
    assert_refused(query(shop, "SELECT 1", 1, flags=flags), "invalid_value", "no database")
    table = f"{shop.address}#east"
    assert_refused(check("diff", table, table, *flags), "invalid_value", "no database")
    with (
        tablecheck.Client(server.grpc_address) as client,
        pytest.raises(tablecheck.Refusal, match="no database"),
    ):
        client.audit(table, claims=["count(*) = 2"])


def test_mcp_reaches_only_the_database_that_its_host_names(shop, tmp_path):
    InFile(tmp_path / "other.sqlite").execute(SHOP)
    question = {"sql": "SELECT count(*) FROM east", "values": ["2"]}

    def ask(session, *paths):
        return session.call(QUERY, {"tables": [{"path": p} for p in paths], "question": question})

    with Session("--root", tmp_path, "--database", shop.address) as session:
        paths = session.call(DESCRIBE, {})["database_tables"]
        assert paths == [f"{shop.address}#east", f"{shop.address}#orders"]
        assert ask(session)["valid"]
        assert ask(session, paths[0])["valid"]
        assert "--database" in ask(session, f"{tmp_path}/other.sqlite#east")
        if isinstance(shop, Postgres):
            assert "--database" in ask(session, shop.cluster.url() + "#east")
    with Session("--root", tmp_path) as session:
        assert "--database" in ask(session, paths[0])
        assert "--database" in session.call(DESCRIBE, {"paths": [str(shop.address)]})
