"""A check that goes on in parts on disk gives the reply that it gives in memory."""

import json
import sqlite3
import sys
from collections import Counter
from contextlib import closing
from decimal import Decimal
from random import Random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.audit.calls import assert_holds, assert_refused
from tests.query.calls import csv_of
from tests.support.programs import CLIENT, run
from tests.support.server import Server
from tests.support.transports import command_outcome

COUNT = 30_000
LITTLE = "--max-memory=2MiB"
NO_CAUSES = "There was not enough memory or time to look for causes."
LIMIT_FILE_SIZE = """
import os, resource, signal, sys
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[1]),) * 2)
os.execv(sys.argv[2], sys.argv[2:])
"""


def outcome(*arguments, stdin=b"", env=None):
    return command_outcome(run(CLIENT, *arguments, "--json", stdin=stdin, env=env))


def assert_alike(*arguments, stdin=b"", out=None):
    """The reply, once it is the same with ample memory and with too little."""
    arguments = [*arguments, *([f"--out={out}"] if out else [])]
    whole = outcome(*arguments, stdin=stdin)
    assert isinstance(whole, dict), whole
    listing = out and out.read_bytes()
    # With no disk it is refused, so it was the disk that gave the other reply.
    no_disk = outcome(*arguments, LITTLE, stdin=stdin, env={"TMPDIR": "/no/such/folder"})
    assert_refused(no_disk, "limit_exceeded", "TMPDIR")
    for threads in (1, 3):
        if out:
            out.unlink()
        parts = outcome(*arguments, LITTLE, f"--threads={threads}", stdin=stdin)
        assert isinstance(parts, dict), parts
        parts["notes"] = [note for note in parts["notes"] if note != NO_CAUSES]
        assert parts == whole
        assert (out and out.read_bytes()) == listing
    return whole


def assert_not_split(reason, *arguments):
    assert_refused(outcome(*arguments, LITTLE), "limit_exceeded", "2 MiB", reason)


@pytest.fixture
def write(tmp_path):
    def write(name, header, rows):
        (tmp_path / name).write_text(csv_of(header, rows))
        return tmp_path / name

    return write


def shuffled(rows):
    return Random(1).sample(rows, len(rows))


def orders():
    return [
        [
            i,
            f"r{i % 7}",
            f"{(i * 37 + 500) % 997}.{i % 100:02}",
            f"2024-01-{i % 28 + 1:02}",
            None if i % 9 else "x",
        ]
        for i in range(COUNT)
    ]


def changed(rows, column, change, where):
    return [[*r[:column], change(r[column]), *r[column + 1 :]] if where(r) else r for r in rows]


def cent_more(amount):
    return Decimal(amount) + Decimal("0.01")


HEADER = "id,region,amount,day,note"
DAMAGE = {
    "none": lambda rows: rows,
    "one cell": lambda rows: changed(rows, 2, cent_more, lambda r: r[0] == 20_123),
    "a region": lambda rows: changed(rows, 2, cent_more, lambda r: r[1] == "r3"),
    "every row": lambda rows: changed(rows, 1, str.upper, lambda r: True),
    "the end is lost": lambda rows: rows[:-500],
    "rows twice": lambda rows: rows + rows[100:130],
    "a key": lambda rows: changed(rows, 0, lambda i: i + COUNT, lambda r: r[0] % 50 == 0),
    "one key": lambda rows: changed(rows, 0, lambda i: -1, lambda r: r[0] == 77),
    "a late word": lambda rows: changed(rows, 2, lambda _: "lost", lambda r: r[0] == 29_000),
    "a late zero": lambda rows: changed(rows, 0, "0{}".format, lambda r: r[0] == 29_000),
    "finer places": lambda rows: changed(rows, 2, "{}01".format, lambda r: r[0] > 29_997),
    "float error": lambda rows: changed(rows, 2, "{}00000000000001".format, lambda r: r[0] == 500),
    "all at once": lambda rows: (
        changed(rows[9:], 4, lambda _: "y", lambda r: r[0] % 11 == 0)
        + [[COUNT + i, "new", "1.00", "2025-01-01", None] for i in range(15)]
    ),
}


@pytest.mark.parametrize("flags", [[], ["--key=id"]], ids=["no key", "key"])
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_diff(write, tmp_path, damage, flags):
    one = write("a.csv", HEADER, orders())
    other = write("b.csv", HEADER, shuffled(DAMAGE[damage](orders())))
    reply = assert_alike("diff", one, other, *flags, out=tmp_path / "out.csv")
    assert reply["valid"] is (damage == "none")
    assert ("summary" in reply) is (damage != "none")


@pytest.mark.parametrize("listed", [0, 1, 2, 500])
def test_columns_that_differ_come_first(write, listed):
    one = write("a.csv", HEADER, orders())
    for rows in (orders(), DAMAGE["all at once"](orders())):
        other = write("b.csv", HEADER.replace("day", "date"), shuffled(rows))
        reply = assert_alike("diff", one, other, f"--max-discrepancies={listed}")
        assert reply["summary"]["missing_columns"] == ["day"]


def test_a_key_of_two_columns_is_found(write):
    rows = [[f"s{i % 200}", i // 200, i % 13, "same"] for i in range(COUNT)]
    damaged = changed(rows[40:], 2, lambda x: x + 1, lambda r: r[1] == 70) + [["s1", -1, 0, "new"]]
    one, other = write("a.csv", "s,n,x,y", rows), write("b.csv", "s,n,x,y", shuffled(damaged))
    assert assert_alike("diff", one, other)["key_columns"] == ["s", "n"]


@pytest.mark.parametrize(
    ("own", "theirs"),
    [
        ("{}", "{}.0"),
        ("{}000", "{}e3"),
        ("{}" + "0" * 40, "{}" + "0" * 40 + ".00"),
        ("a long key of many bytes {}",) * 2,
        ("2024-01-01 00:00:00.{:06}+00", "2024-01-01T01:00:00.{:06}+01:00"),
    ],
)
@pytest.mark.parametrize("flags", [[], ["--key=k"]], ids=["no key", "key"])
def test_keys_that_are_spelt_differently_meet(write, own, theirs, flags):
    def side(name, form, last):
        rows = [[form.format(i), i % 5] for i in range(1, COUNT)]
        return write(name, "k,x", [*(shuffled(rows) if last else rows), [None, last]])

    reply = assert_alike("diff", side("a.csv", own, 0), side("b.csv", theirs, 9), *flags)
    assert reply["discrepancy_count"] == 1


def test_a_key_has_twins_in_the_whole_column(write):
    """7 and 7.0 are two keys, though the rest of the key would send them to two parts."""
    rows = [[i, f"p{i % 3}", 1] for i in range(100, COUNT)]
    twins = [[f"{i}{end}", part, 1] for i in range(20) for end, part in [("", "a"), (".0", "b")]]
    swapped = changed(twins, 1, {"a": "b", "b": "a"}.get, lambda r: True)
    one = write("a.csv", "k,part,x", rows + twins)
    for claimed, holds in [(twins, True), (swapped, False)]:
        respelt = changed(rows, 0, "{}.0".format, lambda r: True)
        other = write("b.csv", "k,part,x", shuffled(respelt + claimed))
        assert assert_alike("diff", one, other, "--key=k", "--key=part")["valid"] is holds


def test_twins_among_values_hold_only_if_they_are_spelt_alike(write):
    rows = [[i, f"{i}.1"] for i in range(COUNT)]
    one = write("a.csv", "k,v", [*rows, [-1, "3.10"], [-2, "3.1"]])
    assert_holds(assert_alike("diff", one, one, "--key=k"))
    other = write("b.csv", "k,v", [*rows, [-1, "3.1"], [-2, "3.10"]])
    assert_refused(outcome("diff", one, other, "--key=k"), "ambiguous_input")
    assert_not_split("two ways", "diff", one, other, "--key=k")


def test_one_side_is_the_rounded_one_in_all_parts(write):
    fine = [[i, f"{i}.26"] for i in range(COUNT)]
    coarse = [[i, f"{i}.3"] for i in range(COUNT)]
    for one, other, holds in [
        (fine, coarse, True),
        (coarse, fine, True),
        ([coarse[0], *fine[1:]], [fine[0], *coarse[1:]], False),
        ([fine[0], coarse[1], *fine[2:]], [coarse[0], fine[1], *fine[2:]], False),
    ]:
        files = write("a.csv", "k,v", one), write("b.csv", "k,v", other)
        assert assert_alike("diff", *files, "--key=k", "--round=half-up")["valid"] is holds
    assert_not_split("no key", "diff", *files, "--round=half-up")


def test_a_doubt_is_weighed_in_parts(write):
    rows = [[i, f"name {i}"] for i in range(COUNT)]
    one, other = (
        write("a.csv", "k,v", [*rows, [-1, "NA"]]),
        write("b.csv", "k,v", [*rows, [-1, None]]),
    )
    whole = outcome("diff", one, other)
    assert_refused(whole, "ambiguous_input")
    assert outcome("diff", one, other, LITTLE) == whole


def test_parquet_a_pipe_and_a_database(write, tmp_path):
    rows = [[i, f"r{i % 7}", i / 8] for i in range(COUNT)]
    damaged = shuffled(changed(rows, 2, lambda x: x + 1, lambda r: r[0] >= 29_000))
    pq.write_table(pa.table(list(zip(*rows, strict=True)), list("krx")), tmp_path / "a.parquet")
    with closing(sqlite3.connect(tmp_path / "b.sqlite")) as database, database:
        database.execute("CREATE TABLE t (k integer, r text, x real)")
        database.executemany("INSERT INTO t VALUES (?, ?, ?)", damaged)
    piped = csv_of("k,r,x", damaged).encode()
    reply = assert_alike("diff", tmp_path / "a.parquet", "-", stdin=piped)
    assert reply["summary"]["changed_rows"] == 1000
    arguments = ["diff", f"{tmp_path}/b.sqlite#t", tmp_path / "a.parquet"]
    assert outcome(*arguments, LITTLE) == outcome(*arguments)
    assert outcome(*arguments)["summary"]["changed_rows"] == 1000


def sales():
    """Each customer has two rows, and they first appear in no order."""
    customers = shuffled([None, *(f"c{i}" for i in range(1, COUNT))])
    return [[customer, f"{i % 89}.5"] for i, customer in enumerate(customers)] * 2


def totals():
    return [[customer, 2 * Decimal(x), x, 1] for customer, x in sales()[:COUNT]]


AUDIT = [
    "--group-by=customer",
    *(f"--aggregate={a}" for a in ("sum(x) AS s", "avg(x) AS mean", "count(DISTINCT x) AS n")),
]
SQL = """SELECT customer, sum(x) AS s, avg(x) AS mean, count(DISTINCT x) AS n FROM t
    WHERE customer IS NULL OR customer <> 'nobody' GROUP BY customer HAVING sum(x) > 1"""


@pytest.mark.parametrize("way", ["audit", "partial audit", "query"])
@pytest.mark.parametrize("is_right", [True, False])
def test_groups(write, way, is_right):
    table = write("t.csv", "customer,x", sales())
    rows = [row for row in totals() if way != "query" or row[1] > 1]
    if not is_right:
        rows = changed(rows[30:], 1, lambda s: s + 7, lambda r: r[0] in ("c5", "c77", "c20000"))
        rows += [["nobody", 1, 1, 1], rows[0], ["nobody", 1, 1, 1]]
    claimed = write("c.csv", "customer,s,mean,n", shuffled(rows))
    arguments = {
        "audit": ["audit", table, *AUDIT],
        "partial audit": ["audit", table, *AUDIT, "--partial"],
        "query": ["query", SQL, "--table", table],
    }[way]
    reply = assert_alike(*arguments, "--claimed", claimed, "--max-discrepancies=25")
    assert reply["valid"] is is_right


# For each kind of column: its plain cells, and odd ones of which some are the same as others.
AWKWARD = [
    ("{}", ["7", "7.0", "7.00", "07", "7e0", "-0", "0", "0.0", None, "NA", " 7", "1e-30"]),
    ("{}.5", ["3.1", "3.10", "3.100000000000001", "3", "$3.10", None, "-", "1e40"]),
    ("w{}", ["a", "A", "a ", '""', None, "null", "7", "é", "e\u0301"]),
    ("2024-01-01 00:00:00.{:06}", ["2024-02-01", "2024-02-01T00:00", "2024-02-01 00:00Z", None]),
]
SEEDS = 60


def awkward_check(write, random):
    (key, odd_keys), (value, odd_values) = random.choice(AWKWARD), random.choice(AWKWARD)
    odd_keys, odd_values = random.sample(odd_keys, 3), random.sample(odd_values, 3)
    plain = [[key.format(i), f"p{i % 2}", value.format(i % 50 + 10)] for i in range(100, 9000)]
    odd = [[k, f"p{random.randrange(4)}", random.choice(odd_values)] for k in odd_keys]
    theirs = [list(row) for row in odd]
    for _ in range(random.randrange(3)):
        column, cells = random.choice([(0, odd_keys), (2, odd_values)])
        random.choice(theirs)[column] = random.choice(cells)
    one, other = write("a.csv", "k,p,v", plain + odd), write("b.csv", "k,p,v", theirs + plain)
    flags = random.choice([[], [], ["--tolerance=1e-9"], ["--round=half-up"]])
    check = random.choice(
        [
            ["diff", one, other],
            ["diff", other, one, "--key=k"],
            ["diff", one, other, "--key=k", "--key=p"],
            ["query", "SELECT k, p, v FROM a", "--table", one, "--claimed", other],
            ["audit", one, "--group-by=k", "--group-by=p", "--aggregate=max(v) AS v"]
            + ["--claimed", other],
        ]
    )
    return check + flags


def without_causes(reply):
    """Most take another run of the query."""
    listed = [
        {
            name: cell
            for name, cell in each.items()
            if name in ("reason", "claimed_row", "row", "key")
        }
        for each in reply["discrepancies"]
    ]
    notes = [note for note in reply["notes"] if note != NO_CAUSES]
    return reply | {"discrepancies": listed, "notes": notes}


def test_awkward_cells_give_the_same_reply_or_none(write):
    seen = Counter()
    for seed in range(SEEDS):
        arguments = awkward_check(write, Random(seed))
        whole, parts = outcome(*arguments), outcome(*arguments, "--max-memory=768KiB")
        if isinstance(parts, dict):
            assert isinstance(whole, dict), (seed, whole)
            assert without_causes(parts) == without_causes(whole), seed
            seen[parts["valid"]] += 1
        else:
            assert parts == whole or parts.options == "max_memory", seed
    assert min(seen[True], seen[False]) > SEEDS / 10, seen


def test_a_claimed_cell_is_refused_with_its_row(write):
    table = write("t.csv", "customer,x", sales())
    rows = totals()
    rows[25_000][1] = "much"
    arguments = ["audit", table, *AUDIT, "--claimed", write("c.csv", "customer,s,mean,n", rows)]
    refusal = outcome(*arguments, LITTLE)
    assert "row 25001" in refusal.message
    assert refusal == outcome(*arguments)


def test_what_parts_cannot_decide_is_refused(write):
    table = write("t.csv", "k,x", [[i, 1] for i in range(1, COUNT)])
    rows = [[i, 1] for i in range(1, COUNT)]
    sql = "SELECT k, sum(x) AS s FROM t GROUP BY "
    for reason, ending, claimed, flags in [
        ("order", "k ORDER BY k", rows, []),
        ("totals", "ROLLUP (k)", [*rows, ["Total", COUNT - 1]], []),
        ("padding", "k", [[None, None], *rows], []),
        ("only close", "k", [["1.000000000000001", 1], *rows[1:]], ["--tolerance=1e-9"]),
    ]:
        claim = write("c.csv", "k,s", claimed)
        arguments = ["query", sql + ending, "--table", table, "--claimed", claim, *flags]
        assert_holds(outcome(*arguments))
        assert_not_split(reason, *arguments)


def test_null_and_empty_keys_in_different_parts(write, tmp_path):
    rows = [{"k": key, "n": i} for i, key in enumerate([None, "", *["a"] * COUNT])]
    (tmp_path / "t.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    claimed = write("c.csv", "k,n,c", [[row["k"], row["n"], 1] for row in rows])
    arguments = ["audit", tmp_path / "t.jsonl", "--group-by=k", "--group-by=n"]
    arguments += ["--aggregate=count(*) AS c", "--claimed", claimed]
    assert_refused(outcome(*arguments), "ambiguous_input")
    assert_not_split("null and empty", *arguments)


def test_rows_of_one_key_must_fit(write):
    table = write("a.csv", "k,v", [[1, i] for i in range(3 * COUNT)])
    assert_not_split("all rows of one key", "diff", table, table, "--key=k")


@pytest.mark.parametrize("file_bytes", [100_000, 1_600_000])
def test_a_full_disk(write, file_bytes):
    """It fills as the rows are read, or else as they are sorted into parts."""
    table = write("a.csv", HEADER, orders())
    limited = [sys.executable, "-S", "-c", LIMIT_FILE_SIZE, str(file_bytes)]
    result = run(*limited, CLIENT, "diff", table, table, LITTLE, "--json")
    assert_refused(command_outcome(result), "limit_exceeded", "neither in memory nor on disk")


def test_a_server_keeps_to_its_disk_quota(write):
    table = write("a.csv", "id", [[i] for i in range(100_000)])
    limits = "--max-memory=64MiB", "--max-streams=8"
    with Server(*limits) as server:
        assert_holds(outcome("diff", table, table, "--server", server.grpc_address))
    with Server(*limits, "--max-disk=16MiB") as server:
        refusal = outcome("diff", table, table, "--server", server.grpc_address)
    assert_refused(refusal, "limit_exceeded", "2097152 bytes of disk")


def test_a_pipe_that_has_flowed_by_is_not_split(write):
    piped = csv_of("id", [[i] for i in range(3_000_000)]).encode()
    claimed = write("c.csv", "id,n", [[7, 1]])
    question = ["--group-by=id", "--aggregate=count(*) AS n", "--partial", "--claimed", claimed]
    refusal = outcome("audit", "-", *question, LITTLE, stdin=piped)
    assert_refused(refusal, "limit_exceeded", "read only once")
