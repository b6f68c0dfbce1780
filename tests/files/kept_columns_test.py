"""Checks of one file share what they have read, and each replies as it would alone."""

import json
from pathlib import Path

import pytest

from tests.support.programs import CLIENT, run

ROWS = 120_000
CHECKS = [
    {"sql": "SELECT sum(x) FROM t", "values": 1},
    {"sql": "SELECT count(*), count(note) FROM t", "values": [1, 1]},
    {"sql": "SELECT count(*) FROM t", "values": ROWS},
    {"sql": "SELECT sum(x) FROM t WHERE note = 'a, b'", "values": 1},
    {"sql": "SELECT sum(late) FROM t", "values": 1},
    {"sql": "SELECT sum(1 / (x - 99999)) FROM t WHERE x > 99990", "values": 1},
    {"sql": "SELECT sum(late) FROM t", "values": 1, "null_tokens": ["oops"]},
    {"sql": "SELECT sum(x) FROM t", "values": 1, "total_row": "skip"},
    {"sql": "SELECT sum(x) FROM t", "values": 1, "total_row": "keep"},
    {"sql": "SELECT sum(x) FROM t", "values": 1, "footer_lines": 2},
    {"sql": "SELECT count(*) FROM t", "values": 1, "header_line": 3},
    {"sql": "SELECT count(*) FROM t a JOIN t b ON a.x = b.x + 1", "values": 1},
]


def outcomes(folder: Path, checks: list[dict], *flags: str) -> list[dict]:
    path = folder / "tablecheck.yaml"
    named = [check | {"name": f"check {i}"} for i, check in enumerate(checks)]
    path.write_text(json.dumps({"version": 1, "tables": {"t": "t.csv"}, "checks": named}))
    results = json.loads(run(CLIENT, "check", str(path), "--json", *flags).stdout)["checks"]
    return [{k: v for k, v in each.items() if k not in ("name", "seconds")} for each in results]


@pytest.mark.parametrize("end", ["", f"Total,{ROWS * (ROWS - 1) // 2},\n"], ids=["plain", "total"])
def test_each_check_replies_as_it_would_alone(tmp_path, end):
    notes = ['"a, b"', "", '"two\nlines"', "plain"]
    lines = (f"{notes[i % 4]},{i},{'oops' if i == 110_000 else i}\n" for i in range(ROWS))
    (tmp_path / "t.csv").write_text("note,x,late\n" + "".join(lines) + end)
    alone = [outcomes(tmp_path, [check])[0] for check in CHECKS]
    assert "line 137502" in json.dumps(alone[4])
    assert outcomes(tmp_path, CHECKS * 3) == alone * 3
    # A quarter of this holds one column.
    assert outcomes(tmp_path, CHECKS[:5] * 3, "--max-memory=12MiB") == alone[:5] * 3
