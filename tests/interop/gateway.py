"""The real Envoy, started as `make gateway` starts it."""

import socket
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Self

import grpc

from tests.support.programs import TIMEOUT_SECONDS, environment
from tests.support.server import Server
from tests.support.transports import http_call


def free_address() -> str:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return f"127.0.0.1:{listener.getsockname()[1]}"


class Gateway(Server):
    """Stands in for a Server in any transport. REST and gRPC share its one address."""

    def __init__(self, *servers: str, health: int = 200) -> None:
        """Entering waits until /healthz answers with `health`."""
        self._servers = servers
        self._health = health

    def __enter__(self) -> Self:
        self._folder = tempfile.TemporaryDirectory(prefix="tablecheck-gateway-")
        self.log_file = Path(self._folder.name, "log")
        self.grpc_address = self.http_address = free_address()
        self.http_url = f"http://{self.http_address}"
        arguments = ["--listen", self.http_address, *self._servers, "--", "--concurrency", "1"]
        with self.log_file.open("wb") as log:
            self._process = subprocess.Popen(
                ["server/gateway/run", *arguments], env=environment(), stdout=log, stderr=log
            )
        self.pid = self._process.pid
        try:
            self.await_health(self._health)
        except BaseException:
            self._discard()
            raise
        self.channel = grpc.insecure_channel(
            self.grpc_address,
            options=[("grpc.max_receive_message_length", -1), ("grpc.enable_http_proxy", 0)],
        )
        return self

    def __exit__(self, *exception: object) -> None:
        log = self.log()
        super().__exit__(*exception)
        # Envoy carries on after an error in rest.lua.
        assert "[error]" not in log, log[-8000:]

    def await_health(self, status: int) -> None:
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while True:
            with suppress(ConnectionError):
                if http_call(self, "GET", "/healthz").status == status:
                    return
            assert self._process.poll() is None, f"Envoy ended:\n{self.log()}"
            assert time.monotonic() < deadline, f"/healthz is not {status}:\n{self.log()}"
            time.sleep(0.05)
