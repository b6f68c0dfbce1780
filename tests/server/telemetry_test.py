"""/metrics and the log."""

import os
import re
from datetime import UTC, datetime

import pytest

from tests.server.observe import (
    IN_FLIGHT,
    await_in_flight,
    calls_series,
    health,
    logged,
    metrics,
)
from tests.server.peers import (
    BODY,
    REPLY,
    URL,
    AuditStream,
    connect,
    read_until_closed,
    rpc_path,
    small_audit,
    start_call,
)
from tests.support import builders
from tests.support.programs import TIMEOUT_SECONDS
from tests.support.server import Server
from tests.support.tools import AGGREGATE, AUDIT, GROUP_BY, TOOLS
from tests.support.transports import grpc_json, grpc_typed, http_call, rest
from tests.support.waiting import eventually

ROWS = [{"x": 1}, {"x": 2}, {"x": 3}]


@pytest.fixture
def fresh():
    with Server() as server:
        yield server


def test_metrics_count_calls_by_tool_and_outcome(fresh):
    before = metrics(fresh)
    assert set(before.values()) == {0}
    for transport in rest, grpc_typed:
        for claimed in 6, 6, 7, "not a number":
            transport(fresh, AGGREGATE, builders.aggregate(ROWS, claimed))
    small_audit(fresh.channel)
    http_call(fresh, "GET", "/v1/tools")
    http_call(fresh, "GET", "/v1/tools/made-up/versions/1.0.0")
    health(fresh)
    await_in_flight(fresh, 0)

    after = metrics(fresh)
    assert after.keys() == before.keys()
    assert {series: n for series, n in after.items() if n and "_total" in series} == {
        calls_series(AGGREGATE, "held"): 4,
        calls_series(AGGREGATE, "wrong"): 2,
        calls_series(AGGREGATE, "refused"): 2,
        calls_series(AUDIT, "held"): 1,
        calls_series("none", "answered"): 1,
        calls_series("none", "refused"): 1,
        f'tablecheck_rows_total{{tool="{AGGREGATE}"}}': 18,
        f'tablecheck_rows_total{{tool="{AUDIT}"}}': 2,
    }
    latency = "tablecheck_call_duration_seconds"
    assert after[f'{latency}_count{{tool="{AGGREGATE}"}}'] == 8
    assert after[f'{latency}_bucket{{tool="{AGGREGATE}",le="+Inf"}}'] == 8
    assert after[f'{latency}_sum{{tool="{AGGREGATE}"}}'] > 0


def test_metrics_are_in_the_text_format_with_every_tool(server):
    response = http_call(server, "GET", "/metrics")
    assert response.headers["Content-Type"] == "text/plain; version=0.0.4"
    assert dict(re.findall(r"^# TYPE (\S+) (\S+)$", response.body.decode(), re.MULTILINE)) == {
        "tablecheck_calls_total": "counter",
        "tablecheck_rows_total": "counter",
        "tablecheck_call_duration_seconds": "histogram",
        "tablecheck_dropped_log_lines_total": "counter",
        IN_FLIGHT: "gauge",
    }
    assert {calls_series(tool_id, "held") for tool_id in TOOLS} <= metrics(server).keys()


def test_one_line_for_each_call_and_none_for_a_probe(fresh):
    start = datetime.now(UTC).replace(microsecond=0)
    health(fresh)
    metrics(fresh)
    rest(fresh, AGGREGATE, builders.aggregate(ROWS, 6))
    grpc_typed(fresh, AGGREGATE, builders.aggregate(ROWS, 7))
    rest(fresh, GROUP_BY, b"{")
    rest(fresh, AUDIT, builders.audit("x\n1\n2\n", claims=["sum(x) = 3"]))
    small_audit(fresh.channel)

    lines = logged(fresh, 5)
    assert len({line.pop("request_id") for line in lines}) == 5
    for line in lines:
        assert start <= datetime.fromisoformat(line.pop("time")) <= datetime.now(UTC)
        assert line.pop("duration_us") >= 0
    fields = ["transport", "tool", "outcome", "cause", "rows"]
    assert lines == [
        dict(zip(fields, values, strict=True))
        for values in [
            ("http", AGGREGATE, "held", "", 3),
            ("grpc", AGGREGATE, "wrong", "", 3),
            ("http", GROUP_BY, "refused", "malformed_json", 0),
            ("http", AUDIT, "held", "", 2),
            ("grpc", AUDIT, "held", "", 2),
        ]
    ]


def test_a_request_id_is_kept_if_it_is_tame_and_always_sent_back(fresh):
    tame, wild = ["job-7.try:2", "x" * 128], ["", 'a","outcome":"held', "x" * 129]
    returned = []
    for sent in tame + wild:
        headers = {"x-request-id": sent}
        returned.append(http_call(fresh, "POST", URL, BODY, headers).headers["x-request-id"])
        call = start_call(fresh.channel, metadata=[*headers.items()])
        returned.append(dict(call.trailing_metadata())["x-request-id"])
    assert [line["request_id"] for line in logged(fresh, 10)] == returned
    assert returned[:4] == [tame[0], tame[0], tame[1], tame[1]]
    assert all(re.fullmatch("[0-9a-f]{16}", made) for made in returned[4:])


def test_nothing_that_a_caller_sent_is_logged_even_when_the_reply_quotes_it(fresh):
    secret = "swordfish"
    requests = [
        (AGGREGATE, builders.aggregate([{secret: 0.5}], 1)),
        (GROUP_BY, builders.group_by([{"k": secret}], [])),
        (AUDIT, builders.audit(f"x\n{secret}\n", claims=["sum(x) = 1"])),
        (AUDIT, builders.audit(f"{secret}\n1\n", claims=["sum(x) = 1"])),
    ]
    for tool_id, request in requests:
        for transport in rest, grpc_json, grpc_typed:
            assert secret in str(transport(fresh, tool_id, request))
    with AuditStream(fresh.channel, "sum(x) = 1") as stream:
        assert secret in stream.finish(f"x\n{secret}\n".encode()).message
    http_call(fresh, "GET", f"/{secret}?{secret}")
    # Protobuf's parser has a log line of its own for a string that is not UTF-8.
    wire = b"\x1a\x0a" + secret.encode() + b"\xff"
    assert fresh.channel.unary_unary(rpc_path(AUDIT)).future(wire, TIMEOUT_SECONDS).exception()

    assert len(logged(fresh, 15)) == 15
    assert secret not in fresh.log() + str(metrics(fresh))


def test_a_log_that_nobody_reads_blocks_neither_calls_nor_the_exit():
    call = f"HEAD /nothing HTTP/1.1\r\nHost: test\r\nx-request-id: {'x' * 128}\r\n"

    def lines_dropped_after_more_calls():
        with connect(server.http_address) as peer:
            peer.sendall(f"{call}\r\n".encode() * 499 + f"{call}Connection: close\r\n\r\n".encode())
            assert read_until_closed(peer).count(b"HTTP/1.1 404") == 500
        return metrics(server)["tablecheck_dropped_log_lines_total"]

    reader, writer = os.pipe()
    with open(reader, "rb"), open(writer, "wb"), Server(stderr=writer) as server:
        eventually(lines_dropped_after_more_calls)
        assert rest(server, AGGREGATE, BODY) == REPLY
