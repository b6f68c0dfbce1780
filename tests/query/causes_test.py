"""Each mistake is really made, in Python, on seeded tables. Run with -s to see the rates."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from fractions import Fraction
from random import Random
from statistics import mean
from typing import NamedTuple

import pytest

from tests.audit.calls import reply
from tests.query.calls import ask, command, csv_of

TABLE_COUNT = int(os.environ.get("CAUSE_TABLES", "40"))
ZONE = "America/Los_Angeles"


class Order(NamedTuple):
    id: int
    region: str
    cents: int
    qty: int
    at: datetime


@dataclass(frozen=True)
class Shop:
    orders: list[Order]
    returns: list[int | None]  # Orders' ids.

    @staticmethod
    def of(random: Random) -> "Shop":
        start = datetime(2025, 2, 25, tzinfo=UTC)
        orders = [
            Order(
                number,
                random.choice("nnnsew"),
                random.randrange(500, 90_000),
                random.randrange(1, 9),
                start + timedelta(minutes=random.randrange(60 * 24 * 9)),
            )
            for number in range(random.randrange(40, 200))
        ]
        return Shop(orders, [None, *(order.id for order in random.choices(orders, k=30))])

    def tables(self) -> dict[str, str]:
        returns = csv_of("order_id,n", [(each, 1) for each in self.returns])
        return {"orders": csv_of(",".join(Order._fields), self.orders), "returns": returns}

    def total(self, times: Callable[[Order], int]) -> int:
        return sum(order.cents * times(order) for order in self.orders)


def in_first_days(order: Order) -> bool:
    return date(2025, 2, 26) <= order.at.date() <= date(2025, 3, 2)


def mean_of_means(shop: Shop) -> Fraction:
    regions = {order.region for order in shop.orders}
    return mean(mean(Fraction(o.cents) for o in shop.orders if o.region == r) for r in regions)


class Mistake(NamedTuple):
    sql: str
    make: Callable[[Shop], Fraction | int]
    details: dict[str, str] = {}  # noqa: RUF012


RETURNED = "EXISTS (SELECT 1 FROM returns r WHERE r.order_id = o.id)"
MISTAKES = {
    "join_fan_out": Mistake(
        f"SELECT sum(cents) FROM orders o WHERE {RETURNED}",
        lambda shop: shop.total(lambda order: shop.returns.count(order.id)),
    ),
    "inner_for_left_join": Mistake(
        "SELECT sum(cents * coalesce(n, 1)) FROM orders LEFT JOIN returns ON order_id = id",
        lambda shop: shop.total(lambda order: shop.returns.count(order.id)),
    ),
    "not_in_with_null": Mistake(
        f"SELECT coalesce(sum(cents), 0) FROM orders o WHERE NOT {RETURNED}", lambda _: 0
    ),
    "integer_division": Mistake(
        "SELECT sum(cents / qty) FROM orders",
        lambda shop: sum(order.cents // order.qty for order in shop.orders),
    ),
    "filter_ignored": Mistake(
        "SELECT sum(cents) FROM orders WHERE qty > 2 AND region = 'n' AND cents < 80000",
        lambda shop: shop.total(lambda order: order.qty > 2 and order.cents < 80000),
        {"ignored_filter": "region = 'n'"},
    ),
    "last_day_missed": Mistake(
        "SELECT sum(cents) FROM orders WHERE date(at AT TIME ZONE 'UTC') "
        "BETWEEN '2025-02-26' AND '2025-03-02'",
        lambda shop: shop.total(
            lambda o: in_first_days(o) and o.at <= datetime(2025, 3, 2, tzinfo=UTC)
        ),
    ),
    "time_zone_ignored": Mistake(
        "SELECT sum(cents) FROM orders WHERE to_char(at, 'YYYY-MM') = '2025-03'",
        lambda shop: shop.total(lambda order: order.at.month == 3),
    ),
    "rows_counted_twice": Mistake(
        "SELECT sum(cents) FROM orders WHERE qty > 2",
        lambda shop: shop.total(lambda order: 2 * (order.qty > 2)),
    ),
    "rounded_before_adding": Mistake(
        "SELECT sum(cents / 7.0) FROM orders",
        lambda shop: sum((2 * order.cents + 7) // 14 for order in shop.orders),
    ),
    "unweighted_mean": Mistake(
        "SELECT sum(cents * qty) / sum(qty) FROM orders",
        lambda shop: mean(Fraction(order.cents) for order in shop.orders),
    ),
    "divided_by_new_value": Mistake(
        "SELECT 100 * (sum(cents) - sum(cents) FILTER (WHERE qty > 2))"
        " / sum(cents) FILTER (WHERE qty > 2) FROM orders",
        lambda shop: Fraction(100 * shop.total(lambda o: o.qty <= 2), shop.total(lambda _: 1)),
    ),
    "average_of_averages": Mistake(
        "SELECT avg(cents) FROM orders", mean_of_means, {"averaged_by": "region"}
    ),
}


def discrepancies(server, shop, sql, value):
    text = f"{float(value):.2f}"
    outcome = ask(server, sql, [text], shop.tables(), round="half_up", time_zone=ZONE)
    return reply(outcome)["discrepancies"]


@pytest.mark.parametrize("cause", MISTAKES)
def test_a_mistake_is_named(server, cause):
    sql, make, details = MISTAKES[cause]
    shops = [Shop.of(Random(seed)) for seed in range(TABLE_COUNT)]
    found = [each for shop in shops for each in discrepancies(server, shop, sql, make(shop))]
    named = [d for d in found if cause in d["likely_causes"] and details.items() <= d.items()]
    print(f"{cause}: named for {len(named)} of {len(found)} wrong claims")
    assert len(found) >= 0.8 * TABLE_COUNT
    assert len(named) >= 0.95 * len(found)


def test_a_cause_is_seldom_offered_by_chance(server):
    offered = total = 0
    for random in map(Random, range(TABLE_COUNT)):
        shop = Shop.of(random)
        for sql, _, _ in MISTAKES.values():
            # Counts are short, and so the likeliest to meet a cause.
            for each in sql, sql.replace("sum(", "count("):
                (first,) = discrepancies(server, shop, each, -1)
                right = Fraction(first["computed"])
                value = right * Fraction(random.randrange(500, 1500), 1000)
                claim = round(value) if right.denominator == 1 else value
                for found in discrepancies(server, shop, each, claim):
                    total += 1
                    offered += not MISTAKES.keys().isdisjoint(found["likely_causes"])
    print(f"a new cause was offered for {offered} of {total} random wrong claims")
    assert offered < 0.01 * total


def test_a_costly_mistake_starves_no_other(tmp_path):
    rows = [(number, "ns"[number % 2], number % 7, number % 1000) for number in range(200_000)]
    (tmp_path / "t.csv").write_text(csv_of("id,region,qty,cents", rows))
    sql = "SELECT sum(cents) FROM t WHERE qty > 2 AND region IN (SELECT region FROM t WHERE id < 9)"
    outcome = command(sql, sum(row[3] for row in rows), f"--table={tmp_path / 't.csv'}")
    (found,) = reply(outcome)["discrepancies"]
    assert (found["likely_causes"], found["ignored_filter"]) == (["filter_ignored"], "qty > 2")


def test_a_cause_is_named_for_the_column_that_it_explains(server):
    tables = {"t": "k,x,y\na,7,2\na,,2\nb,9,4\nb,2,4\n"}
    sql = "SELECT k, avg(x) AS mean, sum(x) / max(y) AS ratio FROM t GROUP BY k"
    outcome = ask(server, sql, "k,mean,ratio\na,3.5,3\nb,5.5,2\n", tables)
    made = {"nulls_as_zero", "integer_division"}
    causes = [made & {*each["likely_causes"]} for each in reply(outcome)["discrepancies"]]
    assert causes == [{"nulls_as_zero"}, {"integer_division"}, {"integer_division"}]


@pytest.mark.parametrize(("term_count", "is_cut"), [(255, False), (256, True)])
def test_the_search_says_when_it_reaches_its_bound(term_count, is_cut):
    # Each term may be left out, and so may all. An inline call's few seconds could end it sooner.
    sql = "SELECT 1 WHERE " + " AND ".join(f"{i} >= 0" for i in range(term_count))
    notes = reply(command(sql, 7))["notes"]
    assert any("reached its bound" in note for note in notes) is is_cut
