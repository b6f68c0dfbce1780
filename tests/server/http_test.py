"""HTTP manners, mostly on a bare socket, where a client library cannot hide a fault."""

import email.utils
import json
import re
import socket
import time

import pytest

from tests.server.peers import (
    BODY,
    MIB,
    REPLY,
    URL,
    connect,
    post_header,
    read_response,
    read_until_closed,
)
from tests.support.outcomes import invalid
from tests.support.transports import http_call

CALL = post_header(len(BODY)) + BODY
LAST_CALL = post_header(len(BODY), "Connection: close") + BODY
CONTINUE = b"HTTP/1.1 100 Continue\r\n\r\n"


@pytest.fixture
def peer(server):
    with connect(server.http_address) as connection:
        yield connection


def statuses(peer):
    """Of every response from now until the server closes the connection."""
    return [int(s) for s in re.findall(rb"^HTTP/1\.[01] (\d+)", read_until_closed(peer), re.M)]


def test_keep_alive_until_the_client_says_close(peer):
    for _ in range(3):
        peer.sendall(CALL)
        assert read_response(peer).outcome() == REPLY
    peer.sendall(LAST_CALL + CALL)
    assert statuses(peer) == [200]


def test_pipelined_calls_are_answered_in_order(peer):
    large = BODY.ljust(100_000)
    peer.sendall(post_header(len(large)) + large + post_header(1) + b"{" + LAST_CALL)
    assert statuses(peer) == [200, 400, 200]


def test_http_1_0_closes_after_one_call(peer):
    peer.sendall(CALL.replace(b"HTTP/1.1", b"HTTP/1.0") * 2)
    assert statuses(peer) == [200]


def test_a_client_that_has_finished_sending_still_gets_its_reply(peer):
    peer.sendall(post_header(MIB) + BODY.ljust(MIB))
    peer.shutdown(socket.SHUT_WR)
    assert read_response(peer).outcome() == REPLY


def test_a_body_cut_short_gets_no_verdict(peer):
    peer.sendall(post_header(len(BODY) + 1) + BODY)
    peer.shutdown(socket.SHUT_WR)
    assert statuses(peer) == []


def test_a_chunked_body_with_extensions_and_a_trailer(peer):
    peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    chunks = b"".join(b"1;note=x\r\n%c\r\n" % byte for byte in BODY)
    for byte in post_header(None) + chunks + b"0\r\nX-Note: y\r\n\r\n":
        peer.sendall(bytes([byte]))
    assert read_response(peer).outcome() == REPLY
    peer.sendall(LAST_CALL)
    assert statuses(peer) == [200]


@pytest.mark.parametrize(
    ("size", "expected"),
    [(MIB, REPLY), (MIB + 1, invalid("input_too_large"))],
    ids=["at the limit", "past it"],
)
def test_the_limit_on_a_chunked_body(server, size, expected):
    body = BODY.ljust(size)
    chunks = (body[start : start + 50_000] for start in range(0, size, 50_000))
    assert http_call(server, "POST", URL, chunks).outcome() == expected


def test_100_continue_comes_before_the_body(peer):
    peer.sendall(post_header(len(BODY), "Expect: 100-continue"))
    with peer.makefile("rb") as reader:
        assert reader.read(len(CONTINUE)) == CONTINUE
    peer.sendall(BODY)
    assert read_response(peer).outcome() == REPLY


@pytest.mark.parametrize(("length", "url", "status"), [(MIB + 1, URL, 413), (9, "/nothing", 404)])
def test_a_doomed_call_is_not_told_to_continue(peer, length, url, status):
    peer.sendall(post_header(length, "Expect: 100-continue", url=url))
    assert statuses(peer) == [status]


@pytest.mark.parametrize("chunked", [False, True])
def test_a_413_reaches_a_client_that_sends_everything_first(server, chunked):
    # More than the kernel's buffers hold, so the server has to keep reading.
    body = (b" " * MIB for _ in range(32))
    headers = {} if chunked else {"Content-Length": str(32 * MIB)}
    response = http_call(server, "POST", URL, body, headers)
    assert (response.status, response.outcome()) == (413, invalid("input_too_large"))
    assert response.headers["Connection"] == "close"


@pytest.mark.parametrize(
    ("method", "path", "allowed"),
    [
        ("GET", URL, "POST"),
        ("OPTIONS", URL, "POST"),
        ("POST", "/healthz", "GET, HEAD"),
        ("DELETE", "/metrics", "GET, HEAD"),
        ("PUT", "/v1/tools", "GET, HEAD"),
    ],
)
def test_405_says_what_is_allowed(server, method, path, allowed):
    response = http_call(server, method, path)
    assert (response.status, response.headers["Allow"]) == (405, allowed)


def test_head_has_the_length_and_not_the_body(server, peer):
    length = len(http_call(server, "GET", "/v1/tools").body)
    peer.sendall(b"HEAD /v1/tools HTTP/1.1\r\nHost: test\r\nConnection: close\r\n\r\n")
    header, _, body = read_until_closed(peer).partition(b"\r\n\r\n")
    assert f"Content-Length: {length}".encode() in header.split(b"\r\n")
    assert body == b""


@pytest.mark.parametrize("url", ["/nothing", "/healthz"])
def test_an_unread_body_is_not_taken_for_the_next_call(peer, url):
    peer.sendall(post_header(len(LAST_CALL), url=url) + LAST_CALL)
    assert statuses(peer) in ([404], [405])


@pytest.mark.parametrize(
    "sent",
    [
        b"nonsense\r\n\r\n",
        post_header(-1),
        post_header(len(BODY), "Content-Length: 1") + BODY,
        post_header(None, "Content-Length: 5") + b"0\r\n\r\n",
        post_header(None) + b"xyz\r\n",
    ],
    ids=["no request line", "negative length", "two lengths", "length and chunks", "bad chunk"],
)
def test_broken_http_gets_400_and_the_connection_ends(peer, sent):
    peer.sendall(sent + CALL)
    header, _, body = read_until_closed(peer).partition(b"\r\n\r\n")
    assert header.startswith(b"HTTP/1.1 400 ")
    assert json.loads(body)["details"][0]["metadata"]["cause"] == "malformed_request"


@pytest.mark.parametrize("coding", ["gzip", "chunked, gzip", "gzip, chunked", "xchunked", ""])
@pytest.mark.parametrize("url", [URL, "/healthz"])
def test_the_body_of_an_unknown_coding_is_not_taken_for_a_request(peer, coding, url):
    peer.sendall(post_header(None, url=url).replace(b"chunked", coding.encode()) + LAST_CALL)
    assert statuses(peer) == [400]


def test_http_1_0_has_no_chunks(peer):
    header = post_header(None, "Connection: keep-alive").replace(b"HTTP/1.1", b"HTTP/1.0")
    peer.sendall(header + b"%x\r\n%b\r\n0\r\n\r\n" % (len(BODY), BODY) + LAST_CALL)
    assert statuses(peer) == [400]


def test_a_whole_url_and_line_ends_between_requests(peer):
    absolute = post_header(len(BODY), url=f"HTTP://test:80{URL}") + BODY
    with_query = post_header(0, url=f"http://test{URL}?a=b")
    peer.sendall(b"\r\n" + absolute + b"\r\n\r\n" + with_query + b"\r")
    peer.sendall(b"\n" + LAST_CALL)
    assert statuses(peer) == [200, 400, 200]


@pytest.mark.parametrize("path", ["/healthz", "/nothing"])
def test_every_response_has_a_date(server, path):
    date = http_call(server, "GET", path).headers["Date"]
    assert re.fullmatch(r"\w{3}, \d\d \w{3} \d{4} \d\d:\d\d:\d\d GMT", date)
    assert abs(email.utils.parsedate_to_datetime(date).timestamp() - time.time()) < 600


def test_a_compressed_body(server):
    response = http_call(server, "POST", URL, BODY, {"Content-Encoding": "gzip"})
    assert (response.status, response.outcome()) == (415, invalid("unsupported_encoding"))
    assert response.headers["Accept-Encoding"] == "identity"
    assert http_call(server, "POST", URL, BODY, {"Content-Encoding": "Identity"}).outcome() == REPLY


def test_a_413_names_the_streams(server):
    assert "StreamQuery" in http_call(server, "POST", URL, bytes(MIB + 1)).outcome().message
