"""The real Envoy, started as `make gateway` starts it."""

import os
import socket
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Self

import grpc

from tests.support.programs import environment
from tests.support.server import Server
from tests.support.transports import http_call
from tests.support.waiting import eventually


def free_address() -> str:
    """On an address that no other test binds to, so that it stays free until Envoy has started."""
    host = "127.1.{}.{}".format(*divmod(os.getpid() % 65536, 256))
    with socket.create_server((host, 0)) as listener:
        return f"{host}:{listener.getsockname()[1]}"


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
        def has_status() -> bool:
            assert self._process.poll() is None, f"Envoy ended:\n{self.log()}"
            with suppress(ConnectionError):
                return http_call(self, "GET", "/healthz").status == status
            return False

        eventually(has_status, self.log)
