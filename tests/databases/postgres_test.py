"""What a live server adds: snapshots, lost connections, passwords and privileges."""

import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import quote

import pytest

from tests.audit.calls import assert_holds, assert_refused, reply
from tests.databases.engines import check, query
from tests.support.programs import CLIENT, environment, run
from tests.support.waiting import eventually

PASSWORD = "se#cr/et@Xyzzy"
PAIR = "CREATE TABLE a AS SELECT generate_series(1, 5000) n;\nCREATE TABLE b AS TABLE a"
WAITING = "FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"


def diff_while(postgres, *statements):
    """They run once the check has begun, and before it can read b."""
    postgres.execute(PAIR)
    with ThreadPoolExecutor() as pool, postgres.connect() as other, other.cursor() as cursor:
        cursor.executescript("BEGIN")
        cursor.executescript("LOCK TABLE b")
        outcome = pool.submit(check, "diff", f"{postgres.address}#a", f"{postgres.address}#b")
        eventually(lambda: postgres.ask(f"SELECT count(*) {WAITING}") == 1)
        for statement in (*statements, "COMMIT"):
            cursor.executescript(statement)
        return outcome.result()


def test_a_table_that_changes_in_mid_check_is_read_as_it_was(postgres):
    assert_holds(
        diff_while(postgres, "UPDATE b SET n = -n WHERE n < 9", "DELETE FROM b WHERE n > 99")
    )
    assert not reply(check("diff", f"{postgres.address}#a", f"{postgres.address}#b"))["valid"]


@pytest.mark.parametrize(
    "statements",
    [
        ["TRUNCATE b", "INSERT INTO b TABLE a"],
        ["ALTER TABLE b ALTER n TYPE bigint"],
        ["CREATE TABLE c AS TABLE a", "ALTER TABLE b RENAME TO old", "ALTER TABLE c RENAME TO b"],
    ],
)
def test_a_change_that_no_snapshot_survives_is_refused(postgres, statements):
    assert_refused(diff_while(postgres, *statements), "unreadable_file", "after the check began")


def test_a_connection_that_is_killed_between_tables(postgres):
    outcome = diff_while(postgres, f"SELECT pg_terminate_backend(pid, 9000) {WAITING}")
    assert_refused(outcome, "unreadable_file", "#b")


@pytest.mark.parametrize("fault", ["pg_terminate_backend(pg_backend_pid())", "1 / (n - n) = 0"])
def test_no_verdict_is_given_on_the_rows_before_a_fault(postgres, fault):
    postgres.execute(
        "CREATE VIEW v AS SELECT n FROM generate_series(1, 900000) n "
        f"WHERE CASE WHEN n <= 600000 THEN true ELSE NOT {fault} END"
    )
    assert_refused(query(postgres, "SELECT min(n) FROM v", 1), "unreadable_file")


def test_a_view_cannot_write(postgres):
    postgres.execute("CREATE SEQUENCE s;\nCREATE VIEW v AS SELECT nextval('s') n")
    assert_refused(query(postgres, "SELECT n FROM v", 1), "unreadable_file", "read-only")


def test_only_the_named_columns_are_read_and_only_once(postgres):
    postgres.execute(
        "CREATE TABLE t AS SELECT n, n % 3 AS k, 'x' AS hidden FROM generate_series(1, 99) n;\n"
        "GRANT SELECT (n, k) ON t TO guarded"
    )
    log = postgres.cluster.socket_folder / "log"
    postgres.execute(f"ALTER DATABASE {postgres.name} SET log_statement = 'all'")
    start = log.stat().st_size
    url = postgres.cluster.url("guarded", postgres.name)
    sql = "SELECT avg(n) FROM t WHERE k IN (SELECT max(k) FROM t) AND EXISTS (SELECT * FROM t)"
    # A wrong claim has its causes sought, in many passes.
    outcome = check("query", sql, "--database", url, "--value", "7", env={"PGPASSWORD": PASSWORD})
    assert reply(outcome)["discrepancies"][0]["computed"] == "50"
    lines = log.read_bytes()[start:].decode().splitlines()
    (read,) = [line for line in lines if 'FROM "public"."t" t' in line]
    assert "hidden" not in read


def test_a_password_may_come_from_the_url_the_environment_or_a_file(postgres, tmp_path):
    postgres.execute(PAIR + ";\nGRANT SELECT ON a TO guarded")
    url = postgres.cluster.url("guarded", postgres.name)
    file = tmp_path / "pgpass"
    file.write_text(f"*:*:*:guarded:{PASSWORD}\n")
    file.chmod(0o600)
    claim = ["--claim", "count(*) = 5000"]
    assert_refused(check("audit", f"{url}#a", *claim), "unreadable_file", "password")
    assert_holds(check("audit", f"{url}#a", *claim, env={"PGPASSFILE": str(file)}))
    assert_holds(check("audit", f"{url}&password={quote(PASSWORD, '')}#a", *claim))
    assert_holds(check("audit", url.replace("@", f":{quote(PASSWORD, '')}@") + "#a", *claim))


@pytest.mark.parametrize(
    "form",
    [
        "postgresql://guarded:se%23cr%2Fet%40Xyzzy@/{name}?host={host}",
        "postgres://guarded@/{name}?host={host}&password=se%23cr%2Fet%40Xyzzy",
        "postgresql://guarded:wrongXyzzy@/{name}?host={host}",
        "postgresql://guarded:se#cr/et@Xyzzy@/{name}?host={host}",
        "postgresql://guarded:Xyzzy/a@/{name}?host={host}",
        "postgresql://guarded:Xyzzy%zz@/{name}?host={host}",
        "postgresql://guarded:Xyzzy@/{name}?host={host}&nonsense=1",
        "jdbc:postgresql:///{name}?host={host}&password=Xyzzy",
        "host={host} user=guarded password=Xyzzy",
    ],
)
def test_a_password_is_shown_nowhere(postgres, tmp_path, form):
    postgres.execute(PAIR + ";\nDELETE FROM b WHERE n = 1;\nGRANT SELECT ON a, b TO guarded")
    url = form.format(name=postgres.name, host=postgres.cluster.socket_folder)
    checks, report, out = tmp_path / "in.yaml", tmp_path / "in.md", tmp_path / "out"
    checks.write_text(
        f"version: 1\ntables: {{a: '{url}#a'}}\n"
        f"checks: [{{sql: SELECT n FROM a, claimed: '{url}#b'}}]"
    )
    report.write_text("Sum of n: 12,502,500\n")
    out.mkdir()
    written = ["--html", out / "page.html", "--save", out / "saved.yaml"]
    for arguments in [
        ["diff", f"{url}#a", f"{url}#b", "--out", out / "diff.csv"],
        ["diff", f"{url}#a", f"{url}#absent", "--json"],
        ["diff", f"{url}#a", f"{url}#b", url, f"--absent={url}"],
        ["query", "SELECT x FROM a", "--table", f"{url}#a", "--value=1", "--for", url, "--null=x"],
        ["query", "SELECT 1", "--database", f"{url}#a", "--value", "1"],
        ["describe", url],
        ["describe", "--json", f"{url}#a"],
        ["check", checks, "--junit", out / "junit.xml", "--markdown", out / "checks.md"],
        ["report", report, "--database", url, "--table", f"x={url}#a", *written],
        ["report", url],
        [url],
    ]:
        result = run(CLIENT, *arguments)
        assert result.returncode in (0, 1, 2)
        shown = result.stdout + result.stderr
        assert shown
        assert b"Xyzzy" not in shown + b"".join(f.read_bytes() for f in out.iterdir()), arguments


def test_memory_does_not_grow_with_the_rows(postgres):
    def peak_kib(rows):
        postgres.execute(
            "CREATE OR REPLACE VIEW v AS SELECT n, 'row ' || n AS t "
            f"FROM (SELECT generate_series(1, {rows}) n) s"
        )
        claims = [f"--claim=count(t) = {rows}", f"--claim=max(n) = {rows}"]
        command = [CLIENT, "audit", f"{postgres.address}#v", *claims]
        most = 0
        # What the kernel tells a parent includes the memory that the child was forked with.
        with subprocess.Popen(command, env=environment(), stdout=subprocess.DEVNULL) as child:
            while child.poll() is None:
                status = Path(f"/proc/{child.pid}/status").read_text(encoding="utf-8")
                most = max(most, int((status.partition("VmHWM:")[2].split() or [0])[0]))
                time.sleep(0.005)
        assert (child.returncode, most > 0) == (0, True)
        return most

    assert peak_kib(10_000_000) - peak_kib(1_000_000) < 16 << 10


def test_a_bare_name_is_not_taken_for_the_one_that_needs_quotes(postgres):
    postgres.execute('CREATE TABLE t AS SELECT 1 a, 2 "A";\nCREATE TABLE "T" AS SELECT 3 a')
    for sql in ["SELECT A FROM t", "SELECT a FROM T"]:
        assert_refused(query(postgres, sql, 1), "ambiguous_input", "double quotes")
    assert_holds(query(postgres, 'SELECT a, "A", (SELECT a FROM "T") FROM t', 1, 2, 3))


def test_a_url_in_the_place_of_a_query_is_not_quoted():
    done = run(CLIENT, "query", "postgresql://bob:SEKRET@127.0.0.1/shop", "--value=1")
    assert done.returncode == 2
    assert b"address of a database" in done.stderr
    assert b"SEKRET" not in done.stdout + done.stderr
