"""The cases of functions.txt."""

import re
from pathlib import Path

_LINES = Path("tests/query/functions.txt").read_text(encoding="utf-8").splitlines()[1:]

# Each is an expression, "=>" or "!>", and a value.
CASES = [re.split(r" ([=!]>) ", line) for line in _LINES]
