"""Every result that SQL allows holds, and no other."""

from decimal import ROUND_HALF_UP, Decimal
from itertools import groupby, permutations, product
from random import Random

import pytest

from tests.audit.calls import assert_holds, assert_refused, reply
from tests.query.calls import ask, csv_of, reasons

GOALS = {"t": "club,goals\nash,4\nelm,7\nash,3\noak,2\n"}
BY_CLUB = "SELECT club, sum(goals) AS total FROM t GROUP BY club"


@pytest.mark.parametrize(
    "claimed",
    [
        "total,CLUB\n7,ash\n7,elm\n2,oak\n",
        "team,sum\noak,2.0\nash,7\nelm,7\n",
        ",team,total\n0,ash,7\n1,elm,7\n2,oak,2\n",
        "Goals by club\n\nclub;total\nash;7\nelm;7\noak;2\n;\n",
    ],
)
def test_columns_pair_by_name_or_position(server, claimed):
    assert_holds(ask(server, BY_CLUB, claimed, GOALS, strict=True))


@pytest.mark.parametrize("claimed", ["total,team\n7,ash\n", "a,b,c\nash,7,1\n", "club\nash\n"])
def test_columns_that_do_not_pair_are_refused(server, claimed):
    assert_refused(ask(server, BY_CLUB, claimed, GOALS), "unknown_column", '"club", "total"')


@pytest.mark.parametrize("rounding", [{}, {"round": "half_up"}, {"round": "down"}])
@pytest.mark.parametrize(
    ("sql", "keys"),
    [
        ("SELECT y, sum(x) AS x FROM t GROUP BY y", []),
        ("SELECT y * 3 / 3 AS y, sum(x) AS x FROM t GROUP BY 1", []),
        ("SELECT y, x FROM t", ["y"]),
    ],
)
def test_a_tolerance_does_not_take_one_whole_key_for_another(server, sql, keys, rounding):
    def found(claimed):
        table = {"t": "y,x\n2024,1000\n2025,3000\n"}
        return reasons(ask(server, sql, claimed, table, keys=keys, tolerance="0.01", **rounding))

    assert found("y,x\n2024,1001\n2025.0,3000\n") == []
    assert found("y,x\n2024,1000\n2025.0000001,3000\n") == ["unexpected_row", "missing_row"]
    assert found("y,x\n2025,1000\n2024,3000\n") == ["value_mismatch"] * 2
    assert found("y,x\n2025,1000\n2024.0000001,3000\n") != []
    assert sorted(found("y,x\n2023,1000\n2025,3000\n")) == ["missing_row", "unexpected_row"]


def test_a_claim_without_a_header_loses_no_row(server):
    assert_holds(ask(server, BY_CLUB, "ash,7\nelm,7\noak,2\n", GOALS))
    outcome = ask(server, BY_CLUB, "fir,9\nash,7\nelm,7\noak,2\n", GOALS)
    assert_refused(outcome, "ambiguous_input", "first line")


def test_a_column_of_numbers_that_is_not_checked_is_refused(server):
    arguments = (BY_CLUB + " HAVING club = 'oak'", "club,total,rank\noak,2,9\n", GOALS)
    assert_refused(ask(server, *arguments), "ambiguous_input", '"rank"')
    assert_holds(ask(server, *arguments, ignore=["rank"]))


@pytest.mark.parametrize(
    ("value", "right", "wrong"),
    [
        ("1234.5", "$1,234.50", "$1,234.51"),
        ("-1234.5", "-€1,235", "€1,235"),
        ("0.12375", "12.4%", "12.40%"),
        ("1265793", "1.3M", "1.2M"),
        ("1265793", "1,266K", "1,265k"),
        ("2500000000", "$3B", "$2B"),
    ],
)
def test_numbers_as_people_write_them(server, value, right, wrong):
    for sql, tables in (f"SELECT {value}", None), ("SELECT x FROM t", {"t": f"x\n{value}\n"}):
        assert_holds(ask(server, sql, [right], tables, round="half_up"))
        assert reasons(ask(server, sql, [wrong], tables, round="half_up")) == ["value_mismatch"]


@pytest.mark.parametrize("text", ["12,5", "1,23,456", "twelve", "0M", "0e9", "--5"])
def test_what_is_no_number_is_refused(server, text):
    assert ask(server, "SELECT 12.5", [text], round="half_up").path == "/question/values/0"


@pytest.mark.parametrize(
    ("cell", "claim", "holds"),
    [
        ("12.50", "12.5", True),
        ("0310", "310", False),
        ("310", "0310", False),
        ("1K", "1k", False),
        ("$5", "$5", True),
        ("2025-04-12", "2025-04-12T00:00:00", True),
        ("2025-04-12 14:00+02:00", "2025-04-12 12:00Z", True),
        ("2025-04-12 14:00+02:00", "2025-04-12 12:00", False),
        ("ash", "Ash", False),
    ],
)
def test_untyped_cells(server, cell, claim, holds):
    outcome = ask(server, "SELECT x FROM t", f"x\n{claim}\n", {"t": f"x\n{cell}\n"})
    assert reply(outcome)["valid"] is holds
    outcome = ask(server, "SELECT x FROM t", f"x\nz\n{claim}\n", {"t": f"x\n{cell}\nz\n"})
    assert reply(outcome)["valid"] is (cell == claim)


def test_an_empty_csv_cell_is_null_or_empty_text(server):
    sql = "SELECT '' AS a, NULL AS b UNION ALL SELECT 'x', 'y'"
    assert_holds(ask(server, sql, "a,b\n,\nx,y\n"))
    assert reasons(ask(server, sql, "a,b\nx,y\n")) == ["missing_row"]
    rows = [{"a": None, "b": None}, {"a": "x", "b": "y"}]
    assert not reply(ask(server, sql, {"claimed_rows": rows}))["valid"]


def test_only_a_total_row_may_be_called_total(server):
    sql, table = "SELECT y, sum(x) AS x FROM t GROUP BY ROLLUP (y)", [{"y": 1, "x": 1}, {"x": 2}]
    for claimed in "y,x\n1,1\n,2\nTotal,3\n", "y,x\n,3\n1,1\n,2\n":
        assert_holds(ask(server, sql, claimed, {"t": table}, strict=True))
    assert not reply(ask(server, sql, "y,x\n1,1\nTotal,2\n,3\n", {"t": table}))["valid"]


def test_a_wrong_cell_is_found_by_its_key(server):
    tables = {"t": "id,name,x\n1,a,5\n2,b,6\n3,c,7\n"}
    claimed = "id,name,x\n3,c,7\n2,B,6\n1,a,4\n"
    assert reasons(ask(server, "SELECT * FROM t", claimed, tables)) == [
        "unexpected_row",
        "value_mismatch",
        "missing_row",
    ]
    found = reply(ask(server, "SELECT * FROM t", claimed, tables, keys=["id"]))["discrepancies"]
    assert [
        [d[k] for k in ("claimed_row", "key", "column", "claimed", "computed")] for d in found
    ] == [
        [2, ["2"], "name", "B", "b"],
        [3, ["1"], "x", "4", "5"],
    ]


def test_one_row_out_of_place_is_one_discrepancy(server):
    sql = "SELECT x FROM generate_series(1, 6) x ORDER BY x"
    (found,) = reply(ask(server, sql, "x\n6\n1\n2\n3\n4\n5\n"))["discrepancies"]
    assert (found["reason"], found["claimed_row"]) == ("order_mismatch", 1)


@pytest.mark.parametrize(
    "inner",
    [
        f"{BY_CLUB} ORDER BY total DESC LIMIT 1",
        "SELECT * FROM (SELECT *, row_number() OVER (ORDER BY total DESC) AS n"
        f" FROM ({BY_CLUB}) a) b"
        " WHERE n = 1",
    ],
)
def test_a_deeper_choice_is_never_called_wrong(server, inner):
    sql = f"SELECT club FROM ({inner}) c"
    assert_holds(ask(server, sql, ["ash"], GOALS))
    assert_refused(ask(server, sql, ["elm"], GOALS), "open_choice", "line 1")
    # Where the tied rows look alike, or lie further down, there is one right result.
    assert reasons(ask(server, sql.replace("club", "total", 1), [8], GOALS)) == ["value_mismatch"]
    assert reasons(ask(server, sql.replace("DESC", ""), ["elm"], GOALS)) == ["value_mismatch"]


def is_allowed(rows, claimed, start, count, is_ordered):
    """By trying every order of the tied rows, and every pairing with the claim."""

    def fits(claim, row):
        return all(c == x.quantize(c, ROUND_HALF_UP) for c, x in zip(claim, row[1:], strict=True))

    ties = [list(tie) for _, tie in groupby(sorted(rows), lambda row: row[0])]
    for orders in product(*map(permutations, ties)):
        kept = [row for order in orders for row in order][start : start + count]
        pairings = [kept] if is_ordered else permutations(kept)
        if len(kept) == len(claimed) and any(all(map(fits, claimed, each)) for each in pairings):
            return True
    return False


def test_rounding_ties_and_limits_against_trying_everything(server):
    numbers = [Decimal(text) for text in ("2.6", "2.96", "3", "3.04", "3.4", "3.5")]
    verdicts = []
    for random in map(Random, range(2500)):
        rows = [(random.randrange(3), *random.choices(numbers, k=2)) for _ in range(5)]
        start, count, is_ordered = (
            random.randrange(3),
            random.randrange(1, 6),
            random.random() < 0.5,
        )
        picks = sorted(rows, key=lambda row: row[0] + 1.6 * random.random())[start : start + count]
        claimed = [
            [x.quantize(Decimal(random.choice(["1", "0.1"])), ROUND_HALF_UP) for x in row[1:]]
            for row in (picks if is_ordered else random.sample(picks, len(picks)))
        ]
        if random.random() < 0.3:
            claimed[0][0] = Decimal(random.choice(["3", "3.0"]))
        columns = random.choice(["x, y", "x + 0 AS x, y + 0 AS y"])
        outcome = ask(
            server,
            f"SELECT {columns} FROM t ORDER BY k OFFSET {start} LIMIT {count}",
            csv_of("x,y", claimed),
            {"t": csv_of("k,x,y", rows)},
            round="half_up",
            any_order=not is_ordered,
        )
        verdicts.append(is_allowed(rows, claimed, start, count, is_ordered))
        assert reply(outcome)["valid"] is verdicts[-1], (rows, claimed, start, count, is_ordered)
    assert 0.2 < sum(verdicts) / len(verdicts) < 0.9


@pytest.mark.parametrize("value", ["2025-01-02", "7"])
def test_a_label_that_the_query_puts_among_values_is_claimed_as_text(server, value):
    question = "SELECT id, coalesce(x, 'N/A') AS x FROM t"
    tables = {"t": f"id,x\n1,{value}\n2,\n"}
    assert_holds(ask(server, question, f"id,x\n1,{value}\n2,N/A\n", tables))
    assert reasons(ask(server, question, tables["t"], tables))
