"""Where a column's codes and bins lie on its scale."""

from collections.abc import Sequence

import numpy as np

from ppds_bench.core import Schema
from ppds_bench.core.arrays import Floats, Ints
from ppds_bench.kinds.tables.column_types import ColumnType, typed
from ppds_bench.kinds.tables.column_types.ordered import Ordered
from ppds_bench.kinds.tables.methods.bins import Bins
from ppds_bench.kinds.tables.schema import table_of


def positions(grid: ColumnType) -> Floats:
    """Each code's middle value, from 0 at the lower bound to 1 at the upper.

    It is NaN for a category, a mark, missing, and a special value beyond the bounds.
    """
    found = np.full(grid.size, np.nan)
    if isinstance(grid, Ordered):
        (low, high), codes = grid.column.bounds, np.arange(len(grid.edges[0]))
        middles = grid.decode(codes, np.full(len(codes), 0.5))
        inside = codes[(low <= middles) & (middles <= high)]
        found[inside] = (middles[inside] - low) / (high - low or 1)
    return found


def nearest_codes(of_codes: Floats, places: Floats) -> Ints:
    """The code whose position is nearest to each place, given the column's `positions`."""
    numbers = np.flatnonzero(~np.isnan(of_codes))
    rising = of_codes[numbers]
    return numbers[np.searchsorted((rising[:-1] + rising[1:]) / 2, places)]


def ordered_bins(binned: Sequence[Bins], schema: Schema) -> list[Ints]:
    """Each column's bins that lie in an order."""
    grids = map(typed, table_of(schema).columns)
    return [
        np.unique(column_bins.groups[~grid.apart & grid.column.ordered])
        for column_bins, grid in zip(binned, grids, strict=True)
    ]
