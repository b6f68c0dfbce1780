"""Audits files that other programs wrote: every cell, and every aggregate of every column."""

import csv
import json
import re
import sys
import tempfile
from collections import Counter
from decimal import Decimal
from fractions import Fraction
from itertools import batched
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from tests.support.programs import CLIENT, run

type Column = list[str | None]
type Table = dict[str, Column]

NULL_TOKEN = "NA"
NUMBER = re.compile(r"-?\d+(\.\d+)?")


# A leading zero makes its column text.
CODE = re.compile(r"0\d")


def from_rows(rows: list[dict[str, str]]) -> Table:
    return {name.strip(): [row[name] for row in rows] for name in rows[0]}


def read_csv(path: Path) -> Table:
    with path.open(encoding="utf-8", newline="") as file:
        return from_rows(list(csv.DictReader(file)))


def read_json(path: Path) -> Table:
    return from_rows(json.loads(path.read_bytes()))


def as_text(column: pa.ChunkedArray) -> Column:
    if pa.types.is_timestamp(column.type):
        column = column.cast(pa.timestamp("s"))  # Fails rather than drop a fraction.
    return column.cast(pa.string()).to_pylist()


def expected_cells(path: Path) -> Table:
    """From the rows that the file's publisher put beside it, if there are any."""
    published_json = path.parent.parent / "json" / f"{path.stem}.json"
    published_csv = path.with_name(f"{path.stem}_expect.csv")
    if path.suffix == ".json" or published_json.exists():
        table = read_json(path if path.suffix == ".json" else published_json)
    elif path.suffix == ".csv" or published_csv.exists():
        table = read_csv(path if path.suffix == ".csv" else published_csv)
    else:
        typed = pq.read_table(path)
        table = {name: as_text(typed[name]) for name in typed.column_names}
    return {
        name: [None if cell in ("", NULL_TOKEN) else cell for cell in cells]
        for name, cells in table.items()
    }


def true_claims(name: str, column: Column) -> list[str]:
    cells = [cell for cell in column if cell is not None]
    values: dict[str, Any] = {"count(": len(cells), "count(DISTINCT ": len(set(cells))}
    if cells and all(map(NUMBER.fullmatch, cells)):
        numbers = [Fraction(Decimal(cell)) for cell in cells]
        values["sum("], values["avg("] = sum(numbers), sum(numbers) / len(numbers)
        if not any(map(CODE.match, cells)):
            values["min("], values["max("] = min(numbers), max(numbers)
    return [f'{function}"{name}") = {value}' for function, value in values.items()]


def discrepancies(path: Path, *arguments: Path | str) -> list[dict[str, Any]]:
    result = run(CLIENT, "audit", path, "--json", f"--null={NULL_TOKEN}", "--null", "", *arguments)
    assert result.returncode in (0, 1), result.stderr.decode()
    return json.loads(result.stdout)["discrepancies"]


def check_aggregates(path: Path, table: Table, rows: int) -> int:
    claims = [claim for name, column in table.items() for claim in true_claims(name, column)]
    for some in batched(claims, 63):
        # One wrong claim shows that the rest were judged.
        texts = [*some, f"count(*) = {rows + 1}"]
        found = discrepancies(path, *(f"--claim={text}" for text in texts))
        assert [(one["aggregate"], one["computed"]) for one in found] == [
            ("count(*)", str(rows))
        ], found
    return len(claims)


def count_doubted(path: Path, claims: list[str]) -> int:
    """How many are refused when nothing is said about how to read the file."""
    result = run(CLIENT, "audit", path, "--json", *(f"--claim={text}" for text in claims))
    if result.returncode != 2:
        assert result.returncode == 0, result.stdout.decode()
        return 0
    assert b"ambiguous_input" in result.stderr, result.stderr.decode()
    return 1 if len(claims) == 1 else sum(count_doubted(path, [claim]) for claim in claims)


def check_cells(path: Path, table: Table) -> None:
    """Grouping by every column compares every cell with the one that is expected."""
    for names in batched(table, 8):
        counts = Counter(zip(*(table[name] for name in names), strict=True))
        with tempfile.NamedTemporaryFile("w", encoding="utf-8", suffix=".csv") as claimed:
            writer = csv.writer(claimed)
            writer.writerow([*names, "rows"])
            writer.writerows([*key, count] for key, count in counts.items())
            claimed.flush()
            keys = [f"--group-by={name}" for name in names]
            question = [*keys, "--aggregate=count(*) AS rows", "--claimed", claimed.name]
            found = discrepancies(path, *question)
        assert found == [], found


def main(folder: Path) -> None:
    paths = sorted(
        path for path in folder.rglob("*") if path.suffix in (".csv", ".json", ".parquet")
    )
    assert paths, f"there is no table in {folder}"
    claim_count = doubted_count = 0
    for path in paths:
        print(path.relative_to(folder), end=": ", flush=True)
        table = expected_cells(path)
        rows = len(next(iter(table.values())))
        check_cells(path, table)
        print(f"{rows * len(table)} cells and {check_aggregates(path, table, rows)} claims agree")
        if path.suffix != ".csv":
            continue
        claims = [claim for name, column in table.items() for claim in true_claims(name, column)]
        claim_count += len(claims)
        doubted_count += sum(count_doubted(path, list(some)) for some in batched(claims, 64))
    print(f"{len(paths)} files passed")
    print(f"With no option, a doubt refused {doubted_count} of {claim_count} right claims on CSV")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
