"""What is peculiar to gRPC: health, reflection, and what only a typed message can get wrong."""

import json
import math
import os
from collections.abc import Callable
from typing import Any

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from tests.support.messages import new_request, to_message
from tests.support.outcomes import (
    UNIMPLEMENTED,
    Refusal,
    assert_same,
    from_rpc_error,
    invalid,
)
from tests.support.programs import TIMEOUT_SECONDS, run
from tests.support.server import Server
from tests.support.tools import (
    AGGREGATE,
    AUDIT,
    COUNT_DISTINCT,
    GROUP_BY,
    INNER_JOIN,
    LEFT_JOIN,
    SEMI_JOIN,
    SERVICE,
    TOOLS,
)
from tests.support.transports import encode, grpc_call, grpc_json

TRUE_CLAIM = TOOLS[AGGREGATE].definition["examples"][0]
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
        (COUNT_DISTINCT, invalid("wrong_length", "/claims")),
        (INNER_JOIN, invalid("invalid_value", "/left_key")),
        (LEFT_JOIN, invalid("invalid_value", "/left_key")),
        (AUDIT, invalid("missing_field", "/question/claims")),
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
        (AUDIT, "/question/round"),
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
        (COUNT_DISTINCT, "/claims/0/value", "missing_field"),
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
        (COUNT_DISTINCT, "/claims/0"),
        (INNER_JOIN, "/claimed_rows/1"),
        (LEFT_JOIN, "/claimed_rows/0"),
        (AUDIT, "/question"),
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
