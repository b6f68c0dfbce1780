"""Waits for a condition, so that no test has to guess how long something takes."""

import time
from collections.abc import Callable

from tests.support.programs import TIMEOUT_SECONDS


def eventually[T](probe: Callable[[], T], explain: Callable[[], str] = str) -> T:
    """Asks until the answer is true, and returns it."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not (answer := probe()):
        assert time.monotonic() < deadline, f"the condition never came true\n{explain()}"
        time.sleep(0.01)
    return answer
