"""The client shares its calls among a name's replicas."""

import re
from contextlib import ExitStack
from urllib.request import ProxyHandler, build_opener

from tablecheck import Client

from tests.support.server import Server


def calls_held(server: Server) -> int:
    with build_opener(ProxyHandler({})).open(f"{server.http_url}/metrics") as reply:
        series = re.findall(r'_total\{.*"held".*\} (\d+)', reply.read().decode())
    return sum(map(int, series))


def test_three_replicas() -> None:
    claim = {"function": "sum", "column": "x", "value": 1}
    with ExitStack() as stack:
        replicas = [stack.enter_context(Server()) for _ in range(3)]
        with Client("ipv4:" + ",".join(each.grpc_address for each in replicas)) as client:
            for _ in range(60):
                assert client.check_aggregate([{"x": 1}], [claim])
        counts = [calls_held(each) for each in replicas]
    assert sum(counts) == 60
    # The first calls may go out before every replica is connected.
    assert min(counts) >= 5
