"""What a call comes to on any transport: a reply, or a refusal."""

import json
from dataclasses import dataclass, field

import grpc
from google.protobuf import json_format
from google.rpc import error_details_pb2  # noqa: F401 - lets json_format unpack an ErrorInfo.
from grpc_status import rpc_status

from tests.support.tools import Json

INVALID_ARGUMENT = 3
NOT_FOUND = 5
UNIMPLEMENTED = 12


@dataclass(frozen=True)
class Refusal:
    """Two are equal whatever their messages and options, which are advice and may change."""

    code: int
    cause: str
    path: str
    message: str = field(default="", compare=False)
    options: str = field(default="", compare=False)
    file: str = field(default="", compare=False)


type Outcome = Json | Refusal


def invalid(cause: str, path: str = "") -> Refusal:
    """The refusal that bad input should get."""
    return Refusal(INVALID_ARGUMENT, cause, path)


def assert_same(actual: Outcome, expected: Outcome) -> None:
    """Stricter than ==, which takes true and 1.0 for 1."""
    assert actual == expected
    if not isinstance(expected, Refusal):
        assert json.dumps(actual, sort_keys=True) == json.dumps(expected, sort_keys=True)


def from_envelope(envelope: Json) -> Refusal:
    """Reads a google.rpc.Status in JSON, and holds it to the documented shape."""
    assert envelope.keys() == {"code", "message", "details"}, envelope
    if not envelope["details"]:
        return Refusal(envelope["code"], "", "", envelope["message"])
    (info,) = envelope["details"]
    assert info.keys() == {"@type", "reason", "domain", "metadata"}
    assert info["@type"] == "type.googleapis.com/google.rpc.ErrorInfo"
    assert info["domain"] == "tablecheck"
    assert info["metadata"].keys() - {"options", "file"} == {"cause", "path"}
    refusal = Refusal(envelope["code"], message=envelope["message"], **info["metadata"])
    if refusal.code == INVALID_ARGUMENT:
        assert info["reason"] == "INVALID_INPUT"
        assert refusal.message.startswith(f"invalid_input {refusal.cause}")
    return refusal


def from_rpc_error(error: grpc.RpcError) -> Refusal:
    """An error that gRPC raised by itself has no cause and no path."""
    status = rpc_status.from_call(error)
    if status is None:
        return Refusal(error.code().value[0], "", "", error.details())
    return from_envelope({"details": []} | json_format.MessageToDict(status))
