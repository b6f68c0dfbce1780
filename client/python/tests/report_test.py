"""The installed client's reports."""

from pathlib import Path

import pandas as pd
import pytest
from tablecheck import Client, Refusal

BOARD = Path("docs/examples/board")
TABLES = {"orders": BOARD / "orders.csv", "lines": BOARD / "lines.csv"}


def test_a_workbook(client: Client) -> None:
    broken = client.report(BOARD / "board.xlsx", TABLES)
    assert (broken.valid, broken["mistakes"]) == (False, 3)
    assert client.report(str(BOARD / "mended.xlsx"), TABLES)


def test_text_with_checks_and_views(client: Client) -> None:
    verdict = client.report(
        "We made <b>2</b> sales, for $31.",
        {"t": pd.DataFrame({"x": [10, 20, 0]})},
        views={"sales": "SELECT * FROM t WHERE x > 0"},
        checks=[{"quote": "$31", "sql": "SELECT sum(x) FROM sales"}],
    )
    assert [(each["text"], each["status"]) for each in verdict["figures"]] == [
        ("2", "unchecked"),
        ("$31", "wrong"),
    ]
    shown = verdict._repr_html_()
    assert shown.startswith("<iframe") and "<b>" not in shown


def test_a_missing_file_is_not_taken_for_text(client: Client) -> None:
    with pytest.raises((Refusal, OSError), match="absent"):
        client.report("absent.xlsx", TABLES)
