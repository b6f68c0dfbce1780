"""One question gets one verdict however it is asked, over keys and values that are nearly alike."""

import csv
import io
import os
from collections import Counter
from random import Random

import pytest
import tablecheck
from tablecheck import Refusal

from tests.support.programs import CLIENT, run

SEEDS = int(os.environ.get("VERDICT_SEEDS", "60"))
HOLDS, WRONG, REFUSED = range(3)

KEYS = [
    ["3.1", "3.10", "3.2", "3"],
    ["171", "0171", "171.0", "17"],
    ["7", "8", "9", "10", ""],
    ["Oslo", "oslo", "Oslo ", "Lyon", "", "NA"],
    ["2025-04-12", "2025-04-12 00:00:00", "2025-04-13", "2025-04-12T09:30"],
    ["2025-04-12 12:00Z", "2025-04-12 14:00+02:00", "2025-04-12 12:00", "2025-04-12 13:00Z"],
    ["9:30", "09:30", "10:15", "1:15 PM"],
    ["true", "True", "f", "1"],
]
VALUES = [["1", "2", "30"], ["0.10", "0.1", "2.50", ""], ["$1,200.00", "$3.50"], ["-4", "4", "NA"]]


def csv_of(rows):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


def amount(cell):
    return round(100 * float(cell.strip("$").replace(",", ""))) if cell not in ("", "NA") else None


def case(seed):
    """Rows, and a claim that groups them by their text and may then be spoilt."""
    random = Random(seed)
    family, values = random.choice(KEYS), random.choice(VALUES)
    keys = random.sample(family, random.randint(1, 3))
    rows = [[random.choice(keys), random.choice(values), "row"] for _ in range(12)]
    claim = []
    for key in dict.fromkeys(row[0] for row in rows):
        cents = [amount(row[1]) for row in rows if row[0] == key and amount(row[1]) is not None]
        claim.append([key, f"{sum(cents) / 100:.2f}" if cents else ""])
    spoiling = random.choice(["none", "none", "respelt", "swapped"])
    if spoiling == "respelt":
        claim[0][0] = random.choice(family)
    is_false = spoiling == "swapped" and claim[0][1] != claim[-1][1]
    if is_false:
        claim[0][1], claim[-1][1] = claim[-1][1], claim[0][1]
    return rows, claim, is_false


def exit_code(*arguments, stdin=""):
    return run(CLIENT, *arguments, stdin=stdin.encode()).returncode


def code_of(check, *arguments, **options):
    try:
        return HOLDS if check(*arguments, **options) else WRONG
    except Refusal:
        return REFUSED


def test_every_way_gives_one_verdict(server, client, tmp_path):
    table, claimed = tmp_path / "t.csv", tmp_path / "c.csv"
    audit = ["--group-by=k", "--aggregate=sum(x) AS s", "--claimed", claimed]
    question = {"group_by": "k", "aggregates": "sum(x) AS s", "claimed": claimed}
    sql = "SELECT k, sum(x) AS s FROM t GROUP BY k"
    aliased = "SELECT u.key AS k, sum(u.x) AS s FROM (SELECT k AS key, x FROM t) u GROUP BY 1"
    remote = ["--server", server.grpc_address]
    seen = Counter()
    for seed in range(SEEDS):
        rows, claim, is_false = case(seed)
        table.write_text(text := csv_of([["k", "x", "kind"], *rows]))
        claimed.write_text(csv_of([["k", "s"], *claim]))
        codes = [
            exit_code("audit", table, *audit),
            exit_code("audit", "-", *audit, stdin=text),
            exit_code("audit", table, *audit, *remote),
            exit_code("query", sql, "--table", table, "--claimed", claimed),
            exit_code("query", aliased, "--table=t=-", "--claimed", claimed, *remote, stdin=text),
            code_of(tablecheck.audit, table, **question),
            code_of(client.audit, table, **question),
            code_of(client.query, aliased, {"t": table}, claimed=claimed),
        ]
        assert len(set(codes)) == 1, (seed, codes)
        assert not (is_false and codes[0] == HOLDS), seed
        seen[codes[0]] += 1
    assert min(seen[HOLDS], seen[WRONG]) > SEEDS / 10, seen


def test_a_pipe_too_long_to_hold_gives_no_other_verdict(tmp_path):
    table, claimed = tmp_path / "t.csv", tmp_path / "c.csv"
    audit = ["--group-by=k", "--aggregate=sum(x) AS s", "--claimed", claimed, "--max-memory=4MiB"]
    agreed = 0
    for seed in range(SEEDS // 2):
        rows, claim, _ = case(seed)
        # The cells that could change a column's type come long after its first.
        filler = [[rows[0][0], "", "a row that adds nothing"]] * 60_000
        table.write_text(text := csv_of([["k", "x", "kind"], rows[0], *filler, *rows[1:]]))
        claimed.write_text(csv_of([["k", "s"], *claim]))
        from_file = exit_code("audit", table, *audit)
        piped = run(CLIENT, "audit", "-", *audit, stdin=text.encode())
        assert piped.returncode == from_file or b"read only once" in piped.stderr, seed
        agreed += piped.returncode == from_file != REFUSED
    assert agreed > SEEDS / 10


@pytest.mark.parametrize("options", [{}, {"keys": ["k"]}, {"tolerance": "0.01"}])
def test_a_diff_is_symmetric(client, tmp_path, options):
    one, other = tmp_path / "a.csv", tmp_path / "b.csv"
    seen = Counter()
    for random in map(Random, range(5 * SEEDS)):
        families = random.choice(KEYS), random.choice(KEYS + VALUES)
        rows = [[random.choice(family) for family in families] for _ in range(3)]
        one.write_text(csv_of([["k", "x"], *rows]))
        column = random.randrange(2)
        random.choice(rows)[column] = random.choice(families[column])
        other.write_text(csv_of([["k", "x"], *random.sample(rows, 3)]))
        code = code_of(client.diff, one, other, **options)
        assert code == code_of(client.diff, other, one, **options), (one.read_text(), rows)
        seen[code] += 1
    assert min(seen[HOLDS], seen[WRONG]) > SEEDS / 2, seen
