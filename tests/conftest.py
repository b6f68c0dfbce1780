"""Fixtures for every Python test."""

import os
import sqlite3  # noqa: F401  It needs a newer C++ library than the one that pyarrow would load.
from collections.abc import Iterator
from pathlib import Path

import pytest

# Must come before the import below, or a failed assert in tests.support shows no values.
pytest.register_assert_rewrite("tests.support")

from tests.support.server import Server  # noqa: E402


@pytest.fixture(scope="session")
def server() -> Iterator[Server]:
    """One server with default settings. A test that needs flags starts its own."""
    with Server() as running:
        yield running


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    """Takes Bazel's shard. TEST_STEP=4 runs every fourth test of the suites that are slow."""
    if shards := int(os.environ.get("TEST_TOTAL_SHARDS") or 0):
        Path(os.environ["TEST_SHARD_STATUS_FILE"]).touch()
        items[:] = items[int(os.environ["TEST_SHARD_INDEX"]) :: shards]
    step = int(os.environ.get("TEST_STEP") or 1)
    folders = ("audit", "files", "query", "report", "tests")
    slow = [item for item in items if item.path.parent.name in folders]
    left_out = {item for index, item in enumerate(slow) if index % step}
    config.hook.pytest_deselected(items=list(left_out))
    items[:] = [item for item in items if item not in left_out]
