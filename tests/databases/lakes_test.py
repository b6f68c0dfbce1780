"""Delta and Iceberg tables, whose folders hold rows that are no longer theirs."""

from pathlib import Path

import pyarrow as pa
import pytest
import tablecheck
from deltalake import DeltaTable, write_deltalake
from pyiceberg.catalog.sql import SqlCatalog

ROWS = pa.table({"id": [1, 2, 3], "amount": [10, 20, 40]})


@pytest.fixture
def lakes(tmp_path):
    path = tmp_path / "delta"
    write_deltalake(path, ROWS)
    catalog = SqlCatalog(
        "lake", uri=f"sqlite:///{tmp_path}/catalog.db", warehouse=tmp_path.as_uri()
    )
    catalog.create_namespace("sales")
    catalog.create_table("sales.orders", ROWS.schema).append(ROWS)
    DeltaTable(path).delete("id = 2")
    return {"path": path, "catalog": catalog, "DeltaTable": DeltaTable, "tablecheck": tablecheck}


def test_the_manuals_example(lakes):
    example = Path("docs/databases.md").read_text().partition("```python\n")[2].partition("```")[0]
    exec(example, lakes)
    assert [each["row"] for each in lakes["verdict"]["discrepancies"]] == [[2, 20]]
    lakes["catalog"].load_table("sales.orders").delete("id = 2")
    exec(example, lakes)
    assert lakes["verdict"]


@pytest.mark.usefixtures("lakes")
@pytest.mark.parametrize(("folder", "name"), [("delta", "a Delta"), ("sales/orders", "an Iceberg")])
def test_their_folders_are_refused(tmp_path, folder, name):
    with pytest.raises(tablecheck.Refusal, match=name):
        tablecheck.audit(tmp_path / folder, claims=["sum(amount) = 50"])
