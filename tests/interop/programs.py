"""Runs other people's programs, which may first have to be installed."""

import os
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path

# A first call can install a toolchain and compile gRPC for Go.
SETUP_TIMEOUT_SECONDS = 900


def output_of(*command: Path | str, stdin: str = "", env: Mapping[str, str] | None = None) -> str:
    """What a command prints. It must succeed. Proxy settings are kept, for the registries' sake."""
    result = subprocess.run(
        command,
        input=stdin,
        env={**os.environ, **(env or {})},
        capture_output=True,
        text=True,
        timeout=SETUP_TIMEOUT_SECONDS,
        check=False,
    )
    assert result.returncode == 0, (result.stdout + result.stderr)[-20_000:]
    return result.stdout


def tool_from(environment_name: str, program: str) -> Path:
    """A program of a pinned environment."""
    return Path(output_of("bazel/env", environment_name).strip(), "bin", program)


def snapshot(folder: Path) -> str:
    """The URL of a new git repository with the checkout's files, committed or not."""
    names = output_of("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    for path in filter(Path.is_file, map(Path, names.split("\0"))):
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, folder / path)
    git = ["git", "-C", str(folder), "-c", "user.name=test", "-c", "user.email=test@invalid"]
    for arguments in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--message", "Snapshot"]):
        output_of(*git, *arguments)
    return folder.as_uri()
