"""The installed client's unary calls. tests/interop/python_client_test.py runs this folder."""

import json
import pickle
import subprocess
import sys
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import Any

import grpc
import pytest
from tablecheck import Client, Error, Refusal, Verdict

from tests.support.server import Server

DEFINITIONS = [json.loads(path.read_bytes()) for path in sorted(Path("proto/tools").glob("*.json"))]
METHODS = {
    "table-aggregate-check": Client.check_aggregate,
    "table-count-distinct-check": Client.check_count_distinct,
    "table-groupby-check": Client.check_group_by,
    "join-semi-result-check": Client.check_semi_join,
    "join-inner-result-check": Client.check_inner_join,
    "join-left-result-check": Client.check_left_join,
    "table-audit": Client.audit_table,
}


def check_sum(client: Client, cells: list[Any], value: Any) -> Verdict:
    claim = {"function": "sum", "column": "x", "value": value}
    return client.check_aggregate([{"x": cell} for cell in cells], [claim])


def check_keys(client: Client, cells: list[Any], keys: list[Any]) -> Verdict:
    claimed = [{"key": [key], "values": []} for key in keys]
    return client.check_group_by([{"k": c} for c in cells], ["k"], [], "key_ascending", claimed)


def examples(definition: dict[str, Any]) -> list[tuple[dict[str, Any], dict[str, Any]]]:
    return [
        (json.loads(json.dumps(example["input"]), parse_float=Decimal), example["output"])
        for example in definition["examples"]
    ]


@pytest.mark.parametrize("definition", DEFINITIONS, ids=lambda definition: definition["id"])
def test_every_tool_by_id(client: Client, definition: dict[str, Any]) -> None:
    for request, reply in examples(definition):
        assert client.run(definition["id"], request).reply == reply


@pytest.mark.parametrize("tool_id", METHODS)
def test_methods(client: Client, tool_id: str) -> None:
    (definition,) = (each for each in DEFINITIONS if each["id"] == tool_id)
    for request, reply in examples(definition):
        assert METHODS[tool_id](client, **request).reply == reply


def test_distinct_values_keep_their_types(client: Client) -> None:
    rows = [{"k": cell} for cell in (1, Decimal("1.0"), "1", True, None)]
    assert client.check_count_distinct(rows, [{"column": "k", "value": 3}])
    with pytest.raises(Refusal, match="unsafe_number at /rows/0/k"):
        client.check_count_distinct([{"k": Decimal("2.50")}], [{"column": "k", "value": 1}])


def test_an_unmatched_left_row(client: Client) -> None:
    tables = ([{"a": 1}, {"a": None}], [{"b": Decimal(1)}, {"b": None}], "a", "b")
    matched = [{"left_index": 0, "right_index": 0}]
    unmatched = {"left_index": 1, "right_index": None}
    assert client.check_inner_join(*tables, matched)
    assert client.check_left_join(*tables, matched)["discrepancy"]["expected"] == unmatched
    assert client.check_left_join(*tables, [*matched, unmatched])


def test_a_wrong_claim_is_false(client: Client) -> None:
    verdict = check_sum(client, [1, 2], Decimal("3.10"))
    assert not verdict and not verdict.valid
    assert verdict["first_discrepancy"]["claimed"] == "3.10"
    assert verdict["first_discrepancy"]["computed"] == "3"


@pytest.mark.parametrize(
    ("cells", "total"),
    [
        ([Decimal("0.1"), Decimal("0.2")], Decimal("0.3")),
        ([Decimal("1E+20"), Decimal("1E-30")], 10**20 + Fraction(1, 10**30)),
        ([Decimal("1.0000000000000000000000000000000000001")], 1 + Fraction(1, 10**37)),
        ([Fraction(-1, 8), Fraction(3, 125), Fraction(1, 1024)], Fraction(-12803, 128000)),
        ([2**53 + 1, -(2**70), 2**70], 2**53 + 1),
        ([2.0, "1.5", None, Decimal("-0.00")], "7/2"),
        ([None], None),
    ],
)
def test_numbers_stay_exact(client: Client, cells: list[Any], total: Any) -> None:
    assert check_sum(client, cells, total)
    assert not check_sum(client, [*cells, Fraction(1, 10**40)], total)


@pytest.mark.parametrize(
    ("cell", "cause", "advice"),
    [
        (0.1, "unsafe_number", "Decimal('0.1')"),
        (2.0**53, "unsafe_number", "Decimal("),
        (float("nan"), "unsafe_number", "None"),
        (Decimal("Infinity"), "unsafe_number", "None"),
        (Decimal("1e999999999"), "limit_exceeded", "digits"),
        pytest.param(10**5000, "limit_exceeded", "digits", id="huge"),
        (Fraction(1, 3), "non_numeric_value", "no finite decimal"),
        (b"1", "wrong_type", "not bytes"),
        (True, "non_numeric_value", "expected"),
        ("12,5", "non_numeric_value", "expected"),
        ("\ud800", "malformed_json", "surrogate"),
    ],
)
def test_refused_cells(client: Client, cell: Any, cause: str, advice: str) -> None:
    with pytest.raises(Refusal) as raised:
        check_sum(client, [1, cell], 1)
    refusal = pickle.loads(pickle.dumps(raised.value))
    assert (refusal.cause, refusal.path) == (cause, "/rows/1/x")
    assert refusal.code == grpc.StatusCode.INVALID_ARGUMENT
    assert advice in str(refusal)


def test_a_claimed_float_is_refused(client: Client) -> None:
    with pytest.raises(Refusal, match="unsafe_number at /claims/0/value"):
        check_sum(client, ["0.5"], 0.5)


def test_equal_numbers_are_one_key(client: Client) -> None:
    cells = [10, Decimal("2.00"), Fraction(2), 2.0, "2", True, None]
    assert check_keys(client, cells, [None, True, Decimal("2.0"), 10, "2"])


@pytest.mark.parametrize("key", [2**53, -(2**53), Decimal("2.5"), Fraction(5, 2)])
def test_a_key_never_turns_into_text(client: Client, key: Any) -> None:
    with pytest.raises(Refusal, match="unsafe_number at /rows/0/k"):
        check_keys(client, [key], [str(key)])
    with pytest.raises(Refusal, match="unsafe_number at /claimed_rows/0/key/0"):
        check_keys(client, [str(key)], [key])
    with pytest.raises(Refusal, match="unsafe_number at /right_rows/0/b"):
        client.check_semi_join([{"a": str(key)}], [{"b": key}], "a", "b", [{"left_index": 0}])
    assert client.check_semi_join([{"a": 1, "c": key}], [{"b": 1}], "a", "b", [{"left_index": 0}])


def test_misspellings(client: Client) -> None:
    with pytest.raises(Refusal, match="unknown_field at /row"):
        client.run("table-aggregate-check", {"row": [{"x": 1}], "claims": []})
    with pytest.raises(Refusal, match="wrong_type at /group_by"):
        client.check_group_by([], "region", [], "unordered", [])
    with pytest.raises(Refusal, match="unknown_tool"):
        client.run("table-agregate-check", {})


def test_a_reply_above_four_megabytes(client: Client) -> None:
    key = "k" * 1_000_000
    verdict = client.check_group_by([{"k": key}], ["k"] * 8, [], "unordered", [])
    assert verdict["first_discrepancy"]["expected_group_key"] == [key] * 8


def test_a_passed_deadline(server: Server) -> None:
    with Client(server.grpc_address, timeout=-1) as client:
        with pytest.raises(Error) as raised:
            check_sum(client, [1], 1)
        assert raised.value.code == grpc.StatusCode.DEADLINE_EXCEEDED
        assert client.check_aggregate([], [{"function": "count_star", "value": 0}], timeout=60)


def self_signed(folder: Path, name: str) -> tuple[Path, Path]:
    certificate, key = folder / f"{name}.pem", folder / f"{name}.key"
    command = (
        f"req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN={name} "
        "-addext subjectAltName=IP:127.0.0.1"
    )
    openssl = Path(sys.prefix, "bin/openssl")
    subprocess.run([openssl, *command.split(), "-out", certificate, "-keyout", key], check=True)
    return certificate, key


def failure(address: str, **options: Any) -> Error:
    with Client(address, **options) as client, pytest.raises(Error) as raised:
        check_sum(client, [1], 1)
    return raised.value


def test_tls(tmp_path: Path) -> None:
    ca, key = self_signed(tmp_path, "server")
    with Server("--tls-cert", ca, "--tls-key", key) as server:
        with Client(server.grpc_address, ca=ca.read_bytes()) as client:
            assert check_sum(client, [1], 1)
        assert failure(server.grpc_address).code == grpc.StatusCode.UNAVAILABLE
        untrusted = failure(server.grpc_address, tls=True)
        assert untrusted.code == grpc.StatusCode.UNAVAILABLE
        assert "TLS failed" in untrusted.message


def test_mutual_tls_and_a_token(tmp_path: Path) -> None:
    ca, server_key = self_signed(tmp_path, "server")
    certificate, key = self_signed(tmp_path, "client")
    token = "a-token-for-this-test"
    (tokens := tmp_path / "tokens").write_text(f"{token}\n")
    tls: dict[str, Any] = {"ca": ca, "certificate": certificate, "key": key}
    flags = ["--tls-cert", ca, "--tls-key", server_key, "--tls-client-ca", certificate]
    with Server(*map(str, flags), "--token-file", tokens) as server:
        with Client(server.grpc_address, token=token, **tls) as client:
            assert check_sum(client, [1], 1)
            assert client.audit([{"x": 1}], claims="sum(x) = 1")
        assert failure(server.grpc_address, ca=ca, token=token).code == grpc.StatusCode.UNAVAILABLE
        refusal = failure(server.grpc_address, token="wrong", **tls)
        assert isinstance(refusal, Refusal) and refusal.cause == "invalid_token"
