"""Every case, through every transport that can express it."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.model.checks import CHECKS
from tests.support.builders import verdict
from tests.support.cases import CASES, Case
from tests.support.outcomes import Refusal, assert_same
from tests.support.server import Server
from tests.support.transports import (
    COMMANDS,
    Transport,
    command_batch,
    grpc_json,
    grpc_typed,
    rest,
    through_all,
)

# Cases that a command would get wrong if it did anything to its input but pass it on.
RAW_BYTES = (
    "an empty body",
    "one byte order mark is skipped",
    "two byte order marks",
    "a NUL after the end",
    "a second document",
    "a byte that is never UTF-8",
)
VERDICTS = [
    case
    for case in CASES
    if not isinstance(case.request, bytes) and not isinstance(case.expected, Refusal)
]


@pytest.mark.parametrize("case", CASES, ids=str)
def test_case(server: Server, case: Case) -> None:
    assert_same(through_all(server, case.tool_id, case.request), case.expected)


@pytest.mark.parametrize("transport", [rest, grpc_json])
def test_concurrent_calls_keep_apart(server: Server, transport: Transport) -> None:
    with ThreadPoolExecutor(4) as pool:
        outcomes = list(pool.map(lambda c: transport(server, c.tool_id, c.request), CASES))
    assert outcomes == [rest(server, case.tool_id, case.request) for case in CASES]


def fits_a_batch(case: Case) -> bool:
    """Text that is not JSON would spoil the line that carries it, and be refused as that."""
    if isinstance(case.expected, Refusal) and case.expected.cause == "malformed_json":
        return False
    return not isinstance(case.request, bytes) or not re.search(rb"\n|^\xef", case.request)


@pytest.mark.parametrize("remote", [False, True], ids=["in process", "on the server"])
def test_cases_through_the_command(server: Server, remote: bool) -> None:
    cases = list(filter(fits_a_batch, CASES))
    outcomes = command_batch(server if remote else None, [(c.tool_id, c.request) for c in cases])
    assert dict(zip(map(str, cases), outcomes, strict=True)) == {str(c): c.expected for c in cases}


@pytest.mark.parametrize(
    "case", [case for case in CASES if case.name in ("example 2", *RAW_BYTES)], ids=str
)
def test_a_case_through_a_command_of_its_own(server: Server, case: Case) -> None:
    assert_same(through_all(server, case.tool_id, case.request, COMMANDS), case.expected)


def test_cases_have_names_of_their_own() -> None:
    assert len({str(case) for case in CASES}) == len(CASES)
    assert set(RAW_BYTES) <= {case.name for case in CASES}


def test_every_acceptable_request_has_a_typed_form(server: Server) -> None:
    verdicts = {str(c): verdict(grpc_typed(server, c.tool_id, c.request)) for c in VERDICTS}
    assert verdicts == {str(case): verdict(case.expected) for case in VERDICTS}


@pytest.mark.parametrize("case", [case for case in VERDICTS if case.tool_id in CHECKS], ids=str)
def test_model_agrees(case: Case) -> None:
    assert_same(CHECKS[case.tool_id](case.request), case.expected)
