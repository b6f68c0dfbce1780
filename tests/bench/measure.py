"""Timing, and the figures that come of it."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    """A time of ours beside another's. With a `limit`, ours may be at most that many times it."""

    work: str
    seconds: float
    beside: str
    beside_seconds: float
    limit: float | None = None
    remark: str = ""

    @property
    def ratio(self) -> float:
        return self.seconds / self.beside_seconds


def medians(rounds: int, **works: Callable[[], object]) -> dict[str, float]:
    """Median seconds. The works take turns, so that a noisy moment slows them all."""
    times: dict[str, list[float]] = {name: [] for name in works}
    for _ in range(rounds):
        for name, work in works.items():
            start = time.perf_counter()
            work()
            times[name].append(time.perf_counter() - start)
    return {name: statistics.median(each) for name, each in times.items()}


def ms(seconds: float) -> str:
    value = seconds * 1000
    return f"{value:,.0f} ms" if value >= 100 else f"{value:.3g} ms"


def require(condition: bool, otherwise: str) -> None:
    if not condition:
        raise SystemExit(f"bench: {otherwise}")
