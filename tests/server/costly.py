"""Small requests that ask for more work than anyone would wait for, each of another operator."""

from collections.abc import Iterator
from typing import Any

import grpc
from tablecheck.v1 import query_pb2, service_pb2_grpc

from tests.support.programs import TIMEOUT_SECONDS
from tests.support.tools import Json

TABLE = "x\n" + "".join(f"{number}\n" for number in range(1, 2001))
_PAIRS = "t a, t b"
_TRIPLES = "t a, t b, t c"
_HUGE = "power(7, 50000)"
_LONG = "(SELECT max(repeat('ab', 400000 + x)) AS s FROM t WHERE x <= 8 GROUP BY x) l"

ENDLESS = {
    "join": f"SELECT count(*) FROM {_TRIPLES} WHERE a.x / 7 + b.x / 11 < c.x / 13",
    "quotients": f"SELECT count({_HUGE} / (power(3, 50000) + a.x * b.x)) FROM {_PAIRS}",
    "sum": f"SELECT sum(1 / (power(3, 20) + a.x % 4000)) > 0 FROM {_TRIPLES}",
    "powers": f"SELECT count(power(1 + a.x / 7919, 9000 + b.x)) FROM {_PAIRS}",
    "sort": f"SELECT max(r) FROM {_TRIPLES}, "
    f"(SELECT rank() OVER (ORDER BY {_HUGE} / (x + 0.5)) r FROM t) w WHERE r / 3 < c.x",
    "regex": f"SELECT count(*) FROM {_TRIPLES} "
    "WHERE repeat('ab', 2000 + a.x % 9) || b.x ~ '(a|b)*a(a|b){200}c'",
    "like": f"SELECT count(*) FROM {_PAIRS}, {_LONG} WHERE s LIKE '%' || a.x || 'a%' || b.x",
    "long keys": f"SELECT count(DISTINCT CASE WHEN a.x + b.x > 0 THEN s END) "
    f"FROM {_PAIRS}, {_LONG}",
    "lengths": f"SELECT sum(position(a.x || 'ab' || b.x IN s)) FROM {_PAIRS}, {_LONG}",
    "window": f"SELECT max(m) FROM t c, (SELECT sum({_HUGE} / a.x) "
    "OVER (ORDER BY a.x, b.x ROWS 50 PRECEDING) > 0 m FROM t a, t b WHERE b.x < 2) w, "
    f"{_PAIRS} WHERE a.x / 3 < b.x / 7",
    "subquery": "SELECT count(*) FROM t o "
    f"WHERE x > (SELECT avg(a.x / 7) FROM {_PAIRS} WHERE a.x / 3 + b.x / 7 < o.x)",
}

# It takes a third of a second, in arithmetic on numbers of 2,000 digits.
WIDE_AUDIT = {"question": {"claims": ["avg(x)=1e-999"] * 64}, "csv": "x\n1e1000\n1e-1000\n7\n"}


def inline(sql: str) -> Json:
    return {"question": {"sql": sql, "values": ["1"]}, "tables": [{"name": "t", "csv": TABLE}]}


def stream_messages(sql: str, data: bytes = TABLE.encode(), layout: str = "CSV") -> Iterator[Any]:
    message = query_pb2.StreamQueryRequest
    yield message(question={"sql": sql, "values": ["1"]})
    yield message(file={"format": f"TABLE_FORMAT_{layout}", "table": "t"})
    for start in range(0, len(data), 1 << 20):
        yield message(chunk=data[start : start + (1 << 20)])
    yield message(end={"byte_count": len(data)})


def start_stream(
    channel: grpc.Channel, sql: str, timeout: float = TIMEOUT_SECONDS, **table: Any
) -> grpc.Future:
    method = service_pb2_grpc.TableCheckServiceStub(channel).StreamQuery
    return method.future(stream_messages(sql, **table), timeout)
