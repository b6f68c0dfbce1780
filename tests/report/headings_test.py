"""Digits that a query gives do not pass under words that say something else."""

import duckdb
import pytest
import xlsxwriter

from tests.report.calls import BOARD, account, markdown, saved

ORDERS = BOARD / "orders.csv"
TABLE = f"--table={ORDERS}"


def freight(key, *columns):
    """Rows of the sums under each condition, the largest first."""
    sums = ", ".join(f"sum(freight::DECIMAL(9, 2)) FILTER ({each})" for each in columns or ["true"])
    return duckdb.sql(f"SELECT {key}, {sums} FROM '{ORDERS}' GROUP BY 1 ORDER BY 2 DESC").fetchall()


def with_total(rows, label="Total"):
    return [*rows, (label, *map(sum, list(zip(*rows, strict=True))[1:]))]


def traced(folder, headings, rows, title=""):
    return account(saved(folder, "a.md", f"{title}\n\n" + markdown([headings, *rows])), TABLE)


PAID, REFUNDED = "status = 'paid'", "status = 'refunded'"
FIRST, SECOND = "quarter(placed) = 1", "quarter(placed) = 2"


@pytest.mark.parametrize(
    ("headings", "columns"),
    [
        (("Paid", "Refunded"), (PAID, REFUNDED)),
        (("Q1 2025", "Q2 2025"), (FIRST, SECOND)),
        (("January freight", "March freight"), ("month(placed) = 1", "month(placed) = 3")),
    ],
)
def test_swapped_columns(tmp_path, headings, columns):
    assert traced(tmp_path, ("Region", *headings), freight("region", *columns)).exit_code == 0
    found = traced(tmp_path, ("Region", *headings), freight("region", *columns[::-1]))
    assert found.statuses == {"unchecked"}
    assert "its heading says" in found.reply["figures"][0]["reason"]


def test_another_aggregate_than_the_heading_names(tmp_path):
    assert traced(tmp_path, ("Region", "Freight"), freight("region")).exit_code == 0
    assert traced(tmp_path, ("Region", "Average"), freight("region")).statuses == {"unchecked"}


def test_a_grand_total_that_lacks_a_group(tmp_path):
    rows = with_total(freight("region")[1:], "Grand total")
    assert not traced(tmp_path, ("Region", "Freight"), rows).having("traced")
    assert traced(tmp_path, ("Region", "Freight"), rows, "# Without the largest").exit_code == 0


def test_a_top_that_skips_a_row(tmp_path):
    rows, headings = freight("monthname(placed)"), ("Month", "Freight")
    assert traced(tmp_path, headings, rows[:4], "# Top 4").exit_code == 0
    assert not traced(tmp_path, headings, rows[:2] + rows[3:5], "# Top 4").having("traced")


def test_a_dash_for_a_group_that_has_rows(tmp_path):
    (name, _), *rows = freight("region")
    assert traced(tmp_path, ("Region", "Freight"), [*rows, (name, "-")]).exit_code == 2


@pytest.mark.parametrize(("label", "code"), [("Other", 0), ("Atlantis", 2)])
def test_only_a_remainder_follows_from_the_total(tmp_path, label, code):
    *rows, (_, last) = freight("region")
    found = traced(tmp_path, ("Region", "Freight"), with_total([*rows, (label, last)]))
    assert found.exit_code == code


def test_a_year_that_lacks_a_month(tmp_path):
    months = freight("region", *(f"month(placed) = {n}" for n in range(1, 5)))
    headings = ("Region", "Jan", "Feb", "Mar", "Apr", "FY2025")
    assert traced(tmp_path, headings, [(*row, sum(row[1:])) for row in months]).exit_code == 0
    assert traced(tmp_path, headings, [(*row, sum(row[1:4])) for row in months]).exit_code == 2


def test_a_change_runs_forward_in_time(tmp_path):
    rows = [("a", 33630, 31040), ("b", 30839, 30071), ("c", 36287, 44010), ("d", 34193, 26357)]
    for sign, status in (1, "consistent"), (-1, "unchecked"):
        lines = [(key, old, new, sign * (new - old)) for key, old, new in rows]
        text = markdown([("Key", 2024, 2025, "Change"), *lines])
        assert account(saved(tmp_path, "a.md", text)).figure(str(sign * -2590))["status"] == status


def test_what_is_added_under_a_total_is_saved_as_no_total(tmp_path):
    rows = [*with_total(freight("region"), "Total freight"), ("Total orders", 400)]
    report = saved(tmp_path, "a.md", markdown([("Region", "Freight"), *rows]))
    assert account(report, TABLE, "--save", tmp_path / "c.yaml").having("unchecked") == ["400"]
    again = account(report, "--checks", tmp_path / "c.yaml")
    assert (again.having("unchecked"), len(again.having("holds"))) == (["400"], 5)


def test_rounding_to_the_nearest_hundred(tmp_path):
    rows = [(key, f"{round(value, -2):,.0f}") for key, value in with_total(freight("region"))]
    checks = saved(
        tmp_path,
        "c.yaml",
        "version: 1\nchecks:\n- quote: Region\n"
        "  sql: SELECT region, sum(freight) FROM orders GROUP BY 1",
    )
    report = saved(tmp_path, "a.md", markdown([("Region", "Freight (nearest hundred)"), *rows]))
    assert account(report, TABLE, "--checks", checks).exit_code == 0


@pytest.mark.parametrize(
    "rows",
    [
        [("Item", "Amount"), ("Labour", 1200), ("Parts", 800), ("Discount", 200), ("Total", 1800)],
        [("Key", "Orders", "Units", "Total"), ("a", 147, 2805, 646708), ("b", 140, 2803, 609106)],
        [("Key", "Sales"), ("a", 147), ("b", 140), ("Total 2025", 287), ("Total 2024", 301)],
    ],
)
def test_a_total_that_is_no_plain_sum_is_not_wrong(tmp_path, rows):
    found = account(saved(tmp_path, "a.md", markdown(rows)))
    assert found.having("unchecked")
    assert not found.having("wrong")


def workbook(folder, title, code, sign=1):
    with xlsxwriter.Workbook(folder / "a.xlsx") as book:
        sheet, style = book.add_worksheet(), book.add_format({"num_format": code})
        sheet.write_row(0, 0, title)
        sheet.write_row(2, 0, ("Region", "Freight"))
        for row, (key, value) in enumerate(freight("region"), 3):
            sheet.write(row, 0, key)
            sheet.write(row, 1, sign * float(value), style)
    return account(folder / "a.xlsx", TABLE)


def test_a_heading_says_the_scale_and_not_the_format(tmp_path):
    assert workbook(tmp_path, ["In thousands"], "0.0000,").exit_code == 0
    assert not workbook(tmp_path, ["In millions"], "0.0000,").having("traced")


@pytest.mark.parametrize(("code", "has_sign"), [("0.00;0.00", False), ("0.00;[Red]0.00", True)])
def test_a_format_may_hide_the_sign(tmp_path, code, has_sign):
    figures = workbook(tmp_path, [], code, sign=-1).reply["figures"]
    assert {figure["text"].startswith("-") for figure in figures} == {has_sign}


@pytest.mark.parametrize(("label", "unchecked"), [("Orders", ["2019"]), ("Year", [])])
def test_a_count_that_looks_like_a_year(tmp_path, label, unchecked):
    assert workbook(tmp_path, [label, 2019], "0.00").having("unchecked") == unchecked
    text = saved(tmp_path, "a.md", f"{label}: 2019")
    assert account(text).having("unchecked") == unchecked
