"""Seeded requests: right, subtly wrong, or spoiled in exactly one place.

One place at most, because docs/errors.md leaves open which of two faults is reported.
"""

import json
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from random import Random
from typing import Any

from tests.model import checks
from tests.model.checks import MAX_SAFE_INTEGER, Cell, Json, Row

MAX_VALUE_CHARS = 128

# Names that are prefixes of each other, need escapes in JSON or in a pointer, or only look alike.
NAMES = ["a", "ab", "abc", "A", "a b", 'a"', "a\\", "a\n", "a\0", "a/b", "~0", "__proto__"]
NAMES += ["\u00e9", "e\u0301", "\U0001f600", "rows", "n" * 31, "n" * 32, "n" * 33]

# Cells that a coercing, concatenating or UTF-16 comparison would confuse or misorder.
KEYS: list[Cell] = [None, False, True, 0, 1, -1, 2, 10, 256, 2**32, -(2**32)]
KEYS += [MAX_SAFE_INTEGER, MAX_SAFE_INTEGER - 1, -MAX_SAFE_INTEGER]
KEYS += ["", "0", "1", "1.0", "10", "2", "true", "null", "a", "A", "a\0", "ab", "b", "\0", '"']
KEYS += ["\u00e9", "e\u0301", "\uffff", "\U00010000", "k" * 40, "k" * 40 + "l"]

NOT_NUMERIC = [True, False, "", "-", "1,5", "1e3", "1/2", "+1", "01", "1.", ".5", " 1", "1\n", "١"]
NOT_CLAIMABLE = ["", "1/0", "1/-2", "1/02", "01/2", ".5", "1.", "1e3", "+1", "0.5/2", "1/2/3", "1 "]
UNSAFE = [1.5, -0.25, 2**53, -(2**53), 2**63, 1e300]


def _digits(random: Random, count: int) -> str:
    if random.random() < 0.3:
        return "9" * count
    return str(random.randrange(10 ** (count - 1), 10**count))


def _with_point(digits: str, scale: int) -> str:
    digits = digits.rjust(scale + 1, "0")
    return f"{digits[:-scale]}.{digits[-scale:]}" if scale else digits


def _numbers(random: Random) -> Callable[[], Cell]:
    """A source of one column's cells. Most keep to one style and sign, so that totals grow."""
    styles: list[Callable[[], int | str]] = [
        lambda: random.randrange(10),
        lambda: MAX_SAFE_INTEGER - random.randrange(3),
        lambda: _with_point(str(random.randrange(10_000)), 2),
        lambda: _with_point(str(random.randrange(100)), random.randrange(24)),
        lambda: str(random.choice([2**53, 2**62, 2**63, 2**64, 2**127]) + random.randint(-2, 2)),
        lambda: _with_point(str(2**63 + random.randint(-2, 2)), random.randrange(20)),
        lambda: _digits(random, 18),
        lambda: _with_point(_digits(random, random.randint(17, 20)), random.choice([0, 1, 9, 18])),
        lambda: _with_point(_digits(random, random.randint(36, 62)), random.randrange(62)),
    ]
    chosen = random.sample(styles, random.choice([1, 1, 2, 3, len(styles)]))
    negative_share = random.choice([0, 0, 0.5, 1])
    null_share = random.choice([0, 0, 0.2, 0.9])

    def cell() -> Cell:
        if random.random() < null_share:
            return None
        value = random.choice(chosen)()
        if random.random() >= negative_share:
            return value
        return -value if isinstance(value, int) else "-" + value

    return cell


def _keys(random: Random) -> Callable[[], Cell]:
    pool = random.sample(KEYS, random.choice([1, 2, 4, 12]))
    return lambda: random.choice(pool)


def _rows(random: Random, columns: dict[str, Callable[[], Cell]]) -> list[Row]:
    order = list(columns)
    random.shuffle(order)
    disorder = random.choice([0, 0.1, 0.6])
    rows = []
    for _ in range(random.choice([0, 1, 2, 3, 8, 25, 60])):
        if random.random() < disorder:
            random.shuffle(order)
        rows.append({name: columns[name]() for name in order if random.random() >= disorder / 2})
    return rows


def _aggregates(random: Random, numeric: list[str], other: list[str], count: int) -> list[Json]:
    aggregates = []
    for function in random.choices(["count_star", "count", *checks.NUMERIC_FUNCTIONS], k=count):
        aggregate = {"function": function}
        if function != "count_star":
            aggregate["column"] = random.choice(numeric + other if function == "count" else numeric)
        aggregates.append(aggregate)
    return aggregates


def _spell(random: Random, value: Fraction | None) -> str | None:
    """One way to claim `value`. If none is short enough, its whole part, which is a wrong claim."""
    if value is None:
        return None
    factor = random.randint(1, 12)
    spellings = [str(value), f"{value.numerator * factor}/{value.denominator * factor}"]
    scale = next((s for s in range(70) if 10**s % value.denominator == 0), None)
    if scale is not None:
        scale += random.randrange(3)
        sign = "-" if value < 0 or (value == 0 and random.random() < 0.3) else ""
        spellings.append(sign + _with_point(str(int(abs(value) * 10**scale)), scale))
    spellings = [text for text in spellings if len(text) <= MAX_VALUE_CHARS]
    return random.choice(spellings or [str(int(value))])


def _near_miss(random: Random, claimed: str | None) -> str | None:
    if claimed is None:
        return "0"
    value = Fraction(claimed)
    wrapped = Fraction((value.numerator + 2**63) % 2**64 - 2**63, value.denominator)
    tiny = Fraction(1, 10 ** random.randrange(30))
    misses = [None, -value, value + tiny, value * 10, Fraction(float(value)), wrapped]
    return _spell(random, random.choice([miss for miss in misses if miss != value]))


def _spoil_cell(random: Random, rows: list[Row], aggregates: list[Json]) -> None:
    numeric = [a["column"] for a in aggregates if a["function"] in checks.NUMERIC_FUNCTIONS]
    if rows and numeric and random.random() < 0.7:
        random.choice(rows)[random.choice(numeric)] = random.choice([*NOT_NUMERIC, "1" * 65])
    elif rows:
        random.choice(rows)[random.choice(NAMES)] = random.choice(UNSAFE)


def aggregate_request(random: Random) -> Json:
    *numeric, label = random.sample(NAMES, random.randint(2, 5))
    rows = _rows(random, {name: _numbers(random) for name in numeric} | {label: _keys(random)})
    claims = _aggregates(random, numeric, [label, "absent"], random.randint(1, 10))
    for claim in claims:
        claim["value"] = _spell(random, checks.compute(claim, rows))
    for claim in random.choices(claims, k=random.choice([0, 0, 1, 2])):
        claim["value"] = _near_miss(random, claim["value"])
    match random.randrange(16):
        case 0 | 1:
            _spoil_cell(random, rows, claims)
        case 2:
            random.choice(claims)["value"] = random.choice(NOT_CLAIMABLE)
    return {"rows": rows, "claims": claims}


def count_distinct_request(random: Random) -> Json:
    amount, *labels = random.sample(NAMES, random.randint(2, 4))
    rows = _rows(random, {amount: _numbers(random)} | {name: _keys(random) for name in labels})
    claims = []
    for column in random.choices([amount, *labels, "absent"], k=random.randint(1, 5)):
        count = checks.compute({"function": "count_distinct", "column": column}, rows)
        if random.random() < 0.15:
            count = random.choice([count + 1, count - 1, Fraction(len(rows)), None])
        claims.append({"column": column, "value": _spell(random, count)})
    match random.randrange(16):
        case 0:
            _spoil_cell(random, rows, [])
        case 1:
            random.choice(claims)["value"] = random.choice(NOT_CLAIMABLE)
    return {"rows": rows, "claims": claims}


def _disturb(random: Random, entries: list[Any], stranger: Any) -> None:
    """Drops, repeats, swaps or adds one entry."""
    if not entries:
        entries.append(stranger)
        return
    i, j = random.randrange(len(entries)), random.randrange(len(entries))
    match random.randrange(5):
        case 0:
            del entries[i]
        case 1:
            del entries[i:]
        case 2:
            entries.insert(j, json.loads(json.dumps(entries[i])))
        case 3:
            entries[i], entries[j] = entries[j], entries[i]
        case 4:
            entries.insert(random.choice([i, len(entries)]), stranger)


def group_by_request(random: Random) -> Json:
    names = random.sample(NAMES, 5)
    numeric, labels = names[:2], names[2:]
    rows = _rows(
        random, {n: _numbers(random) for n in numeric} | {n: _keys(random) for n in labels}
    )
    group_by = random.choices(labels * 3 + numeric, k=random.randint(1, 3))
    aggregates = _aggregates(random, numeric, labels, random.randint(0, 5))
    row_order = random.choice(["first_seen", "key_ascending", "unordered"])
    claimed_rows = [
        {"key": key, "values": [_spell(random, checks.compute(a, members)) for a in aggregates]}
        for key, members in checks.groups(rows, group_by, row_order)
    ]
    if row_order == "unordered":
        random.shuffle(claimed_rows)
    for _ in range(random.choice([0, 1, 1, 2])):
        if claimed_rows and aggregates and random.random() < 0.3:
            values, j = random.choice(claimed_rows)["values"], random.randrange(len(aggregates))
            values[j] = _near_miss(random, values[j])
        else:
            key = random.choices(KEYS, k=len(group_by))
            _disturb(random, claimed_rows, {"key": key, "values": [None] * len(aggregates)})
    match random.randrange(24):
        case 0 | 1:
            _spoil_cell(random, rows, aggregates)
        case 2 if claimed_rows:
            random.choice(claimed_rows)[random.choice(["key", "values"])].append(None)
        case 3 if claimed_rows and aggregates:
            random.choice(claimed_rows)["values"][-1] = random.choice(NOT_CLAIMABLE)
        case 4 if claimed_rows:
            random.choice(claimed_rows)["key"][-1] = random.choice(UNSAFE)
    return {
        "rows": rows,
        "group_by": group_by,
        "aggregates": aggregates,
        "row_order": row_order,
        "claimed_rows": claimed_rows,
    }


def join_request(kind: str, random: Random) -> Json:
    pool = random.sample(KEYS, random.choice([2, 6, len(KEYS)]))
    request: Json = {}
    for side in ("left", "right"):
        key, *others = random.sample(NAMES, 3)
        rows = []
        for _ in range(random.choice([0, 1, 3, 10, 10, 40])):
            row = {name: random.choice(KEYS + UNSAFE) for name in others[: random.randrange(3)]}
            rows.append(_shuffled(random, row | {key: random.choice(pool)}))
        request |= {f"{side}_key": key, f"{side}_rows": rows}
    claimed_rows = request["claimed_rows"] = checks.join(kind, request)
    indices: dict[str, list[int | None]] = {"left_index": [*range(len(request["left_rows"]))]}
    if kind != "semi":
        indices["right_index"] = [*range(len(request["right_rows"]))] + [None] * (kind == "left")
    if all(indices.values()) and random.random() < 0.6:
        stranger = {name: random.choice(choices) for name, choices in indices.items()}
        _disturb(random, claimed_rows, stranger)
    side = random.choice(["left", "right"])
    rows, key = request[f"{side}_rows"], request[f"{side}_key"]
    match random.randrange(20):
        case 0 if rows:
            del random.choice(rows)[key]
        case 1 if rows:
            random.choice(rows)[key] = random.choice(UNSAFE)
        case 2 if claimed_rows and f"{side}_index" in indices:
            random.choice(claimed_rows)[f"{side}_index"] = random.choice([-1, len(rows)])
    return request


def _shuffled(random: Random, members: Json) -> Json:
    return dict(random.sample(list(members.items()), len(members)))


def respell(random: Random, value: Any) -> str:
    """`value` as JSON text, with a random choice of member order, spaces, escapes and exponents."""
    space = random.choice(["", "", "", " ", "\r\n\t"])
    if isinstance(value, dict):
        members = _shuffled(random, value) if random.random() < 0.3 else value
        pairs = (f"{respell(random, k)}:{respell(random, v)}" for k, v in members.items())
        text = "{" + space + ",".join(pairs) + "}"
    elif isinstance(value, list):
        text = "[" + space + ",".join(respell(random, element) for element in value) + "]"
    elif isinstance(value, str) and random.random() < 0.1:
        units = value.encode("utf-16-be").hex()
        text = '"' + "".join("\\u" + units[i : i + 4] for i in range(0, len(units), 4)) + '"'
    elif type(value) is int and random.random() < 0.2:
        shifted = f"{'-' * (value < 0)}{_with_point(str(abs(value)), 3)}e+3"
        text = random.choice([f"{value}.0", f"{value}e0", f"{value * 100}E-2", shifted])
    else:
        text = json.dumps(value, ensure_ascii=False)
    return text + space


GENERATORS: dict[str, Callable[[Random], Json]] = {
    "table-aggregate-check": aggregate_request,
    "table-groupby-check": group_by_request,
    "table-count-distinct-check": count_distinct_request,
    **{f"join-{kind}-result-check": partial(join_request, kind) for kind in checks.JOIN_VERSIONS},
}
