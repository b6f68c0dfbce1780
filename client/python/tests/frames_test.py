"""What pandas and Polars return from a grouping, as the claim of an audit and of a query."""

from collections.abc import Callable
from typing import Any

import pandas as pd
import polars as pl
import pytest
from tablecheck import Client, Refusal

ORDERS = pd.DataFrame(
    {
        "k": ["a", "b", "a", "a"],
        "x": [1, 2, 4, 7],
        "day": pd.to_datetime(
            ["2024-12-31 10:00", "2025-02-01 00:00", "2025-02-28 23:30", "2025-02-28 01:00"]
        ),
    }
)
TWO_LEVELS = {"x": ["sum", "mean"]}
SUM_AND_MEAN = ["sum(x) AS x_sum", "avg(x) AS x_mean"]


def polars(frame: Any) -> Any:
    return pl.from_pandas(frame)


def categorical(frame: Any) -> Any:
    return frame.astype({"k": "category"})


BY_K: dict[str, tuple[Callable[[Any], Any], list[str]]] = {
    "size": (lambda f: f.groupby("k").size(), ["count(*) AS n"]),
    "size, quoted": (lambda f: f.groupby("k").size(), ['count(*) as "how ""many"""']),
    "size, reset": (lambda f: f.groupby("k").size().reset_index(), ['count(*) AS "0"']),
    "size, flat": (lambda f: f.groupby("k", as_index=False).size(), ["count(*) AS size"]),
    "series": (lambda f: f.groupby("k")["x"].sum(), ["sum(x) AS x"]),
    "two levels": (lambda f: f.groupby("k").agg(TWO_LEVELS), SUM_AND_MEAN),
    "two levels, reset": (lambda f: f.groupby("k").agg(TWO_LEVELS).reset_index(), SUM_AND_MEAN),
    "categorical": (lambda f: categorical(f).groupby("k").size(), ["count(*) AS n"]),
    "value_counts": (lambda f: f["k"].value_counts(), ["count(*) AS count"]),
    "frame value_counts": (lambda f: f.value_counts(["k"]), ["count(*) AS count"]),
    "the key's count": (lambda f: f.groupby("k")["k"].count(), ["count(k) AS n"]),
    "polars len": (lambda f: polars(f).group_by("k").len(), ["count(*) AS len"]),
    "polars lazy": (lambda f: polars(f).lazy().group_by("k").len(), ["count(*) AS len"]),
    "polars value_counts": (lambda f: polars(f)["k"].value_counts(), ["count(*) AS count"]),
}


def assert_judged(client: Client, compute: Any, key: str, aggregates: list[str]) -> None:
    sql = f"SELECT {key}, {', '.join(aggregates)} FROM t GROUP BY 1"
    for source, holds in [(ORDERS, True), (ORDERS[:3], False)]:
        claimed = compute(source)
        audited = client.audit(ORDERS, group_by=key, aggregates=aggregates, claimed=claimed)
        assert audited.valid == holds, audited
        queried = client.query(sql, {"t": ORDERS}, claimed=claimed)
        assert queried.valid == holds, queried


@pytest.mark.parametrize("case", BY_K)
def test_a_grouping(client: Client, case: str) -> None:
    compute, aggregates = BY_K[case]
    assert_judged(client, compute, "k", aggregates)


@pytest.mark.parametrize("kind", ["period", "category", "object"])
@pytest.mark.parametrize(
    ("code", "unit"),
    [("Y", "year"), ("Q", "quarter"), ("M", "month"), ("W", "week"), ("D", "day"), ("h", "hour")],
)
def test_a_period_is_its_start(client: Client, code: str, unit: str, kind: str) -> None:
    def compute(frame: Any) -> Any:
        keys = frame["day"].dt.to_period(code)
        sizes = frame.groupby(keys).size()
        return sizes if kind == "period" else sizes.reset_index(name="n").astype({"day": kind})

    assert_judged(client, compute, f"date_trunc('{unit}', day) AS day", ["count(*) AS n"])


@pytest.mark.parametrize(
    ("code", "key"),
    [
        ("Y", "extract(year FROM day)"),
        ("Q", "to_char(day, 'YYYY\"Q\"Q')"),
        ("M", "to_char(day, 'YYYY-MM')"),
        ("D", "to_char(day, 'YYYY-MM-DD')"),
    ],
)
def test_a_period_is_its_text_too(client: Client, code: str, key: str) -> None:
    def compute(frame: Any) -> Any:
        return frame.groupby(frame["day"].dt.to_period(code)).size()

    assert_judged(client, compute, f"{key} AS day", ["count(*) AS n"])


def test_a_wrong_claim_with_periods(client: Client) -> None:
    months = ORDERS.assign(day=ORDERS["day"].dt.to_period("M"))
    assert client.diff(months, months.astype({"day": str}))
    question: Any = {
        "group_by": "to_char(day, 'YYYY-MM') AS day",
        "aggregates": "count(*) AS n",
        "claimed": months[:3].groupby("day").size(),
    }
    (found,) = client.audit(ORDERS, **question)["discrepancies"]
    assert found["group_key"] == ["2025-02"]
    assert client.audit(iter(ORDERS.to_dict("records")), **question)["discrepancies"] == [found]


def test_a_key_and_its_namesake_are_not_confused(client: Client) -> None:
    claimed = ORDERS.groupby("k").agg({"k": "count", "x": "sum"})
    with pytest.raises(Refusal):
        client.audit(ORDERS, group_by="k", aggregates="sum(x) AS x", claimed=claimed)
    assert client.diff(ORDERS, ORDERS.set_index("k", drop=False))


def test_a_lazy_frame_as_the_table(client: Client) -> None:
    assert client.audit(polars(ORDERS).lazy(), claims="sum(x) = 14")
