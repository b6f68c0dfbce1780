"""Each type comes over exactly, or is refused if it is named."""

import pytest

from tests.audit.calls import assert_holds, assert_refused, reply
from tests.databases.engines import InFile, Postgres, check, query

BIG = "123456789012345678901234567890123456789012.000000000000000000001"
WIDE = "1234567890123456789012345678.0000000001"
UUID = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
LONG = "-14 months 3 days 3000000 hours"
# A type, a value of it, that value as it is claimed, and a neighbour that it is not.
COMMON = [
    ("boolean", "true", "true", "false"),
    ("smallint", "-32768", "-32768", "-32767"),
    ("integer", "2147483647", "2147483647", "2147483646"),
    ("bigint", str(2**63 - 1), str(2**63 - 1), str(2**63)),
    ("numeric(38,10)", f"'{WIDE}'", WIDE, WIDE[:-1]),
    ("real", "1.1", "1.1", "1.100000023841858"),
    ("float8", "0.30000000000000004", "0.30000000000000004", "0.3"),
    ("text", "'007 é '", "007 é ", "007 é"),
    ("varchar(9)", "'010'", "010", "10"),
    ("bytea", "'abc'", "abc", "abé"),
    ("uuid", f"'{UUID.upper()}'", UUID, UUID[:-1]),
    ("json", """'{"a":1.10}'""", '{"a":1.10}', '{"a":1.1}'),
    ("date", "'0001-01-01'", "0001-01-01", "0001-01-02"),
    ("time", "'23:59:59.999999'", "23:59:59.999999", "23:59:59.999998"),
    (
        "timestamp",
        "'9999-12-31 23:59:59.999999'",
        "9999-12-31 23:59:59.999999",
        "9999-12-31 23:59:59",
    ),
    (
        "timestamptz",
        "'1969-12-31 23:59:59.5+05:30'",
        "1969-12-31T18:29:59.5Z",
        "1969-12-31T23:59:59.5Z",
    ),
    ("interval", f"'{LONG} 0.000001 seconds'", f"{LONG} 0.000001 seconds", LONG),
]
POSTGRES = [
    ("numeric", f"'{BIG}'", BIG, BIG[:-1]),
    ("numeric(3,-2)", "12345", "12300", "12345"),
    ("money", "'-92233720368547758.08'", "-92233720368547758.08", "-9223372036854775808"),
    ("oid", "4000000000", "4000000000", "-294967296"),
    ("char(5)", "'ab'", "ab", "a b"),
    ("name", "'ab'", "ab", "a"),
    ('"char"', "'a'", "a", "97"),
    ("jsonb", """'{"a":1.10}'""", '{"a": 1.10}', '{"a": 1.11}'),
    ("mood", "'sad'", "sad", "1"),
    ("price", "1.005", "1.01", "1.005"),
]
DUCKDB = [
    ("tinyint", "-128", "-128", "128"),
    ("uinteger", "4294967295", "4294967295", "-1"),
    ("ubigint", str(2**64 - 1), str(2**64 - 1), "-1"),
    ("hugeint", f"'{-(2**127)}'", str(-(2**127)), str(1 - 2**127)),
    ("uhugeint", f"'{2**128 - 1}'", str(2**128 - 1), "-1"),
    ("bignum", f"'{10**50 + 1}'", str(10**50 + 1), str(10**50)),
    ("decimal(4,1)", "-123.4", "-123.4", "-1234"),
    ("timestamp_s", "'2025-01-02 03:04:05'", "2025-01-02 03:04:05", "2025-01-02"),
    ("timestamp_ms", "'2025-01-02 03:04:05.678'", "2025-01-02 03:04:05.678", "2025-01-02 03:04:05"),
    (
        "timestamp_ns",
        "'2025-01-02 03:04:05.123456789'",
        "2025-01-02 03:04:05.123456789",
        "2025-01-02 03:04:05.123457",
    ),
    ("time_ns", "'03:04:05.123456789'", "03:04:05.123456789", "03:04:05.123457"),
    ("enum('sad', 'ok')", "'sad'", "sad", "0"),
]
SQLITE = [
    ("integer", str(2**63 - 1), str(2**63 - 1), str(2**63)),
    ("real", "1234567.89", "1234567.89", "1234568"),
    ("decimal(9,2)", "0.30000000000000004", "0.30000000000000004", "0.3"),
    ("text", "'010'", "010", "10"),
    ("blob", "x'616263'", "abc", "abé"),
    ("datetime", "'2025-01-02T03:04:05'", "2025-01-02T03:04:05", "2025-01-02"),
]
MOOD = "CREATE TYPE mood AS ENUM ('sad', 'ok')"


@pytest.fixture(params=["postgres", "duckdb"])
def typed(request, tmp_path):
    if request.param == "duckdb":
        return InFile(tmp_path / "a.duckdb")
    return request.getfixturevalue("postgres")


def assert_exact(database, kind, value, right, wrong):
    database.execute(
        f"CREATE TABLE t (x {kind});\nINSERT INTO t VALUES ({value});\nINSERT INTO t VALUES (NULL)"
    )
    sql = "SELECT x, (SELECT count(*) - count(x) FROM t) FROM t WHERE x IS NOT NULL"
    assert_holds(query(database, sql, right, 1))
    assert not reply(query(database, sql, wrong, 1))["valid"]


@pytest.mark.parametrize("case", COMMON + POSTGRES, ids=lambda case: case[0])
def test_postgres(postgres, case):
    postgres.execute(
        f"{MOOD};\nCREATE DOMAIN amount AS numeric(5,2);\nCREATE DOMAIN price AS amount"
    )
    assert_exact(postgres, *case)


@pytest.mark.parametrize("case", COMMON + DUCKDB, ids=lambda case: case[0])
def test_duckdb(tmp_path, case):
    assert_exact(InFile(tmp_path / "a.duckdb"), *case)


@pytest.mark.parametrize("case", SQLITE, ids=lambda case: case[0])
def test_sqlite(tmp_path, case):
    assert_exact(InFile(tmp_path / "a.sqlite"), *case)


def test_a_column_of_sqlite_may_change_its_type_in_its_last_row(tmp_path):
    shop = InFile(tmp_path / "a.db")
    shop.execute(
        "CREATE TABLE t (a, b); WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n "
        "LIMIT 20000) INSERT INTO t SELECT 1, 1 FROM n; INSERT INTO t VALUES (1234567.89, 'none')"
    )
    assert_holds(query(shop, "SELECT sum(a) FROM t", "1254567.89"))
    assert_holds(query(shop, "SELECT count(*) FROM t WHERE b = 'none'", 1))
    assert_refused(query(shop, "SELECT max(b) FROM t", 1), "ambiguous_input", "none")
    assert_refused(query(shop, "SELECT avg(b) FROM t", 1), "non_numeric_value", "none")
    assert_holds(query(shop, "SELECT count(b) FROM t", 20001))


def test_sqlites_text_serves_as_dates(tmp_path):
    shop = InFile(tmp_path / "a.db")
    shop.execute("CREATE TABLE t (day text); INSERT INTO t VALUES ('2025-01-31'), ('2025-02-01')")
    assert_holds(query(shop, "SELECT max(strftime('%m', day)) FROM t WHERE day < '2025-02'", "01"))
    assert_holds(
        check(
            "audit",
            f"{shop.address}#t",
            "--claim",
            "count(*) = 1",
            "--where",
            "extract(month FROM day) = 2",
        )
    )


@pytest.mark.parametrize("kind", ["int[]", "timetz", "bit", "text[]"])
def test_a_type_that_is_not_known_is_refused_only_if_it_is_named(typed, kind):
    typed.execute(f"CREATE TABLE t (n int, odd {kind});\nINSERT INTO t VALUES (7, NULL)")
    assert_holds(query(typed, "SELECT sum(n) FROM t", 7))
    assert_refused(query(typed, "SELECT count(odd) FROM t", 0), "wrong_type", '"odd"')
    table = f"{typed.address}#t"
    assert_refused(check("diff", table, table), "wrong_type", '"odd"')
    assert_holds(check("diff", table, table, "--ignore", "odd"))


@pytest.mark.parametrize("kind", ["date", "timestamp", "timestamptz"])
@pytest.mark.parametrize("sign", ["", "-"])
def test_infinity_is_no_moment(typed, kind, sign):
    typed.execute(
        f"CREATE TABLE t (x {kind});\nINSERT INTO t VALUES ('2025-01-01'), ('{sign}infinity')"
    )
    sql = "SELECT count(*) FROM t WHERE x < '2030-01-01'"
    assert_refused(query(typed, sql, 2), "undefined_result", "infinity", '"x"')
    assert_holds(query(typed, sql, 1, flags=["--null", "infinity"]))


def test_a_numeric_that_is_no_number(postgres):
    postgres.execute("CREATE TABLE t AS SELECT unnest('{1.5,NaN}'::numeric[]) x")
    assert_refused(query(postgres, "SELECT sum(x) FROM t", 1.5), "undefined_result", "--null NaN")
    assert_holds(query(postgres, "SELECT sum(x) FROM t", 1.5, flags=["--null", "NaN"]))


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT min(m) FROM t",
        "SELECT m FROM t ORDER BY m LIMIT 1",
        "SELECT m FROM t WHERE m < 'sad'",
        "SELECT m FROM t WHERE m BETWEEN 'sad' AND 'ok'",
        "SELECT a.m FROM t a, t b WHERE a.m < b.m",
        "SELECT DISTINCT least(m, 'ok') FROM t",
        "SELECT min(k) FROM (SELECT m AS k FROM t GROUP BY m UNION SELECT m FROM t) s",
        "SELECT DISTINCT first_value(m) OVER (ORDER BY m) FROM t",
    ],
)
def test_an_enum_is_not_ordered_by_its_letters(typed, sql):
    typed.execute(f"{MOOD};\nCREATE TABLE t (m mood);\nINSERT INTO t VALUES ('sad'), ('ok')")
    assert_refused(query(typed, sql, "ok"), "ambiguous_input", "enum")
    assert_holds(
        query(typed, "SELECT min(m::text), count(*) FILTER (WHERE m = 'sad') FROM t", "ok", 1)
    )


def test_a_collation_that_ignores_case_is_not_passed_over(database):
    if isinstance(database, Postgres):
        database.execute(
            "CREATE COLLATION nocase "
            "(provider = icu, locale = 'und-u-ks-level2', deterministic = false)"
        )
    database.execute(
        "CREATE TABLE t (n int, mail text COLLATE nocase);\nINSERT INTO t VALUES (1, 'A'), (2, 'a')"
    )
    sql = "SELECT count(*) FROM t WHERE mail = 'a'"
    assert_refused(query(database, sql, 2), "ambiguous_input", "--text exact")
    assert_holds(query(database, sql, 1, flags=["--text", "exact"]))
    assert_holds(check("diff", f"{database.address}#t", f"{database.address}#t"))


def test_a_database_in_another_encoding(cluster):
    with Postgres(cluster, "ENCODING LATIN1 TEMPLATE template0") as old:
        old.execute("CREATE TABLE é AS SELECT 'Zoë' AS ü")
        assert_holds(query(old, 'SELECT "ü" FROM "é"', "Zoë"))


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT count(*) FROM (SELECT DISTINCT * FROM t) s",
        "SELECT count(*) FROM (SELECT * FROM t UNION SELECT * FROM t) s",
        "SELECT count(*) FROM t a NATURAL JOIN t b",
        "SELECT count(*) FROM t WHERE trim(mail) = 'a'",
        "SELECT count(*) FROM t WHERE mail::text = 'a'",
        "SELECT count(*) FROM t WHERE mail IN (SELECT 'a')",
        "SELECT count(*) FROM t WHERE 'a' IN (SELECT mail FROM t)",
        "SELECT count(*) FROM t WHERE coalesce(mail, '') = 'a'",
    ],
)
def test_no_way_of_comparing_escapes_a_collation(tmp_path, sql):
    shop = InFile(tmp_path / "a.duckdb")
    shop.execute("CREATE TABLE t (mail text COLLATE nocase); INSERT INTO t VALUES ('A'), ('a')")
    assert_refused(query(shop, sql, 2), "ambiguous_input", "--text exact")
    assert_holds(query(shop, "SELECT count(mail) FROM t", 2))


STORED = f"""CREATE TABLE t (c char(4), v varchar, u uuid, j jsonb, b bytea);
INSERT INTO t VALUES ('ab', 'ab ', '{UUID}', '1.0', 'é'), ('cd', 'x', NULL, '1.00', 'é')"""


@pytest.mark.parametrize(
    ("test", "named"),
    [
        ("c = v", "char(n)"),
        ("c IN ('x', 'ab ')", "char(n)"),
        ("c LIKE 'ab'", "char(n)"),
        ("c LIKE 'ab_%'", "char(n)"),
        ("c ~ 'b$'", "char(n)"),
        ("concat(c, '|') = 'ab|'", "char(n)"),
        (f"u = '{UUID.upper()}'", "UUID"),
        ("j = '1'", "jsonb"),
        ("(SELECT count(DISTINCT j) FROM t) = 1", "jsonb"),
        ("length(b) = 2", "bytes"),
        ("b = '\\xc3a9'", "bytes"),
    ],
)
def test_what_is_no_text_to_postgres_is_not_compared_as_text(postgres, test, named):
    postgres.execute(STORED)
    assert_refused(
        query(postgres, f"SELECT count(*) FROM t WHERE {test}", 1), "ambiguous_input", named
    )


def test_it_is_where_the_result_is_the_same(postgres):
    postgres.execute(STORED)
    for test in [
        "c = 'ab'",
        "c LIKE 'a%'",
        "c::text LIKE 'ab'",
        f"u = '{UUID}'",
        "j::text = '1.0'",
    ]:
        assert_holds(query(postgres, f"SELECT count(*) FROM t WHERE {test}", 1))
    assert_holds(
        query(postgres, "SELECT count(DISTINCT b), min(c) FROM t JOIN t s USING (b, c)", 1, "ab")
    )
    assert_holds(check("diff", f"{postgres.address}#t", f"{postgres.address}#t"))


@pytest.mark.parametrize("text", ["1", "", "$5"])
def test_sqlites_text_among_numbers_is_neither_a_number_nor_null(tmp_path, text):
    shop = InFile(tmp_path / "a.db")
    shop.execute(f"CREATE TABLE t (v); INSERT INTO t VALUES (1), ('{text}')")
    assert_refused(query(shop, "SELECT count(v) FROM t", 1), "ambiguous_input", "among numbers")
    if text != "1":
        assert_holds(query(shop, "SELECT count(v) FROM t", 1, flags=["--null", text]))


def test_sqlites_blob_is_not_the_text_of_its_bytes(tmp_path):
    shop = InFile(tmp_path / "a.db")
    shop.execute("CREATE TABLE t (v); INSERT INTO t VALUES ('a'), (x'61')")
    sql = "SELECT count(*) FROM t WHERE v = 'a'"
    assert_refused(query(shop, sql, 2), "ambiguous_input", "bytes")


@pytest.mark.parametrize("encoding", ["UTF-8", "UTF-16le"])
def test_a_view_of_sqlite_knows_the_case_of_ascii_letters_alone(tmp_path, encoding):
    shop = InFile(tmp_path / "a.db")
    shop.execute(
        f"PRAGMA encoding = '{encoding}'; CREATE TABLE t (x); INSERT INTO t VALUES ('éÜa_B');"
        "CREATE VIEW v AS SELECT upper(x), lower(x), x LIKE 'É%', x LIKE 'é_A!_b' ESCAPE '!' FROM t"
    )
    assert_holds(query(shop, "SELECT * FROM v", "éÜA_B", "éÜa_b", 0, 1))
