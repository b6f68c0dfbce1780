"""Our clients share their calls among a name's replicas."""

from contextlib import ExitStack

import pytest

from tests.server.observe import calls_series, metrics
from tests.server.peers import BODY, REQUEST
from tests.support.programs import CLIENT, run
from tests.support.server import Server
from tests.support.tools import AGGREGATE
from tests.support.transports import encode


@pytest.mark.parametrize("way", ["one process", "a process for each call"])
def test_the_command(way):
    with ExitStack() as stack:
        replicas = [stack.enter_context(Server()) for _ in range(3)]
        target = "--server=ipv4:" + ",".join(each.grpc_address for each in replicas)
        if way == "one process":
            line = encode({"id": 1, "tool": AGGREGATE, "input": REQUEST}) + b"\n"
            assert run(CLIENT, "run", "--batch", target, stdin=line * 600).returncode == 0
        else:
            for _ in range(60):
                assert run(CLIENT, "run", AGGREGATE, target, stdin=BODY).returncode == 0
        counts = [metrics(each)[calls_series(AGGREGATE, "held")] for each in replicas]
    print(counts)
    # By chance alone, this fails once in a hundred million runs.
    assert min(counts) >= sum(counts) / 20
