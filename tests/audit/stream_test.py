"""A stream that is cut short, cancelled, out of order or corrupt never gets a verdict."""

import gzip
import itertools
import random
import struct
import threading

import grpc
import pyarrow as pa
import pytest
from tablecheck.v1 import service_pb2_grpc

from tests.audit import tables
from tests.audit.calls import (
    Message,
    assert_holds,
    assert_refused,
    claims,
    command,
    ended,
    file_messages,
    grouped,
    question_message,
    send,
    stream,
)
from tests.support.outcomes import Refusal
from tests.support.programs import TIMEOUT_SECONDS
from tests.support.server import Server

# It holds for any number of rows, so a reader that stopped early would call it valid.
ANY_PREFIX = claims("max(x) = 7")
SEVENS = pa.table({"x": [7] * 6})

GROUPED = ended(
    [
        question_message(grouped("k", "max(x) AS most", partial=True)),
        *file_messages(b"k,x\na,7\na,7\n", chunk_bytes=9),
        *file_messages(b"k,most\na,7\n", claimed=True),
    ]
)
QUESTION, TABLE, CHUNK, LAST_CHUNK, CLAIMED, CLAIMED_CHUNK, END = GROUPED


def test_the_whole_stream_holds(server):
    assert_holds(send(server, GROUPED))
    assert_holds(send(server, [*GROUPED[:3], Message(chunk=b""), *GROUPED[3:]]))


@pytest.mark.parametrize("count", range(len(GROUPED)))
def test_cut_short(server, count):
    assert_refused(send(server, GROUPED[:count]), "broken_stream", "before its end")


@pytest.mark.parametrize("index", range(len(GROUPED)))
def test_a_message_lost_or_repeated(server, index):
    before, message, after = GROUPED[:index], GROUPED[index], GROUPED[index + 1 :]
    for parts in ([*before, *after], [*before, message, message, *after]):
        assert send(server, parts).code == grpc.StatusCode.INVALID_ARGUMENT.value[0]


def test_any_two_messages_swapped(server):
    for one, other in itertools.combinations(range(len(GROUPED)), 2):
        parts = list(GROUPED)
        parts[one], parts[other] = parts[other], parts[one]
        assert isinstance(send(server, parts), Refusal), (one, other)


@pytest.mark.parametrize("error", [-1, 1, -END.end.byte_count, 2**32])
def test_a_wrong_byte_count(server, error):
    end = Message(end={"byte_count": END.end.byte_count + error})
    assert_refused(send(server, [*GROUPED[:-1], end]), "broken_stream", str(end.end.byte_count))


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        (ended([QUESTION]), "missing_field"),
        (ended([QUESTION, TABLE, CHUNK, LAST_CHUNK]), "missing_field"),
        (ended([QUESTION, CLAIMED, CLAIMED_CHUNK]), "missing_field"),
        (ended([*GROUPED[:-1], TABLE, CHUNK]), "malformed_request"),
        (ended([question_message(ANY_PREFIX), *GROUPED[1:-1]]), "invalid_value"),
        ([*GROUPED[:3], Message(), *GROUPED[3:]], "broken_stream"),
        ([*GROUPED, CHUNK], "broken_stream"),
        ([QUESTION, Message(file={"format": 99}), *GROUPED[2:]], "invalid_value"),
        ([QUESTION, Message(file={"name": "t.csv"}), *GROUPED[2:]], "missing_field"),
    ],
)
def test_a_part_that_is_absent_or_does_not_belong(server, parts, cause):
    assert_refused(send(server, parts), cause)


def test_a_name_is_never_opened(server, tmp_path):
    (tmp_path / "t.csv").write_text("x\n7\n")
    file = Message(file={"format": "TABLE_FORMAT_CSV", "name": str(tmp_path / "t.csv")})
    outcome = send(server, ended([question_message(ANY_PREFIX), file]))
    assert_refused(outcome, "malformed_table", "empty")


@pytest.mark.parametrize("count", [1, 3, len(GROUPED)])
def test_cancelled(count):
    sent, cancelled = threading.Event(), threading.Event()

    def parts():
        yield from GROUPED[:count]
        sent.set()
        cancelled.wait(TIMEOUT_SECONDS)

    # Leaving the block waits for the server to exit, which a stream left running would prevent.
    with Server(f"--shutdown-grace={2 * TIMEOUT_SECONDS}", "--idle-timeout=1000") as server:
        call = service_pb2_grpc.TableCheckServiceStub(server.channel).StreamAudit.future(parts())
        assert sent.wait(TIMEOUT_SECONDS)
        assert_holds(send(server, GROUPED))
        # It can be cancelled only because it has had no verdict yet.
        assert call.cancel()
        cancelled.set()
        assert_holds(send(server, GROUPED))


@pytest.mark.parametrize(
    ("layout", "data"),
    [
        ("csv", gzip.compress(b"x\n" + b"7\n" * 100)),
        ("json", b'[{"x": 7}, {"x": 7, "y": "]"}]'),
        ("arrow", tables.to_arrow_stream(SEVENS, 3)),
    ],
    ids=["gzip", "json", "arrow"],
)
def test_a_file_cut_at_any_byte_before_it_was_sent(server, layout, data):
    assert_holds(stream(server, ANY_PREFIX, data, layout))
    outcomes = {size: stream(server, ANY_PREFIX, data[:size], layout) for size in range(len(data))}
    assert [size for size, outcome in outcomes.items() if not isinstance(outcome, Refusal)] == []


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("t.parquet", tables.to_parquet(SEVENS)),
        ("t.arrow", tables.to_arrow_file(SEVENS, 3)),
        ("t.arrows", tables.to_arrow_stream(SEVENS, 3)),
        ("t.csv.gz", gzip.compress(b"x\n7\n")),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_local_file_that_lost_its_end(server, tmp_path, name, data):
    (tmp_path / name).write_bytes(data[:-8])
    for way in ([], ["--server", server.grpc_address]):
        assert_refused(command(ANY_PREFIX, tmp_path / name, *way), "malformed_table", name)


def test_gzip_with_a_wrong_checksum(server):
    data = gzip.compress(b"x\n7\n1\n", compresslevel=0)
    assert_refused(stream(server, ANY_PREFIX, data.replace(b"\n1\n", b"\n2\n")), "malformed_table")


def test_parquet_with_a_wrong_checksum():
    plain = {"compression": "none", "use_dictionary": False, "write_statistics": False}
    data = tables.to_parquet(SEVENS, write_page_checksum=True, **plain)
    data = data.replace(struct.pack("<2q", 7, 7), struct.pack("<2q", 7, 6), 1)
    assert_refused(command(ANY_PREFIX, "-", "--format=parquet", stdin=data), "malformed_table")


def test_parquet_that_points_outside_its_dictionary():
    data = tables.to_parquet(pa.table({"x": list("abccbabc")}), compression="none")
    question = claims("count(DISTINCT x) = 3")
    assert_holds(command(question, "-", "--format=parquet", stdin=data))
    # Two bits an index, one run of eight, and the indices. The first becomes 3.
    data = data.replace(b"\x02\x03\xa4\x91", b"\x02\x03\xa7\x91")
    assert_refused(command(question, "-", "--format=parquet", stdin=data), "malformed_table")


@pytest.mark.parametrize(
    ("column", "good", "bad"),
    [
        (pa.array(["abc", "defg", "hi"]), (0, 3, 7, 9), (0, 2**30, 7, 9)),
        (pa.array(["abc", "defg", "hi"]), (0, 3, 7, 9), (0, 7, 3, 9)),
        (pa.array(list("abccb")).dictionary_encode(), (0, 1, 2, 2, 1), (0, 1, 2, 3, 1)),
        (pa.array(list("abccb")).dictionary_encode(), (0, 1, 2, 2, 1), (0, 1, 2, -1, 1)),
    ],
    ids=["offset too far", "offsets backwards", "index too far", "negative index"],
)
def test_arrow_that_points_outside_its_buffers(server, column, good, bad):
    data = tables.to_arrow_stream(pa.table({"x": column}))
    question = claims("count(DISTINCT x) = 3")
    assert_holds(stream(server, question, data, "arrow"))
    data = data.replace(*(struct.pack(f"<{len(words)}i", *words) for words in (good, bad)))
    assert_refused(stream(server, question, data, "arrow"), "malformed_table")


def test_two_arrow_streams_in_one_file(server):
    data = tables.to_arrow_stream(SEVENS) * 2
    assert_refused(stream(server, ANY_PREFIX, data, "arrow"), "malformed_table", "after")


def test_arrow_with_a_byte_changed_never_harms_the_server(server):
    """Arrow has no checksum, so some changes give another good table."""
    rng = random.Random(0)
    table = pa.Table.from_pylist(tables.orders(rng, 8), tables.SCHEMA)
    table = table.set_column(2, "status", table["status"].dictionary_encode())
    data = tables.to_arrow_stream(table, 4)
    question = claims("count(DISTINCT region) = -1", "sum(amount) = 0", where="status <> ''")
    causes = set()
    for _ in range(400):
        changed = bytearray(data)
        changed[rng.randrange(len(data))] ^= rng.choice([1, 0x80, 0xFF])
        outcome = stream(server, question, bytes(changed), "arrow")
        if isinstance(outcome, Refusal):
            causes.add(outcome.cause)
        else:
            assert outcome["valid"] is False
    assert "malformed_table" in causes
    assert causes <= {"malformed_table", "limit_exceeded", "unknown_column", "wrong_type"}
    assert_holds(send(server, GROUPED))
