// An MCP host on the official TypeScript SDKs. mcp_sdks_test.py says what it reads and prints.
import { json } from "node:stream/consumers";

import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Client as ClientV1 } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as TransportV1 } from "@modelcontextprotocol/sdk/client/stdio.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";

interface Plan {
  mode: string;
  command: string;
  args: string[];
  calls: { name: string; arguments: Record<string, unknown> }[];
}

const identity = { name: "test", version: "1" };

async function connectV1({ command, args }: Plan) {
  const client = new ClientV1(identity);
  const transport: Transport = new TransportV1({ command, args });
  let version: string | undefined;
  // This SDK tells only its transport what was agreed.
  transport.setProtocolVersion = (agreed) => (version = agreed);
  await client.connect(transport);
  return { client, version };
}

async function connect({ mode, command, args }: Plan) {
  const client = new Client(identity, {
    versionNegotiation: { mode: mode === "legacy" || mode === "auto" ? mode : { pin: mode } },
  });
  await client.connect(new StdioClientTransport({ command, args }));
  return { client, version: client.getNegotiatedProtocolVersion() };
}

const plan = (await json(process.stdin)) as Plan;
const { client, version } = await (plan.mode === "v1" ? connectV1(plan) : connect(plan));
const { tools } = await client.listTools();
const results = await Promise.all(
  plan.calls.map((call) => client.callTool(call).catch((error) => ({ error: error.code ?? `${error}` }))),
);
await client.close();
console.log(JSON.stringify({ version, tools, results }));
