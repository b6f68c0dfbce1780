"""The commands, the stream and MCP, over files in every format."""

import gzip
import json
from datetime import date
from decimal import Decimal
from random import Random

import grpc
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from tablecheck.v1 import query_pb2, service_pb2_grpc

from tests.audit import calls
from tests.audit.calls import assert_holds, assert_refused, reply
from tests.query.calls import csv_of, reasons
from tests.support.mcp import Session
from tests.support.outcomes import from_rpc_error
from tests.support.programs import CLIENT, TIMEOUT_SECONDS, run
from tests.support.server import Server
from tests.support.tools import QUERY
from tests.support.transports import command_outcome

Message = query_pb2.StreamQueryRequest

LINES = [
    {"id": 1, "day": date(2025, 1, 31), "price": Decimal("4.50"), "share": 0.1, "note": "a,b"},
    {"id": 2, "day": date(2025, 2, 1), "price": None, "share": 0.2, "note": None},
    {"id": 3, "day": date(2025, 2, 9), "price": Decimal("12.00"), "share": None, "note": "c"},
]
LINES_CSV = """id,day,price,share,note
1,2025-01-31,4.50,0.1,"a,b"
2,2025-02-01,,0.2,
3,2025-02-09,12.00,,c
"""
FILES = ["lines.csv", "lines.csv.gz", "lines.jsonl", "lines.parquet", "lines.arrow"]
MONTHS = "SELECT date_trunc('month', day) AS month, sum(price * share) AS x FROM lines GROUP BY 1"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files").resolve()
    table = pa.Table.from_pylist(LINES)
    pq.write_table(table, folder / "lines.parquet")
    with pa.ipc.new_file(folder / "lines.arrow", table.schema) as writer:
        writer.write(table)
    (folder / "lines.csv").write_text(LINES_CSV)
    (folder / "lines.csv.gz").write_bytes(gzip.compress(LINES_CSV.encode()))
    (folder / "lines.jsonl").write_text("".join(json.dumps(x, default=str) + "\n" for x in LINES))
    (folder / "months.csv").write_text("month,x\n2025-02-01,\n2025-01-01,0.45\n")
    (folder / "months.sql").write_text(f"\ufeff{MONTHS};\n")
    return folder


def command(*arguments, stdin=b""):
    return command_outcome(run(CLIENT, *arguments, "--json", stdin=stdin))


@pytest.mark.parametrize("name", FILES)
def test_every_format_here_and_on_a_server(server, folder, name):
    flags = ["--file", folder / "months.sql", "--table", folder / name]
    flags += ["--claimed", folder / "months.csv", "--strict"]
    assert_holds(here := command("query", *flags))
    assert command("query", *flags, "--server", server.grpc_address) == here


@pytest.mark.parametrize("one", FILES)
@pytest.mark.parametrize("other", ["lines.csv", "lines.jsonl", "lines.parquet"])
def test_diff_across_formats(folder, one, other):
    assert reply(command("diff", folder / one, folder / other))["cells_checked"] == 15
    assert_holds(command("diff", folder / one, folder / other, "--strict"))


def test_diff_lists_columns_cells_and_rows(folder, tmp_path):
    (tmp_path / "b.csv").write_text(
        "ID,day,price,note,extra\n3,2025-02-09,n/a,c,\n2,2025-02-01,,,\n4,,,,\n"
    )
    found = reply(command("diff", folder / "lines.parquet", tmp_path / "b.csv", "--key=id"))
    assert [(each["reason"], each["column"]) for each in found["discrepancies"]] == [
        ("column_mismatch", "share"),
        ("column_mismatch", "extra"),
        ("value_mismatch", "price"),
        ("unexpected_row", None),
        ("missing_row", None),
    ]


def test_files_of_one_name_are_one_table_and_one_may_be_a_pipe(folder):
    tables = [f"--table=t={folder / name}" for name in FILES] + ["--table=t=-"]
    sql = """SELECT count(*), count(DISTINCT a.day), sum(a.price)
             FROM t a WHERE id IN (SELECT id FROM t)"""
    values = ["--value=18", "--value=3", "--value=99", "--trust-files"]
    assert_holds(command("query", sql, *tables, *values, stdin=LINES_CSV.encode()))


def test_threads_change_no_reply(tmp_path):
    random = Random(1)
    rows = [(i, random.randrange(5000), random.randrange(50)) for i in range(150_000)]
    (tmp_path / "t.csv").write_text(csv_of("id,k,x", rows))
    (tmp_path / "none.csv").write_text("k,n\n")
    sql = """SELECT b.k, count(*) AS n FROM t a JOIN t b ON a.k = b.id
             LEFT JOIN (SELECT x FROM t WHERE id < 20) c ON c.x = a.x
             GROUP BY 1 ORDER BY div(count(*), 10) DESC LIMIT 15"""
    flags = [sql, "--table", tmp_path / "t.csv", "--claimed", tmp_path / "none.csv"]
    first, *others = [command("query", *flags, f"--threads={count}") for count in (1, 2, 7)]
    assert reasons(first) == ["missing_row"] * 15
    assert others == [first] * 2


def test_the_largest_table_of_a_join_is_not_held(tmp_path):
    pq.write_table(pa.table({"k": [i % 10 for i in range(2_000_000)]}), tmp_path / "big.parquet")
    (tmp_path / "small.csv").write_text("k\n3\n11\n")
    flags = [
        "--table",
        tmp_path / "big.parquet",
        "--table",
        tmp_path / "small.csv",
        "--max-memory=1MiB",
    ]
    for source, count in [
        ("small JOIN big USING (k)", 200_000),
        ("small LEFT JOIN big USING (k)", 200_001),
        ("small WHERE NOT EXISTS (SELECT 1 FROM big WHERE big.k = small.k)", 1),
        ("big WHERE k NOT IN (SELECT k FROM small)", 1_800_000),
    ]:
        assert_holds(command("query", f"SELECT count(*) FROM {source}", *flags, f"--value={count}"))


def test_a_report_keeps_control_characters_from_the_terminal(tmp_path):
    (tmp_path / "a.csv").write_text("k\x1b[2J,x\na\x1b[31m,1\nb,c\x07\n")
    (tmp_path / "b.csv").write_text("k\x1b[2J,x,\x1b\nz\x1b,1,\nb,d\x07,\n")
    result = run(CLIENT, "diff", tmp_path / "a.csv", tmp_path / "b.csv", "--key=k\x1b[2J")
    assert result.returncode == 1
    assert result.stdout.decode().replace("\n", "").isprintable()


def stream(server, parts):
    stub = service_pb2_grpc.TableCheckServiceStub(server.channel)
    try:
        return stub.StreamQuery(iter(parts), timeout=TIMEOUT_SECONDS).result.valid
    except grpc.RpcError as error:
        return from_rpc_error(error)


def messages(data, sql="SELECT sum(x) FROM t", **options):
    return [
        Message(question={"sql": sql, "values": ["1.5"]}),
        Message(file={"format": "TABLE_FORMAT_CSV", "table": "t", **options}),
        *(Message(chunk=data[at : at + 2**20]) for at in range(0, len(data), 2**20)),
        Message(end={"byte_count": len(data)}),
    ]


def test_a_stream_has_options_for_each_file_and_needs_its_end(server):
    parts = messages("é;x\na;1,5\n".encode("latin-1"), encoding="latin1", decimal_comma=True)
    assert stream(server, parts) is True
    assert_refused(stream(server, parts[:-1]), "broken_stream")
    assert_refused(stream(server, parts[1:]), "broken_stream")


def test_a_stream_that_must_be_read_again_has_a_quota_of_disk():
    def check(sql, size):
        return stream(server, messages((b"x,y\n1.5,\n" + b"0,\n" * 99).ljust(size, b"\n"), sql))

    twice = "SELECT sum(a.x * b.x) / 1.5 FROM t a, t b"
    with Server("--max-disk=17MiB", "--max-streams=1") as server:
        assert check(twice, 17 * 2**20) is True
        assert_refused(check(twice, 17 * 2**20 + 1), "limit_exceeded", "max_disk")
        assert check("SELECT sum(x) FROM t", 17 * 2**20 + 1) is True


@pytest.mark.parametrize("extra", [0, 1])
def test_the_most_files(server, extra):
    parts = messages(b"x\n1.5\n")
    unread = Message(file={"format": "TABLE_FORMAT_CSV", "table": "u"})
    outcome = stream(server, [*parts[:-1], *[unread] * (100_000 - 1 + extra), parts[-1]])
    if extra:
        assert_refused(outcome, "limit_exceeded", "100000 files")
    else:
        assert outcome is True


def test_mcp_reads_tables_inside_its_roots(folder, tmp_path):
    (tmp_path / "lines.csv").write_text(LINES_CSV)
    arguments = {"question": {"sql": MONTHS}, "claimed_path": "months.csv"}
    with Session(cwd=folder) as session:
        assert session.call(QUERY, arguments | {"tables": [{"path": "lines.parquet"}]})["valid"]
        outside = [{"name": "lines", "path": str(tmp_path / "lines.csv")}]
        result = session.request(
            "tools/call", name=QUERY, arguments=arguments | {"tables": outside}
        )
    assert result["result"]["isError"] is True
    assert "unreadable_file" in result["result"]["content"][0]["text"]


SALES = "group,Price (USD),qty,day\nA,2,3,2025-01-31\na,4,1,2025-02-01\nb,5,2,2025-02-03\n"


@pytest.mark.parametrize(
    ("question", "claimed"),
    [
        (calls.claims('sum("Price (USD)" * qty) / count(*) = 20/3', "max(day) = 2025-02-03"), None),
        (calls.claims("count(*) = 2", where="lower(group) LIKE 'a%'"), None),
        (calls.claims("min(group) = 'A'", "median(qty) = 2"), None),
        (calls.grouped("lower(group) AS g", "sum(qty) AS n"), "g,n\na,4\nb,2\n"),
        (calls.grouped("Price (USD)", "sum(qty) AS n"), "Price (USD),n\n2,3\n4,1\n5,2\n"),
        (
            calls.grouped("extract(month FROM day) AS m", "max(qty + 1)", partial=True),
            "m,max(qty + 1)\n2,3\n",
        ),
    ],
)
def test_audit_takes_expressions(server, tmp_path, question, claimed):
    (tmp_path / "c.csv").write_text(claimed or "")
    here = calls.command(
        question, "-", *["--claimed", tmp_path / "c.csv"] * bool(claimed), stdin=SALES.encode()
    )
    assert_holds(here)
    assert (
        calls.stream(server, question, SALES.encode(), claimed=claimed and claimed.encode()) == here
    )
    assert (
        calls.inline(server, question, csv=SALES, **({"claimed_csv": claimed} if claimed else {}))
        == here
    )


def test_an_audit_with_expressions_replies_as_a_plain_one_does(server):
    tables = {"csv": SALES, "claimed_csv": "group,n\nA,4\nA,4\nz,1\n"}
    plain, lowered = (
        reply(calls.inline(server, calls.grouped("group", "sum(qty) AS n", where=where), **tables))
        for where in ("qty > 1", "qty + 0 > 1")
    )
    assert reasons(plain) == [
        "value_mismatch",
        "duplicate_group",
        "unexpected_group",
        "missing_group",
    ]
    assert lowered == plain
