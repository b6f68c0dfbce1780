"""Checks a total with the bare stubs. Usage: python main.py HOST:PORT"""

import sys

import grpc
from google.rpc.error_details_pb2 import ErrorInfo
from grpc_status import rpc_status
from tablecheck.v1.aggregate_pb2 import CheckAggregateRequest, CheckAggregateResponse
from tablecheck.v1.common_pb2 import AGGREGATE_FUNCTION_SUM, ClaimedValue
from tablecheck.v1.service_pb2_grpc import TableCheckServiceStub


def check_total(
    stub: TableCheckServiceStub, amounts: list[str | int | None], total: str
) -> CheckAggregateResponse:
    request = CheckAggregateRequest()
    for amount in amounts:
        request.rows.add().update({"amount": amount})
    request.claims.add(
        function=AGGREGATE_FUNCTION_SUM, column="amount", value=ClaimedValue(number=total)
    )
    return stub.CheckAggregate(request, timeout=30)


def main(address: str) -> None:
    with grpc.insecure_channel(address) as channel:
        stub = TableCheckServiceStub(channel)
        # Decimals travel as strings, so that they never pass through a float.
        amounts: list[str | int | None] = ["12.50", 7, None]

        print("19.50 holds:", str(check_total(stub, amounts, "19.50").valid).lower())

        wrong = check_total(stub, amounts, "20").first_discrepancy
        print(f"claimed {wrong.claimed}, computed {wrong.computed}")

        try:
            check_total(stub, ["12,50"], "12.50")
        except grpc.RpcError as error:
            status = rpc_status.from_call(error)
            info = ErrorInfo()
            if status is None or not any(detail.Unpack(info) for detail in status.details):
                raise
            print(f"refused: {info.metadata['cause']} at {info.metadata['path']}")


if __name__ == "__main__":
    main(sys.argv[1])
