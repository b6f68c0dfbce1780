import os
from pathlib import Path

import pytest

from tests.databases.engines import InFile, Postgres
from tests.postgres.database import start


@pytest.fixture(scope="session")
def cluster():
    with start(Path(os.environ["POSTGRES_PREFIX"])) as running:
        rules = running.socket_folder / "data/pg_hba.conf"
        rules.write_text("local all guarded scram-sha-256\n" + rules.read_text())
        running.outputs(
            ["CREATE ROLE guarded LOGIN PASSWORD 'se#cr/et@Xyzzy'", "SELECT pg_reload_conf()"]
        )
        yield running


@pytest.fixture
def postgres(cluster):
    with Postgres(cluster) as database:
        yield database


@pytest.fixture(params=["postgres", "sqlite", "duckdb"])
def database(request, tmp_path):
    if request.param == "postgres":
        return request.getfixturevalue("postgres")
    return InFile(tmp_path / f"shop.{request.param}")
