"""Builds the full wheel, installs it in a fresh environment, and uses it away from the checkout."""

import os
import re
import signal
import subprocess
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.interop.programs import output_of, tool_from
from tests.support.programs import TIMEOUT_SECONDS, environment
from tests.support.server import Server
from tests.support.waiting import eventually

BOOK = Path("tests/files/libreoffice.xlsx").absolute()
PRELUDE = """
import io, os, pathlib, pickle
import pandas as pd, polars as pl, pytest, tablecheck
orders = pd.DataFrame({"k": ["a", "b", "a"], "x": [1, 2, 4]})
"""
CASES = {
    "frames": """
sizes = orders.groupby("k").size()
assert tablecheck.audit(orders, group_by="k", aggregates="count(*) AS n", claimed=sizes, threads=1)
sql = "SELECT k, count(*) AS n FROM t GROUP BY k"
assert tablecheck.query(sql, tables={"t": pl.from_pandas(orders).lazy()}, claimed=sizes)
assert not tablecheck.query(sql, tables={"t": orders}, claimed=sizes + 1, max_memory=1 << 28)
assert tablecheck.diff(orders, orders[::-1], max_seconds=60, timeout=60)
assert not tablecheck.diff(orders, orders[:2])
""",
    "periods": """
days = pd.DataFrame({"day": pd.to_datetime(["2025-01-05", "2025-02-01", "2025-02-28"])})
sizes = days.groupby(days["day"].dt.to_period("M")).size()
for key in ("date_trunc('month', day)", "to_char(day, 'YYYY-MM')"):
    assert tablecheck.query(f"SELECT {key}, count(*) FROM t GROUP BY 1", {"t": days}, claimed=sizes)
""",
    "files and rows": f"""
os.mkdir("parts")
orders.to_csv("parts/a.csv", index=False)
orders.to_csv(odd := os.fsdecode(b"\\xff.dat"), index=False, sep="\\t")
assert tablecheck.audit(pathlib.Path("parts"), orders, [dict(k="c", x=1)], claims="sum(x) = 15")
assert tablecheck.diff(odd, "parts/a.csv", format="tsv")
assert tablecheck.audit("{BOOK}#Sheet", claims="count(*) = 4")
for format, write in [("csv", orders.to_csv), ("parquet", orders.to_parquet)]:
    write(file := io.BytesIO(), index=False)
    file.seek(0)
    assert tablecheck.diff(file, orders, format=format)
""",
    "refusals": """
with pytest.raises(tablecheck.Refusal) as raised:
    tablecheck.query("SELECT sum(y) FROM t", {"t": orders}, values=[1])
assert pickle.loads(pickle.dumps(raised.value)).cause == "unknown_column"
with pytest.raises(tablecheck.Refusal, match="absent.csv"):
    tablecheck.audit("absent.csv", claims="count(*) = 1")
with pytest.raises(ValueError, match="threads"):
    tablecheck.audit(orders, claims="count(*) = 1", threads=0)
""",
    "timeout": """
os.mkfifo("pipe.csv")
with pytest.raises(tablecheck.Error, match="DEADLINE_EXCEEDED"):
    tablecheck.audit("pipe.csv", claims="count(*) = 1", timeout=0.2)
""",
}
BLOCKED = """
import os, signal, tablecheck
signal.signal(signal.SIGINT, signal.default_int_handler)
import polars  # Its handler restarts a read that a signal interrupts.
try:
    tablecheck.audit("pipe.csv", claims="count(*) = 1")
except (KeyboardInterrupt, tablecheck.Error) as error:
    print(repr(error), flush=True)
    input()
"""


@pytest.fixture(scope="module")
def scripts(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """The bin folder of an environment with the wheel. pandas and the like are borrowed."""
    folder = tmp_path_factory.mktemp("wheel")
    (folder / "tablecheck-0.0.1-py3-none-any.whl").touch()
    output_of("bazel/wheel", folder)
    (wheel,) = folder.glob("*.whl")
    assert wheel.name.endswith("-py3-none-manylinux_2_34_x86_64.whl")
    python, fresh = tool_from("stubs-python", "python"), folder / "venv/bin/python"
    output_of(python, "-m", "venv", "--without-pip", "--system-site-packages", folder / "venv")
    output_of(fresh, "-I", "-m", "pip", "install", "--no-index", wheel)
    return fresh.parent


def run(folder: Path, *command: Path | str) -> subprocess.CompletedProcess[str]:
    options = {"capture_output": True, "text": True, "timeout": TIMEOUT_SECONDS}
    return subprocess.run(command, cwd=folder, env={}, check=False, **options)


def printed_by(scripts: Path, folder: Path, code: str) -> str:
    result = run(folder, scripts / "python", "-I", "-X", "utf8", "-W", "error", "-c", code)
    assert (result.returncode, result.stderr) == (0, ""), result.stderr
    return result.stdout


def test_the_two_builds_agree(scripts: Path, tmp_path: Path) -> None:
    full, thin = (
        tomllib.loads(Path(folder, "pyproject.toml").read_text())
        for folder in (".", "client/python")
    )
    assert full["build-system"] == thin["build-system"]
    full, thin = full["project"], thin["project"]
    assert full["dependencies"] == thin["dependencies"] + thin["optional-dependencies"]["arrow"]
    version = run(tmp_path, scripts / "tablecheck", "--version").stdout.split()[-1]
    assert full["version"] == thin["version"] == version


def test_it_carries_its_libraries_and_their_notices(scripts: Path) -> None:
    (programs,) = scripts.parent.glob("lib/*/site-packages/tablecheck/_programs")
    assert "libarrow" in (programs / "share/tablecheck/THIRD_PARTY_NOTICES.txt").read_text()
    for path in re.findall(r"=> (\S+)", output_of("ldd", programs / "bin/tablecheck")):
        assert path.startswith((str(programs), "/lib", "/usr/lib"))


@pytest.mark.parametrize("case", CASES)
def test_the_functions(scripts: Path, tmp_path: Path, case: str) -> None:
    printed_by(scripts, tmp_path, PRELUDE + CASES[case])


@pytest.mark.parametrize(
    ("arguments", "call"),
    [
        (["audit", "t.csv", "--claim", "avg(x) = 2"], "audit('t.csv', claims='avg(x) = 2')"),
        (["query", "SELECT 7 / 2", "--value", "3"], "query('SELECT 7 / 2', {}, values=[3])"),
        (["diff", "t.csv", "u.csv"], "diff('t.csv', 'u.csv')"),
    ],
)
def test_the_report_is_the_commands(
    scripts: Path, tmp_path: Path, server: Server, arguments: list[str], call: str
) -> None:
    (tmp_path / "t.csv").write_text("k,x\na,1\nb,2\n")
    (tmp_path / "u.csv").write_text("k,x\na,1\nb,3\n")
    command = run(tmp_path, scripts / "tablecheck", *arguments)
    assert command.returncode == 1, command.stderr
    for caller in ("tablecheck", f"tablecheck.Client('{server.grpc_address}')"):
        code = f"import tablecheck; print({caller}.{call})"
        assert printed_by(scripts, tmp_path, code) == command.stdout


@contextmanager
def blocked_check(scripts: Path, folder: Path) -> Iterator[tuple[subprocess.Popen[str], int]]:
    """A Python whose engine waits for a pipe's rows, and the engine's process id."""
    os.mkfifo(pipe := folder / "pipe.csv")
    with subprocess.Popen(
        [scripts / "python", "-I", "-c", BLOCKED],
        cwd=folder,
        env=environment(),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        process_group=0,
    ) as parent:

        def writer() -> int | None:
            try:
                return os.open(pipe, os.O_WRONLY | os.O_NONBLOCK)
            except OSError:
                return None

        try:
            with open(eventually(writer), "wb"):
                (child,) = (p for p in Path("/proc").glob("[0-9]*") if is_child(p, parent.pid))
                yield parent, int(child.name)
        finally:
            parent.kill()


def state_and_parent(process: Path) -> list[str]:
    try:
        return (process / "stat").read_text().rpartition(")")[2].split()[:2]
    except OSError:
        return ["gone", ""]


def is_child(process: Path, parent: int) -> bool:
    return state_and_parent(process)[1] == str(parent)


def test_letter_case_and_unicode_forms_need_no_data_of_icus(scripts: Path, tmp_path: Path) -> None:
    (tmp_path / "t.csv").write_text("name,x\ne\u0301,1\n\u00e9,2\nИТОГО,3\n", "utf-8")
    sql = "SELECT upper(name), sum(x) FROM t GROUP BY name"
    flags = "--table=t.csv", "--text=tidy", "--total-row=skip", "--value=É", "--value=3"
    result = run(tmp_path, scripts / "tablecheck", "query", sql, *flags)
    assert result.returncode == 0, result.stdout + result.stderr


def test_the_extra_reads_duckdb(scripts: Path, tmp_path: Path) -> None:
    output_of(scripts / "python", "-I", "-m", "pip", "install", "--ignore-installed", "duckdb>=2")
    make = "import duckdb; duckdb.connect('a.duckdb').sql('CREATE TABLE t AS SELECT 7 x')"
    printed_by(scripts, tmp_path, make)
    result = run(tmp_path, scripts / "tablecheck", "audit", "a.duckdb#t", "--claim=sum(x) = 7")
    assert result.returncode == 0, result.stderr


def test_ctrl_c_stops_a_check(scripts: Path, tmp_path: Path) -> None:
    with blocked_check(scripts, tmp_path) as (parent, child):
        os.killpg(parent.pid, signal.SIGINT)
        assert parent.stdout.readline() == "KeyboardInterrupt()\n"
        assert not Path(f"/proc/{child}").exists()


def test_the_engine_dies_with_its_parent(scripts: Path, tmp_path: Path) -> None:
    with blocked_check(scripts, tmp_path) as (parent, child):
        parent.kill()
        eventually(lambda: state_and_parent(Path(f"/proc/{child}"))[0] in ("gone", "Z"))


def test_a_killed_engine_is_an_error(scripts: Path, tmp_path: Path) -> None:
    with blocked_check(scripts, tmp_path) as (parent, child):
        os.kill(child, signal.SIGKILL)
        assert "the engine was stopped" in parent.stdout.readline()


def test_the_manuals_examples(scripts: Path, tmp_path: Path, server: Server) -> None:
    page = Path("docs/python.md").read_text().replace("127.0.0.1:50051", server.grpc_address)
    code, shown = (
        "".join(re.findall(rf"^```{kind}\n(.*?)^```", page, re.DOTALL | re.MULTILINE))
        for kind in ("python", "text")
    )
    assert printed_by(scripts, tmp_path, code) == shown
