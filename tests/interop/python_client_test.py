"""Installs client/python as a user would, then runs its own tests and type-checks a caller.

All that happens in other interpreters: here, `tablecheck` means the stubs that Bazel generates.
"""

import tomllib
from pathlib import Path

import pytest

from tests.interop.programs import output_of, snapshot, tool_from
from tests.support.server import Server

PACKAGE = Path("client/python")

SMOKE_TEST = """
import importlib.util, io, sys
from decimal import Decimal
import tablecheck

assert importlib.util.find_spec("pyarrow") is None
with tablecheck.Client(sys.argv[1]) as client:
    claim = {"function": "sum", "column": "x", "value": Decimal("0.3")}
    assert client.check_aggregate([{"x": Decimal("0.1")}, {"x": Decimal("0.2")}], [claim])
    assert client.audit(io.BytesIO(b"x\\n1\\n2\\n"), format="csv", claims="sum(x) = 3")
    try:
        client.audit(type("Frame", (), {"__arrow_c_stream__": None})(), claims="sum(x) = 3")
    except ImportError as error:
        print(error)
"""

# Under --strict, an `ignore` that is not needed is an error.
CALLER = """
import tablecheck
from tablecheck.v1.aggregate_pb2 import CheckAggregateRequest

client = tablecheck.Client()
holds: bool = client.audit("orders.csv", claims="count(*) = 1", round="down").valid
client.audit("orders.csv", round="up")  # type: ignore[arg-type]
client.check_agregate([], [])  # type: ignore[attr-defined]
CheckAggregateRequest(rose=[])  # type: ignore[call-arg]
"""


@pytest.fixture(scope="module")
def python() -> Path:
    return tool_from("stubs-python", "python")


@pytest.fixture(scope="module")
def installed(python: Path, tmp_path_factory: pytest.TempPathFactory) -> Path:
    """A folder that the wheel was installed in."""
    folder = tmp_path_factory.mktemp("wheel")
    output_of(python, "-I", "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, PACKAGE)
    (wheel,) = folder.glob("*.whl")
    output_of(python, "-I", "-m", "pip", "install", "--no-deps", "--target", folder / "site", wheel)
    return folder / "site"


def test_wheel_passes_the_clients_tests(python: Path, installed: Path) -> None:
    pytest_command = ["-m", "pytest", "-q", "-p", "no:cacheprovider", "-p", "tests.conftest"]
    # That one needs the engine.
    pytest_command += ["--ignore", str(PACKAGE / "tests/one_verdict_test.py")]
    output_of(python, *pytest_command, PACKAGE / "tests", env={"PYTHONPATH": f"{installed}:."})


def test_a_callers_mistakes_are_type_errors(python: Path, installed: Path, tmp_path: Path) -> None:
    (caller := tmp_path / "caller.py").write_text(CALLER)
    options = ["--strict", "--config-file=", "--cache-dir", str(tmp_path)]
    output_of(python, "-m", "mypy", *options, caller, env={"PYTHONPATH": str(installed)})


def test_git_url_with_the_oldest_dependencies(python: Path, server: Server, tmp_path: Path) -> None:
    project = tomllib.loads((PACKAGE / "pyproject.toml").read_text())["project"]
    oldest = [requirement.replace(">=", "==") for requirement in project["dependencies"]]
    url = f"git+{snapshot(tmp_path / 'repository')}#subdirectory={PACKAGE}"
    fresh = tmp_path / "venv/bin/python"
    output_of(python, "-m", "venv", "--without-pip", tmp_path / "venv")
    output_of(python, "-I", "-m", "pip", "--python", fresh, "install", url, *oldest)
    assert "pip install pyarrow" in output_of(fresh, "-I", "-c", SMOKE_TEST, server.grpc_address)
