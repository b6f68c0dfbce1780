"""A table is never said to differ from the same values in another program's spelling."""

import csv
import hashlib

import pytest

from tests.audit.calls import assert_holds, assert_refused, reply
from tests.databases.engines import InFile, check, query
from tests.databases.types_test import COMMON, DUCKDB, MOOD, POSTGRES, UUID
from tests.query.past_memory_test import LITTLE


def fill(database, kind, value):
    database.execute(
        f"CREATE TABLE t (id int, x {kind});\nINSERT INTO t VALUES (1, {value}), (2, NULL)"
    )
    return f"{database.address}#t"


def assert_same_both_ways(one, other):
    assert_holds(check("diff", one, other))
    assert_holds(check("diff", other, one))


def saved(path, cell):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([("id", "x"), (1, cell), (2, None)])
    return path


@pytest.mark.parametrize(
    "case", [case for case in COMMON + POSTGRES if case[0] != "bytea"], ids=lambda case: case[0]
)
def test_postgres_is_the_same_as_its_own_csv(postgres, tmp_path, case):
    postgres.execute(f"{MOOD};\nCREATE DOMAIN price AS numeric(5,2)")
    table = fill(postgres, *case[:2])
    # This is the output function that COPY calls.
    printed = postgres.ask("SELECT format('%s', x) FROM t WHERE id = 1")
    assert_same_both_ways(table, saved(tmp_path / "t.csv", printed))


@pytest.mark.parametrize("case", COMMON + DUCKDB, ids=lambda case: case[0])
def test_duckdb_is_the_same_as_its_own_csv(tmp_path, case):
    warehouse = InFile(tmp_path / "a.duckdb")
    table = fill(warehouse, *case[:2])
    warehouse.execute(f"COPY t TO '{tmp_path}/t.csv'")
    assert_same_both_ways(table, tmp_path / "t.csv")


@pytest.mark.parametrize(
    ("kind", "same", "other"),
    [
        ("char(5)", "ab ", "a b"),
        ("char(5)", "12   ", "012"),
        ("interval", "1 days 02:00:00.500", "1 days 02:00:00.501"),
        ("interval", "P1Y2M", "P1Y3M"),
        ("interval", "01:30:00.500", "01:30:00"),
        ("uuid", UUID.upper(), UUID.upper()[:-1] + "2"),
        ("uuid", "{" + UUID + "}", "{" + UUID),
        ("uuid", UUID.replace("-", ""), UUID.replace("-", " ")),
        (
            "jsonb",
            '{"bb":[1e-7,null,true],"c":{"a":1.50}}',
            '{"bb":[null,1e-7,true],"c":{"a":1.5}}',
        ),
        ("jsonb", '{"a":1,"a":"\\u00e9\\/\\n"}', '{"a":"\\u00e9\\/\\n","a":1}'),
        ("jsonb", " 12345678901234567890.10", "12345678901234567890.2"),
        ("jsonb", "[ 1 ]", "[1]],[[1]"),
        ("jsonb", '{"a":"1"}', '{"a":1}'),
    ],
)
def test_a_value_is_the_same_as_the_text_that_it_was_made_from(
    postgres, tmp_path, kind, same, other
):
    table = fill(postgres, kind, f"'{same}'")
    assert_same_both_ways(table, saved(tmp_path / "same.csv", same))
    assert_holds(check("diff", table, tmp_path / "same.csv", "--key", "x"))
    assert not reply(check("diff", table, saved(tmp_path / "other.csv", other)))["valid"]
    assert_holds(query(postgres, "SELECT x FROM t WHERE id = 1", same))
    assert not reply(query(postgres, "SELECT x FROM t WHERE id = 1", other))["valid"]


def test_text_that_may_spell_an_interval_is_refused(postgres, tmp_path):
    table = fill(postgres, "interval", "'14 months'")
    export = saved(tmp_path / "t.csv", "1-2")
    assert_refused(check("diff", table, export), "wrong_type", '"1-2" is not an interval')
    assert_refused(check("diff", export, table), "wrong_type", '"1-2" is not an interval')


def test_spaces_of_plain_text_are_never_taken_for_padding(postgres):
    postgres.execute("CREATE TABLE t AS SELECT 'ab '::text v, 'cd'::char(4) c")
    assert_refused(query(postgres, "SELECT coalesce(v, c) FROM t", "ab"), "ambiguous_input", "cast")
    assert_holds(query(postgres, "SELECT coalesce(v, c::text) FROM t", "ab "))
    assert not reply(query(postgres, "SELECT coalesce(v, c::text) FROM t", "ab"))["valid"]


@pytest.mark.parametrize("spelling", ["\\x61ff", "61FF", "Yf8=", "a\\xFF"])
def test_text_that_may_spell_bytes_is_refused(postgres, tmp_path, spelling):
    table = fill(postgres, "bytea", "'\\x61ff'")
    export = saved(tmp_path / "t.csv", spelling)
    assert_refused(check("diff", table, export), "ambiguous_input", '"x"', "--ignore x")
    assert_refused(check("diff", export, table), "ambiguous_input", '"x"', "--ignore x")
    assert_holds(check("diff", table, export, "--ignore", "x"))


@pytest.mark.parametrize("spelling", ["616263", "abd"])
def test_so_is_text_beside_a_blob(tmp_path, spelling):
    shop = InFile(tmp_path / "a.sqlite")
    fill(shop, "blob", "x'616263'")
    assert_refused(query(shop, "SELECT x FROM t WHERE id = 1", spelling), "ambiguous_input", "hex")


def test_keys_in_other_spellings_still_meet_on_disk(postgres, tmp_path):
    count = 100_000  # One side's ids alone are more than the memory allowed.
    postgres.execute(
        "CREATE TABLE t AS SELECT md5(i::text)::uuid AS id, ('c' || i)::char(9) AS code "
        f"FROM generate_series(1, {count}) i"
    )
    rows = (f"{hashlib.md5(b'%d' % i).hexdigest().upper()},c{i}  \n" for i in range(count, 0, -1))
    export = tmp_path / "t.csv"
    export.write_text("id,code\n" + "".join(rows))
    table = f"{postgres.address}#t"
    assert_holds(check("diff", table, export, "--key=id", LITTLE))
    assert_holds(check("diff", export, table, "--key=code", LITTLE))


def test_bytes_are_compared_with_bytes(postgres, tmp_path):
    table = fill(postgres, "bytea", "'\\x61ff'")
    warehouse = InFile(tmp_path / "a.duckdb")
    copy = fill(warehouse, "blob", "'a\\xFF'")
    warehouse.execute(f"COPY t TO '{tmp_path}/t.parquet'")
    assert_same_both_ways(table, copy)
    assert_same_both_ways(table, tmp_path / "t.parquet")
    warehouse.execute("UPDATE t SET x = 'ab' WHERE id = 1")
    assert not reply(check("diff", table, copy))["valid"]
