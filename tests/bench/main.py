"""Runs the benchmarks. A wrong answer stops it; a missed target is only reported."""

import argparse
import tempfile
from pathlib import Path

from tests.bench import (
    calls,
    chart,
    cliffs,
    databases,
    files,
    past_memory,
    queries,
    reports,
    requests,
    starting,
)
from tests.bench.measure import Figure, ms

PARTS = [
    "starting",
    "requests",
    "calls",
    "files",
    "queries",
    "cliffs",
    "disk",
    "reports",
    "databases",
]


def table_row(figure: Figure) -> str:
    target = ""
    if figure.limit:
        target = f"≤ {figure.limit:.3g}: {'met' if figure.ratio <= figure.limit else '**missed**'}"
    beside = f"{figure.beside} {ms(figure.beside_seconds)}"
    cells = [figure.work, ms(figure.seconds), beside, f"{figure.ratio:.2f}", target, figure.remark]
    return f"| {' | '.join(cells)} |"


def parse_flags() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tests/bench/run", description=__doc__)
    parser.add_argument("parts", nargs="*", choices=PARTS, help="all of them, if none is named")
    parser.add_argument("--chart", type=Path, help="where to draw the figures")
    parser.add_argument("--data", type=Path, help="a folder that keeps the tables between runs")
    parser.add_argument(
        "--shape", action="append", choices=files.NAMES, help="of the files part; repeatable"
    )
    parser.add_argument("--rounds", type=int, default=files.ROUNDS, help="of files and queries")
    parser.add_argument("--queries", type=Path, help="a folder that has tpch-sf1 and tpcds-sf1")
    parser.add_argument(
        "--commands", action="store_true", help="print the files part's commands, and time nothing"
    )
    flags = parser.parse_args()
    if flags.commands and not flags.data:
        parser.error("--commands needs --data")
    flags.parts = flags.parts or (["files"] if flags.shape else PARTS)
    flags.shape = flags.shape or files.NAMES
    return flags


def report(flags: argparse.Namespace, folder: Path) -> None:
    parts = {
        "starting": starting.measure(folder),
        "requests": requests.measure(folder),
        "calls": calls.measure(folder),
        "files": files.measure(folder, flags.shape, flags.rounds),
        "queries": queries.measure(folder, flags.queries, flags.rounds),
        "cliffs": cliffs.measure(folder, flags.rounds),
        "disk": past_memory.measure(folder),
        "databases": databases.measure(flags.rounds),
        "reports": reports.measure(folder, flags.rounds),
    }
    print("| work | tablecheck | beside | ratio | target | also |\n|---|--:|--:|--:|---|---|")
    figures = []
    for part in flags.parts:
        for figure in parts[part]:
            print(table_row(figure), flush=True)
            figures.append(figure)
    if flags.chart:
        chart.draw(figures, flags.chart)


def main() -> None:
    flags = parse_flags()
    with tempfile.TemporaryDirectory(prefix="tablecheck-bench-") as temporary:
        folder = (flags.data or Path(temporary)).absolute()
        folder.mkdir(parents=True, exist_ok=True)
        if flags.commands:
            for line in files.commands(folder, flags.shape):
                print(line, flush=True)
        else:
            report(flags, folder)


if __name__ == "__main__":
    main()
