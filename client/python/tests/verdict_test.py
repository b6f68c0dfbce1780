"""How a verdict shows itself with no engine, and what a failure says."""

import pickle
import socket
from fractions import Fraction
from pathlib import Path

import grpc
import pytest
import tablecheck
from tablecheck import Client, Error, Refusal, Verdict

MARKUP = "<script>alert(1)</script> $a$ \\(b\\) \x1b[2J\n\u202e"


@pytest.fixture(autouse=True)
def thin_build(monkeypatch: pytest.MonkeyPatch, tmp_path: Path) -> None:
    monkeypatch.setattr("tablecheck._engine.PROGRAM", tmp_path / "absent")


@pytest.fixture
def wrong(client: Client) -> Verdict:
    rows = [{"k": MARKUP, "x": x} for x in (1, 0, 0)]
    claimed = [{"k": MARKUP, "m": 2**70}]
    return client.audit(rows, group_by="k", aggregates="avg(x) AS m", claimed=claimed)


def test_the_summary_is_short_and_plain(wrong: Verdict) -> None:
    headline, line = str(wrong).splitlines()
    assert headline == "WRONG: 1 discrepancy"
    assert line.isprintable() and "computed: 1/3" in line
    assert repr(wrong) == str(wrong)


def test_html_escapes_the_users_text(wrong: Verdict) -> None:
    markup = wrong._repr_html_()
    assert "<table>" in markup and "&lt;script&gt;" in markup
    assert not any(text in markup for text in ("<script", "$a", "\\(", "\x1b", "\u202e"))


def test_a_strict_tools_verdict(client: Client) -> None:
    claim = {"function": "avg", "column": "x", "value": Fraction(1, 2)}
    verdict = client.check_aggregate([{"x": 7}], [claim])
    assert "computed: 7" in str(verdict)
    assert "<td>7</td>" in verdict._repr_html_()
    assert list(verdict.to_pandas()["computed"]) == ["7"]


def test_raise_if_wrong(client: Client, wrong: Verdict) -> None:
    client.audit([{"x": 1}], claims="sum(x) = 1").raise_if_wrong()
    with pytest.raises(AssertionError) as raised:
        wrong.raise_if_wrong()
    assert str(raised.value) == str(wrong)
    assert pickle.loads(pickle.dumps(raised.value)).verdict == wrong == Verdict(wrong.reply)


def test_frames_keep_values_exact(client: Client, wrong: Verdict) -> None:
    right = client.audit([{"x": 1}], claims="sum(x) = 1")
    for frame in (wrong.to_pandas(), wrong.to_polars()):
        assert (frame["claimed"][0], frame["computed"][0]) == (str(2**70), "1/3")
    assert right.to_pandas().dtypes.equals(wrong.to_pandas().dtypes)
    assert right.to_polars().schema == wrong.to_polars().schema
    assert client.diff([{"x": 1}], [{"x": 1}, {"x": 2}]).to_polars()["claimed_row"][0] == 2


def test_no_server() -> None:
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{reserved.getsockname()[1]}"
        with Client(address) as client, pytest.raises(Error, match="make serve") as raised:
            client.audit([{"x": 1}], claims="sum(x) = 1")
    assert type(raised.value) is Error
    assert pickle.loads(pickle.dumps(raised.value)).code == grpc.StatusCode.UNAVAILABLE


def test_a_refusal_survives_pickling(client: Client) -> None:
    with pytest.raises(Refusal) as raised:
        client.audit([{"x": 1}], claims="sum(y) = 1")
    assert vars(pickle.loads(pickle.dumps(raised.value))) == vars(raised.value)


def test_no_engine() -> None:
    with pytest.raises(Error, match="make wheel"):
        tablecheck.audit([{"x": 1}], claims="sum(x) = 1")
