"""A table of one column `x`, and which of its rows a filter keeps."""

from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from tests.audit import tables
from tests.audit.calls import claims, reply, stream
from tests.support.outcomes import Outcome
from tests.support.server import Server
from tests.support.tools import Json


@dataclass(frozen=True)
class Column:
    """Beside `x` is `weight`, a power of two, so that a sum tells which rows it came from."""

    layout: str
    data: bytes

    def audit(self, server: Server, question: Json, **claimed: Any) -> Outcome:
        return stream(server, question, self.data, self.layout, **claimed)

    def filtered(self, server: Server, where: str, **options: Any) -> Outcome:
        """The claim is always wrong, so that the reply gives the sum."""
        return self.audit(server, claims("sum(weight) = -1", where=where, **options))

    def kept(self, server: Server, where: str, **options: Any) -> list[int]:
        (found,) = reply(self.filtered(server, where, **options))["discrepancies"]
        total = int(found["computed"] or 0)
        return [index for index in range(total.bit_length()) if total >> index & 1]


def _rows(cells: list[Any]) -> list[tables.Row]:
    return [{"weight": 2**index, "x": cell} for index, cell in enumerate(cells)]


def in_csv(*cells: Any) -> Column:
    return Column("csv", tables.to_csv(_rows(list(cells))))


def in_json(*cells: Any) -> Column:
    return Column("json_lines", tables.to_json_lines(_rows(list(cells))))


def _table(cells: pa.Array) -> pa.Table:
    return pa.table({"weight": [2**index for index in range(len(cells))], "x": cells})


def in_arrow(cells: pa.Array) -> Column:
    return Column("arrow", tables.to_arrow_stream(_table(cells), 3))


def in_parquet(cells: pa.Array) -> Column:
    return Column("parquet", tables.to_parquet(_table(cells), row_group_size=3))


TYPED = [in_arrow, in_parquet]
UNTYPED = [in_csv, in_json]
