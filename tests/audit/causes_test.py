"""Makes each mistake for real and expects it to be named; then counts causes named by chance.

Run with -s to see the measured rates. CAUSE_TABLES sets how many tables they are measured on.
"""

import ctypes
import math
import os
import random
from collections.abc import Callable, Iterator
from decimal import Decimal
from fractions import Fraction

import pytest

from tests.audit import tables
from tests.audit.calls import claims, grouped, inline, reply, stream
from tests.audit.model import compute, holds, written
from tests.audit.tables import Row
from tests.model import checks
from tests.support.server import Server
from tests.support.tools import Json

WHERE = "status = 'paid'"
NUMERIC = ["sum(amount)", "avg(amount)", "min(amount)", "max(amount)"]
COUNTS = ["count(*)", "count(amount)", "count(DISTINCT customer)"]
TABLE_COUNT = int(os.environ.get("CAUSE_TABLES", "40"))
TABLE_SIZES = [30, 100, 300, 1000, 5000]

# From a generator, the whole table and its paid rows: aggregates, each with the mistaken value.
type Mistake = Callable[[random.Random, list[Row], list[Row]], Iterator[tuple[str, str]]]


def paid(rows: list[Row]) -> list[Row]:
    return [row for row in rows if row["status"] == "paid"]


def present(rows: list[Row], column: str) -> list:
    return [row[column] for row in rows if row[column] is not None]


def report(aggregate: str, rows: list[Row]) -> tuple[str, str]:
    """The aggregate as a report would print it."""
    value = compute(aggregate, rows)
    return aggregate, "null" if value is None else written(value, 0 if "count" in aggregate else 2)


def rounded(rng, table, rows):
    for rounding in ("half_up", "half_even"):
        yield "avg(amount)", written(compute("avg(amount)", rows), rng.randrange(5), rounding)
        yield "sum(amount)", written(compute("sum(amount)", rows), rng.randrange(2), rounding)


def truncated(rng, table, rows):
    items = present(rows, "items")
    yield "avg(items)", str(sum(items) // len(items))
    yield "avg(amount)", written(compute("avg(amount)", rows), 2, "down")


def float_error(rng, table, rows):
    amounts = [float(amount) for amount in present(rows, "amount")]
    rng.shuffle(amounts)
    double = single = 0.0
    for amount in amounts:  # The built-in sum would compensate for the error.
        double += amount
        single = ctypes.c_float(single + ctypes.c_float(amount).value).value
    for total in (double, math.fsum(amounts)):
        yield "sum(amount)", repr(total)
        yield "sum(amount)", f"{total:.17g}"
    yield "avg(amount)", repr(double / len(amounts))
    yield "sum(amount)", f"{single:.6f}"
    yield "max(amount)", repr(ctypes.c_float(max(amounts)).value)


def nulls_as_zero(rng, table, rows):
    filled = [row | {name: row[name] or 0 for name in ("amount", "items")} for row in rows]
    for aggregate in ("avg(amount)", "avg(items)", "min(items)"):
        yield report(aggregate, filled)


def nulls_counted(rng, table, rows):
    yield "count(amount)", str(len([row["amount"] for row in rows]))
    yield "count(DISTINCT customer)", str(len({row["customer"] for row in rows}))


def distinct_confused(rng, table, rows):
    for column in ("customer", "items"):
        yield f"count(DISTINCT {column})", str(len(present(rows, column)))


def filter_ignored(rng, table, rows):
    for aggregate in NUMERIC + COUNTS:
        yield report(aggregate, table)


def first_rows_only(rng, table, rows):
    for aggregate in NUMERIC + COUNTS:
        size = rng.choice([5, 10, 20, 50, 100])
        for preview in (paid(table[:size]), rows[:size]):
            _, text = report(aggregate, preview)
            # A count under 20 is too often right by chance, unless it is the preview's own size.
            if aggregate in NUMERIC or int(text) >= min(20, size):
                yield aggregate, text
    size = rng.randrange(20, len(table))
    aggregate, text = report("sum(amount)", paid(table[:size]))
    # A size that no preview has is tried only for a claim with digits enough to rule out chance.
    if abs(Fraction(text)) >= size:
        yield aggregate, text


def integer_overflow(rng, table, rows):
    for column, word in [
        ("bytes", ctypes.c_int32),
        ("bytes", ctypes.c_uint32),
        ("nanos", ctypes.c_int64),
    ]:
        total = word(0)
        for value in present(rows, column):
            total.value += value
        yield f"sum({column})", str(total.value)
        yield f"avg({column})", written(Fraction(total.value, len(rows)), 2)


def power_of_ten(rng, table, rows):
    for aggregate in NUMERIC:
        factor = rng.choice([Decimal(100), Decimal(1000), Decimal("0.1")])
        yield report(aggregate, [{"amount": amount * factor} for amount in present(rows, "amount")])


def sign_flipped(rng, table, rows):
    for aggregate in ("sum(amount)", "avg(amount)"):
        yield report(aggregate, [{"amount": -amount} for amount in present(rows, "amount")])


def other_function(rng, table, rows):
    for asked in [*NUMERIC, "count(amount)"]:
        used = rng.choice([other for other in [*NUMERIC, "count(amount)"] if other != asked])
        yield asked, report(used, rows)[1]


MISTAKES: list[Mistake] = [
    rounded,
    truncated,
    float_error,
    nulls_as_zero,
    nulls_counted,
    distinct_confused,
    filter_ignored,
    first_rows_only,
    integer_overflow,
    power_of_ten,
    sign_flipped,
    other_function,
]


def assert_details_reproduce(found: Json, table: list[Row]) -> None:
    if "first_rows" in found:
        value = compute(found["aggregate"], paid(table[: found["first_rows"]]))
        assert holds(found["claimed"], value, "half_up") or holds(
            found["claimed"], value, "half_even"
        )
    if "power_of_ten" in found:
        value = Fraction(found["computed"]) * Fraction(10) ** found["power_of_ten"]
        assert holds(found["claimed"], value, "half_up") or holds(
            found["claimed"], value, "half_even"
        )
    if "other_function" in found:
        value = compute(found["other_function"], paid(table))
        assert holds(found["claimed"], value, "half_up") or holds(
            found["claimed"], value, "half_even"
        )


@pytest.mark.parametrize("mistake", MISTAKES, ids=lambda mistake: mistake.__name__)
def test_a_mistake_is_named_every_time(server: Server, mistake: Mistake) -> None:
    cause, named = mistake.__name__, 0
    # Otherwise a mistake too small to show in two places would count as a wrong claim.
    options = {} if mistake in (rounded, float_error) else {"round": "half_up"}
    for seed in range(50):
        rng = random.Random(f"{cause} {seed}")
        table = [
            row | {"bytes": rng.randrange(2**31), "nanos": rng.randrange(2**62)}
            for row in tables.orders(rng, rng.randint(40, 400))
        ]
        texts = [" = ".join(claim) for claim in mistake(rng, table, paid(table))]
        question = claims(*texts, where=WHERE, **options)
        result = reply(inline(server, question, csv=tables.to_csv(table).decode()))
        for found in result["discrepancies"]:
            assert cause in found["likely_causes"], f"seed {seed}: {found}"
            detail = cause.removesuffix("_only")
            assert (detail in found) == (mistake in (first_rows_only, power_of_ten, other_function))
            assert_details_reproduce(found, table)
            named += 1
    print(f"{cause}: named for all {named} wrong claims")
    assert named >= 50


@pytest.mark.parametrize("seed", range(20))
def test_mistakes_in_a_grouped_report(server: Server, seed: int) -> None:
    table = tables.orders(random.Random(seed), 300)
    question = grouped("region", "sum(amount) AS total", where=WHERE)

    def causes(rows: list[Row]) -> list[list[str]]:
        claimed = [
            {"region": region, "total": report("sum(amount)", members)[1]}
            for (region,), members in checks.groups(rows, ["region"], "first_seen")
        ]
        result = reply(
            inline(server, question, csv=tables.to_csv(table).decode(), claimed_rows=claimed)
        )
        return [found["likely_causes"] for found in result["discrepancies"]]

    assert causes([row for row in paid(table) if row["region"]]) == [["null_group_dropped"]]
    assert causes([row for row in paid(table) if row["region"] != "EMEA"]) == [[]]
    assert {"filter_ignored" in listed for listed in causes(table)} == {True}


def test_zero_for_a_sum_of_nothing(server: Server) -> None:
    result = reply(inline(server, claims("sum(x) = 0"), rows=[{"x": None}]))
    assert "nulls_as_zero" in result["discrepancies"][0]["likely_causes"]


@pytest.mark.parametrize("size", [1000, 65_535, 100_000, 1_048_575])
def test_a_long_preview(server: Server, size: int) -> None:
    values = random.Random(size).choices(range(1000), k=size + 20_000)
    question = claims(f"sum(x) = {sum(values[:size])}", f"count(*) = {size}")
    result = reply(stream(server, question, "\n".join(map(str, ["x", *values])).encode()))
    assert [found["first_rows"] for found in result["discrepancies"]] == [size, size]


@pytest.mark.parametrize("aggregate", ["count(*)", "count(x)", "count(DISTINCT x)"])
def test_a_count_that_is_merely_low_is_no_preview(server: Server, aggregate: str) -> None:
    question = claims(*(f"{aggregate} = {size}" for size in (7, 137, 1000, 4321, 19_999)))
    result = reply(stream(server, question, "\n".join(map(str, ["x", *range(20_000)])).encode()))
    sizes = [found.get("first_rows") for found in result["discrepancies"]]
    assert sizes == [None, None, 1000, None, None]


def test_one_rounded_digit_is_no_sign_of_another_unit(server: Server) -> None:
    question = claims("sum(x) = 1", "sum(x) = 6", "sum(y) = 1", "sum(y) = 1.2")
    result = reply(inline(server, question, rows=[{"x": 600, "y": 1234}]))
    assert [found.get("power_of_ten") for found in result["discrepancies"]] == [None, -2, None, -3]


def test_a_preview_of_the_rows_that_a_filter_keeps(server: Server) -> None:
    question = claims("count(*) = 1000", "count(*) = 10", "count(*) = 7", where="x = 0")
    result = reply(stream(server, question, b"x\n" + b"1\n0\n1\n" * 20_000))
    # The first 20 rows have 7 that match, but so small a count could be anything.
    assert [found.get("first_rows") for found in result["discrepancies"]] == [2999, 29, None]


def test_an_average_needs_three_digits_to_be_a_previews(server: Server) -> None:
    question = claims("avg(x) = 2.0", "avg(x) = 2.00", "avg(x) = 2/1")
    result = reply(inline(server, question, rows=[{"x": x} for x in range(300)]))
    assert [found.get("first_rows") for found in result["discrepancies"]] == [None, 5, 5]


@pytest.mark.parametrize(("cell", "size"), [(99, None), (100, 137)])
def test_an_odd_size_needs_a_claim_a_hundred_times_as_large(
    server: Server, cell: int, size: int | None
) -> None:
    result = reply(inline(server, claims(f"sum(x) = {137 * cell}"), rows=[{"x": cell}] * 300))
    assert result["discrepancies"][0].get("first_rows") == size


def test_a_long_table_does_not_make_every_average_a_float_error(server: Server) -> None:
    rng = random.Random(0)
    values = rng.choices(range(1000), k=200_000)
    mean = sum(values) / len(values)
    texts = [f"avg(x) = {mean + rng.uniform(1, 20):.4f}" for _ in range(20)]
    result = reply(stream(server, claims(*texts), "\n".join(map(str, ["x", *values])).encode()))
    assert ["float_error" in found["likely_causes"] for found in result["discrepancies"]] == [
        False
    ] * 20


def random_wrong_claim(rng: random.Random, right: Fraction, places: int, spread: str) -> str | None:
    """None if the draw has under four digits, or is the right value rounded."""
    units = round(right * 10**places)
    if spread == "same length":
        length = len(str(abs(units)))
        drawn = rng.randrange(10 ** (length - 1), 10**length)
    else:
        drawn = units + rng.randint(-abs(units) // 10, abs(units) // 10)
    text = written(Fraction(drawn, 10**places), places)
    return None if abs(drawn) < 1000 or holds(text, right, "half_up") else text


@pytest.mark.parametrize("spread", ["same length", "within a tenth"])
def test_a_random_wrong_claim_seldom_gets_a_cause(server: Server, spread: str) -> None:
    wrong = explained = 0
    for seed in range(TABLE_COUNT):
        rng = random.Random(seed)
        table = tables.orders(rng, rng.choice(TABLE_SIZES))
        right = {text: compute(text, paid(table)) for text in [*NUMERIC, *COUNTS, "avg(items)"]}
        texts = []
        while len(texts) < 64:
            aggregate = rng.choice(list(right))
            places = 0 if "count" in aggregate else rng.randint(1, 5) if "avg" in aggregate else 2
            if text := random_wrong_claim(rng, right[aggregate], places, spread):
                texts.append(f"{aggregate} = {text}")
        question = claims(*texts, where=WHERE, max_discrepancies=64)
        result = reply(inline(server, question, csv=tables.to_csv(table).decode()))
        assert result["discrepancy_count"] == 64
        wrong += 64
        explained += sum(bool(found["likely_causes"]) for found in result["discrepancies"])
    print(f"{spread}: a cause for {explained} of {wrong} wrong claims, {explained / wrong:.2%}")
    assert explained / wrong < 0.01


def low_count(rng: random.Random, rows: list[Row]) -> tuple[str, str]:
    aggregate = rng.choice(COUNTS)
    right = int(compute(aggregate, rows))
    return aggregate, str(rng.randrange(right // 2, right))


def short_claim(rng: random.Random, rows: list[Row]) -> tuple[str, str]:
    """Two or three digits, within a half of the right value and not a rounding of it."""
    aggregate, places = rng.choice([("avg(items)", 0), ("avg(items)", 1), ("avg(amount)", 0)])
    right = compute(aggregate, rows)
    text = written(right * Fraction(rng.uniform(0.5, 1.5)), places)
    is_wrong = abs(Fraction(text) - right) >= Fraction(1, 10**places)
    return (aggregate, text) if is_wrong else short_claim(rng, rows)


@pytest.mark.parametrize(("draw", "limit"), [(low_count, 0.05), (short_claim, 0.07)])
def test_a_wrong_count_or_short_claim_seldom_gets_a_cause(
    server: Server, draw: Callable[[random.Random, list[Row]], tuple[str, str]], limit: float
) -> None:
    causes = []
    for seed in range(TABLE_COUNT):
        rng = random.Random(seed)
        table = tables.orders(rng, rng.choice(TABLE_SIZES))
        rows = paid(table)
        texts = [" = ".join(draw(rng, rows)) for _ in range(64)]
        question = claims(*texts, where=WHERE, max_discrepancies=64)
        result = reply(inline(server, question, csv=tables.to_csv(table).decode()))
        assert result["discrepancy_count"] == 64
        causes += [found["likely_causes"] for found in result["discrepancies"]]
    explained = sum(map(bool, causes))
    previews = sum("first_rows_only" in listed for listed in causes)
    print(
        f"{draw.__name__}: a cause for {explained} of {len(causes)} wrong claims, "
        f"{explained / len(causes):.2%}; first_rows_only for {previews}"
    )
    assert explained / len(causes) < limit
