"""A client for tablecheck. The generated stubs are in `tablecheck.v1`."""

from tablecheck._client import Client, Question
from tablecheck._outcomes import Error, Refusal, Verdict

__all__ = ["Client", "Error", "Question", "Refusal", "Verdict"]
