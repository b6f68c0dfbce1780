"""What a call comes to: a verdict, a refusal, or a failure."""

from dataclasses import dataclass
from typing import Any

import grpc
from google.rpc.error_details_pb2 import ErrorInfo
from google.rpc.status_pb2 import Status


@dataclass(frozen=True)
class Verdict:
    """A tool's answer. It is true only if the claim holds, so `assert verdict` is a real check."""

    reply: dict[str, Any]
    """The reply as the REST interface gives it. `verdict[name]` is `verdict.reply[name]`."""

    @property
    def valid(self) -> bool:
        return self.reply["valid"] is True

    def __bool__(self) -> bool:
        return self.valid

    def __getitem__(self, name: str) -> Any:
        return self.reply[name]


class Error(Exception):
    """There is no verdict: for example, the server is away or the deadline passed."""

    def __init__(self, code: grpc.StatusCode, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return f"{self.code.name}: {self.message}"


class Refusal(Error):
    """The request was turned down. `cause` is a stable word; `path` is a JSON pointer."""

    def __init__(self, code: grpc.StatusCode, message: str, cause: str, path: str) -> None:
        super().__init__(code, message)
        self.args = (code, message, cause, path)
        self.cause = cause
        self.path = path

    def __str__(self) -> str:
        return self.message


def invalid_input(cause: str, path: str, advice: str) -> Refusal:
    """A refusal by the client, worded like the server's."""
    message = f"invalid_input {cause}{' at ' if path else ''}{path}: {advice}"
    return Refusal(grpc.StatusCode.INVALID_ARGUMENT, message, cause, path)


def from_rpc_error(error: grpc.RpcError) -> Error:
    message = error.details() or ""
    trailers: Any = error.trailing_metadata() or ()
    status = Status.FromString(dict(trailers).get("grpc-status-details-bin", b""))
    info = ErrorInfo()
    if any(detail.Unpack(info) for detail in status.details):
        return Refusal(error.code(), message, info.metadata["cause"], info.metadata["path"])
    return Error(error.code(), message)
