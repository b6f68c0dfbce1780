"""Reports of random numbers, and of another sample of the table, are not traced.

CHANCE_REPORTS sets how many of each kind there are, and -s prints the figures.
"""

import os
import random
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import duckdb
import pytest

from tests.report.calls import account, markdown, saved

COUNT = int(os.environ.get("CHANCE_REPORTS", "24"))
KEYS = ["region", "channel", "strftime(day, '%b')", "year(day)", "size"]
MEASURES = {
    "Count": ("count(*)", 0),
    "Units": ("sum(quantity)", 0),
    "Revenue": ("sum(price * quantity)", 0),
    "Sales": ("sum(price)", 2),
    "Average price": ("avg(price)", 2),
    "Average units": ("avg(quantity)", 1),
    "Median price": ("median(price)", 2),
    "Customers": ("count(DISTINCT customer_id)", 0),
}
FILTERS = ["true", "true", "status = 'paid'", "status <> 'void'", "year(day) = 2024"]


def table_text(pick):
    def row():
        return [
            pick.choice(["north", "south", "east", "west", "centre"]),
            pick.choice(["web", "shop", "phone"]),
            pick.choices(["paid", "open", "void"], [15, 4, 1])[0],
            pick.choice("SML"),
            f"{pick.randint(2022, 2024)}-{pick.randint(1, 12):02}-{pick.randint(1, 28):02}",
            pick.randint(1, 400),
            pick.randint(1, 9),
            f"{pick.lognormvariate(3, 0.7):.2f}",
        ]

    rows = (",".join(map(str, row())) for _ in range(pick.choice([150, 900, 5000])))
    return "\n".join(["region,channel,status,size,day,customer_id,quantity,price", *rows])


def rows_of(source, key, measures, condition):
    items = ", ".join(MEASURES[name][0] for name in measures)
    sql = f"SELECT {key}, {items} FROM {source} WHERE {condition} GROUP BY 1 ORDER BY 1"
    with duckdb.connect() as database:
        return database.sql(sql).fetchall()


def report_text(rows, measures, change):
    def shown(value, name):
        places = MEASURES[name][1]
        # A float that is a hair off a tie would be rounded as neither rule has it.
        return f"{Decimal(f'{change(float(value), 10**-places):.9f}'):,.{places}f}"

    if len(rows) == 1:
        return markdown(
            [("Measure", "Value"), *zip(measures, map(shown, rows[0][1:], measures), strict=True)]
        )
    return markdown(
        [("Group", *measures), *((key, *map(shown, values, measures)) for key, *values in rows)]
    )


def play(folder, kind, seed):
    """Whether any of the report was given a query."""
    pick = random.Random(seed)
    folder.mkdir()
    table = saved(folder, "t.csv", table_text(pick))
    key = pick.choice([*KEYS, "'all'"])
    measures = pick.sample(list(MEASURES), pick.randint(1, 4))
    source = f"'{table}'"
    if kind == "another sample":
        kept = [
            line
            for i, line in enumerate(table.read_text().splitlines())
            if i == 0 or pick.random() < 0.8
        ]
        source = f"'{saved(folder, 'sample.csv', chr(10).join(kept))}'"
    spread = pick.choice([0.02, 0.2, 0.9]) if kind == "random numbers" else 0
    rows = rows_of(source, key, measures, pick.choice(FILTERS))

    def change(value, unit):
        """A short figure must not come out right by its rounding."""
        step = value * pick.uniform(-spread, spread)
        return value + (step if not spread or abs(step) > 2 * unit else pick.randint(2, 5) * unit)

    text = report_text(rows, measures, change)
    found = account(saved(folder, "a.md", text), "--table", table, "--threads=1")
    assert kind != "the table itself" or not found.having("wrong"), (seed, found.reply)
    if kind == "the table itself":
        return found.exit_code == 0
    return bool(found.having("traced"))


@pytest.mark.parametrize("kind", ["random numbers", "another sample", "the table itself"])
def test_only_a_report_of_the_table_itself_is_traced(tmp_path, kind):
    with ThreadPoolExecutor(2) as pool:
        outcomes = list(pool.map(lambda seed: play(tmp_path / str(seed), kind, seed), range(COUNT)))
    print(f"\n{kind}: {sum(outcomes)} of {COUNT} reports traced")
    if kind == "the table itself":
        # A control. Many of these are a few short numbers, which prove nothing.
        assert sum(outcomes) >= COUNT / 3
    else:
        assert [seed for seed, is_traced in enumerate(outcomes) if is_traced] == []
