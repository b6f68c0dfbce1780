"""The official MCP SDKs use `tablecheck mcp`, in both eras of the protocol.

Each host in mcp_hosts reads a plan as JSON: the SDK's `mode` of choosing a version, the server's
`command` and `args`, and `calls`, which it makes all at once. It prints the agreed `version`, the
`tools` and each call's `results`. The SDKs hold every result to its tool's output schema.
"""

import json

import pytest

from tests.interop.programs import output_of, tool_from
from tests.support.mcp import DESCRIBE, HANDSHAKES, STATELESS, examples, tool_outcome
from tests.support.outcomes import assert_same
from tests.support.programs import CLIENT
from tests.support.tools import AGGREGATE, AUDIT, TOOLS

HOSTS = "tests/interop/mcp_hosts"
INVALID_PARAMS = -32602


def host_command(language):
    if language == "python":
        return [tool_from("validators", "python"), "-I", f"{HOSTS}/host.py"]
    return [f"{HOSTS}/typescript", "run"]


@pytest.mark.parametrize(
    ("language", "mode", "version"),
    [
        ("python", "legacy", HANDSHAKES[0]),
        ("python", "auto", STATELESS),
        ("python", STATELESS, STATELESS),
        ("typescript", "v1", HANDSHAKES[0]),
        ("typescript", "legacy", HANDSHAKES[0]),
        ("typescript", "auto", STATELESS),
        ("typescript", STATELESS, STATELESS),
    ],
)
def test_host(tmp_path, language, mode, version):
    (root := tmp_path / "root").mkdir()
    (tmp_path / "outside.csv").write_text("x\n1\n")
    known = examples(root)
    claims = [{"function": "sum", "column": "x", "value": "1"}]
    calls = [
        *((tool_id, arguments) for tool_id, arguments, _ in known),
        (AGGREGATE, {"rows": [{"x": "1,5"}], "claims": claims}),
        (AUDIT, {"paths": ["../outside.csv"], "question": {"claims": ["sum(x) = 1"]}}),
        (DESCRIBE, {}),
        ("nothing", {}),
    ]
    plan = {
        "mode": mode,
        "command": str(CLIENT),
        "args": ["mcp", "--root", str(root)],
        "calls": [{"name": name, "arguments": arguments} for name, arguments in calls],
    }

    report = json.loads(output_of(*host_command(language), stdin=json.dumps(plan)))

    assert report["version"] == version
    assert sorted(tool["name"] for tool in report["tools"]) == sorted([DESCRIBE, *TOOLS])
    for tool in report["tools"]:
        assert tool["annotations"]["readOnlyHint"] is True
        if tool["name"] != DESCRIBE:
            assert tool["outputSchema"] == TOOLS[tool["name"]].definition["output_schema"]
    *verdicts, bad_cell, outside, listing, unknown = report["results"]
    for result, (_, _, output) in zip(verdicts, known, strict=True):
        assert_same(tool_outcome(result), output)
    assert "non_numeric_value at /rows/0/x" in tool_outcome(bad_cell)
    assert "unreadable_file" in tool_outcome(outside)
    assert tool_outcome(listing)["files"]
    assert unknown == {"error": INVALID_PARAMS}
