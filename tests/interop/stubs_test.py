"""The protos pass buf's lint, and stubs generated from them work in four languages."""

import subprocess

import pytest

from tests.support.server import Server

# The first call also installs the toolchains and compiles gRPC for Go.
TIMEOUT_SECONDS = 900

EXPECTED_OUTPUT = """\
19.50 holds: true
claimed 20, computed 39/2
refused: non_numeric_value at /rows/0/amount
"""


def output_of(*command: str) -> str:
    result = subprocess.run(
        command, capture_output=True, text=True, timeout=TIMEOUT_SECONDS, check=False
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def test_protos_pass_lint() -> None:
    assert output_of("bazel/buf", "lint") == ""


@pytest.mark.parametrize("language", ["python", "go", "typescript", "java"])
def test_example(server: Server, language: str) -> None:
    assert output_of("client/examples/run", language, server.grpc_address) == EXPECTED_OUTPUT
