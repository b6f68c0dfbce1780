"""A throwaway PostgreSQL, reachable only through a socket in its own private folder."""

import json
import os
import pwd
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

from tests.support.programs import TIMEOUT_SECONDS
from tests.support.waiting import eventually

# Nothing is inherited, so that no PG* variable can point the client at another database.
_ENVIRONMENT = {"PATH": os.defpath, "LC_ALL": "C", "TZ": "GMT0", "PGCLIENTENCODING": "UTF8"}
_END = "end-of-output"


@dataclass(frozen=True)
class Database:
    prefix: Path
    socket_folder: Path

    def url(self, user: str = "test", name: str = "postgres") -> str:
        return f"postgresql://{user}@/{name}?host={self.socket_folder}"

    def run_client(self, program: str, *flags: str, script: str = "") -> tuple[int, str, str]:
        address = [f"--host={self.socket_folder}", "--username=test", "--dbname=postgres"]
        result = subprocess.run(
            [self.prefix / "bin" / program, *address, *flags],
            input=script.encode(),
            env=_ENVIRONMENT,
            capture_output=True,
            timeout=TIMEOUT_SECONDS,
            check=False,
        )
        return result.returncode, result.stdout.decode(), result.stderr.decode()

    def outputs(self, scripts: Sequence[str]) -> list[str]:
        """What each script prints."""
        script = "".join(f"{script};\n\\echo {_END}\n" for script in scripts)
        flags = ["--no-psqlrc", "--quiet", "--no-align", "--tuples-only", "--set=ON_ERROR_STOP=1"]
        code, output, errors = self.run_client("psql", *flags, script=script)
        assert code == 0, errors
        outputs = output.split(f"{_END}\n")[:-1]
        assert len(outputs) == len(scripts)
        return outputs

    def ask(self, queries: Sequence[str]) -> list[Any]:
        """The one value that each query selects, as JSON with exact numbers."""
        outputs = self.outputs([f"SELECT to_jsonb(({query}))" for query in queries])
        return [json.loads(output, parse_float=Decimal) for output in outputs]


def _hand_to_nobody(folder: Path) -> dict[str, Any]:
    """PostgreSQL refuses to run as root. Returns the arguments that run a process as nobody."""
    nobody = pwd.getpwnam("nobody")
    os.chown(folder, nobody.pw_uid, nobody.pw_gid)
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


@contextmanager
def start(prefix: Path) -> Iterator[Database]:
    """Runs the PostgreSQL that is installed in `prefix` for the length of a `with` block."""
    # Not TMPDIR, which may be private to root, or too long for a socket's path.
    with tempfile.TemporaryDirectory(prefix="tablecheck-postgres-", dir="/tmp") as name:
        folder = Path(name)
        user = _hand_to_nobody(folder) if os.geteuid() == 0 else {}
        options = {"cwd": folder, "env": _ENVIRONMENT, "stdin": subprocess.DEVNULL, **user}
        setup = ["--no-sync", "--auth=trust", "--username=test", "--encoding=UTF8", "--locale=C"]
        subprocess.run(
            [prefix / "bin/initdb", *setup, "data"],
            stdout=subprocess.DEVNULL,
            timeout=TIMEOUT_SECONDS,
            check=True,
            **options,
        )
        settings = ["--listen_addresses=", "--fsync=off", "--jit=off"]
        command = [f"{prefix}/bin/postgres", "-D", "data", "-k", name, *settings]
        log_file = folder / "log"
        with log_file.open("wb") as log, subprocess.Popen(command, stderr=log, **options) as server:
            try:
                database = Database(prefix, folder)

                def is_ready() -> bool:
                    assert server.poll() is None, f"PostgreSQL ended:\n{log_file.read_text()}"
                    return database.run_client("pg_isready")[0] == 0

                eventually(is_ready, log_file.read_text)
                yield database
            finally:
                server.send_signal(signal.SIGQUIT)
