"""Writes Python values as a tool's JSON, guided by its descriptor, without changing their meaning.

Requests travel in their `json` field, since a typed cell is a double, and since the server can
then judge the shape, with the same causes and paths as over REST.
"""

import json
import math
from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, date, datetime, time
from decimal import Decimal
from fractions import Fraction
from numbers import Integral, Rational, Real
from typing import Any

from tablecheck._outcomes import Refusal, invalid_input

MAX_SAFE_INTEGER = 2**53 - 1
# Beyond any tool's limit. It keeps Decimal("1e999999999") from being written out.
MAX_DIGITS = 4000
_TOO_LONG = 10**MAX_DIGITS

# Stands for a cell that has no JSON form. The server refuses it only if the question names it.
_PLACEHOLDER = "{}"

# Writes an exact number, found at a path, as JSON.
NumberWriter = Callable[[Decimal | Fraction, str], str]

_quote = json.JSONEncoder(ensure_ascii=False).encode


def encode_request(descriptor: Any, request: Mapping[str, Any]) -> bytes:
    """`request` as the JSON form of the message that `descriptor` describes."""
    return _utf8(_Encoder().request(descriptor, request))


def encode_audit_row(row: object, path: str) -> bytes:
    """One line of JSON Lines. `path` is under /rows or /claimed_rows."""
    return _utf8(_audit_row(row, path) + "\n")


def claimed_text(value: object, path: str) -> str:
    """One of a query's claimed values, as it would be written on a command line."""
    if isinstance(value, str):
        return value
    if isinstance(value, time) or type(value).__name__ in ("Period", "datetime64"):
        return "null" if value != value else str(value)
    text = _audit_cell(value, path, _as_claimed_cell)
    if text == _PLACEHOLDER and isinstance(value, float):
        raise _not_finite(value, path)
    if text == _PLACEHOLDER:
        raise _wrong_type(value, path, "None, a bool, a str, a date or a finite number")
    return text.strip('"')


class _Encoder:
    def __init__(self) -> None:
        self._names: set[str] = set()  # Whatever the parameters name that might be a key column.

    def request(self, descriptor: Any, request: Mapping[str, Any]) -> str:
        fields = descriptor.fields_by_name
        # Tables go last, once the parameters have said which columns are keys.
        members = {
            name: self._field(fields.get(name), value, _child("", name))
            for name, value in request.items()
            if not _is_table(fields.get(name))
        }
        # The SQL tools read a cell's number from its token. The strict ones want a string.
        write_row = _audit_row if "question" in fields else self._strict_row
        for name, value in request.items():
            if name not in members:
                members[name] = _array(value, _child("", name), write_row)
        return _object(members)

    def _strict_row(self, row: object, path: str) -> str:
        def write(column: str, cell: object, at: str) -> str:
            return _scalar(cell, at, _as_key if column in self._names else _as_strict_cell)

        return _members(row, path, write)

    def _field(self, field: Any, value: object, path: str) -> str:
        if field is None:
            return "null"  # The server refuses the name, and lists the right ones.
        if field.is_repeated:
            return _array(value, path, lambda element, at: self._element(field, element, at))
        return self._element(field, value, path)

    def _element(self, field: Any, value: object, path: str) -> str:
        message = field.message_type
        if field.name == "tolerance" and isinstance(value, float | Decimal):
            return _quote(str(value))
        if field.full_name == "tablecheck.v1.QueryQuestion.values":
            return _quote(claimed_text(value, path))
        if _is_table(field):
            return _audit_row(value, path)
        if message is None:
            # A column that is counted or added up gives the same result from decimal strings. Any
            # other that is named is taken for a key, which is the safe guess for a new tool too.
            is_measure = "function" in field.containing_type.fields_by_name
            if isinstance(value, str) and field.enum_type is None and not is_measure:
                self._names.add(value)
            return _scalar(value, path, _as_token)
        if message.full_name == "tablecheck.v1.ClaimedValue":
            return _scalar(value, path, _as_claimed_value)
        if message.full_name == "google.protobuf.Value":
            return _scalar(value, path, _as_key)
        return _members(
            value, path, lambda name, v, at: self._field(message.fields_by_name.get(name), v, at)
        )


def _is_table(field: Any) -> bool:
    return bool(
        field and field.message_type and field.message_type.full_name == "google.protobuf.Struct"
    )


def _audit_row(row: object, path: str) -> str:
    writer = _as_claimed_cell if path.startswith("/claimed_rows/") else _as_token
    return _members(row, path, lambda column, cell, at: _audit_cell(cell, at, writer))


def _audit_cell(value: object, path: str, write_number: NumberWriter) -> str:
    try:
        if isinstance(value, date):
            return _quote(_date_text(value))
        if isinstance(value, str):
            value.encode()  # A lone surrogate would spoil the whole line.
        elif isinstance(value, Real) and not isinstance(value, Rational):
            value = _shortest_decimal(value)
        elif type(value).__name__ in ("bool", "bool_"):
            value = bool(value)  # NumPy has its own.
        elif type(value).__name__ == "timedelta64":
            return _PLACEHOLDER  # NumPy calls it an integer.
        return _scalar(value, path, write_number)
    except (Refusal, ArithmeticError, UnicodeError):
        return _PLACEHOLDER


def _date_text(value: date) -> str | None:
    if value != value:
        return None  # pandas' NaT.
    if not isinstance(value, datetime):
        return value.isoformat()
    # In UTC, as in a data frame, so that one instant has one spelling.
    return (value if value.utcoffset() is None else value.astimezone(UTC)).isoformat(" ")


def _shortest_decimal(value: Real) -> Decimal:
    # NumPy prints a narrow float's own shortest digits. The ".0" of a whole one is not a place.
    text = repr(float(value)) if isinstance(value, float) else str(value)
    return Decimal(text.removesuffix(".0"))


def _members(value: object, path: str, write: Callable[[str, object, str], str]) -> str:
    if not isinstance(value, Mapping):
        raise _wrong_type(value, path, "a dict")
    members = {}
    for name, member in value.items():
        if not isinstance(name, str):
            raise _wrong_type(name, path, "every name to be a str")
        members[name] = write(name, member, _child(path, name))
    return _object(members)


def _object(members: Mapping[str, str]) -> str:
    return "{" + ",".join(f"{_quote(name)}:{text}" for name, text in members.items()) + "}"


def _array(value: object, path: str, write: Callable[[object, str], str]) -> str:
    if isinstance(value, str | bytes | Mapping) or not isinstance(value, Iterable):
        raise _wrong_type(value, path, "a list")
    return "[" + ",".join(write(element, f"{path}/{i}") for i, element in enumerate(value)) + "]"


def _scalar(value: object, path: str, write_number: NumberWriter) -> str:
    if value is None or isinstance(value, bool | str):
        return _quote(value)
    return write_number(_exact(value, path), path)


def _exact(value: object, path: str) -> Decimal | Fraction:
    """A Decimal stays one, to keep its trailing zeros."""
    if isinstance(value, Decimal):
        if not value.is_finite():
            raise _not_finite(value, path)
        _, digits, exponent = value.as_tuple()
        if len(digits) + abs(int(exponent)) > MAX_DIGITS:
            raise _too_long(path)
        return value
    if isinstance(value, Integral | Rational):
        fraction = Fraction(int(value.numerator), int(value.denominator))
        if max(abs(fraction.numerator), fraction.denominator) >= _TOO_LONG:
            raise _too_long(path)
        return fraction
    if not isinstance(value, Real):
        raise _wrong_type(value, path, "None, a bool, a str, an int, a Decimal or a Fraction")
    number = float(value)
    if not math.isfinite(number):
        raise _not_finite(value, path)
    if number != value or not number.is_integer() or abs(number) > MAX_SAFE_INTEGER:
        raise invalid_input(
            "unsafe_number",
            path,
            f"the float {value} may not be the number you mean; pass Decimal('{value}') if it is, "
            "or read your data with parse_float=Decimal",
        )
    return Fraction(int(number))


def _as_token(number: Decimal | Fraction, path: str) -> str:
    if isinstance(number, Decimal):
        return format(number, "f")
    if number.denominator == 1:
        return str(number.numerator)
    # A denominator made of twos and fives has fewer of either than it has bits.
    places = number.denominator.bit_length()
    units, remainder = divmod(abs(number.numerator) * 10**places, number.denominator)
    if remainder:
        raise invalid_input(
            "non_numeric_value",
            path,
            f"{str(number)[:60]} has no finite decimal form, which a cell needs; round it "
            "yourself, or scale the column by a common denominator",
        )
    if units >= _TOO_LONG:
        raise _too_long(path)
    digits = str(units).zfill(places + 1)
    return f"{'-' if number < 0 else ''}{digits[:-places]}.{digits[-places:].rstrip('0')}"


def _is_safe_integer(number: Decimal | Fraction) -> bool:
    return -MAX_SAFE_INTEGER <= number <= MAX_SAFE_INTEGER and number == int(number)


def _as_strict_cell(number: Decimal | Fraction, path: str) -> str:
    return str(int(number)) if _is_safe_integer(number) else f'"{_as_token(number, path)}"'


def _as_key(number: Decimal | Fraction, path: str) -> str:
    # As a string, 2.5 would differ from 2.50, equal the text "2.5", and sort after 10.5.
    if _is_safe_integer(number):
        return str(int(number))
    raise invalid_input(
        "unsafe_number",
        path,
        "a number in a key must be an integer within ±(2^53 − 1); convert the whole column with "
        "str() to compare it as text",
    )


def _as_claimed_value(number: Decimal | Fraction, path: str) -> str:
    return f'"{number:f}"' if isinstance(number, Decimal) else f'"{number}"'


def _as_claimed_cell(number: Decimal | Fraction, path: str) -> str:
    # Written as 0.5, the exact claim 1/2 would pass for a rounded 0.46.
    if isinstance(number, Fraction) and number.denominator != 1:
        return f'"{number}"'
    return _as_token(number, path)


def _wrong_type(value: object, path: str, expected: str) -> Refusal:
    return invalid_input("wrong_type", path, f"expected {expected}, not {type(value).__name__}")


def _not_finite(value: object, path: str) -> Refusal:
    return invalid_input("unsafe_number", path, f"{value} is not a number; write None for null")


def _too_long(path: str) -> Refusal:
    return invalid_input("limit_exceeded", path, f"the number has over {MAX_DIGITS} digits")


def _child(path: str, name: str) -> str:
    return f"{path}/{name.replace('~', '~0').replace('/', '~1')}"


def _utf8(text: str) -> bytes:
    # A lone surrogate becomes a JSON escape, which the server refuses by its path.
    return text.encode("utf-8", "backslashreplace")
