"""What SIGTERM does. Leaving a Server's block also asserts that it exited with 0."""

import os
import signal

import grpc
import pytest

from tests.server.observe import (
    IN_FLIGHT,
    await_in_flight,
    grpc_health,
    health,
    logged,
    metrics,
)
from tests.server.peers import (
    BODY,
    HTTP2_PREFACE,
    PATIENT,
    REPLY,
    REQUEST,
    AuditStream,
    connect,
    outcome_of,
    post_header,
    read_response,
    read_until_closed,
    slow_audit,
    small_audit,
    start_call,
)
from tests.support.builders import verdict
from tests.support.outcomes import Refusal
from tests.support.server import Expendable, Server
from tests.support.tools import AGGREGATE, AUDIT, SERVICE, TOOLS
from tests.support.transports import encode, grpc_typed, http_call, rest
from tests.support.waiting import eventually

NO_SERVER = Refusal(grpc.StatusCode.UNAVAILABLE.value[0], "no_server", "")


def terminate(server):
    os.kill(server.pid, signal.SIGTERM)
    eventually(lambda: health(server) == ("NOT_SERVING", "NOT_SERVING"))


def admitted(server):
    """At most the number of calls that have begun, since the log is read first."""
    return len(logged(server, 0)) + metrics(server)[IN_FLIGHT]


def test_calls_in_flight_finish_and_new_ones_are_turned_away():
    with (
        Server("--shutdown-grace", "1000", *PATIENT) as server,
        connect(server.http_address) as upload,
        AuditStream(server.channel, "sum(x) = 3") as stream,
    ):
        upload.sendall(post_header(len(BODY)) + BODY[:-1])
        stream.send(b"x\n1\n")
        await_in_flight(server, 2)
        terminate(server)
        assert grpc_health(server.channel, SERVICE.full_name) == "NOT_SERVING"
        eventually(lambda: grpc_typed(server, AGGREGATE, REQUEST) == NO_SERVER)
        assert small_audit(server.channel) == NO_SERVER
        assert http_call(server, "POST", TOOLS[AGGREGATE].url, BODY).status == 503

        upload.sendall(BODY[-1:])
        response = read_response(upload)
        assert (response.outcome(), response.headers["Connection"]) == (REPLY, "close")
        assert verdict(stream.finish(b"2\n")) == "valid"
        assert server.wait() == 0
        assert [line["outcome"] for line in logged(server, 2)[-2:]] == ["held", "held"]


def test_queued_calls_finish():
    request = slow_audit()
    with Server("--threads", "1", "--shutdown-grace", "1000") as server:
        calls = [start_call(server.channel, AUDIT, request) for _ in range(5)]
        eventually(lambda: admitted(server) >= 5)
        os.kill(server.pid, signal.SIGTERM)
        assert [verdict(outcome_of(call)) for call in calls] == ["valid"] * 5


def test_calls_are_still_taken_during_the_drain_delay():
    with Expendable("--drain-delay", "1000") as server:
        terminate(server)
        assert [call(server, AGGREGATE, REQUEST) for call in (rest, grpc_typed)] == [REPLY] * 2


def test_calls_that_outlast_the_grace_get_no_verdict():
    with (
        Server("--shutdown-grace", "0", *PATIENT) as server,
        connect(server.http_address) as upload,
        AuditStream(server.channel, "sum(x) = 1") as stream,
    ):
        upload.sendall(post_header(len(BODY)) + BODY[:-1])
        stream.send(b"x\n1\n")
        await_in_flight(server, 2)
        os.kill(server.pid, signal.SIGTERM)
        assert server.wait() == 0
        assert isinstance(stream.outcome(), Refusal)
        assert read_until_closed(upload) == b""
        assert [line["outcome"] for line in logged(server, 2)] == ["cancelled"] * 2


def test_exit_is_clean_with_checks_still_queued():
    body = encode(slow_audit())
    with Server("--threads", "1", "--shutdown-grace", "0") as server:
        peers = [connect(server.http_address) for _ in range(5)]
        for peer in peers:
            peer.sendall(post_header(len(body), url=TOOLS[AUDIT].url) + body)
        eventually(lambda: admitted(server) >= 5)
        os.kill(server.pid, signal.SIGTERM)
        assert server.wait() == 0
        assert len(logged(server, 5)) == 5
        for peer in peers:
            peer.close()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT], ids=lambda s: s.name)
def test_idle_connections_do_not_hold_the_server(number):
    with (
        Server("--shutdown-grace", "1000", *PATIENT) as server,
        connect(server.http_address) as to_http,
        connect(server.grpc_address) as to_grpc,
    ):
        to_grpc.sendall(HTTP2_PREFACE)
        to_http.sendall(post_header(len(BODY)) + BODY)
        assert read_response(to_http).outcome() == REPLY
        os.kill(server.pid, number)
        assert server.wait() == 0
