import pytest

from tests.spark.cluster import local_cluster


@pytest.fixture(scope="session")
def spark():
    session = local_cluster(2)
    yield session
    session.stop()
