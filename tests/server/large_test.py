"""The tools that are not strict take 64 MiB, plain or compressed."""

import gzip
import time

import grpc
import pytest
from tablecheck.v1 import audit_pb2, query_pb2, service_pb2_grpc

from tests.server.costly import ENDLESS, inline
from tests.server.large import BROKEN, LIMIT, SMALL, bomb, orders, post_gzipped
from tests.server.observe import await_in_flight, await_work
from tests.server.peers import MIB, connect, outcome_of, post_header, read_response, rpc_path
from tests.support import messages
from tests.support.builders import verdict
from tests.support.outcomes import invalid
from tests.support.programs import TIMEOUT_SECONDS
from tests.support.server import Server
from tests.support.tools import AUDIT, QUERY, REPORT, TOOLS
from tests.support.transports import encode, grpc_call, grpc_json, grpc_typed, http_call, rest

URL = TOOLS[AUDIT].url


def start_json(server, tool_id, body, **options):
    message = messages.new_request(tool_id)
    message.json.data = body
    stub = service_pb2_grpc.TableCheckServiceStub(server.channel)
    return getattr(stub, TOOLS[tool_id].method.name).future(message, TIMEOUT_SECONDS, **options)


@pytest.mark.parametrize("form", ["rows", "csv"])
@pytest.mark.parametrize("tool_id", [AUDIT, QUERY, REPORT])
def test_a_full_table_gets_its_verdict(server, tool_id, form):
    assert rest(server, tool_id, orders(tool_id, form))["valid"] is True


def test_the_last_row_counts(server):
    start, _, end = orders(AUDIT).rpartition(b"1.25")
    assert verdict(grpc_json(server, AUDIT, start + b"1.26" + end)) == "wrong"


def test_a_full_table_of_typed_rows(server):
    """Long texts, lists and changing columns are read in place too, with no map for each row."""
    rows = [{"x": 1, "note": "n" * 200, "tags": [1, 2]}, {"x": 2}, {"y": None, "x": 3}]
    count = (LIMIT - 1000) // len(encode(rows))
    table = query_pb2.QueryTable()
    for row in rows:
        table.rows.add().update(row)
    question = {"sql": "SELECT sum(x) FROM t", "values": [str(6 * count)]}
    request = query_pb2.CheckQueryRequest(question=question, tables=[{"name": "t"}])
    request.tables[0].MergeFromString(table.SerializeToString() * count)
    assert request.ByteSize() > LIMIT
    reply = grpc_call(server, QUERY, request)
    assert (reply["valid"], reply["rows_read"]) == (True, 3 * count)


def test_a_typed_table_that_the_query_leaves_unread_is_measured(server):
    request = inline("SELECT min(x) FROM t")
    request["tables"].append({"name": "u", "rows": [{"x": "x" * MIB}] * 64})
    assert grpc_typed(server, QUERY, request) == invalid("input_too_large")


@pytest.mark.parametrize("transport", [rest, grpc_typed])
def test_only_tables_may_be_large(server, transport):
    outcome = transport(server, AUDIT, {"question": {"null_tokens": [""] * 600_000}, "csv": "x"})
    assert outcome == invalid("limit_exceeded") and "apart from plain rows" in outcome.message


def test_gzip(server):
    assert verdict(post_gzipped(server, gzip.compress(orders(AUDIT), 1))) == "valid"
    past = gzip.compress(SMALL.ljust(LIMIT + 1), 1)
    assert post_gzipped(server, past) == invalid("input_too_large")
    members = gzip.compress(SMALL[:9]) + gzip.compress(b"") + gzip.compress(SMALL[9:])
    assert post_gzipped(server, members) == rest(server, AUDIT, SMALL)


@pytest.mark.parametrize("fault", BROKEN)
def test_broken_gzip(server, fault):
    body, words = BROKEN[fault]
    outcome = post_gzipped(server, body)
    assert outcome == invalid("malformed_request") and words in outcome.message


def test_inflating_stops_at_the_limit(server):
    """Had it gone on, it would have met the corrupt end."""
    assert post_gzipped(server, bomb() + b"corrupt") == invalid("input_too_large")


@pytest.mark.parametrize("encoding", ["br", "gzip, gzip", "deflate"])
def test_other_encodings(server, encoding):
    response = http_call(server, "POST", URL, SMALL, {"Content-Encoding": encoding})
    assert (response.status, response.headers["Accept-Encoding"]) == (415, "gzip")


@pytest.mark.parametrize("compression", [grpc.Compression.Gzip, grpc.Compression.Deflate])
def test_grpcs_own_compression(server, compression):
    reply = start_json(server, AUDIT, SMALL.ljust(LIMIT), compression=compression).result()
    assert reply.json.data.startswith(b'{"valid":true')
    past = start_json(server, AUDIT, SMALL.ljust(LIMIT + 1), compression=compression)
    assert outcome_of(past) == invalid("input_too_large")

    part, data = audit_pb2.StreamAuditRequest, b"x\n" + b"1\n" * 100_000
    parts = [
        part(question={"claims": ["sum(x) = 100000"]}),
        part(file={"format": audit_pb2.TABLE_FORMAT_CSV}),
        part(chunk=data),
        part(end={"byte_count": len(data)}),
    ]
    stub = service_pb2_grpc.TableCheckServiceStub(server.channel)
    assert stub.StreamAudit(iter(parts), TIMEOUT_SECONDS, compression=compression).result.valid


@pytest.mark.parametrize("mib", [64, 256])
def test_a_small_server_says_what_it_takes(mib):
    most = mib * MIB // 32
    with Server("--max-memory", f"{mib}MiB") as server:

        def gzipped(server, tool_id, body):
            return post_gzipped(server, gzip.compress(body, 1), tool_id)

        for transport in rest, gzipped, grpc_json:
            assert verdict(transport(server, AUDIT, orders(AUDIT, size=most))) == "valid"
            for size in most + 100, LIMIT:
                await_in_flight(server, 0)
                outcome = transport(server, AUDIT, SMALL.ljust(size))
                assert outcome == invalid("input_too_large")
                assert f"at most {most} bytes" in outcome.message


def test_large_calls_take_turns_and_small_ones_pass_them():
    with Server("--threads", "2") as server:
        endless = start_json(server, QUERY, encode(inline(ENDLESS["join"])).ljust(LIMIT))
        await_work(server)
        leaving, waiting = (start_json(server, AUDIT, SMALL.ljust(LIMIT)) for _ in range(2))
        await_in_flight(server, 3)
        assert verdict(rest(server, AUDIT, SMALL.ljust(MIB))) == "valid"
        assert verdict(post_gzipped(server, gzip.compress(SMALL))) == "valid"
        await_work(server)
        assert leaving.cancel()
        await_in_flight(server, 2)
        assert not waiting.done() and endless.cancel()
        assert waiting.result().json.data.startswith(b'{"valid":true')


def test_each_mib_earns_time_to_arrive():
    """Sending takes longer than the peer's timeout in all, and far less for each MiB."""
    body = SMALL.ljust(16 * MIB)
    with Server("--peer-timeout", "3") as server, connect(server.http_address) as peer:

        def late_message():
            peer.sendall(post_header(len(body), url=URL))
            for start in range(0, len(body), MIB):
                time.sleep(0.25)
                peer.sendall(body[start : start + MIB])
            yield audit_pb2.AuditTableRequest(json={"data": body}).SerializeToString()

        reply = server.channel.stream_unary(rpc_path(AUDIT))(late_message(), TIMEOUT_SECONDS)
        assert b'{"valid":true' in reply
        assert verdict(read_response(peer).outcome()) == "valid"
