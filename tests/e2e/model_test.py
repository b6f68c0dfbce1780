"""Seeded random requests, judged by both the server and the slow model."""

from random import Random

import pytest

from tests.model.checks import CHECKS, InvalidInput
from tests.model.generators import GENERATORS, respell
from tests.support.builders import aggregate, verdict
from tests.support.outcomes import Outcome, Refusal, assert_same, invalid
from tests.support.server import Server
from tests.support.tools import AGGREGATE, COUNT_DISTINCT, TOOLS, Json
from tests.support.transports import grpc_json, grpc_typed, rest, through_all

SEEDS = range(200)


def model_outcome(tool_id: str, request: Json) -> Outcome:
    try:
        return CHECKS[tool_id](request)
    except InvalidInput as error:
        return invalid(error.cause, error.path)


@pytest.mark.parametrize("tool_id", GENERATORS)
def test_server_agrees_with_model(server: Server, tool_id: str) -> None:
    reasons: set[str | None] = set()
    causes: set[str] = set()
    for seed in SEEDS:
        random = Random(seed)
        request = GENERATORS[tool_id](random)
        expected = model_outcome(tool_id, request)
        respelled = respell(random, request).encode()
        for transport, sent in (grpc_typed, request), (grpc_json, request), (rest, respelled):
            try:
                assert_same(transport(server, tool_id, sent), expected)
            except AssertionError as error:
                error.add_note(f"seed {seed} through {transport.__name__}: {sent!r}")
                raise
        if isinstance(expected, Refusal):
            causes.add(expected.cause)
        else:
            reasons.add(expected["reason"])

    # Agreement means little unless the generator reaches every verdict, and some refusals.
    output_schema = TOOLS[tool_id].definition["output_schema"]
    assert reasons == set(output_schema["properties"]["reason"]["enum"])
    assert len(causes) >= (2 if tool_id == COUNT_DISTINCT else 3)


@pytest.mark.parametrize("size", range(1, 19))
def test_a_name_is_not_taken_for_a_like_one_in_the_row_before(server: Server, size: int) -> None:
    """The JSON reader knows a repeated name by its first 16 bytes."""
    name = "n" * size
    likes = [name + end for end in ("n", '"', "\\", '":', "\0")] + [name[:-1] + "m", name[:-1]]
    rows = [row for like in likes for row in ({name: 1}, {like: 100}, {like: 100}, {name: 1})]
    request = aggregate(rows, 2 * len(likes), {"function": "sum", "column": name})
    assert verdict(through_all(server, AGGREGATE, request)) == "valid"
