import pytest

from tests.files.ways import Ways


@pytest.fixture
def ways(tmp_path, server) -> Ways:
    return Ways(tmp_path, server)
