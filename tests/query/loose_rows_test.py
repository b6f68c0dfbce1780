"""Rows of numbers under a tolerance are paired as well as they can be, in all columns at once."""

import json
import random
from fractions import Fraction

import pytest

from tests.support.programs import CLIENT, run

Rows = list[tuple[int, ...]]


def check(folder, rows: Rows, claims: Rows, tolerance: str) -> dict:
    header = ",".join("abc"[: len(rows[0])])
    for name, table in ("t.csv", rows), ("claim.csv", claims):
        (folder / name).write_text("\n".join([header, *(",".join(map(str, r)) for r in table)]))
    flags = f"--table={folder}/t.csv", f"--claimed={folder}/claim.csv", f"--tolerance={tolerance}"
    return json.loads(run(CLIENT, "query", "SELECT * FROM t", *flags, "--json").stdout)


def most_pairs(rows: Rows, claims: Rows, tolerance: Fraction) -> int:
    near = [
        [
            i
            for i, row in enumerate(rows)
            if all(
                abs(c - r) * tolerance.denominator <= r * tolerance.numerator
                for c, r in zip(claim, row, strict=True)
            )
        ]
        for claim in claims
    ]
    holder: dict[int, int] = {}

    def place(claim: int, tried: set[int]) -> bool:
        for row in near[claim]:
            if row not in tried:
                tried.add(row)
                if row not in holder or place(holder[row], tried):
                    holder[row] = claim
                    return True
        return False

    return sum(place(claim, set()) for claim in range(len(claims)))


@pytest.mark.parametrize(("width", "tolerance"), [(1, "0.005"), (2, "0.05"), (3, "0.125")])
@pytest.mark.parametrize("seed", range(3))
def test_as_many_rows_are_paired_as_can_be(tmp_path, width, tolerance, seed):
    chance = random.Random(seed)
    rows, claims = (
        [tuple(chance.randrange(200, 800) for _ in range(width)) for _ in range(400)]
        for _ in range(2)
    )
    summary = check(tmp_path, rows, claims, tolerance)["summary"]
    assert summary["missing_rows"] == 400 - most_pairs(rows, claims, Fraction(tolerance))


def test_a_long_table_that_is_close_holds_and_one_that_is_far_fails(tmp_path):
    chance = random.Random(1)
    # They are enough to be arranged by two threads.
    numbers = range(10**6, 10**7)
    rows = [(chance.choice(numbers), chance.choice(numbers)) for _ in range(270_000)]
    close = [(a + a // 1000, b - b // 1000) for a, b in reversed(rows)]
    assert check(tmp_path, rows, close, "0.001")["valid"]
    assert not check(tmp_path, rows, [(b, a) for a, b in rows], "0.001")["valid"]
