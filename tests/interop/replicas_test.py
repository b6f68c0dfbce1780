"""Three replicas behind the real Envoy lose one under load, and no call fails."""

import json
import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

from tests.interop.gateway import Gateway
from tests.support.server import Expendable
from tests.support.tools import AGGREGATE, TOOLS
from tests.support.transports import encode, grpc_json, grpc_typed, http_call
from tests.support.waiting import eventually

TOOL = TOOLS[AGGREGATE]
EXPECTED = TOOL.definition["examples"][0]["output"]
LARGEST_BODY = encode(TOOL.example).ljust(1 << 20)
CALLERS = 16
MAX_CALLS_EACH = 1000


@contextmanager
def cluster(*flags):
    with ExitStack() as stack:
        replicas = [stack.enter_context(Expendable(*flags)) for _ in range(3)]
        yield stack.enter_context(Gateway(*(each.grpc_address for each in replicas))), replicas


@contextmanager
def load(gateway):
    """Calls in four ways until the block ends, and yields each call's attempts (0 over gRPC)."""
    stop, attempts = threading.Event(), []

    def over_rest(body):
        response = http_call(gateway, "POST", TOOL.url, body)
        assert (response.status, json.loads(response.body)) == (200, EXPECTED)
        return int(response.headers["x-envoy-attempt-count"])

    def over_grpc(transport, request):
        assert transport(gateway, AGGREGATE, request) == EXPECTED
        return 0

    ways = [
        lambda: over_rest(encode(TOOL.example)),
        lambda: over_rest(LARGEST_BODY),
        lambda: over_grpc(grpc_typed, TOOL.example),
        lambda: over_grpc(grpc_json, LARGEST_BODY),
    ]

    def caller(number):
        for _ in range(MAX_CALLS_EACH):
            attempts.append(ways[number % len(ways)]())
            if stop.wait(0.03):
                return

    with ThreadPoolExecutor(CALLERS) as pool:
        callers = [pool.submit(caller, number) for number in range(CALLERS)]
        try:
            yield attempts
        finally:
            stop.set()
            for each in callers:
                each.result()


def await_calls(replicas, more=30):
    def calls(replica):
        return replica.log().count(f'"tool":"{AGGREGATE}"')

    before = [calls(replica) for replica in replicas]
    eventually(lambda: all(calls(r) >= n + more for r, n in zip(replicas, before, strict=True)))


def test_killing_one_replica_and_then_another():
    with cluster() as (gateway, replicas), load(gateway) as attempts:
        await_calls(replicas)
        os.kill(replicas[0].pid, signal.SIGKILL)
        await_calls(replicas[1:])
        # Paused first, so that many calls are sure to be in flight on it when it dies.
        os.kill(replicas[1].pid, signal.SIGSTOP)
        time.sleep(1)
        os.kill(replicas[1].pid, signal.SIGKILL)
        await_calls(replicas[2:], more=200)
    retried = sum(count > 1 for count in attempts)
    print(f"{len(attempts)} calls, none failed; {retried} REST calls were retried")
    assert retried > 0


def test_a_draining_replica_is_left_alone_before_it_stops():
    with cluster("--drain-delay", "5") as (gateway, replicas), load(gateway) as attempts:
        await_calls(replicas)
        os.kill(replicas[0].pid, signal.SIGTERM)
        assert replicas[0].wait() == 0
        await_calls(replicas[1:])
    assert max(attempts) == 1
