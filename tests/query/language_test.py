"""What SQL means here, and what is refused. tests/postgres/queries.py covers the rest."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.audit.calls import assert_holds, assert_invalid, assert_refused, reply
from tests.query.calls import ask, command
from tests.query.functions import CASES

TABLES = {
    "t": "id,k,x,Unit Price\n1,a,10,1.5\n2,a,9,\n3,b,0,2\n4,,7,2\n",
    "u": [{"id": 1, "y": 2.5}, {"id": 1, "y": None}, {"id": 5, "flag": True}],
}


@pytest.mark.parametrize(("expression", "_", "value"), CASES)
def test_function(server, expression, _, value):
    assert_holds(ask(server, f"SELECT {expression}", [value]))
    assert not reply(ask(server, f"SELECT {expression}", [None if value != "null" else 1]))["valid"]


@pytest.mark.parametrize(
    ("sql", "claim"),
    [
        ('SELECT sum("unit price") FROM public.T', [5.5]),
        ("SELECT max(x), min(k) FROM t", [10, "a"]),
        ("SELECT max(x::text) FROM t", [9]),
        ("SELECT id FROM t WHERE x <> 0 AND 90 / x = 10", [2]),
        ("SELECT id, k FROM t WHERE id = 1 GROUP BY id", [1, "a"]),
        ("SELECT count(*), count(y), sum(y) FROM t JOIN u USING (id)", [2, 1, 2.5]),
        ("SELECT max(id) FROM t NATURAL FULL JOIN u", [5]),
        ("SELECT count(*) FROM u WHERE flag", [1]),
        ("SELECT count(*), sum(x) FROM t WHERE false GROUP BY ROLLUP (k)", [0, None]),
        ("SELECT DISTINCT ON (k) k, id FROM t ORDER BY k, x", "k,id\na,2\nb,3\n,4\n"),
        ("SELECT k AS x FROM t ORDER BY x DESC NULLS LAST LIMIT 1", ["b"]),
        ("SELECT count(*) AS x FROM t GROUP BY x ORDER BY 1 DESC LIMIT 1", [1]),
        ("WITH t AS (SELECT max(x) AS x FROM t) SELECT x + 1 FROM t", [11]),
        ("SELECT sum(x) OVER w FROM t WINDOW w AS (ORDER BY id) ORDER BY id DESC LIMIT 1", [26]),
        ("SELECT sum(x) / sum(sum(x)) OVER () FROM t GROUP BY k ORDER BY k LIMIT 1", ["19/26"]),
        ("SELECT 1 UNION SELECT '1'", [1]),
        ("SELECT count(*) FROM u LEFT JOIN (SELECT 9 AS c, x FROM t) v ON c > x", [6]),
        (
            "SELECT count(*) FROM (SELECT 9 c, x FROM t UNION ALL SELECT x, 8 FROM t) v WHERE c>x",
            [4],
        ),
        ("select /* a /* nested */ comment */ 1 -- and another\n;", [1]),
    ],
)
def test_meaning(server, sql, claim):
    assert_holds(ask(server, sql, claim, TABLES))


@pytest.mark.parametrize(
    ("sql", "claim"),
    [
        ("SELECT count(*) FROM t WHERE shipped + 30 < due", [0]),
        ("SELECT count(*) FROM t WHERE shipped + 30 < DATE '2025-06-01'", [0]),
        ("SELECT count(*) FROM t WHERE due + (shipped - shipped) > due", [0]),
        ("SELECT count(*) FROM t WHERE shipped + 30 < id", [0]),
        ("SELECT max(coalesce(shipped + 1, due)) FROM t", ["2025-02-01"]),
        ("SELECT max(CASE id WHEN 1 THEN '9' WHEN 2 THEN '10' ELSE shipped + 1 END) FROM t", [10]),
    ],
)
def test_a_column_with_no_cells_adds_as_any_type(server, sql, claim):
    assert_holds(ask(server, sql, claim, {"t": "id,shipped,due\n1,,2025-01-01\n2,,2025-02-01\n"}))


@pytest.mark.parametrize("step", ["1", "INTERVAL '1 day'"])
def test_a_branch_that_is_never_taken_still_tells_the_type(server, step):
    sql = f"SELECT coalesce(CASE WHEN 1 = 2 THEN due END + {step}, DATE '2025-03-01') FROM t"
    assert_holds(ask(server, sql, ["2025-03-01"], {"t": "due\n2025-01-01\n"}))


def test_a_refusal_names_its_place_once(server):
    sql = "SELECT count(*) FROM t WHERE x + 1 > DATE '2025-01-01'"
    assert str(ask(server, sql, [0], TABLES)).count("line 1, column") == 1


def test_the_clock_is_the_one_given(server):
    sql = "SELECT current_date - 1, now() + INTERVAL '1 hour'"
    claim = ["2025-02-28", "2025-03-01T09:30:00Z"]
    assert_holds(ask(server, sql, claim, now="2025-03-01 00:30", time_zone="America/Los_Angeles"))
    assert_refused(ask(server, sql, claim), "missing_field", "line 1, column 8", "now")


@pytest.mark.parametrize(
    ("sql", "cause", "named"),
    [
        ("SELECT\n  random()", "unsupported_sql", "line 2, column 3, `random()`"),
        ("SELECT array_agg(x) FROM t", "unsupported_sql", "array_agg"),
        ("SELECT sqrt(-x) FROM t", "undefined_result", "line 2"),
        ("SELECT x::money FROM t", "unsupported_sql", "money"),
        ("SELECT sum(x) OVER (ORDER BY id GROUPS 1 PRECEDING) FROM t", "unsupported_sql", "GROUPS"),
        ("SELECT (SELECT sum(t.x)) FROM t", "unsupported_sql", "outer query"),
        ("SELECT 1; SELECT 2", "syntax_error", "one SELECT"),
        ("UPDATE t SET x = 1", "syntax_error", "SELECT"),
        ("SELECT 1 FROM t WHERE sum(x) > 1", "syntax_error", "aggregate"),
        ("SELECT x FROM t ORDER BY 2", "syntax_error", "position"),
        ("SELECT 1 FROM 'v.csv'", "unknown_table", "v.csv"),
        ("SELECT 1 FROM v", "unknown_table", '"t", "u"'),
        ("SELECT t.x FROM t AS v", "unknown_table", '"t"'),
        ("SELECT flags FROM u", "unknown_column", '"flag"'),
        ("SELECT id FROM t, u", "ambiguous_input", '"u.id"'),
        ("SELECT sum(1 / x) FROM t", "undefined_result", "line 4"),
        ("SELECT 1 / sum(x) FROM t GROUP BY k", "undefined_result", 'the group "b"'),
        ("SELECT (SELECT x FROM t)", "undefined_result", "more than one row"),
        ("SELECT x FROM t GROUP BY k", "undefined_result", '"x"'),
        ("SELECT sum(k) FROM t", "non_numeric_value", "line 2"),
    ],
)
def test_refusal(server, sql, cause, named):
    assert_refused(ask(server, sql, [1], TABLES), cause, named)


def test_numbers_in_two_spellings_need_a_cast(server):
    tables = {"a": "k\n1\n", "b": "k\n1.0\n"}
    for sql, claims in [
        ("SELECT count(*) FROM a JOIN b USING (k)", [[0], [1]]),
        ("SELECT k FROM a INTERSECT SELECT k FROM b", [[1]]),
    ]:
        for claim in claims:
            assert_refused(ask(server, sql, claim, tables), "ambiguous_input", "CAST(k AS numeric)")
    assert_holds(ask(server, "SELECT count(*) FROM a JOIN b ON a.k::numeric = b.k", [1], tables))


@pytest.mark.parametrize("zero", ["0", "0.0", "0.00"])
def test_a_zero_with_a_sign_is_another_spelling(server, zero):
    tables = {"t": f"a,b\n{zero},-{zero}\n-{zero},-{zero}\n"}
    for sql in ["SELECT count(*) + 1 FROM t WHERE a <> b", "SELECT count(DISTINCT a) FROM t"]:
        assert_refused(ask(server, sql, [2], tables), "ambiguous_input", "AS numeric)")
    assert_holds(ask(server, "SELECT count(DISTINCT a::numeric) FROM t", [1], tables))


def test_moments_meet_in_any_spelling(server):
    tables = {"a": "k\n2025-01-01\n", "b": "k\n2025-01-01 00:00:00\n"}
    assert_holds(ask(server, "SELECT count(*) FROM a JOIN b USING (k)", [1], tables))


@pytest.mark.parametrize(
    ("sql", "value"),
    [
        ("SELECT x FROM t ORDER BY k DESC LIMIT 1", "2.5"),
        ("SELECT x FROM t GROUP BY k HAVING count(*) > 1", "0.1"),
        ("SELECT (SELECT x FROM t WHERE k = 1 ORDER BY k LIMIT 1) + 1", "1.1"),
        ("SELECT max((SELECT count(*) FROM t b WHERE b.x < a.x)) FROM t a", "2"),
        ("SELECT sum(x) FROM (SELECT DISTINCT ON (k) x FROM t ORDER BY k) d", "2.6"),
        ("SELECT sum(y + x) FROM (SELECT x, row_number() OVER (ORDER BY k) y FROM t) w", "8.7"),
    ],
)
@pytest.mark.parametrize("kind", [pa.float32(), pa.float64()], ids=str)
def test_floats_pass_through_ties_and_correlations(tmp_path, sql, value, kind):
    table = pa.table({"k": [1, 1, 2], "x": pa.array([0.1, 0.1, 2.5], kind)})
    pq.write_table(table, tmp_path / "t.parquet")
    assert_holds(command(sql, value, f"--table={tmp_path / 't.parquet'}"))


@pytest.mark.parametrize(
    "expression",
    [
        "to_date('2025-03-04 10:05:00', 'yyyy-MM-dd HH:mm:ss')",
        "to_date('2025-123-04', 'YYYY-MM-DD')",
        "to_char(DATE '2025-03-04', 'Dd Mon YYYY')",
        "substring('1,234,567' FROM '(\\d+,?)+')",
        "'maybe'::boolean",
    ],
)
def test_what_postgresql_reads_otherwise_is_refused(server, expression):
    assert_invalid(ask(server, f"SELECT {expression}", ["1"]))


def test_a_pattern_has_one_rule_for_letters(server):
    names = {"t": "name\nÉcole\nÉlève\nécrit\n"}
    sql = "SELECT count(*) FROM t WHERE name ~* '^é\\w+$'"
    assert [reply(ask(server, sql, [count], names))["valid"] for count in (1, 2, 3)] == [
        True,
        False,
        True,
    ]


def test_a_truncated_column_of_dates_is_of_instants(server):
    sql = "SELECT date_trunc('month', day) AT TIME ZONE 'America/New_York' FROM t"
    assert_holds(ask(server, sql, ["2025-02-28 19:00:00"], {"t": "day\n2025-03-04\n"}))


def test_each_table_has_its_own_reading_options(server):
    tables = [
        {"name": "de", "csv": "id;x\n1;1.200,5\n2;k.A.\n", "null_tokens": ["k.A."]}
        | {"decimal_comma": True, "thousands": True},
        {"name": "us", "csv": "id,x\n1,1.200\n2,3.5\n"},
    ]
    sql = "SELECT sum(de.x + us.x) FROM de JOIN us USING (id)"
    assert_holds(ask(server, sql, {"tables": tables}, values=["1201.7"]))
