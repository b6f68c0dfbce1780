"""Delta and Iceberg tables, whose folders hold rows that are no longer theirs."""

import pyarrow as pa
import pytest
import tablecheck
from deltalake import DeltaTable, write_deltalake
from pyiceberg.catalog.sql import SqlCatalog

ROWS = pa.table({"id": [1, 2, 3], "amount": [10, 20, 40]})


def test_delta(tmp_path):
    write_deltalake(tmp_path, ROWS)
    DeltaTable(tmp_path).delete("id = 2")
    delta = DeltaTable(tmp_path).to_pyarrow_dataset().scanner().to_reader()
    assert tablecheck.audit(delta, claims=["sum(amount) = 50"])
    with pytest.raises(tablecheck.Refusal, match="a Delta table"):
        tablecheck.audit(tmp_path, claims=["sum(amount) = 50"])


def test_iceberg(tmp_path):
    catalog = SqlCatalog(
        "lake", uri=f"sqlite:///{tmp_path}/catalog.db", warehouse=tmp_path.as_uri()
    )
    catalog.create_namespace("sales")
    table = catalog.create_table("sales.orders", ROWS.schema)
    table.append(ROWS)
    table.delete("id = 2")
    iceberg = catalog.load_table("sales.orders").scan().to_arrow_batch_reader()
    assert tablecheck.diff(iceberg, ROWS.take([0, 2]))
    assert not tablecheck.diff(table.scan().to_arrow_batch_reader(), ROWS)
    with pytest.raises(tablecheck.Refusal, match="an Iceberg table"):
        tablecheck.audit(tmp_path / "sales/orders", claims=["sum(amount) = 50"])
