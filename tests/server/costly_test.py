"""Costly work has a bound, stops when nobody wants it, and leaves room for other calls.

How quickly it stops is measured by tests/soak/stopping.py.
"""

import os
import signal
import socket
from contextlib import ExitStack
from pathlib import Path

import grpc
import pytest
from grpc_reflection.v1alpha import reflection_pb2, reflection_pb2_grpc

from tests.server.costly import ENDLESS, TABLE, WIDE_AUDIT, inline, start_stream
from tests.server.observe import SERVING, await_in_flight, await_work, health, logged
from tests.server.peers import (
    BUSY,
    PATIENT,
    REPLY,
    REQUEST,
    SLOW_FILTER,
    AuditStream,
    connect,
    outcome_of,
    post_header,
    read_response,
    start_call,
)
from tests.support.programs import TIMEOUT_SECONDS
from tests.support.server import Expendable, Server
from tests.support.tools import AGGREGATE, AUDIT, QUERY, TOOLS
from tests.support.transports import encode, grpc_typed, rest
from tests.support.waiting import eventually

JOIN = ENDLESS["join"]


@pytest.fixture(scope="module")
def patient():
    with Server("--max-seconds", "100000", *PATIENT) as running:
        yield running


def post(server: Server, tool_id: str, request) -> socket.socket:
    peer, body = connect(server.http_address), encode(request)
    peer.sendall(post_header(len(body), url=TOOLS[tool_id].url) + body)
    return peer


@pytest.mark.parametrize("operator", ENDLESS)
def test_a_cancelled_stream_stops(patient, operator):
    call = start_stream(patient.channel, ENDLESS[operator])
    await_work(patient)
    assert call.cancel()
    await_in_flight(patient, 0)


@pytest.mark.parametrize("way", ["deadline", "cancel", "closed connection"])
def test_an_inline_call_stops_before_its_time_is_up(way):
    with Server() as server:
        if way == "closed connection":
            with post(server, QUERY, inline(JOIN)):
                await_work(server)
        else:
            call = start_call(
                server.channel,
                QUERY,
                inline(JOIN),
                timeout=1 if way == "deadline" else TIMEOUT_SECONDS,
            )
            await_in_flight(server, 1)
            if way == "cancel":
                call.cancel()
        assert logged(server, 1)[0]["outcome"] == "cancelled"


def test_a_peer_that_has_only_finished_sending_gets_its_reply(patient):
    with post(patient, AUDIT, WIDE_AUDIT) as peer:
        peer.shutdown(socket.SHUT_WR)
        assert read_response(peer).status == 200


def test_every_call_has_a_limit_on_working_time():
    with Server("--max-seconds", "1") as server:
        assert "more than 5 s of working time" in rest(server, QUERY, inline(JOIN)).message
        assert "more than 1 s" in outcome_of(start_stream(server.channel, JOIN)).message
        with AuditStream(server.channel, "count(*) = 1", where=SLOW_FILTER) as stream:
            stream.send(b"x\n")
            for _ in range(100):
                stream.send(b"1e999\n" * 100_000)
            assert "more than 1 s" in stream.finish().message


def test_costly_callers_leave_room_and_workers_for_the_strict_tools():
    with Server("--threads", "1", "--max-calls", "8") as server:
        calls = [start_call(server.channel, QUERY, inline(JOIN)) for _ in range(9)]
        eventually(lambda: sum(call.done() for call in calls) >= 3)
        assert [outcome_of(call) for call in calls if call.done()][:3] == [BUSY] * 3
        large = encode(REQUEST).ljust(100_000)
        assert [rest(server, AGGREGATE, large), grpc_typed(server, AGGREGATE, REQUEST)] == [
            REPLY
        ] * 2
        assert health(server) == SERVING
        assert not all(call.done() for call in calls)
        for call in calls:
            call.cancel()
        await_in_flight(server, 0)
        assert [line["outcome"] for line in logged(server, 11)].count("cancelled") >= 5


def test_the_end_of_the_grace_stops_all_work():
    with (
        Server("--shutdown-grace", "0", "--max-seconds", "100000", *PATIENT) as server,
        ExitStack() as stack,
    ):
        calls = [
            start_stream(server.channel, JOIN),
            start_call(server.channel, QUERY, inline(JOIN)),
        ]
        stack.enter_context(post(server, QUERY, inline(JOIN)))
        stack.enter_context(AuditStream(server.channel, "count(*) = 1"))
        await_in_flight(server, 4)
        os.kill(server.pid, signal.SIGTERM)
        assert server.wait() == 0
        assert all(isinstance(call.exception(), grpc.RpcError) for call in calls)
        assert {line["outcome"] for line in logged(server, 4)} == {"cancelled"}


def test_temporary_files_have_no_name_and_end_with_their_call(tmp_path):
    def copies(server: Server) -> int:
        links = [os.path.realpath(link) for link in Path(f"/proc/{server.pid}/fd").iterdir()]
        return sum(link.startswith(str(tmp_path)) for link in links)

    too_long_to_hold = TABLE.encode().ljust(17 << 20, b"\n")
    with Expendable(env={"TMPDIR": str(tmp_path)}) as server:
        call = start_stream(server.channel, JOIN, data=too_long_to_hold)
        eventually(lambda: copies(server) == 1)
        call.cancel()
        eventually(lambda: copies(server) == 0)
        call = start_stream(server.channel, JOIN, data=too_long_to_hold)
        eventually(lambda: copies(server) == 1)
        os.kill(server.pid, signal.SIGKILL)
        server.wait()
    assert list(tmp_path.iterdir()) == []


def test_a_match_that_could_not_be_stopped_is_refused(patient):
    sql = "SELECT count(*) FROM t WHERE x = 1 AND repeat('ab', 400000 + x) ~ '(a|b)*a(a|b){200}c'"
    assert (
        "bytes of text"
        in rest(patient, QUERY, inline(sql.replace("FROM t", "FROM (SELECT 1 x) t"))).message
    )


def test_reflection_describes_every_service_that_it_lists(patient):
    def ask(**request):
        stub = reflection_pb2_grpc.ServerReflectionStub(patient.channel)
        requests = iter([reflection_pb2.ServerReflectionRequest(**request)])
        return next(stub.ServerReflectionInfo(requests, TIMEOUT_SECONDS))

    names = [service.name for service in ask(list_services="").list_services_response.service]
    assert "grpc.health.v1.Health" in names
    for name in names:
        assert ask(file_containing_symbol=name).file_descriptor_response.file_descriptor_proto, name
