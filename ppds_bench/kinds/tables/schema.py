"""What a method may know of a table: its columns, its target and its size."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ppds_bench.core import JobError, Json, Records, Schema
from ppds_bench.core.arrays import Floats, Ints
from ppds_bench.core.records import Coded
from ppds_bench.kinds.tables.codes import encoded
from ppds_bench.kinds.tables.column_types import typed
from ppds_bench.kinds.tables.columns import Table, as_json


@dataclass(frozen=True)
class TableSchema(Schema):
    """What a method knows of a table: its columns' codes, its target and its size.

    A code is a small whole number that stands for a category, a number, a range of numbers or a
    missing value. If a rule derives a column from others, a method's schema lacks that column.

    A record is a row of float64, as `Column` says. The target is a column like any other.
    """

    table: Table = field(kw_only=True)

    MOST_VALUES = 2**27
    ALLOWS_NAN = True

    @classmethod
    def of(cls, table: Table, size: int) -> Self:
        return cls((len(table.columns),), (), size, table=table)

    def signature(self) -> object:
        return self.table.names

    def as_json(self) -> Json:
        named = super().as_json()
        named["table"]["columns"] = [as_json(column) for column in self.table.columns]
        for field_name in ("analyses", "rules", "clipping"):
            if not named["table"][field_name]:
                del named["table"][field_name]
        return named

    def key_fields(self) -> Json:
        return {"table": self.table.digest}

    def coded(self, records: Records) -> Coded:
        return Coded(encoded(self.table, records.x), self.sizes, self.table.rows_per_person)

    @property
    def names(self) -> list[str]:
        """Each column's name."""
        return self.table.names

    @property
    def sizes(self) -> list[int]:
        """Each column's number of codes.

        A column of numbers has its codes in ascending order, and then any for marks and for
        missing.
        """
        return [typed(column).size for column in self.table.columns]

    @property
    def target(self) -> int | None:
        """The index of the column to predict, if there is one."""
        return self.table.target_index

    def decoded(self, codes: Ints, random: np.random.Generator) -> Floats:
        """Rows of values for rows of codes. A code for a range becomes any of its values."""
        codes, sizes = np.asarray(codes), self.sizes
        is_shaped = codes.shape[1:] == self.shape and codes.dtype.kind in "iu"
        if not is_shaped or ((codes < 0) | (codes >= sizes)).any():
            raise JobError(f"Each row needs {len(sizes)} whole codes, from 0 to below {sizes}.")
        pairs = zip(self.table.columns, codes.T.astype(np.int64), strict=True)
        return np.stack([typed(c).decode(own, random.random(len(own))) for c, own in pairs], 1)

    def records(self, x: NDArray[Any], y: Ints | None = None) -> Records:
        return Records(np.ascontiguousarray(x, np.float64))


def table_of(schema: Schema) -> Table:
    assert isinstance(schema, TableSchema)
    return schema.table
