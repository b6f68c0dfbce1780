"""Idle and slow peers are dropped, and work that nobody waits for stops."""

import gzip
import select
import threading
import time
from contextlib import suppress

import grpc
import pytest

from tests.server.observe import (
    IN_FLIGHT,
    await_in_flight,
    await_work,
    calls_series,
    logged,
    metrics,
)
from tests.server.peers import (
    BODY,
    HTTP2_PREFACE,
    REPLY,
    REQUEST,
    SLOW_FILTER,
    AuditStream,
    connect,
    post_header,
    read_response,
    read_until_closed,
    rpc_path,
    slow_audit,
    small_audit,
    start_call,
)
from tests.support.builders import verdict
from tests.support.outcomes import Refusal
from tests.support.programs import CLIENT, TIMEOUT_SECONDS, run
from tests.support.server import Server
from tests.support.tools import AGGREGATE, AUDIT
from tests.support.transports import command_outcome, grpc_typed, rest
from tests.support.waiting import eventually

DEADLINE_EXCEEDED = grpc.StatusCode.DEADLINE_EXCEEDED.value[0]
TOO_SLOW = Refusal(DEADLINE_EXCEEDED, "peer_too_slow", "")
BILLION_ROWS = gzip.compress(b"x\n") + gzip.compress(b"1\n" * 1_000_000) * 1000


@pytest.fixture(scope="module")
def hasty():
    """Has no patience with a slow peer, and so shows which timeout applies."""
    with Server("--peer-timeout", "1", "--idle-timeout", "1000") as server:
        yield server


def endless_audit(server, timeout=TIMEOUT_SECONDS):
    """All in one chunk, so that only the check itself can notice a cancellation."""
    stream = AuditStream(server.channel, "sum(x) = 0", timeout=timeout, where=SLOW_FILTER)
    stream.send(BILLION_ROWS)
    stream.end()  # A stream this short is checked only once it has ended.
    return stream


def test_peers_that_stop_halfway_are_dropped(hasty):
    call = post_header(len(BODY)) + BODY
    starts = [(hasty.http_address, call[:size]) for size in (0, 10, -1)]
    starts += [(hasty.grpc_address, HTTP2_PREFACE[:size]) for size in (0, 10)]
    peers = [connect(address) for address, _ in starts]
    for peer, (_, start) in zip(peers, starts, strict=True):
        peer.sendall(start)
    for peer in peers:
        with peer:
            assert b"valid" not in read_until_closed(peer)
    await_in_flight(hasty, 0)


def test_a_trickle_buys_no_time(hasty):
    with connect(hasty.http_address) as peer:
        peer.sendall(post_header(100_000))
        with suppress(ConnectionError):
            for _ in range(TIMEOUT_SECONDS * 10):
                if select.select([peer], [], [], 0.1)[0]:
                    break
                peer.sendall(b" ")
            else:
                pytest.fail("the connection is still open")
        assert read_until_closed(peer) == b""


def test_a_peer_that_takes_no_replies_is_dropped(hasty):
    requests = b"GET /openapi.json HTTP/1.1\r\nHost: test\r\n\r\n" * 1000
    with connect(hasty.http_address) as peer, pytest.raises(ConnectionError):
        for _ in range(10_000):
            peer.sendall(requests)


def test_a_grpc_call_whose_message_never_comes_is_ended(hasty):
    done = threading.Event()
    silence = iter(done.wait, True)
    call = hasty.channel.stream_unary(rpc_path(AGGREGATE)).future(silence)
    try:
        assert call.exception(TIMEOUT_SECONDS).code() == grpc.StatusCode.DEADLINE_EXCEEDED
    finally:
        call.cancel()
        done.set()


def test_a_pause_between_calls_or_chunks_is_not_slowness(hasty):
    with AuditStream(hasty.channel, "sum(x) = 1") as stream, connect(hasty.http_address) as peer:
        for pause_seconds in 1.5, 0:
            peer.sendall(post_header(len(BODY)) + BODY)
            assert read_response(peer).outcome() == REPLY
            time.sleep(pause_seconds)
        assert verdict(stream.finish(b"x\n1\n")) == "valid"


def test_idle_connections_and_streams_are_ended():
    with (
        Server("--idle-timeout", "1", "--peer-timeout", "1000") as server,
        connect(server.http_address) as to_http,
        connect(server.grpc_address) as to_grpc,
        AuditStream(server.channel, "sum(x) = 1") as silent,
        AuditStream(server.channel, "sum(x) = 1") as trickling,
    ):
        to_grpc.sendall(HTTP2_PREFACE)
        to_http.sendall(post_header(len(BODY)) + BODY)
        assert read_response(to_http).outcome() == REPLY
        while not trickling.call.done():
            trickling.send(b"x")
            time.sleep(0.1)
        assert [silent.outcome(), trickling.outcome()] == [TOO_SLOW] * 2
        assert read_until_closed(to_http) == b""
        assert b"idle" in read_until_closed(to_grpc)  # The reason in its GOAWAY frame.


def test_a_long_audit_starves_nobody_and_stops_when_cancelled():
    with Server("--threads", "1", "--max-calls", "1", "--max-streams", "1") as server:
        with endless_audit(server) as stream:
            await_work(server)
            for transport in rest, grpc_typed:
                assert transport(server, AGGREGATE, REQUEST) == REPLY
                assert verdict(transport(server, AUDIT, slow_audit(2_000))) == "valid"
            assert not stream.call.done()
        assert logged(server, 5)[-1]["outcome"] == "cancelled"
        await_in_flight(server, 0)
        assert verdict(small_audit(server.channel)) == "valid"


def test_a_deadline_stops_an_audit():
    with Server() as server:
        assert grpc_typed(server, AGGREGATE, REQUEST) == REPLY  # Connecting takes none of the time.
        with endless_audit(server, timeout=1) as stream:
            assert stream.outcome().code == DEADLINE_EXCEEDED
            assert logged(server, 2)[-1]["outcome"] == "cancelled"


def test_the_commands_timeout_is_a_deadline(server):
    arguments = ["audit", "-", "--format", "csv", "--claim", "sum(x) = 0", "--json"]
    arguments += ["--where", SLOW_FILTER, "--server", server.grpc_address, "--timeout", "0.3"]
    assert command_outcome(run(CLIENT, *arguments, stdin=BILLION_ROWS)).code == DEADLINE_EXCEEDED
    await_in_flight(server, 0)


def test_cancelled_calls_leave_the_queue_unchecked():
    request = slow_audit(50_000)
    with Server("--threads", "1") as server:
        calls = [start_call(server.channel, AUDIT, request) for _ in range(100)]
        eventually(lambda: metrics(server)[IN_FLIGHT] >= 50)
        for call in calls:
            call.cancel()
        await_in_flight(server, 0)
        # A call that had been checked would count as held, even with nobody left to tell.
        assert metrics(server)[calls_series(AUDIT, "cancelled")] >= 10
