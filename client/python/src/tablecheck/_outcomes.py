"""What a call comes to: a verdict, a refusal, or a failure."""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import grpc
from google.rpc.error_details_pb2 import ErrorInfo
from google.rpc.status_pb2 import Status

from tablecheck import _display
from tablecheck._replies import to_json
from tablecheck.v1.audit_pb2 import AuditTableResponse
from tablecheck.v1.query_pb2 import CheckQueryResponse
from tablecheck.v1.report_pb2 import CheckReportResponse

Kind = Literal["audit", "query", "report"]
_REPLIES = {"audit": AuditTableResponse, "query": CheckQueryResponse, "report": CheckReportResponse}

_CODES = {code.value[0]: code for code in grpc.StatusCode}


@dataclass(frozen=True, repr=False)
class Verdict:
    """A tool's answer. It is true only if the claim holds, so `assert verdict` is a real check."""

    reply: dict[str, Any]
    """The reply as the REST interface gives it. `verdict[name]` is `verdict.reply[name]`."""

    _exchange: tuple[Kind, bytes, bytes] | None = field(default=None, compare=False)

    @property
    def valid(self) -> bool:
        return self.reply["valid"] is True

    def __bool__(self) -> bool:
        return self.valid

    def __getitem__(self, name: str) -> Any:
        return self.reply[name]

    def __repr__(self) -> str:
        return self._report

    def _repr_html_(self) -> str:
        return _display.to_html(self.reply)

    def raise_if_wrong(self) -> None:
        """Raises `WrongClaim`, with the report as its message, unless the claim holds."""
        __tracebackhide__ = True
        if not self.valid:
            raise WrongClaim(self)

    def to_pandas(self) -> Any:
        """The discrepancies or the figures, one a row. Values are text, so that they stay exact."""
        import pandas as pd

        integers = _display.integer_columns(self.reply)
        return pd.DataFrame(
            {
                name: pd.array(cells, "Int64" if name in integers else "string")
                for name, cells in _display.columns(self.reply).items()
            }
        )

    def to_polars(self) -> Any:
        """Like `to_pandas`."""
        import polars as pl

        columns = _display.columns(self.reply)
        integers = _display.integer_columns(self.reply)
        schema = {n: pl.Int64 if n in integers else pl.String for n in columns}
        return pl.DataFrame(columns, schema=schema)

    @cached_property
    def _report(self) -> str:
        # Imported here, since it imports this module's errors.
        from tablecheck._engine import Engine

        if self._exchange:
            kind, question, reply = self._exchange
            with suppress(Error, OSError), Engine() as engine:
                (report,) = engine.ask(f"report-{kind}".encode(), question, reply)
                return report.decode("utf-8", "replace").rstrip("\n")
        return _display.summary(self.reply)


class WrongClaim(AssertionError):
    """What `Verdict.raise_if_wrong` raises."""

    def __init__(self, verdict: Verdict) -> None:
        super().__init__(verdict)
        self.verdict = verdict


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


def engine_verdict(kind: Kind, question: bytes, reply: bytes) -> Verdict:
    """A verdict that keeps the serialized messages, from which the engine writes its report."""
    response: Any = _REPLIES[kind]
    return Verdict(to_json(response.FromString(reply)), (kind, question, reply))


def invalid_input(cause: str, path: str, advice: str) -> Refusal:
    """A refusal by the client, worded like the server's."""
    message = f"invalid_input {cause}{' at ' if path else ''}{path}: {advice}"
    return Refusal(grpc.StatusCode.INVALID_ARGUMENT, message, cause, path)


def from_status(status: Status) -> Error:
    return _error(_CODES.get(status.code, grpc.StatusCode.UNKNOWN), status.message, status)


def from_rpc_error(error: grpc.RpcError) -> Error:
    trailers: Any = error.trailing_metadata() or ()
    status = Status.FromString(dict(trailers).get("grpc-status-details-bin", b""))
    return _error(error.code(), error.details() or "", status)


def _error(code: grpc.StatusCode, message: str, status: Status) -> Error:
    info = ErrorInfo()
    if any(detail.Unpack(info) for detail in status.details):
        return Refusal(code, message, info.metadata["cause"], info.metadata["path"])
    return Error(code, message)
