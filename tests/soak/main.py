"""Overloads one server for a while, and fails on a wrong outcome, a crash or growing memory."""

import argparse
import statistics
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from random import Random

from tests.server import observe
from tests.server.peers import REPLY, REQUEST, small_audit
from tests.soak import workload
from tests.soak.clients import Clients, End
from tests.soak.load import Load, Share
from tests.support.builders import verdict
from tests.support.server import Server
from tests.support.tools import AGGREGATE
from tests.support.transports import grpc_typed, rest
from tests.support.waiting import eventually

# One worker, so that a generator in Python can outrun it on a machine with two cores.
FLAGS = ["--threads", "1", "--max-calls", "8", "--max-streams", "2", "--max-memory", "1GiB"]
MIN_OVERLOAD = 1.8  # The rate takes some seconds to build up, and then wavers around 2.
MAX_GROWTH = 1.1
# malloc's arenas take a minute or so to reach their size, which a short run cannot wait for.
SHORT_RUN_SECONDS = 300
MAX_GROWTH_IN_A_SHORT_RUN = 1.5
SAMPLE_SECONDS = 0.25


@dataclass
class Watch:
    resident_mib: list[float] = field(default_factory=list)
    health_seconds: list[float] = field(default_factory=list)

    def sample(self, server: Server) -> None:
        start = time.monotonic()
        assert observe.health(server) == observe.SERVING
        self.health_seconds.append(time.monotonic() - start)
        self.resident_mib.append(observe.process_status(server, "VmRSS") / 1024)

    def medians_by_fifth(self) -> list[float]:
        count = len(self.resident_mib)
        fifths = [self.resident_mib[i * count // 5 : (i + 1) * count // 5] for i in range(5)]
        return [statistics.median(fifth) for fifth in fifths]


def make_loads(clients: Clients) -> dict[str, Load]:
    random = Random(0)
    small, large = workload.small_samples(random), workload.large_samples(random)
    oversized, streams = workload.oversized_samples(), workload.stream_samples(random)
    calls = []
    queries, endless = workload.query_samples(random), workload.endless_samples()
    for way, call, vanish, give_up in [
        ("REST", clients.rest_call, clients.vanishing_rest, clients.impatient_rest),
        ("gRPC", clients.grpc_call, clients.vanishing_grpc, clients.impatient_grpc),
    ]:
        calls += [Share(55, way, call, large), Share(30, way, call, small)]
        calls += [Share(6, way, call, queries), Share(1, way, give_up, endless, vanishes=True)]
        calls += [Share(3, way, call, oversized), Share(5, way, vanish, large, vanishes=True)]
    audits = [
        Share(80, "stream", clients.stream_call, streams),
        Share(10, "stream", clients.vanishing_stream, streams, vanishes=True),
        Share(10, "stream", clients.impatient_stream, streams, vanishes=True),
    ]
    return {"calls": Load(calls, 100, max_clients=64), "streams": Load(audits, 10, max_clients=16)}


def apply(loads: dict[str, Load], server: Server, seconds: float) -> Watch:
    watch, stop, deadline = Watch(), threading.Event(), time.monotonic() + seconds
    with ThreadPoolExecutor() as pool:
        running = [pool.submit(load.run, stop) for load in loads.values()]
        try:
            while time.monotonic() < deadline:
                watch.sample(server)
                faults = [fault for load in loads.values() for fault in load.faults]
                assert not faults, faults[0]
                time.sleep(SAMPLE_SECONDS)
        finally:
            stop.set()
        for future in running:
            future.result()
    return watch


def report_calls(loads: dict[str, Load], seconds: float) -> list[str]:
    """Prints the figures, and returns what is wrong with them."""
    counts = sum((load.counts for load in loads.values()), Counter())
    problems = [fault for load in loads.values() for fault in load.faults]
    kinds = ["right", "wrong", "malformed", "oversized"]
    print(" " * 6 + "".join(f"{title:>11}" for title in [*kinds, End.SHED, End.VANISHED]))
    for way in "REST", "gRPC", "stream":
        row = [counts[way, kind, End.ANSWERED] for kind in kinds]
        row += [sum(counts[way, kind, end] for kind in kinds) for end in (End.SHED, End.VANISHED)]
        print(f"{way:6}" + "".join(f"{count:11,}" for count in row))
        if 0 in row:
            problems.append(f"some kind of {way} call never happened")
    for name, load in loads.items():
        answered = load.total(End.ANSWERED)
        offered = answered + load.total(End.SHED)
        overload = offered / max(answered, 1)
        print(
            f"{name}: {offered / seconds:.1f} offered a second, "
            f"{answered / seconds:.1f} answered ({overload:.2f} times capacity)"
        )
        if overload < MIN_OVERLOAD:
            problems.append(f"{name} were not offered at twice capacity")
    return problems


def report_process(watch: Watch, server: Server, seconds: float) -> list[str]:
    """Prints the figures, and returns what is wrong with them."""
    medians = watch.medians_by_fifth()
    peak = observe.process_status(server, "VmHWM") / 1024
    print(
        f"health: {len(watch.health_seconds):,} probes of both listeners, all SERVING; "
        f"median {statistics.median(watch.health_seconds) * 1000:.0f} ms, "
        f"slowest {max(watch.health_seconds) * 1000:.0f} ms"
    )
    print(
        f"resident MiB, median by fifth: {' '.join(f'{m:.0f}' for m in medians)}; peak {peak:.0f}"
    )
    max_growth = MAX_GROWTH_IN_A_SHORT_RUN if seconds < SHORT_RUN_SECONDS else MAX_GROWTH
    # The first fifth is for warming up.
    return ["memory is not flat"] if medians[-1] > medians[1] * max_growth else []


def assert_recovers(server: Server, idle_descriptors: int) -> None:
    observe.await_in_flight(server, 0)
    eventually(lambda: observe.descriptors(server) <= idle_descriptors)
    assert [call(server, AGGREGATE, REQUEST) for call in (rest, grpc_typed)] == [REPLY] * 2
    assert verdict(small_audit(server.channel)) == "valid"


def main() -> int:
    parser = argparse.ArgumentParser("tests/soak/run", description=__doc__)
    parser.add_argument("seconds", nargs="?", type=int, default=600)
    seconds = parser.parse_args().seconds
    if not 10 <= seconds <= 86_400:
        parser.error("seconds must be from 10 to 86400")
    print(f"{seconds} s against tablecheck-server {' '.join(FLAGS)}", flush=True)
    with Server(*FLAGS) as server:
        assert observe.health(server) == observe.SERVING
        idle_descriptors = observe.descriptors(server)
        with closing(Clients(server)) as clients:
            loads = make_loads(clients)
            watch = apply(loads, server, seconds)
        problems = report_calls(loads, seconds) + report_process(watch, server, seconds)
        print(f"server CPU: {observe.cpu_seconds(server):.0f} s", flush=True)
        assert_recovers(server, idle_descriptors)
    for problem in problems:
        print(f"FAILED: {problem}")
    if not problems:
        print("passed")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
