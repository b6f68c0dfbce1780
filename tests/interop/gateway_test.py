"""Through the real Envoy, a caller gets what the server's own listeners would give."""

import gzip
import http.client
import json
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import grpc
import pytest
from grpc_reflection.v1alpha import reflection_pb2, reflection_pb2_grpc
from tablecheck.v1 import audit_pb2, service_pb2_grpc

from tests.interop.gateway import Gateway, free_address
from tests.server.large import BROKEN, GZIP, LIMIT, SMALL, bomb, orders
from tests.server.observe import grpc_health
from tests.server.peers import connect, post_header, read_until_closed
from tests.support.cases import CASES
from tests.support.outcomes import Refusal, assert_same, from_envelope, from_rpc_error
from tests.support.programs import TIMEOUT_SECONDS, run
from tests.support.server import Server
from tests.support.tools import AGGREGATE, AUDIT, GROUP_BY, SERVICE, TOOLS
from tests.support.transports import (
    command_remote,
    encode,
    grpc_json,
    grpc_typed,
    http_call,
    rest,
    transports_for,
)
from tests.support.waiting import eventually

URL = TOOLS[AGGREGATE].url
TOOL_URL = URL.removesuffix("/execute")
BODY = encode(TOOLS[AGGREGATE].example)
MAX_BODY_BYTES = 1 << 20
UNAVAILABLE = 14


@pytest.fixture(scope="module")
def gateway(server):
    with Gateway(server.grpc_address) as running:
        yield running


def summary(response):
    headers = ("Content-Type", "Allow", "WWW-Authenticate", "Retry-After", "Accept-Encoding")
    body = json.loads(response.body) if response.body else None
    # As text, so that 1 and 1.0 differ; in pieces, so that pytest can show a difference quickly.
    text = json.dumps(body, sort_keys=True, indent=0).splitlines()
    return response.status, {name: response.headers[name] for name in headers}, text


def alike(server, gateway, method, path, body=None, headers=None):
    """The gateway's response, which must equal the server's."""
    direct, proxied = (
        http_call(peer, method, path, iter(body) if isinstance(body, list) else body, headers)
        for peer in (server, gateway)
    )
    assert summary(proxied) == summary(direct)
    return proxied


@pytest.mark.parametrize("case", CASES, ids=str)
def test_case(server, gateway, case):
    response = alike(server, gateway, "POST", TOOLS[case.tool_id].url, encode(case.request))
    assert_same(response.outcome(), case.expected)
    for transport in {grpc_json, grpc_typed} & {*transports_for(case.tool_id, case.request)}:
        assert_same(transport(gateway, case.tool_id, case.request), case.expected)


def test_all_cases_on_one_connection(gateway):
    assert CASES
    with closing(http.client.HTTPConnection(gateway.http_address)) as connection:
        for case in CASES:
            connection.request("POST", TOOLS[case.tool_id].url, encode(case.request))
            response = connection.getresponse()
            response.read()
            assert (response.status != 200) == isinstance(case.expected, Refusal), case
            assert not response.will_close, case


@pytest.mark.parametrize(
    ("method", "path", "status"),
    [
        ("GET", "/healthz", 200),
        ("GET", "/healthz?probe=1", 200),
        ("GET", "/openapi.json", 200),
        ("GET", "/openapi.json?v=2", 200),
        ("GET", "/v1/tools", 200),
        *[("GET", tool.url.removesuffix("/execute"), 200) for tool in TOOLS.values()],
        ("HEAD", "/healthz", 200),
        ("HEAD", "/openapi.json", 200),
        ("HEAD", "/v1/tools", 200),
        ("HEAD", TOOL_URL, 200),
        ("POST", URL + "?rows=1", 400),
        ("POST", URL + "?json.data=e30=", 400),
        ("POST", URL + "?", 400),
        ("GET", "/v1/tools?page=2", 400),
        ("GET", TOOL_URL + "?version=2.0.0", 400),
        ("GET", "/", 404),
        ("HEAD", "/", 404),
        ("POST", "/nowhere", 404),
        ("GET", "/v1/tools/", 404),
        ("GET", TOOL_URL + "/", 404),
        ("GET", TOOL_URL.removesuffix("1.0.0"), 404),
        ("GET", TOOL_URL.replace("-", "%2D"), 404),
        ("GET", TOOL_URL.replace("1.0.0", "1.0.1"), 404),
        ("POST", URL + "/", 404),
        ("POST", URL + ":verb", 404),
        ("POST", URL.replace("1.0.0", "1.0.1"), 404),
        ("POST", URL.replace(AGGREGATE, "nothing"), 404),
        ("POST", URL.replace(AGGREGATE, "nothing") + "?a=1", 404),
        ("GET", URL.replace(AGGREGATE, "nothing"), 404),
        ("POST", f"/{SERVICE.full_name}/CheckAggregate", 404),
        *[(method, URL, 405) for method in ("GET", "HEAD", "PUT", "DELETE", "OPTIONS", "TRACE")],
        ("GET", URL + "?a=1", 405),
        *[("POST", path, 405) for path in ("/healthz", "/openapi.json", "/v1/tools", TOOL_URL)],
    ],
)
@pytest.mark.parametrize("body", [None, BODY], ids=["bare", "body"])
def test_route(server, gateway, method, path, status, body):
    assert alike(server, gateway, method, path, body).status == status


def test_head_leaves_the_connection_usable(gateway):
    with closing(http.client.HTTPConnection(gateway.http_address)) as connection:
        for path in ("/v1/tools", "/openapi.json", "/healthz", TOOL_URL, URL, "/"):
            connection.request("HEAD", path)
            head = connection.getresponse()
            head.read()
            assert not head.will_close, path
            connection.request("GET", path)
            assert int(head.headers["Content-Length"]) == len(connection.getresponse().read())


@pytest.mark.parametrize(
    "headers",
    [
        {},
        {"Content-Type": "application/x-www-form-urlencoded"},
        {"Content-Type": "text/plain; charset=utf-16"},
        {"Content-Type": "application/grpc"},
        {"Content-Type": "caf\xe9"},
        {"User-Agent": "caf\xe9", "X-Key-Bin": "!", "Grpc-Timeout": "1n"},
        {"Accept-Encoding": "gzip", "Expect": "100-continue"},
    ],
    ids=str,
)
def test_headers_do_not_matter(server, gateway, headers):
    assert alike(server, gateway, "POST", URL, BODY, headers).status == 200
    assert alike(server, gateway, "POST", URL, b"{", headers).status == 400
    assert alike(server, gateway, "POST", "/", BODY, headers).status == 404


@pytest.mark.parametrize("body", [None, b"", []], ids=repr)
def test_empty_body(server, gateway, body):
    assert alike(server, gateway, "POST", URL, body).outcome().cause == "malformed_json"


@pytest.mark.parametrize("chunked", [False, True])
@pytest.mark.parametrize(("excess", "status"), [(0, 200), (1, 413), (MAX_BODY_BYTES, 413)])
def test_body_limit(server, gateway, chunked, excess, status):
    body = BODY.ljust(MAX_BODY_BYTES + excess)
    if chunked:
        body = [body[start : start + 50_000] for start in range(0, len(body), 50_000)]
    assert alike(server, gateway, "POST", URL, body).status == status


@pytest.mark.parametrize("tool_id", TOOLS)
def test_each_tool_has_its_own_limit_and_encodings(server, gateway, tool_id):
    tool = TOOLS[tool_id]
    limit, body = tool.definition["limits"]["max_input_bytes"], encode(tool.example)
    assert alike(server, gateway, "POST", tool.url, body.ljust(limit)).status == 200
    assert alike(server, gateway, "POST", tool.url, body.ljust(limit + 1)).status == 413
    zipped = alike(server, gateway, "POST", tool.url, gzip.compress(body), GZIP)
    assert zipped.status == (200 if limit == LIMIT else 415)
    for encoding, status in ("br", 415), ("caf\xe9", 415), ("Identity", 200), ("", 200):
        headers = {"Content-Encoding": encoding}
        assert alike(server, gateway, "POST", tool.url, body, headers).status == status


def test_a_full_table(server, gateway):
    url, body = TOOLS[AUDIT].url, orders(AUDIT)
    plain = alike(server, gateway, "POST", url, body).outcome()
    assert plain["valid"] is True
    assert http_call(gateway, "POST", url, gzip.compress(body, 1), GZIP).outcome() == plain
    assert grpc_json(gateway, AUDIT, body) == plain


def test_bad_gzip(server, gateway):
    url = TOOLS[AUDIT].url
    assert alike(server, gateway, "POST", url, bomb(), GZIP).status == 413
    for body, words in BROKEN.values():
        assert words in alike(server, gateway, "POST", url, body, GZIP).outcome().message


def test_a_small_server_says_what_it_takes():
    with Server("--max-memory", "256MiB") as server, Gateway(server.grpc_address) as gateway:
        for size, status in (8 << 20, 200), (9 << 20, 413):
            response = alike(server, gateway, "POST", TOOLS[AUDIT].url, SMALL.ljust(size))
            assert response.status == status


@pytest.mark.parametrize("coding", [b"gzip", b"gzip, chunked"])
def test_a_bad_transfer_encoding_is_not_worth_a_retry(gateway, coding):
    with connect(gateway.http_address) as peer:
        peer.sendall(
            post_header(None).replace(b"chunked", coding) + b"GET /healthz HTTP/1.1\r\n\r\n"
        )
        received = read_until_closed(peer)
    assert received.startswith(b"HTTP/1.1 400 ") and received.count(b"HTTP/1.1 ") == 1
    assert b"malformed_request" in received


def test_header_limit(server, gateway):
    assert alike(server, gateway, "POST", URL, BODY, {"X-Padding": "x" * 20_000}).status == 431


def test_largest_reply(server, gateway):
    request = TOOLS[GROUP_BY].example | {"rows": [{"k": "x" * 1_048_000}], "group_by": ["k"] * 8}
    request |= {"aggregates": [], "claimed_rows": []}
    assert len(alike(server, gateway, "POST", TOOLS[GROUP_BY].url, encode(request)).body) > 8.38e6
    same = grpc_typed(gateway, GROUP_BY, request) == rest(server, GROUP_BY, request)
    assert same


def test_request_id_reaches_the_log_and_comes_back(server, gateway):
    response = http_call(gateway, "POST", URL, BODY, {"X-Request-Id": "through-envoy"})
    assert response.headers.get_all("X-Request-Id") == ["through-envoy"]
    eventually(lambda: '"through-envoy"' in server.log())


def test_tokens(tmp_path):
    (tmp_path / "tokens").write_text("sesame\n")
    with (
        Server("--token-file", tmp_path / "tokens") as server,
        Gateway(server.grpc_address) as gateway,
    ):
        for headers in ({}, {"Authorization": "Bearer wrong"}):
            for method, path in [("POST", URL), ("GET", URL), ("GET", "/openapi.json")]:
                assert alike(server, gateway, method, path, BODY, headers).status == 401
        right = {"Authorization": "Bearer sesame"}
        assert alike(server, gateway, "POST", URL, BODY, right).status == 200
        assert alike(server, gateway, "GET", "/healthz").status == 200
        assert grpc_json(gateway, AGGREGATE, BODY).cause == "invalid_token"
        # Where docs/deployment.md says that the two differ.
        for request, statuses in [
            (("GET", TOOL_URL.replace(AGGREGATE, "nothing")), [404, 401]),
            (("GET", "/metrics", None, right), [200, 404]),
        ]:
            assert [http_call(peer, *request).status for peer in (server, gateway)] == statuses
        # Envoy passes the headers on while it reads the body, so the two refusals race. With the
        # body held back, only the token can be refused.
        oversized = BODY.ljust(MAX_BODY_BYTES + 1)
        announced = {"Content-Length": str(len(oversized))}
        assert alike(server, gateway, "POST", URL, BODY, announced).status == 401
        assert http_call(server, "POST", URL, oversized).status == 401
        assert http_call(gateway, "POST", URL, oversized).status in (401, 413)
        assert alike(server, gateway, "POST", URL, oversized, right).status == 413


def test_overload():
    request = {"rows": [{"a": "1.5"}] * 10_000, "claims": TOOLS[AGGREGATE].example["claims"]}
    body = encode(request).ljust(MAX_BODY_BYTES)

    def first_refusal(peer):
        with ThreadPoolExecutor(8) as pool:
            for _ in range(100):
                for response in pool.map(lambda _: http_call(peer, "POST", URL, body), range(8)):
                    if response.status == 429:
                        return response
        pytest.fail("the server was never busy")

    with Server("--max-calls", "1") as server, Gateway(server.grpc_address) as gateway:
        assert summary(first_refusal(gateway)) == summary(first_refusal(server))


def test_no_server():
    with Gateway(free_address(), health=503) as gateway:
        assert json.loads(http_call(gateway, "GET", "/healthz").body) == {"status": "NOT_SERVING"}
        for method, path in [("POST", URL), ("GET", "/v1/tools"), ("GET", TOOL_URL)]:
            response = http_call(gateway, method, path, BODY)
            refusal = from_envelope(json.loads(response.body))
            assert (response.status, refusal) == (503, Refusal(UNAVAILABLE, "no_server", ""))
            assert refusal.message.startswith("unavailable no_server: ")
        assert grpc_json(gateway, AGGREGATE, BODY).code == UNAVAILABLE


def test_health_follows_the_server():
    with (
        Server() as server,
        Gateway(server.grpc_address.replace("127.0.0.1", "localhost")) as gateway,
    ):
        os.kill(server.pid, signal.SIGSTOP)
        try:
            gateway.await_health(503)
        finally:
            os.kill(server.pid, signal.SIGCONT)
        gateway.await_health(200)
        assert http_call(gateway, "POST", URL, BODY).status == 200


def test_client_and_health_over_grpc(server, gateway):
    assert command_remote(gateway, AGGREGATE, BODY) == rest(server, AGGREGATE, BODY)
    assert grpc_health(gateway.channel) == "SERVING"


def test_reflection(gateway):
    stub = reflection_pb2_grpc.ServerReflectionStub(gateway.channel)
    request = reflection_pb2.ServerReflectionRequest(list_services="")
    (reply,) = stub.ServerReflectionInfo(iter([request]), timeout=TIMEOUT_SECONDS)
    assert SERVICE.full_name in [service.name for service in reply.list_services_response.service]


def test_stream_outlasts_envoys_default_timeout_and_outgrows_its_buffers(gateway):
    part, header, chunk = (
        audit_pb2.StreamAuditRequest,
        b"a,b\n",
        (b"1," + b"x" * 997 + b"\n") * 1000,
    )
    chunks = 16

    def parts():
        yield part(question={"claims": [f"sum(a) = {chunks * 1000}"]})
        yield part(file={"format": audit_pb2.TABLE_FORMAT_CSV, "name": "slow.csv"})
        yield part(chunk=header)
        for _ in range(chunks):
            time.sleep(1)
            yield part(chunk=chunk)
        yield part(end={"byte_count": len(header) + chunks * len(chunk)})

    stub = service_pb2_grpc.TableCheckServiceStub(gateway.channel)
    result = stub.StreamAudit(parts(), timeout=TIMEOUT_SECONDS).result
    assert (result.valid, result.rows_read) == (True, chunks * 1000)


def test_a_stream_without_its_end_gets_the_servers_refusal(server, gateway):
    part = audit_pb2.StreamAuditRequest
    parts = [
        part(question={"claims": ["sum(a) = 1"]}),
        part(file={"format": audit_pb2.TABLE_FORMAT_CSV}),
        part(chunk=b"a\n1\n"),
    ]
    refusals = []
    for peer in (server, gateway):
        stub = service_pb2_grpc.TableCheckServiceStub(peer.channel)
        with pytest.raises(grpc.RpcError) as raised:
            stub.StreamAudit(iter(parts), timeout=TIMEOUT_SECONDS)
        refusals.append(from_rpc_error(raised.value))
    assert refusals[0].cause and refusals[1] == refusals[0]


def test_launcher_refuses_a_bad_address_and_a_taken_port(gateway):
    for arguments in (["nowhere"], ["--listen", "8081"], ["--listen"]):
        result = run("server/gateway/run", *arguments)
        assert (result.returncode, b"expected HOST:PORT" in result.stderr) == (2, True)
    result = run("server/gateway/run", "--listen", gateway.http_address, free_address())
    assert result.returncode != 0
    assert b"Address already in use" in result.stderr
