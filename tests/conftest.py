"""Fixtures for every Python test."""

from collections.abc import Iterator

import pytest

# Must come before the import below, or a failed assert in tests.support shows no values.
pytest.register_assert_rewrite("tests.support")

from tests.support.server import Server  # noqa: E402


@pytest.fixture(scope="session")
def server() -> Iterator[Server]:
    """One server with default settings. A test that needs flags starts its own."""
    with Server() as running:
        yield running
