"""Each limit, on it and just past it."""

from collections.abc import Callable
from dataclasses import dataclass

import pytest

from tests.model import checks
from tests.model.checks import MAX_SAFE_INTEGER
from tests.server.costly import ENDLESS, inline
from tests.support import messages
from tests.support.builders import (
    COUNT_STAR,
    SUM,
    aggregate,
    audit,
    count_distinct,
    group_by,
    one_group,
    pair_join,
    semi_join,
    verdict,
)
from tests.support.outcomes import Refusal, invalid
from tests.support.server import Server
from tests.support.tools import (
    AGGREGATE,
    AUDIT,
    COUNT_DISTINCT,
    GROUP_BY,
    INNER_JOIN,
    LEFT_JOIN,
    QUERY,
    REPORT,
    SEMI_JOIN,
    TOOLS,
    Json,
)
from tests.support.transports import COMMANDS, encode, grpc_typed, http_call, rest, through_all

MIB = 2**20
ONE_ROW = "count(*) = 1"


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
    cause: str = "limit_exceeded"  # Past it.

    def __str__(self) -> str:
        return f"{self.tool_id} {self.name} {self.path}"


def table_limits(tool_id: str, sum_is: Callable[..., Json], value_path: str) -> list[Limit]:
    return [
        Limit(tool_id, "max_rows", "/rows", lambda n: sum_is([{"x": 1}] * n, n)),
        Limit(tool_id, "max_columns_per_row", "/rows/1", lambda n: sum_is([{}, wide_row(n)], 1)),
        Limit(tool_id, "max_numeric_chars", "/rows/0/x", lambda n: sum_is([{"x": decimal(n)}], -1)),
        Limit(tool_id, "max_value_chars", value_path, lambda n: sum_is([{"x": -1}], decimal(n))),
    ]


def join_limits(kind: str) -> list[Limit]:
    def join(left: list[Json], right: list[Json], **keys: str) -> Json:
        request = semi_join(left, right, [], **keys)
        return request | {"claimed_rows": checks.join(kind, request)}

    one, two = [{"k": 1}], [{"k": 2}]
    limits = [
        ("max_left_rows", "/left_rows", lambda n: join(one * n, one)),
        ("max_right_rows", "/right_rows", lambda n: join(one, two * (n - 1) + one)),
        ("max_comparisons", "/right_rows", lambda n: join(one * 200, two * -(-n // 200))),
        (
            "max_key_chars",
            "/left_key",
            lambda n: join([{key_name(n): 1}], one, left_key=key_name(n)),
        ),
        (
            "max_key_chars",
            "/right_key",
            lambda n: join(one, [{key_name(n): 1}], right_key=key_name(n)),
        ),
    ]
    return [Limit(f"join-{kind}-result-check", *limit) for limit in limits]


def grouped_audit(keys: list[str], counts: list[str]) -> Json:
    rows = [dict.fromkeys(keys + counts, 1)]
    question = {"group_by": keys, "aggregates": [f"count(*) AS {name}" for name in counts]}
    return {"question": question, "rows": rows, "claimed_rows": rows}


def question_of_size(size: int) -> Json:
    """A question is measured as protobuf, where this claim takes 4 bytes more than its text."""
    request = audit(claims=[ONE_ROW.ljust(size - 4)])
    assert messages.to_message(AUDIT, request).question.ByteSize() == size
    return request


def question_of_columns(count: int) -> Json:
    row = wide_row(count)
    where = " OR ".join(f"{name} = 1" for name in row)
    return {"question": {"claims": [ONE_ROW], "where": where}, "rows": [row]}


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
        COUNT_DISTINCT,
        "max_rows",
        "/rows",
        lambda n: count_distinct([{"x": x} for x in range(n)], n),
    ),
    Limit(
        COUNT_DISTINCT,
        "max_columns_per_row",
        "/rows/1",
        lambda n: count_distinct([{}, wide_row(n)], 1),
    ),
    Limit(
        COUNT_DISTINCT,
        "max_claims",
        "/claims",
        lambda n: {"rows": [], "claims": [{"column": f"c{i}", "value": "0"} for i in range(n)]},
    ),
    Limit(
        COUNT_DISTINCT,
        "max_value_chars",
        "/claims/0/value",
        lambda n: count_distinct([{"x": 7}], "1.".ljust(n, "0")),
    ),
    *(limit for kind in checks.JOIN_VERSIONS for limit in join_limits(kind)),
    Limit(
        SEMI_JOIN,
        "max_claimed_rows",
        "/claimed_rows",
        lambda n: semi_join([{"k": 1}], [{"k": 1}], [0] * n),
        verdict="result_mismatch",
    ),
    Limit(AUDIT, "max_question_bytes", "/question", question_of_size),
    Limit(AUDIT, "max_claims", "/question/claims", lambda n: audit(claims=[ONE_ROW] * n)),
    Limit(
        AUDIT,
        "max_aggregates",
        "/question/aggregates",
        lambda n: grouped_audit(["x"], [f"a{i}" for i in range(n)]),
    ),
    Limit(
        AUDIT,
        "max_group_columns",
        "/question/group_by",
        lambda n: grouped_audit([f"k{i}" for i in range(n)], []),
    ),
    Limit(AUDIT, "max_named_columns", "/question", question_of_columns),
    Limit(
        AUDIT,
        "max_null_tokens",
        "/question/null_tokens",
        lambda n: audit(claims=[ONE_ROW], null_tokens=[f"t{i}" for i in range(n)]),
    ),
    Limit(
        AUDIT,
        "max_discrepancies",
        "/question/max_discrepancies",
        lambda n: audit(claims=[ONE_ROW], max_discrepancies=n),
        cause="invalid_value",
    ),
    Limit(
        AUDIT,
        "max_where_nesting",
        "/question/where",
        lambda n: audit(claims=[ONE_ROW], where="(" * n + "x = 1" + ")" * n),
    ),
    Limit(
        AUDIT,
        "max_number_chars",
        "/csv",
        lambda n: audit(f"x\n{decimal(n)}\n", claims=["sum(x) = -1"]),
    ),
    Limit(
        AUDIT, "max_exponent", "/csv", lambda n: audit(f"x\n1e{n}\n", claims=["sum(x) = 1e1000"])
    ),
    Limit(
        AUDIT,
        "max_exponent",
        "/question/claims/0",
        lambda n: audit("x\n1e-1000\n", claims=[f"sum(x) = 1e-{n}"]),
    ),
]

# Limits that no request of max_input_bytes can reach, or that tests of files and streams have.
OUT_OF_REACH = {
    INNER_JOIN: {"max_claimed_rows"},
    LEFT_JOIN: {"max_claimed_rows"},
    AUDIT: {"max_chunk_bytes", "max_row_bytes", "max_arrow_batch_bytes"},
    # tests/query has the first seven, and the rest are as for an audit.
    QUERY: {
        "max_sql_bytes",
        "max_nesting",
        "max_relations",
        "max_files",
        "max_number_digits",
        "max_join_pairs",
        "max_inline_seconds",
        "max_null_tokens",
        "max_discrepancies",
        "max_chunk_bytes",
    },
    # tests/report has the first six, and the rest are as for a query.
    REPORT: {
        "max_text_bytes",
        "max_cells",
        "max_figures",
        "max_checks",
        "max_views",
        "max_sql_bytes",
        "max_inline_seconds",
        "max_chunk_bytes",
    },
}


@pytest.mark.parametrize("limit", LIMITS, ids=str)
def test_both_sides_of(server: Server, limit: Limit) -> None:
    size = TOOLS[limit.tool_id].definition["limits"][limit.name]
    assert verdict(through_all(server, limit.tool_id, limit.request(size))) == limit.verdict
    past = through_all(server, limit.tool_id, limit.request(size + 1))
    assert past == invalid(limit.cause, limit.path)


@pytest.mark.parametrize("tool_id", [INNER_JOIN, LEFT_JOIN])
def test_pairs_run_out_of_bytes_first(server: Server, tool_id: str) -> None:
    def cross(left: int, right: int) -> Json:
        pairs = [(i, j) for i in range(left) for j in range(right)]
        return pair_join([{"k": 1}] * left, [{"k": 1}] * right, pairs)

    fits, too_large = cross(200, 146), cross(200, 147)
    assert len(encode(fits)) <= MIB < len(encode(too_large))
    assert verdict(through_all(server, tool_id, fits)) == "valid"
    assert through_all(server, tool_id, too_large) == invalid("input_too_large")
    count = TOOLS[tool_id].definition["limits"]["max_claimed_rows"]
    assert len(encode(pair_join([], [], [(0, 0)] * count))) > MIB


def test_an_inline_audit_has_bounded_memory(server: Server) -> None:
    def wide_groups(count: int) -> Json:
        names = [f"c{index}" for index in range(64)]
        question = {"group_by": ["k"], "aggregates": [f"sum({n})" for n in names], "partial": True}
        rows = [dict.fromkeys(names, 1)] + [{"k": k} for k in range(count)]
        claimed = {"k": 0} | {f"sum({name})": None for name in names}
        return {"question": question, "rows": rows, "claimed_rows": [claimed]}

    assert verdict(through_all(server, AUDIT, wide_groups(1000))) == "valid"
    outcome = rest(server, AUDIT, wide_groups(60_000))
    assert isinstance(outcome, Refusal) and outcome.cause == "limit_exceeded"
    size = TOOLS[AUDIT].definition["limits"]["max_inline_memory_bytes"]
    assert f"more than {size // MIB} MiB" in outcome.message


@pytest.mark.parametrize("tool_id", TOOLS)
def test_no_limit_goes_untested(tool_id: str) -> None:
    limits = TOOLS[tool_id].definition["limits"]
    tested = {limit.name for limit in LIMITS if limit.tool_id == tool_id}
    tested |= {"max_input_bytes", "max_inline_memory_bytes"}
    tested |= {"memory_bytes_per_further_mib", "seconds_per_further_mib"}
    assert limits.keys() - tested == OUT_OF_REACH.get(tool_id, set())
    assert limits["max_input_bytes"] == (64 if tool_id in (AUDIT, QUERY, REPORT) else 1) * MIB


def test_each_further_mib_earns_memory_and_time(server: Server) -> None:
    limits = TOOLS[QUERY].definition["limits"]
    held = (
        "SELECT count(*) FROM (SELECT a.x, b.x y, c.x z FROM t a, t b, t c ORDER BY 1 OFFSET 1) s"
    )
    memory = limits["max_inline_memory_bytes"] + 2 * limits["memory_bytes_per_further_mib"]
    outcome = rest(server, QUERY, encode(inline(held + " WHERE x + y > z")).ljust(3 * MIB))
    assert isinstance(outcome, Refusal) and f"more than {memory // MIB} MiB" in outcome.message
    seconds = limits["max_inline_seconds"] + limits["seconds_per_further_mib"]
    outcome = rest(server, QUERY, encode(inline(ENDLESS["join"])).ljust(MIB + 1))
    assert isinstance(outcome, Refusal) and f"more than {seconds} s" in outcome.message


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
    elif tool_id == COUNT_DISTINCT:
        request = count_distinct([row, {}], 0, text)
    elif tool_id == AUDIT:
        question = {"group_by": ["k"], "round": "down", "partial": True, "max_discrepancies": 0}
        request = {"question": question, "rows": [row], "claimed_rows": [{"k": text}]}
    elif tool_id == QUERY:
        question = {"sql": "SELECT k FROM t", "any_order": True}
        tables = [{"name": "t", "rows": [row, {"k": "b"}]}, {"name": "u", "csv": "x"}]
        request = {
            "question": question,
            "tables": tables,
            "claimed_rows": [{"k": text}, {"k": "b"}],
        }
    elif tool_id == REPORT:
        question = {"checks": [{"quote": "2", "sql": "SELECT count(*) FROM t", "partial": True}]}
        tables = [{"name": "t", "rows": [row, {"k": "b"}]}]
        request = {"report": "It has 2 rows.", "question": question, "tables": tables}
    else:
        left = [row, {"k": None}] + [{"k": 0}] * 11
        request = semi_join(left, [{"k": text, "y": -0.25}, {"k": 0}], [])
        request["claimed_rows"] = checks.join(tool_id.split("-")[1], request)
    row["padding"] = "p" * (size - len(encode(request)))
    assert len(encode(request)) == size
    return request


@pytest.mark.parametrize("tool_id", TOOLS)
def test_input_bytes_as_compact_json(server: Server, tool_id: str) -> None:
    size = TOOLS[tool_id].definition["limits"]["max_input_bytes"]
    assert verdict(through_all(server, tool_id, padded(tool_id, size), COMMANDS)) == "valid"
    past = through_all(server, tool_id, padded(tool_id, size + 1), COMMANDS)
    assert past == invalid("input_too_large") and f"at most {size} bytes" in past.message


@pytest.mark.parametrize("prefix", [b"", b"\xef\xbb\xbf"], ids=["spaces", "byte order mark"])
def test_input_bytes_count_all_of_a_raw_body(server: Server, prefix: bytes) -> None:
    body = prefix + encode(TOOLS[AGGREGATE].example)
    assert verdict(through_all(server, AGGREGATE, body.ljust(MIB), COMMANDS)) == "valid"
    assert through_all(server, AGGREGATE, body.ljust(MIB + 1), COMMANDS) == invalid(
        "input_too_large"
    )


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
