"""Discovery tells the truth over REST and RPC, and so does the OpenAPI document."""

import json
import subprocess

import grpc
import jsonschema
import pytest
from google.protobuf import json_format
from tablecheck.v1 import discovery_pb2, service_pb2_grpc

from tests.interop.gateway import Gateway
from tests.interop.programs import tool_from
from tests.support.outcomes import NOT_FOUND, Refusal, assert_same, from_rpc_error
from tests.support.programs import environment, run
from tests.support.tools import SERVICE, TOOLS
from tests.support.transports import encode, http_call


@pytest.fixture(scope="module", params=["server", "gateway"])
def peer(request, server):
    if request.param == "server":
        yield server
    else:
        with Gateway(server.grpc_address) as gateway:
            yield gateway


def get(peer, path):
    response = http_call(peer, "GET", path)
    assert response.status == 200
    return response.outcome()


def as_json(message):
    return json_format.MessageToDict(message, preserving_proto_field_name=True)


def test_every_tool_is_listed(peer):
    listed = get(peer, "/v1/tools")
    assert sorted(tool["id"] for tool in listed["tools"]) == sorted(TOOLS)
    stub = service_pb2_grpc.TableCheckServiceStub(peer.channel)
    assert as_json(stub.ListTools(discovery_pb2.ListToolsRequest())) == listed


@pytest.mark.parametrize("tool_id", TOOLS)
def test_description(peer, tool_id):
    tool = TOOLS[tool_id]
    described = get(peer, tool.url.removesuffix("/execute"))
    rpc = f"/{SERVICE.full_name}/{tool.method.name}"
    assert_same(described, tool.definition | {"execute_url": tool.url, "rpc": rpc})
    assert described in get(peer, "/v1/tools")["tools"]
    stub = service_pb2_grpc.TableCheckServiceStub(peer.channel)
    for version in (described["version"], ""):
        request = discovery_pb2.GetToolRequest(id=tool_id, version=version)
        assert as_json(stub.GetTool(request).tool) == described


def test_a_caller_needs_only_the_list(peer):
    for tool in get(peer, "/v1/tools")["tools"]:
        assert tool["examples"]
        for example in tool["examples"]:
            jsonschema.validate(example["input"], tool["input_schema"])
            reply = http_call(peer, "POST", tool["execute_url"], encode(example["input"])).outcome()
            assert_same(reply, example["output"])
            jsonschema.validate(reply, tool["output_schema"])


@pytest.mark.parametrize(("tool_id", "version"), [("nothing", "1.0.0"), (min(TOOLS), "9.9.9")])
def test_unknown_tool(peer, tool_id, version):
    unknown = Refusal(NOT_FOUND, "unknown_tool", "")
    assert http_call(peer, "GET", f"/v1/tools/{tool_id}/versions/{version}").outcome() == unknown
    stub = service_pb2_grpc.TableCheckServiceStub(peer.channel)
    with pytest.raises(grpc.RpcError) as error:
        stub.GetTool(discovery_pb2.GetToolRequest(id=tool_id, version=version))
    assert from_rpc_error(error.value) == unknown


def test_document_has_every_tool(peer):
    document = get(peer, "/openapi.json")
    stub = service_pb2_grpc.TableCheckServiceStub(peer.channel)
    assert json.loads(stub.GetOpenApi(discovery_pb2.GetOpenApiRequest()).json.data) == document
    posts = {path for path, methods in document["paths"].items() if "post" in methods}
    assert posts == {tool.url for tool in TOOLS.values()}


def test_document_is_valid_openapi_3_1(server):
    validator = tool_from("validators", "openapi-spec-validator")
    document = http_call(server, "GET", "/openapi.json").body
    result = run(validator, "--schema", "3.1", "-", stdin=document)
    assert result.returncode == 0, (result.stdout + result.stderr).decode()[-8000:]


def test_schemathesis(peer, tmp_path):
    # By default it does not take a 413 for a refusal.
    settings = "[checks.negative_data_rejection]\nexpected-statuses = [400, 404, 413]\n"
    (tmp_path / "schemathesis.toml").write_text(settings)
    command = [tool_from("validators", "schemathesis"), "run", f"{peer.http_url}/openapi.json"]
    # Some rules go beyond the schemas, as the document says, so a request that fits may be refused.
    excluded = "positive_data_acceptance"
    if isinstance(peer, Gateway):
        # Envoy refuses a QUERY with no Content-Type as bad HTTP. gateway_test.py covers the 405s.
        excluded += ",unsupported_method"
    command += ["--checks", "all", "--exclude-checks", excluded]
    command += ["--phases", "examples,coverage,fuzzing", "--max-examples", "40", "--seed", "1"]
    command += ["--generation-database", "none", "--suppress-health-check", "all", "--no-color"]
    result = subprocess.run(
        command, cwd=tmp_path, env=environment(), capture_output=True, timeout=600, check=False
    )
    print(result.stdout.decode())
    assert result.returncode == 0, result.stderr.decode()
