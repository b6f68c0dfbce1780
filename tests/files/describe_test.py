"""`tablecheck describe` says how each column would be read, and only what is so."""

import datetime as dt
import json
import os
import random
from collections import Counter
from decimal import Decimal

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support.programs import CLIENT, run


def tables(*arguments, exit_code=0, stdin=b""):
    result = run(CLIENT, "describe", "--json", *arguments, stdin=stdin)
    assert result.returncode == exit_code, result
    return json.loads(result.stdout)["tables"]


def columns(table):
    return {column["name"]: column for column in table["columns"]}


def column_of(cells, *flags):
    text = "i,x\n" + "".join(
        f'{i},"{cell}"\n' if cell else f"{i},\n" for i, cell in enumerate(cells)
    )
    return columns(tables("-", *flags, stdin=text.encode())[0])["x"]


@pytest.mark.parametrize(
    ("cells", "kind", "least", "greatest", "note"),
    [
        (["9", "10", "-2.50"], "number", "-2.50", "10", None),
        (["1e3", "9" * 50], "number", "1000", "9" * 50, None),
        (["$1,234.50", "$99.00"], "number", "99.00", "1234.50", "read as 1234.50"),
        (["12,5", "3,25"], "number", "3.25", "12.5", "read as 12.5"),
        (["1,234", "5"], "number", None, None, "`thousands`"),
        (["1", "2", "NA"], "number", "1", "2", None),
        (["1", "2", "three"], "text", None, None, '1 cell is no number, such as "three"'),
        (["0310", "999", "1000"], "text", "0310", "999", "leading zeros"),
        (["2025-01-02", "2024-12-31"], "date", "2024-12-31", "2025-01-02", None),
        (["12/31/2024", "01/02/2025"], "date", "2024-12-31", "2025-01-02", "has dates like"),
        (["03/04/2025", "01/02/2025"], "date", None, None, "`date_order`"),
        (
            ["2025-01-02 03:04:05", "2025-01-03"],
            "timestamp",
            "2025-01-02 03:04:05",
            "2025-01-03",
            None,
        ),
        (["10:00:00", "09:30:00"], "time", "09:30:00", "10:00:00", None),
        (["true", "False"], "boolean", None, None, None),
        (["b", "a", "7"], "text", None, None, None),
        (["b", "a", "c7"], "text", "a", "c7", None),
        (["", ""], "empty", None, None, None),
    ],
)
def test_types_and_ranges(cells, kind, least, greatest, note):
    column = column_of(cells)
    assert (column["type"], column.get("min"), column.get("max")) == (kind, least, greatest)
    assert note in " ".join(column["notes"]) if note else "notes" not in column


def test_reading_flags_apply():
    column = column_of(["1", "NA", "", "3"], "--null", "NA")
    assert column == {
        "name": "x",
        "type": "number",
        "nulls": 2,
        "distinct": 2,
        "min": "1",
        "max": "3",
    }
    assert column_of(["03/04/2025", "01/05/2025"], "--date-order", "dmy")["max"] == "2025-05-01"
    assert b"--delimiter: " in run(CLIENT, "describe", "-", "--delimiter", "ab").stderr


@pytest.mark.parametrize("seed", range(4))
def test_commonest_values_are_exact_among_more_than_can_be_counted(seed):
    chance = random.Random(seed)
    cells = [f"v{int(chance.paretovariate(0.15))}"[:30] for _ in range(30_000)]
    if seed % 2:
        cells.sort(reverse=True)
    column = column_of(cells)
    expected = sorted(Counter(cells).items(), key=lambda pair: (-pair[1], pair[0]))[:5]
    assert column["commonest"] == [list(pair) for pair in expected]
    assert "distinct" not in column


def test_no_value_is_called_commonest_by_chance():
    cells = ["early"] * 3 + [f"v{i}" for i in range(20_000)] + ["late"] * 2
    assert "commonest" not in column_of(cells)


def test_long_values_are_shortened_but_told_apart():
    column = column_of(["é" * 500 + end for end in "aab"])
    assert column["commonest"] == [["é" * 40 + "...", 2], ["é" * 40 + "...", 1]]


def test_a_column_that_cannot_be_read_spoils_no_other(tmp_path):
    table = {
        "list": [[1], None],
        "money": [Decimal("10.25"), Decimal("9.50")],
        "nan": [1.5, float("nan")],
        "day": [dt.date(2025, 1, 2), None],
        "digits": ["9", "10"],
    }
    pq.write_table(pa.table(table), tmp_path / "t.parquet")
    (described,) = tables(tmp_path / "t.parquet")
    found = columns(described)
    assert described["rows"] == 2
    assert [name for name in found if "error" in found[name]] == ["list", "nan"]
    assert (found["money"]["min"], found["money"]["max"]) == ("9.5", "10.25")
    assert (found["day"]["type"], found["day"]["nulls"]) == ("date", 1)
    assert found["digits"]["type"] == "text"


def test_more_columns_than_one_pass_takes():
    line = ",".join(map(str, range(300)))
    (table,) = tables("-", stdin=f"c{line.replace(',', ',c')}\n{line}\n".encode())
    assert [column["max"] for column in table["columns"]] == line.split(",")


def test_a_workbook_gives_every_sheet(tmp_path):
    book = openpyxl.Workbook()
    book.active.title = "Orders"
    for sheet, count in (book.active, 3), (book.create_sheet("Q1 refunds"), 1):
        sheet.append(["day", "amount"])
        for i in range(count):
            sheet.append([dt.date(2025, 1, i + 1), i + 0.5])
    book.save(path := tmp_path / "book.xlsx")
    found = tables(path)
    assert [(t["name"], t["path"], t["rows"]) for t in found] == [
        ("Orders", f"{path}#Orders", 3),
        ("Q1 refunds", f"{path}#Q1 refunds", 1),
    ]
    assert [column["type"] for column in found[0]["columns"]] == ["date", "number"]
    assert tables(found[1]["path"]) == found[1:]


def test_a_refused_table_leaves_the_others(tmp_path):
    (tmp_path / "short.csv").write_text("a,b\n1,2\n3\n4,5\n")
    (tmp_path / "sales/year=2025").mkdir(parents=True)
    (tmp_path / "sales/year=2025/0.csv").write_text("a\n1\n")
    paths = [tmp_path / name for name in ("short.csv", "absent.csv", "sales")]
    short, absent, folder = tables(*paths, exit_code=2)
    assert "short_rows" in short["error"]["message"]
    assert absent["error"]["cause"] == "unreadable_file"
    assert (folder["name"], list(columns(folder))) == ("sales", ["a", "year"])
    assert b"--short-rows" in run(CLIENT, "describe", *paths).stdout


def test_any_bytes_are_safe_to_print(tmp_path):
    path = tmp_path / os.fsdecode(b"\xff.csv")
    path.write_text("a\x1b[2J,b\n\x1b[31m,\u202e\n", encoding="utf-8")
    assert tables(path)[0]["rows"] == 1
    assert run(CLIENT, "describe", path).stdout.decode().replace("\n", "").isprintable()


def test_text_that_the_layout_would_hide_is_quoted():
    lines = run(CLIENT, "describe", "-", stdin=b'x\n" a"\n"b, c"\n').stdout.decode().splitlines()
    assert lines[2].endswith('" a"  "b, c"  " a" (1), "b, c" (1)')
