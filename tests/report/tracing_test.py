"""DuckDB and pandas write reports about the example's tables, and each must be traced."""

import duckdb
import pandas as pd
import pytest

from tests.report.calls import BOARD, TABLES, account, markdown, saved
from tests.support.programs import CLIENT, run

ORDERS = f"'{BOARD / 'orders.csv'}'"
JOINED = f"'{BOARD / 'lines.csv'}' JOIN {ORDERS} USING (order_id)"
REVENUE = "round(sum(price * quantity), 2) AS Revenue"


def table_of(sql):
    result = duckdb.sql(sql)
    return [
        result.columns,
        *([("" if cell is None else cell) for cell in row] for row in result.fetchall()),
    ]


CASES = {
    "sum of freight in orders, by region": (
        f"SELECT region, round(sum(freight), 2) FROM {ORDERS} GROUP BY 1"
    ),
    "where status <> 'refunded'": (
        f"SELECT carrier, count(*), round(avg(freight), 3) AS Average FROM {ORDERS}"
        " WHERE status <> 'refunded' GROUP BY 1"
    ),
    "status = 'paid' and region = 'West'": (
        f"SELECT product, {REVENUE} FROM {JOINED}"
        " WHERE status = 'paid' AND region = 'West' GROUP BY 1"
    ),
    "carrier IN ('Air', 'Sea')": (
        f"SELECT product, {REVENUE} FROM {JOINED} WHERE carrier IN ('Air', 'Sea') GROUP BY 1"
    ),
    "by month of placed": (
        f"SELECT strftime(placed, '%b %Y') AS Month, {REVENUE} FROM {JOINED} GROUP BY 1"
    ),
    "by week of placed": (
        f"SELECT date_trunc('week', placed)::DATE AS Week, {REVENUE} FROM {JOINED} GROUP BY 1"
    ),
    "the top 7 by sum": (
        f"SELECT order_id, {REVENUE} FROM {JOINED} GROUP BY 1 ORDER BY 2 DESC LIMIT 7"
    ),
    "by region, for those shown": (
        f"SELECT upper(region), {REVENUE} FROM {JOINED} WHERE region <> 'East' GROUP BY 1"
        " ORDER BY 1"
    ),
    "median of freight": (
        f"SELECT carrier, round(median(freight), 3) AS Median FROM {ORDERS}"
        " WHERE status = 'paid' GROUP BY 1"
    ),
    "count of different order_id": (
        f"SELECT product, {REVENUE}, count(DISTINCT order_id) AS Orders, sum(quantity)"
        f" FROM {JOINED} WHERE quantity >= 3 GROUP BY 1"
    ),
    "by quantity": f"SELECT quantity, {REVENUE} FROM {JOINED} GROUP BY 1",
    "where quarter(placed) = 2": (
        f"SELECT count(*) AS Count, {REVENUE}, round(avg(price), 2) AS Average"
        f" FROM {JOINED} WHERE month(placed) > 3"
    ),
    "and their total": (
        f"SELECT coalesce(region, 'Total'), {REVENUE} FROM {JOINED}"
        " WHERE region <> 'East' GROUP BY ROLLUP (region) ORDER BY region"
    ),
}


@pytest.mark.parametrize(("words", "sql"), CASES.items(), ids=list(CASES))
def test_a_query_is_found_and_what_is_saved_holds(tmp_path, words, sql):
    report = saved(tmp_path, "a.md", markdown(table_of(sql)))
    found = account(report, *TABLES, "--save", tmp_path / "checks.yaml")
    assert (found.exit_code, found.statuses) == (0, {"traced"})
    assert words in found.words[0]
    assert account(report, "--checks", tmp_path / "checks.yaml").statuses == {"holds"}


@pytest.fixture(scope="module")
def frame():
    return duckdb.sql(f"SELECT *, price * quantity AS revenue FROM {JOINED}").df()


LAYOUTS = {
    "margins": lambda rows: rows.pivot_table("revenue", "region", "carrier", "sum", margins=True),
    "means": lambda rows: rows.pivot_table("price", "region", "status", "mean", margins=True),
    "two levels down": lambda rows: rows.groupby(["region", "product"])[
        ["revenue", "quantity"]
    ].sum(),
    "two levels across": lambda rows: rows.pivot_table(
        ["revenue", "quantity"], "product", "region", "sum"
    ),
    "transposed": lambda rows: rows.groupby("region")[["revenue", "quantity"]].sum().T,
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_a_layout_of_pandas(tmp_path, frame, layout, suffix):
    table, path = LAYOUTS[layout](frame), tmp_path / f"a{suffix}"
    write = pd.DataFrame.to_csv if suffix == ".csv" else pd.DataFrame.to_excel
    write(table, path)
    found = account(path, *TABLES)
    assert (found.exit_code, len(found.having("traced"))) == (0, table.size)
    table.iloc[1, 1] += 300
    write(table, path)
    found = account(path, *TABLES)
    assert (len(found.having("wrong")), len(found.having("traced"))) == (1, table.size - 1)


def test_a_heading_scales_its_figures(tmp_path):
    sales = 'round(sum(price * quantity) / 1000, 2) AS "Sales ($000)"'
    sql = f"SELECT product, {sales} FROM {JOINED} GROUP BY 1"
    assert account(saved(tmp_path, "a.md", markdown(table_of(sql))), *TABLES).exit_code == 0


def test_a_query_that_gives_all_beats_one_that_gives_most(tmp_path):
    rows = [
        f"{key},{'void' if (key, i) == ('e', 3) else 'ok'},{(i + ord(key)) ** 3}.17"
        for key in "abcde"
        for i in range(9)
    ]
    table = saved(tmp_path, "t.csv", "\n".join(["k,status,x", *rows]))
    sql = f"SELECT k, round(sum(x), 2) FROM '{table}' WHERE status = 'ok' GROUP BY 1"
    found = account(saved(tmp_path, "a.md", markdown(table_of(sql))), "--table", table)
    assert (found.exit_code, found.words) == (0, ["sum of x in t, by k, where status = 'ok'"])


def test_a_fan_out_by_the_repeating_tables_key_gets_each_row_once(tmp_path):
    sql = f"SELECT category, round(sum(freight), 2) AS Freight FROM {JOINED} GROUP BY 1 ORDER BY 1"
    found = account(saved(tmp_path, "a.md", markdown(table_of(sql))), *TABLES)
    once = f"(SELECT DISTINCT category, order_id, freight FROM {JOINED})"
    right = table_of(sql.replace(JOINED, once))[1:]
    assert found.reply["mistakes"] == 1
    for figure, (_, freight) in zip(found.reply["figures"], right, strict=True):
        assert (figure["likely_causes"], float(figure["computed"])) == (["join_fan_out"], freight)


def test_too_few_digits_prove_nothing(tmp_path):
    found = account(saved(tmp_path, "a.md", "Orders: 400\nCarriers: 5\n"), *TABLES)
    assert (found.exit_code, found.statuses) == (2, {"unchecked"})


def test_a_ratio_that_divides_by_zero_gives_no_figure(tmp_path):
    table = saved(tmp_path, "t.csv", "k,a,b\nx,5,0\ny,7,0\nz,9,0\nw,2,3\n")
    report = saved(tmp_path, "a.csv", "k,v\nx,12345.67\ny,76543.21\nz,55512.34\n")
    assert account(report, "--table", table).words == []


def test_tracing_within_too_little_memory_says_so(tmp_path):
    table = saved(tmp_path, "t.csv", "k,x\n" + "a,1.25\nb,2.75\n" * 100_001)
    report = saved(tmp_path, "a.csv", "k,v\na,125001.25\nb,275002.75\n")
    assert account(report, "--table", table).exit_code == 0
    found = account(report, "--table", table, "--max-memory=1MiB")
    assert found.exit_code == 2
    assert "not enough memory" in found.figure("B2")["reason"]


def test_a_table_that_cannot_be_read_refuses_the_report(tmp_path):
    report = saved(tmp_path, "a.csv", "k,v\na,125001.25\nb,275002.75\n")
    result = run(CLIENT, "report", report, "--table", saved(tmp_path, "t.csv", 'k,x\na,"1\n'))
    assert (result.returncode, result.stdout) == (2, b"")
    assert b"t.csv: line 2" in result.stderr
