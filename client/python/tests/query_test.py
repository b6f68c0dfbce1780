"""The installed client's streamed queries."""

from datetime import date
from decimal import Decimal
from fractions import Fraction

import pandas as pd
import polars as pl
import pytest
from tablecheck import Client, Refusal

ORDERS = pd.DataFrame(
    {
        "id": [1, 2, 3],
        "day": pd.to_datetime(["2025-01-31", "2025-02-01", "2025-02-28"]),
        "total": [0.1, 0.2, None],
    }
)
ITEMS = pl.DataFrame({"order_id": [1, 1, 2]})


def test_a_join_of_frames_that_repeats_rows(client: Client) -> None:
    sql = "SELECT sum(total) FROM orders JOIN items ON order_id = id"
    verdict = client.query(sql, {"orders": ORDERS, "items": ITEMS}, values=[Decimal("0.4")])
    assert verdict.valid
    assert verdict.reply["warnings"] == ["join_fan_out"]


def test_values_of_any_type(client: Client) -> None:
    sql = "SELECT max(day), sum(total) / 7, min(NULL), count(*) > 2, 'West' FROM orders"
    values = [date(2025, 2, 28), Fraction(3, 70), None, True, "West"]
    assert client.query(sql, {"orders": ORDERS}, values=values).valid
    values[0] = date(2025, 2, 27)
    assert not client.query(sql, {"orders": ORDERS}, values=values).valid


def test_files_as_one_table_and_a_frame_as_the_claim(client: Client, tmp_path) -> None:
    paths = [tmp_path / "a.parquet", tmp_path / "b.parquet"]
    ORDERS[:1].to_parquet(paths[0])
    ORDERS[1:].to_parquet(paths[1])
    sql = "SELECT extract(month FROM day) AS month, count(*) AS n FROM orders GROUP BY 1"
    claimed = pd.DataFrame({"month": [2, 1], "n": [2, 1]})
    assert client.query(sql, {"orders": paths}, claimed=claimed).valid


def test_diff(client: Client) -> None:
    assert client.diff(ORDERS, ORDERS[::-1]).valid
    (found,) = client.diff(ORDERS, ORDERS[:2], keys=["id"]).reply["discrepancies"]
    assert found["reason"] == "missing_row"


def test_a_refusal(client: Client) -> None:
    with pytest.raises(Refusal, match="totl") as raised:
        client.query("SELECT sum(totl) FROM orders", {"orders": ORDERS}, values=[1])
    assert raised.value.cause == "unknown_column"
