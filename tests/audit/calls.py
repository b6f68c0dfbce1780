"""The ways to ask for an audit. Each takes the question in its JSON form and gives an Outcome."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import grpc
from tablecheck.v1 import audit_pb2, service_pb2_grpc

from tests.support import messages
from tests.support.outcomes import INVALID_ARGUMENT, Outcome, Refusal, from_rpc_error
from tests.support.programs import CLIENT, TIMEOUT_SECONDS, run
from tests.support.server import Server
from tests.support.tools import AUDIT, Json
from tests.support.transports import command_outcome, grpc_json

Message = audit_pb2.StreamAuditRequest

_FLAGS = {
    "claims": "claim",
    "aggregates": "aggregate",
    "null_tokens": "null",
    "no_null_tokens": "no-null",
}


def claims(*texts: str, **options: Any) -> Json:
    return {"claims": list(texts), **options}


def grouped(key: str, *aggregates: str, **options: Any) -> Json:
    return {"group_by": [key], "aggregates": list(aggregates), **options}


def flags(question: Json) -> list[str]:
    arguments = []
    for field, value in question.items():
        flag = "--" + _FLAGS.get(field, field).replace("_", "-")
        if field == "round":
            value = value.replace("_", "-")
        for one in value if isinstance(value, list) else [value]:
            # An empty value after "=" would make the next argument the value.
            arguments += [flag] if one is True else [flag, ""] if one == "" else [f"{flag}={one}"]
    return arguments


def command(question: Json, *arguments: Path | str, stdin: bytes = b"") -> Outcome:
    result = run(CLIENT, "audit", *arguments, *flags(question), "--json", stdin=stdin)
    return command_outcome(result)


def inline(server: Server, question: Json, **tables: Any) -> Outcome:
    return grpc_json(server, AUDIT, {"question": question, **tables})


def question_message(question: Json) -> Any:
    return Message(question=messages.to_message(AUDIT, {"question": question}).question)


def file_messages(
    data: bytes, layout: str = "csv", chunk_bytes: int = 2**20, claimed: bool = False
) -> Iterator[Any]:
    name = f"{'claimed' if claimed else 'table'}.{layout}"
    yield Message(
        file={"format": f"TABLE_FORMAT_{layout.upper()}", "name": name, "claimed": claimed}
    )
    for start in range(0, len(data), chunk_bytes):
        yield Message(chunk=data[start : start + chunk_bytes])


def ended(parts: Iterable[Any]) -> list[Any]:
    """`parts`, and the end message that matches them."""
    parts = list(parts)
    return [*parts, Message(end={"byte_count": sum(len(part.chunk) for part in parts)})]


def send(server: Server, parts: Iterable[Any]) -> Outcome:
    stub = service_pb2_grpc.TableCheckServiceStub(server.channel)
    try:
        return messages.to_json(stub.StreamAudit(iter(parts), timeout=TIMEOUT_SECONDS).result)
    except grpc.RpcError as error:
        return from_rpc_error(error)


def stream(
    server: Server,
    question: Json,
    table: bytes,
    layout: str = "csv",
    *,
    claimed: bytes | None = None,
    claimed_layout: str = "csv",
    chunk_bytes: int = 2**20,
) -> Outcome:
    parts = [question_message(question), *file_messages(table, layout, chunk_bytes)]
    if claimed is not None:
        parts += file_messages(claimed, claimed_layout, chunk_bytes, claimed=True)
    return send(server, ended(parts))


def reply(outcome: Outcome) -> Json:
    assert not isinstance(outcome, Refusal), outcome
    return outcome


def assert_holds(outcome: Outcome) -> None:
    assert reply(outcome)["discrepancies"] == []
    assert reply(outcome)["valid"] is True


def assert_invalid(outcome: Outcome, *named: str) -> None:
    """Refused as bad input, where the rules leave the cause open."""
    assert isinstance(outcome, Refusal), outcome
    assert_refused(outcome, outcome.cause, *named)
    assert outcome.code == INVALID_ARGUMENT


def assert_refused(outcome: Outcome, cause: str, *named: str) -> None:
    assert isinstance(outcome, Refusal), outcome
    assert outcome.cause == cause, outcome
    for text in named:
        assert text in outcome.message
