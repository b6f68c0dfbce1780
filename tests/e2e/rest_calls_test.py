"""What is peculiar to REST: URLs, methods, content types and connections."""

import http.client
from contextlib import closing

import pytest

from tests.support.outcomes import (
    NOT_FOUND,
    UNIMPLEMENTED,
    Refusal,
    assert_same,
)
from tests.support.programs import TIMEOUT_SECONDS
from tests.support.server import Server
from tests.support.tools import (
    AGGREGATE,
    TOOLS,
)
from tests.support.transports import encode, http_call

URL = TOOLS[AGGREGATE].url
TRUE_CLAIM = TOOLS[AGGREGATE].definition["examples"][0]
BODY = encode(TRUE_CLAIM["input"])


def test_healthz(server: Server) -> None:
    assert http_call(server, "GET", "/healthz").status == 200


@pytest.mark.parametrize(
    "path",
    [
        "/v1/tools/no-such-tool/versions/1.0.0/execute",
        URL.replace("1.0.0", "1.0.1"),
        URL + "/more",
        "/nothing",
    ],
)
def test_an_unknown_url_is_404(server: Server, path: str) -> None:
    response = http_call(server, "POST", path, BODY)
    assert (response.status, response.outcome()) == (404, Refusal(NOT_FOUND, "unknown_tool", ""))


@pytest.mark.parametrize("method", ["GET", "PUT", "DELETE"])
def test_only_post_executes(server: Server, method: str) -> None:
    response = http_call(server, method, URL, BODY)
    assert response.outcome() == Refusal(UNIMPLEMENTED, "wrong_method", "")


@pytest.mark.parametrize(
    "content_type",
    [None, "application/x-www-form-urlencoded", "text/plain; charset=utf-16", "image/png"],
)
def test_a_body_is_json_whatever_its_content_type(server: Server, content_type: str | None) -> None:
    headers = {"Content-Type": content_type} if content_type else {}
    assert_same(http_call(server, "POST", URL, BODY, headers).outcome(), TRUE_CLAIM["output"])


def test_a_connection_outlives_a_refusal(server: Server) -> None:
    statuses = []
    connection = http.client.HTTPConnection(server.http_address, timeout=TIMEOUT_SECONDS)
    with closing(connection):
        for body in BODY, b"{", BODY:
            connection.request("POST", URL, body)
            response = connection.getresponse()
            response.read()
            statuses.append((response.status, response.will_close))
    assert statuses == [(200, False), (400, False), (200, False)]
