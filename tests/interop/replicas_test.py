"""Three replicas behind the real Envoy lose one under load, and no call fails."""

import json
import os
import re
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

from grpc_health.v1 import health_pb2, health_pb2_grpc

from tests.interop.gateway import Gateway
from tests.interop.programs import tool_from
from tests.support.programs import TIMEOUT_SECONDS, run
from tests.support.server import Server
from tests.support.tools import AGGREGATE, TOOLS
from tests.support.transports import encode, grpc_json, grpc_typed, http_call

MANIFEST = Path("server/deploy/kubernetes.yaml")
TOOL = TOOLS[AGGREGATE]
EXPECTED = TOOL.definition["examples"][0]["output"]
LARGEST_BODY = encode(TOOL.example).ljust(1 << 20)
CALLERS = 16
MAX_CALLS_EACH = 1000


class Replica(Server):
    """A server that a test may kill."""

    def __exit__(self, *exception):
        self.channel.close()
        self._discard()

    def calls(self):
        return self.log().count(f'"tool":"{AGGREGATE}"')


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@contextmanager
def cluster(*flags):
    with ExitStack() as stack:
        replicas = [stack.enter_context(Replica(*flags)) for _ in range(3)]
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
    before = [replica.calls() for replica in replicas]
    wait_until(lambda: all(r.calls() >= n + more for r, n in zip(replicas, before, strict=True)))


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


def test_manifest_fits_the_kubernetes_schemas():
    result = run(tool_from("validators", "kubernetes-validate"), "--strict", MANIFEST)
    assert result.returncode == 0, (result.stdout + result.stderr).decode()
    assert result.stdout.count(b" passed ") == MANIFEST.read_text().count("\nkind: ")


def test_manifests_flags_and_probes_suit_the_server(tmp_path):
    """Makes the kubelet's calls by hand. It has no token."""
    text = MANIFEST.read_text()
    flags = dict(re.findall(r"^ *- (--[\w-]+)=(\S+)$", text, re.MULTILINE))
    (grace,) = re.findall(r"terminationGracePeriodSeconds: (\d+)", text)
    assert int(grace) > int(flags["--drain-delay"]) + int(flags["--shutdown-grace"]) + 1
    readiness, liveness = re.findall(r"grpc: \{port: 50051(?:, service: (\S+))?\}", text)
    (tmp_path / "tokens").write_text("sesame\n")

    with Replica(*map("=".join, flags.items()), "--token-file", tmp_path / "tokens") as replica:

        def serving(service):
            request = health_pb2.HealthCheckRequest(service=service)
            reply = health_pb2_grpc.HealthStub(replica.channel).Check(request)
            return reply.status == reply.SERVING

        assert serving(readiness) and serving(liveness)
        version = re.search(r"image: tablecheck:(\S+)", text)[1]
        headers = {"Authorization": "Bearer sesame"}
        document = json.loads(http_call(replica, "GET", "/openapi.json", None, headers).body)
        assert document["info"]["version"] == version
        os.kill(replica.pid, signal.SIGTERM)
        wait_until(lambda: not serving(readiness))
        assert http_call(replica, "POST", TOOL.url, encode(TOOL.example), headers).status == 200
