"""The server's resident memory keeps within a quarter above --max-memory.

A sanitizer's own memory would hide that, so it skips this file. Run with -s to see the peaks.
"""

import gzip
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import grpc
import pyarrow as pa
import pytest
from tablecheck.v1.audit_pb2 import AuditTableRequest

from tests.server.costly import inline, start_stream
from tests.server.large import LIMIT, bomb, orders, post_gzipped
from tests.server.observe import SERVING, await_in_flight, health, process_status
from tests.server.peers import BUSY, MIB, REPLY, REQUEST, new_channel, outcome_of, rpc_path
from tests.support.outcomes import Refusal, from_rpc_error, invalid
from tests.support.programs import TIMEOUT_SECONDS
from tests.support.server import Server
from tests.support.tools import AGGREGATE, AUDIT, QUERY, SERVICE
from tests.support.transports import grpc_json, grpc_typed, rest

CALLERS = 64


def varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + varint(number >> 7)


@cache
def field(number: int, content: bytes, times: int = 1) -> bytes:
    return (varint(number << 3 | 2) + varint(len(content)) + content) * times


def raw(path: str, message: Callable[[], bytes], **options) -> Callable[[Server], object]:
    def call(server: Server) -> object:
        with new_channel(server.grpc_address) as channel:
            try:
                return channel.unary_unary(path)(message(), TIMEOUT_SECONDS, **options)
            except grpc.RpcError as error:
                return from_rpc_error(error)

    return call


@cache
def one_large_batch() -> bytes:
    data = pa.BufferOutputStream()
    table = pa.table({"x": pa.repeat(1, 30_000_000)})
    with pa.ipc.new_stream(
        data, table.schema, options=pa.ipc.IpcWriteOptions(compression="zstd")
    ) as writer:
        writer.write(table)
    return data.getvalue().to_pybytes()


NESTED_ROW = field(1, field(1, field(1, b"x") + field(2, field(6, field(1, b"", 3_900_000)))))
TEXTS = (
    "SELECT count(DISTINCT upper(repeat('a', 30000) || x) || lower(repeat('b', 1000) || x)) FROM t"
)
GROUPS = "SELECT count(*) FROM (SELECT DISTINCT a.x * 10000 + b.x FROM t a, t b) d"

COSTLY = {
    "empty claims": raw(rpc_path(AGGREGATE), lambda: field(2, b"", 4_000_000)),
    "as many as JSON could have": raw(rpc_path(AGGREGATE), lambda: field(2, b"", 340_000)),
    "compressed": raw(
        rpc_path(AGGREGATE), lambda: field(2, b"", 4_000_000), compression=grpc.Compression.Gzip
    ),
    "a nested cell": raw(rpc_path(AGGREGATE), lambda: NESTED_ROW),
    "a stream's question": raw(
        f"/{SERVICE.full_name}/StreamAudit", lambda: field(1, field(1, b"", 4_000_000))
    ),
    "rows over REST": lambda server: rest(
        server, AGGREGATE, b'{"claims":[],"rows":[' + b"{}," * 340_000 + b"{}]}"
    ),
    "long texts": lambda server: grpc_json(server, QUERY, inline(TEXTS)),
    "groups": lambda server: outcome_of(start_stream(server.channel, GROUPS)),
    "a batch": lambda server: outcome_of(
        start_stream(server.channel, "SELECT sum(x) FROM t", data=one_large_batch(), layout="ARROW")
    ),
}


@pytest.mark.parametrize(
    ("mib", "kinds"),
    [(512, ["empty claims"]), (512, list(COSTLY)), (192, list(COSTLY))],
    ids=["one kind", "a mix", "a mix in little room"],
)
def test_costly_messages_at_once(mib, kinds):
    one_large_batch()
    with Server("--threads", "8", "--max-memory", f"{mib}MiB") as server:
        with ThreadPoolExecutor(CALLERS) as callers:
            calls = [
                callers.submit(COSTLY[kinds[i % len(kinds)]], server) for i in range(2 * CALLERS)
            ]
            while not all(call.done() for call in calls):
                assert health(server)[0] == "SERVING"
        outcomes = [call.result() for call in calls]
        assert all(outcome.cause for outcome in outcomes if isinstance(outcome, Refusal))
        peak = process_status(server, "VmHWM") / 1024
        print(f"--max-memory {mib}MiB, {len(kinds)} kinds: peak {peak:.0f} MiB")
        assert peak < 1.25 * mib
        await_in_flight(server, 0)
        assert health(server) == SERVING
        assert grpc_typed(server, AGGREGATE, REQUEST) == REPLY


def filled(start: bytes, piece: bytes, end: bytes) -> bytes:
    return start + piece * ((LIMIT - len(start) - len(end)) // len(piece)) + end


COUNT = b'{"question":{"claims":["count(*) = 1"]},"rows":['
DENSE = {
    "empty rows": lambda: filled(COUNT, b"{},", b"{}]}"),
    "changing columns": lambda: filled(COUNT, b'{},{"":1},', b"{}]}"),
    "escapes": lambda: filled(COUNT, rb'{"\n":"\n"},', b"{}]}"),
    "one wide row": lambda: filled(COUNT + b"{", b'"":1,', b'"":1}]}'),
    "a long list": lambda: filled(b'{"question":{"claims":[', b'"",', b'""]}}'),
}


@pytest.mark.parametrize("shape", DENSE)
def test_a_large_request_keeps_to_half_of_the_memory(shape):
    with Server() as server:
        outcome = rest(server, AUDIT, DENSE[shape]())
        assert not isinstance(outcome, Refusal) or outcome.cause == "limit_exceeded"
        peak = process_status(server, "VmHWM") / 1024
        print(f"{shape}: peak {peak:.0f} MiB")
        assert peak < 1024


def test_a_bomb_takes_no_memory():
    with Server() as server:
        call = raw(rpc_path(AUDIT), lambda: bytes(400 * MIB), compression=grpc.Compression.Gzip)
        assert [post_gzipped(server, bomb()), call(server)] == [invalid("input_too_large")] * 2
        assert process_status(server, "VmHWM") / 1024 < 128


@pytest.mark.parametrize("mib", [512, 2048])
@pytest.mark.parametrize("way", ["rest", "gzip", "grpc"])
def test_large_requests_at_once(mib, way):
    body = orders(AUDIT, size=mib * MIB // 32)
    if way == "gzip":
        body = gzip.compress(body, 1)
    message = field(AuditTableRequest.JSON_FIELD_NUMBER, field(2, body))

    def call(server: Server) -> object:
        if way == "grpc":
            reply = raw(rpc_path(AUDIT), lambda: message)(server)
            return reply if isinstance(reply, Refusal) else b'{"valid":true' in reply
        reply = post_gzipped(server, body) if way == "gzip" else rest(server, AUDIT, body)
        return reply if isinstance(reply, Refusal) else reply["valid"]

    count = 8 if way == "gzip" else 40
    with Server("--threads", "8", "--max-memory", f"{mib}MiB") as server:
        with ThreadPoolExecutor(count) as callers:
            outcomes = list(callers.map(call, [server] * count))
        peak = process_status(server, "VmHWM") / 1024
        print(f"--max-memory {mib}MiB, {way}: peak {peak:.0f} MiB, {outcomes.count(True)} verdicts")
        assert True in outcomes and all(outcome in (True, BUSY) for outcome in outcomes)
        assert peak < 1.25 * mib
        await_in_flight(server, 0)
        assert call(server) is True
