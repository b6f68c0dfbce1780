"""table-describe, and the short list of tools that the manual sets up."""

import json
import shutil
from pathlib import Path

import jsonschema
import pytest

from tests.support.mcp import DESCRIBE, META, Session, listed_tools
from tests.support.programs import CLIENT, run
from tests.support.tools import AGGREGATE, AUDIT, QUERY, TOOLS

PAIR = ("--tools", f"{DESCRIBE},{QUERY}")
GROWTH = """
WITH t AS (SELECT sum(revenue) FILTER (WHERE quarter = 'Q1') AS old,
                  sum(revenue) FILTER (WHERE quarter = 'Q2') AS new FROM sales)
SELECT new / old - 1, new,
       (SELECT region FROM sales WHERE quarter = 'Q2'
        GROUP BY region ORDER BY sum(revenue) DESC LIMIT 1)
FROM t"""


@pytest.fixture
def root(tmp_path):
    (folder := tmp_path / "root").mkdir()
    (folder / "t.csv").write_text("x\n1\nNA\n3\n")
    (tmp_path / "outside.csv").write_text("secret\n1\n")
    return folder


@pytest.mark.parametrize("flags", [(), PAIR], ids=["full", "brief"])
def test_the_descriptions_are_enough_to_check_a_sentence(root, flags):
    """Revenue grew 12.4% to $1.2M; the top region was West."""
    shutil.copyfile("docs/examples/sales.csv", root / "sales.csv")
    with Session("--root", str(root), *flags) as session:
        tools = listed_tools(session)
        for words in (
            "in that order",
            "as in the prose",
            "select the ratio",
            "half_up",
            "stem",
            DESCRIBE,
        ):
            assert words in tools[QUERY]["description"]
        assert "sales.csv" in [file["path"] for file in session.call(DESCRIBE, {})["files"]]
        (table,) = session.call(DESCRIBE, {"paths": ["sales.csv"]})["tables"]
        assert (table["name"], table["columns"][0]["commonest"]) == (
            "sales",
            [["Q1", 3], ["Q2", 3]],
        )
        for values, wrong in (["12.4%", "$1.2M", "West"], 0), (["12.5%", "$1.3M", "East"], 3):
            question = {"sql": GROWTH, "values": values, "round": "half_up"}
            arguments = {"tables": [{"path": table["path"]}], "question": question}
            jsonschema.validate(arguments, tools[QUERY]["inputSchema"])
            verdict = session.call(QUERY, arguments)
            assert (verdict["discrepancy_count"], verdict["warnings"]) == (wrong, [])


def test_the_two_tools_are_brief():
    with Session("--root", "docs/examples", *PAIR) as session:
        session.send({"jsonrpc": "2.0", "id": 0, "method": "tools/list", "params": {"_meta": META}})
        line = session.receive_line()
    # They name their folder, whose path is as long as the checkout's.
    assert len(line.replace(bytes(Path("docs/examples").resolve()), b"")) < 4800
    tools = json.loads(line)["result"]["tools"]
    assert [tool["name"] for tool in tools] == [DESCRIBE, QUERY]
    for tool in tools:
        jsonschema.Draft202012Validator.check_schema(tool["inputSchema"])


@pytest.mark.parametrize("offered", [DESCRIBE, QUERY, AUDIT, AGGREGATE])
def test_only_what_is_offered_is_named_or_called(offered):
    with Session("--tools", offered) as session:
        told = session.initialize("2025-11-25")["instructions"] + json.dumps(listed_tools(session))
        assert list(listed_tools(session)) == [offered]
        for other in {DESCRIBE, *TOOLS} - {offered}:
            assert other not in told
            assert "error" in session.request("tools/call", name=other, arguments={})


@pytest.mark.parametrize("ids", ["describe", "", f"{QUERY},"])
def test_an_unknown_tool_is_refused_with_the_known_ones(ids):
    result = run(CLIENT, "mcp", "--tools", ids)
    assert result.returncode == 2
    assert all(known.encode() in result.stderr for known in [DESCRIBE, *TOOLS])


def test_the_list_has_visible_data_files_inside_the_roots(root):
    for name in "deep/b.csv.gz", ".git/c.csv", ".d.csv", "notes.md":
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text("x")
    (root / "link.csv").symlink_to(root.parent / "outside.csv")
    (root / "up").symlink_to(root.parent)
    with Session("--root", root) as session:
        files = [{"path": "t.csv", "bytes": 9}, {"path": "deep/b.csv.gz", "bytes": 1}]
        assert (
            session.call(DESCRIBE, {}) == session.call(DESCRIBE, {"paths": []}) == {"files": files}
        )
        for path in "link.csv", "../outside.csv", "up":
            assert "unreadable_file" in session.call(DESCRIBE, {"paths": [path]})
        for i in range(200):
            (root / f"{i}.csv").touch()
        cut = session.call(DESCRIBE, {})
        assert len(cut["files"]) == 200 and "cut" in cut["note"]


def test_arguments(root):
    with Session("--root", root) as session:
        reply = session.call(DESCRIBE, {"paths": ["t.csv", "absent.csv"], "null_tokens": ["NA"]})
        jsonschema.validate(reply, listed_tools(session)[DESCRIBE]["outputSchema"])
        assert reply["tables"][0]["columns"][0]["nulls"] == 1
        assert reply["tables"][1]["error"]["cause"] == "unreadable_file"
        for arguments, words in [
            ({"paths": "t.csv"}, "wrong_type at /paths"),
            ({"paths": ["t.csv"] * 101}, "at /paths"),
            ({"path": "t.csv"}, "unknown_field at /path"),
            ({"paths": ["t.csv"], "thousands": "yes"}, "wrong_type at /thousands"),
            ({"paths": ["t.csv"], "delimiter": "ab"}, "invalid_value at /delimiter"),
        ]:
            assert words in session.call(DESCRIBE, arguments)


def test_it_can_be_cancelled(root):
    (root / "long.csv").write_text("x\n" + "".join(f"{i}\n" for i in range(1_000_000)))
    params = {"_meta": META, "name": DESCRIBE, "arguments": {"paths": ["long.csv"] * 100}}
    with Session("--root", root) as session:
        session.send({"jsonrpc": "2.0", "id": "long", "method": "tools/call", "params": params})
        session.send(
            {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": "long"}}
        )
        assert "files" in session.call(DESCRIBE, {})
