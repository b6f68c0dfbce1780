"""`tablecheck mcp` as a host sees it: lines of JSON-RPC on a child's standard streams."""

import copy
import json
import subprocess
import tempfile
import threading
from pathlib import Path
from typing import Any, Self

from tests.support.programs import CLIENT, TIMEOUT_SECONDS, environment
from tests.support.tools import AUDIT, QUERY, REPORT, TOOLS, Json
from tests.support.transports import Request, encode

DESCRIBE = "table-describe"
STATELESS = "2026-07-28"
HANDSHAKES = ["2025-11-25", "2025-06-18", "2024-11-05"]
VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
CAPABILITIES_KEY = "io.modelcontextprotocol/clientCapabilities"
SERVER_KEY = "io.modelcontextprotocol/serverInfo"
META = {VERSION_KEY: STATELESS, CAPABILITIES_KEY: {}}


class Session:
    """Runs for the length of a `with` block, and must then exit with 0 and no more to say."""

    def __init__(self, *flags: Path | str, cwd: Path | None = None) -> None:
        self._command = [CLIENT, "mcp", *flags]
        self._cwd = cwd
        self._meta: Json = META
        self._last_id = 0

    def __enter__(self) -> Self:
        self._log = tempfile.TemporaryFile()
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": self._log}
        self._process = subprocess.Popen(self._command, cwd=self._cwd, env=environment(), **pipes)
        return self

    def __exit__(self, *exception: object) -> None:
        with self._log:
            try:
                rest, _ = self._process.communicate(timeout=TIMEOUT_SECONDS)
            finally:
                self._process.kill()
            self._log.seek(0)
            assert (self._process.wait(), rest) == (0, b""), self._log.read()[-8000:]

    def send(self, message: Request) -> None:
        self._process.stdin.write(encode(message) + b"\n")
        self._process.stdin.flush()

    def receive_line(self) -> bytes:
        watchdog = threading.Timer(TIMEOUT_SECONDS, self._process.kill)
        watchdog.start()
        line = self._process.stdout.readline()
        watchdog.cancel()
        assert line.endswith(b"\n"), "the server ended or hung"
        return line

    def exchange(self, message: Request) -> Json:
        self.send(message)
        response = json.loads(self.receive_line().decode())
        assert response["jsonrpc"] == "2.0"
        assert response.keys() - {"jsonrpc", "id"} in ({"result"}, {"error"}), response
        return response

    def request(self, method: str, **params: Any) -> Json:
        """The whole response. A parameter that is bytes is sent as it is."""
        self._last_id += 1
        members = [
            b'"%b":%b' % (name.encode(), encode(value))
            for name, value in ({"_meta": self._meta} | params).items()
        ]
        head = encode({"jsonrpc": "2.0", "id": self._last_id, "method": method})
        response = self.exchange(b'%b,"params":{%b}}' % (head[:-1], b",".join(members)))
        assert response.get("id") == self._last_id, response
        return response

    def initialize(self, version: str) -> Json:
        """Shakes hands, after which requests no longer name a version."""
        self._meta = {}
        client = {"name": "test", "version": "1"}
        params = {"protocolVersion": version, "capabilities": {}, "clientInfo": client}
        result = self.request("initialize", **params)["result"]
        self.send({"jsonrpc": "2.0", "method": "notifications/initialized"})
        return result

    def call(self, tool_id: str, arguments: Request) -> Json | str:
        response = self.request("tools/call", name=tool_id, arguments=arguments)
        assert "result" in response, response
        return tool_outcome(response["result"])


def listed_tools(session: Session) -> dict[str, Json]:
    return {tool["name"]: tool for tool in session.request("tools/list")["result"]["tools"]}


def tool_outcome(result: Json) -> Json | str:
    """A tool's output, or the text of its refusal."""
    (block,) = result["content"]
    assert block["type"] == "text"
    if result.get("isError"):
        # Some clients would hold it to the output schema, and lose the error's text.
        assert "structuredContent" not in result
        return block["text"]
    assert json.loads(block["text"]) == result["structuredContent"]
    return result["structuredContent"]


def _saved(table: Json, stem: Path) -> str:
    """Takes an inline table out of `table`, and into a file."""
    path = stem.with_suffix(".csv" if "csv" in table else ".json")
    path.write_bytes(table.pop("csv").encode() if "csv" in table else encode(table.pop("rows")))
    return str(path)


def examples(folder: Path) -> list[tuple[str, Json, Json]]:
    """Every tool's id, arguments and output. The tools that take paths get files in `folder`."""
    found = []
    for tool_id, tool in TOOLS.items():
        for example in tool.definition["examples"]:
            arguments = copy.deepcopy(example["input"])
            stem = f"example{len(found)}"
            if tool_id == AUDIT:
                arguments["paths"] = [_saved(arguments, folder / stem)]
            elif tool_id in (QUERY, REPORT):
                for table in arguments["tables"]:
                    table["path"] = _saved(table, folder / f"{stem}-{table['name']}")
            output = copy.deepcopy(example["output"])
            if tool_id == REPORT:  # An agent is not told its own checks again.
                output["blocks"] = []
                for figure in output["figures"]:
                    figure.pop("block", None)
            found.append((tool_id, arguments, output))
    return found
