"""Every case, through every transport that can express it."""

import pytest

from tests.model.checks import CHECKS
from tests.support.cases import CASES, Case
from tests.support.outcomes import Refusal, assert_same
from tests.support.server import Server
from tests.support.transports import grpc_typed, through_all, transports_for

VERDICTS = [
    case
    for case in CASES
    if not isinstance(case.request, bytes) and not isinstance(case.expected, Refusal)
]


@pytest.mark.parametrize("case", CASES, ids=str)
def test_case(server: Server, case: Case) -> None:
    assert_same(through_all(server, case.tool_id, case.request), case.expected)


def test_every_acceptable_request_has_a_typed_form() -> None:
    untyped = [str(c) for c in VERDICTS if grpc_typed not in transports_for(c.tool_id, c.request)]
    assert untyped == []


@pytest.mark.parametrize("case", [case for case in VERDICTS if case.tool_id in CHECKS], ids=str)
def test_model_agrees(case: Case) -> None:
    assert_same(CHECKS[case.tool_id](case.request), case.expected)
