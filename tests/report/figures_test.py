"""Which numbers of a report are figures, and where they stand."""

import pytest
import xlsxwriter

from tests.report.calls import account, refusal, saved


@pytest.mark.parametrize(
    ("text", "figures"),
    [
        ("Sales rose 12.4% to $1.2M in 2024.", ["12.4%", "$1.2M"]),
        ("It cost €3.5bn, or $40m, or USD 12.", ["€3.5bn", "$40m", "USD 12"]),
        ("From 1 January 2012 to 2015-12-31, March 3, 2020 at 14:30, and 12/31/2024.", []),
        ("Q1 of FY24, COVID-19, H2O, v1.2.3, the 3rd, the 1990s, 2023–24, Table 2 [1].", []),
        ("We had 2015 orders in 2015, and 2024 sales rose.", ["2015"]),
        ("It fell to −7.1 °C, from -3, and 10-20% of 55.9mm.", ["−7.1", "-3", "10", "20%", "55.9"]),
        (
            "More than half, a third of them, one in eight.",
            ["More than half", "a third", "one in eight"],
        ),
        ("It doubled in the first half, in three regions.", ["doubled", "three"]),
        (
            "about 4,400, at least 5, ~30, 100+ and <2%",
            ["about 4,400", "at least 5", "~30", "100+", "<2%"],
        ),
        ("1. First is 7\n2. Then **1,204** and `36`", ["7", "1,204", "36"]),
        ("[See 5](https://x.test/2/3) ~~99~~ ![6](a.png) <!-- 8 -->", ["5"]),
        ("```sql\nSELECT 1 LIMIT 5\n```\n```\ntotal 42\n```", ["42"]),
        ("<div style='top: 4px'>17 sold</div>", ["17"]),
        (
            "# Top 5 of 12\n\n| Rank | Year | n |\n|-|-|-|\n| 1 | 2020 | 8 |\n| 2 | 2021 | 9 |",
            ["12", "8", "9"],
        ),
        (
            "| Item | Note | n |\n|-|-|-|\n| a | up $1,200 | 8 |\n| b | flat | 9 |",
            ["$1,200", "8", "9"],
        ),
    ],
)
def test_the_figures_of_a_text(tmp_path, text, figures):
    found = account(saved(tmp_path, "a.md", text)).reply["figures"]
    assert [figure["text"] for figure in found] == figures


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_figure_has_its_line_and_character(tmp_path, line_end):
    lines = [
        "> é **7** &amp; [8](http://x.test/9) 9",
        "> and \\*10",
        "",
        "Then 3.",
        "| k | v |",
        "|---|--:|",
        "| é1 | *11* |",
    ]
    found = account(saved(tmp_path, "a.md", "\ufeff" + line_end.join(lines))).reply["figures"]
    assert [figure["text"] for figure in found] == ["7", "8", "9", "10", "3", "11"]
    for figure in found:
        assert lines[figure["row"] - 1][figure["column"] - 1 :].startswith(figure["text"])
    assert found[2]["column"] == len(lines[0])


@pytest.mark.parametrize(
    ("value", "number_format", "shown"),
    [
        (26306.4, '"$"#,##0', "$26,306"),
        (2.675, "0.00", "2.68"),
        (0.1234, "0.0%", "12.3%"),
        (-1234.5, "#,##0.00_);[Red](#,##0.00)", "(1,234.50)"),
        (-12.5, "0.0;[Red]0.0", "-12.5"),
        (1234567, '0.0,,"M"', "1.2M"),
        (1234567, '[>=1000000]0.00,,"M";0,"K"', "1.23M"),
        (45678, '[>=1000000]0.00,,"M";0,"K"', "46K"),
        (1234.5, "[$€-407]#,##0.00", "€1,234.50"),
        (1234.5, '_("$"* #,##0_)', "$1,235"),
        (12345.678, "0.00E+00", "1.23E+4"),
        (1 / 3, "General", "0.3333333333"),
        (1.5, "0.0#", "1.5"),
    ],
)
def test_a_format_says_what_is_shown(tmp_path, value, number_format, shown):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet("My sheet")
        sheet.write("B2", "Amount")
        sheet.write("C2", value, book.add_format({"num_format": number_format}))
    (figure,) = account(tmp_path / "a.xlsx").reply["figures"]
    assert (figure["text"], figure["sheet"], figure["place"]) == (
        shown,
        "My sheet",
        "'My sheet'!C2",
    )


def test_what_is_hidden_is_no_figure_but_still_adds_up(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        for row, cells in enumerate(
            [("k", "v"), ("a", 120), ("b", 245), ("c", 35), ("Total", 400)]
        ):
            sheet.write_row(row, 0, cells)
        sheet.set_row(2, options={"hidden": True})
        book.add_worksheet("Old").hide()
    found = account(tmp_path / "a.xlsx")
    assert (found.exit_code, found.having("consistent")) == (0, ["120", "35", "400"])
    assert found.reply["notes"] == ['The hidden sheet "Old" was not read.']


def test_an_error_is_a_figure_that_nothing_can_pass(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        book.add_worksheet().write_formula("B1", "=1/0", value="#DIV/0!")
    assert account(tmp_path / "a.xlsx").having("unchecked") == ["#DIV/0!"]


def test_a_formula_with_no_value_is_refused(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        book.add_worksheet().write_formula("B1", "=1+2")
    assert "Sheet1!B1: a formula has no stored value" in refusal(tmp_path / "a.xlsx")


def test_decimal_commas_are_read_or_asked_about(tmp_path):
    clear = saved(tmp_path, "a.csv", "k;v\na;1.200,5\nb;2.300\nSumme;3.500,5\n")
    assert account(clear).exit_code == 0
    unclear = saved(tmp_path, "b.csv", "k;v\na;1.200\nb;900\nSumme;2.100\n")
    assert "--decimal-comma" in refusal(unclear)
    assert account(unclear, "--decimal-comma").exit_code == 0


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("a.md", "x" * (2**20 + 1), "at most 1048576 bytes"),
        ("a.md", "7 " * 20_001, "at most 20000 figures"),
        ("a.csv", "a,b\n" * 50_001, "at most 100000 cells"),
        ("a.md", ">" * 100 + " 7", "may nest 32 deep"),
        ("a.md", "|a" * 2000 + "\n" + "|-" * 2000 + "\n" + "x\n" * 2000, "1048576 cells"),
        ("a.csv", 'a,"b\n1,2\n', "line 1: a quote is not closed"),
        ("a.json", "[]", "a report is a workbook, CSV, Markdown or plain text"),
    ],
    ids=lambda value: value[:20],
)
def test_a_report_past_a_limit_or_broken_is_refused(tmp_path, name, text, words):
    assert words in refusal(saved(tmp_path, name, text))


def test_a_report_at_the_limits_is_read(tmp_path):
    text = ("7 " * 20_000).ljust(2**20, "x")
    assert len(account(saved(tmp_path, "a.md", text)).reply["figures"]) == 20_000


def test_a_report_with_no_figures_does_not_pass(tmp_path):
    assert account(saved(tmp_path, "a.md", "All is well.")).exit_code == 2
