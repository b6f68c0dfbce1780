from collections.abc import Iterator

import pytest
from tablecheck import Client

from tests.support.server import Server


@pytest.fixture
def client(server: Server) -> Iterator[Client]:
    with Client(server.grpc_address) as connected:
        yield connected
