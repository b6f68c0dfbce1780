"""A report through a server, and through MCP as an agent would send it."""

import shutil

import duckdb
import pytest

from tests.report.calls import BOARD, TABLES, account, markdown, refusal, saved
from tests.support.mcp import DESCRIBE, Session, listed_tools
from tests.support.programs import CLIENT, run
from tests.support.server import Server
from tests.support.tools import AUDIT, QUERY, REPORT
from tests.support.transports import through_all

PATHS = [{"path": "orders.csv"}, {"path": "lines.csv"}]


@pytest.fixture
def root(tmp_path):
    """Copies, since a root's files may not be links to elsewhere."""
    return shutil.copytree(BOARD, tmp_path / "root", copy_function=shutil.copyfile)


def test_a_streamed_workbook_gets_the_same_reply_and_page(server, tmp_path):
    local = account(BOARD / "board.xlsx", *TABLES, "--html", tmp_path / "a.html")
    flags = ["--html", tmp_path / "b.html", "--server", server.grpc_address]
    assert account(BOARD / "board.xlsx", *TABLES, *flags) == local
    assert (tmp_path / "a.html").read_text() == (tmp_path / "b.html").read_text()


def test_an_inline_report_is_traced_through_every_transport(server):
    sql = f"SELECT region, round(sum(freight), 2) FROM '{BOARD / 'orders.csv'}' GROUP BY 1"
    request = {
        "report": markdown([("Region", "Freight"), *duckdb.sql(sql).fetchall()]),
        "tables": [{"name": "orders", "csv": (BOARD / "orders.csv").read_text()}],
    }
    reply = through_all(server, REPORT, request)
    assert (reply["valid"], reply["counts"]["traced"], reply["rows_read"]) == (True, 4, 400)


def test_the_search_stops_at_the_servers_time_limit(tmp_path):
    cells = ", ".join(
        f"hash(i, {n}) % 23 AS k{n}, hash(i, {n}, 1) % 9999 / 7 AS x{n}" for n in range(12)
    )
    duckdb.sql(f"COPY (SELECT {cells} FROM range(30000) t (i)) TO '{tmp_path / 't.parquet'}'")
    text = "".join(
        f"# Part\n\nSales: {n},234,567.89\nCosts: {n},765,432.10\n\n" for n in range(1, 300)
    )
    with Server("--max-seconds=1") as server:
        flags = ["--table", tmp_path / "t.parquet", "--server", server.grpc_address]
        assert "--max-seconds" in refusal(saved(tmp_path, "a.md", text), *flags)


def agents_answer(count):
    by_carrier = f"""SELECT carrier, count(*), format('${{:,.2f}}', sum(freight))
        FROM '{BOARD / "orders.csv"}' GROUP BY 1 ORDER BY 1"""
    return (
        f"We took {count} orders in 2025, more than three quarters of them paid.\n\n"
        + markdown([("Carrier", "Orders", "Freight"), *duckdb.sql(by_carrier).fetchall()])
        + "\nFreight came to about $13,000, and the dearest order cost $59.95 to send.\n"
    )


def test_an_agent_mends_its_answer_in_three_calls(root):
    checks = [
        {
            "quote": "orders in 2025, more than three quarters",
            "sql": "SELECT avg((status = 'paid')::int) FROM orders",
        },
        {"quote": "about $13,000", "sql": "SELECT sum(freight) FROM orders"},
    ]
    with Session("--root", root, f"--tools={DESCRIBE},{REPORT}", "--strict") as session:

        def ask(text):
            return session.call(
                REPORT, {"report": text, "tables": PATHS, "question": {"checks": checks}}
            )

        description = listed_tools(session)[REPORT]["description"]
        assert all(word in description for word in ("question.checks", "quote", "sql", "valid"))
        left_out = ask(agents_answer(410))
        assert left_out["counts"] == {
            "holds": 2,
            "traced": 10,
            "consistent": 0,
            "wrong": 0,
            "unchecked": 2,
        }
        assert [figure["text"] for figure in left_out["figures"]] == ["410", "$59.95"]
        assert "sum of freight in orders, by carrier" in left_out["blocks"][0]["words"]
        checks += [
            {"quote": "We took 410", "sql": "SELECT count(*) FROM orders"},
            {"quote": "cost $59.95", "sql": "SELECT max(freight) FROM orders"},
        ]
        right = {each["text"]: each["expected"] for each in ask(agents_answer(410))["figures"]}
        text = agents_answer(410)
        for wrong, expected in right.items():
            text = text.replace(wrong, expected)
            for check in checks:
                check["quote"] = check["quote"].replace(wrong, expected)
        assert right["410"] == "400"
        assert (ask(text)["valid"], ask(text)["figures"]) == (True, [])


def test_an_agent_may_name_a_workbook_only_inside_a_root(root, tmp_path):
    with Session("--root", root) as session:
        assert session.call(REPORT, {"report_path": "board.xlsx", "tables": PATHS})["mistakes"] == 3
        outside = {"report_path": str(saved(tmp_path, "a.md", "7")), "tables": []}
        assert "unreadable_file" in session.call(REPORT, outside)


@pytest.mark.parametrize(
    ("tool", "arguments", "words"),
    [
        (QUERY, {"sql": "SELECT 400", "values": ["400"], "strict": False}, "doubtful_verdict"),
        (
            QUERY,
            {"sql": "SELECT count(*) FROM orders", "values": ["401"], "tolerance": "0.01"},
            "at most 1e-6",
        ),
        (
            QUERY,
            {"sql": "SELECT count(*) FROM orders", "values": ["0"], "round": "down", "places": -3},
            "places",
        ),
        (AUDIT, {"claims": ["count(*) = 401"], "tolerance": 0.01}, "at most 1e-6"),
        (
            REPORT,
            {"checks": [{"quote": "401", "sql": "SELECT 1", "tolerance": "0.5"}]},
            "at most 1e-6",
        ),
        (REPORT, {"ignore": ["401"]}, "lets no figure be left out"),
    ],
)
def test_an_agent_cannot_loosen_what_the_host_has_set(root, tool, arguments, words):
    files = {"paths": ["orders.csv"]} if tool == AUDIT else {"tables": PATHS}
    files |= {"report": "We took 401."} if tool == REPORT else {}
    with Session("--root", root, "--strict", "--max-tolerance=1e-6") as session:
        assert words in session.call(tool, {**files, "question": arguments})


def test_a_bad_greatest_tolerance_is_refused_at_the_start():
    result = run(CLIENT, "mcp", "--max-tolerance=2")
    assert (result.returncode, result.stdout) == (2, b"")
    assert b"--max-tolerance: expected a number from 0 to below 1" in result.stderr
