"""Usage: seeds.py FOLDER. Writes each fuzzer's first inputs to a folder of its name there."""

import io
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from random import Random
from zipfile import ZipFile

import pyarrow as pa

from tests.files import workbooks
from tests.files.workbooks import row, text
from tests.postgres.selects import random_select
from tests.postgres.styles import DUCKDB, SQLITE, USUAL
from tests.query.functions import CASES as FUNCTIONS
from tests.support.cases import CASES
from tests.support.mcp import META
from tests.support.messages import Inexpressible, to_message
from tests.support.tools import TOOLS
from tests.support.transports import encode


def request() -> Iterator[bytes]:
    for case in CASES:
        for number in range(len(TOOLS)):
            yield bytes([number]) + encode(case.request)
            if isinstance(case.request, dict):
                with suppress(Inexpressible):
                    message = to_message(case.tool_id, case.request)
                    yield bytes([0x80 + number]) + message.SerializeToString()


def numbers() -> Iterator[bytes]:
    yield b"0\n-12.50\n1e-05\n+.5\n 007 \n1.234,5\n1,234.5\n14/3\nnull"
    yield b"9223372036854775807\n1\n0.1\n-922337203685477580.8\n9007199254740992\n1234567.8"
    yield b"1e38\n1e38\n-170141183460469231731687303715884105728\n0.0000999999999999999999"


def question() -> Iterator[bytes]:
    yield b"avg(x) = 7/3\nk IN ('a', NULL) AND NOT (x >= 1.5 OR \"Unit Price\" IS NOT NULL)"
    yield b"count(DISTINCT \"Unit Price\") AS x\n2 <> x OR k < '2025-01-01' OR k = true"
    yield b'min("unit price") = -700.0'
    yield b"count(*) = 1\nat BETWEEN '2025-04' AND '2025-04-12' OR at = '2025-04-12 12:00:00.25Z'"


def query() -> Iterator[bytes]:
    for expression, _, _ in FUNCTIONS:
        yield f"SELECT {expression} FROM t1".encode()
    for seed in range(100):
        yield random_select(Random(seed), (USUAL, DUCKDB, SQLITE)[seed % 3])[0].encode()


def csv() -> Iterator[bytes]:
    yield b"k,x\na,1\n,\n\n" * 30
    yield b'"a ""b""\r\n",5" x 3,""\r\n"c" ,d\r' * 5
    yield b'k,x\n"left open,1\n"b",2\n"'


def stream() -> Iterator[bytes]:
    arrow = pa.BufferOutputStream()
    table = pa.table({"k": pa.array(["a", None]).dictionary_encode(), "x": [1, 2]})
    with pa.ipc.new_stream(arrow, table.schema) as writer:
        writer.write(table)
    files = [
        b'Title\r\n\r\nk;x\r\n"a ""b""\n";1\r\n;\r\nTotal;2\r\nc;2',
        b'{"k":"a","x":1}\n{"k":1.0,"x":"2","y":[{}]}\n',
        b'[{"k":"\\u00e9}","x":1},\r\n{"x":2}]',
        arrow.getvalue().to_pybytes(),
    ]
    for number, file in enumerate(files, 1):
        rest = b"." * number + b"\x1eC" + file[:9] + b"\x1eC" + file[9:] + b"\x1e"
        yield from (b"Q\x1eF%bE" % rest, b"Q.\x1eF%bE" % rest, b"G\x1eF%bK%bE" % (rest, rest))


def workbook() -> Iterator[bytes]:
    rows = [
        row(text("k"), text("x")),
        row('<c r="A2" t="s"><v>0</v></c><c r="B2"><f>1</f><v>1.5E-3</v></c>'),
        '<row r="5"><c s="1"><v>45678.5</v></c><c t="str"><v>1,5</v></c>'
        + '<c t="e"><v>#N/A</v></c></row>',
        row('<c t="d"><v>2025-01-02T00:00</v></c><c/><c t="b"><v>1</v></c>'),
        '<mergeCell ref="A2:A9"/><mergeCell ref="B2:C6"/>',
    ]
    data = workbooks.workbook(rows, ["<si><r><t>a_x000D_</t></r><rPh><t>b</t></rPh></si>"])
    yield data
    names = ["sheet.xml", "strings.xml", "styles.xml", "book.xml", "_rels/book.xml.rels"]
    with ZipFile(io.BytesIO(data)) as archive:
        parts = [archive.read(f"xl/{name}") for name in names] + [archive.read("_rels/.rels")]
    yield b"\x1e".join(parts)
    parts[2] = (
        b'<s><numFmts><numFmt numFmtId="14" formatCode="[$-409]h:mm \\a&quot;b&quot;"/></numFmts>'
        + parts[2][3:]
    )
    yield b"\x1e".join(parts)


def report() -> Iterator[bytes]:
    prose = "# Top 5 in 2024\n\n1. about 2 of **$1.2M**, over 7, half, one in ten &amp; −3%\n\n"
    yield f"M{prose}| Key | Sum (k) |\n|-|-:|\n| a | 1.20455 |\n| b | 9.31012 |\n".encode()
    yield b"M- Sales: 10,514.67\n- Count: 2\n\n```\n7\n```\n<p>ISO 1</p> [3](x) ~~4~~\n"
    yield b"CKey,Jan,Feb,Total,Share\na,1204.55,,1204.55,11%\nb,-,9310.12,9310,89%\nAll,1,2,3,\n"
    yield b"C,,2024,,,k;v\nA,x,1,(2),,a;1,5\n,y,3,4\nA Total,,4,2\n\nTitle\nn,5\n"
    yield b'X[>=1000]"$"#,##0.0,"k";(0.00%);0.0E+00\nSUM(A$1:A2)/S!A3-1+IFERROR(A4,"A1")'


def mcp() -> Iterator[bytes]:
    def line(method: str, **params: object) -> bytes:
        return encode({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}) + b"\n"

    yield line("initialize", protocolVersion="2025-11-25") + line("ping") + line("tools/list")
    yield line("server/discover", _meta=META)
    for tool_id, tool in TOOLS.items():
        yield line("tools/call", _meta=META, name=tool_id, arguments=tool.example)
    grouped = {"group_by": ["k"], "aggregates": ["sum(x) AS x"]}
    arguments = {"paths": ["t.csv"], "question": grouped, "claimed_rows": [{"k": "a", "x": 1}]}
    yield line("tools/call", _meta=META, name="table-audit", arguments=arguments)


if __name__ == "__main__":
    for seeds in (request, numbers, question, query, csv, stream, workbook, report, mcp):
        folder = Path(sys.argv[1], seeds.__name__)
        folder.mkdir()
        for number, seed in enumerate(seeds()):
            (folder / str(number)).write_bytes(seed)
