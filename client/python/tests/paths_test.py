"""Paths that stand for more or less than one file."""

from pathlib import Path

import pytest
from tablecheck import Client, Refusal

BOOK = "tests/files/libreoffice.xlsx"


def test_a_folder(client: Client, tmp_path: Path) -> None:
    for region, amount in [("east", 1), ("west", 2)]:
        (tmp_path / f"region={region}").mkdir()
        (tmp_path / f"region={region}/part.csv").write_text(f"x\n{amount}\n")
    (tmp_path / "_SUCCESS").touch()
    assert client.audit(tmp_path, claims="sum(x) = 3")
    assert client.query("SELECT x FROM t WHERE region = 'west'", {"t": tmp_path}, values=[2])


def test_a_folder_has_the_files_that_the_command_takes(client: Client, tmp_path: Path) -> None:
    for name, amount in [("license_fees.csv", 1), ("readme_views.csv", 2), ("LICENSE.txt", 4)]:
        (tmp_path / name).write_text(f"x\n{amount}\n")
    assert client.audit(tmp_path, claims="sum(x) = 3")


def test_a_sheet(client: Client) -> None:
    assert client.audit(f"{BOOK}#Sheet", claims="count(*) = 4")
    with pytest.raises(Refusal, match="Absent"):
        client.audit(f"{BOOK}#Absent", claims="count(*) = 4")
