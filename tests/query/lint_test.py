"""tablecheck lint."""

import pytest

from tests.support.programs import CLIENT, run


@pytest.fixture
def lint(tmp_path):
    (tmp_path / "t.csv").write_text("id,k,x\n1,a,10\n2,A,\n3,b,NA\n")
    (tmp_path / "u.csv").write_text("id,k\n1,\n1,a\n")

    def lint(script, *flags):
        (tmp_path / "q.sql").write_bytes(script.encode())
        done = run(
            CLIENT,
            "lint",
            tmp_path / "q.sql",
            f"--table={tmp_path}/t.csv",
            f"--table={tmp_path}/u.csv",
            *flags,
        )
        lines = done.stdout.decode().replace(f"{tmp_path}/", "").splitlines()
        return done.returncode, [" ".join(line.split()[:2]) for line in lines], done.stderr.decode()

    return lint


def test_each_warning_has_its_place(lint):
    script = (
        "\ufeff-- a; comment\r\nSELECT 'é;', sum(x) FROM t JOIN u USING (id); SELECT id FROM t\r\n"
        "  WHERE k = 'a';\r\nSELECT id FROM t WHERE k NOT IN (SELECT k FROM u);;\r\n"
        "SELECT id FROM t ORDER BY x DESC LIMIT 2"
    )
    assert lint(script) == (
        1,
        [
            "q.sql:2:14: join_fan_out:",
            "q.sql:3:9: near_match:",
            "q.sql:4:24: not_in_with_null:",
            "q.sql:4:24: near_match:",
            "q.sql:5:40: null_ranks_first:",
        ],
        "",
    )


def test_a_sound_query_prints_nothing(lint):
    assert lint("SELECT [x] FROM t;", "--dialect=sqlite") == (0, [], "")


def test_a_refused_query_does_not_hide_the_next(lint):
    exit_code, warnings, errors = lint("SELECT y FROM t;\nSELECT 1")
    assert (exit_code, warnings) == (2, ["q.sql:2:1: no_table_read:"])
    assert "q.sql:1:1" in errors
    assert "unknown_column" in errors
