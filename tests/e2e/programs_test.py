"""The two programs as a shell sees them: arguments, exit codes and output."""

import re
import socket
from pathlib import Path

import grpc
import pytest

from tests.support.outcomes import (
    NOT_FOUND,
    Refusal,
    assert_same,
    invalid,
)
from tests.support.programs import CLIENT, SERVER, run
from tests.support.tools import (
    AGGREGATE,
    TOOLS,
)
from tests.support.transports import command_outcome, encode

TRUE_CLAIM, FALSE_CLAIM = TOOLS[AGGREGATE].definition["examples"][:2]
BODY = encode(TRUE_CLAIM["input"])


@pytest.mark.parametrize("program", [CLIENT, SERVER], ids=lambda program: program.name)
def test_help_and_version(program: Path) -> None:
    usage, version = run(program, "--help"), run(program, "--version")
    assert (usage.returncode, version.returncode) == (0, 0)
    assert b"--version" in usage.stdout
    assert re.search(rb"\d+\.\d+\.\d+", version.stdout)


def test_tools_lists_every_tool() -> None:
    result = run(CLIENT, "tools")
    assert result.returncode == 0
    assert [tool_id for tool_id in TOOLS if tool_id not in result.stdout.decode()] == []


@pytest.mark.parametrize(
    ("body", "code"),
    [(BODY, 0), (encode(FALSE_CLAIM["input"]), 1), (b"{}", 2)],
    ids=["holds", "does not hold", "refused"],
)
def test_exit_code_from_a_file_or_stdin(tmp_path: Path, body: bytes, code: int) -> None:
    file = tmp_path / "a request.json"
    file.write_bytes(body)
    from_file = run(CLIENT, "run", AGGREGATE, file)
    from_stdin = run(CLIENT, "run", AGGREGATE, stdin=body)
    assert (from_file.returncode, from_stdin.returncode) == (code, code)
    assert_same(command_outcome(from_file), command_outcome(from_stdin))


@pytest.mark.parametrize(
    "arguments",
    [[], ["nonsense"], ["run"], ["run", AGGREGATE, "--nonsense"], ["run", AGGREGATE, "-", "more"]],
    ids=" ".join,
)
def test_a_usage_error_is_never_taken_for_a_verdict(arguments: list[str]) -> None:
    result = run(CLIENT, *arguments, stdin=BODY)
    assert (result.returncode, result.stdout) == (2, b"")
    assert result.stderr


def test_the_command_refuses_an_unknown_tool() -> None:
    outcome = command_outcome(run(CLIENT, "run", "no-such-tool", stdin=BODY))
    assert outcome == Refusal(NOT_FOUND, "unknown_tool", "")


@pytest.mark.parametrize("name", ["absent.json", "."], ids=["absent", "a folder"])
def test_an_unreadable_file(tmp_path: Path, name: str) -> None:
    outcome = command_outcome(run(CLIENT, "run", AGGREGATE, tmp_path / name))
    assert outcome == invalid("unreadable_file")


def test_an_unreachable_server_is_not_replaced_by_a_local_check() -> None:
    # Bound but not listening: connections are refused, and nobody else can take the port.
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{reserved.getsockname()[1]}"
        outcome = command_outcome(run(CLIENT, "run", AGGREGATE, "--server", address, stdin=BODY))
    assert isinstance(outcome, Refusal)
    assert outcome.code == grpc.StatusCode.UNAVAILABLE.value[0]
    assert address in outcome.message
