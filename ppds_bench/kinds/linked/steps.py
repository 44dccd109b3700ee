"""A child's rows as *steps*: what is drawn for each row, and what it may be drawn from.

The real rows and the samples get their codes from the same functions here.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ppds_bench.core.arrays import ABSENT, Codes, Floats, Ints
from ppds_bench.kinds.linked import summaries, traces
from ppds_bench.kinds.linked.people import Tables, earlier_rows, places_in_groups
from ppds_bench.kinds.linked.summaries import Child, Layout, Summary
from ppds_bench.kinds.tables.column_types import typed
from ppds_bench.kinds.tables.columns import Column

GAPS = np.array([0, 0.02, 0.05, 0.1, 0.2, 0.35, 0.6, 0.85, 1, 1.2, 1.6, 2.3, 3.5, 6, 12])
"""The time since the row before, as a multiple of the parent's mean gap."""
SERIES, EARLIER_SERIES, GAP, POSITION, SERIES_LENGTH, TIME, FIRST_REGION, LEVELS = range(8)
"""The first features. A level for each measurement follows, and then the parent's columns."""
_LENGTHS, _SERIES_LENGTHS = np.array([2, 3, 5, 9, 17]), np.array([2, 3, 6])
_LEVEL_CUTS = np.array([-8, -3, 3, 8])
_MOST_FROM_PARENT = 30


@dataclass(frozen=True, eq=False)
class Steps:
    """The features of one table's rows. Those of `drawn` come last, and then their earlier ones."""

    layout: Layout
    index: int

    @property
    def child(self) -> Child:
        return self.layout.children[self.index]

    @cached_property
    def measured(self) -> list[int]:
        return summaries.measurements(self.child.table)

    @cached_property
    def plain(self) -> list[int]:
        """The extended columns that are drawn as they are."""
        table = self.child.table
        order = table.order if summaries.time_grid(table) else None
        apart = {table.place(order), table.place(table.series), *traces.places(table)}
        count = len(self.layout.columns(self.index))
        return [place for place in range(count) if place not in {*apart, *self.measured}]

    @cached_property
    def drawn(self) -> list[Column]:
        """A trace's move and region, each measurement's distance from its level, and the rest."""
        columns, drawn = self.layout.columns(self.index), []
        if quadtree := self.child.scales.quadtree:
            drawn.append(Column("move", "category", ("stays", "returns", "is new")))
            drawn.append(summaries.region_column("region", quadtree.region_count + 1, ()))
        drawn += [summaries.score_column("residual", columns[k].missing) for k in self.measured]
        return drawn + [columns[place] for place in self.plain]

    @property
    def residuals(self) -> range:
        """The places of the measurements' distances among the drawn columns."""
        end = len(self.drawn) - len(self.plain)
        return range(end - len(self.measured), end)

    @cached_property
    def target(self) -> int | None:
        """Its place among the drawn columns, if it is one of the plain ones."""
        named = [(self.index, column.name) for column in self.drawn]
        first = len(named) - len(self.plain)
        is_plain = self.layout.tree.target in named[first:]
        return named.index(self.layout.tree.target or (0, ""), first) if is_plain else None

    @cached_property
    def from_parent(self) -> list[int]:
        """The parent's extended columns that a row may depend on: its own, and all its counts."""
        parent = self.child.table.parent
        siblings = (self.layout.children[index] for index in self.layout.tree.children(parent))
        counts = [column for sibling in siblings for column in sibling.columns.counts]
        columns, own = self.layout.columns(parent), len(self.layout.own_columns(parent))
        places = [k for k, column in enumerate(columns) if k < own or column in counts]
        return places[:_MOST_FROM_PARENT]

    @cached_property
    def parent_columns(self) -> list[Column]:
        columns = self.layout.columns(self.child.table.parent)
        return [columns[place] for place in self.from_parent]

    @property
    def first_from_parent(self) -> int:
        return LEVELS + len(self.measured)

    @property
    def first_drawn(self) -> int:
        return self.first_from_parent + len(self.from_parent)

    @cached_property
    def sizes(self) -> list[int]:
        """Each feature's number of codes. An earlier value has one more, for a first row."""
        table, quadtree = self.child.table, self.child.scales.quadtree
        grid, drawn = summaries.time_grid(table), [typed(column).size for column in self.drawn]
        return [
            *(table.series_count, table.series_count + 1, len(GAPS)),
            *(2 * len(_LENGTHS) + 1, len(_SERIES_LENGTHS) + 1, grid.size if grid else 1),
            quadtree.region_count if quadtree else 1,
            *[len(_LEVEL_CUTS) + 1] * len(self.measured),
            *(typed(column).size for column in self.parent_columns),
            *drawn,
            *(size + 1 for size in drawn),
        ]

    def in_series(self, parent: Ints, series: Ints) -> Ints:
        """A number that the rows of one series of one parent share."""
        return parent * self.child.table.series_count + series

    def context(
        self, parents: Floats, parent: Ints, series: Ints, summary: Summary[Floats]
    ) -> Codes:
        """All the features, with those filled in that the series and the parents' rows decide."""
        codes = np.zeros((len(self.sizes), len(parent)), np.int16)
        place = places_in_groups(parent)
        length, groups = np.bincount(parent)[parent], self.in_series(parent, series)
        codes[SERIES] = series
        codes[EARLIER_SERIES] = np.where(place, np.roll(series, 1), self.child.table.series_count)
        codes[POSITION] = 2 * np.searchsorted(_LENGTHS, length, "right") - (place < length - 1)
        codes[SERIES_LENGTH] = np.searchsorted(_SERIES_LENGTHS, np.bincount(groups), "right")[
            groups
        ]
        if self.child.scales.quadtree:
            codes[FIRST_REGION] = np.nan_to_num(summary.ends[parent, 0], nan=ABSENT)
        levels = self.child.row_levels(summary.levels, parent, series)
        codes[LEVELS : self.first_from_parent] = np.searchsorted(_LEVEL_CUTS, levels.T)
        for k, column in enumerate(self.parent_columns):
            own = typed(column).encode(parents[:, self.from_parent[k]])
            codes[self.first_from_parent + k] = own[parent]
        return codes

    def of_real_rows(self, tables: Tables) -> Codes:
        table, (values, parent) = self.child.table, tables.rows[self.index]
        parents, series = self.layout.values(tables, table.parent), table.series_of(values)
        summary = self.layout.summary_in(parents, self.index)
        codes = self.context(parents, parent, series, summary)
        if grid := summaries.time_grid(table):
            codes[TIME] = grid.encode(values[:, table.names.index(grid.column.name)])
            codes[GAP] = _gap_codes(
                summaries.time_steps(table, values), parent, summary.times[:, 1]
            )
        drawn = []
        if quadtree := self.child.scales.quadtree:
            cells = traces.cells_of(table, values)
            moves = traces.moves(cells, parent)
            regions = quadtree.relative(
                quadtree.regions_of(cells).astype(float), summary.ends[parent, 0]
            )
            regions = np.where(moves == traces.IS_NEW, regions, ABSENT)
            drawn += [np.where(each == ABSENT, np.nan, each) for each in (moves, regions)]
        levels = self.child.row_levels(summary.levels, parent, series)
        drawn += list((self.child.scores(values) - levels).round().T)
        drawn += list(self.layout.values(tables, self.index)[:, self.plain].T)
        earlier = earlier_rows(self.in_series(parent, series))
        for k, (column, own) in enumerate(zip(self.drawn, drawn, strict=True)):
            codes[self.first_drawn + k] = encoded = typed(column).encode(own)
            codes[self.first_drawn + len(drawn) + k] = earlier_codes(column, encoded, earlier)
        return codes


def earlier_codes(column: Column, codes: Codes, earlier: Ints) -> Codes:
    """The codes of these earlier rows, and one more where there is none."""
    has_none = (earlier < 0) | (codes[earlier] == ABSENT)
    return np.where(has_none, typed(column).size, codes[earlier]).astype(np.int16)


def _gap_codes(times: Floats, parent: Ints, spans: Floats) -> Ints:
    """A parent's first row has none, and neither have rows that are all of one time."""
    mean_gaps = spans / (np.bincount(parent, minlength=len(spans)) - 1).clip(1)
    gaps = np.diff(times, prepend=np.nan) / np.where(mean_gaps > 0, mean_gaps, np.nan)[parent]
    codes = 1 + np.searchsorted(np.sqrt(GAPS[1:-1] * GAPS[2:]), gaps)
    has_none = np.isnan(gaps) | (places_in_groups(parent) == 0)
    return np.select([has_none, gaps <= 0], [ABSENT, 0], codes)
