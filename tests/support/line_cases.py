"""The cases whose request can be a member of a longer line of JSON, as in a batch or over MCP."""

import json

from tests.support.cases import CASES, Case
from tests.support.transports import encode


def _fits_in_a_line(case: Case) -> bool:
    body = encode(case.request)
    try:
        return isinstance(json.loads(body.decode()), dict) and b"\n" not in body
    except (ValueError, RecursionError):
        return False


LINE_CASES = [case for case in CASES if _fits_in_a_line(case)]
