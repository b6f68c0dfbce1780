"""The tools, as the command's list and the service's descriptor give them."""

import json
from dataclasses import dataclass
from typing import Any

from google.api import annotations_pb2
from google.protobuf.descriptor import MethodDescriptor
from tablecheck.v1 import service_pb2

from tests.support.programs import CLIENT, run

type Json = dict[str, Any]

AGGREGATE = "table-aggregate-check"
GROUP_BY = "table-groupby-check"
SEMI_JOIN = "join-semi-result-check"
COUNT_DISTINCT = "table-count-distinct-check"
INNER_JOIN = "join-inner-result-check"
LEFT_JOIN = "join-left-result-check"
AUDIT = "table-audit"
QUERY = "table-query-check"
REPORT = "table-report-check"

SERVICE = service_pb2.DESCRIPTOR.services_by_name["TableCheckService"]


@dataclass(frozen=True)
class Tool:
    definition: Json

    @property
    def url(self) -> str:
        return f"/v1/tools/{self.definition['id']}/versions/{self.definition['version']}/execute"

    @property
    def method(self) -> MethodDescriptor:
        """The one RPC that a gateway would route `url` to."""
        (method,) = (
            method
            for method in SERVICE.methods
            if method.GetOptions().Extensions[annotations_pb2.http].post == self.url
        )
        return method

    @property
    def example(self) -> Json:
        """The first example's request."""
        return self.definition["examples"][0]["input"]


def _definitions() -> list[Json]:
    listed = json.loads(run(CLIENT, "tools", "--json").stdout)["tools"]
    added = ("execute_url", "rpc")
    return [{name: part for name, part in tool.items() if name not in added} for tool in listed]


TOOLS = {tool["id"]: Tool(tool) for tool in sorted(_definitions(), key=lambda tool: tool["id"])}
