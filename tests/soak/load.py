"""Offers calls at twice the rate at which the server answers them."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from random import Random
from typing import Any

from tests.soak.clients import End

MAX_CALLS_A_SECOND = 5000


@dataclass(frozen=True)
class Share:
    """One part of a mix: a way to call, and the samples that it picks from."""

    weight: float
    way: str
    call: Callable[[Any, Random], End]
    samples: Sequence[Any]
    vanishes: bool = False


class Load:
    """An open loop: calls start on a schedule, whether or not earlier ones have ended.

    Each second's rate is twice what was answered in the second before. So it doubles until the
    server is saturated, and then follows the server's capacity, whatever else the machine does.
    """

    def __init__(self, mix: Sequence[Share], first_rate: float, max_clients: int) -> None:
        self.counts: Counter[tuple[str, str, End]] = Counter()  # By way, kind and end.
        self.faults: list[str] = []
        self.mix = mix
        self._first_rate = first_rate
        self._max_clients = max_clients
        self._free_clients = threading.Semaphore(max_clients)
        self._lock = threading.Lock()

    def total(self, end: End) -> int:
        with self._lock:
            return sum(count for key, count in self.counts.items() if key[2] == end)

    def run(self, stop: threading.Event) -> None:
        random, rate = Random(0), self._first_rate
        weights = [share.weight for share in self.mix]
        # Clients that vanish come on top of the rate.
        stay = sum(share.weight for share in self.mix if not share.vanishes) / sum(weights)
        with ThreadPoolExecutor(self._max_clients) as pool:
            while not stop.is_set():
                answered, start = self.total(End.ANSWERED), time.monotonic()
                due = start
                while due < start + 1 and not stop.wait(due - time.monotonic()):
                    due += random.expovariate(rate / stay)
                    if self._free_clients.acquire(timeout=1):
                        (share,) = random.choices(self.mix, weights)
                        pool.submit(self._call, share, Random(random.random()))
                stop.wait(due - time.monotonic())
                capacity = (self.total(End.ANSWERED) - answered) / (time.monotonic() - start)
                rate = min(max(2 * capacity, self._first_rate), MAX_CALLS_A_SECOND)

    def _call(self, share: Share, random: Random) -> None:
        sample = random.choice(share.samples)
        try:
            end = share.call(sample, random)
            with self._lock:
                self.counts[share.way, sample.kind, end] += 1
        except Exception as error:
            self.faults.append(f"{share.way}, {sample.kind} call: {error!r}")
        finally:
            self._free_clients.release()
