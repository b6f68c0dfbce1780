"""Each stated limit, on it and just past it."""

import gzip

import pyarrow as pa
import pytest

from tests.audit import tables
from tests.audit.calls import (
    assert_holds,
    assert_refused,
    claims,
    command,
    grouped,
    inline,
    question_message,
    reply,
    stream,
)
from tests.support.server import Server

MIB = 2**20
ONE = claims("sum(x) = 1")


@pytest.mark.parametrize(
    ("layout", "before", "row", "after"),
    [
        ("csv", b"x,y\n0,a\n", b"1,%s\n", b"0,b\n"),
        ("csv", b"x,y\n0,a\n", b'1,"\n%s"\n', b""),
        ("json_lines", b'{"x":0}\n{"x":0}\n', b'{"x":1,"y":"%s"}\n', b'{"x":0}\n'),
        ("json", b'[\n{"x":0},\n', b'{"x":1,"y":"%s"}', b"]"),
    ],
)
def test_the_length_of_a_row(server, layout, before, row, after):
    def audit(size):
        return stream(server, ONE, before + row % (b"a" * (size - len(row) + 2)) + after, layout)

    assert_holds(audit(4 * MIB))
    assert_refused(audit(4 * MIB + 1), "limit_exceeded", "line 3", "4 MiB")


def test_a_gzipped_line_without_end(server):
    data = gzip.compress(b"x\n") + gzip.compress(b"1" * MIB) * 10_000
    assert_refused(stream(server, ONE, data), "limit_exceeded", "line 2", "4 MiB")


def test_the_lines_above_a_header(server):
    assert_holds(stream(server, ONE, b"title\n" * 99 + b"x,y\n1,2\n"))
    assert_refused(stream(server, ONE, b"title\n" * 100 + b"x,y\n1,2\n"), "unknown_column")


@pytest.mark.parametrize(
    ("on", "past"),
    [
        ("9" * 1000, "9" * 1001),
        ("-0." + "1" * 997, "-0." + "1" * 998),
        ("1e1000", "1e1001"),
        ("1e-1000", "1e-1001"),
        ("1e" + "0" * 30 + "1000", "1e" + "9" * 30),
    ],
    ids=["digits", "places", "exponent", "negative exponent", "exponent of many digits"],
)
def test_the_size_of_a_number(server, on, past):
    def audits(cell="0", claim="0", literal="0"):
        question = claims(f"sum(x) = {claim}", where=f"x = {literal}")
        yield stream(server, question, f"x\n{cell}\n".encode())
        yield stream(server, question, f'{{"x":{cell}}}\n'.encode(), "json_lines")

    for outcome in audits(on, on, on):
        assert_holds(outcome)
    for outcome in [*audits(cell=past), *audits(claim=past), *audits(literal=past)]:
        assert_refused(outcome, "limit_exceeded", "1000")


def test_a_key_with_the_largest_exponent(server):
    question = grouped("x", "count(DISTINCT x) AS n")
    options = {"claimed": b'{"x":1e1000,"n":1}', "claimed_layout": "json_lines"}
    assert_holds(stream(server, question, b'{"x":1e1000}', "json_lines", **options))


@pytest.mark.parametrize(("opening", "closing"), [("[", "]"), ('{"y":', "}")])
def test_nesting_in_a_row(server, opening, closing):
    def audit(depth):
        row = f'{{"x":1,"y":{opening * depth}0{closing * depth}}}'
        return stream(server, ONE, row.encode(), "json_lines")

    assert_holds(audit(64))
    for depth in (65, 100_000):
        assert_refused(audit(depth), "limit_exceeded", "line 1", "64")


@pytest.mark.parametrize(("opening", "closing"), [("(", ")"), ("NOT ", "")])
def test_nesting_in_a_filter(server, opening, closing):
    def audit(depth):
        where = f"{opening * depth}x = 1{closing * depth}"
        return inline(server, ONE | {"where": where}, csv="x\n1\n2\n")

    assert_holds(audit(64))
    for depth in (65, 15_000):
        assert_refused(audit(depth), "limit_exceeded", "64")


def test_the_size_of_a_chunk(server):
    data = b"x,y\n1,\n" + (b"0," + b"a" * 1000 + b"\n") * 4200
    assert_holds(stream(server, ONE, data, chunk_bytes=4 * MIB))
    outcome = stream(server, ONE, data, chunk_bytes=4 * MIB + 1)
    assert_refused(outcome, "limit_exceeded", str(4 * MIB))


def test_the_size_of_a_decompressed_batch(server):
    # Every column shares one buffer here, but not once it has been sent.
    padding = pa.array([bytes(2 * MIB)], pa.binary(2 * MIB))
    table = pa.table({"x": [1]} | dict.fromkeys(numbered("y{}", 128), padding))
    data = tables.to_arrow_stream(table, compression="zstd")

    def audit(named_count):
        where = " AND ".join(numbered("y{} IS NOT NULL", named_count))
        return stream(server, ONE | {"where": where}, data, "arrow")

    assert_holds(audit(127))
    assert_refused(audit(128), "limit_exceeded", "256 MiB")


def numbered(template, count):
    return [template.format(index) for index in range(count)]


def wide_filter(count):
    return ONE | {"where": " AND ".join(["x = 1", *numbered("c{} = 1", count - 1)])}


@pytest.mark.parametrize(
    ("question", "limit", "cause"),
    [
        (lambda count: claims(*numbered("sum(c{}) = 1", count)), 64, "limit_exceeded"),
        (lambda count: grouped("x", *numbered("sum(x) AS c{}", count)), 64, "limit_exceeded"),
        (lambda count: {"group_by": numbered("c{}", count)}, 8, "limit_exceeded"),
        (lambda count: ONE | {"null_tokens": numbered("NA{}", count)}, 64, "limit_exceeded"),
        (wide_filter, 256, "limit_exceeded"),
        (lambda count: ONE | {"max_discrepancies": count}, 10_000, "invalid_value"),
    ],
    ids=["claims", "aggregates", "keys", "null tokens", "columns", "listed discrepancies"],
)
def test_the_parts_of_a_question(server, question, limit, cause):
    table = tables.to_csv([dict.fromkeys(["x", *numbered("c{}", 256)], 1)])
    claimed = None
    if keys := question(limit).get("group_by"):
        claimed = tables.to_csv([dict.fromkeys([*keys, *numbered("c{}", limit)], 1)])
    assert_holds(stream(server, question(limit), table, claimed=claimed))
    assert_refused(stream(server, question(limit + 1), table, claimed=claimed), cause, str(limit))


def test_the_size_of_a_question(server):
    on, past = (ONE | {"where": "x = 1".ljust(size)} for size in (65_520, 65_521))
    assert question_message(on).question.ByteSize() == 65_536
    assert_holds(stream(server, on, b"x\n1\n"))
    assert_refused(stream(server, past, b"x\n1\n"), "limit_exceeded", "65536")


def ids(count):
    return "\n".join(["id", *numbered("{}", count)]).encode()


def test_max_memory_for_distinct_values():
    question = claims("count(DISTINCT id) = 50000")
    assert_holds(command(question, "-", "--max-memory=8MiB", stdin=ids(50_000)))
    outcome = command(question, "-", "--max-memory=1MiB", stdin=ids(50_000))
    assert_refused(outcome, "limit_exceeded", "1 MiB", "--max-memory")


def test_max_memory_does_not_count_rows():
    data = b"id\n" + b"1\n2\n" * 200_000
    assert_holds(command(claims("count(DISTINCT id) = 2"), "-", "--max-memory=64KiB", stdin=data))


def test_groups_that_the_filter_drops_never_exhaust_memory(tmp_path):
    (tmp_path / "c.csv").write_text("id,n\n7,1\n")
    question = grouped("id", "count(*) AS n", where="id = 7")
    arguments = ["-", "--claimed", tmp_path / "c.csv", "--max-memory=256KiB"]
    result = reply(command(question, *arguments, stdin=ids(50_000)))
    assert_holds(result)
    assert result["notes"] == []

    (tmp_path / "c.csv").write_text("id,n\n7,1\n49999,1\n")
    result = reply(command(question, *arguments, stdin=ids(50_000)))
    assert [found["reason"] for found in result["discrepancies"]] == ["unexpected_group"]
    assert ["not enough memory" in note for note in result["notes"]] == [True]
    assert result["warnings"] == []


def test_the_servers_max_memory_for_groups_and_claimed_keys():
    question = grouped("id", "count(*) AS n", partial=True)
    unknown_keys = "\n".join(["id,n", *numbered("{:k>500},1", 20_000)]).encode()
    with Server("--max-memory=64MiB", "--max-streams=8") as server:
        for table, claimed in [(ids(200_000), b"id,n\n7,1\n"), (ids(10), unknown_keys)]:
            outcome = stream(
                server, question | {"max_discrepancies": 10_000}, table, claimed=claimed
            )
            assert_refused(outcome, "limit_exceeded", "4 MiB")

        assert_holds(stream(server, question, ids(20_000), claimed=b"id,n\n7,1\n"))
