"""`tablecheck run --batch`: one result for each line, in order, whatever the lines around it."""

import json
import subprocess
import threading
from collections import Counter

import pytest

from tests.support.line_cases import LINE_CASES
from tests.support.outcomes import NOT_FOUND, Refusal, assert_same, from_envelope
from tests.support.programs import CLIENT, TIMEOUT_SECONDS, environment, run
from tests.support.server import Server
from tests.support.tools import AGGREGATE
from tests.support.transports import encode

SUM = b'{"rows":[{"x":%b}],"claims":[{"function":"sum","column":"x","value":"1"}]}'


def line(request: bytes, id_token: bytes = b"1", tool_id: str = AGGREGATE) -> bytes:
    return b'{"id":%b,"tool":"%b","input":%b}' % (id_token, tool_id.encode(), request)


HELD, WRONG, REFUSED = (line(SUM % cell) for cell in (b"1", b"2", b'"one"'))


@pytest.fixture(params=["local", "remote"])
def flags(request, server):
    return ["--server", server.grpc_address] if request.param == "remote" else []


def batch(text: bytes, *flags):
    """The results, once they are known to agree with the summary and the exit code."""
    done = run(CLIENT, "run", "--batch", *flags, stdin=text)
    results = [json.loads(each.decode()) for each in done.stdout.splitlines()]
    for result in results:
        if result["outcome"] == "refused":
            assert result.keys() == {"line", "id", "outcome", "error"}
        else:
            assert result.keys() == {"line", "id", "outcome", "output"}
            assert result["outcome"] == ("held" if result["output"]["valid"] else "wrong")
    counts = Counter(outcomes(results))
    summary = f"{counts['held']} held, {counts['wrong']} wrong, {counts['refused']} refused\n"
    assert done.stderr.decode() == summary
    assert done.returncode == (2 if counts["refused"] else 1 if counts["wrong"] else 0)
    return results


def outcomes(results):
    return [result["outcome"] for result in results]


def test_every_case_in_one_batch(flags):
    lines = [line(encode(case.request), encode(str(case)), case.tool_id) for case in LINE_CASES]
    results = batch(b"\n".join(lines), *flags)
    for number, (case, result) in enumerate(zip(LINE_CASES, results, strict=True), 1):
        assert (result["line"], result["id"]) == (number, str(case))
        outcome = result["output"] if "output" in result else from_envelope(result["error"])
        assert_same(outcome, case.expected)


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ([], []),
        ([HELD, HELD], ["held", "held"]),
        ([WRONG, HELD], ["wrong", "held"]),
        ([REFUSED, WRONG, HELD], ["refused", "wrong", "held"]),
    ],
    ids=["empty", "held", "wrong", "refused"],
)
def test_the_worst_outcome_is_the_exit_code(lines, expected):
    assert outcomes(batch(b"".join(each + b"\n" for each in lines))) == expected


def test_blank_lines_are_counted_and_not_answered():
    results = batch(b"\xef\xbb\xbf" + HELD + b"\r\n\r\n \t\n" + WRONG + b"\n\n" + HELD)
    numbered = [(result["line"], result["outcome"]) for result in results]
    assert numbered == [(1, "held"), (4, "wrong"), (6, "held")]


def test_a_bad_line_spoils_only_itself(flags):
    causes = {
        b"{": "malformed_json",
        b"\xff\x00": "malformed_json",
        HELD[:-1]: "malformed_json",
        HELD + HELD: "malformed_json",
        line(SUM % b"1", b"1e"): "malformed_json",
        line(SUM % b'"\\ud800"'): "malformed_json",
        b"[]": "wrong_type",
        b'{"id":1,"tool":7,"input":{}}': "wrong_type",
        b'{"id":1,"input":{}}': "missing_field",
        b'{"id":1,"tool":"%b"}' % AGGREGATE.encode(): "missing_field",
        HELD[:-1] + b',"input":%b}' % (SUM % b"1"): "duplicate_key",
        HELD[:-1] + b',"inputs":{}}': "unknown_field",
        line(SUM % b"1", tool_id="nothing"): "unknown_tool",
        line(SUM % b"1.0000000000000000001"): "unsafe_number",
        line(SUM % b"9007199254740993"): "unsafe_number",
        line(SUM % b"1".ljust(90_000_000)): "input_too_large",
    }
    results = batch(b"".join(bad + b"\n" + HELD + b"\n" for bad in causes), *flags)
    assert outcomes(results) == ["refused", "held"] * len(causes)
    assert [from_envelope(result["error"]).cause for result in results[::2]] == [*causes.values()]


def test_ids_come_back_as_they_were_written():
    tokens = [b"null", b"1.50", b"123456789012345678901", '"é\\n"'.encode(), b'{"run":[1,true]}']
    lines = [line(SUM % b"1", token) for token in tokens]
    done = run(CLIENT, "run", "--batch", stdin=b"\n".join(lines))
    for token, result in zip(tokens, done.stdout.splitlines(), strict=True):
        assert b'"id":%b,' % token in result


def test_the_id_is_optional_and_survives_a_refusal():
    unknown = b'{"input":{},"tool":"nothing","id":"last"}'
    anonymous, refused = batch(HELD.replace(b'"id":1,', b"") + b"\n" + unknown)
    assert (anonymous["id"], anonymous["outcome"], refused["id"]) == (None, "held", "last")
    assert from_envelope(refused["error"]).code == NOT_FOUND


def test_an_unknown_member_is_named():
    (result,) = batch(HELD[:-1] + b',"expected":true}')
    assert result["id"] == 1
    assert from_envelope(result["error"]) == Refusal(3, "unknown_field", "/expected")


def test_the_size_limit_counts_the_input(flags):
    body = (SUM % b"1")[:-1]
    lines = [line(body.ljust(size - 1) + b"}") for size in (2**20, 2**20 + 1)]
    fits, too_large = batch(b"\n".join(lines), *flags)
    assert fits["outcome"] == "held"
    assert from_envelope(too_large["error"]) == Refusal(3, "input_too_large", "")


def test_a_line_holds_the_largest_request(flags):
    body = b'{"question":{"claims":["sum(x) = 1"]},"rows":[{"x":1}]'
    lines = [
        line(body.ljust(size - 1) + b"}", tool_id="table-audit") for size in (2**26, 2**26 + 1)
    ]
    fits, too_large = batch(b"\n".join(lines), *flags)
    assert (fits["outcome"], too_large["id"]) == ("held", 1)
    assert from_envelope(too_large["error"]) == Refusal(3, "input_too_large", "")


def test_a_file(tmp_path):
    (tmp_path / "claims.jsonl").write_bytes(WRONG + b"\n")
    assert outcomes(batch(HELD, tmp_path / "claims.jsonl")) == ["wrong"]
    assert outcomes(batch(HELD, "-")) == ["held"]
    for unreadable in (tmp_path / "absent.jsonl", tmp_path):
        done = run(CLIENT, "run", "--batch", unreadable)
        assert (done.returncode, done.stdout) == (2, b"")
        assert b"unreadable_file" in done.stderr


def test_a_server_that_will_not_answer_gives_no_verdict(tmp_path):
    (tmp_path / "tokens").write_text("sesame\n")
    with Server("--token-file", tmp_path / "tokens") as server:
        done = run(CLIENT, "run", "--batch", "--server", server.grpc_address, stdin=HELD)
    assert done.returncode == 2
    assert b"invalid_token" in done.stdout + done.stderr and b'"held"' not in done.stdout


def test_a_harness_can_wait_for_each_result():
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([CLIENT, "run", "--batch"], env=environment(), **pipes) as process:
        watchdog = threading.Timer(TIMEOUT_SECONDS, process.kill)
        watchdog.start()
        try:
            for request, outcome in [(WRONG, "wrong"), (HELD, "held")]:
                process.stdin.write(request + b"\n")
                process.stdin.flush()
                assert json.loads(process.stdout.readline())["outcome"] == outcome
            assert process.communicate() == (b"", b"1 held, 1 wrong, 0 refused\n")
        finally:
            watchdog.cancel()
