"""Checks that the user wrote: quotes, ranges and cross-tabs; and Markdown as a table."""

import json

import pytest
import xlsxwriter

from tests.report.calls import checked, markdown, saved
from tests.support.programs import CLIENT, run

SALES = {"t": "region,month,x\nEast,Jan,100.25\nEast,Feb,50\nWest,Jan,2000\n"}
BY_REGION = "SELECT region, sum(x) FROM t GROUP BY 1"
BY_BOTH = "SELECT region, month, sum(x) FROM t GROUP BY 1, 2"


@pytest.mark.parametrize(
    ("quote", "value", "holds"),
    [
        ("2.5", "2.45", True),
        ("2.4", "2.45", True),
        ("2.6", "2.55", True),
        ("2.5", "2.55", False),
        ("12.4%", "0.1235", True),
        ("12.4 percent", "12.4", False),
        ("6.3 billion", "6251013179", True),
        ("$1.2m", "1249999", True),
        ("4,400", "4426", False),
        ("about 4,400", "4426", True),
        ("about 4,400", "4451", False),
        ("roughly 30%", "0.34", True),
        ("more than 40%", "0.4", False),
        ("more than 40%", "0.400001", True),
        ("at least 40%", "0.4", True),
        ("at least 40%", "0.3999", False),
        ("under 5", "5", False),
        ("no more than 5", "5", True),
        ("fewer than 1,000", "12", True),
        ("half", "0.46", True),
        ("half", "0.45", False),
        ("more than half", "0.49", False),
        ("nearly double", "1.85", True),
        ("one in eight", "0.13", True),
        ("two thirds", "0.5", False),
        ("two million", "2400000", True),
        ("two\u00a0million", "2400000", True),
        ("two\u00a0million", "0", False),
        ("two\nthirds", "0.66", True),
        ("half a\u00a0million", "500000", True),
        ("twelve", "13", False),
        ("not over 3", "3", True),
        ("never more than 2", "2.6", False),
        ("spread over 600", "600", True),
        ("minus $26", "26", False),
        ("minus $26", "-26", True),
        ("$2.7 MM", "2664300", True),
        ("$2.7-million", "2664300", True),
        ("down 2.6%", "0.0257", True),
    ],
)
def test_a_figure_claims_what_it_shows(tmp_path, quote, value, holds):
    checks = [{"quote": quote, "sql": "SELECT sum(x) FROM t"}]
    found = checked(tmp_path, f"It is {quote} in all.", checks, {"t": f"x\n{value}\n"})
    assert (found.statuses, found.exit_code) == (({"holds"}, 0) if holds else ({"wrong"}, 1))


@pytest.mark.parametrize(
    ("text", "value", "reason"),
    [
        ("Sales fell 2.6%", "-0.0257", "sign in words"),
        ("Sales fell by less than 2%", "-0.0257", "sign in words"),
        ("No region sold more than 200", "266", "may deny"),
    ],
)
def test_words_that_may_turn_a_figure_round_leave_it_unchecked(tmp_path, text, value, reason):
    checks = [{"quote": text, "sql": "SELECT sum(x) FROM t"}]
    (figure,) = checked(tmp_path, text, checks, {"t": f"x\n{value}\n"}).reply["figures"]
    assert figure["status"] == "unchecked"
    assert reason in figure["reason"]


def test_each_figure_of_a_quote_has_its_own_verdict(tmp_path):
    sql = "SELECT count(*), sum(x), max(x) / sum(x) FROM t"
    text = "We made **3** sales\nfor $2.4k, over 90% in one. Costs were 7."
    found = checked(tmp_path, text, [{"quote": "3 sales for $2.4k, over 90%", "sql": sql}], SALES)
    assert (found.having("holds"), found.having("unchecked")) == (["3", "over 90%"], ["7"])
    assert (found.figure("$2.4k")["expected"], found.figure("$2.4k")["computed"]) == (
        "$2.2k",
        "2150.25",
    )


@pytest.mark.parametrize(
    ("sql", "reason"),
    [
        ("SELECT 3", "depends on no table"),
        ("SELECT max(3) FROM t", "depends on no table"),
        ("SELECT 3 FROM t WHERE x > 1000", "depends on no table"),
        ("SELECT 3 + count(*) FROM t WHERE region = 'east'", "trap"),
    ],
)
def test_a_check_that_shows_nothing_leaves_its_figure_unchecked(tmp_path, sql, reason):
    found = checked(tmp_path, "We made 3.", [{"quote": "3", "sql": sql}], SALES)
    assert (found.exit_code, found.statuses) == (2, {"unchecked"})
    assert reason in found.figure("3")["reason"]


@pytest.mark.parametrize(
    ("check", "words"),
    [
        ({"quote": "sales", "sql": "SELECT 1"}, "2 times"),
        ({"quote": "12", "sql": "SELECT 1"}, "does not have that text"),
        ({"quote": "3 sales", "sql": "SELECT count(*), sum(x) FROM t"}, "1 figure"),
        ({"quote": "3 sales", "sql": "SELECT count(y) FROM t"}, '"y"'),
        ({"range": "Nowhere!A1", "sql": "SELECT 1"}, "no range"),
    ],
)
def test_a_refused_check_says_why_and_the_report_is_not_valid(tmp_path, check, words):
    good = {"quote": "3", "sql": "SELECT count(*) FROM t"}
    found = checked(tmp_path, "In 2012 sales came to 3 sales.", [good, check], SALES)
    (refused,) = (block for block in found.reply["blocks"] if "refusal" in block)
    assert (found.exit_code, refused["check"]) == (2, 1)
    assert words in refused["refusal"]


def test_a_literal_of_a_filter_is_no_figure_in_its_own_sentence_alone(tmp_path):
    checks = [{"quote": "2 sales", "sql": "SELECT count(*) FROM big"}]
    views = {"big": "SELECT * FROM t WHERE x > 70"}
    text = "Just 2 sales are above $70, by ISO 4217. They took 70 days."
    found = checked(tmp_path, text, checks, SALES, views=views, ignore=["ISO 4217"])
    assert [figure["text"] for figure in found.reply["figures"]] == ["2", "70"]


def test_a_heading_stands_for_its_table_whose_total_and_shares_follow(tmp_path):
    rows = [("Region", "Sum", "Share"), ("West", "$2,000", "93.0%"), ("East", "$150", "7.0%")]
    text = markdown([*rows, ("**Total**", "$2,150", "100%")])
    found = checked(tmp_path, text, [{"quote": "Region", "sql": BY_REGION}], SALES)
    assert (found.exit_code, found.having("holds")) == (0, ["$2,000", "$150"])


def test_a_table_may_lack_a_row_only_if_the_check_says_so(tmp_path):
    text = markdown([("Region", "Amount"), ("West", "2,000")])
    check = {"quote": "Region", "sql": BY_REGION}
    found = checked(tmp_path, text, [check], SALES)
    assert found.exit_code == 2
    assert '"East"' in found.figure("2,000")["reason"]
    assert checked(tmp_path, text, [check | {"partial": True}], SALES).exit_code == 0


@pytest.mark.parametrize("blank", ["", "0", "-"])
def test_a_range_may_be_a_cross_tab(tmp_path, blank):
    text = f"Sales\n\nRegion,Jan,Feb\nEast,100,51\nWest,2000.0,{blank}\n"
    found = checked(tmp_path, text, [{"range": "B4:C5", "sql": BY_BOTH}], SALES, name="a.csv")
    assert (found.having("wrong"), found.figure("C4")["expected"]) == (["51"], "50")
    assert found.statuses == {"holds", "wrong"}


def test_a_doubt_that_changes_one_figure_refuses_the_check(tmp_path):
    tables = {"t": "k,x\na,120\nb,245\nTotal,365\n"}
    check = {"quote": "730 and 9", "sql": "SELECT sum(x), min(x) FROM t"}
    found = checked(tmp_path, "It is 730 and 9.", [check], tables)
    assert found.statuses == {"unchecked"}
    assert "total_row" in found.reply["blocks"][0]["refusal"]


def query(folder, sql, claim, *flags):
    table = saved(folder, "t.csv", SALES["t"])
    result = run(CLIENT, "query", sql, "--table", table, "--claimed", claim, *flags, "--json")
    return result.returncode, json.loads(result.stdout or result.stderr)


@pytest.mark.parametrize(
    ("sql", "claim", "exit_code"),
    [
        (BY_BOTH, "region,Jan,Feb\nEast,100.25,50\nWest,2000,\n", 0),
        (BY_BOTH + " ORDER BY 3", "region,Jan,Feb\nEast,100.25,50\nWest,2000,0\n", 0),
        (BY_BOTH, "month,East,West\nJan,100.25,2000\nFeb,50,\n", 0),
        (BY_BOTH, "region,Jan,Feb\nEast,100.25,\nWest,2000,\n", 1),
        (BY_BOTH, "region,Jan,Feb\nEast,100.25,50\nWest,2000,1\n", 1),
        (BY_BOTH, "region,Jan\nEast,100.25\nWest,2000\n", 1),
        (BY_BOTH.replace("sum", "avg"), "region,Jan,Feb\nEast,100.25,50\nWest,2000,0\n", 1),
        (BY_BOTH, "region,Jan,Feb,All\nEast,100.25,50,150.25\nWest,2000,,2000\n", 2),
        (
            "SELECT region, month, sum(x) FROM t GROUP BY CUBE (region, month)",
            "region,Jan,Feb,All\nEast,100.25,50,150.25\nWest,2000,,2000\nAll,2100.25,50,2150.25\n",
            0,
        ),
    ],
)
def test_any_claimed_table_may_be_a_cross_tab(tmp_path, sql, claim, exit_code):
    assert query(tmp_path, sql, saved(tmp_path, "c.csv", claim))[0] == exit_code


def test_a_wrong_cell_of_a_cross_tab_has_its_address(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "c.xlsx") as book:
        sheet = book.add_worksheet()
        for row, cells in enumerate([("", "Feb", "Jan"), ("West", None, 2000), ("East", 50, 99)]):
            sheet.write_row(row, 0, cells)
    (wrong,) = query(tmp_path, BY_BOTH, tmp_path / "c.xlsx")[1]["discrepancies"]
    assert (wrong["claimed_cell"], wrong["key"]) == ("Sheet1!C3", ["East", "Jan"])


@pytest.mark.parametrize(("name", "before"), [("c.md", "# Sales\n\nSo:\n\n"), ("c.txt", "")])
def test_a_markdown_table_is_a_claim_and_a_source(tmp_path, name, before):
    rows = [("region", "**total**"), ("East", "$150.25"), ("`West`", "$2,000")]
    table = saved(tmp_path, name, before + markdown(rows))
    assert query(tmp_path, BY_REGION, table)[0] == 0
    assert run(CLIENT, "audit", table, "--claim=sum(total) = 2150.25").returncode == 0


def test_markdown_of_several_tables_or_none_is_refused(tmp_path):
    table = markdown([("region", "total"), ("East", 1)])
    for text, words in (f"{table}\n{table}", "several tables"), ("East", "no table"):
        assert words in query(tmp_path, BY_REGION, saved(tmp_path, "c.md", text))[1]["message"]
