"""Each limit, on it and just past it; then the costliest requests that the limits allow."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import pytest

from tests.model import checks
from tests.model.checks import MAX_SAFE_INTEGER
from tests.support import messages
from tests.support.outcomes import Outcome, Refusal, assert_same, invalid
from tests.support.server import Server
from tests.support.tools import AGGREGATE, GROUP_BY, SEMI_JOIN, TOOLS, Json
from tests.support.transports import encode, grpc_typed, http_call, through_all

MIB = 2**20
SPECIFIED_TOOLS = [AGGREGATE, GROUP_BY, SEMI_JOIN]
SUM = {"function": "sum", "column": "x"}
COUNT_STAR = {"function": "count_star"}


def aggregate(rows: list[Json], value: Any, function: Json = SUM) -> Json:
    return {"rows": rows, "claims": [function | {"value": str(value)}]}


def group_by(rows: list[Json], claimed: list[tuple[list, list]], **fields: Any) -> Json:
    return {
        "rows": rows,
        "group_by": ["k"],
        "aggregates": [],
        "row_order": "first_seen",
        "claimed_rows": [{"key": key, "values": values} for key, values in claimed],
    } | fields


def one_group(rows: list[Json], value: Any) -> Json:
    return group_by(rows, [([None], [str(value)])], aggregates=[SUM])


def semi_join(left: list[Json], right: list[Json], claimed: Any, **fields: Any) -> Json:
    return {
        "left_rows": left,
        "right_rows": right,
        "left_key": "k",
        "right_key": "k",
        "claimed_rows": [{"left_index": index} for index in claimed],
    } | fields


def verdict(outcome: Outcome) -> str:
    assert not isinstance(outcome, Refusal), outcome
    return outcome["reason"] or "valid"


def wide_row(columns: int) -> Json:
    return {f"c{index}": None for index in range(columns - 1)} | {"x": 1}


def decimal(chars: int) -> str:
    return "-1." + "0" * (chars - 3)


def key_name(chars: int) -> str:
    return "\U0001f600" * chars  # Four bytes and two UTF-16 units each.


@dataclass(frozen=True)
class Limit:
    tool_id: str
    name: str  # In the tool's definition.
    path: str  # Of the refusal.
    request: Callable[[int], Json]  # From a size.
    verdict: str = "valid"  # On the limit.

    def __str__(self) -> str:
        return f"{self.tool_id} {self.name} {self.path}"


def table_limits(tool_id: str, sum_is: Callable[..., Json], value_path: str) -> list[Limit]:
    return [
        Limit(tool_id, "max_rows", "/rows", lambda n: sum_is([{"x": 1}] * n, n)),
        Limit(tool_id, "max_columns_per_row", "/rows/1", lambda n: sum_is([{}, wide_row(n)], 1)),
        Limit(tool_id, "max_numeric_chars", "/rows/0/x", lambda n: sum_is([{"x": decimal(n)}], -1)),
        Limit(tool_id, "max_value_chars", value_path, lambda n: sum_is([{"x": -1}], decimal(n))),
    ]


LIMITS = [
    *table_limits(AGGREGATE, aggregate, "/claims/0/value"),
    Limit(
        AGGREGATE,
        "max_claims",
        "/claims",
        lambda n: {"rows": [], "claims": [COUNT_STAR | {"value": "0"}] * n},
    ),
    *table_limits(GROUP_BY, one_group, "/claimed_rows/0/values/0"),
    Limit(
        GROUP_BY,
        "max_group_columns",
        "/group_by",
        lambda n: group_by([{}], [([None] * n, [])], group_by=[f"c{i}" for i in range(n)]),
    ),
    Limit(
        GROUP_BY,
        "max_aggregates",
        "/aggregates",
        lambda n: group_by([{}], [([None], ["1"] * n)], aggregates=[COUNT_STAR] * n),
    ),
    Limit(
        GROUP_BY,
        "max_claimed_rows",
        "/claimed_rows",
        lambda n: group_by([{"k": k} for k in range(10_000)], [([k], []) for k in range(n)]),
    ),
    Limit(
        SEMI_JOIN,
        "max_left_rows",
        "/left_rows",
        lambda n: semi_join([{"k": 1}] * n, [{"k": 1}], range(200)),
    ),
    Limit(
        SEMI_JOIN,
        "max_right_rows",
        "/right_rows",
        lambda n: semi_join([{"k": 199}], [{"k": k} for k in range(n)], [0]),
    ),
    Limit(
        SEMI_JOIN,
        "max_comparisons",
        "/right_rows",
        lambda n: semi_join([{"k": 1}] * 200, [{"k": 2}] * -(-n // 200), []),
    ),
    Limit(
        SEMI_JOIN,
        "max_claimed_rows",
        "/claimed_rows",
        lambda n: semi_join([{"k": 1}], [{"k": 1}], [0] * n),
        verdict="result_mismatch",
    ),
    Limit(
        SEMI_JOIN,
        "max_key_chars",
        "/left_key",
        lambda n: semi_join([{key_name(n): 1}], [{"k": 1}], [0], left_key=key_name(n)),
    ),
    Limit(
        SEMI_JOIN,
        "max_key_chars",
        "/right_key",
        lambda n: semi_join([{"k": 1}], [{key_name(n): 1}], [0], right_key=key_name(n)),
    ),
]


@pytest.mark.parametrize("limit", LIMITS, ids=str)
def test_both_sides_of(server: Server, limit: Limit) -> None:
    size = TOOLS[limit.tool_id].definition["limits"][limit.name]
    assert verdict(through_all(server, limit.tool_id, limit.request(size))) == limit.verdict
    past = through_all(server, limit.tool_id, limit.request(size + 1))
    assert past == invalid("limit_exceeded", limit.path)


@pytest.mark.parametrize("tool_id", SPECIFIED_TOOLS)
def test_no_limit_goes_untested(tool_id: str) -> None:
    limits = TOOLS[tool_id].definition["limits"]
    tested = {limit.name for limit in LIMITS if limit.tool_id == tool_id}
    assert limits.keys() - tested == {"max_input_bytes"}
    assert limits["max_input_bytes"] == MIB


def padded(tool_id: str, size: int) -> Json:
    """A true claim of `size` bytes as compact JSON, with every kind of thing that is counted."""
    text = '"\\/\b\f\n\r\t\v\0\x1f\x7f\u00e9\u2028\U0001f600'
    row = {"k": text, text: None, "t": True, "f": False, "x": -MAX_SAFE_INTEGER, "round": 10**15}
    row["padding"] = ""
    if tool_id == AGGREGATE:
        request = aggregate([row, {}], -MAX_SAFE_INTEGER)
        request["claims"] += [COUNT_STAR | {"value": "2"}, SUM | {"column": text, "value": None}]
    elif tool_id == GROUP_BY:
        claimed = [([text, True, 10**15], ["1", None]), ([None] * 3, ["1", None])]
        aggregates = [COUNT_STAR, SUM | {"column": text}]
        request = group_by([row, {}], claimed, group_by=["k", "t", "round"], aggregates=aggregates)
    else:
        request = semi_join([row] + [{"k": 0}] * 11, [{"k": text, "y": -0.25}, {"k": 0}], range(12))
    row["padding"] = "p" * (size - len(encode(request)))
    assert len(encode(request)) == size
    return request


@pytest.mark.parametrize("tool_id", SPECIFIED_TOOLS)
def test_input_bytes_as_compact_json(server: Server, tool_id: str) -> None:
    assert verdict(through_all(server, tool_id, padded(tool_id, MIB))) == "valid"
    assert through_all(server, tool_id, padded(tool_id, MIB + 1)) == invalid("input_too_large")


@pytest.mark.parametrize("prefix", [b"", b"\xef\xbb\xbf"], ids=["spaces", "byte order mark"])
def test_input_bytes_count_all_of_a_raw_body(server: Server, prefix: bytes) -> None:
    body = prefix + encode(TOOLS[AGGREGATE].example)
    assert verdict(through_all(server, AGGREGATE, body.ljust(MIB))) == "valid"
    assert through_all(server, AGGREGATE, body.ljust(MIB + 1)) == invalid("input_too_large")


@pytest.mark.parametrize("chunked", [False, True])
@pytest.mark.parametrize(("size", "status"), [(MIB, 200), (MIB + 1, 413), (3 * MIB, 413)])
def test_rest_status_by_size(server: Server, size: int, status: int, chunked: bool) -> None:
    body = encode(TOOLS[AGGREGATE].example).ljust(size)
    chunks = (body[start : start + 50_000] for start in range(0, size, 50_000))
    response = http_call(server, "POST", TOOLS[AGGREGATE].url, chunks if chunked else body)
    assert response.status == status
    assert (response.outcome() == invalid("input_too_large")) == (status == 413)


def test_a_typed_request_may_be_larger_than_its_json(server: Server) -> None:
    request = aggregate([dict.fromkeys("abcdefghijklmnopx", 1)] * 10_000, 10_000)
    assert len(encode(request)) <= MIB
    assert messages.to_message(AGGREGATE, request).ByteSize() > 2 * MIB
    assert verdict(grpc_typed(server, AGGREGATE, request)) == "valid"


def test_a_typed_request_too_large_is_that_before_anything_else(server: Server) -> None:
    request = aggregate([{"x": "no"}, {"padding": "p" * MIB}], 0)
    assert through_all(server, AGGREGATE, request) == invalid("input_too_large")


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
    outcome = through_all(server, GROUP_BY, request)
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
        outcome = through_all(server, AGGREGATE, request)
        assert isinstance(outcome, Refusal)
        assert outcome.cause == cause
        assert len(outcome.message) < 1000
        assert "\ufffd" not in outcome.message and "\\x" not in outcome.message
