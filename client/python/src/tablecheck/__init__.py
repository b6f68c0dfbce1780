"""A client for tablecheck. The generated stubs are in `tablecheck.v1`."""

from tablecheck._client import Client
from tablecheck._outcomes import Error, Refusal, Verdict
from tablecheck._questions import QueryOptions, Question

__all__ = ["Client", "Error", "QueryOptions", "Question", "Refusal", "Verdict"]
