"""The Kubernetes manifests, as far as they can be tested without a cluster."""

import json
import os
import re
import signal
from pathlib import Path

from tests.interop.programs import tool_from
from tests.server.observe import grpc_health
from tests.support.programs import run
from tests.support.server import Expendable
from tests.support.tools import AGGREGATE, TOOLS
from tests.support.transports import encode, http_call
from tests.support.waiting import eventually

MANIFEST = Path("server/deploy/kubernetes.yaml")
TOOL = TOOLS[AGGREGATE]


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
    flags["--drain-delay"] = "1000"  # So that the test cannot be too slow for it.

    with Expendable(*map("=".join, flags.items()), "--token-file", tmp_path / "tokens") as replica:
        for service in readiness, liveness:
            assert grpc_health(replica.channel, service) == "SERVING"
        version = re.search(r"image: tablecheck:(\S+)", text)[1]
        headers = {"Authorization": "Bearer sesame"}
        document = json.loads(http_call(replica, "GET", "/openapi.json", None, headers).body)
        assert document["info"]["version"] == version
        os.kill(replica.pid, signal.SIGTERM)
        eventually(lambda: grpc_health(replica.channel, readiness) != "SERVING")
        assert http_call(replica, "POST", TOOL.url, encode(TOOL.example), headers).status == 200
