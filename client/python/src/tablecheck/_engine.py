"""The command as a private child process, which keeps its Arrow apart from pyarrow's."""

import os
import select
import signal
import struct
import subprocess
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, Self, cast

import grpc
from google.rpc.status_pb2 import Status

from tablecheck._outcomes import Error, from_status

PROGRAM = Path(__file__).parent / "_programs/bin/tablecheck"
MAX_COMPLAINT_BYTES = 2000

_SIZE = struct.Struct("<Q")


def require_engine() -> None:
    if not PROGRAM.is_file():
        raise Error(
            grpc.StatusCode.FAILED_PRECONDITION,
            "this install of tablecheck is the thin client, which has no engine. In a checkout, "
            "run `make wheel` and `pip install --force-reinstall dist/tablecheck-*.whl`; or "
            "call a server with tablecheck.Client",
        )


class Engine:
    """Answers each message with one reply. A message is a count, then that many sized frames.

    The child dies with the thread that made it, so that thread must outlive the `with` block.
    """

    def __init__(self, pass_fds: Iterable[int] = ()) -> None:
        require_engine()
        self._stderr = tempfile.TemporaryFile()  # noqa: SIM115
        try:
            self._child = subprocess.Popen(
                [PROGRAM, "engine", str(os.getpid())],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._stderr,
                pass_fds=tuple(pass_fds),
                # Ctrl-C is for Python to handle; else the child's death would race with it.
                process_group=0,
            )
        except OSError as error:
            self._stderr.close()
            raise Error(grpc.StatusCode.UNAVAILABLE, f"cannot start the engine: {error}") from error
        self._stdin = cast(IO[bytes], self._child.stdin)
        self._stdout = cast(IO[bytes], self._child.stdout)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._child.kill()
        self._child.wait()
        with suppress(BrokenPipeError):
            self._stdin.close()
        self._stdout.close()
        self._stderr.close()

    def send(self, *frames: Any) -> None:
        """Each frame is bytes, or any other contiguous buffer."""
        views = [memoryview(frame) for frame in frames]
        # A child that has gone may have left a refusal, so `receive` says what happened.
        with suppress(BrokenPipeError):
            self._stdin.write(_SIZE.pack(len(views)))
            for view in views:
                self._stdin.write(_SIZE.pack(view.nbytes))
                self._stdin.write(view)
            self._stdin.flush()

    def receive(self, timeout: float | None = None) -> list[bytes]:
        """The frames, after its "ok", of the one reply that is due."""
        # Once Polars has set its signal handler, Ctrl-C interrupts a poll but not a read.
        poll = select.poll()
        poll.register(self._stdout, select.POLLIN)
        if not poll.poll(None if timeout is None else min(max(timeout, 0) * 1000, 2**31 - 1)):
            raise Error(grpc.StatusCode.DEADLINE_EXCEEDED, f"no verdict in {timeout} seconds")
        outcome, *frames = [self._read(self._read_size()) for _ in range(self._read_size())]
        if outcome != b"ok":
            raise from_status(Status.FromString(frames[0]))
        return frames

    def ask(self, *frames: Any) -> list[bytes]:
        self.send(*frames)
        return self.receive()

    def _read_size(self) -> int:
        return int(_SIZE.unpack(self._read(_SIZE.size))[0])

    def _read(self, size: int) -> bytes:
        if len(data := self._stdout.read(size)) < size:
            raise self._death()
        return data

    def _death(self) -> Error:
        code = self._child.wait()
        how = f"exited with {code}" if code >= 0 else f"was stopped ({signal.strsignal(-code)})"
        if code == -signal.SIGKILL:
            how += ", perhaps for want of memory"
        self._stderr.seek(0)
        if complaint := self._stderr.read(MAX_COMPLAINT_BYTES).decode("utf-8", "replace").strip():
            how += f": {complaint}"
        return Error(grpc.StatusCode.INTERNAL, f"the engine {how}")
