"""TLS and mutual TLS, on both listeners and in the command."""

import http.client
import ssl
from contextlib import closing
from types import SimpleNamespace

import grpc
import pytest

from tests.server.certificates import issue
from tests.server.observe import grpc_health
from tests.server.peers import (
    BODY,
    MIB,
    REPLY,
    URL,
    connect,
    new_channel,
    outcome_of,
    post_header,
    read_response,
    read_until_closed,
    small_audit,
    start_call,
)
from tests.support.builders import verdict
from tests.support.outcomes import invalid
from tests.support.programs import CLIENT, TIMEOUT_SECONDS, run
from tests.support.server import Server
from tests.support.tools import AGGREGATE
from tests.support.transports import HttpResponse, command_outcome, http_call

UNAVAILABLE = grpc.StatusCode.UNAVAILABLE.value[0]


@pytest.fixture(scope="module")
def pki(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pki")
    ca, client_ca = issue(folder, "ca"), issue(folder, "client-ca")
    return SimpleNamespace(
        ca=ca,
        client_ca=client_ca,
        server=issue(folder, "server", ca),
        misnamed=issue(folder, "misnamed", ca, ip="127.0.0.2"),
        client=issue(folder, "client", client_ca),
        expired=issue(folder, "expired", client_ca, expired=True),
        stranger=issue(folder, "stranger", ca),
        nobody=None,
    )


@pytest.fixture(scope="module")
def tls(pki):
    with Server(*pki.server.flags) as server:
        yield server


@pytest.fixture(scope="module")
def mutual(pki):
    with Server(*pki.server.flags, "--tls-client-ca", pki.client_ca.cert_file) as server:
        yield server


def context(pki, identity=None):
    result = ssl.create_default_context(cafile=pki.ca.cert_file)
    if identity:
        result.load_cert_chain(identity.cert_file, identity.key_file)
    return result


def https(server, ssl_context, body=BODY):
    connection = http.client.HTTPSConnection(
        server.http_address, context=ssl_context, timeout=TIMEOUT_SECONDS
    )
    with closing(connection):
        connection.request("POST", URL, body)
        response = connection.getresponse()
        return HttpResponse(response.status, response.headers, response.read()).outcome()


def channel(server, pki, identity=None):
    own = [identity.key_file.read_bytes(), identity.cert_file.read_bytes()] if identity else []
    credentials = grpc.ssl_channel_credentials(pki.ca.cert_file.read_bytes(), *own)
    return new_channel(server.grpc_address, credentials)


def command_run(server, *flags):
    arguments = ["run", AGGREGATE, "--server", server.grpc_address, *flags]
    return command_outcome(run(CLIENT, *arguments, stdin=BODY))


def command_audit(server, *flags):
    arguments = ["audit", "-", "--format", "csv", "--claim", "sum(x) = 3", "--json"]
    arguments += ["--server", server.grpc_address, *flags]
    return command_outcome(run(CLIENT, *arguments, stdin=b"x\n1\n2\n"))


def test_both_listeners_serve_tls(tls, pki):
    assert tls.http_url.startswith("https://")
    assert https(tls, context(pki)) == REPLY
    with channel(tls, pki) as secure:
        assert grpc_health(secure) == "SERVING"
        assert outcome_of(start_call(secure)) == REPLY
        assert verdict(small_audit(secure)) == "valid"


def test_neither_listener_answers_plain_text(tls):
    with pytest.raises((http.client.HTTPException, ConnectionError)):
        http_call(tls, "POST", URL, BODY)
    assert outcome_of(start_call(tls.channel)).code == UNAVAILABLE


@pytest.mark.filterwarnings("ignore:ssl.TLSVersion")
@pytest.mark.parametrize("listener", ["grpc_address", "http_address"])
def test_the_oldest_version_is_1_2(tls, pki, listener):
    def handshake(version):
        old = context(pki)
        old.set_ciphers("ALL:@SECLEVEL=0")
        old.set_alpn_protocols(["h2", "http/1.1"])
        old.minimum_version = old.maximum_version = version
        with old.wrap_socket(connect(getattr(tls, listener)), server_hostname="127.0.0.1") as peer:
            return peer.version()

    assert handshake(ssl.TLSVersion.TLSv1_2) == "TLSv1.2"
    with pytest.raises((ssl.SSLError, ConnectionError), match="ALERT|EOF|reset"):
        handshake(ssl.TLSVersion.TLSv1_1)


def test_a_413_arrives_over_tls(tls, pki):
    assert https(tls, context(pki), b" " * (16 * MIB)) == invalid("input_too_large")


def test_mutual_tls_admits_a_certificate_from_its_authority(mutual, pki):
    assert https(mutual, context(pki, pki.client)) == REPLY
    with channel(mutual, pki, pki.client) as secure:
        assert outcome_of(start_call(secure)) == REPLY


@pytest.mark.parametrize("who", ["nobody", "stranger", "expired"])
def test_mutual_tls_admits_nobody_else(mutual, pki, who):
    with pytest.raises((ssl.SSLError, ConnectionError)):
        https(mutual, context(pki, getattr(pki, who)))
    with channel(mutual, pki, getattr(pki, who)) as secure:
        assert outcome_of(start_call(secure)).code == UNAVAILABLE


def test_a_verified_session_can_be_resumed(mutual, pki):
    shared, session, reused = context(pki, pki.client), None, []
    for _ in range(2):
        plain = connect(mutual.http_address)
        with shared.wrap_socket(plain, server_hostname="127.0.0.1", session=session) as peer:
            peer.sendall(post_header(len(BODY)) + BODY)
            assert read_response(peer).outcome() == REPLY
            session = peer.session
            reused.append(peer.session_reused)
    assert reused == [False, True]


def test_a_handshake_that_never_ends_is_dropped(pki):
    with (
        Server(*pki.server.flags, "--peer-timeout", "1", "--idle-timeout", "1000") as server,
        connect(server.http_address) as to_http,
        connect(server.grpc_address) as to_grpc,
    ):
        for peer in to_http, to_grpc:
            peer.sendall(b"\x16\x03\x01")  # The start of a ClientHello.
        assert [read_until_closed(to_http), read_until_closed(to_grpc)] == [b"", b""]


@pytest.mark.parametrize("command", [command_run, command_audit])
def test_the_command_speaks_tls_and_mutual_tls(tls, mutual, pki, command):
    trust = ["--tls-ca", pki.ca.cert_file]
    assert verdict(command(tls, *trust)) == "valid"
    assert verdict(command(mutual, *trust, *pki.client.flags)) == "valid"
    assert command(mutual, *trust).code == UNAVAILABLE


def test_the_command_trusts_only_what_it_is_told_to(tls, pki):
    assert command_run(tls, "--tls").code == UNAVAILABLE
    assert command_run(tls, "--tls-ca", pki.client_ca.cert_file).code == UNAVAILABLE


def test_the_command_checks_the_servers_name(pki):
    with Server(*pki.misnamed.flags) as server:
        assert command_run(server, "--tls-ca", pki.ca.cert_file).code == UNAVAILABLE


def test_the_command_never_falls_back_to_plain_text(server, pki):
    assert command_run(server, "--tls-ca", pki.ca.cert_file).code == UNAVAILABLE
    # What a script passes when its variable is unset.
    arguments = ["run", AGGREGATE, "--server", server.grpc_address, "--tls-ca", ""]
    assert run(CLIENT, *arguments, stdin=BODY).returncode == 2


def test_the_command_survives_files_that_are_not_pem(mutual, pki, tmp_path):
    junk = tmp_path / "junk"
    junk.write_text("not PEM\n")
    bad_identity = ["--tls-ca", pki.ca.cert_file, "--tls-cert", junk, "--tls-key", junk]
    for flags in ["--tls-ca", junk], bad_identity:
        assert command_run(mutual, *flags).message
    assert command_run(mutual, "--tls-ca", tmp_path / "absent") == invalid("unreadable_file")
