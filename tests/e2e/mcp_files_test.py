"""table-audit over MCP reads files by path, and only those inside its roots."""

import gzip
import json
import os
from pathlib import Path

import jsonschema
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support.mcp import META, Session, listed_tools
from tests.support.programs import CLIENT, run
from tests.support.tools import AUDIT
from tests.support.transports import encode

SUM_IS_3 = {"claims": ["sum(x) = 3"]}
GROUPED = {"group_by": ["k"], "aggregates": ["sum(x) AS total"]}
TABLE = "k,x\na,1\na,2\n"


ENDLESS = """SELECT count(*) FROM generate_series(1, 30000) a(x), generate_series(1, 30000) b(x)
             WHERE (a.x / 7) ^ 400 < (b.x / 3) ^ 300"""


@pytest.fixture(scope="module")
def root(tmp_path_factory) -> Path:
    """It has `inside.csv`. Its neighbours have the same table, so reading one gives a verdict."""
    base = tmp_path_factory.mktemp("mcp").resolve()
    for name in ("root/inside.csv", "root/sub/deep.csv", "outside/t.csv", "root-2/t.csv"):
        (base / name).parent.mkdir(exist_ok=True)
        (base / name).write_text(TABLE)
    for link, target in {
        "root/link-in.csv": "sub/deep.csv",
        "root/link-out.csv": "../outside/t.csv",
        "root/link-absolute.csv": base / "outside/t.csv",
        "root/link-chain.csv": "link-out.csv",
        "root/folder-out": "../outside",
        "root/loop.csv": "loop.csv",
        "alias": "root",
    }.items():
        (base / link).symlink_to(target)
    return base / "root"


@pytest.fixture(scope="module")
def session(root):
    with Session(cwd=root) as running:
        yield running


def test_claimed_number_tokens_reach_the_check(session, root):
    (root / "cents.csv").write_text("k,x\na,0.46\n")
    head = encode({"paths": ["cents.csv"], "question": GROUPED | {"round": "half_up"}})[:-1]
    for token, valid in [(b"0.5", True), (b"0.50", False), (b"0.46000000000000000001", False)]:
        reply = session.call(AUDIT, head + b',"claimed_rows":[{"k":"a","total":%b}]}' % token)
        assert reply["valid"] is valid
        assert [each["claimed"].encode() for each in reply["discrepancies"]] == [token][valid:]


def test_a_model_is_told_to_keep_its_digits_from_the_host(session):
    properties = listed_tools(session)[AUDIT]["inputSchema"]["properties"]
    assert "as a string" in properties["claimed_rows"]["description"]


def test_a_tolerance_is_a_string_or_a_numbers_exact_token(session):
    head = b'{"paths":["inside.csv"],"question":{"claims":["sum(x) = 3.3"],"tolerance":'
    for token, valid in [
        (b'"0.1"', True),
        (b"1e-1", True),
        (b"0.09999999999999999999", False),
        (b"0", False),
    ]:
        assert session.call(AUDIT, head + token + b"}}")["valid"] is valid
    assert "wrong_type at /question/tolerance" in session.call(AUDIT, head + b"true}}")


def test_a_model_is_told_of_fields_and_not_of_flags(session, root):
    (root / "gaps.csv").write_text("k,x\na,nil\n")
    text = audit(session, "gaps.csv")
    assert "null_tokens" in text and "--" not in text
    assert " --" not in listed_tools(session)[AUDIT]["description"]


def test_audit_reads_several_files_and_any_format(session, root):
    (root / "t.csv.gz").write_bytes(gzip.compress(TABLE.encode()))
    (root / "t.jsonl").write_text('{"k":"a","x":3}\n')
    pq.write_table(pa.table({"k": ["a"], "x": [3]}), root / "t.parquet")
    (root / "export").write_text('[{"x":3}]')
    (root / "report.csv").write_text("k,total\na,12\n")
    paths = ["inside.csv", "t.csv.gz", "t.jsonl", "t.parquet"]
    for arguments, rows in [
        ({"paths": paths, "question": GROUPED, "claimed_path": "report.csv"}, 6),
        ({"paths": ["export"], "question": SUM_IS_3, "format": "json"}, 1),
    ]:
        jsonschema.validate(arguments, listed_tools(session)[AUDIT]["inputSchema"])
        reply = session.call(AUDIT, arguments)
        assert (reply["valid"], reply["rows_read"]) == (True, rows)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"rows": [{"x": 3}]}, "unknown_field at /rows"),
        ({"csv": "x\n3\n"}, "unknown_field at /csv"),
        ({"paths": []}, "/paths"),
        ({"paths": "inside.csv"}, "wrong_type at /paths"),
        ({"paths": ["absent.csv"]}, "absent.csv"),
        ({"format": "xls"}, "/format"),
        ({"question": {"claims": ["sum(x) is 3"]}}, "syntax_error at /question/claims/0"),
        ({"question": {"claims": ["sum(y) = 3"]}}, "unknown_column"),
        ({"question": {"claims": ["sum(k) = 3"]}}, "non_numeric_value"),
        ({"question": GROUPED}, "claimed"),
        ({"question": GROUPED, "claimed_path": "inside.csv", "claimed_rows": []}, "claimed"),
    ],
    ids=str,
)
def test_bad_audit_input_is_a_tool_error(session, change, words):
    text = session.call(AUDIT, {"paths": ["inside.csv"], "question": SUM_IS_3} | change)
    assert isinstance(text, str) and words in text


def audit(session, *paths):
    return session.call(AUDIT, {"paths": [str(path) for path in paths], "question": SUM_IS_3})


@pytest.mark.parametrize(
    "path", ["inside.csv", "./sub/../inside.csv", "link-in.csv", "{root}/sub/deep.csv"]
)
def test_a_path_inside_the_root(session, root, path):
    assert audit(session, path.format(root=root))["valid"] is True


@pytest.mark.parametrize(
    "path",
    [
        "../outside/t.csv",
        "sub/../../outside/t.csv",
        "{root}/../outside/t.csv",
        "{root.parent}/outside/t.csv",
        "{root}-2/t.csv",
        "link-out.csv",
        "link-absolute.csv",
        "link-chain.csv",
        "folder-out/t.csv",
        "folder-out/../root-2/t.csv",
    ],
)
def test_a_path_outside_the_root(session, root, path):
    path = path.format(root=root)
    assert (root / path).read_text() == TABLE
    claimed = {"paths": ["inside.csv"], "question": GROUPED, "claimed_path": path}
    for text in (
        audit(session, path),
        audit(session, "inside.csv", path),
        session.call(AUDIT, claimed),
    ):
        assert isinstance(text, str) and "unreadable_file" in text


def test_a_refusal_does_not_tell_whether_an_outside_file_exists(session):
    for folder in ("../outside", "folder-out"):
        present, absent = (audit(session, f"{folder}/{name}.csv") for name in "tu")
        assert present.replace("t.csv", "u.csv") == absent


def test_a_detour_does_not_tell_whether_an_outside_folder_exists(session, root):
    present, absent = (
        audit(session, f"../{folder}/../{root.name}/inside.csv") for folder in ("outside", "absent")
    )
    assert json.dumps(present).replace("outside/..", "absent/..") == json.dumps(absent)


def test_work_stops_once_the_input_closes(root):
    question = {"sql": ENDLESS, "values": ["1"]}
    with Session("--root", root) as session:
        arguments = {"tables": [], "question": question}
        params = {"name": "table-query-check", "arguments": arguments, "_meta": META}
        session.send({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})


def test_only_regular_files_are_read(session, root):
    os.mkfifo(root / "pipe.csv")
    for path in ("-", "", ".", "pipe.csv", "loop.csv", "inside.csv\0.csv"):
        text = session.call(AUDIT, {"paths": [path], "question": SUM_IS_3, "format": "csv"})
        assert isinstance(text, str) and "invalid_input" in text, path


def test_every_file_of_a_folder_must_lie_inside_a_root(session, root):
    (root / "parts/k=a").mkdir(parents=True)
    (root / "parts/k=a/0.csv").write_text("x\n3\n")
    arguments = {"paths": ["parts"], "question": SUM_IS_3 | {"where": "k = 'a'"}}
    assert session.call(AUDIT, arguments)["valid"] is True
    for name, target in [("1.csv", "../../outside/t.csv"), ("k=b", "../../outside")]:
        (root / "parts" / name).symlink_to(target)
        assert f"parts/{name}: there is no such file inside" in session.call(AUDIT, arguments)
        (root / "parts" / name).unlink()


def test_roots_take_the_place_of_the_working_directory(root):
    base = root.parent
    with Session("--root", "../alias", "--root", base / "root-2", cwd=base / "outside") as session:
        for path in (root / "inside.csv", base / "alias/inside.csv", base / "root-2/t.csv"):
            assert audit(session, path)["valid"] is True
        assert "unreadable_file" in audit(session, base / "outside/t.csv")


@pytest.mark.parametrize("name", ["absent", "inside.csv"])
def test_a_root_must_be_a_folder(root, name):
    result = run(CLIENT, "mcp", "--root", root / name)
    assert (result.returncode, result.stdout) == (2, b"")
    assert name.encode() in result.stderr


def test_a_relative_path_starts_from_any_root_or_the_working_directory(root):
    with Session("--root", root, "--root", root.parent / "root-2", cwd=root / "sub") as session:
        for path in ("inside.csv", "t.csv", "deep.csv", "sub/deep.csv", "../inside.csv"):
            assert audit(session, path)["valid"] is True


def test_a_relative_path_with_two_meanings_is_refused(tmp_path):
    first, second = tmp_path / "first", tmp_path / os.fsdecode(b"not-utf8-\xff")
    for folder in (first, second, first / "work"):
        folder.mkdir()
    for path in (first / "t.csv", second / "t.csv", first / "u.csv", first / "work/u.csv"):
        path.write_text(TABLE)
    (first / "same.csv").write_text(TABLE)
    (second / "same.csv").symlink_to(first / "same.csv")
    with Session("--root", first, "--root", second, cwd=first / "work") as session:
        assert str(first) in listed_tools(session)[AUDIT]["description"]
        for name in ("t.csv", "u.csv"):
            text = audit(session, name)
            assert "ambiguous_input" in text and str(first / name) in text
            assert audit(session, first / name)["valid"] is True
        assert audit(session, "same.csv")["valid"] is True


def test_a_file_outside_the_roots_makes_no_path_ambiguous(root):
    with Session("--root", root.parent / "root-2", cwd=root.parent / "outside") as session:
        assert audit(session, "t.csv")["valid"] is True
