"""Values that have only bounds, against mpmath."""

from decimal import ROUND_DOWN, ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from random import Random

import mpmath
import pytest
from mpmath import mpf

from tests.audit.calls import assert_holds, assert_refused, reply
from tests.query.calls import ask, command, csv_of

mpmath.mp.dps = 400
WIDE = Context(prec=400)


def around_means(one, other):
    return mpmath.fdot(one, other) - mpmath.fsum(one) * mpmath.fsum(other) / len(one)


VALUES = {
    "stddev(x)": lambda x, y: mpmath.sqrt(around_means(x, x) / (len(x) - 1)),
    "stddev_pop(x / y)": lambda x, y: mpmath.sqrt(
        around_means(*[[a / b for a, b in zip(x, y, strict=True)]] * 2) / len(x)
    ),
    "corr(y, x)": lambda x, y: (
        around_means(x, y) / mpmath.sqrt(around_means(x, x) * around_means(y, y))
    ),
    "avg(x / y)": lambda x, y: mpmath.fsum(a / b for a, b in zip(x, y, strict=True)) / len(x),
    "exp(avg(ln(x)))": lambda x, y: mpmath.root(mpmath.fprod(x), len(x)),
    "sum(sqrt(y)) - log(max(x))": lambda x, y: (
        mpmath.fsum(map(mpmath.sqrt, y)) - mpmath.log10(max(x))
    ),
    "power(max(x) / min(x), 1 / 7) - 1": lambda x, y: mpmath.root(max(x) / min(x), 7) - 1,
    "max(power(y, -ln(y)))": lambda x, y: max(each ** -mpmath.log(each) for each in y),
}


def case(expression, digits, offset):
    random = Random(f"{expression} {digits}")
    rows = [
        (offset + Decimal(random.randint(1, 9999)) / 100, Decimal(random.randint(101, 999)) / 100)
        for _ in range(9)
    ]
    value = VALUES[expression](
        *([mpf(str(cell)) for cell in column] for column in zip(*rows, strict=True))
    )
    return (
        f"SELECT {expression} FROM t",
        {"t": csv_of("x,y", rows)},
        Decimal(mpmath.nstr(value, 300)),
    )


@pytest.mark.parametrize("offset", [0, 10**15])
@pytest.mark.parametrize("digits", [1, 2, 9, 16, 17, 18, 19, 20, 40, 71, 72, 100])
@pytest.mark.parametrize("expression", VALUES)
def test_claims_just_inside_and_just_outside(server, expression, digits, offset):
    sql, tables, value = case(expression, digits, offset)
    unit = Decimal(1).scaleb(-digits)

    def holds(claim, **options):
        return reply(ask(server, sql, [f"{claim:f}"], tables, **options))["valid"]

    for rule, rounding in ("half_up", ROUND_HALF_UP), ("down", ROUND_DOWN):
        right = value.quantize(unit, rounding, WIDE)
        assert [holds(WIDE.fma(step, unit, right), round=rule) for step in (-1, 0, 1)] == [
            False,
            True,
            False,
        ]
    for share, is_inside in ("0.999", True), ("-0.999", True), ("1.001", False), ("-1.001", False):
        claim = Context(prec=digits + 9).fma(value, Decimal(share) * unit, value)
        assert holds(claim, tolerance=f"1e-{digits}") == is_inside


def test_an_irrational_value_equals_no_decimal(server):
    (wrong,) = reply(ask(server, "SELECT sqrt(2)", [f"{WIDE.sqrt(2):.60f}"]))["discrepancies"]
    assert "rounded" in wrong["likely_causes"]
    assert wrong["computed_decimal"] == "1.414213562373"
    assert wrong.get("computed") is None
    assert wrong.get("difference") is None


def test_bounds_sort_group_and_pair_with_claims(server):
    tables = {"t": "x\n3\n2\n3\n5\n"}
    sql = "SELECT sqrt(x) AS r, count(*) AS n FROM t GROUP BY 1 ORDER BY 1 DESC"
    assert_holds(ask(server, sql, "r,n\n2.24,1\n1.73,2\n1.41,1\n", tables, round="half_up"))
    sql = "SELECT ln(x) FROM t"
    assert_holds(ask(server, sql, "ln\n1.61\n1.10\n0.69\n1.10\n", tables, round="half_up"))
    assert not reply(ask(server, sql, "ln\n1.61\n1.10\n0.69\n0.69\n", tables, round="half_up"))[
        "valid"
    ]


@pytest.mark.parametrize(
    ("sql", "value"),
    [
        ("SELECT ln(2) + ln(3) = ln(6)", "true"),
        ("SELECT exp(ln(2))", 2),
        ("SELECT floor(ln(exp(3)))", 3),
    ],
)
def test_what_bounds_never_decide_is_refused(server, sql, value):
    assert_refused(ask(server, sql, [value]), "undecided", "1152 digits")


def test_a_sum_of_quotients_on_an_edge_is_added_exactly(server):
    tables = {"t": "a,b\n1,3\n1,6\n"}
    assert_holds(ask(server, "SELECT sum(a / b) FROM t", [1], tables, round="half_up"))
    assert_holds(ask(server, "SELECT sum(a / b) - 0.5 FROM t", [0], tables, tolerance="1e-9"))
    (wrong,) = reply(ask(server, "SELECT avg(a / b / 7) FROM t", [9], tables, tolerance="1e-9"))[
        "discrepancies"
    ]
    assert Fraction(wrong["computed"]) == Fraction(1, 28)


def test_an_average_of_many_ratios(tmp_path):
    random = Random(1)
    rows = [(random.randint(1, 10**6), random.randint(10**8, 10**9)) for _ in range(30_000)]
    (tmp_path / "t.csv").write_text(csv_of("a,b", rows))
    mean = mpmath.nstr(mpmath.fsum(mpf(a) / b for a, b in rows) / len(rows), 12, min_fixed=-9)
    question = ["SELECT avg(a / b) FROM t", mean, f"--table={tmp_path / 't.csv'}"]
    assert_holds(command(*question, "--tolerance=1e-9"))
    assert_holds(command(*question, "--round=half-up"))
    assert not reply(command(*question, "--tolerance=1e-15"))["valid"]
    assert "rounded" in reply(command(*question))["discrepancies"][0]["likely_causes"]
