"""Our decoders of pages agree with Arrow's, on sound ones and on damaged ones."""

import random
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support.programs import CLIENT, run


def table(rows: int) -> pa.Table:
    chance = random.Random(1)
    return pa.table(
        {
            "id": range(rows),
            "noise": [chance.getrandbits(63) for _ in range(rows)],
            "runs": ["abcdefghijk"[: 1 + i % 11] * (i % 40) for i in range(rows)],
            "long": [chance.randbytes(chance.choice([1, 40, 200])).hex() for _ in range(rows)],
            "sparse": [i // 50 if i % 7 else None for i in range(rows)],
        }
    )


def diff(one: Path, other: Path) -> int:
    return run(CLIENT, "diff", str(one), str(other), "--key=id").returncode


@pytest.mark.parametrize("version", ["1.0", "2.0"])
@pytest.mark.parametrize("has_dictionary", [False, True])
@pytest.mark.parametrize("page_bytes", [64, 1 << 20])
def test_sound_pages(tmp_path, version, has_dictionary, page_bytes):
    rows, ours, plain = table(5000), tmp_path / "a.parquet", tmp_path / "b.parquet"
    pq.write_table(rows, plain, compression="none")
    layout = {"data_page_version": version, "data_page_size": page_bytes, "write_batch_size": 30}
    pq.write_table(rows, ours, compression="snappy", use_dictionary=has_dictionary, **layout)
    assert diff(ours, plain) == 0


def test_damaged_pages(tmp_path):
    path, plain = tmp_path / "a.parquet", tmp_path / "b.parquet"
    rows = table(300).select(["id"])
    pq.write_table(rows, path, compression="snappy", use_dictionary=False, write_statistics=False)
    sound, size = (
        path.read_bytes(),
        pq.read_metadata(path).row_group(0).column(0).total_compressed_size,
    )
    chance, outcomes = random.Random(2), set()
    for _ in range(60):
        damaged = bytearray(sound)
        damaged[chance.randrange(60, size)] = chance.randrange(256)
        path.write_bytes(damaged)
        try:
            pq.write_table(pq.read_table(path), plain, compression="none")
            expected = 0
        except OSError:
            pq.write_table(rows, plain, compression="none")
            expected = 2
        assert run(CLIENT, "diff", str(path), str(plain)).returncode == expected
        outcomes.add(expected)
    assert outcomes == {0, 2}


@pytest.mark.parametrize("version", ["1.0", "2.0"])
@pytest.mark.parametrize("entries", [1, 2, 3, 200, 300, 70_000])
def test_indices_of_each_width_among_nulls(tmp_path, version, entries):
    chance, count = random.Random(entries), 2 * entries + 5003
    draws = [(i * 7 if i % 1000 < 900 else i // 30) % entries for i in range(count)]
    rows = {"id": range(count)}
    for share in (0, 0.04, 0.5, 1):
        some = [None if chance.random() < share else draw for draw in draws]
        for kind in (pa.int32(), pa.int64(), pa.float64(), pa.string(), pa.decimal128(22, 2)):
            rows[f"{kind} {share}"] = pa.array(some, pa.int64()).cast(kind)
    coded, plain = tmp_path / "a.parquet", tmp_path / "b.parquet"
    pq.write_table(pa.table(rows), plain, use_dictionary=False)
    pq.write_table(pa.table(rows), coded, data_page_version=version, max_rows_per_page=3001)
    assert diff(coded, plain) == 0


@pytest.mark.parametrize(
    ("sql", "value"),
    [
        ("SELECT sum(8 / (n - 8)) FROM t WHERE n IN (4, 9)", "6000"),
        ("SELECT sum(floor(ln(n) + ln(0.125) + 1)) FROM t WHERE n = 9", "1000"),
        ("SELECT count(*) FROM t WHERE late + 1 IS NULL", "500"),
        ("SELECT sum(u.id) FROM t JOIN t u ON t.late = u.id WHERE u.id < 3", "2850"),
        ("SELECT count(*) FROM t WHERE late NOT IN (SELECT id FROM t WHERE id < 9)", "950"),
    ],
)
def test_only_the_rows_decide_what_their_dictionary_gives(tmp_path, sql, value):
    ids = range(10_000)
    late = [i % 10 if i < 9500 else None for i in ids]
    path = tmp_path / "t.parquet"
    pq.write_table(pa.table({"id": ids, "n": [i % 10 + 1 for i in ids], "late": late}), path)
    result = run(CLIENT, "query", sql, f"--table={path}", f"--value={value}")
    assert result.returncode == 0, result.stdout + result.stderr
