"""Both sides of the limits on a report's question."""

import pytest

from tests.support.tools import REPORT, TOOLS
from tests.support.transports import Refusal, rest

LIMITS = TOOLS[REPORT].definition["limits"]
SQL = "SELECT sum(x) FROM t"
CHECK = {"quote": "7", "sql": SQL}


def ask(server, question):
    tables = [{"name": "t", "csv": "x\n3\n4\n"}]
    request = {"report": "It is 7.", "question": {"checks": [CHECK], **question}, "tables": tables}
    return rest(server, REPORT, request)


@pytest.mark.parametrize(
    ("limit", "question"),
    [
        ("max_checks", lambda n: {"checks": [CHECK] * n}),
        ("max_views", lambda n: {"views": [{"name": f"v{i}", "sql": SQL} for i in range(n)]}),
        ("max_sql_bytes", lambda n: {"checks": [{**CHECK, "sql": SQL.ljust(n)}]}),
    ],
)
def test_size(server, limit, question):
    assert ask(server, question(LIMITS[limit]))["valid"]
    past = ask(server, question(LIMITS[limit] + 1))
    said = past.message if isinstance(past, Refusal) else past["blocks"][0]["refusal"]
    assert str(LIMITS[limit]) in said.replace(",", "")
