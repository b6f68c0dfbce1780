"""The protos, the JSON Schemas and the server's behaviour tell one story."""

import re
from pathlib import Path

import pytest
from google.api import annotations_pb2
from google.protobuf.descriptor import Descriptor, FieldDescriptor
from jsonschema import Draft202012Validator

from tests.support import messages
from tests.support.cases import CASES
from tests.support.outcomes import Refusal
from tests.support.server import Server
from tests.support.tools import SERVICE, TOOLS, Json
from tests.support.transports import rest

SCALAR_TYPES = {
    FieldDescriptor.CPPTYPE_BOOL: "boolean",
    FieldDescriptor.CPPTYPE_INT32: "integer",
    FieldDescriptor.CPPTYPE_INT64: "integer",
    FieldDescriptor.CPPTYPE_STRING: "string",
    FieldDescriptor.CPPTYPE_ENUM: "string",
}
CELL_TYPES = {"null", "boolean", "integer", "number", "string"}

REQUIRED_MESSAGES = {
    f"tablecheck.v1.{name}Request.question" for name in ("AuditTable", "CheckQuery")
} | {"tablecheck.v1.CheckReportResponse.counts"}

each_tool = pytest.mark.parametrize("tool_id", TOOLS)


def types_of(schema: Json) -> set[str]:
    if "anyOf" in schema:
        return set().union(*map(types_of, schema["anyOf"]))
    return {schema["type"]} if isinstance(schema["type"], str) else set(schema["type"])


def assert_message_mirrors(message: Descriptor, schema: Json) -> None:
    fields = messages.typed_fields(message)
    required = {field.name for field in fields if not messages.may_be_omitted(field)}
    assert schema["additionalProperties"] is False, message.full_name
    assert [field.name for field in fields] == list(schema["properties"]), message.full_name
    assert required == set(schema.get("required", [])), message.full_name
    for field in fields:
        member = schema["properties"][field.name]
        if field.is_repeated:
            assert types_of(member) == {"array"}, field.full_name
            assert_element_mirrors(field, member["items"])
        elif member != {}:  # The empty schema allows any value.
            nullable = field.has_presence and not messages.may_be_omitted(field)
            nullable &= field.full_name not in REQUIRED_MESSAGES
            assert ("null" in types_of(member)) == nullable, field.full_name
            assert_element_mirrors(field, member)


def assert_element_mirrors(field: FieldDescriptor, schema: Json) -> None:
    types = types_of(schema) - {"null"}
    # These are kept as text so that no double rounds them, and a JSON token is as exact.
    if field.name == "tolerance":
        types.remove("number")
    if field.full_name == "tablecheck.v1.QueryQuestion.values":
        types -= {"number", "boolean"}
    match field.message_type and field.message_type.full_name:
        case None:
            assert types == {SCALAR_TYPES[field.cpp_type]}, field.full_name
            if "enum" in schema:
                words = set(messages.enum_words(field.enum_type))
                if field.full_name == "tablecheck.v1.CheckReportRequest.format":
                    words &= {"csv", "markdown"}  # The others are no text, or no report.
                assert words == set(schema["enum"]) - {None}, field.full_name
        case messages.CLAIMED_VALUE:
            assert types_of(schema) == {"string", "null"}, field.full_name
        case messages.VALUE:
            assert types <= CELL_TYPES, field.full_name
        case messages.LIST_VALUE:
            assert types == {"array"}, field.full_name
        case messages.STRUCT:
            assert types == {"object"} and "properties" not in schema, field.full_name
        case _:
            assert types == {"object"}, field.full_name
            (shape,) = (s for s in schema.get("anyOf", [schema]) if "properties" in s)
            assert_message_mirrors(field.message_type, shape)


@each_tool
def test_messages_mirror_the_schemas(tool_id: str) -> None:
    tool = TOOLS[tool_id]
    assert_message_mirrors(tool.method.input_type, tool.definition["input_schema"])
    assert_message_mirrors(tool.method.output_type, tool.definition["output_schema"])


@each_tool
def test_a_gateway_passes_both_bodies_through_untouched(tool_id: str) -> None:
    method = TOOLS[tool_id].method
    rule = method.GetOptions().Extensions[annotations_pb2.http]
    assert (rule.body, rule.response_body) == ("json", "json")
    for message in method.input_type, method.output_type:
        assert message.fields_by_name["json"].message_type.full_name == "google.api.HttpBody"


def test_every_execute_route_has_a_definition() -> None:
    routes = {m.GetOptions().Extensions[annotations_pb2.http].post for m in SERVICE.methods}
    assert {r for r in routes if r.endswith("/execute")} == {tool.url for tool in TOOLS.values()}


def test_every_proto_declaration_has_a_comment() -> None:
    declaration = re.compile(r"\s*((message|enum|oneof|service|rpc) |[\w.<>, ]+ = \d+\b)")
    commented = {}
    for path in Path("proto/tablecheck/v1").glob("*.proto"):
        lines = path.read_text(encoding="utf-8").splitlines()
        for index, line in enumerate(lines):
            if declaration.match(line):
                commented[f"{path}:{index + 1}"] = lines[index - 1].lstrip().startswith("//")
    assert commented
    assert [place for place, has_comment in commented.items() if not has_comment] == []


@each_tool
def test_only_valid_requests_get_replies_and_those_validate(server: Server, tool_id: str) -> None:
    schemas = [TOOLS[tool_id].definition[name] for name in ("input_schema", "output_schema")]
    for schema in schemas:
        Draft202012Validator.check_schema(schema)
    inputs, outputs = map(Draft202012Validator, schemas)
    verdicts = set()
    for case in (case for case in CASES if case.tool_id == tool_id):
        outcome = rest(server, tool_id, case.request)
        if not isinstance(outcome, Refusal):
            outputs.validate(outcome)
            verdicts.add(outcome["valid"])
            if not isinstance(case.request, bytes):
                inputs.validate(case.request)
    assert verdicts == {True, False}
