"""The grid on which a trace's points are counted, and the moves between its cells."""

from typing import NamedTuple

import numpy as np

from ppds_bench.core.arrays import ABSENT, Floats, Ints
from ppds_bench.kinds.linked.people import earlier_rows
from ppds_bench.kinds.linked.tree import LinkedTable

DEPTH = 8
SIDE = 2**DEPTH
"""The finest grid has so many cells each way, over the bounds of the two columns."""
STAYS, RETURNS, IS_NEW = range(3)
"""A point lies in the cell of the one before it, in that of an earlier one, or in neither."""


class Quadtree(NamedTuple):
    """The leaves of a quadtree over the finest grid. They fill it, and do not overlap."""

    squares: Ints
    """Each leaf's first row, first column and side, in cells."""
    weights: Floats
    regions: Ints
    """The region to which each leaf belongs. A model knows only regions."""

    @property
    def region_count(self) -> int:
        return int(self.regions.max()) + 1

    def relative(self, regions: Floats, first: Floats) -> Floats:
        """The regions, with one more number for "that of the trace's first point"."""
        return np.where(regions == first, self.region_count, regions)

    def absolute(self, relative: Floats, first: Floats) -> Ints:
        return np.where(relative == self.region_count, first, relative).astype(np.int64)

    def regions_of(self, cells: Ints) -> Ints:
        return looked_up(painted(self.squares, self.regions), cells)


def places(table: LinkedTable) -> list[int]:
    """Those of the latitude and the longitude among the table's columns."""
    return [table.names.index(name) for name in table.trace or ()]


def cells_of(table: LinkedTable, values: Floats) -> Ints:
    """Each point's cell in the finest grid, or `ABSENT` if it lacks a coordinate."""
    low, high = np.array([table.columns[place].bounds for place in places(table)]).T
    shares = (values[:, places(table)].clip(low, high) - low) / np.where(high > low, high - low, 1)
    row, column = np.minimum(shares * SIDE // 1, SIDE - 1).T
    return np.nan_to_num(row * SIDE + column, nan=ABSENT).astype(np.int64)


def painted(squares: Ints, labels: Ints) -> Ints:
    """The label of each cell of the finest grid, or `ABSENT` outside the squares."""
    grid = np.full((SIDE, SIDE), ABSENT, np.int64)
    for (row, column, side), label in zip(squares.tolist(), labels.tolist(), strict=True):
        grid[row : row + side, column : column + side] = label
    return grid.ravel()


def looked_up(labels: Ints, cells: Ints) -> Ints:
    return np.where(cells == ABSENT, ABSENT, labels[cells])


def moves(cells: Ints, parent: Ints) -> Ints:
    """How each point of the traces follows from the earlier ones. A first point has `ABSENT`."""
    last_visit = earlier_rows(parent * (SIDE**2 + 1) + cells + 1)
    is_first = np.diff(parent, prepend=-1) != 0
    stays = last_visit == np.arange(len(cells)) - 1
    return np.select([is_first, last_visit < 0, stays], [ABSENT, IS_NEW, STAYS], RETURNS)
