"""How close a claim must be: tolerance and places, beside the model."""

import itertools
import random
from fractions import Fraction

import pyarrow as pa
import pytest

from tests.audit import model, tables
from tests.audit.calls import (
    assert_holds,
    assert_invalid,
    assert_refused,
    claims,
    command,
    flags,
    grouped,
    inline,
    reply,
    stream,
)
from tests.support.programs import CLIENT, run

HALF_UP = {"round": "half_up"}
NEAR = {"tolerance": "1e-9"}


def audit(server, cell: str | None, claimed: str, **options):
    return inline(server, claims(f"sum(x) = {claimed}", **options), rows=[{"x": cell}])


@pytest.mark.parametrize(
    ("cell", "options", "right", "wrong"),
    [
        ("200", {"tolerance": "0.01"}, ["198", "202", "403/2"], ["197.99", "202.0000000000000001"]),
        ("-200", {"tolerance": "0.01"}, ["-198", "-202"], ["-202.01", "200", "null"]),
        ("0", {"tolerance": "0.01"}, ["0.01", "-0.01", "0"], ["0.0101", "null"]),
        ("1e-30", {"tolerance": "0.01"}, ["1.01e-30"], ["0", "0.001"]),
        (None, {"tolerance": "0.5"}, ["null"], ["0"]),
        ("1.5", {"tolerance": "0"}, ["1.50"], ["1.5000000000000000000001"]),
        ("1.005", HALF_UP | NEAR, ["1.00", "1.01", "1.0050000001"], ["1.02", "0.99", "1.004"]),
        ("1.006", HALF_UP | NEAR, ["1.01"], ["1.00"]),
        ("3", {"round": "down"} | NEAR, ["2.99", "3.00", "2"], ["3.01", "2.98"]),
        ("250.401", HALF_UP | {"places": 2}, ["250.4", "250.400", "250.401"], ["250", "250.402"]),
        ("250.44", HALF_UP | {"places": 2}, ["250.44", "2.5044e2"], ["250.4", "2.5e2"]),
        ("250.4", HALF_UP | {"places": 0}, ["250", "250.00", "1252/5"], ["250.3", "250/1"]),
        ("1.005", HALF_UP | NEAR | {"places": 2}, ["1", "1.01", "1.005"], ["1.0050000001", "1.02"]),
    ],
)
def test_on_and_past_the_edge(server, cell, options, right, wrong):
    texts = [text for text in right + wrong if reply(audit(server, cell, text, **options))["valid"]]
    assert texts == right


@pytest.mark.parametrize("rounding", [None, "half_up", "half_even", "down"])
@pytest.mark.parametrize("tolerance", [None, "0", "1e-9", "0.005", "0.25", "0.5"])
def test_every_combination_agrees_with_the_model(server, rounding, tolerance):
    # Each tolerance puts an end of some cell's range exactly on a tie or a whole step.
    cells = ["0", "1", "-1", "2", "-2", "10", "1.005", "-2.5", "0.004", "99.995", "1.2"]
    for cell, places in itertools.product(cells, [None, 0, 2] if rounding else [None]):
        options = {"round": rounding, "tolerance": tolerance, "places": places}
        reach = Fraction(tolerance or 0) * (abs(Fraction(cell)) or 1)
        ends = [Fraction(cell) - reach, Fraction(cell), Fraction(cell) + reach]
        texts = [
            model.written(end + Fraction(step, 10**digits), digits)
            for end, digits, step in itertools.product(ends, [0, 1, 2, 3, 12], [-1, 0, 1])
        ]
        texts += [f"{end.numerator}/{end.denominator}" for end in ends]
        question = claims(*(f"sum(x) = {text}" for text in texts), max_discrepancies=64)
        question |= {name: value for name, value in options.items() if value is not None}
        result = reply(inline(server, question, rows=[{"x": cell}]))
        assert model.verdict_of(result) == model.audit(question, [{"x": cell}]), question


@pytest.mark.parametrize("tolerance", ["1", "1.5", "-1e-9", "1%", "NaN", ""])
def test_a_tolerance_is_from_zero_to_below_one(server, tolerance):
    assert_invalid(audit(server, "1", "1", tolerance=tolerance), "tolerance")


def test_places_need_a_rounding(server):
    assert_invalid(audit(server, "1", "1", places=2), "round")
    assert_invalid(command(claims("sum(x) = 1", places=2), "-", stdin=b"x\n1\n"), "--round")


@pytest.mark.parametrize("places", [-(2**31), 2**31 - 1])
def test_absurd_places(server, places):
    assert_invalid(audit(server, "1", "1", places=places, **HALF_UP), "places")


@pytest.mark.parametrize("text", ["0e9", "0E1", "-0e3", "0.0e5"])
def test_a_claim_with_no_significant_digit(server, text):
    assert_refused(audit(server, "0.4", text, **HALF_UP), "invalid_claimed_value", text)
    question = grouped("k", "sum(x) AS x", **HALF_UP)
    outcome = stream(server, question, b"k,x\na,0.4\n", claimed=f"k,x\na,{text}\n".encode())
    assert_refused(outcome, "invalid_claimed_value", text)


@pytest.mark.parametrize("text", ["0", "0.00", "-0.0", "0E-8"])
def test_zero_is_still_a_claim(server, text):
    assert_holds(audit(server, "1e-10", text, **HALF_UP))


def test_places_restore_the_zeros_that_a_float_drops(server):
    question = grouped("k", "sum(x) AS x", **HALF_UP)
    claimed = tables.to_arrow_stream(pa.table({"k": ["a", "b"], "x": [250.4, 41.0]}))
    files = {"table": b"k,x\na,250.401\nb,41.3\n", "claimed": claimed, "claimed_layout": "arrow"}
    assert_holds(stream(server, question, **files))
    result = reply(stream(server, question | {"places": 2}, **files))
    assert [found["group_key"] for found in result["discrepancies"]] == [["b"]]


@pytest.mark.parametrize("listed", [0, 1, 100])
@pytest.mark.parametrize("seed", range(3))
def test_float_sums_hold_under_the_tolerance_that_the_reply_names(server, seed, listed):
    rng = random.Random(seed)
    rows = [{"k": rng.randrange(21), "x": rng.randrange(10**5) / 100} for _ in range(5000)]
    totals = dict.fromkeys(range(21), 0.0)
    for row in rows:
        totals[row["k"]] += row["x"]
    question = grouped("k", "sum(x) AS x", max_discrepancies=listed)

    def outcome(**options):
        claimed = tables.to_csv([{"k": key, "x": total} for key, total in totals.items()])
        return reply(stream(server, question | options, tables.to_csv(rows), claimed=claimed))

    result = outcome()
    assert result["discrepancy_count"] > 10
    assert Fraction(result["sufficient_tolerance"]) <= Fraction("1e-9")
    assert_holds(outcome(tolerance=result["sufficient_tolerance"]))
    assert outcome(**NEAR).get("sufficient_tolerance") is None

    totals[20] += 1
    assert outcome().get("sufficient_tolerance") is None
    assert outcome(**NEAR)["discrepancy_count"] == 1
    del totals[20]
    assert outcome().get("sufficient_tolerance") is None


@pytest.mark.parametrize("aggregate", ["sum(x) AS x", "sum(x) + 0 AS x"])
def test_a_tolerance_does_not_reach_a_neighbouring_id(server, aggregate):
    table, claimed = b"id,x\n9000000001,5\n", b"id,x\n9000000002,5\n"
    result = reply(stream(server, grouped("id", aggregate, **NEAR), table, claimed=claimed))
    reasons = {found["reason"] for found in result["discrepancies"]}
    assert reasons == {"missing_group", "unexpected_group"}


def test_a_float_that_should_have_cancelled_to_zero(server):
    question = claims(f"sum(x) = {0.1 + 0.2 - 0.3}")
    rows = [{"x": "0.1"}, {"x": "0.2"}, {"x": "-0.3"}]
    tolerance = reply(inline(server, question, rows=rows))["sufficient_tolerance"]
    assert_holds(inline(server, question | {"tolerance": tolerance}, rows=rows))


def report(question) -> str:
    return run(CLIENT, "audit", "-", *flags(question), stdin=b"x\n0.1\n0.2\n").stdout.decode()


def test_the_report_offers_a_tolerance_for_float_errors_alone():
    assert "--tolerance 1e-9" in report(claims(f"sum(x) = {0.1 + 0.2}"))
    assert "--tolerance 1e" not in report(claims(f"sum(x) = {0.1 + 0.2}", "count(*) = 3"))


def test_the_report_says_which_options_were_in_force():
    text = report(claims("sum(x) = 0.3", places=7, **HALF_UP, **NEAR))
    assert all(word in text for word in ("1e-9", "half-up", "7"))
