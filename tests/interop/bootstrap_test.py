"""bazel/env on a machine with no conda."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.interop.programs import SETUP_TIMEOUT_SECONDS, output_of

UTILITIES = "bash cat cut dirname flock mkdir rm sha256sum touch"


@pytest.fixture
def bare(tmp_path: Path) -> dict[str, str]:
    """An environment with an empty cache, whose PATH has neither conda nor Python."""
    (tmp_path / "bin").mkdir()
    for name in UTILITIES.split():
        (tmp_path / "bin" / name).symlink_to(shutil.which(name))
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("CONDA", "MAMBA", "PYTHON"))}
    return kept | {"PATH": str(tmp_path / "bin"), "TABLECHECK_CACHE": str(tmp_path / "cache")}


def add_python(folder: Path, python: Path | str) -> None:
    (folder / "python3").write_text(f'#!/bin/sh\nexec "{python}" "$@"\n')
    (folder / "python3").chmod(0o755)


def start(env: dict[str, str]) -> subprocess.Popen[str]:
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(["bazel/env", "package"], env=env, text=True, **pipes)


def test_it_gets_micromamba_once(bare: dict[str, str], tmp_path: Path) -> None:
    add_python(tmp_path / "bin", sys.executable)
    rival = ["bazel/get-micromamba", bare["TABLECHECK_CACHE"]]
    with start(bare) as first:
        second = subprocess.run(rival, env=bare, capture_output=True, text=True, check=False)
        output, errors = first.communicate(timeout=SETUP_TIMEOUT_SECONDS)
    assert (first.returncode, second.returncode) == (0, 0), errors + second.stderr
    assert (errors + second.stderr).count("Installing micromamba") == 1

    prefix = Path(output.strip())
    assert "patchelf" in output_of(prefix / "bin/patchelf", "--version")
    # bundle.py takes licence texts from here.
    (record,) = prefix.glob("conda-meta/patchelf-*.json")
    extracted = Path(json.loads(record.read_text())["extracted_package_dir"])
    assert extracted.is_relative_to(tmp_path)
    assert any((extracted / "info/licenses").iterdir())


def test_no_python(bare: dict[str, str]) -> None:
    with start(bare) as process:
        assert "There is no python3" in process.communicate()[1]
    assert process.returncode == 1


def test_no_pip(bare: dict[str, str], tmp_path: Path) -> None:
    output_of(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")
    add_python(tmp_path / "bin", tmp_path / "venv/bin/python")
    with start(bare) as process:
        assert "python3 has no pip" in process.communicate()[1]
    assert process.returncode == 1
