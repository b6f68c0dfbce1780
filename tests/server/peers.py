"""Clients that a test moves a step at a time, so that it can leave a call half made."""

import http.client
import queue
import socket
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Self

import grpc
from tablecheck.v1 import audit_pb2, service_pb2_grpc

from tests.support import builders, messages
from tests.support.outcomes import Outcome, Refusal, from_rpc_error
from tests.support.programs import TIMEOUT_SECONDS
from tests.support.tools import AGGREGATE, SERVICE, TOOLS, Json
from tests.support.transports import HttpResponse, encode

type Metadata = Sequence[tuple[str, str]]

URL = TOOLS[AGGREGATE].url
REQUEST = TOOLS[AGGREGATE].definition["examples"][0]["input"]
REPLY = TOOLS[AGGREGATE].definition["examples"][0]["output"]
BODY = encode(REQUEST)
BUSY = Refusal(grpc.StatusCode.RESOURCE_EXHAUSTED.value[0], "server_busy", "")
MIB = 1 << 20
SLOW_FILTER = " OR ".join(f"x = {value}" for value in range(200))

# Longer than any test may take, so that no timeout can be what lets a test pass.
PATIENT = ["--peer-timeout", "1000", "--idle-timeout", "1000"]

# What a gRPC client says first: HTTP/2's greeting and an empty SETTINGS frame.
HTTP2_PREFACE = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + b"\0\0\0\4\0\0\0\0\0"


def slow_audit(rows: int = 20_000) -> Json:
    """A true claim that costs far more to check than to send: 200 comparisons for each row."""
    return builders.audit("x\n" + "1\n" * rows, claims=[f"sum(x) = {rows}"], where=SLOW_FILTER)


def connect(address: str) -> socket.socket:
    host, _, port = address.rpartition(":")
    return socket.create_connection((host, int(port)), TIMEOUT_SECONDS)


def post_header(length: int | None, *lines: str, url: str = URL) -> bytes:
    """The start of a call whose body has this length, or else comes in chunks."""
    framing = "Transfer-Encoding: chunked" if length is None else f"Content-Length: {length}"
    return "\r\n".join([f"POST {url} HTTP/1.1", "Host: test", framing, *lines, "", ""]).encode()


def read_response(peer: socket.socket) -> HttpResponse:
    with http.client.HTTPResponse(peer) as response:
        response.begin()
        return HttpResponse(response.status, response.headers, response.read())


def read_until_closed(peer: socket.socket) -> bytes:
    received = b""
    with suppress(ConnectionResetError):
        while data := peer.recv(1 << 16):
            received += data
    return received


def new_channel(address: str, credentials: grpc.ChannelCredentials | None = None) -> grpc.Channel:
    """A channel with a connection of its own; gRPC would otherwise share one."""
    options = [("grpc.use_local_subchannel_pool", 1), ("grpc.enable_http_proxy", 0)]
    if credentials is None:
        return grpc.insecure_channel(address, options)
    return grpc.secure_channel(address, credentials, options)


def rpc_path(tool_id: str) -> str:
    return f"/{SERVICE.full_name}/{TOOLS[tool_id].method.name}"


def start_call(
    channel: grpc.Channel,
    tool_id: str = AGGREGATE,
    request: Json = REQUEST,
    metadata: Metadata = (),
    timeout: float = TIMEOUT_SECONDS,
) -> grpc.Future:
    method = getattr(service_pb2_grpc.TableCheckServiceStub(channel), TOOLS[tool_id].method.name)
    return method.future(messages.to_message(tool_id, request), timeout, metadata)


def outcome_of(call: grpc.Future) -> Outcome:
    try:
        return messages.to_json(call.result())
    except grpc.RpcError as error:
        return from_rpc_error(error)


class AuditStream:
    """A StreamAudit call that has sent its question and begun a CSV file."""

    def __init__(
        self,
        channel: grpc.Channel,
        claim: str,
        metadata: Metadata = (),
        timeout: float = TIMEOUT_SECONDS,
        **question: Any,
    ) -> None:
        self._outbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._byte_count = 0
        method = service_pb2_grpc.TableCheckServiceStub(channel).StreamAudit
        self.call = method.future(iter(self._outbox.get, None), timeout, metadata)
        self._put(question={"claims": [claim], **question})
        self._put(file={"format": audit_pb2.TABLE_FORMAT_CSV})

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.call.cancel()
        self._outbox.put(None)

    def send(self, chunk: bytes) -> None:
        self._byte_count += len(chunk)
        self._put(chunk=chunk)

    def end(self) -> None:
        self._put(end={"byte_count": self._byte_count})
        self._outbox.put(None)

    def finish(self, last_chunk: bytes = b"") -> Outcome:
        self.send(last_chunk)
        self.end()
        return self.outcome()

    def outcome(self) -> Outcome:
        """Waits for the call to end, without sending anything more."""
        outcome = outcome_of(self.call)
        return outcome if isinstance(outcome, Refusal) else outcome["result"]

    def _put(self, **part: Any) -> None:
        self._outbox.put(audit_pb2.StreamAuditRequest(**part))


def small_audit(channel: grpc.Channel, metadata: Metadata = ()) -> Outcome:
    """Streams a table of two rows, with a true claim."""
    with AuditStream(channel, "sum(x) = 3", metadata) as stream:
        return stream.finish(b"x\n1\n2\n")
