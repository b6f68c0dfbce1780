"""Every way in, each as a function from a server, a tool's id and a request to an Outcome.

A request is JSON, or bytes to send as they are. Each function also asserts what its own transport
promises, such as the HTTP status or the exit code.
"""

import http.client
import json
import subprocess
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import grpc
from tablecheck.v1 import service_pb2_grpc

from tests.support import messages
from tests.support.outcomes import Outcome, Refusal, from_envelope, from_rpc_error
from tests.support.programs import CLIENT, TIMEOUT_SECONDS, run
from tests.support.server import Server
from tests.support.tools import AUDIT, TOOLS, Json

type Request = Json | bytes
type Transport = Callable[[Server, str, Request], Outcome]

_HTTP_STATUS_BY_CODE = {3: 400, 4: 408, 5: 404, 8: 429, 12: 405, 16: 401}
_HTTP_STATUS_BY_CAUSE = {"input_too_large": 413, "unsupported_encoding": 415}


def encode(request: Request) -> bytes:
    """A request as compact JSON, which is also how the size of a typed request is counted."""
    if isinstance(request, bytes):
        return request
    return json.dumps(request, ensure_ascii=False, separators=(",", ":")).encode()


@dataclass(frozen=True)
class HttpResponse:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    def outcome(self) -> Outcome:
        assert self.headers.get_content_type() == "application/json"
        if self.status == 200:
            return json.loads(self.body.decode())
        refusal = from_envelope(json.loads(self.body.decode()))
        assert self.status == _HTTP_STATUS_BY_CAUSE.get(
            refusal.cause, _HTTP_STATUS_BY_CODE[refusal.code]
        )
        return refusal


def http_call(
    server: Server,
    method: str,
    path: str,
    body: Any = None,
    headers: Mapping[str, str] | None = None,
) -> HttpResponse:
    """One plain HTTP call on a new connection. A `body` that is an iterator is sent in chunks."""
    connection = http.client.HTTPConnection(server.http_address, timeout=TIMEOUT_SECONDS)
    with closing(connection):
        connection.request(method, path, body, dict(headers or {}))
        response = connection.getresponse()
        return HttpResponse(response.status, response.headers, response.read())


def grpc_call(server: Server, tool_id: str, message: Any) -> Outcome:
    """Sends a request message. The reply must come in the same form, typed or `json`."""
    stub = service_pb2_grpc.TableCheckServiceStub(server.channel)
    try:
        reply = getattr(stub, TOOLS[tool_id].method.name)(message, timeout=TIMEOUT_SECONDS)
    except grpc.RpcError as error:
        return from_rpc_error(error)
    if not message.HasField("json"):
        assert not reply.HasField("json")
        return messages.to_json(reply)
    assert [field.name for field, _ in reply.ListFields()] == ["json"]
    assert reply.json.content_type == "application/json"
    return json.loads(reply.json.data.decode())


def command_outcome(result: subprocess.CompletedProcess[bytes]) -> Outcome:
    """Reads what `tablecheck run` printed: one line on one stream, with the exit code to match."""
    assert result.returncode in (0, 1, 2), result.stderr.decode(errors="replace")
    if result.returncode == 2:
        assert result.stdout == b""
        return from_envelope(_one_line(result.stderr))
    assert result.stderr == b""
    reply = _one_line(result.stdout)
    assert reply["valid"] is (result.returncode == 0)
    return reply


def _one_line(output: bytes) -> Json:
    assert output.endswith(b"\n") and output.count(b"\n") == 1, output[:2000]
    return json.loads(output.decode())


def rest(server: Server, tool_id: str, request: Request) -> Outcome:
    headers = {"Content-Type": "application/json"}
    return http_call(server, "POST", TOOLS[tool_id].url, encode(request), headers).outcome()


def grpc_typed(server: Server, tool_id: str, request: Request) -> Outcome:
    assert not isinstance(request, bytes), "raw bytes have no typed form"
    return grpc_call(server, tool_id, messages.to_message(tool_id, request))


def grpc_json(server: Server, tool_id: str, request: Request) -> Outcome:
    message = messages.new_request(tool_id)
    message.json.data = encode(request)
    return grpc_call(server, tool_id, message)


def command_local(server: Server | None, tool_id: str, request: Request) -> Outcome:
    """Checks in process. It takes a server only to be interchangeable with the others."""
    return command_outcome(run(CLIENT, "run", tool_id, "-", stdin=encode(request)))


def command_remote(server: Server, tool_id: str, request: Request) -> Outcome:
    arguments = ["run", tool_id, "-", "--server", server.grpc_address]
    return command_outcome(run(CLIENT, *arguments, stdin=encode(request)))


def command_batch(server: Server | None, calls: Sequence[tuple[str, Request]]) -> list[Outcome]:
    """Many requests through one `tablecheck run --batch`: on `server`, or else in process.

    Each must be one line of JSON.
    """
    lines = b"".join(
        b'{"id":%d,"tool":"%s","input":%s}\n' % (index, tool_id.encode(), encode(request))
        for index, (tool_id, request) in enumerate(calls)
    )
    flags = ["--server", server.grpc_address] if server else []
    process = run(CLIENT, "run", "--batch", "-", *flags, stdin=lines)
    assert process.returncode in (0, 1, 2), process.stderr.decode(errors="replace")
    results = [json.loads(line) for line in process.stdout.splitlines()]
    assert [result["id"] for result in results] == list(range(len(calls)))
    return [r["output"] if "output" in r else from_envelope(r["error"]) for r in results]


# Kept apart from the rest: under a sanitizer, starting a process costs more than a hundred calls.
COMMANDS: list[Transport] = [command_local, command_remote]
JSON_TRANSPORTS: list[Transport] = [rest, grpc_json]
TRANSPORTS: list[Transport] = [*JSON_TRANSPORTS, grpc_typed]


def _audit_differs_when_typed(request: Json) -> bool:
    """A message cannot leave a table out, only empty, and its fractions are binary floats."""
    match request:
        case {"question": {"group_by": [_, *_]}}:
            tables = [("rows", "csv"), ("claimed_rows", "claimed_csv")]
        case _:
            tables = [("rows", "csv")]
    if any(request.keys().isdisjoint(fields) for fields in tables):
        return True
    rows = request.get("rows", []) + request.get("claimed_rows", [])
    return any(isinstance(c, float) and not c.is_integer() for row in rows for c in row.values())


def transports_for(tool_id: str, request: Request) -> list[Transport]:
    """Those that can express `request`."""
    if isinstance(request, bytes):
        return JSON_TRANSPORTS
    try:
        messages.to_message(tool_id, request)
    except messages.Inexpressible:
        return JSON_TRANSPORTS
    if tool_id == AUDIT and _audit_differs_when_typed(request):
        return JSON_TRANSPORTS
    return TRANSPORTS


def through_all(
    server: Server, tool_id: str, request: Request, also: Sequence[Transport] = ()
) -> Outcome:
    """The outcome on each of the server's transports that can express `request`, and on `also`.

    They must agree to the letter.
    """
    first, *others = [*transports_for(tool_id, request), *also]
    outcome = first(server, tool_id, request)
    for transport in others:
        other = transport(server, tool_id, request)
        assert _exact(other) == _exact(outcome), f"{transport.__name__} against {first.__name__}"
    return outcome


def _exact(outcome: Outcome) -> list[str]:
    # A list, because pytest takes minutes to show how two megabyte strings differ.
    text = json.dumps(vars(outcome) if isinstance(outcome, Refusal) else outcome, sort_keys=True)
    return [text[start : start + 500] for start in range(0, len(text), 500)]
