"""Stubs generated from the protos work in four languages."""

import pytest

from tests.interop.programs import output_of
from tests.support.server import Server

EXPECTED_OUTPUT = """\
19.50 holds: true
claimed 20, computed 39/2
refused: non_numeric_value at /rows/0/amount
"""


@pytest.mark.parametrize("language", ["python", "go", "typescript", "java"])
def test_example(server: Server, language: str) -> None:
    assert output_of("client/examples/run", language, server.grpc_address) == EXPECTED_OUTPUT
