"""What is peculiar to each way in: gRPC, REST and the command line."""

import http.client
import json
import math
import os
import re
import signal
import socket
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from tests.support.cases import CASES
from tests.support.messages import new_request, to_message
from tests.support.outcomes import (
    NOT_FOUND,
    UNIMPLEMENTED,
    Refusal,
    assert_same,
    from_rpc_error,
    invalid,
)
from tests.support.programs import CLIENT, SERVER, TIMEOUT_SECONDS, run
from tests.support.server import Server
from tests.support.tools import AGGREGATE, GROUP_BY, SEMI_JOIN, SERVICE, TOOLS
from tests.support.transports import command_outcome, encode, grpc_call, grpc_json, http_call, rest

URL = TOOLS[AGGREGATE].url
TRUE_CLAIM, FALSE_CLAIM = TOOLS[AGGREGATE].definition["examples"][:2]
BODY = encode(TRUE_CLAIM["input"])
UNKNOWN_FIELD = b"\x98\x06\x01"  # Field number 99, with the value 1.

each_tool = pytest.mark.parametrize("tool_id", TOOLS)


def example_message(tool_id: str) -> Any:
    return to_message(tool_id, TOOLS[tool_id].example)


def grpcurl(server: Server, *arguments: str, data: str | None = None) -> str:
    flags = ["-plaintext"] + (["-d", data] if data else [])
    result = run(os.environ["GRPCURL"], *flags, server.grpc_address, *arguments)
    assert result.returncode == 0, result.stderr
    return result.stdout.decode()


# gRPC


@pytest.mark.parametrize("service", ["", SERVICE.full_name])
def test_grpc_health(server: Server, service: str) -> None:
    request = health_pb2.HealthCheckRequest(service=service)
    reply = health_pb2_grpc.HealthStub(server.channel).Check(request, timeout=TIMEOUT_SECONDS)
    assert reply.status == health_pb2.HealthCheckResponse.SERVING


def test_grpcurl_lists_the_methods_by_reflection(server: Server) -> None:
    assert SERVICE.full_name in grpcurl(server, "list").split()
    methods = grpcurl(server, "list", SERVICE.full_name).split()
    assert set(methods) == {method.full_name for method in SERVICE.methods}


def test_grpcurl_calls_with_no_proto_files(server: Server) -> None:
    claim = {"function": "AGGREGATE_FUNCTION_SUM", "column": "x", "value": {"number": "0.4"}}
    data = json.dumps({"rows": [{"x": "0.1"}, {"x": "0.2"}], "claims": [claim]})
    reply = json.loads(grpcurl(server, f"{SERVICE.full_name}/CheckAggregate", data=data))
    assert reply["reason"] == "REASON_SUM_MISMATCH"
    assert [d["computed"] for d in reply.values() if isinstance(d, dict)] == ["3/10"]


@each_tool
def test_both_forms_at_once_are_refused(server: Server, tool_id: str) -> None:
    message = example_message(tool_id)
    message.json.data = encode(TOOLS[tool_id].example)
    assert grpc_call(server, tool_id, message) == invalid("malformed_request")


@pytest.mark.parametrize(
    ("tool_id", "expected"),
    [
        (AGGREGATE, invalid("wrong_length", "/claims")),
        (GROUP_BY, invalid("missing_field", "/row_order")),
        (SEMI_JOIN, invalid("invalid_value", "/left_key")),
    ],
)
def test_an_empty_message_gets_no_verdict(server: Server, tool_id: str, expected: Refusal) -> None:
    assert grpc_call(server, tool_id, new_request(tool_id)) == expected


def find(message: Any, path: str) -> Any:
    """The part of a typed request that a JSON pointer names."""
    for step in path.split("/")[1:]:
        if step.isdigit():
            message = message[int(step)]
        else:
            message = message.fields[step] if hasattr(message, "fields") else getattr(message, step)
    return message


@pytest.mark.parametrize(
    ("tool_id", "path"),
    [
        (AGGREGATE, "/claims/1/function"),
        (GROUP_BY, "/aggregates/1/function"),
        (GROUP_BY, "/row_order"),
    ],
)
@pytest.mark.parametrize(("number", "cause"), [(0, "missing_field"), (99, "invalid_value")])
def test_an_enum_unset_or_unknown(
    server: Server, tool_id: str, path: str, number: int, cause: str
) -> None:
    message = example_message(tool_id)
    parent, _, name = path.rpartition("/")
    setattr(find(message, parent), name, number)
    assert grpc_call(server, tool_id, message) == invalid(cause, path)


@pytest.mark.parametrize(
    ("tool_id", "path", "cause"),
    [
        (AGGREGATE, "/claims/0/value", "missing_field"),
        (GROUP_BY, "/claimed_rows/1/values/0", "missing_field"),
        (AGGREGATE, "/rows/1/temp_lo", "wrong_type"),
        (GROUP_BY, "/claimed_rows/1/key/0", "wrong_type"),
        (SEMI_JOIN, "/right_rows/0/id", "wrong_type"),
    ],
)
def test_a_value_of_no_kind_is_not_null(
    server: Server, tool_id: str, path: str, cause: str
) -> None:
    message = example_message(tool_id)
    find(message, path).Clear()
    assert grpc_call(server, tool_id, message) == invalid(cause, path)


def test_a_claim_with_no_value_is_not_a_claim_of_null(server: Server) -> None:
    message = example_message(AGGREGATE)
    message.claims[0].ClearField("value")
    assert grpc_call(server, AGGREGATE, message) == invalid("missing_field", "/claims/0/value")


@pytest.mark.parametrize(
    ("number", "cause"),
    # JSON has no NaN or infinity, so they are not numbers at all.
    [(math.nan, "wrong_type"), (-math.inf, "wrong_type"), (5e-324, "unsafe_number")],
)
@pytest.mark.parametrize(
    ("tool_id", "path"),
    [
        (AGGREGATE, "/rows/0/temp_lo"),
        (GROUP_BY, "/claimed_rows/0/key/0"),
        (SEMI_JOIN, "/left_rows/0/id"),
    ],
)
def test_a_double_that_is_no_integer(
    server: Server, tool_id: str, path: str, number: float, cause: str
) -> None:
    message = example_message(tool_id)
    find(message, path).number_value = number
    assert grpc_call(server, tool_id, message) == invalid(cause, path)


@pytest.mark.parametrize(
    ("tool_id", "path"),
    [
        (AGGREGATE, ""),
        (AGGREGATE, "/claims/1"),
        (AGGREGATE, "/claims/0/value"),
        (GROUP_BY, "/claimed_rows/1"),
        (SEMI_JOIN, "/claimed_rows/0"),
    ],
)
def test_an_unknown_proto_field_is_refused(server: Server, tool_id: str, path: str) -> None:
    message = example_message(tool_id)
    find(message, path).MergeFromString(UNKNOWN_FIELD)
    assert grpc_call(server, tool_id, message) == invalid("unknown_field", path)


@pytest.mark.parametrize(
    "spoil",
    [lambda wire: wire.replace(b"Hayward", b"Hayw\xffrd"), lambda wire: wire[:-1]],
    ids=["a string that is not UTF-8", "cut short"],
)
def test_an_unparsable_message_gets_no_verdict(
    server: Server, spoil: Callable[[bytes], bytes]
) -> None:
    call = server.channel.unary_unary(f"/{SERVICE.full_name}/CheckAggregate")
    with pytest.raises(grpc.RpcError) as raised:
        call(spoil(example_message(AGGREGATE).SerializeToString()), timeout=TIMEOUT_SECONDS)
    # gRPC itself may refuse it, as INTERNAL, before the service sees it.
    assert raised.value.code() in (grpc.StatusCode.INVALID_ARGUMENT, grpc.StatusCode.INTERNAL)
    assert_same(grpc_json(server, AGGREGATE, BODY), TRUE_CLAIM["output"])


def test_an_unknown_method(server: Server) -> None:
    with pytest.raises(grpc.RpcError) as raised:
        server.channel.unary_unary(f"/{SERVICE.full_name}/CheckNothing")(b"", TIMEOUT_SECONDS)
    assert from_rpc_error(raised.value).code == UNIMPLEMENTED


def test_a_typed_row_with_many_faults_always_gets_the_same_refusal(server: Server) -> None:
    request = TRUE_CLAIM["input"] | {"rows": [{f"c{index:02}": 0.5 for index in range(40)}]}
    outcomes = [grpc_call(server, AGGREGATE, to_message(AGGREGATE, request)) for _ in range(20)]
    assert outcomes == [invalid("unsafe_number", "/rows/0/c00")] * 20


# REST


def test_healthz(server: Server) -> None:
    assert http_call(server, "GET", "/healthz").status == 200


@pytest.mark.parametrize(
    "path",
    [
        "/v1/tools/no-such-tool/versions/1.0.0/execute",
        URL.replace("1.0.0", "1.0.1"),
        URL + "/more",
        "/nothing",
    ],
)
def test_an_unknown_url_is_404(server: Server, path: str) -> None:
    response = http_call(server, "POST", path, BODY)
    assert (response.status, response.outcome()) == (404, Refusal(NOT_FOUND, "unknown_tool", ""))


@pytest.mark.parametrize("method", ["GET", "PUT", "DELETE"])
def test_only_post_executes(server: Server, method: str) -> None:
    response = http_call(server, method, URL, BODY)
    assert response.outcome() == Refusal(UNIMPLEMENTED, "wrong_method", "")


@pytest.mark.parametrize(
    "content_type",
    [None, "application/x-www-form-urlencoded", "text/plain; charset=utf-16", "image/png"],
)
def test_a_body_is_json_whatever_its_content_type(server: Server, content_type: str | None) -> None:
    headers = {"Content-Type": content_type} if content_type else {}
    assert_same(http_call(server, "POST", URL, BODY, headers).outcome(), TRUE_CLAIM["output"])


def test_a_connection_outlives_a_refusal(server: Server) -> None:
    statuses = []
    connection = http.client.HTTPConnection(server.http_address, timeout=TIMEOUT_SECONDS)
    with closing(connection):
        for body in BODY, b"{", BODY:
            connection.request("POST", URL, body)
            response = connection.getresponse()
            response.read()
            statuses.append((response.status, response.will_close))
    assert statuses == [(200, False), (400, False), (200, False)]


@pytest.mark.parametrize("transport", [rest, grpc_json])
def test_concurrent_calls_keep_apart(server: Server, transport: Callable) -> None:
    with ThreadPoolExecutor(4) as pool:
        outcomes = list(pool.map(lambda c: transport(server, c.tool_id, c.request), CASES))
    assert outcomes == [rest(server, case.tool_id, case.request) for case in CASES]


# The programs


@pytest.mark.parametrize("program", [CLIENT, SERVER], ids=lambda program: program.name)
def test_help_and_version(program: Path) -> None:
    usage, version = run(program, "--help"), run(program, "--version")
    assert (usage.returncode, version.returncode) == (0, 0)
    assert b"--version" in usage.stdout
    assert re.search(rb"\d+\.\d+\.\d+", version.stdout)


def test_tools_lists_every_tool() -> None:
    result = run(CLIENT, "tools")
    assert result.returncode == 0
    assert [tool_id for tool_id in TOOLS if tool_id not in result.stdout.decode()] == []


@pytest.mark.parametrize(
    ("body", "code"),
    [(BODY, 0), (encode(FALSE_CLAIM["input"]), 1), (b"{}", 2)],
    ids=["holds", "does not hold", "refused"],
)
def test_exit_code_from_a_file_or_stdin(tmp_path: Path, body: bytes, code: int) -> None:
    file = tmp_path / "a request.json"
    file.write_bytes(body)
    from_file = run(CLIENT, "run", AGGREGATE, file)
    from_stdin = run(CLIENT, "run", AGGREGATE, stdin=body)
    assert (from_file.returncode, from_stdin.returncode) == (code, code)
    assert_same(command_outcome(from_file), command_outcome(from_stdin))


@pytest.mark.parametrize(
    "arguments",
    [[], ["nonsense"], ["run"], ["run", AGGREGATE, "--nonsense"], ["run", AGGREGATE, "-", "more"]],
    ids=" ".join,
)
def test_a_usage_error_is_never_taken_for_a_verdict(arguments: list[str]) -> None:
    result = run(CLIENT, *arguments, stdin=BODY)
    assert (result.returncode, result.stdout) == (2, b"")
    assert result.stderr


def test_the_command_refuses_an_unknown_tool() -> None:
    outcome = command_outcome(run(CLIENT, "run", "no-such-tool", stdin=BODY))
    assert outcome == Refusal(NOT_FOUND, "unknown_tool", "")


@pytest.mark.parametrize("name", ["absent.json", "."], ids=["absent", "a folder"])
def test_an_unreadable_file(tmp_path: Path, name: str) -> None:
    outcome = command_outcome(run(CLIENT, "run", AGGREGATE, tmp_path / name))
    assert outcome == invalid("unreadable_file")


def test_an_unreachable_server_is_not_replaced_by_a_local_check() -> None:
    # Bound but not listening: connections are refused, and nobody else can take the port.
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{reserved.getsockname()[1]}"
        outcome = command_outcome(run(CLIENT, "run", AGGREGATE, "--server", address, stdin=BODY))
    assert isinstance(outcome, Refusal)
    assert outcome.code == grpc.StatusCode.UNAVAILABLE.value[0]
    assert address in outcome.message


@pytest.mark.parametrize("taken", ["grpc", "http"])
def test_a_second_server_cannot_share_a_port(server: Server, taken: str) -> None:
    grpc_address = server.grpc_address if taken == "grpc" else "127.0.0.1:0"
    http_address = server.http_address if taken == "http" else "127.0.0.1:0"
    result = run(SERVER, "--grpc-address", grpc_address, "--http-address", http_address)
    assert result.returncode > 0
    assert getattr(server, f"{taken}_address") in result.stderr.decode()


def test_the_log_has_a_line_for_each_call_and_no_cells() -> None:
    with Server() as own:
        for transport in rest, grpc_json:
            transport(own, AGGREGATE, BODY)
        os.kill(own.pid, signal.SIGTERM)
        assert own.wait() == 0
        assert len([line for line in own.log().splitlines() if AGGREGATE in line]) == 2
        assert "Hayward" not in own.log()
