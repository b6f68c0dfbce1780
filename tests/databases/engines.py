"""A new database of each kind, with an `address` and a way to `execute` a script."""

import itertools
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import duckdb
from adbc_driver_postgresql import dbapi

from tests.support.programs import CLIENT, run
from tests.support.transports import command_outcome

_NUMBERS = itertools.count()


class Postgres:
    def __init__(self, cluster, options=""):
        self.cluster = cluster
        self.name = f"case{next(_NUMBERS)}"
        cluster.outputs([f"CREATE DATABASE {self.name} {options}"])
        self.address = cluster.url(name=self.name)

    def __enter__(self):
        self._connection = self.connect()
        return self

    def __exit__(self, *exception):
        self._connection.close()

    def connect(self):
        return dbapi.connect(self.address + "&client_encoding=UTF8", autocommit=True)

    def execute(self, script):
        with self._connection.cursor() as cursor:
            for statement in script.split(";\n"):
                cursor.executescript(statement)

    def ask(self, sql):
        with self._connection.cursor() as cursor:
            cursor.execute(sql)
            return cursor.fetchall()[0][0]


@dataclass
class InFile:
    address: Path

    def execute(self, script):
        if self.address.suffix == ".duckdb":
            with duckdb.connect(self.address) as connection:
                connection.execute(script)
        else:
            with closing(sqlite3.connect(self.address)) as connection:
                connection.executescript(script)


def check(*arguments, env=None):
    return command_outcome(run(CLIENT, *arguments, "--json", env=env))


def query(database, sql, *values, flags=()):
    return check(
        "query", sql, "--database", database.address, *(f"--value={v}" for v in values), *flags
    )
