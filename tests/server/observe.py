"""What an operator can see of a running server: health, metrics, the log and the process."""

import json
import os
from pathlib import Path

import grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc

from tests.support.programs import TIMEOUT_SECONDS
from tests.support.server import Server
from tests.support.tools import Json
from tests.support.transports import http_call
from tests.support.waiting import eventually

SERVING = ("SERVING", "SERVING")
IN_FLIGHT = "tablecheck_calls_in_flight"


def grpc_health(channel: grpc.Channel, service: str = "") -> str:
    request = health_pb2.HealthCheckRequest(service=service)
    reply = health_pb2_grpc.HealthStub(channel).Check(request, timeout=TIMEOUT_SECONDS)
    return health_pb2.HealthCheckResponse.ServingStatus.Name(reply.status)


def health(server: Server) -> tuple[str, str]:
    """What the gRPC listener says, and what the HTTP listener says."""
    response = http_call(server, "GET", "/healthz")
    status = json.loads(response.body)["status"]
    assert response.status == (200 if status == "SERVING" else 503)
    return grpc_health(server.channel), status


def metrics(server: Server) -> dict[str, float]:
    """Each series, by its name and labels as they are printed."""
    response = http_call(server, "GET", "/metrics")
    assert response.status == 200
    samples = [line.rpartition(" ") for line in response.body.decode().splitlines()]
    return {series: float(value) for series, _, value in samples if not series.startswith("#")}


def calls_series(tool_id: str, outcome: str) -> str:
    return f'tablecheck_calls_total{{outcome="{outcome}",tool="{tool_id}"}}'


def await_in_flight(server: Server, count: int) -> None:
    eventually(lambda: metrics(server)[IN_FLIGHT] == count)


def logged(server: Server, count: int) -> list[Json]:
    """The log's lines, once there are at least `count`."""
    eventually(lambda: server.log().count("\n") >= count)
    return [json.loads(line) for line in server.log().split("\n")[:-1]]


def process_status(server: Server, field: str) -> int:
    """A number from /proc/PID/status, such as Threads, or VmRSS in KiB."""
    text = Path(f"/proc/{server.pid}/status").read_text(encoding="utf-8")
    return int(text.partition(f"\n{field}:")[2].split()[0])


def descriptors(server: Server) -> int:
    return len(os.listdir(f"/proc/{server.pid}/fd"))


def cpu_seconds(server: Server) -> float:
    fields = Path(f"/proc/{server.pid}/stat").read_text(encoding="utf-8").rpartition(")")[2].split()
    user_ticks, system_ticks = map(int, fields[11:13])
    return (user_ticks + system_ticks) / os.sysconf("SC_CLK_TCK")


def await_work(server: Server) -> None:
    start = cpu_seconds(server)
    eventually(lambda: cpu_seconds(server) > start + 0.2)
