"""One run of `tablecheck`, and the files that an audit needs."""

import os
import shlex
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from tests.bench.measure import require
from tests.bench.orders import Question
from tests.support.programs import CLIENT, environment


def write_once(path: Path, write: Callable[[Path], object]) -> None:
    if not path.exists():
        # An interrupted run must not leave half a file for the next.
        partial = path.with_suffix(".partial")
        write(partial)
        partial.rename(path)
        os.sync()


class Command:
    """A check whose verdict is known."""

    def __init__(self, *arguments: str, holds: bool = True) -> None:
        self._exit_code = 0 if holds else 1
        self._command = [str(CLIENT), *arguments]

    def __str__(self) -> str:
        return shlex.join(self._command)

    def _start(self, *flags: str) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            [*self._command, *flags], stdout=subprocess.DEVNULL, env=environment()
        )

    def run(self, *flags: str) -> None:
        require(self._start(*flags).wait() == self._exit_code, f"another verdict: {self}")

    def peak_mib(self) -> float:
        # A child's rusage would start from this process's own peak.
        process, kibibytes = self._start(), 0
        while process.poll() is None:
            for line in Path(f"/proc/{process.pid}/status").read_text().splitlines():
                if line.startswith("VmHWM:"):
                    kibibytes = int(line.split()[1])
            time.sleep(0.002)
        require(process.returncode == self._exit_code, f"another verdict: {self}")
        return kibibytes / 1024


class Audit(Command):
    """A question about a file of orders, with the peers' answer as the claimed table."""

    def __init__(self, folder: Path, name: str, question: Question, suffix: str) -> None:
        self.path = folder / f"{question.orders.name}{suffix}"
        relation = question.orders.relation()
        write = relation.to_csv if suffix == ".csv" else relation.to_parquet
        write_once(self.path, lambda path: write(str(path)))
        claimed = folder / f"{name}{suffix}.claimed.csv"
        write_once(claimed, lambda path: question.agreed_answer(self.path).write_csv(path))
        self._claimed, self._flags = claimed, question.flags()
        super().__init__("audit", str(self.path), f"--claimed={claimed}", *self._flags)

    def spoilt(self) -> Command:
        """The same, with a digit before the last cell of the claim's first row."""
        header, first, rest = self._claimed.read_text().split("\n", 2)
        start, _, cell = first.rpartition(",")
        wrong = self._claimed.with_suffix(".wrong.csv")
        wrong.write_text(f"{header}\n{start},7{cell}\n{rest}")
        return Command("audit", str(self.path), f"--claimed={wrong}", *self._flags, holds=False)
