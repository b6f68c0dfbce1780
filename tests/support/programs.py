"""Finds and runs the programs under test, which are in the folder that TABLECHECK_BIN names."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

BIN = Path(os.environ["TABLECHECK_BIN"]).absolute()
SERVER = BIN / "server/tablecheck-server"
CLIENT = BIN / "client/tablecheck"

# Only a guard against hangs: long enough for a sanitizer build on a busy machine.
TIMEOUT_SECONDS = 120


def environment(extra: Mapping[str, str] | None = None) -> dict[str, str]:
    """This process's environment and `extra`, with loopback calls kept away from any proxy."""
    inherited = {k: v for k, v in os.environ.items() if not k.lower().endswith("_proxy")}
    return {**inherited, **(extra or {})}


def run(
    program: Path | str,
    *arguments: Path | str,
    stdin: bytes = b"",
    env: Mapping[str, str] | None = None,
) -> subprocess.CompletedProcess[bytes]:
    """Runs a program to its end and captures its output, whatever its exit code."""
    return subprocess.run(
        [program, *arguments],
        input=stdin,
        env=environment(env),
        capture_output=True,
        timeout=TIMEOUT_SECONDS,
        check=False,
    )
