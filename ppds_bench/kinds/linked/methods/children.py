"""Draws the rows of one child table, so that they agree with their parents' summaries."""

from dataclasses import dataclass

import numpy as np

from ppds_bench.core.arrays import Codes, Floats, Ints
from ppds_bench.kinds.linked import steps as features
from ppds_bench.kinds.linked import summaries, traces
from ppds_bench.kinds.linked.methods import network, quadtrees, row_counts
from ppds_bench.kinds.linked.people import Rows, earlier_rows, places_in_groups
from ppds_bench.kinds.linked.steps import Steps
from ppds_bench.kinds.linked.summaries import Summary
from ppds_bench.kinds.tables.column_types import typed
from ppds_bench.kinds.tables.columns import Column

_GAP_JITTER = 0.2


@dataclass(frozen=True)
class ChildSampler:
    steps: Steps
    network: network.Network
    random: np.random.Generator

    def draw(self, parents: Floats) -> Rows:
        """The child's extended rows, given those of its parent."""
        steps, table = self.steps, self.steps.child.table
        summary = steps.layout.summary_in(parents, steps.index)
        counts = self._counts(parents, summary)
        for part in (summary.times, summary.levels, summary.ends):
            self._fill(part)
        parent = np.repeat(np.arange(len(parents)), counts.sum(1))
        series = self._series(counts)
        codes = steps.context(parents, parent, series, summary)
        values = np.empty((len(parent), len(steps.layout.columns(steps.index))))
        if (place := table.place(table.series)) is not None:
            values[:, place] = typed(table.columns[place]).decode(series, np.zeros(len(series)))
        if grid := summaries.time_grid(table):
            times = grid.from_steps(self._time_steps(codes, parent, summary.times))
            codes[features.TIME] = grid.encode(times)
            if grid.column.values:
                times = np.array(grid.column.values)[codes[features.TIME]]
            values[:, table.names.index(grid.column.name)] = times
        drawn = self._drawn(codes, steps.in_series(parent, series))
        if quadtree := steps.child.scales.quadtree:
            moves, regions, *drawn = drawn
            first, last = summary.ends[parent].T
            relative = np.where(np.diff(parent, append=-1) != 0, last, regions)
            relative = np.where(places_in_groups(parent), relative, first)
            absolute = quadtree.absolute(relative, first)
            points = quadtrees.points(table, quadtree, parent, moves, absolute, self.random)
            values[:, traces.places(table)] = points
        levels = steps.child.row_levels(summary.levels, parent, series)
        is_level = np.isin(series, steps.child.scales.frequent) & (counts[parent, series] == 1)
        for k, place in enumerate(steps.measured):
            scores = levels[:, k] + np.where(is_level, 0 * drawn[k], drawn[k])
            values[:, place] = self._measurement(k, scores, series)
        for place, own in zip(steps.plain, drawn[len(steps.measured) :], strict=True):
            values[:, place] = own
        return Rows(values, parent)

    def _counts(self, parents: Floats, summary: Summary[Floats]) -> Ints:
        """Each parent's rows in each series."""
        child, counts = self.steps.child, summary.counts.astype(np.int64)
        if summary.levels.size and not any(c.missing for c in self._measured_columns()):
            # A level is tied to more than a count is, so it decides whether there are rows.
            levels = summary.levels.reshape(len(counts), -1, len(child.scales.frequent))
            own = counts[:, child.scales.frequent]
            counts[:, child.scales.frequent] = own.clip(1) * ~np.isnan(levels).all(1)
        counts = child.with_flags(counts, parents)
        return row_counts.with_totals(counts, child.scales.totals, child.flagged, self.random)

    def _measured_columns(self) -> list[Column]:
        return [self.steps.child.table.columns[place] for place in self.steps.measured]

    def _fill(self, part: Floats) -> None:
        """Give each missing value that of another parent. Only parents with rows use theirs."""
        for values in part.T:
            is_missing = np.isnan(values)
            known = np.zeros(1) if is_missing.all() else values[~is_missing]
            values[is_missing] = self.random.choice(known, is_missing.sum())

    def _series(self, counts: Ints) -> Ints:
        """Each row's series, given that of the row before and the parent's rows that are left."""
        totals, left = counts.sum(1), counts.copy()
        starts, series = totals.cumsum() - totals, np.zeros(totals.sum(), np.int64)
        if counts.shape[1] == 1:
            return series
        earlier = np.full(len(counts), counts.shape[1])
        for step in range(totals.max(initial=0)):
            own = np.flatnonzero(totals > step)
            weights = left[own] * self.network.transitions.T[earlier[own]]
            chosen = row_counts.weighted_choices(weights, self.random)
            series[starts[own] + step] = earlier[own] = chosen
            left[own, chosen] -= 1
        return series

    def _time_steps(self, codes: Codes, parent: Ints, times: Floats) -> Floats:
        """Times from each parent's first to its last, with gaps in the drawn proportions."""
        grid, place = summaries.time_grid(self.steps.child.table), places_in_groups(parent)
        assert grid
        low, high = summaries.step_bounds(grid)
        gaps = features.GAPS[self.network.bins_of(0, codes, np.arange(len(parent)), self.random)]
        jitter = np.exp(self.random.uniform(-_GAP_JITTER, _GAP_JITTER, len(gaps)))
        gaps = np.where(gaps == 1, 1, gaps * jitter) * (place > 0)
        passed = gaps.cumsum()
        passed -= passed[np.arange(len(parent)) - place]
        shares = passed / np.bincount(parent, gaps)[parent].clip(1e-9)
        first = times[parent, 0]
        span = np.minimum(times[parent, 1], high - low - first)
        return low + first + (shares.clip(0, 1) * span).round()

    def _drawn(self, codes: Codes, groups: Ints) -> list[Floats]:
        """The values of the drawn columns. Each series's rows are drawn one after another."""
        steps, earlier, count = self.steps, earlier_rows(groups), len(self.steps.drawn)
        by_group, turn = groups.argsort(kind="stable"), np.empty(len(groups), np.int64)
        turn[by_group] = places_in_groups(groups[by_group])
        chances = [self._chances_within(k) for k in range(count)]
        for rows in np.split(turn.argsort(kind="stable"), np.bincount(turn).cumsum()[:-1]):
            for k, column in enumerate(steps.drawn):
                own = codes[steps.first_drawn + k]
                before = features.earlier_codes(column, own, earlier[rows])
                codes[steps.first_drawn + count + k, rows] = before
                bins = self.network.bins_of(k + 1, codes, rows, self.random, k == steps.target)
                own[rows] = network.drawn(chances[k], bins, self.random)
        drawn = codes[steps.first_drawn : steps.first_drawn + count].astype(np.int64)
        pairs = zip(steps.drawn, drawn, strict=True)
        return [typed(column).decode(own, self.random.random(len(own))) for column, own in pairs]

    def _chances_within(self, k: int) -> Floats:
        """For each bin of a drawn column, the chances of the codes."""
        groups = self.network.groups[self.steps.first_drawn + k]
        chances = np.zeros((groups.max() + 1, len(groups)))
        chances[groups, np.arange(len(groups))] = self.network.within[k]
        return chances

    def _measurement(self, k: int, scores: Floats, series: Ints) -> Floats:
        """Values that rise with the scores, and have each series's measured shares."""
        column = self._measured_columns()[k]
        rising, values = summaries.rising_codes(column), np.full(len(scores), np.nan)
        for own, shares in enumerate(self.steps.child.scales.histograms[k]):
            rows = np.flatnonzero((series == own) & ~np.isnan(scores))
            cells, within = row_counts.by_rank(scores[rows], shares[rising], self.random)
            values[rows] = typed(column).decode(rising[cells], within)
        return values
