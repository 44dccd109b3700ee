"""The types of columns. Each is one class, which reads, bins, draws, writes and learns it."""

import functools

from ppds_bench.kinds.tables.column_types.base import ColumnType
from ppds_bench.kinds.tables.column_types.category import Category
from ppds_bench.kinds.tables.column_types.dates import Date
from ppds_bench.kinds.tables.column_types.numbers import Integer, Real
from ppds_bench.kinds.tables.column_types.times import Duration, TimeOfDay
from ppds_bench.kinds.tables.columns import Column, ColumnSpec

TYPES: dict[str, type[ColumnType]] = {
    each.name: each for each in (Category, Integer, Real, Date, TimeOfDay, Duration)
}


@functools.lru_cache(maxsize=4096)
def typed(column: Column) -> ColumnType:
    """The column, with the methods of its type."""
    return TYPES[column.kind](column)


def is_complete(spec: ColumnSpec) -> bool:
    """Whether nothing is left to learn."""
    return spec.kind == "id" or (spec.kind is not None and TYPES[spec.kind].is_complete(spec))


def column_of(spec: ColumnSpec) -> Column:
    """The column of a complete declaration, which is not of an id."""
    assert spec.kind
    return TYPES[spec.kind].column_of(spec)
