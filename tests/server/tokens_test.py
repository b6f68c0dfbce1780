"""Bearer tokens, on both listeners and in the command."""

import grpc
import pytest

from tests.server.observe import SERVING, health, logged
from tests.server.peers import BODY, REPLY, URL, outcome_of, small_audit, start_call
from tests.support.builders import verdict
from tests.support.outcomes import Refusal, from_rpc_error, invalid
from tests.support.programs import CLIENT, TIMEOUT_SECONDS, run
from tests.support.server import Server
from tests.support.tools import AGGREGATE, SERVICE
from tests.support.transports import command_outcome, http_call

INVALID_TOKEN = Refusal(grpc.StatusCode.UNAUTHENTICATED.value[0], "invalid_token", "")


@pytest.fixture(scope="module")
def token_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("tokens") / "tokens"
    # As an editor on Windows might save it.
    path.write_bytes(b"\xef\xbb\xbffirst-secret\r\n\r\n  second-secret  \r\n")
    return path


@pytest.fixture(scope="module")
def guarded(token_file):
    with Server("--token-file", token_file) as server:
        yield server


def call_each_way(server, authorization):
    metadata = [] if authorization is None else [("authorization", authorization)]
    return [
        http_call(server, "POST", URL, BODY, dict(metadata)).outcome(),
        outcome_of(start_call(server.channel, metadata=metadata)),
        small_audit(server.channel, metadata),
    ]


@pytest.mark.parametrize("header", ["Bearer first-secret", "bearer second-secret"])
def test_each_token_is_accepted(guarded, header):
    over_rest, over_grpc, streamed = call_each_way(guarded, header)
    assert (over_rest, over_grpc, verdict(streamed)) == (REPLY, REPLY, "valid")


@pytest.mark.parametrize(
    "header",
    [
        None,
        "",
        "Bearer",
        "Bearer ",
        "first-secret",
        "Basic first-secret",
        "Bearer first-secre",
        "Bearer first-secrets",
        "Bearer FIRST-SECRET",
        "Bearer first-secret second-secret",
    ],
)
def test_anything_else_is_refused(guarded, header):
    assert call_each_way(guarded, header) == [INVALID_TOKEN] * 3


def test_health_needs_no_token(guarded):
    assert health(guarded) == SERVING


@pytest.mark.parametrize("path", ["/metrics", "/v1/tools", "/openapi.json"])
def test_every_other_url_needs_one(guarded, path):
    refused = http_call(guarded, "GET", path)
    assert (refused.status, refused.headers["WWW-Authenticate"]) == (401, "Bearer")
    headers = {"Authorization": "Bearer first-secret"}
    assert http_call(guarded, "GET", path, headers=headers).status == 200


@pytest.mark.parametrize("method", [method.name for method in SERVICE.methods])
def test_every_rpc_needs_one(guarded, method):
    with pytest.raises(grpc.RpcError) as raised:
        guarded.channel.unary_unary(f"/{SERVICE.full_name}/{method}")(b"", TIMEOUT_SECONDS)
    assert from_rpc_error(raised.value) == INVALID_TOKEN


def test_no_token_is_logged(token_file):
    with Server("--token-file", token_file) as server:
        call_each_way(server, "Bearer first-secret")
        call_each_way(server, "Bearer mistyped-secret")
        outcomes = [line["outcome"] for line in logged(server, 6)]
        assert outcomes == ["held"] * 3 + ["unauthenticated"] * 3
        assert "secret" not in server.log()


@pytest.mark.parametrize(
    ("arguments", "stdin"),
    [
        (["run", AGGREGATE], BODY),
        (["audit", "-", "--format", "csv", "--claim", "sum(x) = 3", "--json"], b"x\n1\n2\n"),
    ],
    ids=["run", "audit"],
)
def test_the_command_sends_a_token(guarded, token_file, tmp_path, arguments, stdin):
    def command(*flags):
        flags = ["--server", guarded.grpc_address, *flags]
        return command_outcome(run(CLIENT, *arguments, *flags, stdin=stdin))

    (tmp_path / "unsendable").write_bytes(b"caf\xc3\xa9\n")
    assert verdict(command("--token-file", token_file)) == "valid"
    assert command() == INVALID_TOKEN
    assert command("--token-file", tmp_path / "unsendable") == invalid("invalid_value")
