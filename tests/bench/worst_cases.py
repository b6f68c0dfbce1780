"""The costliest requests that the limits allow. tests/e2e checks the answers to their like."""

from tests.support.builders import COUNT_STAR, SUM, aggregate, group_by, semi_join
from tests.support.tools import AGGREGATE, GROUP_BY, SEMI_JOIN
from tests.support.transports import Request, encode

# The others must get a verdict, or a quick refusal would pass for a quick check.
REFUSED = {"a million digits", "a million brackets"}


def worst_cases() -> dict[str, tuple[str, bytes]]:
    """Each one's name, tool and body."""
    groups = [{"k": k} for k in range(9700)]
    claimed = [([k], ["1"] * 16) for k in range(9700)]
    decimals = [{"x": f"{'7' * (1 + i % 62)}.{'3' * (62 - i % 62)}"} for i in range(10_000)]
    wide_row = {f"{index:x}": 0 for index in range(89_999)} | {"k": 1}
    one_cell = encode(aggregate([{"x": "@"}], 0))
    requests: dict[str, tuple[str, Request]] = {
        "9,700 groups of 16 values": (
            GROUP_BY,
            group_by(groups, claimed, aggregates=[COUNT_STAR] * 16),
        ),
        "64-character decimals": (AGGREGATE, aggregate(decimals, 0)),
        "extreme integers": (AGGREGATE, aggregate([{"x": 2**53 - 1}] * 10_000, 0)),
        "a 900 kB name": (
            AGGREGATE,
            aggregate([{"n": 1}] * 10_000, 0, SUM | {"column": "n" * 900_000}),
        ),
        "a row of 90,000 columns": (SEMI_JOIN, semi_join([wide_row], [{"k": 1}], [0])),
        "colliding keys": (GROUP_BY, group_by([{"k": i << 32} for i in range(10_000)], [])),
        "a million digits": (AGGREGATE, one_cell.replace(b'"@"', b"9" * 1_000_000)),
        "a million brackets": (AGGREGATE, one_cell.replace(b'"@"', b"[" * 1_000_000)),
        "an 8 MB reply": (GROUP_BY, group_by([{"k": "k" * 1_048_000}], [], group_by=["k"] * 8)),
    }
    return {name: (tool_id, encode(request)) for name, (tool_id, request) in requests.items()}
