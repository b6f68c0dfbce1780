"""Flags, the environment, and what the server says when it starts or cannot."""

import re
import socket

import pytest
from cryptography.hazmat.primitives.serialization import BestAvailableEncryption

from tests.server.certificates import issue, key_pem
from tests.server.observe import SERVING, await_in_flight, health
from tests.server.peers import BUSY, AuditStream, small_audit
from tests.support.programs import SERVER, run
from tests.support.server import Server

ANY_PORTS = {"TABLECHECK_GRPC_ADDRESS": "127.0.0.1:0", "TABLECHECK_HTTP_ADDRESS": "127.0.0.1:0"}
TLS = "--tls-cert server.pem --tls-key server.key"


@pytest.fixture
def files(tmp_path, monkeypatch):
    """Makes the working directory one with good and bad credentials in it."""
    ca = issue(tmp_path, "ca")
    identity = issue(tmp_path, "server", ca)
    issue(tmp_path, "old", ca, expired=True)
    (tmp_path / "locked.key").write_bytes(key_pem(identity, BestAvailableEncryption(b"password")))
    (tmp_path / "cut.pem").write_bytes(identity.cert_file.read_bytes()[:200])
    (tmp_path / "blank").write_text("\n \n")
    (tmp_path / "tokens").write_text("secret\n")
    monkeypatch.chdir(tmp_path)


def failure(*flags, env=None):
    """The one line from a server that must not start."""
    result = run(SERVER, *flags, env=ANY_PORTS | (env or {}))
    assert (result.returncode, result.stdout) == (2, b"")
    (line,) = result.stderr.decode().splitlines()
    assert line.startswith("tablecheck-server: ")
    return line


@pytest.mark.parametrize("flag", ["--grpc-address", "--http-address"])
def test_a_taken_port(flag):
    # Even one that its owner offers to share, as gRPC's listeners do by default.
    with socket.create_server(("127.0.0.1", 0), reuse_port=True) as owner:
        address = f"127.0.0.1:{owner.getsockname()[1]}"
        line = failure(flag, address)
    assert address in line
    assert "already in use" in line


@pytest.mark.usefixtures("files")
@pytest.mark.parametrize(
    ("flags", "named"),
    [
        ("--tls-cert absent.pem --tls-key server.key", "absent.pem"),
        ("--tls-cert cut.pem --tls-key server.key", "--tls-cert"),
        ("--tls-cert server.pem --tls-key ca.key", "--tls-key"),
        ("--tls-cert server.pem --tls-key locked.key", "--tls-key"),
        ("--tls-cert old.pem --tls-key old.key", "expired"),
        ("--tls-cert server.pem", "--tls-key"),
        ("--tls-client-ca ca.pem", "--tls-cert"),
        (f"{TLS} --tls-client-ca tokens", "--tls-client-ca"),
        (f"{TLS} --tls-client-ca blank", "blank"),
        ("--token-file blank", "blank"),
        ("--http-address 8080", "HOST:PORT"),
        ("--grpc-address 127.0.0.1:65536", "HOST:PORT"),
        ("--max-calls 0", "--max-calls"),
        ("--max-memory 63MiB", "--max-memory"),
        ("--max-disk plenty", "--max-disk"),
    ],
)
def test_a_bad_setting_is_named(flags, named):
    assert named in failure(*flags.split())


@pytest.mark.usefixtures("files")
@pytest.mark.parametrize("flag", ["--token-file", "--tls-client-ca"])
def test_an_empty_file_name_does_not_turn_authentication_off(flag):
    # What a script passes when its variable is unset. The address makes any start fail quickly.
    assert flag in failure(*TLS.split(), flag, "", "--http-address", "no port")


@pytest.mark.usefixtures("files")
@pytest.mark.parametrize(
    ("flags", "warnings"),
    [
        ("", 0),
        ("--grpc-address 0.0.0.0:0", 1),
        (f"--http-address 0.0.0.0:0 {TLS}", 1),
        ("--http-address 0.0.0.0:0 --token-file tokens", 0),
        (f"--grpc-address 0.0.0.0:0 {TLS} --tls-client-ca ca.pem", 0),
    ],
)
def test_a_warning_beyond_loopback_with_no_authentication(flags, warnings):
    with Server(*flags.split()) as server:
        lines = server.log().splitlines()
    assert ["warning" in line and "authentication" in line for line in lines] == [True] * warnings


def test_every_flag_has_a_variable():
    usage = run(SERVER, "--help").stdout.decode()
    flags = set(re.findall(r"^\s+(?:-h,\s*)?--([a-z-]+)(?: [A-Z]|\s\s)", usage, re.MULTILINE))
    variables = set(re.findall(r"TABLECHECK_([A-Z_]+)", usage))
    assert "MAX_CALLS" in variables
    assert {flag.upper().replace("-", "_") for flag in flags} == variables | {"HELP", "VERSION"}


def test_variables_set_flags_and_a_flag_wins():
    env = {
        "TABLECHECK_GRPC_ADDRESS": "127.0.0.2:0",
        "TABLECHECK_HTTP_ADDRESS": "127.0.0.2:0",
        "TABLECHECK_MAX_STREAMS": "1",
        "TABLECHECK_MAX_MEMORY": "512MiB",
        "TABLECHECK_THREADS": "",
    }
    with Server("--http-address", "127.0.0.3:0", env=env) as server:
        assert server.grpc_address.startswith("127.0.0.2:")
        assert server.http_address.startswith("127.0.0.3:")
        assert health(server) == SERVING
        with AuditStream(server.channel, "sum(x) = 1"):
            await_in_flight(server, 1)
            assert small_audit(server.channel) == BUSY


@pytest.mark.parametrize(
    ("variable", "value", "named"),
    [
        ("TABLECHECK_MAX_CALLS", "many", "TABLECHECK_MAX_CALLS"),
        ("TABLECHECK_MAX_MEMORY", "1MiB", "TABLECHECK_MAX_MEMORY"),
        ("TABLECHECK_TOKEN_FILE", "absent", "absent"),
        ("TABLECHECK_TLS_CLIENT_CA", "ca.pem", "--tls-cert"),
    ],
)
def test_a_bad_variable_is_not_passed_over(variable, value, named):
    assert named in failure(env={variable: value})
