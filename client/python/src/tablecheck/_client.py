"""The client: its channel, its calls and their deadlines."""

import json
import os
import re
import threading
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from queue import SimpleQueue
from typing import Any, Literal, Self, Unpack

import grpc
from google.api import annotations_pb2
from google.protobuf.message_factory import GetMessageClass

from tablecheck._claims import as_claim, as_printed, split_claim
from tablecheck._outcomes import Error, Kind, Refusal, Verdict, engine_verdict, from_rpc_error
from tablecheck._questions import (
    QueryOptions,
    Question,
    ReportOptions,
    diff_question,
    query_question,
    report_question,
    to_question,
)
from tablecheck._requests import encode_request
from tablecheck._tables import Format, Report, Table, as_report, audit_messages, query_messages
from tablecheck.v1 import service_pb2
from tablecheck.v1.audit_pb2 import AuditQuestion
from tablecheck.v1.service_pb2_grpc import TableCheckServiceStub

# A reply can repeat a long key many times, and so be far larger than its request.
MAX_REPLY_BYTES = 256 << 20
# A server works a second longer for each MiB of a request, and sending it may take as long.
SECONDS_PER_MIB = 2
# How far reading a table may run ahead of sending it.
MAX_QUEUED_MESSAGES = 4

Rows = Iterable[Mapping[str, Any]]
Pem = bytes | str | os.PathLike[str]


def _find_tools() -> Iterator[tuple[str, Any]]:
    """A tool is an RPC with an execute URL."""
    method: Any
    for method in service_pb2.DESCRIPTOR.services_by_name["TableCheckService"].methods:
        url = method.GetOptions().Extensions[annotations_pb2.http].post
        if match := re.fullmatch(r"/v1/tools/([^/]+)/versions/[^/]+/execute", url):
            yield match[1], method


_METHODS = dict(_find_tools())


class Client:
    """Calls a tablecheck server. It connects on first use, and is safe to share among threads.

    A wrong claim is a false `Verdict`. Bad input raises `Refusal`; any other failure, `Error`.
    The methods are named after their RPCs. `run` takes any tool that the protos define.
    """

    def __init__(
        self,
        address: str = "127.0.0.1:50051",
        *,
        timeout: float | None = 30,
        tls: bool = False,
        ca: Pem | None = None,
        certificate: Pem | None = None,
        key: Pem | None = None,
        token: str | None = None,
    ) -> None:
        """`timeout` is the default deadline in seconds, for every call that does not stream.
        It grows by two seconds for each whole MiB of a request.

        `ca`, `certificate` and `key` are paths, or PEM as bytes. Any of them turns on TLS. Without
        `ca`, gRPC's default roots apply. `token` is a bearer token; without TLS it is readable.
        """
        if (certificate is None) != (key is None):
            raise ValueError("give both certificate and key, or neither")
        if token is not None and not re.fullmatch(r"[ -~]+", token.strip()):
            raise ValueError("the token must be one line of printable ASCII")
        options: list[tuple[str, Any]] = [
            ("grpc.max_receive_message_length", MAX_REPLY_BYTES),
            # By default, every call would go to the first of a name's addresses.
            ("grpc.lb_policy_name", "round_robin"),
        ]
        if tls or ca is not None or key is not None:
            credentials = grpc.ssl_channel_credentials(_pem(ca), _pem(key), _pem(certificate))
            self._channel = grpc.secure_channel(address, credentials, options)
        else:
            self._channel = grpc.insecure_channel(address, options)
        self._stub = TableCheckServiceStub(self._channel)
        self._address = address
        self._timeout = timeout
        self._metadata = (("authorization", f"Bearer {token.strip()}"),) if token else ()

    def close(self) -> None:
        self._channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def run(
        self, tool_id: str, request: Mapping[str, Any], *, timeout: float | None = None
    ) -> Verdict:
        """Runs any tool. `request` is its JSON input, where a number may also be exact Python."""
        if (method := _METHODS.get(tool_id)) is None:
            text = f"not_found unknown_tool: {tool_id!r}; the tools are {', '.join(_METHODS)}"
            raise Refusal(grpc.StatusCode.NOT_FOUND, text, "unknown_tool", "")
        message: Any = GetMessageClass(method.input_type)()
        message.json.content_type = "application/json"
        message.json.data = data = encode_request(method.input_type, request)
        if timeout is None and self._timeout is not None:
            timeout = self._timeout + SECONDS_PER_MIB * (len(data) >> 20)
        try:
            reply = getattr(self._stub, method.name)(
                message, timeout=timeout, metadata=self._metadata
            )
        except grpc.RpcError as error:
            raise self._failure(error) from None
        return Verdict(json.loads(reply.json.data))

    def check_aggregate(self, rows: Rows, claims: Rows, *, timeout: float | None = None) -> Verdict:
        """Each claim is like {"function": "sum", "column": "amount", "value": Decimal("19.5")}."""
        return self.run("table-aggregate-check", {"rows": rows, "claims": claims}, timeout=timeout)

    def check_count_distinct(
        self, rows: Rows, claims: Rows, *, timeout: float | None = None
    ) -> Verdict:
        """Each claim is like {"column": "customer", "value": 3}."""
        request = {"rows": rows, "claims": claims}
        return self.run("table-count-distinct-check", request, timeout=timeout)

    def check_group_by(
        self,
        rows: Rows,
        group_by: Sequence[str],
        aggregates: Rows,
        row_order: Literal["first_seen", "key_ascending", "unordered"],
        claimed_rows: Rows,
        *,
        timeout: float | None = None,
    ) -> Verdict:
        """Each claimed row is like {"key": ["north"], "values": [Fraction(14, 3)]}."""
        request = {
            "rows": rows,
            "group_by": group_by,
            "aggregates": aggregates,
            "row_order": row_order,
            "claimed_rows": claimed_rows,
        }
        return self.run("table-groupby-check", request, timeout=timeout)

    def check_semi_join(
        self,
        left_rows: Rows,
        right_rows: Rows,
        left_key: str,
        right_key: str,
        claimed_rows: Rows,
        *,
        timeout: float | None = None,
    ) -> Verdict:
        """Each claimed row is like {"left_index": 0}."""
        request = _join_request(left_rows, right_rows, left_key, right_key, claimed_rows)
        return self.run("join-semi-result-check", request, timeout=timeout)

    def check_inner_join(
        self,
        left_rows: Rows,
        right_rows: Rows,
        left_key: str,
        right_key: str,
        claimed_rows: Rows,
        *,
        timeout: float | None = None,
    ) -> Verdict:
        """Each claimed row is like {"left_index": 0, "right_index": 2}."""
        request = _join_request(left_rows, right_rows, left_key, right_key, claimed_rows)
        return self.run("join-inner-result-check", request, timeout=timeout)

    def check_left_join(
        self,
        left_rows: Rows,
        right_rows: Rows,
        left_key: str,
        right_key: str,
        claimed_rows: Rows,
        *,
        timeout: float | None = None,
    ) -> Verdict:
        """Like the inner join. An unmatched row is like {"left_index": 1, "right_index": None}."""
        request = _join_request(left_rows, right_rows, left_key, right_key, claimed_rows)
        return self.run("join-left-result-check", request, timeout=timeout)

    def audit_table(
        self,
        question: Mapping[str, Any],
        rows: Rows | None = None,
        *,
        csv: str | None = None,
        claimed_rows: Rows | None = None,
        claimed_csv: str | None = None,
        timeout: float | None = None,
    ) -> Verdict:
        """table-audit in one message of at most 64 MiB. `audit` takes a table of any size."""
        parts = {"rows": rows, "csv": csv, "claimed_rows": claimed_rows, "claimed_csv": claimed_csv}
        given = {name: part for name, part in parts.items() if part is not None}
        return self.run("table-audit", {"question": question, **given}, timeout=timeout)

    def audit(
        self,
        table: Table,
        *more_tables: Table,
        claimed: Table | None = None,
        format: Format | None = None,
        timeout: float | None = None,
        **question: Unpack[Question],
    ) -> Verdict:
        """Streams a table of any size to table-audit. Several tables count as one.

        A table is a path, a binary file, a pandas, Polars or Arrow table, or an iterable of dicts.
        `format` is for files whose suffix does not tell. There is no deadline unless `timeout` is
        given. Tables are read on this thread, and whatever they raise is raised here.
        """
        asked = to_question(AuditQuestion, question)
        tables = (table, *more_tables)
        messages = audit_messages(asked, tables, as_claim(claimed), format, self._choose_files)
        return self._stream("audit", asked, messages, timeout)

    def query(
        self,
        sql: str,
        tables: Mapping[str, Table | Sequence[Path | str]],
        *,
        claimed: Table | None = None,
        values: object = (),
        format: Format | None = None,
        timeout: float | None = None,
        **options: Unpack[QueryOptions],
    ) -> Verdict:
        """Streams tables of any size to table-query-check, by their names in `sql`.

        Each is a table as for `audit`, or a list of paths. The claim is the table `claimed`, or
        for one row its `values`.
        """
        row, claimed = split_claim(values, claimed)
        question = query_question(sql, row, options)
        messages = query_messages(question, tables, claimed, format, self._choose_files)
        return self._stream("query", question, messages, timeout)

    def diff(
        self,
        table: Table,
        claimed: Table,
        *,
        format: Format | None = None,
        timeout: float | None = None,
        **options: Unpack[QueryOptions],
    ) -> Verdict:
        """Whether two tables have the same columns, and the same rows in any order."""
        question = diff_question(options)
        tables = {"a": as_printed(table)}
        messages = query_messages(question, tables, as_printed(claimed), format, self._choose_files)
        return self._stream("query", question, messages, timeout)

    def report(
        self,
        report: Report,
        tables: Mapping[str, Table | Sequence[Path | str]] | None = None,
        *,
        format: Format | None = None,
        timeout: float | None = None,
        **options: Unpack[ReportOptions],
    ) -> Verdict:
        """Streams a report and its tables, as `tablecheck.report` takes them."""
        question = report_question(options)
        messages = query_messages(question, tables, as_report(report), format, self._choose_files)
        return self._stream("report", question, messages, timeout)

    def _choose_files(self, request: Any) -> Any:
        try:
            return self._stub.ChooseFiles(request, timeout=self._timeout, metadata=self._metadata)
        except grpc.RpcError as error:
            raise self._failure(error) from None

    def _failure(self, error: grpc.RpcError) -> Error:
        failure = from_rpc_error(error)
        if isinstance(failure, Refusal) or failure.code != grpc.StatusCode.UNAVAILABLE:
            return failure
        # gRPC gives one code for every failure to connect.
        if re.search(r"\b(TLS|SSL)|handshake|certificate", failure.message, re.IGNORECASE):
            return Error(
                failure.code,
                f"TLS failed with the server at {self._address}. Check that it serves TLS, and "
                f"`ca`, `certificate` and `key`. gRPC said: {failure.message}",
            )
        return Error(
            failure.code,
            f"no answer from a server at {self._address}. Start one with `make serve` or "
            "`tablecheck-server`, or check the address and TLS settings. In the full wheel, "
            f"the functions of tablecheck need no server. gRPC said: {failure.message}",
        )

    def _stream(
        self, kind: Kind, question: Any, messages: Generator[Any, None, None], timeout: float | None
    ) -> Verdict:
        method: Any = getattr(self._stub, f"Stream{kind.title()}")
        # gRPC would run `messages` on a thread of its own, and swallow its exceptions.
        outbox: SimpleQueue[Any] = SimpleQueue()
        room = threading.Semaphore(MAX_QUEUED_MESSAGES)

        def drain() -> Iterator[Any]:
            while (message := outbox.get()) is not None:
                yield message
                room.release()

        call = method.future(drain(), timeout=timeout, metadata=self._metadata)
        try:
            call.add_done_callback(lambda _: room.release())
            for message in messages:
                room.acquire()
                if call.done():
                    break
                outbox.put(message)
            outbox.put(None)
            if isinstance(error := call.exception(), grpc.RpcError):
                raise self._failure(error)
            reply = call.result().result.SerializeToString()
            return engine_verdict(kind, question.SerializeToString(), reply)
        finally:
            call.cancel()
            outbox.put(None)
            messages.close()


def _join_request(
    left_rows: Rows, right_rows: Rows, left_key: str, right_key: str, claimed_rows: Rows
) -> dict[str, Any]:
    return {
        "left_rows": left_rows,
        "right_rows": right_rows,
        "left_key": left_key,
        "right_key": right_key,
        "claimed_rows": claimed_rows,
    }


def _pem(source: Pem | None) -> bytes | None:
    return source if source is None or isinstance(source, bytes) else Path(source).read_bytes()
