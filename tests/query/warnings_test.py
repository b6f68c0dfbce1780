"""The traps in a query itself. Each warning is given only where the data springs its trap."""

import pytest

from tests.audit.calls import assert_refused, reply
from tests.query.calls import ask

TABLES = {
    "orders": "id,total,state\n1,40,paid\n2,15,paid\n3,15,open\n",
    "items": "order_id,kind,price\n1,food,3\n1,food,4\n2,food,5\n,drink,6\n",
}
JOINED = "FROM orders o JOIN items i ON i.order_id = o.id"
LEFT = "SELECT count(*) FROM orders o LEFT JOIN items i ON i.order_id = o.id"


@pytest.mark.parametrize(
    ("sql", "warning"),
    [
        (f"SELECT sum(total) {JOINED}", "join_fan_out"),
        (f"SELECT avg(total * 2) {JOINED}", "join_fan_out"),
        (f"WITH j AS (SELECT o.* {JOINED}) SELECT sum(total) FROM j", "join_fan_out"),
        (f"SELECT sum(price) {JOINED}", None),
        (f"SELECT sum(price * total) {JOINED}", None),
        (f"SELECT max(total) {JOINED}", None),
        (f"SELECT sum(total) {JOINED} WHERE price > 3", None),
        (f"SELECT sum(total) {JOINED} GROUP BY price ORDER BY price LIMIT 1", None),
        (
            "SELECT count(*) FROM orders WHERE id NOT IN (SELECT order_id FROM items)",
            "not_in_with_null",
        ),
        ("SELECT count(*) FROM items WHERE order_id NOT IN (SELECT id FROM orders)", None),
        ("SELECT count(*) FROM orders WHERE id IN (SELECT order_id FROM items)", None),
        (f"{LEFT} WHERE kind = 'food'", "left_join_filtered"),
        (f"{LEFT} WHERE price + 1 BETWEEN 1 AND 9", "left_join_filtered"),
        (f"{LEFT} WHERE kind = 'food' AND state = 'paid'", None),
        (f"{LEFT} WHERE kind = 'food' OR kind IS NULL", None),
        (f"{LEFT} WHERE coalesce(price, 0) < 4", None),
        (f"{LEFT} AND kind = 'food'", None),
        ("SELECT id FROM orders ORDER BY total LIMIT 1", "tie_at_limit"),
        ("SELECT id FROM orders ORDER BY total DESC LIMIT 1", None),
        ("SELECT total FROM orders ORDER BY total LIMIT 1", None),
        ("SELECT count(*) FILTER (WHERE state = 'refunded') FROM orders", "filter_matches_nothing"),
        (f"{LEFT.replace('count(*)', 'sum(coalesce(price, 0))')}", None),
        ("SELECT order_id FROM items ORDER BY order_id DESC LIMIT 1", "null_ranks_first"),
        ("SELECT order_id FROM items ORDER BY order_id DESC NULLS FIRST LIMIT 1", None),
        ("SELECT order_id FROM items ORDER BY order_id LIMIT 1", None),
        ("SELECT sum(price + order_id) FROM items", "null_in_sum"),
        ("SELECT sum(price + order_id) FROM items WHERE kind = 'food'", None),
        ("SELECT sum(price + coalesce(order_id, 0)) FROM items", None),
        ("SELECT 70", "no_table_read"),
        ("SELECT count(*) FROM orders WHERE id NOT IN (5, NULL)", "not_in_with_null"),
        ("SELECT count(nullif(state, '')) FROM orders", None),
        ("SELECT sum(d) FROM (SELECT id - lag(id) OVER (ORDER BY id) AS d FROM orders) s", None),
        (f"SELECT avg(total) {JOINED} GROUP BY id ORDER BY id LIMIT 1", None),
        ("SELECT count(*) FROM orders WHERE state LIKE 'P%' OR id = 3", "near_match"),
        ("SELECT count(*) FROM orders WHERE state LIKE 'p%'", None),
    ],
)
def test_warning(server, sql, warning):
    assert reply(ask(server, sql, [0], TABLES))["warnings"] == ([warning] if warning else [])
    if warning:
        assert_refused(ask(server, sql, [0], TABLES, strict=True), "doubtful_verdict", warning)
