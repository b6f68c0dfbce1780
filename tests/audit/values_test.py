"""Numbers as files spell them, typed columns, and rounding."""

import datetime as dt
import random
import uuid
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import Any

import pyarrow as pa
import pytest

from tests.audit import model, tables
from tests.audit.calls import (
    assert_holds,
    assert_refused,
    claims,
    command,
    grouped,
    inline,
    reply,
    stream,
)
from tests.support.server import Server
from tests.support.tools import Json

COMMA = {"decimal_comma": True}
THOUSANDS = {"thousands": True}


def column_csv(*cells: Any) -> bytes:
    return tables.to_csv([{"id": index, "x": cell} for index, cell in enumerate(cells)])


def true_claims(cells: list[Any], column: str = "x") -> list[str]:
    rows = [{column: cell} for cell in cells]
    texts = [f"{function}({column})" for function in ("count", "sum", "avg", "min", "max")]
    return [f"{text} = {model.compute(text, rows)}" for text in texts]


@pytest.mark.parametrize(
    ("cell", "value", "options"),
    [
        ("41.5", "83/2", {}),
        ("1e-05", "1/100000", {}),
        ("1.5E+3", "1500", {}),
        ("+5", "5", {}),
        (".5", "1/2", {}),
        ("5.", "5", {}),
        ("010", "10", {}),
        (" 12 ", "12", {}),
        ("-0.0", "0", {}),
        ("0.1000000000000000000000001", f"{10**24 + 1}/{10**25}", {}),
        ("12,5", "25/2", COMMA),
        ("1,234", "617/500", COMMA),
        ("1,234", "1234", THOUSANDS),
        ("1.234", "617/500", THOUSANDS),
        ("1.234", "1234", COMMA | THOUSANDS),
        ("-1,234,567.50", "-2469135/2", THOUSANDS),
        ("1\u202f234,5", "2469/2", COMMA | THOUSANDS),
        ("1'234.5", "2469/2", THOUSANDS),
    ],
)
def test_a_spelling_is_read_exactly(server: Server, cell: str, value: str, options: Json) -> None:
    result = reply(stream(server, claims("sum(x) = null", **options), column_csv(cell)))
    assert result["discrepancies"][0]["computed"] == value


@pytest.mark.parametrize("options", [{}, COMMA, THOUSANDS, COMMA | THOUSANDS], ids=str)
def test_what_no_flag_makes_a_number(server: Server, options: Json) -> None:
    for cell in [
        *["$4", "4%", "(-4)", "-4-", "(4", "--4", "4-4", "1/2", "0x10", "1_000", "\u0664"],
        *["inf", "-Infinity", "true", ".", "1e", "e5", "1.2.3", "1,2,3", "12 34"],
        *["1,23,456", "2025-04-12"],
    ]:
        outcome = stream(server, claims("sum(x) = 0", **options), column_csv(1, cell))
        assert_refused(outcome, "non_numeric_value", "line 3", f'"{cell}"')


@pytest.mark.parametrize(
    ("cell", "options"), [("12.5", COMMA), ("12,5", THOUSANDS), ("0,125", THOUSANDS)]
)
def test_a_flag_does_not_make_the_other_convention_readable(
    server: Server, cell: str, options: Json
) -> None:
    outcome = stream(server, claims("sum(x) = 0", **options), column_csv(cell))
    assert_refused(outcome, "non_numeric_value", cell)


@pytest.mark.parametrize("seed", range(20))
def test_sums_that_cross_the_edge_of_a_machine_word(server: Server, seed: int) -> None:
    rng = random.Random(seed)
    edges = [1, 2**31, 2**53, 10**17, 10**18, 2**62, 2**63, 2**64, 2**63 // 10, 2**127]
    scales = rng.choice([[0], [2], [0, 1, 18, 19]])
    cells = [
        Decimal(f"{rng.choice([1, -1]) * rng.choice(edges) + rng.randint(-1, 1)}e-{scale}")
        for scale in rng.choices(scales, k=rng.choice([2, 3, 40]))
    ]
    question = claims(*true_claims(cells))
    assert_holds(stream(server, question, column_csv(*(f"{cell:f}" for cell in cells))))
    data = tables.to_json_lines([{"x": cell} for cell in cells])
    assert_holds(stream(server, question, data, "json_lines"))


def test_every_length_of_number_with_its_point_in_every_place(server: Server) -> None:
    rng = random.Random(0)
    cells = [
        sign + digits[:point] + "." * (point < length) + digits[point:]
        for length in range(1, 21)
        for digits in ("9" * length, "1".ljust(length, "0"), str(rng.getrandbits(99))[:length])
        for point in range(length + 1)
        for sign in ("", "-")
    ]
    # Fractions, so that the claims are not read by the code that reads the cells.
    claimed = [{"id": index, "x": Fraction(cell)} for index, cell in enumerate(cells)]
    question = grouped("id", "sum(x) AS x")
    assert_holds(stream(server, question, column_csv(*cells), claimed=tables.to_csv(claimed)))


@pytest.mark.parametrize("stranger", ["/", ":", "-", ",", "\x7f", "\u00b9"])
def test_a_stranger_anywhere_among_digits(server: Server, stranger: str) -> None:
    for digits in ("12", "1234567", "1.34567", "123456789"):
        for place in range(1, len(digits) + (stranger != "-")):
            cell = digits[:place] + stranger + digits[place:]
            outcome = stream(server, claims("sum(x) = 0"), column_csv("0.5", cell))
            assert_refused(outcome, "non_numeric_value")


def extremes(bits: int, signed: bool) -> list[int]:
    low, high = (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) if signed else (0, 2**bits - 1)
    return [low, low, high, high, high, high // 2, high // 2 + 1]


def decimals(digits: int, scale: int) -> list[Decimal]:
    units = [10**digits - 1, 1 - 10**digits, 150, -1, 0, 2**63 - 1, 2**63, -(2**63) - 1, 2**64]
    return [Decimal(f"{one}e{-scale}") for one in units if abs(one) < 10**digits]


NUMBER_COLUMNS = [
    *((pa.type_for_alias(f"int{bits}"), extremes(bits, True)) for bits in (8, 16, 32, 64)),
    *((pa.type_for_alias(f"uint{bits}"), extremes(bits, False)) for bits in (8, 16, 32, 64)),
    (pa.decimal32(9, 2), decimals(9, 2)),
    (pa.decimal64(18, 4), decimals(18, 4)),
    (pa.decimal128(38, 0), decimals(38, 0)),
    (pa.decimal128(38, 37), decimals(38, 37)),
    (pa.decimal256(76, 10), decimals(76, 10)),
]


@pytest.mark.parametrize("column", NUMBER_COLUMNS, ids=lambda column: str(column[0]))
def test_typed_numbers_stay_exact(server: Server, column: tuple[pa.DataType, list]) -> None:
    kind, cells = column
    table = pa.table({"x": pa.array([None, *cells], kind)})
    question = claims(*true_claims(cells), f"count(DISTINCT x) = {len(set(cells))}")
    assert_holds(stream(server, question, tables.to_arrow_stream(table, 3), "arrow"))
    assert_holds(command(question, "-", "--format=parquet", stdin=tables.to_parquet(table)))


def test_a_decimal_with_a_negative_scale(server: Server) -> None:
    table = pa.table({"x": pa.array([Decimal("12e3"), Decimal("-1e3")], pa.decimal128(5, -3))})
    assert_holds(stream(server, claims("sum(x) = 11000"), tables.to_arrow_stream(table), "arrow"))


@pytest.mark.parametrize(
    ("kind", "texts"),
    [
        (pa.float64(), ["0.1", "0.2", "1e23", "5e-324", "1.7976931348623157e308", "-0.0", "1e-9"]),
        (pa.float64(), ["0.30000000000000004", "9007199254740992", "123456789012345.6"]),
        (pa.float32(), ["0.1", "19.99", "3.4028235e38", "1e-45", "16777216"]),
    ],
)
def test_a_float_is_its_shortest_decimal(server: Server, kind: pa.DataType, texts: list) -> None:
    data = tables.to_arrow_stream(pa.table({"x": pa.array(map(float, texts), kind)}))
    result = reply(stream(server, claims(*true_claims(texts)), data, "arrow"))
    assert_holds(result)
    assert ["shortest decimal" in note for note in result["notes"]] == [True]


@pytest.mark.parametrize("text", ["NaN", "inf", "-inf"])
def test_a_float_that_is_not_finite(server: Server, text: str) -> None:
    data = tables.to_arrow_stream(pa.table({"x": [1.5, float(text)]}))
    outcome = stream(server, claims("count(x) = 2"), data, "arrow")
    assert_refused(outcome, "non_numeric_value", "row 2", "null_tokens", text)
    assert_holds(stream(server, claims("avg(x) = 1.5", null_tokens=[text]), data, "arrow"))


@pytest.mark.parametrize("token", ["-999", "-999.0"])
def test_a_null_token_matches_a_typed_number_by_value(server: Server, token: str) -> None:
    question = claims("sum(x) = 1", null_tokens=[token])
    assert_holds(stream(server, question, b'{"x":-999.0}\n{"x":-999}\n{"x":1}', "json_lines"))
    data = tables.to_arrow_stream(pa.table({"x": [-999.0, 1.0]}))
    assert_holds(stream(server, question, data, "arrow"))


NOON = dt.datetime(2025, 4, 12, 12, 0, 0, 250_000)
UUID = uuid.UUID("0f8fad5b-d9cb-469f-a165-70867728950e")


@pytest.mark.parametrize(
    ("kind", "cell", "printed"),
    [
        (pa.int64(), 310, "310"),
        (pa.uint64(), 2**64 - 1, "18446744073709551615"),
        (pa.bool_(), True, "true"),
        (pa.bool_(), False, "FALSE"),
        (pa.decimal128(6, 2), Decimal("12.50"), "12.5"),
        (pa.decimal128(6, 2), Decimal("12.50"), "12.50"),
        (pa.float64(), 2.0, "2.0"),
        (pa.date32(), NOON.date(), "2025-04-12"),
        (pa.date64(), dt.date(1969, 12, 31), "1969-12-31"),
        (pa.timestamp("ns"), NOON, "2025-04-12 12:00:00.25"),
        (pa.timestamp("ms", "+02:00"), NOON.replace(tzinfo=dt.UTC), "2025-04-12 12:00:00.25Z"),
        (pa.time64("us"), NOON.time(), "12:00:00.25"),
        (pa.large_string(), "Zürich", "Zürich"),
        (pa.string_view(), "longer than twelve bytes", "longer than twelve bytes"),
        (pa.dictionary(pa.int8(), pa.string()), "north", "north"),
        (pa.dictionary(pa.uint32(), pa.int64()), -7, "-7"),
        (pa.uuid(), UUID.bytes, str(UUID)),
    ],
    ids=lambda value: str(value) if isinstance(value, pa.DataType) else "",
)
def test_a_claimed_key_names_the_group_that_prints_like_it(
    server: Server, kind: pa.DataType, cell: Any, printed: str
) -> None:
    data = tables.to_arrow_stream(pa.table({"k": pa.array([cell, None, cell], kind)}))
    claimed = f"k,n\n,1\n{printed},2\n".encode()
    assert_holds(stream(server, grouped("k", "count(*) AS n"), data, "arrow", claimed=claimed))


def test_a_year_of_three_digits(server: Server) -> None:
    days = [dt.date(2025, 3, 31), dt.date(2025, 4, 1), dt.date(2025, 4, 30), dt.date(999, 5, 1)]
    question = claims("count(*) = 2", where="day >= '2025-04-01' AND day < '2025-05'")
    assert_holds(stream(server, question, tables.to_arrow_stream(pa.table({"day": days})), "arrow"))


def test_dictionaries_that_differ_between_batches(server: Server, tmp_path: Path) -> None:
    parts = [([0, 1, 0], ["a", "b"]), ([0, None, 2], ["b", "unused", None]), ([3], list("wxya"))]
    column = pa.chunked_array(pa.DictionaryArray.from_arrays(*part) for part in parts)
    question = grouped("k", "count(*) AS n")
    data = tables.to_arrow_stream(pa.table({"k": column}))
    (tmp_path / "n.csv").write_bytes(b"k,n\na,3\nb,2\n,2\n")
    (tmp_path / "t.arrows").write_bytes(data)
    for way in ([], ["--server", server.grpc_address]):
        assert_holds(
            command(question, tmp_path / "t.arrows", "--claimed", tmp_path / "n.csv", *way)
        )


@pytest.mark.parametrize("index_type", [pa.int8(), pa.int32()], ids=str)
@pytest.mark.parametrize(
    ("words", "options", "counts"),
    [
        (["a", "b", "a", None], {}, {"a": 2, "b": 1, "": 1}),
        (["a", "NA", "b", None], {"null_tokens": ["NA"]}, {"a": 1, "b": 1, "": 2}),
        (["a", "b", "c", "d"], {"where": "k <> 'b'"}, {"a": 1, "c": 1, "d": 1}),
        ([0.0, -0.0, 1.5, 2.0], {}, {"0": 2, "1.5": 1, "2": 1}),
    ],
    ids=["repeated", "null token", "filtered", "floats"],
)
def test_grouping_by_a_dictionary_that_each_batch_orders_anew(
    tmp_path: Path, index_type: pa.DataType, words: list, options: dict, counts: dict
) -> None:
    indices = pa.array([0, 1, 2, 3] * 5_000, index_type)
    orders = [words[turn:] + words[:turn] for turn in range(3)]
    column = pa.chunked_array(pa.DictionaryArray.from_arrays(indices, order) for order in orders)
    (tmp_path / "t.arrows").write_bytes(tables.to_arrow_stream(pa.table({"k": column})))
    lines = [f"{key},{count * 15_000}\n" for key, count in counts.items()]
    (tmp_path / "n.csv").write_text("k,n\n" + "".join(lines))
    question = grouped("k", "count(*) AS n") | options
    assert_holds(command(question, tmp_path / "t.arrows", "--claimed", tmp_path / "n.csv"))


def test_equal_numbers_are_one_value_unless_they_may_be_text(server: Server) -> None:
    cells = ["1", "1.0", "10e-1", "1e30", "1" + "0" * 30, "0", "-0.0"]
    data = "".join(f'{{"x": {cell}}}\n' for cell in cells).encode()
    assert_holds(stream(server, claims("count(DISTINCT x) = 3"), data, "json_lines"))
    for count in 3, 7:
        outcome = stream(server, claims(f"count(DISTINCT x) = {count}"), column_csv(*cells))
        assert_refused(outcome, "ambiguous_input", "CAST")
    assert_holds(stream(server, claims("count(DISTINCT x::text) = 7"), column_csv(*cells)))


@pytest.mark.parametrize("rounding", [None, "half_up", "half_even", "down"])
def test_rounding_on_and_beside_ties(server: Server, rounding: str | None) -> None:
    options = {"max_discrepancies": 64} | ({"round": rounding} if rounding else {})
    for digits in [
        "0.5",
        "2.5",
        "3.5",
        "6.125",
        "6.135",
        "9.995",
        "0.004",
        "1.00499999999999999999",
    ]:
        for cell in (digits, "-" + digits):
            texts = [
                f"sum(x) = {model.written(Fraction(cell) + Fraction(step, 10**places), places)}"
                for places in range(5)
                for step in (-1, 0, 1)
            ]
            question = claims(*texts, **options)
            result = reply(inline(server, question, rows=[{"x": cell}]))
            assert model.verdict_of(result) == model.audit(question, [{"x": cell}])
