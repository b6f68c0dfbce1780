"""Gives a typed reply the JSON form that the REST interface has, from its descriptor."""

from typing import Any

from google.api import field_behavior_pb2


def to_json(message: Any) -> dict[str, Any]:
    members: dict[str, Any] = {}
    for field in message.DESCRIPTOR.fields:
        value = getattr(message, field.name)
        if field.is_repeated:
            members[field.name] = [_element(field, element) for element in value]
        elif not field.has_presence or message.HasField(field.name):
            members[field.name] = _element(field, value)
        elif field.name != "json" and not _may_be_omitted(field):
            members[field.name] = None
    return members


def enum_prefix(enum: Any) -> str:
    """What comes before the word in each value's name, such as "ROUNDING_"."""
    return str(enum.values_by_number[0].name).removesuffix("UNSPECIFIED")


def _may_be_omitted(field: Any) -> bool:
    behaviors = field.GetOptions().Extensions[field_behavior_pb2.field_behavior]
    return field_behavior_pb2.OPTIONAL in behaviors


def _element(field: Any, value: Any) -> Any:
    if enum := field.enum_type:
        # A newer server may know a word that these stubs do not.
        known = enum.values_by_number.get(value)
        return known.name.removeprefix(enum_prefix(enum)).lower() if known else f"unknown_{value}"
    if field.message_type is None:
        return value
    if field.message_type.full_name == "google.protobuf.ListValue":
        # The only numbers in a key are integers that a double holds exactly.
        return [int(cell) if isinstance(cell, float) else cell for cell in value.items()]
    return to_json(value)
