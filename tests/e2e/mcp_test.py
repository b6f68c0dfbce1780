"""`tablecheck mcp` against the protocol's specification, in both of its eras."""

import json

import jsonschema
import pytest

from tests.support.line_cases import LINE_CASES
from tests.support.mcp import (
    CAPABILITIES_KEY,
    DESCRIBE,
    HANDSHAKES,
    META,
    SERVER_KEY,
    STATELESS,
    VERSION_KEY,
    Session,
    examples,
    listed_tools,
)
from tests.support.outcomes import Refusal, assert_same
from tests.support.programs import CLIENT, run
from tests.support.tools import AGGREGATE, AUDIT, QUERY, REPORT, TOOLS
from tests.support.transports import encode

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
UNSUPPORTED_VERSION = -32022


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return tmp_path_factory.mktemp("mcp")


@pytest.fixture(scope="module")
def stateless(root):
    with Session(cwd=root) as session:
        yield session


@pytest.fixture(scope="module")
def initialized(root):
    with Session("--root", root, cwd=root) as session:
        session.initialize(HANDSHAKES[0])
        yield session


@pytest.fixture(params=["stateless", "initialized"])
def session(request):
    return request.getfixturevalue(request.param)


def error_code(response) -> int:
    assert response["error"]["message"]
    return response["error"]["code"]


def test_discover(stateless):
    result = stateless.request("server/discover")["result"]
    assert STATELESS in result["supportedVersions"]
    assert result["capabilities"] == {"tools": {}}
    assert AUDIT in result["instructions"]


def test_stateless_results_say_what_they_are(stateless):
    name, version = run(CLIENT, "--version").stdout.decode().split()
    lists = [stateless.request(method)["result"] for method in ("server/discover", "tools/list")]
    calls = [
        stateless.request("tools/call", name=AGGREGATE, arguments=arguments)["result"]
        for arguments in (TOOLS[AGGREGATE].example, {})
    ]
    for result in lists + calls:
        assert result["resultType"] == "complete"
        assert {"name": name, "version": version}.items() <= result["_meta"][SERVER_KEY].items()
    for result in lists:
        assert type(result["ttlMs"]) is int and result["ttlMs"] >= 0
        assert result["cacheScope"] in ("public", "private")


@pytest.mark.parametrize("method", ["server/discover", "tools/list", "tools/call"])
def test_unsupported_version(session, method):
    response = session.request(method, _meta=META | {VERSION_KEY: "1900-01-01"})
    assert error_code(response) == UNSUPPORTED_VERSION
    assert response["error"]["data"]["requested"] == "1900-01-01"
    assert STATELESS in response["error"]["data"]["supported"]


@pytest.mark.parametrize(
    "meta",
    [
        {},
        {VERSION_KEY: STATELESS},
        {CAPABILITIES_KEY: {}},
        META | {VERSION_KEY: 2026},
        META | {CAPABILITIES_KEY: None},
        [],
    ],
    ids=str,
)
def test_every_stateless_request_needs_its_metadata(stateless, meta):
    assert "result" in stateless.request("tools/list")
    assert error_code(stateless.request("tools/list", _meta=meta)) == INVALID_PARAMS


def test_handshake():
    answers = {version: version for version in HANDSHAKES}
    answers |= dict.fromkeys(["1900", STATELESS], HANDSHAKES[0])
    # That revision alone would oblige us to take JSON-RPC batches.
    answers["2025-03-26"] = "2024-11-05"
    with Session() as session:
        for offer, answer in answers.items():
            result = session.initialize(offer)
            assert result["protocolVersion"] == answer
            assert result["capabilities"] == {"tools": {}}
            assert result["serverInfo"]["name"] == "tablecheck" and result["serverInfo"]["version"]
        assert error_code(session.request("initialize")) == INVALID_PARAMS


def test_each_request_is_answered_in_its_own_era(initialized):
    assert initialized.request("tools/list", _meta=META)["result"]["resultType"] == "complete"
    bare = initialized.exchange({"jsonrpc": "2.0", "id": 1, "method": "tools/list"})
    assert bare["result"].keys() == {"tools"}


def test_ping_belongs_to_the_handshake_era(session):
    assert session.exchange({"jsonrpc": "2.0", "id": 1, "method": "ping"})["result"] == {}
    assert error_code(session.request("ping", _meta=META)) == METHOD_NOT_FOUND


@pytest.mark.parametrize("token", [b"0", b"-7", b"123456789012345678901", b'""', '"é\\n"'.encode()])
def test_the_id_comes_back(initialized, token):
    response = initialized.exchange(b'{"method":"ping","id": %b ,"jsonrpc":"2.0"}\r' % token)
    assert json.dumps(response["id"]) == json.dumps(json.loads(token))


@pytest.mark.parametrize(
    ("line", "code"),
    [
        (b"{", PARSE_ERROR),
        (b'{"jsonrpc":"2.0","method":"\xff"}', PARSE_ERROR),
        (b'{"jsonrpc":"2.0","id":1,"method":"ping"} x', PARSE_ERROR),
        (b'{"jsonrpc":"2.0","id":1e,"method":"ping"}', PARSE_ERROR),
        (b"[]", INVALID_REQUEST),
        (b'{"jsonrpc":"1.0","id":1,"method":"ping"}', INVALID_REQUEST),
        (b'{"jsonrpc":"2.0","id":1,"method":7}', INVALID_REQUEST),
        (b'{"jsonrpc":"2.0","id":null,"method":"ping"}', INVALID_REQUEST),
        (b'{"jsonrpc":"2.0","id":{},"method":"ping"}', INVALID_REQUEST),
    ],
)
def test_a_broken_message_gets_an_error_and_the_session_goes_on(stateless, line, code):
    response = stateless.exchange(line)
    assert error_code(response) == code
    assert response.get("id", 1) == 1, "an unknown id is left out, never null"
    assert "result" in stateless.request("server/discover")


@pytest.mark.parametrize("line", [b"[" * 1_000_000, b"x" * 20_000_000], ids=["deep", "long"])
def test_a_huge_line_gets_one_error(stateless, line):
    assert error_code(stateless.exchange(line)) in (PARSE_ERROR, INVALID_REQUEST)
    assert "result" in stateless.request("server/discover")


def test_notifications_and_blank_lines_get_no_answer(session):
    session.send(b"")
    for method in ("notifications/cancelled", "notifications/unknown", "tools/list"):
        session.send({"jsonrpc": "2.0", "method": method, "params": {"requestId": 1}})
    assert "result" in session.request("tools/list")


def test_requests_before_the_end_of_input_are_all_answered():
    lines = [encode({"jsonrpc": "2.0", "id": n, "method": "ping"}) for n in range(100)]
    result = run(CLIENT, "mcp", stdin=b"\n".join(lines))
    assert result.returncode == 0
    assert sorted(json.loads(line)["id"] for line in result.stdout.splitlines()) == [*range(100)]


def test_protocol_errors(session):
    for method in ("resources/list", "prompts/list", "nothing"):
        assert error_code(session.request(method)) == METHOD_NOT_FOUND
    assert error_code(session.request("tools/list", cursor="next")) == INVALID_PARAMS
    for params in ({}, {"name": "nothing"}, {"name": 1}, {"name": AGGREGATE, "arguments": []}):
        assert error_code(session.request("tools/call", **params)) == INVALID_PARAMS


def test_tools_are_those_of_the_definitions(session):
    tools = listed_tools(session)
    del tools[DESCRIBE]
    assert tools.keys() == TOOLS.keys()
    for tool_id, tool in tools.items():
        definition = TOOLS[tool_id].definition
        assert tool["outputSchema"] == definition["output_schema"]
        if tool_id not in (AUDIT, QUERY, REPORT):
            assert tool["inputSchema"] == definition["input_schema"]
        assert definition["description"] in tool["description"]
        for schema in (tool["inputSchema"], tool["outputSchema"]):
            jsonschema.Draft202012Validator.check_schema(schema)
            assert schema["type"] == "object"
        assert tool["annotations"]["readOnlyHint"] is True
        assert tool["annotations"]["openWorldHint"] is False


def test_examples_fit_the_schemas_and_get_their_outputs(session, root):
    tools = listed_tools(session)
    for tool_id, arguments, output in examples(root):
        jsonschema.validate(arguments, tools[tool_id]["inputSchema"])
        assert_same(session.call(tool_id, arguments), output)


@pytest.mark.parametrize(
    "case", [case for case in LINE_CASES if case.tool_id not in (AUDIT, QUERY, REPORT)], ids=str
)
def test_case(stateless, case):
    outcome = stateless.call(case.tool_id, case.request)
    if isinstance(refusal := case.expected, Refusal):
        assert f"invalid_input {refusal.cause}" in outcome and refusal.path in outcome
    else:
        assert_same(outcome, case.expected)


def test_number_tokens_reach_the_check(session):
    request = b'{"rows":[{"x":%b}],"claims":[{"function":"sum","column":"x","value":"1"}]}'
    assert session.call(AGGREGATE, request % b"100e-2")["valid"] is True
    for token in (b"1.0000000000000000001", b"9007199254740993", b"1e400", b"9" * 30):
        assert "unsafe_number at /rows/0/x" in session.call(AGGREGATE, request % token)


def test_the_size_limit_counts_the_arguments(stateless):
    body = encode(TOOLS[AGGREGATE].example)[:-1]
    assert isinstance(stateless.call(AGGREGATE, body.ljust(2**20 - 1) + b"}"), dict)
    assert "input_too_large" in stateless.call(AGGREGATE, body.ljust(2**20) + b"}")
