"""Asks table-query-check about small inline tables."""

from typing import Any

from tests.audit.calls import reply
from tests.support.outcomes import Outcome
from tests.support.programs import CLIENT, run
from tests.support.server import Server
from tests.support.tools import QUERY, Json
from tests.support.transports import command_outcome, grpc_json

type Claim = list[Any] | str | Json


def request(sql: str, claim: Claim, tables: dict[str, Any] | None = None, **options: Any) -> Json:
    """A list claims one row's values, text is CSV, and a dict has the request's own fields."""
    body: Json = {"question": {"sql": sql, **options}}
    if isinstance(claim, list):
        body["question"]["values"] = ["null" if value is None else str(value) for value in claim]
    else:
        body |= {"claimed_csv": claim} if isinstance(claim, str) else claim
    if tables:
        body["tables"] = [
            {"name": name, "csv" if isinstance(table, str) else "rows": table}
            for name, table in tables.items()
        ]
    return body


def ask(
    server: Server, sql: str, claim: Claim, tables: dict[str, Any] | None = None, **options: Any
) -> Outcome:
    return grpc_json(server, QUERY, request(sql, claim, tables, **options))


def reasons(outcome: Outcome) -> list[str]:
    return [each["reason"] for each in reply(outcome)["discrepancies"]]


def csv_of(header: str, rows: list[Any]) -> str:
    lines = (",".join("" if cell is None else str(cell) for cell in row) for row in rows)
    return "".join(f"{line}\n" for line in [header, *lines])


def command(sql: str, value: object, *flags: str) -> Outcome:
    return command_outcome(run(CLIENT, "query", sql, f"--value={value}", "--json", *flags))
