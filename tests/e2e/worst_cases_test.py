"""The costliest requests that the limits allow."""

from collections.abc import Callable
from fractions import Fraction

import pytest

from tests.model import checks
from tests.model.checks import MAX_SAFE_INTEGER
from tests.support.builders import (
    COUNT_STAR,
    SUM,
    aggregate,
    group_by,
    semi_join,
    verdict,
)
from tests.support.outcomes import Refusal, assert_same, invalid
from tests.support.server import Server
from tests.support.tools import (
    AGGREGATE,
    GROUP_BY,
    SEMI_JOIN,
)
from tests.support.transports import (
    COMMANDS,
    command_remote,
    encode,
    through_all,
)


def test_9700_groups_of_16_values(server: Server) -> None:
    claimed = [([k], ["1"] * 16) for k in range(9700)]
    claimed[-1][1][-1] = "2"
    request = group_by([{"k": k} for k in range(9700)], claimed, aggregates=[COUNT_STAR] * 16)
    outcome = through_all(server, GROUP_BY, request)
    assert verdict(outcome) == "aggregate_mismatch"
    discrepancy = outcome["first_discrepancy"]
    assert (discrepancy["row_index"], discrepancy["aggregate_index"]) == (9699, 15)


@pytest.mark.parametrize("function", checks.NUMERIC_FUNCTIONS)
def test_longest_decimals_of_mixed_scale(server: Server, function: str) -> None:
    digits = [(str(7**80 + 11**55 * index) * 2)[:63] for index in range(10_000)]
    rows = [{"x": f"{d[: 1 + i % 62]}.{d[1 + i % 62 :]}"} for i, d in enumerate(digits)]
    request = aggregate(rows, 0, {"function": function, "column": "x"})
    assert_same(through_all(server, AGGREGATE, request), checks.check_aggregate(request))


@pytest.mark.parametrize("cell", [MAX_SAFE_INTEGER, -MAX_SAFE_INTEGER])
def test_10000_extreme_integers(server: Server, cell: int) -> None:
    request = aggregate([{"x": cell}] * 10_000, Fraction(cell * 10_000))
    request["claims"].append({"function": "avg", "column": "x", "value": str(cell)})
    assert verdict(through_all(server, AGGREGATE, request)) == "valid"


def test_a_900_kb_column_name_against_10000_rows(server: Server) -> None:
    name, rows = "n" * 900_000, [{"n": 1}] * 10_000
    request = aggregate(rows, 0, SUM | {"column": name})
    assert_same(through_all(server, AGGREGATE, request), checks.check_aggregate(request))
    request = group_by(rows, [([None], [])], group_by=[name])
    assert verdict(through_all(server, GROUP_BY, request)) == "valid"


def test_a_join_row_of_90000_columns(server: Server) -> None:
    row = {f"{index:x}": 0 for index in range(89_999)} | {"k": 1}
    request = semi_join([row], [{"k": 1}] * 200, [0])
    assert verdict(through_all(server, SEMI_JOIN, request)) == "valid"
    repeated = encode(request).replace(b'"k":1', b'"k":1,"0":0', 1)
    assert through_all(server, SEMI_JOIN, repeated) == invalid("duplicate_key", "/left_rows/0/0")


@pytest.mark.parametrize(
    "key",
    [lambda i: [i << 32, 0], lambda i: [i * 10_273, 0], lambda i: [i, i], lambda i: [i, -i]],
    ids=["equal low bits", "equal modulo a prime", "equal xor", "equal sum"],
)
def test_keys_that_collide_under_a_weak_hash(server: Server, key: Callable[[int], list]) -> None:
    keys = [key(index) for index in range(10_000)]
    rows = [{"a": a, "b": b} for a, b in reversed(keys)]
    request = group_by(
        rows, [(k, []) for k in keys], group_by=["a", "b"], row_order="key_ascending"
    )
    assert verdict(through_all(server, GROUP_BY, request)) == "valid"


@pytest.mark.parametrize(
    ("token", "value"),
    [
        ("9" * 1_000_000, None),
        ("1." + "0" * 1_000_000 + "1", None),
        ("1e" + "9" * 1_000_000, None),
        ("1e-" + "9" * 1_000_000, None),
        ("1." + "0" * 1_000_000, 1),
        ("1" + "0" * 1_000_000 + "e-1000000", 1),
        ("0." + "0" * 999_999 + "7e1000000", 7),
        ("1e" + "0" * 1_000_000 + "2", 100),
        ("0e" + "9" * 1_000_000, 0),
    ],
    ids=lambda value: f"{value[:3]}...{value[-10:]}" if isinstance(value, str) else None,
)
def test_a_million_digit_number(server: Server, token: str, value: int | None) -> None:
    body = encode(aggregate([{"x": "@"}], value or 0)).replace(b'"@"', token.encode())
    outcome = through_all(server, AGGREGATE, body)
    if value is None:
        assert outcome == invalid("unsafe_number", "/rows/0/x")
    else:
        assert verdict(outcome) == "valid"


@pytest.mark.parametrize(
    "nest", [b"[" * 1_000_000, b"[" * 500_000 + b"]" * 500_000], ids=["open", "closed"]
)
@pytest.mark.parametrize(
    "template",
    [
        b'"@"',
        encode(aggregate([{"x": "@"}], 0)),
        encode(aggregate([], "@")),
        encode(aggregate([], 0) | {"extra": "@"}),
    ],
    ids=["request", "cell", "claimed value", "unknown field"],
)
def test_a_million_brackets(server: Server, template: bytes, nest: bytes) -> None:
    outcome = through_all(server, AGGREGATE, template.replace(b'"@"', nest))
    assert isinstance(outcome, Refusal)
    # Such a body has several faults, and any of them is a fair answer.
    assert outcome.cause in ("malformed_json", "wrong_type", "limit_exceeded", "unknown_field")


def test_a_1_mb_key_grouped_eight_times(server: Server) -> None:
    request = group_by([{"k": "k" * 1_048_000}], [], group_by=["k"] * 8)
    outcome = through_all(server, GROUP_BY, request, COMMANDS)
    assert_same(outcome, checks.check_group_by(request))
    assert len(encode(outcome)) > 8_380_000


@pytest.mark.parametrize("character", ["n", "\U0001f600", "\0", "~"], ids=ascii)
@pytest.mark.parametrize("chars", [50, 200, 30_000])
def test_a_refusal_that_echoes_long_input_arrives(
    server: Server, character: str, chars: int
) -> None:
    text = character * chars
    for request, cause in [
        (aggregate([{text: 1.5}], 0), "unsafe_number"),
        (aggregate([], 0) | {text: 1}, "unknown_field"),
    ]:
        outcome = through_all(server, AGGREGATE, request, [command_remote] if chars == 200 else [])
        assert isinstance(outcome, Refusal)
        assert outcome.cause == cause
        assert len(outcome.message) < 1000
        assert "\ufffd" not in outcome.message and "\\x" not in outcome.message
