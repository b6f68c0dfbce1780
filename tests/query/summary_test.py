"""A diff's summary: its key, its counts, the patterns that it names and those that it must not."""

import csv
import json
import struct
from collections import Counter
from random import Random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from jsonschema import Draft202012Validator

from tests.audit.calls import reply
from tests.query.calls import ask, csv_of
from tests.support.programs import CLIENT, run
from tests.support.tools import QUERY, TOOLS

REPLIES = Draft202012Validator(TOOLS[QUERY].definition["output_schema"])


@pytest.fixture
def pair(tmp_path):
    def write(one, other):
        paths = tmp_path / "a.csv", tmp_path / "b.csv"
        for path, text in zip(paths, (one, other), strict=True):
            path.write_text(text)
        return paths

    return write


def diff(*arguments):
    result = run(CLIENT, "diff", *arguments, "--json")
    assert result.returncode == 1, result
    found = json.loads(result.stdout)
    REPLIES.validate(found)
    return found


def both_ways(one, other, *flags):
    """The reply to one order, once the other order has agreed with it."""
    forth, back = diff(one, other, *flags), diff(other, one, *flags)
    assert set(forth["key_columns"]) == set(back["key_columns"])
    assert forth["discrepancy_count"] == back["discrepancy_count"]
    ours, theirs = forth["summary"], back["summary"]
    for name, mirror in (
        ("has_key", "has_key"),
        ("changed_rows", "changed_rows"),
        ("changed_where", "changed_where"),
        ("missing_rows", "unexpected_rows"),
        ("missing_where", "unexpected_where"),
    ):
        assert ours.get(name) == theirs.get(mirror), name
    patterns = [{c["column"]: c.get("pattern") for c in s["columns"]} for s in (ours, theirs)]
    assert patterns[0] == patterns[1]
    return forth


def column_of(values):
    return csv_of("id,x", list(enumerate(values)))


def widened(number):
    return repr(struct.unpack("f", struct.pack("f", number))[0])


def at(*times):
    return [f"2025-03-0{day} {time}" for day, time in enumerate(times, 1)]


LONG = [0.123456789012, 98765.4321098, 3.14159265358]
CLOCKS = at("12:10:31", "09:20:45", "17:00:02")
NAMES = ["Émile Zola", "Ada Byron", "Jo March"]
# Before, after, the pattern, its words, and a last value under which no pattern holds.
DAMAGE = [
    ([1.5, 20, 7], [4, 22.5, 9.5], "offset", "always 2.5 more", 9.51),
    (CLOCKS, at("07:10:31", "04:20:45", "12:00:02"), "offset", "always 5 hours earlier",
     "2025-03-03 13:00:02"),
    (["2025-01-31", "2025-02-03"], ["2025-02-01", "2025-02-04"], "offset", "always 1 day later",
     "2025-02-05"),
    ([1.5, 20, 7], [150, 2000, 700], "factor", "always multiplied by 100", 701),
    ([3, 6, 12], [1, 2, 4], "factor", "always multiplied by 1/3", 5),
    ([3, -6, 12], [-3, 6, -12], "factor", "always the opposite sign", -11),
    ([1.9, -2.7, 7.2], [1, -2, 7], "cut", "cut to whole numbers", 8),
    ([1.239, 2.701, 7.255], [1.24, 2.7, 7.26], "rounded", "rounded to 2 decimal places", 7.27),
    ([1249, 2751, 7010], [1200, 2800, 7000], "rounded", "rounded to multiples of 100", 7100),
    (LONG, [0.12345679, 98765.43, 3.1415927], "float32", "rounded to 32-bit floats", 3.1415928),
    (LONG, [widened(x) for x in LONG], "float32", "rounded to 32-bit floats", 3.14159274),
    (CLOCKS, at("12:10:00", "09:20:00", "17:00:00"), "cut", "cut to whole minutes",
     "2025-03-03 16:59:00"),
    (at("12:10:31.123456", "09:20:45.999999"), at("12:10:31.123", "09:20:45.999"), "cut",
     "cut to milliseconds", "2025-03-02 09:20:45.998"),
    (CLOCKS, ["2025-03-01", "2025-03-02", "2025-03-03"], "cut", "cut to whole days", "2025-03-04"),
    (NAMES, ["Émile", "Ada B", "Jo Ma"], "cut_short", "cut to 5 characters", "Jo M"),
    (NAMES, [name.upper() for name in NAMES], "letter_case", "only in letter case", "JO MARSH"),
    (NAMES, ["Émile Zola  ", " Ada Byron", "Jo  March"], "spaces", "only in spaces", "Jo_March"),
    (NAMES, ["émile zola", "Ada Byron ", "JO  MARCH"], "case_and_spaces",
     "only in letter case and spaces", "JO  MARS"),
    ([None, '""', "a"], [None, None, "a"], "null_for_empty", "null for empty text", "b"),
    (["00171", "02134", "07030"], [171, 2134, 7030], "lost_zeros", "lost zeros", 703),
    ([5, 6, 7], [5, None, None], "constant", "always null", 8),
    ([5, 6, 7], [5, 0, 0], "constant", "always 0", 2),
]  # fmt: skip


@pytest.mark.parametrize(("before", "after", "pattern", "words", "near_miss"), DAMAGE)
def test_a_pattern_is_named_only_if_every_difference_has_it(
    pair, before, after, pattern, words, near_miss
):
    one, other = pair(column_of(before), column_of(after))
    summary = both_ways(one, other, "--text=exact")["summary"]
    (column,) = summary["columns"]
    assert (column["pattern"], column.get("in_result")) == (pattern, None)
    assert words in summary["lines"][1]
    other.write_text(column_of([*after[:-1], near_miss]))
    (column,) = both_ways(one, other, "--text=exact")["summary"]["columns"]
    assert "pattern" not in column


def test_the_side_that_lost_something_is_named(pair):
    one, other = pair(column_of([1, 2]), column_of([1.9, 2.7]))
    summary = diff(one, other)["summary"]
    assert summary["columns"][0]["in_result"]
    assert summary["lines"][1] == f"  x  2  cut to whole numbers in {one}"


def test_one_difference_is_no_offset_and_one_late_exception_undoes_a_pattern(pair):
    assert (
        "pattern" not in diff(*pair(column_of([1, 5]), column_of([1, 9])))["summary"]["columns"][0]
    )
    before, after = list(range(40_000)), list(range(3, 40_003))
    assert (
        diff(*pair(column_of(before), column_of(after)))["summary"]["columns"][0]["amount"] == "3"
    )
    found = diff(*pair(column_of(before), column_of([*after[:-1], 7])))
    assert found["summary"]["columns"] == [{"column": "x", "differences": 40_000}]
    assert found["discrepancy_count"] == 40_000


def flights(count=400):
    random = Random(1)
    return [
        [i, random.choice(["AA", "WN", "UA"]), random.randrange(100), f"{random.randrange(99)}.75"]
        for i in range(count)
    ]


def flights_csv(rows):
    return csv_of("id,carrier,seats,fare", rows)


def cut_fares(rows, where):
    return [[*row[:3], row[3][:-3]] if where(row) else row for row in rows]


def test_the_report_opens_with_the_summary_and_names_the_files(pair):
    rows = flights()
    count = sum(row[1] == "WN" for row in rows)
    one, other = pair(flights_csv(rows), flights_csv(cut_fares(rows, lambda r: r[1] == "WN")[::-1]))
    lines = run(CLIENT, "diff", one, other).stdout.decode().splitlines()
    assert lines[:4] == [
        f"Key: id. 400 rows on each side. {count} differ ({count / 4 + 0.001:.1f}%), "
        "exactly those with carrier = 'WN'.",
        f"  fare  {count}  cut to whole numbers in {other}",
        "2 columns are the same.",
        "",
    ]
    assert f".75 in {one}, " in lines[4] and f" in {other} (row " in lines[4]
    assert len(lines) <= 24


@pytest.mark.parametrize(
    ("where", "words"),
    [
        (lambda row: row[2] >= 91, "seats >= 91"),
        (lambda row: row[0] < 30, "id <= 29"),
        (lambda row: 100 <= row[0] < 150, "id from 100 to 149"),
        (lambda row: row[1] == "WN" and row[0] % 10 != 0, None),
        (lambda row: row[1] == "WN" or row[0] % 100 == 0, None),
        (lambda row: row[0] == 7, None),
        (lambda row: row[0] in (7, 8), None),
        (lambda row: True, None),
    ],
)
def test_a_marker_is_exact_and_beyond_chance(pair, where, words):
    rows = flights()
    summary = both_ways(*pair(flights_csv(rows), flights_csv(cut_fares(rows, where))))["summary"]
    assert summary["changed_rows"] == sum(map(where, rows))
    assert ("changed_where" in summary) == bool(words)
    assert not words or summary["lines"][0].endswith(f"exactly those with {words}.")


def test_rows_and_columns_on_one_side_and_types(pair):
    rows = [[*row[:2], None if row[0] % 9 == 0 else row[2], row[3]] for row in flights()]
    kept = [[*row, "x"] for row in rows if row[2] is not None]
    kept[0][3] = "unknown fare"
    added = [[1000 + i, "DL", 5, "1.75", "x"] for i in range(5)]
    one, other = pair(flights_csv(rows), csv_of("id,carrier,seats,fare,extra", kept + added))
    assert both_ways(one, other)["summary"]["lines"] == [
        f"Key: id. 400 rows in {one}, 360 in {other}. 1 of the 355 in both differs (0.3%).",
        f"  fare  1  number in {one}, text in {other}",
        "2 columns are the same.",
        f"45 rows are only in {one}, exactly those with seats null.",
        f"5 rows are only in {other}, exactly those with carrier = 'DL'.",
        f"1 column is only in {other}: extra.",
    ]


GRID = [[city, year, 10 * i + year % 7, "m"] for i, city in enumerate("abcd") for year in (1, 2, 3)]


@pytest.mark.parametrize(
    ("header", "one", "other", "key"),
    [
        # The likeliest is of two columns, though a later one is unique by chance.
        ("city,year,n,unit", GRID, [[*GRID[0][:3], "km"], *GRID[1:]], ["city", "year"]),
        # The first column was numbered anew.
        ("id,mail,a,b", [[i, f"m{i}", i, -i] for i in range(9)],
         [[8 - i, f"m{i}", i, -i] for i in range(9)], ["mail"]),
        # One side has a key twice.
        ("k,v", [[1, 5], [2, 5], [3, 6]], [[1, 5], [2, 7], [2, 8], [3, 6]], ["k"]),
        ("k,v", [["a", 1], ["a", 2], ["b", 1], ["b", 2]], [["a", 1], ["a", 3], ["b", 1], ["b", 4]],
         None),
    ],
)  # fmt: skip
def test_a_key_is_found_if_there_is_one(pair, header, one, other, key):
    backwards = csv_of(",".join(header.split(",")[::-1]), [row[::-1] for row in other])
    both_ways(*pair(csv_of(header, one), backwards))
    found = both_ways(*pair(csv_of(header, one), csv_of(header, other)))
    assert found["summary"]["has_key"] == bool(key)
    if key:
        assert found["key_columns"] == key
    else:
        assert found["summary"]["lines"][0].startswith("No shared key was found")


def test_rows_are_paired_by_what_agrees_when_their_key_was_shifted(pair):
    rows = [[i, i * 7 % 5, i * 3 % 11, i % 4] for i in range(300)]
    shifted = [[i + 1, *rest] for i, *rest in rows]
    summary = both_ways(*pair(csv_of("day,a,b,c", rows), csv_of("day,a,b,c", shifted)))["summary"]
    assert not summary["has_key"]
    assert summary["columns"] == [
        {"column": "day", "differences": 300, "pattern": "offset", "amount": "1"}
    ]


def test_the_last_digits_of_a_double_are_not_put_down_to_a_32_bit_float(pair):
    found = diff(*pair(column_of(["8.3945900000000009", 1]), column_of([8.39459, 1])))
    assert found["summary"]["columns"][0]["pattern"] == "rounded"


@pytest.mark.parametrize("seed", range(25))
def test_counts_agree_with_the_rows_whatever_key_is_found(pair, tmp_path, seed):
    random = Random(seed)
    spans = [random.choice([2, 5, 50, 1000]) for _ in range(4)]
    one = [tuple(map(random.randrange, spans)) for _ in range(random.randrange(2, 60))]
    other = [row for row in one if random.random() < 0.9] + random.choices(one, k=seed % 3)
    other = [(*row[:3], -1) if random.random() < 0.2 else row for row in other] + [(-1, 0, 0, 0)]
    random.shuffle(other)
    paths = pair(csv_of("p,q,r,s", one), csv_of("p,q,r,s", other))
    found = both_ways(*paths, "--total-row=keep", "--out", tmp_path / "out.csv")
    summary = found["summary"]
    for side, lone, rest in (one, "missing_rows", other), (other, "unexpected_rows", one):
        assert summary["changed_rows"] + summary[lone] == (Counter(side) - Counter(rest)).total()
    cells = sum(column["differences"] for column in summary["columns"])
    count = cells + summary["missing_rows"] + summary["unexpected_rows"]
    assert found["discrepancy_count"] == count
    assert len((tmp_path / "out.csv").read_text().splitlines()) == 1 + count


def test_a_found_key_changes_no_verdict(pair):
    """Named as a key, the first column could not be rounded."""
    one, other = pair("k,v\n1.04,a\n2.04,b\n", "k,v\n1.0,a\n2.0,b\n")
    assert run(CLIENT, "diff", one, other, "--round=half-up").returncode == 0
    assert run(CLIENT, "diff", one, other, "--round=half-up", "--key=k").returncode == 1


def test_threads_change_no_summary(pair):
    rows = flights(60_000)
    paths = pair(flights_csv(rows), flights_csv(cut_fares(rows, lambda r: r[2] < 50)[:100:-1]))
    assert diff(*paths, "--threads=1") == diff(*paths, "--threads=4")


def test_a_query_has_a_summary_only_with_many_discrepancies(server):
    table = {"t": csv_of("k,x", [(f"k{i}", i + 1) for i in range(30)])}
    sql = "SELECT k, sum(x) AS total FROM t GROUP BY k"
    for wrong, lines in (
        (20, None),
        (
            21,
            [
                "Key: k. 30 rows on each side. 21 differ (70.0%).",
                "  total  21  always multiplied by 2 in the claim",
            ],
        ),
    ):
        claim = csv_of("k,total", [(f"k{i}", (i + 1) * (1 + (i < wrong))) for i in range(30)])
        assert reply(ask(server, sql, claim, table)).get("summary", {}).get("lines") == lines


def test_out_has_every_difference_and_no_formula(pair, tmp_path):
    texts = ["=1+1", "+x", "-x", "@x", " =x", "'x", "-5", "x;=y", 'x,""y']
    one, other = pair(
        csv_of("id,=v,gone", [(i, "t", 0) for i in range(10)]),
        csv_of("id,=v", [(i, f'"{text}"') for i, text in enumerate(texts)] + [(77, None)]),
    )
    out = tmp_path / "out.csv"
    diff(one, other, "--out", out, "--max-discrepancies=0", "--text=exact")
    guarded = ["'=1+1", "'+x", "'-x", "'@x", "' =x", "''x", "-5", "x;=y", 'x,"y']
    assert list(csv.reader(out.read_text().splitlines())) == [
        ["difference", "column", str(one), str(other), "id", "'=v"],
        [f"column only in {one}", "gone", "", "", "", ""],
        *(["changed", "'=v", "t", text, str(i), ""] for i, text in enumerate(guarded)),
        [f"row only in {one}", "", "", "", "9", "t"],
        [f"row only in {other}", "", "", "", "77", ""],
    ]
    assert '"x;=y"' in out.read_text()
    assert run(CLIENT, "diff", one, one, "--out", out).returncode == 0
    assert len(out.read_text().splitlines()) == 1


def test_out_never_replaces_an_input_and_a_failed_write_is_an_error(pair, tmp_path):
    texts = "k\n1\n", "k\n2\n"
    one, other = pair(*texts)
    (tmp_path / "link.csv").symlink_to(one)
    (tmp_path / "hard.csv").hardlink_to(other)
    for out, advice in (
        (one, "is an input"),
        (tmp_path / "link.csv", "is an input"),
        (tmp_path / "hard.csv", "is an input"),
        (tmp_path / "out.xlsx", "end it in .csv"),
        (tmp_path / "absent" / "out.csv", "cannot write"),
        ("/dev/full", "cannot write"),
    ):
        result = run(CLIENT, "diff", one, other, "--out", out)
        assert (result.returncode, result.stdout) == (2, b"")
        assert advice in result.stderr.decode()
    assert b"is an input" in run(CLIENT, "diff", one, tmp_path, "--out", tmp_path / "x.csv").stderr
    assert (one.read_text(), other.read_text()) == texts


@pytest.mark.parametrize("odd", [[[1], [2]], [float("nan"), 1.0], [b"\xff", b"\xfe"]])
def test_an_ignored_column_is_not_read_on_either_side(tmp_path, odd):
    typed, plain, lines = tmp_path / "t.parquet", tmp_path / "p.csv", tmp_path / "l.jsonl"
    pq.write_table(pa.table({"odd": odd, "id": [1, 2]}), typed)
    plain.write_text("id\n1\n2\n")
    lines.write_text('{"id": 1, "ODD": {"a": 1}}\n{"id": 2, "ODD": [2]}\n')
    for paths in (typed, plain), (plain, typed), (typed, lines), (lines, typed):
        assert run(CLIENT, "diff", *paths).returncode != 0
        assert run(CLIENT, "diff", *paths, "--ignore=odd", "--strict").returncode == 0
    assert b"no column" in run(CLIENT, "diff", plain, plain, "--ignore=odd").stderr
    assert b"no column is left" in run(CLIENT, "diff", plain, typed, "--ignore=id").stderr


def test_ignoring_the_first_column_makes_no_index_of_the_second(pair):
    one, other = pair("x,,id\n1,5,1\n2,6,2\n", "id\n1\n2\n")
    assert both_ways(one, other, "--ignore=x", "--header-line=1")["discrepancy_count"] == 1
