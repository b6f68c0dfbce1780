"""Converts between a tool's JSON and its typed messages, from descriptors alone.

Protobuf's own JSON mapping differs: it spells enums in full and leaves out nulls.
"""

from typing import Any

from google.api import field_behavior_pb2
from google.protobuf import message_factory
from google.protobuf.descriptor import Descriptor, EnumDescriptor, FieldDescriptor
from google.protobuf.message import Message

from tests.support.tools import TOOLS, Json

CLAIMED_VALUE = "tablecheck.v1.ClaimedValue"
STRUCT = "google.protobuf.Struct"
LIST_VALUE = "google.protobuf.ListValue"
VALUE = "google.protobuf.Value"

_PYTHON_TYPES = {
    FieldDescriptor.CPPTYPE_BOOL: bool,
    FieldDescriptor.CPPTYPE_STRING: str,
    FieldDescriptor.CPPTYPE_INT32: int,
    FieldDescriptor.CPPTYPE_INT64: int,
}


class Inexpressible(Exception):
    """No typed message means the same as this JSON; for example, it has a misspelt field."""


def typed_fields(descriptor: Descriptor) -> list[FieldDescriptor]:
    """All but `json`, which stands in for the rest."""
    return [field for field in descriptor.fields if field.name != "json"]


def may_be_omitted(field: FieldDescriptor) -> bool:
    behaviors = field.GetOptions().Extensions[field_behavior_pb2.field_behavior]
    return field_behavior_pb2.OPTIONAL in behaviors


def enum_words(enum: EnumDescriptor) -> dict[str, int]:
    """Each value's word in JSON, with its number. Zero has no word."""
    prefix = enum.values_by_number[0].name.removesuffix("UNSPECIFIED")
    return {v.name.removeprefix(prefix).lower(): v.number for v in enum.values if v.number}


def new_request(tool_id: str) -> Any:
    """An empty request message."""
    return message_factory.GetMessageClass(TOOLS[tool_id].method.input_type)()


def to_message(tool_id: str, request: Json) -> Any:
    """The typed form of `request`. Raises Inexpressible rather than change its meaning."""
    message = new_request(tool_id)
    _fill(message, request)
    return message


def to_json(message: Any) -> Any:
    """The JSON form of any typed message."""
    name = message.DESCRIPTOR.full_name
    if name == STRUCT:
        return {key: to_json(value) for key, value in message.fields.items()}
    if name == LIST_VALUE:
        return [to_json(value) for value in message.values]
    if name in (VALUE, CLAIMED_VALUE):
        kind = message.WhichOneof("kind")
        value = None if kind == "null_value" else getattr(message, kind)
        if isinstance(value, Message):
            return to_json(value)
        return int(value) if isinstance(value, float) and value.is_integer() else value
    members: Json = {}
    set_fields = [field for field, _ in message.ListFields()]
    for field in typed_fields(message.DESCRIPTOR):
        if field not in set_fields and may_be_omitted(field):
            continue
        value = getattr(message, field.name)
        if field.is_repeated:
            members[field.name] = [_element_to_json(field, element) for element in value]
        elif field in set_fields or not field.has_presence:
            members[field.name] = _element_to_json(field, value)
        else:
            members[field.name] = None
    return members


def _element_to_json(field: FieldDescriptor, value: Any) -> Any:
    if field.enum_type:
        return {number: word for word, number in enum_words(field.enum_type).items()}[value]
    return to_json(value) if field.message_type else value


def _require(condition: bool, value: Any) -> None:
    if not condition:
        raise Inexpressible(repr(value)[:100])


def _fill(message: Any, value: Any) -> None:
    message.SetInParent()
    name = message.DESCRIPTOR.full_name
    if name == VALUE:
        _fill_value(message, value)
    elif name == STRUCT:
        _require(type(value) is dict, value)
        for key, member in value.items():
            _fill_value(message.fields[key], member)
    elif name == LIST_VALUE:
        _require(type(value) is list, value)
        for element in value:
            _fill_value(message.values.add(), element)
    elif name == CLAIMED_VALUE and value is None:
        message.null_value = 0
    elif name == CLAIMED_VALUE:
        _require(type(value) is str, value)
        message.number = value
    else:
        fields = typed_fields(message.DESCRIPTOR)
        _require(type(value) is dict and value.keys() <= {field.name for field in fields}, value)
        for field in fields:
            if field.name in value:
                _fill_field(message, field, value[field.name])
            else:
                _require(may_be_omitted(field), value)


def _fill_value(message: Any, value: Any) -> None:
    match value:
        case None:
            message.null_value = 0
        case bool():
            message.bool_value = value
        case str():
            message.string_value = value
        case int() | float():
            _require(float(value) == value, value)
            message.number_value = value
        case list():
            _fill(message.list_value, value)
        case _:
            _fill(message.struct_value, value)


def _fill_field(message: Any, field: FieldDescriptor, value: Any) -> None:
    target = getattr(message, field.name)
    if field.is_repeated:
        _require(type(value) is list, value)
        for element in value:
            if field.message_type:
                _fill(target.add(), element)
            else:
                target.append(_scalar(field, element))
    elif field.message_type and field.message_type.full_name in (VALUE, CLAIMED_VALUE):
        _fill(target, value)
    elif value is None:
        _require(field.has_presence and not may_be_omitted(field), value)
    elif field.message_type:
        _fill(target, value)
    else:
        setattr(message, field.name, _scalar(field, value))


def _scalar(field: FieldDescriptor, value: Any) -> Any:
    if field.enum_type:
        words = enum_words(field.enum_type)
        _require(type(value) is str and value in words, value)
        return words[value]
    _require(type(value) is _PYTHON_TYPES[field.cpp_type], value)
    if field.cpp_type == FieldDescriptor.CPPTYPE_INT32:
        _require(-(2**31) <= value < 2**31, value)
    return value
