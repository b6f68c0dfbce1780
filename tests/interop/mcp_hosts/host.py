"""An MCP host on the official Python SDK. mcp_sdks_test.py says what it reads and prints."""

import asyncio
import json
import sys

from mcp import Client, MCPError, StdioServerParameters


def as_json(model):
    return model.model_dump(mode="json", by_alias=True, exclude_unset=True)


async def call_tool(client, call):
    try:
        return as_json(await client.call_tool(**call))
    except MCPError as error:
        return {"error": error.code}


async def main(plan):
    server = StdioServerParameters(command=plan["command"], args=plan["args"])
    async with Client(server, mode=plan["mode"]) as client:
        tools = as_json(await client.list_tools())["tools"]
        results = await asyncio.gather(*(call_tool(client, call) for call in plan["calls"]))
        return {"version": client.protocol_version, "tools": tools, "results": results}


print(json.dumps(asyncio.run(main(json.load(sys.stdin)))))
