"""Summarises a row's children into more columns of that row. See docs/methods/linked_aim.md.

A summary depends on that row's own children, and on `Scales`, which are public.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from ppds_bench.core.arrays import ABSENT, Floats, Ints
from ppds_bench.kinds.linked import traces
from ppds_bench.kinds.linked.people import MOST_ROWS, Rows, Tables
from ppds_bench.kinds.linked.tree import LinkedTable, Tree
from ppds_bench.kinds.tables.column_types import typed
from ppds_bench.kinds.tables.column_types.ordered import Ordered
from ppds_bench.kinds.tables.columns import Column

MOST_LEVELS = 16
"""In the summary of one table."""
STEPS_PER_DEVIATION, MOST_STEPS = 8, 24
"""Normal scores are stored as whole eighths, from −3 to 3."""
_RANGES = np.append(np.arange(0, 48, 2), 2 * np.geomspace(24, MOST_ROWS / 2 + 1, 17).round())
TOTALS = (_RANGES[:-1, None] + (0, 1)).ravel().astype(np.int64)
TOTALS_WIDTHS = np.repeat(np.diff(_RANGES) // 2, 2).astype(np.int64)
"""The cells in which a parent's number of rows is counted: each one's least number, and how many
it has. Even and odd numbers have cells of their own, since rows often come in pairs."""
_COUNTS = (0, 1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 24, 32, 48, 64, 96, 128, 192, 256, 512, 1000)
_FEW_VALUES = 8
_MISSING = ("",)
Part = TypeVar("Part")


class Scales(NamedTuple):
    """What a fit has learnt of a child table, with noise, before it summarises it."""

    totals: Floats
    """The share of parents in each cell of `TOTALS`."""
    frequent: Ints
    """The series whose levels are in the summary."""
    histograms: tuple[Floats, ...]
    """For each measurement, the shares of its codes in each series."""
    quadtree: traces.Quadtree | None


class Summary(NamedTuple, Generic[Part]):
    """The columns of a summary, or their values."""

    counts: Part
    """The rows of each series. If it has a flag, that stands for the first of them."""
    times: Part
    """The first time, and the steps from there to the last."""
    levels: Part
    """The mean normal score of each measurement, in each frequent series."""
    ends: Part
    """The region of a trace's first point, and relative to that the region of its last."""


def cells_of_totals(counts: Ints) -> Ints:
    return 2 * np.searchsorted(_RANGES[1:-1], counts, "right") + counts % 2


def measurements(table: LinkedTable) -> list[int]:
    """The columns that have a level for each parent: the first numbers with many values."""
    others = (table.order, *(table.trace or ()))
    return [
        place
        for place, column in enumerate(table.columns)
        if column.ordered and column.name not in others and typed(column).size > _FEW_VALUES
    ][:MOST_LEVELS]


def rising_codes(column: Column) -> Ints:
    """The codes of a column of numbers by their value, without the one for missing."""
    codes = np.arange(typed(column).size - bool(column.missing))
    return codes[typed(column).decode(codes, np.zeros(len(codes))).argsort(kind="stable")]


def score_column(name: str, missing: tuple[str, ...]) -> Column:
    return Column(name, "integer", bounds=(-MOST_STEPS, MOST_STEPS), missing=missing)


def region_column(name: str, count: int, missing: tuple[str, ...]) -> Column:
    return Column(name, "category", tuple(map(str, range(count))), missing=missing)


def time_grid(table: LinkedTable) -> Ordered | None:
    """That of the order's column, unless the table has none or it was left out."""
    place = table.place(table.order)
    grid = None if place is None else typed(table.columns[place])
    return grid if isinstance(grid, Ordered) else None


def time_steps(table: LinkedTable, values: Floats) -> Floats:
    """Each row's time, in steps from the column's lower bound. It may be NaN."""
    grid = time_grid(table)
    assert grid
    times = values[:, table.names.index(grid.column.name)].clip(*grid.column.bounds)
    steps = grid.to_steps(np.nan_to_num(times, nan=grid.column.bounds[0]))
    return np.where(np.isnan(times), np.nan, steps - step_bounds(grid)[0])


def step_bounds(grid: Ordered) -> Floats:
    return grid.to_steps(np.array(grid.column.bounds))


@dataclass(frozen=True, eq=False)
class Child:
    """A table other than the root, with its scales."""

    tree: Tree
    index: int
    scales: Scales

    @property
    def table(self) -> LinkedTable:
        return self.tree.tables[self.index]

    @cached_property
    def flagged(self) -> list[int]:
        return sorted({flag.series for flag in self.tree.flags if flag.table == self.index})

    @cached_property
    def columns(self) -> Summary[list[Column]]:
        table, name = self.table, self.table.name
        most = (TOTALS + 2 * TOTALS_WIDTHS)[np.flatnonzero(self.scales.totals)[-1]]
        values = tuple(map(float, _COUNTS[: np.searchsorted(_COUNTS[:-1], most) + 1]))
        counts = [
            Column(f"{name}.rows {series}", "integer", bounds=(0, values[-1]), values=values)
            for series in range(table.series_count)
        ]
        times, ends = [], []
        if grid := time_grid(table):
            steps = Column("", "integer", bounds=(0, np.ptp(step_bounds(grid))), missing=_MISSING)
            times = [
                replace(steps, name=f"{name}.{end}", special=(0,)) for end in ("first", "span")
            ]
        levels = [
            score_column(f"{name}.level {place} {series}", _MISSING)
            for place in measurements(table)
            for series in self.scales.frequent.tolist()
        ]
        if quadtree := self.scales.quadtree:
            ends.append(region_column(f"{name}.from", quadtree.region_count, _MISSING))
            ends.append(region_column(f"{name}.to", quadtree.region_count + 1, _MISSING))
        return Summary(counts, times, levels, ends)

    def scores(self, values: Floats) -> Floats:
        """Each row's measurements as normal scores within its series, in eighths, or NaN."""
        from scipy.special import ndtri  # Every command imports this module, for its settings.

        table, series = self.table, self.table.series_of(values)
        scores = np.empty((len(values), len(self.scales.histograms)))
        for k, place in enumerate(measurements(table)):
            column = table.columns[place]
            rising = rising_codes(column)
            shares = self.scales.histograms[k][:, rising]
            by_code = np.full((len(shares), typed(column).size + 1), np.nan)
            by_code[:, rising] = STEPS_PER_DEVIATION * ndtri(shares.cumsum(1) - shares / 2)
            by_code[:, rising] = np.nan_to_num(by_code[:, rising]).clip(-MOST_STEPS, MOST_STEPS)
            scores[:, k] = by_code[series, typed(column).encode(values[:, place])]
        return scores

    def summary(self, tables: Tables) -> Summary[Floats]:
        table, rows = self.table, tables.rows[self.index]
        counts = self.tree.series_counts(tables, self.index).astype(float)
        counts[:, self.flagged] = (counts[:, self.flagged] - 1).clip(0)
        times = ends = np.empty((len(counts), 0))
        if time_grid(table):
            times = _ends(time_steps(table, rows.values), rows.parent, len(counts))
            times[:, 1] -= times[:, 0]
        if quadtree := self.scales.quadtree:
            regions = quadtree.regions_of(traces.cells_of(table, rows.values))
            ends = _ends(np.where(regions == ABSENT, np.nan, regions), rows.parent, len(counts))
            ends[:, 1] = quadtree.relative(ends[:, 1], ends[:, 0])
        return Summary(counts, times, self._levels(rows, len(counts)), ends)

    def _levels(self, rows: Rows, parents: int) -> Floats:
        width, levels = self.table.series_count, [np.empty((parents, 0))]
        cells = rows.parent * width + self.table.series_of(rows.values)
        for scores in self.scores(rows.values).T:
            known = ~np.isnan(scores)
            sums = np.bincount(cells[known], scores[known], parents * width)
            counts = np.bincount(cells[known], minlength=parents * width)
            means = np.where(counts > 0, sums / counts.clip(1), np.nan).round()
            levels.append(means.reshape(parents, width)[:, self.scales.frequent])
        return np.hstack(levels)

    def with_flags(self, counts: Ints, parents: Floats) -> Ints:
        """A summary's counts as the rows of each series, given the parents' extended rows."""
        counts, first = counts.copy(), len(self.tree.tables[0].columns)
        flags = {f.series: k for k, f in enumerate(self.tree.flags) if f.table == self.index}
        for series, k in flags.items():
            counts[:, series] = (counts[:, series] + 1) * (parents[:, first + k] == 1)
        return counts

    def row_levels(self, levels: Floats, parent: Ints, series: Ints) -> Floats:
        """For each row and measurement, its parent's level in its series. 0 if there is none."""
        count, frequent = len(self.scales.histograms), self.scales.frequent
        by_series = np.zeros((len(levels), count, self.table.series_count))
        by_series[:, :, frequent] = levels.reshape(len(levels), count, len(frequent))
        return np.nan_to_num(by_series[parent, :, series])


@dataclass(frozen=True, eq=False)
class Layout:
    """Each table's *extended* rows: its own columns, any flags, and its children's summaries."""

    tree: Tree
    scales: Mapping[int, Scales]

    @cached_property
    def children(self) -> dict[int, Child]:
        return {index: Child(self.tree, index, scales) for index, scales in self.scales.items()}

    def own_columns(self, index: int) -> list[Column]:
        return list(self.tree.tables[index].columns if index else self.tree.analysis_table.columns)

    def summary_columns(self, index: int) -> list[Column]:
        summaries = (self.children[child].columns for child in self.tree.children(index))
        return [column for summary in summaries for part in summary for column in part]

    def columns(self, index: int) -> list[Column]:
        return [*self.own_columns(index), *self.summary_columns(index)]

    def values(self, tables: Tables, index: int) -> Floats:
        own = tables.rows[index].values if index else self.tree.analysis_values(tables)
        summaries = (self.children[child].summary(tables) for child in self.tree.children(index))
        return np.hstack([own, *(part for summary in summaries for part in summary)])

    def summary_in(self, extended: Floats, child: int) -> Summary[Floats]:
        """A copy of one child's summary, from its parent's extended rows."""
        parent = self.tree.parents[child]
        start = len(self.own_columns(parent))
        for sibling in self.tree.children(parent):
            if sibling < child:
                start += sum(map(len, self.children[sibling].columns))
        edges = start + np.cumsum([0, *map(len, self.children[child].columns)])
        return Summary(*np.split(extended.copy(), edges, axis=1)[1:-1])


def _ends(values: Floats, parent: Ints, parents: int) -> Floats:
    """Each parent's first and last value that is not NaN."""
    known = np.flatnonzero(~np.isnan(values))
    ends, owner = np.full((parents, 2), np.nan), parent[known]
    is_first, is_last = np.diff(owner, prepend=-1) != 0, np.diff(owner, append=-1) != 0
    ends[owner[is_first], 0] = values[known[is_first]]
    ends[owner[is_last], 1] = values[known[is_last]]
    return ends
