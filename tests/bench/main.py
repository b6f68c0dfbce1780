"""Runs the benchmarks. A wrong answer stops it; a missed target is only reported."""

import argparse
import tempfile
from pathlib import Path

from tests.bench import calls, chart, files, requests
from tests.bench.measure import Figure, ms

PARTS = {"requests": requests.measure, "calls": calls.measure, "files": files.measure}


def table_row(figure: Figure) -> str:
    target = ""
    if figure.limit:
        target = f"≤ {figure.limit:.3g}: {'met' if figure.ratio <= figure.limit else '**missed**'}"
    beside = f"{figure.beside} {ms(figure.beside_seconds)}"
    cells = [figure.work, ms(figure.seconds), beside, f"{figure.ratio:.2f}", target, figure.remark]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(prog="tests/bench/run", description=__doc__)
    parser.add_argument("parts", nargs="*", choices=PARTS, help="all of them, if none is named")
    parser.add_argument("--chart", type=Path, help="where to draw the figures")
    flags = parser.parse_args()
    print("| work | tablecheck | beside | ratio | target | also |\n|---|--:|--:|--:|---|---|")
    figures = []
    with tempfile.TemporaryDirectory(prefix="tablecheck-bench-") as folder:
        for part in flags.parts or PARTS:
            for figure in PARTS[part](Path(folder)):
                print(table_row(figure), flush=True)
                figures.append(figure)
    if flags.chart:
        chart.draw(figures, flags.chart)


if __name__ == "__main__":
    main()
