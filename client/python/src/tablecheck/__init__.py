"""Decides claims about tables exactly. The generated stubs are in `tablecheck.v1`."""

from tablecheck._client import Client
from tablecheck._local import audit, diff, query, report
from tablecheck._outcomes import Error, Refusal, Verdict, WrongClaim
from tablecheck._questions import QueryOptions, Question, ReportOptions

__all__ = [
    "Client",
    "Error",
    "QueryOptions",
    "Question",
    "Refusal",
    "ReportOptions",
    "Verdict",
    "WrongClaim",
    "audit",
    "diff",
    "query",
    "report",
]
