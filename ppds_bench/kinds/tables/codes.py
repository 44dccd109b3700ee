"""A whole table's values, as the codes that methods count."""

import numpy as np

from ppds_bench.core.arrays import Codes, Floats
from ppds_bench.kinds.tables.column_types import typed
from ppds_bench.kinds.tables.columns import Table


def encoded(table: Table, values: Floats) -> Codes:
    """Rows of values → a row of codes for each column."""
    return np.stack([typed(c).encode(values[:, j]) for j, c in enumerate(table.columns)])


def filled(table: Table, values: Floats) -> Floats:
    """The values, with one more category in place of each category column's NaN."""
    more = [np.nan if column.ordered else len(column.categories) for column in table.columns]
    return np.where(np.isnan(values), more, values)
