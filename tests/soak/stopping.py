"""Measures how soon costly work stops, and how soon health answers while every worker is busy."""

import os
import signal
import statistics
import time

from tests.server.costly import ENDLESS, WIDE_AUDIT, inline, start_stream
from tests.server.observe import IN_FLIGHT, health, metrics
from tests.server.peers import REQUEST, start_call
from tests.support.server import Server
from tests.support.tools import AGGREGATE, AUDIT, QUERY
from tests.support.transports import encode, rest


def spread(seconds: list[float]) -> str:
    return (
        f"median {statistics.median(seconds) * 1000:.0f} ms, slowest {max(seconds) * 1000:.0f} ms"
    )


def stop_times(server: Server, sql: str) -> list[float]:
    times = []
    for delay in (0.2, 0.5, 0.9, 1.4):
        call = start_stream(server.channel, sql)
        time.sleep(delay)
        start = time.monotonic()
        if not call.cancel():
            raise SystemExit(f"it was not endless: {sql}: {call.exception()}")
        while metrics(server)[IN_FLIGHT] > 0:
            time.sleep(0.001)
        times.append(time.monotonic() - start)
    return times


def main() -> None:
    with Server("--threads", "8", "--shutdown-grace", "0") as server:
        for operator, sql in ENDLESS.items():
            print(f"cancelled in {operator}: {spread(stop_times(server, sql))}", flush=True)
        calls = [start_stream(server.channel, sql) for sql in list(ENDLESS.values())[:4]]
        calls += [start_call(server.channel, QUERY, inline(sql)) for sql in ENDLESS.values()]
        calls += [start_call(server.channel, AUDIT, WIDE_AUDIT) for _ in range(32)]
        large = encode(REQUEST).ljust(100_000)
        for name, probe in [
            ("health", health),
            ("a strict tool", lambda _: rest(server, AGGREGATE, large)),
        ]:
            times = []
            for _ in range(100):
                start = time.monotonic()
                probe(server)
                times.append(time.monotonic() - start)
                time.sleep(0.01)
            print(f"{name}, with every worker busy: {spread(times)}")
        start = time.monotonic()
        os.kill(server.pid, signal.SIGTERM)
        server.wait()
        print(f"exit after the grace: {(time.monotonic() - start) * 1000:.0f} ms")


if __name__ == "__main__":
    main()
