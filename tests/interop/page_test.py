"""A report's page, in headless Chromium."""

import json
import subprocess

import pytest

from tests.report.calls import BOARD, TABLES, account, checked, saved
from tests.support.programs import TIMEOUT_SECONDS


@pytest.fixture(scope="module")
def browse():
    python = subprocess.check_output(["bazel/env", "browser"], text=True).strip() + "/bin/python"
    chromium = subprocess.check_output(["bazel/get-chromium"], text=True).strip()

    def seen_in(page):
        command = [python, "-I", "tests/interop/browse.py", chromium, page]
        seen = json.loads(subprocess.check_output(command, timeout=TIMEOUT_SECONDS))
        assert (seen["requests"], seen["errors"], seen["dialogs"]) == ([page.as_uri()], [], [])
        return seen

    return seen_in


def test_a_workbook_by_mouse_keyboard_and_in_print(browse, tmp_path):
    figures = account(BOARD / "board.xlsx", *TABLES, "--html", tmp_path / "a.html").reply["figures"]
    seen = browse(tmp_path / "a.html")
    assert [mark["text"] for mark in seen["marks"]] == [figure["text"] for figure in figures]
    kinds = [(figure["status"], "carried_from" in figure) for figure in figures]
    for look in ("colour", "sign"):
        looks = [mark[look] for mark in seen["marks"]]
        assert len(set(kinds)) == len(set(looks)) == len(set(zip(kinds, looks, strict=True))) == 3
    places = {key: detail.split()[0] for key, detail in seen["details"].items()}
    assert places == {
        "click": "Detail!D11",
        "Enter": "Revenue!E6",
        "ArrowDown": "Revenue!E7",
        "ArrowLeft": "Revenue!D7",
        "ArrowUp": "Revenue!D6",
        "ArrowRight": "Revenue!E6",
        "n": "Revenue!H6",
    }
    for words in ("$12,564", "$11,665", "11664.5", "sum(price * quantity)"):
        assert words in seen["details"]["Enter"]
    assert "Detail!D7" in seen["details"]["click"]
    assert "its sum leaves out Detail!D6" in seen["printed"]
    assert "Choose a figure" not in seen["printed"]


def test_markup_in_a_report_stays_text(browse, tmp_path):
    markup = """<img src=x onerror="alert('a')"></script><b>"'&amp;"""
    text = f"`{markup}` came to 7.\n\n| `{markup}` | v |\n|-|-|\n| `{markup}` | 8 |\n"
    sql = "SELECT count(*) FROM t WHERE k <> '" + markup.replace("'", "''") + "'"
    checked(tmp_path, "", [{"quote": "to 7", "sql": sql, "name": markup}], {"t": "k\na\n"})
    report = saved(tmp_path, "<i>.md", text)
    account(report, "--checks", tmp_path / "checks.yaml", "--html", tmp_path / "a.html")
    seen = browse(tmp_path / "a.html")
    assert seen["text"].count(markup) == 4
    assert markup in seen["details"]["Enter"]
    assert not {"img", "i"} & set(seen["tags"])
