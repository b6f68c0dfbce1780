"""The `tablecheck` command. It is outside the package, since importing gRPC would slow it."""

import os
import signal
import sys


def main() -> None:
    program = os.path.join(os.path.dirname(__file__), "tablecheck/_programs/bin/tablecheck")
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execv(program, [program, *sys.argv[1:]])
    except OSError as error:
        print(f"tablecheck: cannot run {program}: {error.strerror}", file=sys.stderr)
        # 1 would mean a wrong claim.
        sys.exit(2)
