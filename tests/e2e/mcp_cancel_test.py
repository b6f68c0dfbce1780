"""A long check over MCP tells its progress, holds up nothing, and can be cancelled."""

import json

import pytest

from tests.server.costly import ENDLESS, TABLE
from tests.support.mcp import META, Session
from tests.support.tools import AUDIT, QUERY

COUNT = {"paths": ["t.csv"], "question": {"claims": ["count(*) = 2000"]}}


def start(session, call_id, sql=ENDLESS["powers"], **meta):
    arguments = {"tables": [{"path": "t.csv"}], "question": {"sql": sql, "values": ["1"]}}
    params = {"_meta": META | meta, "name": QUERY, "arguments": arguments}
    session.send({"jsonrpc": "2.0", "id": call_id, "method": "tools/call", "params": params})


def cancel(session, call_id):
    session.send(
        {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": call_id}}
    )


@pytest.fixture
def session(tmp_path):
    """It can end only once all work has stopped, and must have nothing more to say then."""
    (tmp_path / "t.csv").write_text(TABLE)
    with Session(cwd=tmp_path) as running:
        yield running


def test_later_requests_are_answered_and_cancelled_ones_are_not(session):
    start(session, "long")
    assert session.call(AUDIT, COUNT)["valid"] is True
    # More than can work at once.
    for number in range(100, 112):
        start(session, number)
    assert "tools" in session.request("tools/list")["result"]
    for call_id in ["absent", 1, *range(100, 112)]:
        cancel(session, call_id)
    session.send(
        b'{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":"lon\\u0067"}}'
    )
    assert session.call(AUDIT, COUNT)["valid"] is True


def test_progress_rises_until_the_call_is_cancelled(session):
    start(session, "long", progressToken="p")
    told = [json.loads(session.receive_line()) for _ in range(3)]
    assert {(each["method"], each["params"]["progressToken"]) for each in told} == {
        ("notifications/progress", "p")
    }
    amounts = [each["params"]["progress"] for each in told]
    assert amounts == sorted(set(amounts))
    cancel(session, "long")
    start(session, "short", sql="SELECT 1")
    while "id" not in (message := json.loads(session.receive_line())):
        assert message["method"] == "notifications/progress"
    assert message["id"] == "short"
