"""The manual's pages, their examples and links, and a shell that plays the examples."""

import itertools
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.support.programs import CLIENT, SERVER, TIMEOUT_SECONDS, environment
from tests.support.server import Server
from tests.support.waiting import eventually

PAGES = [Path("README.md"), *sorted(Path("docs").rglob("*.md"))]
GRPC, REST, GATEWAY = "127.0.0.1:50051", "127.0.0.1:8080", "127.0.0.1:8081"

# Blocks in these languages are files, diagrams and output. All others are examples.
DATA = {"json", "sql", "text", "yaml"}

_INTEROP = "tests/interop/"
_EXAMPLES = _INTEROP + "examples_test.py::"

# The examples that need more than the programs: the page, how the block starts, and the test that
# runs it. An example in neither table must be a `console` block, which e2e/manual_test.py plays.
RUN_ELSEWHERE = {
    # A test cannot run `make test`. This one has the set-up that both commands begin with.
    ("README.md", "sh\nmake serve"): _INTEROP + "bootstrap_test.py::test_it_gets_micromamba_once",
    ("clients.md", "sh\nbazel/buf generate"): _INTEROP + "stubs_test.py::test_example",
    ("clients.md", "console\n$ client/examples/run"): _EXAMPLES + "test_the_go_examples",
    ("clients.md", "go\n"): _EXAMPLES + "test_the_go_examples",
    ("clients.md", "cpp\n"): _EXAMPLES + "test_the_cpp_library",
    ("deployment.md", "console\n$ bazel/install"): _EXAMPLES + "test_install",
    ("deployment.md", "console\n$ server/gateway/run"): _EXAMPLES + "test_gateway",
    ("databases.md", "python\n"): "tests/databases/lakes_test.py::test_the_manuals_example",
    ("python.md", "python\n"): _INTEROP + "wheel_test.py::test_the_manuals_examples",
    ("spark.md", "python\n"): "tests/spark/cluster_test.py::test_the_manuals_example",
}

# The examples that no test runs, and why.
NOT_RUN = {
    ("spark.md", "sh\npython -m venv"): "it submits the reader's own job to a cluster",
}
LISTED = RUN_ELSEWHERE | NOT_RUN

_FENCED = re.compile(r"^( *)```(.*)\n((?s:.*?))^\1```$", re.MULTILINE)
_DEFAULT_PORT = re.compile(r"[\w.]*:(?:50051|8080|8081)\b")
_LISTENING = re.compile(r"gRPC listening on (\S+)\nREST listening on \w+://(\S+)\n")
_HERE_DOCUMENT = re.compile(r"(?<!<)<<\s*'?(\w+)")


@dataclass(frozen=True)
class Block:
    page: Path
    line: int
    language: str
    text: str

    def __str__(self) -> str:
        return f"{self.page}:{self.line}"

    def matches(self, page_name: str, start: str) -> bool:
        return self.page.name == page_name and f"{self.language}\n{self.text}".startswith(start)

    @property
    def is_listed(self) -> bool:
        return any(self.matches(*key) for key in LISTED)


def blocks(page: Path) -> list[Block]:
    text = page.read_text(encoding="utf-8")
    return [
        Block(
            page,
            text.count("\n", 0, found.start()) + 1,
            found[2],
            re.sub(f"(?m)^{found[1]}", "", found[3]),
        )
        for found in _FENCED.finditer(text)
    ]


def prose(page: Path) -> str:
    """The page without its blocks."""
    return _FENCED.sub("", page.read_text(encoding="utf-8"))


def links(page: Path) -> Iterator[tuple[Path, str]]:
    """Each relative link's file, from the root of the checkout, and its anchor if it has one."""
    text = re.sub(r"`[^`]*`", "", prose(page))
    for inline, defined in re.findall(r"(?m)\]\(([^)\s]+)|^\[[^]]+\]: +(\S+)", text):
        name, _, anchor = (inline or defined).partition("#")
        if not re.match(r"[a-z]+:", name):
            yield Path(os.path.normpath(page.parent / name)) if name else page, anchor


def anchors(page: Path) -> set[str]:
    """As GitHub makes them from the headings."""
    found: set[str] = set()
    for heading in re.findall(r"(?m)^#+ (.*)", prose(page)):
        words = re.sub(r"\]\([^)]*\)|[^\w -]", "", heading.lower()).replace(" ", "-")
        repeats = (f"{words}-{count}" for count in itertools.count(1))
        found.add(next(a for a in itertools.chain([words], repeats) if a not in found))
    return found


def steps(transcript: str) -> Iterator[tuple[str, str]]:
    """The commands of a `console` block, each with the output that is shown for it."""
    lines = transcript.splitlines(keepends=True)
    while lines:
        assert lines[0].startswith("$ "), f"not a command: {lines[0]}"
        command, shown = lines.pop(0).removeprefix("$ "), ""
        while not _is_whole(command):
            assert lines, f"the command does not end: {command}"
            command += lines.pop(0)
        while lines and not lines[0].startswith("$ "):
            shown += lines.pop(0)
        yield command, shown


def _is_whole(command: str) -> bool:
    if here := _HERE_DOCUMENT.search(command):
        return command.endswith(f"\n{here[1]}\n")
    try:
        shlex.split(command, comments=True)
    except ValueError:  # A quote is open.
        return False
    return not command.endswith(("\\\n", "&&\n", "|\n"))


class Shell:
    """Plays examples in a folder that, like the checkout, has docs/examples.

    `stand_ins` replaces text in each command, and is undone in its output. So no example reaches a
    default port, where a reader's own server may be listening.
    """

    def __init__(self, folder: Path, server: Server) -> None:
        self.root = folder / "checkout"
        self.stand_ins = {GRPC: server.grpc_address, REST: server.http_address}
        self._folder = folder
        shutil.copytree("docs/examples", self.root / "docs/examples", copy_function=shutil.copyfile)
        (folder / "bin").mkdir()
        for program in CLIENT, SERVER, Path(os.environ.get("GRPCURL", "grpcurl")):
            if program.is_absolute():
                (folder / "bin" / program.name).symlink_to(program)
        path = [folder / "bin", Path(sys.executable).parent, os.environ["PATH"]]
        self._environment = environment(
            {
                "PATH": os.pathsep.join(map(str, path)),
                "TABLECHECK_GRPC_ADDRESS": "127.0.0.1:0",
                "TABLECHECK_HTTP_ADDRESS": "127.0.0.1:0",
            }
        )

    def play(self, block: Block, started: Callable[[], object] = lambda: None) -> None:
        """Fails unless each command prints what is shown. `started` follows each one with `&`."""
        stand_ins, directory, status = dict(self.stand_ins), self.root, 0
        with ExitStack() as background:
            for command, shown in steps(block.text):
                for address in _DEFAULT_PORT.findall(command):
                    assert address in stand_ins, f"{block}: nothing stands in for {address}"
                for name, stand_in in stand_ins.items():
                    command = command.replace(name, stand_in)
                if command.endswith(" &\n"):
                    process = self._started(command.removesuffix("&\n"), directory, shown)
                    printed = background.enter_context(process)
                    if listening := _LISTENING.match(printed):
                        stand_ins |= {GRPC: listening[1], REST: listening[2]}
                    started()
                else:
                    printed, directory, status = self._run(command, directory, status)
                for name, stand_in in stand_ins.items():
                    printed = printed.replace(stand_in, name)
                assert printed == shown, f"{block}: {command}"

    def _run(self, command: str, directory: Path, status: int) -> tuple[str, Path, int]:
        """The working directory and `$?` carry over from one command to the next."""
        last = self._folder / "directory"
        keep = shlex.quote(f"pwd >{shlex.quote(str(last))}")
        result = subprocess.run(
            ["bash", "-c", f"trap {keep} EXIT; (exit {status}); {command}"],
            cwd=directory,
            env=self._environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=TIMEOUT_SECONDS,
            check=False,
        )
        return result.stdout.decode(), Path(last.read_text().rstrip("\n")), result.returncode

    @contextmanager
    def _started(self, command: str, directory: Path, shown: str) -> Iterator[str]:
        """Gives as many lines as are shown. In the end the program must stop cleanly."""
        with tempfile.NamedTemporaryFile(dir=self._folder) as output:
            process = subprocess.Popen(
                ["bash", "-c", f"exec {command}"],
                cwd=directory,
                env=self._environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
            printed = Path(output.name).read_text

            def has_started() -> bool:
                assert process.poll() is None, f"{command} ended:\n{printed()}"
                return printed().count("\n") >= shown.count("\n")

            try:
                eventually(has_started, printed)
                yield "".join(printed().splitlines(keepends=True)[: shown.count("\n")])
                process.terminate()
                assert process.wait(TIMEOUT_SECONDS) == 0, printed()
            finally:
                process.kill()
                process.wait()
