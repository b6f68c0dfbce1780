"""An outside corpus of cases passes through the real Envoy.

TABLECHECK_CONFORMANCE names the corpus's folder. tests/interop/run leaves this file out without it.
"""

import os
import shlex
import sys
from pathlib import Path

import pytest

from tests.interop.gateway import Gateway
from tests.interop.programs import output_of
from tests.support.programs import CLIENT


@pytest.fixture(scope="module")
def gateway(server):
    with Gateway(server.grpc_address) as running:
        yield running


def play(*arguments):
    script = Path(os.environ["TABLECHECK_CONFORMANCE"], "run.py")
    summary = output_of(sys.executable, script, *arguments)
    print(summary)
    assert summary.endswith(" passed, 0 failed\n")


def test_rest(gateway):
    play("--url", gateway.http_url)


def test_streamed_audits(gateway, tmp_path):
    client = tmp_path / "remote-client"
    client.write_text(
        f'#!/bin/sh\nexec {shlex.quote(str(CLIENT))} "$@" --server {gateway.grpc_address}\n'
    )
    client.chmod(0o755)
    play("--audit", client)
