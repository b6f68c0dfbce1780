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


def test_labels_with_no_name_are_compared(client: Client) -> None:
    one = pd.DataFrame({"x": [10, 20]}, index=["west", "east"])
    assert client.diff(one, one[::-1]).valid
    assert not client.diff(one, one.set_axis(["east", "west"])).valid
    sql = "SELECT order_id || 'x', count(*) FROM items GROUP BY 1"
    assert client.query(sql, {"items": ITEMS}, claimed=pd.Series({"1x": 2, "2x": 1})).valid


def test_values_with_names_pair_by_them(client: Client) -> None:
    def holds(values) -> bool:
        sql = "SELECT min(id) AS min, max(id) AS max FROM t"
        return client.query(sql, {"t": ORDERS}, values=values).valid

    assert holds(ORDERS["id"].agg(["max", "min"]))
    assert holds({"max": 3, "min": 1})
    assert holds(pl.DataFrame({"max": [3], "min": [1]}))
    assert holds(pd.Series([1, 3]))
    assert not holds(pd.Series({"max": 1, "min": 3}))
    assert not holds(pd.DataFrame([[5, 6]], columns=[1, 3]))
    with pytest.raises(TypeError, match="set"):
        holds({1, 3})


@pytest.mark.parametrize(
    ("sql", "value"),
    [
        ("sum(id)", ORDERS["id"].sum()),
        ("bool_or(id > 2)", (ORDERS["id"] > 2).any()),
        ("max(day)", ORDERS["day"].to_numpy()[2]),
        ("to_char(max(day), 'YYYY-MM')", pd.Period("2025-02")),
        ("3, min(NULL)", pd.Series([3, float("nan")])),
    ],
)
def test_what_pandas_gives_for_one_value(client: Client, sql: str, value: object) -> None:
    assert client.query(f"SELECT {sql} FROM t", {"t": ORDERS}, values=value).valid


def test_a_series_claims_an_aggregate_that_has_no_name(client: Client) -> None:
    items = ITEMS.to_pandas()
    for sizes in items.groupby("order_id").size(), items["order_id"].value_counts():
        assert client.audit(items, group_by="order_id", aggregates="count(*)", claimed=sizes).valid


def test_a_diff_shows_its_summary(client: Client) -> None:
    one = [{"id": i, "<x>": i} for i in range(3)]
    verdict = client.diff(one, [{**row, "<x>": row["id"] + 5} for row in one])
    assert verdict["summary"]["columns"][0]["pattern"] == "offset"
    assert "\n  <x>  3  always 5 more in claimed\n" in str(verdict)
    assert "&lt;x&gt;  3  always 5 more" in verdict._repr_html_()
