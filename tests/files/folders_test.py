"""A folder is one table."""

import os
import subprocess
import threading

import pyarrow as pa
import pyarrow.dataset as ds
import pytest

from tests.audit.calls import assert_holds
from tests.files.ways import Answer, assert_names
from tests.support.programs import CLIENT, TIMEOUT_SECONDS, environment

TABLE = pa.table(
    {"k": ["a/b =%", "é", None, "é"], "year": [2024, 2025, 2025, 2024], "x": [1, 2, 4, 8]}
)


@pytest.mark.parametrize("layout", ["parquet", "csv", "feather"])
def test_hive_folders_give_untyped_columns(ways, layout):
    folder = ways.folder / "sales"
    ds.write_dataset(
        TABLE, folder, format=layout, partitioning=["k", "year"], partitioning_flavor="hive"
    )
    for name in ("_SUCCESS", "k=a/.0.csv.crc", "_temporary/0.csv", "README.md"):
        ways.write("x\n100\n", f"sales/{name}")
    ways.write("", f"sales/k=a/year=2024/part-1.{layout}")
    assert ways.answer(folder, "sum(x)", "k = 'a/b =%' OR year >= 2025") == Answer(7)
    assert ways.answer(folder, "sum(x)", "k IS NULL") == Answer(4)
    assert ways.answer(folder, "sum(year)") == Answer(8098)
    assert ways.holds(folder, "k,total\na/b =%,1\né,10\n,4\n") is True
    assert_holds(ways.query("SELECT count(*) FROM sales", f"--table={folder}/", "--value=4"))


def test_a_file_may_repeat_its_folders_column(ways):
    ways.write("k,x\na,1\n", "t/k=a/0.csv")
    ways.write('{"k":"b","x":2}\n', "t/k=b/0.jsonl")
    claimed = ways.write("k,x\na,1\nb,2\n", "claimed.csv")
    result = ways.query(
        "SELECT * FROM t", "--table", ways.folder / "t", "--claimed", claimed, strict=True
    )
    assert_holds(result)


def test_a_partition_that_starts_with_an_underscore_is_data(ways):
    ways.write("x\n1\n", "t/_day=a/0.csv")
    ways.write("x\n2\n", "t/_day=b/0.csv")
    assert ways.answer(ways.folder / "t", "sum(x)", "_day = 'b'") == Answer(2)


@pytest.mark.parametrize(
    ("marker", "name"),
    [
        ("_delta_log/00000000000000000000.json", "Delta"),
        (".hoodie/hoodie.properties", "Hudi"),
        ("metadata/00001-a.metadata.json", "Iceberg"),
        ("_spark_metadata/0", "Spark"),
    ],
)
def test_no_folder_of_a_table_format_is_read(ways, marker, name):
    ways.write("{}", f"t/{marker}")
    ways.write("x\n1\n", "t/data/k=a/0.csv")
    for part in ("t", "t/data", "t/data/k=a"):
        assert_names(ways.refusal(ways.folder / part, "sum(x)"), name, "Python")


def test_a_claim_may_be_a_folder(ways):
    ways.write("total\n1\n", "report/k=a/part-0.csv")
    ways.write("total\n2\n", "report/k=b/part-0.csv")
    assert ways.holds("k,x\na,1\nb,2\n", ways.folder / "report", strict=True) is True
    assert ways.holds("k,x\na,1\nb,3\n", ways.folder / "report") is False


def test_five_thousand_files(ways):
    for number in range(5000):
        ways.write(f"x\n{number}\n", f"t/day={number % 50}/{number}.csv")
    assert ways.answer(ways.folder / "t", "sum(x)", "day = 7") == Answer(sum(range(7, 5000, 50)))


def test_the_first_fault_in_the_order_of_names_is_reported(ways):
    for name in ("t/b/0.csv", "t/a/2.csv", "t/a/10.csv"):
        ways.write(f"x\n{name}\n", name)
    assert "t/a/10.csv: line 2" in ways.refusal(ways.folder / "t", "sum(x)")


@pytest.mark.parametrize(
    ("name", "named"),
    [
        ("part-1.orc", "--format"),
        ("_delta_log/0.json", "Delta"),
        ("k=a/k=b/0.csv", "two of its folders"),
    ],
)
def test_a_folder_that_would_be_read_in_part_is_refused(ways, name, named):
    ways.write("x\n1\n", "t/0.csv")
    ways.write("x\n1\n", f"t/{name}")
    assert named in ways.refusal(ways.folder / "t", "sum(x)")


def test_a_folder_with_no_data_a_loop_or_a_pipe(ways):
    folder = ways.write("", "t/_SUCCESS").parent
    assert "no data files" in ways.refusal(folder, "count(*)")
    (folder / "again").symlink_to(".")
    assert "links to a folder" in ways.refusal(folder, "count(*)")
    os.mkfifo(folder / "a.csv")
    assert "no regular file" in ways.refusal(folder, "count(*)")


def test_files_that_differ(ways):
    ways.write('{"amount":5}\n', "t/a.jsonl")
    ways.write("AMOUNT\n1\n", "t/b.csv")
    assert ways.answer(ways.folder / "t", "sum(amount)") == Answer(6)
    ways.write('{"amt":7}\n', "t/c.jsonl")
    assert_names(ways.refusal(ways.folder / "t", "sum(amount)"), "c.jsonl", "--trust-files")
    ways.write("amt\n1\n", "t/d.csv")
    assert ways.answer(ways.folder / "t", "sum(amount)", trust_files=True) == Answer(6)


@pytest.mark.parametrize("way", ["audit", "query", "server"])
def test_a_file_that_changes_while_it_is_read(ways, way):
    """It is opened after the command has found it, and before the pipe has ended."""
    pipe, table = ways.folder / "pipe.csv", ways.write("x\n1\n")
    os.mkfifo(pipe)

    def write() -> None:
        with pipe.open("w") as file:
            table.write_text("x\n22\n")
            file.write("x\n0\n")

    writer = threading.Thread(target=write, daemon=True)
    writer.start()
    arguments = ["audit", pipe, table, "--claim=sum(x) = 1"]
    if way == "query":
        arguments = [
            "query",
            "SELECT sum(x) FROM t",
            f"--table=t={pipe}",
            f"--table={table}",
            "--value=1",
        ]
    if way == "server":
        arguments += ["--server", ways.server.grpc_address]
    result = subprocess.run(
        [CLIENT, *arguments],
        capture_output=True,
        env=environment(),
        timeout=TIMEOUT_SECONDS,
        check=False,
    )
    writer.join()
    assert result.returncode == 2
    assert b"t.csv: it changed while it was being read" in result.stderr


def test_data_is_not_taken_for_a_companion(ways):
    for x, name in enumerate(["a.csv", "license_fees.csv", "readme_views.csv", "licence.csv"]):
        ways.write(f"x\n{2**x}\n", f"t/{name}")
    for name in "README", "README.txt", "LICENSE-MIT":
        ways.write("x\n100\n", f"t/{name}")
    assert ways.answer(ways.folder / "t", "sum(x)") == Answer(15)


def test_json_lines_as_spark_and_duckdb_name_them(ways):
    ways.write('{"x":1}\n{"x":2}\n', "t/k=/data_0.json")
    ways.write('{"x":4}\n', "t/k=__HIVE_DEFAULT_PARTITION__/part-00000.json")
    ways.write('[{"x":8}]', "t/k=a/data_1.json")
    assert ways.answer(ways.folder / "t", "sum(x)") == Answer(15)
    assert ways.answer(ways.folder / "t", "sum(x)", "k IS NULL") == Answer(4)
