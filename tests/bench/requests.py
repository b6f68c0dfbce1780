"""One large request: over REST, inside core, through Envoy, and at its worst."""

import json
import subprocess
from collections.abc import Callable, Iterator
from http.client import HTTPConnection
from pathlib import Path

from tests.bench.measure import Figure, medians, ms, require
from tests.bench.orders import Orders, Question
from tests.bench.worst_cases import REFUSED, worst_cases
from tests.interop.gateway import Gateway
from tests.support.messages import to_message
from tests.support.programs import BIN
from tests.support.server import Server
from tests.support.tools import GROUP_BY, TOOLS, Json
from tests.support.transports import encode

QUESTION = Question(Orders("rows", rows=10_000))


def poster(server: Server, tool_id: str, body: bytes) -> Callable[[], bytes]:
    connection = HTTPConnection(server.http_address)

    def post() -> bytes:
        connection.request("POST", TOOLS[tool_id].url, body)
        return connection.getresponse().read()

    return post


def request_about(rows_file: Path) -> Json:
    table = QUESTION.orders.relation().project("* REPLACE (amount::VARCHAR AS amount)")
    rows = table.pl().to_dicts()
    rows_file.write_bytes(encode(rows))
    return {
        "rows": rows,
        "group_by": ["customer"],
        "aggregates": [
            {"function": "count_star"},
            {"function": "sum", "column": "amount"},
            {"function": "max", "column": "qty"},
        ],
        "row_order": "unordered",
        "claimed_rows": [
            {"key": [key], "values": [str(value) for value in values]}
            for key, *values in QUESTION.agreed_answer(rows_file).rows()
        ],
    }


def in_core(request: Json, folder: Path) -> Iterator[Figure]:
    files = [folder / "request.json", folder / "request.binpb"]
    files[0].write_bytes(encode(request))
    files[1].write_bytes(to_message(GROUP_BY, request).SerializeToString())
    took = json.loads(subprocess.check_output([BIN / "tests/bench/in_core", *files]))
    yield Figure("the same inside core", took["json_check"], "simdjson", took["json_parse"], 3)
    yield Figure(
        "the same as a typed message", took["typed_check"], "parsing it", took["typed_parse"], 1.3
    )


def measure(folder: Path) -> Iterator[Figure]:
    rows_file = folder / "rows.json"
    request = request_about(rows_file)
    with Server() as server, Gateway(server.grpc_address) as gateway:
        direct, proxied = (poster(each, GROUP_BY, encode(request)) for each in (server, gateway))
        require(all(json.loads(post())["valid"] for post in (direct, proxied)), "we disagree")
        took = medians(
            200,
            direct=direct,
            DuckDB=lambda: QUESTION.with_duckdb(rows_file),
            Polars=lambda: QUESTION.with_polars(rows_file),
            proxied=proxied,
        )
        fast, slow = sorted(["DuckDB", "Polars"], key=took.__getitem__)
        remark = f"{slow} {ms(took[slow])}"
        yield Figure("10,000 rows over REST", took["direct"], fast, took[fast], 1 / 3, remark)
        yield from in_core(request, folder)
        yield Figure("the same through Envoy", took["proxied"], "direct", took["direct"])

        posts = {name: poster(server, *call) for name, call in worst_cases().items()}
        refused = {name for name, post in posts.items() if "valid" not in json.loads(post())}
        require(refused == REFUSED, f"these worst cases were refused: {refused}")
        worst = medians(5, **posts)
        name = max(worst, key=worst.__getitem__)
        yield Figure(
            "the slowest worst case", worst[name], "10,000 rows", took["direct"], None, name
        )
