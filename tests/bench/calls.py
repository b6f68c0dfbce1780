"""Small calls, 64 at a time, beside the same server's health check."""

import json
import statistics
import subprocess
from collections.abc import Iterator
from pathlib import Path

import grpc

from tests.bench.measure import Figure, ms, require
from tests.support.messages import to_message
from tests.support.programs import BIN
from tests.support.server import Server
from tests.support.tools import AGGREGATE, TOOLS
from tests.support.transports import encode, http_call

ROUNDS = 7
HEALTH = "/grpc.health.v1.Health/Check"
CHECK = "/tablecheck.v1.TableCheckService/CheckAggregate"

# The method, the request, and the reply that it must get.
type Call = tuple[str, bytes, bytes]


def load(address: str, call: Call, folder: Path) -> dict[str, float]:
    method, request, reply = call
    (folder / "request").write_bytes(request)
    (folder / "reply").write_bytes(reply)
    arguments = [address.rpartition(":")[2], method, f"{folder}/request", f"{folder}/reply"]
    return dict(json.loads(subprocess.check_output([BIN / "tests/bench/load", *arguments])))


def compare(name: str, address: str, check: Call, health: Call, folder: Path) -> Figure:
    runs = [[load(address, call, folder) for call in (check, health)] for _ in range(ROUNDS)]
    ours, floor = (
        {key: statistics.median(run[key] for run in side) for key in side[0]}
        for side in zip(*runs, strict=True)
    )
    remark = (
        f"{ours['rate']:,.0f} a second, {ours['rate'] / floor['rate']:.0%} of health's; "
        f"p50 {ms(ours['p50'])}, p99 {ms(ours['p99'])}"
    )
    work = f"1,000 small calls over {name}"
    return Figure(work, 1000 / ours["rate"], "health", 1000 / floor["rate"], 1 / 0.8, remark)


def over_rest(server: Server, method: str, path: str, body: bytes) -> Call:
    response = http_call(server, method, path, body)
    require(response.status == 200, f"{path} answered {response.status}")
    head = f"{method} {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n"
    return "rest", head.encode() + body, response.body


def over_grpc(server: Server, method: str, request: bytes) -> Call:
    call: grpc.UnaryUnaryMultiCallable[bytes, bytes] = server.channel.unary_unary(method)
    return method, request, call(request)


def measure(folder: Path) -> Iterator[Figure]:
    tool = TOOLS[AGGREGATE]
    with Server() as server:
        check = over_grpc(server, CHECK, to_message(AGGREGATE, tool.example).SerializeToString())
        yield compare("gRPC", server.grpc_address, check, over_grpc(server, HEALTH, b""), folder)
        check = over_rest(server, "POST", tool.url, encode(tool.example))
        health = over_rest(server, "GET", "/healthz", b"")
        yield compare("REST", server.http_address, check, health, folder)
