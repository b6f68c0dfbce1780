"""A real server on loopback ports of its own choosing."""

import re
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Self

import grpc

from tests.support.programs import SERVER, TIMEOUT_SECONDS, environment
from tests.support.waiting import eventually

_LISTENING = re.compile(r"gRPC listening on (\S+)\nREST listening on (\S+)\n")


class Server:
    """Runs for the length of a `with` block, and must then exit with 0.

    `flags` or `env` may name other addresses. A test may signal `pid` itself and `wait`. The log
    is deleted when the block ends.
    """

    pid: int
    grpc_address: str  # HOST:PORT
    http_address: str  # HOST:PORT
    http_url: str  # With its scheme, and no final slash.
    log_file: Path  # The server's stderr.
    channel: grpc.Channel  # Plain text; it connects on first use.

    def __init__(
        self, *flags: Path | str, env: Mapping[str, str] | None = None, stderr: int | None = None
    ) -> None:
        """If `stderr` gives a descriptor, the log goes there and not to `log_file`."""
        self._stderr = stderr
        self._flags = flags
        self._env = env or {}

    def __enter__(self) -> Self:
        self._folder = tempfile.TemporaryDirectory(prefix="tablecheck-server-")
        self.log_file = Path(self._folder.name, "stderr")
        output_file = Path(self._folder.name, "stdout")
        with output_file.open("wb") as stdout, self.log_file.open("wb") as stderr:
            self._process = subprocess.Popen(
                [SERVER, *self._default_addresses(), *self._flags],
                env=environment(self._env),
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr if self._stderr is None else self._stderr,
            )
        self.pid = self._process.pid
        try:
            self.grpc_address, self.http_url = self._await_addresses(output_file)
        except BaseException:
            self._discard()
            raise
        self.http_address = self.http_url.partition("://")[2]
        self.channel = grpc.insecure_channel(
            self.grpc_address,
            options=[("grpc.max_receive_message_length", -1), ("grpc.enable_http_proxy", 0)],
        )
        return self

    def __exit__(self, *exception: object) -> None:
        try:
            self.channel.close()
            self._process.terminate()
            code = self.wait()
            assert code == 0, f"the server exited with {code}:\n{self.log()[-8000:]}"
        finally:
            self._discard()

    def wait(self) -> int:
        """Waits for the server to end, and returns its exit code."""
        return self._process.wait(TIMEOUT_SECONDS)

    def log(self) -> str:
        """What the server has logged so far."""
        return self.log_file.read_text(encoding="utf-8", errors="backslashreplace")

    def _default_addresses(self) -> list[str]:
        return [
            f"--{listener}-address=127.0.0.1:0"
            for listener in ("grpc", "http")
            if f"--{listener}-address" not in self._flags
            and f"TABLECHECK_{listener.upper()}_ADDRESS" not in self._env
        ]

    def _await_addresses(self, output_file: Path) -> tuple[str, str]:
        def announced() -> re.Match[str] | None:
            assert self._process.poll() is None, f"the server did not start:\n{self.log()}"
            return _LISTENING.search(output_file.read_text(encoding="utf-8"))

        match = eventually(announced, self.log)
        return match[1], match[2]

    def _discard(self) -> None:
        self._process.kill()
        self._process.wait()
        self._folder.cleanup()


class Expendable(Server):
    """A server that a test may kill, and that is killed at the end of the block."""

    def __exit__(self, *exception: object) -> None:
        self.channel.close()
        self._discard()
