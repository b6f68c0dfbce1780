"""The soak's callers. Each makes one call and says how it went, or raises if that was wrong."""

import http.client
import json
import select
import socket
import struct
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from enum import StrEnum
from random import Random

import grpc
from google.protobuf import message_factory

from tests.server.costly import ENDLESS, start_stream
from tests.server.peers import BUSY, AuditStream, connect, new_channel, post_header, rpc_path
from tests.soak.workload import Sample, StreamSample, summary
from tests.support import messages
from tests.support.outcomes import Outcome, assert_same, from_rpc_error
from tests.support.programs import TIMEOUT_SECONDS
from tests.support.server import Server
from tests.support.tools import TOOLS
from tests.support.transports import HttpResponse

# As if the file came over a network. It also leaves most of the CPU to the calls.
CHUNK_PAUSE_SECONDS = 0.03
MAX_PATIENCE_SECONDS = 0.2


class End(StrEnum):
    ANSWERED = "answered"
    SHED = "shed"
    VANISHED = "vanished"


def _judge(outcome: Outcome, expected: Outcome) -> End:
    if outcome == BUSY:
        return End.SHED
    if isinstance(expected, dict) and "computed" in expected:
        outcome = summary(outcome)
    try:
        assert_same(outcome, expected)
    except AssertionError:
        raise AssertionError(f"got {outcome!r:.500}, not {expected!r:.500}") from None
    return End.ANSWERED


def _give_up(call: grpc.Future) -> End:
    codes = grpc.StatusCode
    assert call.code() in (codes.DEADLINE_EXCEEDED, codes.RESOURCE_EXHAUSTED), call.exception()
    return End.VANISHED


def _reset(peer: socket.socket) -> None:
    peer.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    peer.close()


class Clients:
    """Use from any thread. Each thread keeps one HTTP connection alive."""

    def __init__(self, server: Server) -> None:
        self._server = server
        self._local = threading.local()
        self._connections: list[http.client.HTTPConnection] = []
        self._channels = [new_channel(server.grpc_address) for _ in range(4)]

    def close(self) -> None:
        for connection in *self._connections, *self._channels:
            connection.close()

    def rest_call(self, sample: Sample, _: Random) -> End:
        connection = self._connection()
        connection.request("POST", TOOLS[sample.tool_id].url, sample.body)
        response = connection.getresponse()
        outcome = HttpResponse(response.status, response.headers, response.read()).outcome()
        return _judge(outcome, sample.expected)

    def grpc_call(self, sample: Sample, random: Random) -> End:
        method = random.choice(self._channels).unary_unary(rpc_path(sample.tool_id))
        try:
            wire = method(sample.message, TIMEOUT_SECONDS)
        except grpc.RpcError as error:
            return _judge(from_rpc_error(error), sample.expected)
        reply_type = message_factory.GetMessageClass(TOOLS[sample.tool_id].method.output_type)
        reply = reply_type.FromString(wire)
        outcome = json.loads(reply.json.data) if reply.HasField("json") else messages.to_json(reply)
        return _judge(outcome, sample.expected)

    def stream_call(self, sample: StreamSample, random: Random) -> End:
        with AuditStream(random.choice(self._channels), sample.claim) as stream:
            for chunk in sample.chunks:
                time.sleep(CHUNK_PAUSE_SECONDS)
                if not stream.call.done():
                    stream.send(chunk)
            return _judge(stream.finish(), sample.expected)

    def vanishing_rest(self, sample: Sample, random: Random) -> End:
        """Resets the connection partway through the request, or just after it."""
        call = post_header(len(sample.body), url=TOOLS[sample.tool_id].url) + sample.body
        peer = connect(self._server.http_address)
        peer.sendall(call[: random.choice([len(call), random.randrange(len(call))])])
        _reset(peer)
        return End.VANISHED

    def vanishing_grpc(self, sample: Sample, random: Random) -> End:
        """Cancels the call, or loses the connection while sending it."""

        def start(channel: grpc.Channel) -> grpc.Future:
            method = channel.unary_unary(rpc_path(sample.tool_id))
            return method.future(sample.message, TIMEOUT_SECONDS)

        if random.random() < 0.5:
            self._cut_off(start, random.randrange(len(sample.message)))
        else:
            call = start(random.choice(self._channels))
            time.sleep(random.uniform(0, 0.02))
            call.cancel()
        return End.VANISHED

    def impatient_rest(self, sample: Sample, random: Random) -> End:
        """Closes the connection while an endless query runs or waits."""
        with connect(self._server.http_address) as peer:
            peer.sendall(post_header(len(sample.body), url=TOOLS[sample.tool_id].url) + sample.body)
            time.sleep(random.uniform(0, MAX_PATIENCE_SECONDS))
        return End.VANISHED

    def impatient_grpc(self, sample: Sample, random: Random) -> End:
        """Lets its deadline pass."""
        method = random.choice(self._channels).unary_unary(rpc_path(sample.tool_id))
        return _give_up(method.future(sample.message, random.uniform(0, MAX_PATIENCE_SECONDS)))

    def impatient_stream(self, _: StreamSample, random: Random) -> End:
        sql = random.choice(list(ENDLESS.values()))
        patience = random.uniform(0, 2 * MAX_PATIENCE_SECONDS)
        return _give_up(start_stream(random.choice(self._channels), sql, patience))

    def vanishing_stream(self, sample: StreamSample, random: Random) -> End:
        """Loses the connection partway through the file."""
        with ExitStack() as stack:

            def start(channel: grpc.Channel) -> grpc.Future:
                stream = stack.enter_context(AuditStream(channel, sample.claim))
                for chunk in sample.chunks:
                    stream.send(chunk)
                return stream.call

            self._cut_off(start, random.randrange(len(sample.chunks[0])) * 2)
        return End.VANISHED

    def _connection(self) -> http.client.HTTPConnection:
        if not hasattr(self._local, "connection"):
            address = self._server.http_address
            self._local.connection = http.client.HTTPConnection(address, timeout=TIMEOUT_SECONDS)
            self._connections.append(self._local.connection)
        connection = self._local.connection
        # Between calls, only a connection that the server closed as idle is readable.
        if connection.sock and select.select([connection.sock], [], [], 0)[0]:
            connection.close()
        return connection

    def _cut_off(self, start: Callable[[grpc.Channel], grpc.Future], byte_count: int) -> None:
        """Relays a call, and resets the connection after this many bytes.

        A gRPC client that is closed says goodbye first, which one that has crashed does not.
        """
        with (
            socket.create_server(("127.0.0.1", 0)) as relay,
            new_channel(f"127.0.0.1:{relay.getsockname()[1]}") as channel,
        ):
            relay.settimeout(TIMEOUT_SECONDS)
            call = start(channel)
            client, server = relay.accept()[0], connect(self._server.grpc_address)
            with client, suppress(ConnectionError):
                while byte_count > 0 and not call.done():
                    readable = select.select([client, server], [], [], 0.05)[0]
                    if server in readable:
                        client.sendall(server.recv(1 << 16))
                    if client in readable:
                        data = client.recv(min(byte_count, 1 << 16))
                        server.sendall(data)
                        byte_count -= len(data)
            _reset(server)
            call.cancel()
