"""Both sides of the limits on a report's question."""

import json

import pytest

from tests.report.calls import checked, saved
from tests.support.programs import CLIENT, run
from tests.support.tools import REPORT, TOOLS

LIMITS = TOOLS[REPORT].definition["limits"]
SQL = "SELECT sum(x) FROM t"
CHECK = {"quote": "7", "sql": SQL}


@pytest.mark.parametrize(
    ("limit", "keys"),
    [
        ("max_checks", lambda n: {"checks": [CHECK] * n}),
        ("max_views", lambda n: {"checks": [CHECK], "views": {f"v{i}": SQL for i in range(n)}}),
        ("max_sql_bytes", lambda n: {"checks": [{**CHECK, "sql": SQL.ljust(n)}]}),
    ],
)
def test_size(tmp_path, limit, keys):
    size = LIMITS[limit]
    assert checked(tmp_path, "It is 7.", tables={"t": "x\n3\n4\n"}, **keys(size)).exit_code == 0
    file = {"version": 1, "tables": {"t": "t.csv"}, **keys(size + 1)}
    checks = saved(tmp_path, "past.yaml", json.dumps(file))
    past = run(CLIENT, "report", tmp_path / "answer.md", "--checks", checks)
    assert past.returncode == 2
    assert b"%d" % size in (past.stdout + past.stderr).replace(b",", b"")
