"""The requests that the soak sends, each with the outcome that it must get.

They are all encoded in advance, so that sending one costs the generator less than it costs the
server. No expected outcome comes from the server.
"""

import gzip
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from random import Random

from tests.model.checks import CHECKS, InvalidInput
from tests.model.generators import GENERATORS
from tests.server import costly
from tests.server.peers import MIB
from tests.support import builders, messages
from tests.support.cases import CASES
from tests.support.outcomes import Outcome, Refusal, invalid
from tests.support.tools import AGGREGATE, GROUP_BY, QUERY, Json
from tests.support.transports import encode

LARGE_ROWS = 10_000
STREAMED_ROWS = 50_000
CHUNK_COUNT = 8


@dataclass(frozen=True)
class Sample:
    tool_id: str
    body: bytes  # For REST.
    message: bytes  # For gRPC: typed if the request has a typed form.
    expected: Outcome

    @property
    def kind(self) -> str:
        if isinstance(self.expected, Refusal):
            return "oversized" if self.expected.cause == "input_too_large" else "malformed"
        return "right" if self.expected["valid"] else "wrong"


@dataclass(frozen=True)
class StreamSample:
    kind: str
    claim: str
    chunks: list[bytes]
    expected: Json | Refusal  # A reply as `summary` gives it.


def summary(outcome: Outcome) -> Json | Refusal:
    """The parts of an audit's or a query's reply that decide whether its verdict is right."""
    if isinstance(outcome, Refusal):
        return outcome
    computed = [discrepancy["computed"] for discrepancy in outcome["discrepancies"]]
    return {"valid": outcome["valid"], "rows_read": outcome["rows_read"], "computed": computed}


def _sample(tool_id: str, request: Json | bytes, expected: Outcome) -> Sample:
    message = messages.new_request(tool_id)
    message.json.data = body = encode(request)
    if not isinstance(request, bytes):
        with suppress(messages.Inexpressible):
            message = messages.to_message(tool_id, request)
    return Sample(tool_id, body, message.SerializeToString(), expected)


def _judged(tool_id: str, request: Json) -> Sample:
    try:
        return _sample(tool_id, request, CHECKS[tool_id](request))
    except InvalidInput as error:
        return _sample(tool_id, request, invalid(error.cause, error.path))


def _amount(random: Random) -> Decimal:
    return Decimal(random.randrange(100, 10**7)).scaleb(-2)


def small_samples(random: Random) -> list[Sample]:
    """Every tool's cases, and random requests that the slow model has judged."""
    cases = [_sample(case.tool_id, case.request, case.expected) for case in CASES]
    return cases + [
        _judged(tool_id, generate(random))
        for tool_id, generate in GENERATORS.items()
        for _ in range(50)
    ]


def large_samples(random: Random) -> list[Sample]:
    """Full-sized tables: right, wrong by a cent, and spoilt in the last row or byte."""
    rows = [
        {"id": index, "k": f"region {index % 10}", "qty": random.randrange(100)}
        | {"x": str(_amount(random))}
        for index in range(LARGE_ROWS)
    ]
    totals = {row["k"]: Decimal(0) for row in rows}
    for row in rows:
        totals[row["k"]] += Decimal(row["x"])
    samples = []
    for error in Decimal(0), Decimal("0.01"):
        whole = builders.aggregate(rows, sum(totals.values()) + error)
        claimed = [([key], [str(total + error)]) for key, total in totals.items()]
        grouped = builders.group_by(rows, claimed, aggregates=[builders.SUM])
        samples += [_judged(AGGREGATE, whole), _judged(GROUP_BY, grouped)]
    return [
        *samples,
        _judged(AGGREGATE, builders.aggregate([*rows[:-1], {"x": "1,5"}], 0)),
        _sample(AGGREGATE, samples[0].body[:-1], invalid("malformed_json")),
    ]


def query_samples(random: Random) -> list[Sample]:
    """A join and groups over 2,000 rows: right, wrong by a cent, and of an unknown column."""
    amounts = [_amount(random) for _ in range(2000)]
    csv = "id,x\n" + "".join(f"{i},{x}\n" for i, x in enumerate(amounts))
    sql = (
        "SELECT max(s) AS most "
        "FROM (SELECT sum(b.x) AS s FROM t a JOIN t b USING (id) GROUP BY id % 7) g"
    )
    most = max(sum(amounts[rest::7]) for rest in range(7))

    def sample(text: str, claim: Decimal, expected: Outcome) -> Sample:
        question = {"sql": text, "values": [str(claim)]}
        return _sample(
            QUERY, {"question": question, "tables": [{"name": "t", "csv": csv}]}, expected
        )

    holds = {"valid": True, "rows_read": len(amounts), "computed": []}
    return [
        sample(sql, most, holds),
        sample(
            sql, most + Decimal("0.01"), holds | {"valid": False, "computed": [str(Fraction(most))]}
        ),
        sample(sql.replace("b.x", "b.y"), most, invalid("unknown_column", "/question/sql")),
    ]


def endless_samples() -> list[Sample]:
    """Nobody waits for these."""
    too_long = invalid("limit_exceeded")
    return [_sample(QUERY, costly.inline(sql), too_long) for sql in costly.ENDLESS.values()]


def oversized_samples() -> list[Sample]:
    body = encode(builders.aggregate([{"x": 1}], 1))
    too_large = invalid("input_too_large")
    return [_sample(AGGREGATE, body.ljust(size), too_large) for size in (MIB + 1, 3 * MIB)]


def stream_samples(random: Random) -> list[StreamSample]:
    amounts = [_amount(random) for _ in range(STREAMED_ROWS)]
    total = sum(amounts)
    table = b"id,x\n" + "".join(f"{i},{x}\n" for i, x in enumerate(amounts)).encode()
    holds = {"valid": True, "rows_read": STREAMED_ROWS, "computed": []}
    fails = holds | {"valid": False, "computed": [str(Fraction(total))]}
    claim = f"sum(x) = {total}"
    return [
        StreamSample("right", claim, _chunks(table), holds),
        StreamSample("right", claim, _chunks(gzip.compress(table)), holds),
        StreamSample("wrong", f"sum(x) = {total + Decimal('0.01')}", _chunks(table), fails),
        StreamSample(
            "malformed", claim, _chunks(table + b"0,twelve\n"), invalid("non_numeric_value")
        ),
        StreamSample("oversized", claim, [table, bytes(4 * MIB + 1)], invalid("limit_exceeded")),
    ]


def _chunks(data: bytes) -> list[bytes]:
    size = len(data) // CHUNK_COUNT + 1
    return [data[start : start + size] for start in range(0, len(data), size)]
