"""Requests of many MiB, and compressed ones."""

import gzip
from functools import cache

from tests.server.peers import MIB
from tests.support.outcomes import Outcome
from tests.support.server import Server
from tests.support.tools import AUDIT, QUERY, REPORT, TOOLS
from tests.support.transports import http_call

LIMIT = 64 * MIB
SMALL = b'{"question":{"claims":["sum(x) = 3"]},"rows":[{"x":1},{"x":2}]}'
GZIP = {"Content-Encoding": "gzip"}

_ZIPPED = gzip.compress(SMALL, mtime=0)
# Each body, and words of its refusal.
BROKEN = {
    "empty": (b"", "cut short"),
    "no trailer": (_ZIPPED[:-8], "cut short"),
    "half": (_ZIPPED[: len(_ZIPPED) // 2], "cut short"),
    "wrong checksum": (_ZIPPED[:-8] + bytes(4) + _ZIPPED[-4:], "corrupt"),
    "wrong size": (_ZIPPED[:-4] + b"\xff" * 4, "corrupt"),
    "more after it": (_ZIPPED + b"more", "corrupt"),
    "not gzip": (SMALL, "corrupt"),
}


@cache
def orders(tool_id: str, form: str = "rows", size: int = LIMIT) -> bytes:
    """A true claim about every row of a table that fills `size` bytes."""
    row = b'{"id":%8d,"region":"r%d","amount":1.25},' if form == "rows" else rb"%08d,r%d,1.25\n"
    count = (size - 1000) // len(row % (0, 0)) // 4 * 4
    rows = b"".join(row % (10_000_000 + i, i % 7) for i in range(count))
    table = (
        b'"rows":[%b]' % rows[:-1] if form == "rows" else rb'"csv":"id,region,amount\n%b"' % rows
    )
    total, named = count // 4 * 5, b'"tables":[{"name":"t",%b}]' % table
    sql = b'"sql":"SELECT sum(amount) FROM t"'
    claims = b'"sum(amount) = %d","count(distinct id) = %d"' % (total, count)
    parts = {
        AUDIT: (b'"question":{"claims":[%b]}' % claims, table),
        QUERY: (b'"question":{%b,"values":["%d"]}' % (sql, total), named),
        REPORT: (
            b'"report":"We took in %d.","question":{"checks":[{"quote":"%d",%b}]}'
            % (total, total, sql),
            named,
        ),
    }
    return (b"{%b,%b}" % parts[tool_id]).ljust(size)


@cache
def bomb() -> bytes:
    """It stands for 16 GiB, and ends by claiming to be small."""
    return gzip.compress(b" " * (16 * MIB)) * 1024 + _ZIPPED


def post_gzipped(server: Server, body: bytes, tool_id: str = AUDIT) -> Outcome:
    return http_call(server, "POST", TOOLS[tool_id].url, body, GZIP).outcome()
