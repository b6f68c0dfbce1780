"""Each limit turns the excess away, leaves health answering, and lets go afterwards."""

import json
import resource
import select
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import grpc
import pytest
from grpc_reflection.v1alpha import reflection_pb2, reflection_pb2_grpc

from tests.server.observe import (
    SERVING,
    await_in_flight,
    descriptors,
    health,
)
from tests.server.peers import (
    BODY,
    BUSY,
    HTTP2_PREFACE,
    MIB,
    PATIENT,
    REPLY,
    REQUEST,
    URL,
    AuditStream,
    connect,
    new_channel,
    outcome_of,
    post_header,
    read_response,
    rpc_path,
    slow_audit,
    small_audit,
    start_call,
)
from tests.support.builders import verdict
from tests.support.programs import TIMEOUT_SECONDS
from tests.support.server import Server
from tests.support.tools import AGGREGATE, AUDIT
from tests.support.transports import grpc_typed, http_call, rest
from tests.support.waiting import eventually


def test_calls():
    done = threading.Event()

    def keep_busy(server):
        while not done.is_set():
            outcome = grpc_typed(server, AUDIT, slow_audit())
            assert outcome == BUSY or verdict(outcome) == "valid"

    def refused_over_rest(server):
        response = http_call(server, "POST", URL, BODY)
        assert response.outcome() in (REPLY, BUSY)
        return response.status == 429 and response

    with Server("--max-calls", "1") as server, ThreadPoolExecutor() as pool:
        holder = pool.submit(keep_busy, server)
        try:
            assert eventually(lambda: refused_over_rest(server)).headers["Retry-After"] == "1"
            eventually(lambda: grpc_typed(server, AGGREGATE, REQUEST) == BUSY)
            assert [health(server) for _ in range(20)] == [SERVING] * 20
            assert verdict(small_audit(server.channel)) == "valid"
        finally:
            done.set()
        holder.result()
        # One caller never meets a limit of one, however quickly it calls again.
        for transport in [rest, grpc_typed] * 50:
            assert transport(server, AGGREGATE, REQUEST) == REPLY


def test_a_slow_sender_holds_no_slot():
    with Server("--max-calls", "1", *PATIENT) as server, connect(server.http_address) as slow:
        slow.sendall(post_header(len(BODY)) + BODY[:-1])
        await_in_flight(server, 1)
        assert rest(server, AGGREGATE, BODY) == REPLY
        slow.sendall(BODY[-1:])
        assert read_response(slow).outcome() == REPLY


def test_streams():
    with (
        Server("--max-streams", "2", *PATIENT) as server,
        AuditStream(server.channel, "sum(x) = 1") as first,
        AuditStream(server.channel, "sum(x) = 1") as second,
    ):
        await_in_flight(server, 2)
        assert small_audit(server.channel) == BUSY
        assert health(server) == SERVING
        assert grpc_typed(server, AGGREGATE, REQUEST) == REPLY
        assert verdict(first.finish(b"x\n1\n")) == "valid"
        assert verdict(small_audit(server.channel)) == "valid"
        assert verdict(second.finish(b"x\n2\n")) == "wrong"


def test_http_connections():
    with Server("--max-connections", "2", *PATIENT) as server:
        with connect(server.http_address) as first, connect(server.http_address) as second:
            for peer in first, second:
                peer.sendall(post_header(len(BODY)) + BODY)
                assert read_response(peer).outcome() == REPLY
            refused = http_call(server, "POST", URL, BODY)
            assert (refused.outcome(), refused.headers["Connection"]) == (BUSY, "close")
            assert health(server) == SERVING
            assert http_call(server, "GET", "/metrics").status == 200
        eventually(lambda: rest(server, AGGREGATE, BODY) == REPLY)


def test_grpc_connections():
    def on_a_new_connection():
        with new_channel(server.grpc_address) as channel:
            return outcome_of(start_call(channel))

    with Server("--max-connections", "2", *PATIENT) as server:
        with new_channel(server.grpc_address) as second:
            for channel in server.channel, second:
                assert outcome_of(start_call(channel)) == REPLY
            # gRPC closes the socket before there is a call to refuse.
            assert on_a_new_connection().code == grpc.StatusCode.UNAVAILABLE.value[0]
            assert health(server) == SERVING
        eventually(lambda: on_a_new_connection() == REPLY)


def test_header_size(server):
    small, large = ({"x-padding": "x" * size} for size in (15 << 10, 16 << 10))
    assert http_call(server, "POST", URL, BODY, small).outcome() == REPLY
    refused = http_call(server, "POST", URL, BODY, large)
    assert refused.status == 431
    assert json.loads(refused.body)["details"][0]["metadata"]["cause"] == "limit_exceeded"
    assert outcome_of(start_call(server.channel, metadata=[*small.items()])) == REPLY
    assert outcome_of(start_call(server.channel, metadata=[*large.items()])).code == BUSY.code
    assert health(server) == SERVING


@pytest.mark.parametrize(
    "compression", [grpc.Compression.NoCompression, grpc.Compression.Gzip, grpc.Compression.Deflate]
)
def test_grpc_message_size(server, compression):
    def cause(path, size):
        call = server.channel.unary_unary(path)
        return outcome_of(call.future(bytes(size), TIMEOUT_SECONDS, compression=compression)).cause

    stream = rpc_path(AUDIT).replace("AuditTable", "StreamAudit")
    for path, past in (rpc_path(AGGREGATE), "input_too_large"), (stream, "limit_exceeded"):
        assert [cause(path, 8 * MIB), cause(path, 8 * MIB + 1)] == ["malformed_request", past]


def test_memory_for_http_bodies():
    large = BODY.ljust(MIB)
    with Server("--max-memory", "64MiB", *PATIENT) as server:
        with ExitStack() as stack:
            # A quarter of the memory holds sixteen of them.
            peers = [stack.enter_context(connect(server.http_address)) for _ in range(17)]
            for peer in peers:
                peer.sendall(post_header(MIB) + large[:-1])
            refused, _, _ = select.select(peers, [], [], TIMEOUT_SECONDS)
            assert read_response(refused[0]).outcome() == BUSY
            assert health(server) == SERVING
            assert rest(server, AGGREGATE, BODY) == REPLY
        await_in_flight(server, 0)
        for _ in range(17):
            assert rest(server, AGGREGATE, large) == REPLY


def test_memory_for_grpc_messages():
    # A megabyte, and slow enough to check that the calls pile up.
    request = slow_audit(20_000) | {"csv": "x,y\n" + f"1,{'y' * 47}\n" * 20_000}
    with Server("--max-memory", "64MiB", "--threads", "1", *PATIENT) as server:
        assert health(server) == SERVING
        with new_channel(server.grpc_address) as channel:
            calls = [start_call(channel, AUDIT, request) for _ in range(64)]
            assert health(server) == SERVING
            outcomes = [outcome_of(call) for call in calls]
        kinds = {verdict(o) if isinstance(o, dict) else o.code for o in outcomes}
        assert kinds - {"valid"} == {BUSY.code}
        assert health(server) == SERVING
        assert verdict(grpc_typed(server, AUDIT, request)) == "valid"


@pytest.mark.parametrize(("streams", "fits"), [("1", True), ("32", False)])
def test_streams_divide_their_memory(streams, fits):
    table = b"x\n" + b"".join(b"%040d\n" % value for value in range(50_000))
    with (
        Server("--max-memory", "64MiB", "--max-streams", streams) as server,
        AuditStream(server.channel, "count(distinct x) = 50000") as stream,
    ):
        outcome = stream.finish(table)
        assert verdict(outcome) == "valid" if fits else outcome.cause == "limit_exceeded"
        assert health(server) == SERVING


def test_reflection_cannot_take_a_thread_for_every_stream():
    done = threading.Event()

    def one_request_and_then_silence():
        yield reflection_pb2.ServerReflectionRequest(list_services="")
        done.wait()

    with Server() as server:
        method = reflection_pb2_grpc.ServerReflectionStub(server.channel).ServerReflectionInfo
        assert health(server) == SERVING
        calls = []
        try:
            with pytest.raises(grpc.RpcError) as raised:
                for _ in range(100):
                    calls.append(method(one_request_and_then_silence(), TIMEOUT_SECONDS))
                    next(calls[-1])
            assert raised.value.code() == grpc.StatusCode.RESOURCE_EXHAUSTED
            assert len(calls) <= 17
            assert health(server) == SERVING
            assert grpc_typed(server, AGGREGATE, REQUEST) == REPLY
        finally:
            done.set()


def test_a_thousand_stalled_connections_to_each_listener_delay_nobody():
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    call = post_header(len(BODY)) + BODY
    with Server("--threads", "1", *PATIENT) as server:
        before = descriptors(server)
        with ExitStack() as stack:
            for address, start in (server.http_address, call), (server.grpc_address, HTTP2_PREFACE):
                for index in range(1000):
                    stack.enter_context(connect(address)).sendall(start[: index % len(start)])
            eventually(lambda: descriptors(server) >= before + 2000)
            assert health(server) == SERVING
            for transport in rest, grpc_typed:
                assert transport(server, AGGREGATE, REQUEST) == REPLY
                assert verdict(transport(server, AUDIT, slow_audit(2_000))) == "valid"
            assert verdict(small_audit(server.channel)) == "valid"
        eventually(lambda: descriptors(server) < before + 20)
