// Checks a total. Usage: node dist/main.js HOST:PORT
import { ConnectError, createClient } from "@connectrpc/connect";
import { createGrpcTransport } from "@connectrpc/connect-node";

import { ErrorInfoSchema } from "./gen/google/rpc/error_details_pb.js";
import { AggregateFunction } from "./gen/tablecheck/v1/common_pb.js";
import { TableCheckService } from "./gen/tablecheck/v1/service_pb.js";

const client = createClient(
  TableCheckService,
  createGrpcTransport({ baseUrl: `http://${process.argv[2]}`, defaultTimeoutMs: 30_000 }),
);

function checkTotal(amounts: (string | number | null)[], total: string) {
  return client.checkAggregate({
    rows: amounts.map((amount) => ({ amount })),
    claims: [
      {
        function: AggregateFunction.SUM,
        column: "amount",
        value: { kind: { case: "number", value: total } },
      },
    ],
  });
}

// Decimals travel as strings, so that they never pass through a float.
const amounts = ["12.50", 7, null];

const { valid } = await checkTotal(amounts, "19.50");
console.log(`19.50 holds: ${valid}`);

const { firstDiscrepancy: wrong } = await checkTotal(amounts, "20");
console.log(`claimed ${wrong?.claimed}, computed ${wrong?.computed}`);

try {
  await checkTotal(["12,50"], "12.50");
} catch (error) {
  const [info] = ConnectError.from(error).findDetails(ErrorInfoSchema);
  if (!info) throw error;
  console.log(`refused: ${info.metadata.cause} at ${info.metadata.path}`);
}
