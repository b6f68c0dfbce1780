"""The reference pages say what the code does."""

import re
from pathlib import Path

import grpc

from tests.support.tools import AUDIT, QUERY, REPORT, TOOLS

ERRORS = Path("docs/errors.md").read_text(encoding="utf-8")
REFERENCE = Path("docs/tools.md").read_text(encoding="utf-8")
STRICT_TOOLS = [tool for tool_id, tool in TOOLS.items() if tool_id not in (AUDIT, QUERY, REPORT)]


def declared_causes() -> dict[str, grpc.StatusCode]:
    header = Path("core/base/error.h").read_text(encoding="utf-8")
    found = re.findall(r'Cause k\w+\{\s*"(\w+)"(?:,\s*absl::StatusCode::k(\w+))?\}', header)
    assert len(found) == header.count("constexpr RefusalCause ")
    codes = {code.name.title().replace("_", ""): code for code in grpc.StatusCode}
    return {word: codes[code or "InvalidArgument"] for word, code in found}


def test_the_causes_are_those_of_the_header() -> None:
    listed = re.findall(r"^\| `([a-z_]+)` \| (\d+) \|", ERRORS, re.MULTILINE)
    assert sorted(listed) == sorted((w, str(c.value[0])) for w, c in declared_causes().items())


def test_the_statuses_are_those_of_the_causes() -> None:
    listed = re.findall(r"^\| (\d+) \| `([A-Z_]+)` \|", ERRORS, re.MULTILINE)
    assert set(listed) == {(str(code.value[0]), code.name) for code in declared_causes().values()}


def test_the_limits_are_those_of_the_definitions() -> None:
    listed = re.findall(r"^\| `(max_\w+)` \| ([\d,]+) \|", REFERENCE, re.MULTILINE)
    limits = [limit for tool in STRICT_TOOLS for limit in tool.definition["limits"].items()]
    assert set(listed) == {(name, f"{value:,}") for name, value in limits}


def test_every_strict_tool_is_in_the_reference() -> None:
    for tool in STRICT_TOOLS:
        version = tool.definition["output_schema"]["properties"]["reference_version"]["const"]
        for word in tool.definition["id"], tool.method.name, version:
            assert f"`{word}`" in REFERENCE
