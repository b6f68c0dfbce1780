"""Loads each tool's examples, and its cases from tests/cases/<tool id>.jsonl.

A line has a `name`, then one of
  request       the request as JSON
  body          the request as text, for what JSON cannot hold or a typed message would lose
  body_latin1   the request as bytes, one for each character, for what is not UTF-8
and one of
  reply         the whole reply
  refusal       its `cause` and `path`
"""

import json
from dataclasses import dataclass
from pathlib import Path

from tests.support.outcomes import Outcome, invalid
from tests.support.tools import TOOLS, Json


@dataclass(frozen=True)
class Case:
    tool_id: str
    name: str
    request: Json | bytes
    expected: Outcome

    def __str__(self) -> str:
        return f"{self.tool_id}: {self.name}"


def _parse(tool_id: str, line: bytes) -> Case:
    match case := json.loads(line):
        case {"body": text}:
            request = text.encode()
        case {"body_latin1": text}:
            request = text.encode("latin-1")
        case _:
            request = case["request"]
    assert len(case) == 3, case
    expected = case["reply"] if "reply" in case else invalid(**case["refusal"])
    return Case(tool_id, case["name"], request, expected)


def _load(tool_id: str) -> list[Case]:
    examples = [
        Case(tool_id, f"example {number}", example["input"], example["output"])
        for number, example in enumerate(TOOLS[tool_id].definition["examples"], 1)
    ]
    lines = Path(f"tests/cases/{tool_id}.jsonl").read_bytes().splitlines()
    return examples + [_parse(tool_id, line) for line in lines]


CASES = [case for tool_id in TOOLS for case in _load(tool_id)]
