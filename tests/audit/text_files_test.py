"""Text files as people and spreadsheets save them: read rightly, or refused with the cause."""

import gzip
from decimal import Decimal

import pyarrow as pa
import pytest

from tests.audit import tables
from tests.audit.calls import assert_holds, assert_refused, claims, grouped, inline, reply, stream

PLAIN = "city,amount\nZürich,1.5\nOslo,2\n"
TOTALS = claims("count(*) = 2", "sum(amount) = 3.5", where="city IN ('Zürich', 'Oslo')")

SAVED_AS = {
    "a byte order mark": "\ufeff" + PLAIN,
    "CRLF": PLAIN.replace("\n", "\r\n"),
    "CR": PLAIN.replace("\n", "\r"),
    "CR CR LF": PLAIN.replace("\n", "\r\r\n"),
    "no final line end": PLAIN.strip(),
    "empty lines": "\n" + PLAIN.replace("\n", "\n\n \n"),
    "empty rows": ",\n" + PLAIN.replace("\n", "\n,\n"),
    "semicolons": PLAIN.replace(",", ";"),
    "tabs": PLAIN.replace(",", "\t"),
    "bars": PLAIN.replace(",", "|"),
    "a space after each comma": PLAIN.replace(",", ", "),
    "a final delimiter": PLAIN.replace("\n", ",\n"),
    "a title": "Sales, by city, in 2025\n\n" + PLAIN,
    "a padded title": "Sales,\n" + PLAIN,
    "a comment": "# exported\n" + PLAIN,
    "a sep line": "sep=;\n" + PLAIN.replace(",", ";"),
    "names in another case": PLAIN.replace("city,amount", " CITY ,Amount "),
    "an index column": ",city,amount\n0,Zürich,1.5\n1,Oslo,2\n",
    "everything quoted": '"city","amount"\n"Zürich","1.5"\n"Oslo","2"\n',
    "quotes inside fields": 'city,amount,size\nZürich,1.5,5" x 3\nOslo,2,"""a"",\n""b"""\n',
}


@pytest.mark.parametrize("name", SAVED_AS)
def test_the_same_table(server, name):
    for question in (TOTALS, claims("count(*) = 2")):
        result = reply(stream(server, question, SAVED_AS[name].encode()))
        assert_holds(result)
        assert result["rows_read"] == 2


@pytest.mark.parametrize("encoding", ["windows-1252", "utf-16", "utf-16be"])
def test_an_encoding_must_be_named(server, encoding):
    data = PLAIN.encode(encoding)
    assert_refused(stream(server, TOTALS, data), "malformed_table", "encoding utf-16")
    assert_holds(stream(server, TOTALS | {"encoding": encoding}, data))


def test_gzip_members_are_one_file(server):
    data = PLAIN.encode()
    assert_holds(stream(server, TOTALS, gzip.compress(data[:15]) + gzip.compress(data[15:])))


@pytest.mark.parametrize(
    ("text", "cause", "named"),
    [
        ("", "malformed_table", ["empty"]),
        ("city,amuont\nOslo,2\n", "unknown_column", ['"amount"', '"amuont"']),
        ("city,amount,amount\nOslo,2,3\n", "ambiguous_input", ['"amount"']),
        ("city,Amount,AMOUNT\nOslo,2,3\n", "ambiguous_input", ['"Amount"', '"AMOUNT"']),
        (PLAIN + "Oslo\n", "malformed_table", ["line 4", "1 field"]),
        (PLAIN + "Oslo,12,5\n", "malformed_table", ["line 4", "3 fields"]),
        (PLAIN + 'Oslo,"2\n', "malformed_table", ["line 4", "quote"]),
        (PLAIN + 'Oslo,"12"34\n', "malformed_table", ["line 4", "quote"]),
        (PLAIN + '"Oslo,1\nOslo,2\n"Oslo",3\n', "malformed_table", ["line 4", "quote"]),
        (PLAIN + PLAIN, "ambiguous_input", ["line 4", "header"]),
        (PLAIN + 'Oslo,"12,5"\n', "non_numeric_value", ['"12,5"', "decimal_comma"]),
        (
            'Title\r\n\r\ncity,amount\r\n"two\r\nlines",1\r\n\r\n,\r\n \r\nOslo,nil\r\n',
            "non_numeric_value",
            ["table.csv", "line 9", 'column "amount"', '"nil"', "null_tokens"],
        ),
    ],
)
def test_a_refusal_names_its_cause(server, text, cause, named):
    assert_refused(stream(server, TOTALS, text.encode()), cause, *named)


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_long_file_is_cut_only_between_rows(server, end):
    """Its quoted text looks like rows, and its plain quotes upset any count of quotes."""
    rows = '"k,x\n""a"",9\n",1\n5" x 3,1\n"",1\n"\n,",1\n'
    text, count = "k,x\n" + rows * 50_000, 200_000
    question = claims(f"sum(x) = {count}", "count(DISTINCT k) = 3")
    assert_holds(stream(server, question, text.replace("\n", end).encode()))
    outcome = stream(server, question, (text + "a,nine\n").replace("\n", end).encode())
    assert_refused(outcome, "non_numeric_value", f"line {len(text.splitlines()) + 1}:")


def test_the_last_row_is_known_across_a_long_run_of_empty_ones(server):
    text = b"k,x\na,1\nb,2\nSumme,3\n" + b",\n" * 500_000
    assert_refused(stream(server, claims("sum(x) = 6"), text), "ambiguous_input", "line 4:")
    assert_holds(stream(server, claims("sum(x) = 3", total_row="skip"), text))


@pytest.mark.parametrize(
    ("where", "kept", "odd", "noted"),
    [
        ("x = '2025-04-12'", "2025-04-12", "20250412", "ISO"),
        ("x = 'paid'", "paid", "Paid", "letter case"),
        ("x IN ('open', 'paid')", "paid", "PAID", "letter case"),
    ],
)
def test_a_filter_that_may_not_mean_what_it_seems_is_noted(server, where, kept, odd, noted):
    question = claims("count(*) = 1", where=where)
    assert reply(stream(server, question, f"x\n{kept}\n".encode()))["notes"] == []
    result = reply(stream(server, question, f"x\n{kept}\n{odd}\n".encode()))
    assert_holds(result)
    assert [noted in note for note in result["notes"]] == [True]


def test_a_spreadsheets_error_may_be_named_as_null(server):
    question, good, bad = grouped("k", "sum(x) AS x"), b"k,x\na,\n", b"k,x\na,#DIV/0!\n"
    for table, claimed in [(bad, good), (good, bad)]:
        outcome = stream(server, question, table, claimed=claimed)
        assert_refused(outcome, "non_numeric_value", 'null_tokens "#DIV/0!"')
    assert_holds(stream(server, question | {"null_tokens": ["#DIV/0!"]}, bad, claimed=bad))


@pytest.mark.parametrize(
    "text", ["Sales\n\nx\n1\n", "name\nSmith, J\nJones, K\n", "id,\n1,2\n3,4\n"]
)
def test_a_header_is_not_guessed_at_when_no_column_is_named(server, text):
    outcome = stream(server, claims("count(*) = 1"), text.encode())
    assert_refused(outcome, "ambiguous_input", "header")


LINES = '{"city":"Zürich","amount":1.5}\n{"amount":2,"city":"Oslo"}\n'


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + LINES.replace("\n", "\r\n\r\n"),
        LINES.strip().replace("ü", "\\u00fc").replace('"city"', '"\\u0063ity"'),
        LINES.replace("1.5", '"1.5"').replace(":2", ":20e-1"),
        LINES.replace("}", ',"more":{"amount":[9]}}'),
    ],
)
def test_the_same_json_lines(server, text):
    assert_holds(stream(server, TOTALS, text.encode(), "json_lines"))


@pytest.mark.parametrize(
    ("line", "cause", "named"),
    [
        ('{"city":"Oslo","amount":1', "malformed_json", "line 3"),
        ('{"amount":1}{"amount":2}', "malformed_json", "line 3"),
        ('{"amount":NaN}', "malformed_json", "NaN"),
        ('{"amount":1,"amount":2}', "duplicate_key", "line 3"),
        ('{"amount":[1]}', "wrong_type", "line 3"),
        ('[{"amount":1}]', "wrong_type", "format json"),
        ('{"city":"Oslo","amount":true}', "non_numeric_value", "line 3"),
        ('{"city":"Oslo","Amount":1}', "ambiguous_input", '"Amount"'),
    ],
)
def test_a_bad_json_line(server, line, cause, named):
    assert_refused(stream(server, TOTALS, (LINES + line).encode(), "json_lines"), cause, named)


@pytest.mark.parametrize(
    ("bad", "cause"), [(["NA", [1]], "non_numeric_value"), ([[1], "NA"], "wrong_type")]
)
def test_the_first_bad_row_of_many_is_named(server, bad, cause):
    question = claims("sum(x) = 0")
    rows = [{"x": x, "unused": [{}]} for x in [1] * 5000 + bad]
    outcome = stream(server, question, tables.to_json_lines(rows), "json_lines")
    assert_refused(outcome, cause, "line 5001:", 'column "x"')
    assert_refused(inline(server, question, rows=rows), cause, "at /rows/5000:", 'column "x"')


def test_a_late_cell_with_a_columns_name_is_no_header(server):
    outcome = stream(server, claims("count(note) = 2"), b"note\nfirst\nsee, note\n")
    assert_refused(outcome, "malformed_table", "line 3", "delimiter")


def test_json_is_not_read_as_csv(server):
    outcome = stream(server, claims("count(*) = 2"), b'{"x":1}\n{"x":2}\n')
    assert_refused(outcome, "ambiguous_input", "format jsonl")


def test_a_claimed_row_may_be_all_null(server):
    question, claimed = grouped("k", "sum(x) AS total"), b"k,total\na,1\n,\n"
    assert_holds(stream(server, question, b"id,k,x\n1,a,1\n2,,\n", claimed=claimed))
    assert_holds(stream(server, question, b"id,k,x\n1,a,1\n", claimed=claimed))
    assert not reply(stream(server, question, b"id,k,x\n1,a,1\n2,,5\n", claimed=claimed))["valid"]


@pytest.mark.parametrize(
    ("layout", "write"),
    [
        ("json_lines", tables.to_json_lines),
        ("arrow", lambda rows: tables.to_arrow_stream(pa.Table.from_pylist(rows))),
    ],
)
def test_a_typed_claimed_key_names_the_csv_group_spelt_like_it(server, layout, write):
    options = {"claimed": write([{"k": Decimal("12.50"), "n": 1}]), "claimed_layout": layout}
    assert_holds(stream(server, grouped("k", "count(*) AS n"), b"k\n12.50\n", **options))


def test_an_exponent_sets_the_places_of_a_written_claim_but_not_of_a_float(server):
    table = b"k,x\na,2400000000000000\n"
    assert_holds(stream(server, claims("sum(x) = 2e15", round="half_up"), table))
    assert not reply(stream(server, claims("sum(x) = 2.0e15", round="half_up"), table))["valid"]
    claimed = tables.to_arrow_stream(pa.table({"k": ["a"], "total": [2e15]}))
    question = grouped("k", "sum(x) AS total", round="half_up")
    assert not reply(stream(server, question, table, claimed=claimed, claimed_layout="arrow"))[
        "valid"
    ]
