"""Learns a column's bounds where noise hides its ends: from noised quantiles, which are widened.

Bounds that are too narrow destroy the column. Bounds that are too wide cost less, since a method
counts the rows between them again, but its noise puts a few samples where no real value lies.
"""

import math

import numpy as np

from ppds_bench.core.arrays import Floats
from ppds_bench.kinds.tables.bounds import Count, equal_cuts
from ppds_bench.kinds.tables.noised_histograms import projected

_SHOWS, _APART, _BESIDE, _LONGEST_RUN = 4.5, 5.5, 2.0, 24
"""Deviations that a sum must pass: of the clearest run of cells; of any other run; and of a cell
beside a run."""
_SHARP = 10
"""If the last cell that shows has so many deviations, the values may end with it."""
_STEEP, _TAIL_SHOWS = 8, 2.5
"""Deviations of one of the last two cells that show, above which the counts have fallen steeply;
and those that a tail beyond such a fall must pass, in two grids together."""
_CELLS, _MOST_ZOOMS, _MANY_OCTAVES = 12, 8, 9
_CROWDED = 0.8
"""The share of the values that a quarter of a grid must hold to be cut finer again."""
_TAIL_DEVIATIONS, _LEAST_TAIL, _MOST_TAIL = 3.0, 0.003, 0.14
"""The quantiles leave out so many deviations of rows at each end, within these shares of all."""
_WIDENING = 2.5
"""Times the distance to the quantile that leaves out three times as many rows. A normal column's
bounds then lie about 3.3 deviations from its mean."""


def learn(edges: Floats, counts: Floats, later: Count) -> tuple[float, float] | None:
    """The least and the greatest step to keep, or None if no run of cells shows above the noise.

    `edges` are steps, and `counts` are those of the cells between them, in deviations. Those of
    `later` have the same noise.
    """
    if not (span := _span(counts)):
        return None
    floor = 0.0 if edges[span[0]] >= 0 else edges[0]
    ceiling = 0.0 if edges[span[1]] <= 1 and floor else edges[-1] - 1
    near = slice(max(span[0] - 1, 0), span[1] + 1)
    held, may_zoom = counts[near].sum(), span[1] - span[0] <= _MANY_OCTAVES
    first_grid, kept = (edges, counts), (edges[near.start : near.stop + 1], counts[near])
    for zoom in range(_MOST_ZOOMS):
        first, last = span
        if edges[last] - edges[first] == 1 and counts[first] > _CROWDED * held:
            return float(edges[first]), float(edges[first])
        if not may_zoom or edges[last] - edges[first] <= last - first:
            break
        outer = edges[[max(first - 1, 0), min(last + 1, len(counts))]]
        edges = np.union1d(equal_cuts(edges[first], edges[last], _CELLS), outer)
        if (found := later(edges)) is None:
            break
        counts, span = found, _span(found)
        if span or not zoom:
            kept = edges, counts
        if not span:
            break
        may_zoom = _is_crowded(counts, span, held)
    low, high = _widened(*kept, held, _filled_cells(*kept, *first_grid))
    return float(max(math.floor(low), floor)), float(min(math.ceil(high), ceiling))


def _is_crowded(counts: Floats, span: tuple[int, int], held: float) -> bool:
    """Whether a quarter of the cells hold nearly all of an earlier sum, as far as noise tells."""
    first, last = span
    outside = np.delete(counts, slice(max(first - 1, 0), last + 1))
    is_empty = outside.sum() < max((1 - _CROWDED) * held, _BESIDE * math.sqrt(len(outside)))
    is_full = counts[first:last].sum() > _CROWDED * held - _BESIDE
    return bool(last - first <= _CELLS // 4 and is_empty and is_full)


def _filled_cells(
    edges: Floats, counts: Floats, first_edges: Floats, first_counts: Floats
) -> slice:
    """The cells that may hold values: all but those past an end, save one beside it.

    The outer cells are wide, so noise in one would carry a quantile far from the values. The first
    grid counted there too, with other noise, and a real tail shows in both.
    """
    if not (span := _span(counts)):
        return slice(0, len(counts))
    first, last = span
    below = first_counts[first_edges[1:] <= edges[first]][::-1]
    above = first_counts[first_edges[:-1] >= edges[last]]
    start = first - 1 if _has_ended(counts[first:], counts[:first], below) else 0
    stop = last + 1 if _has_ended(counts[:last][::-1], counts[last:], above) else len(counts)
    return slice(start, stop)


def _has_ended(inside: Floats, outside: Floats, earlier: Floats) -> bool:
    """Whether the counts fall steeply at an end, and no tail shows beyond it.

    `inside` runs inward from the end, and `earlier`, which is of the first grid, runs outward.
    """
    if len(outside) < 2 or inside[:2].max() <= _STEEP:
        return False
    both = outside.sum() / math.sqrt(len(outside)) + max(earlier[:1].sum(), 0)
    return bool(both / math.sqrt(2) < _TAIL_SHOWS)


def _widened(edges: Floats, counts: Floats, held: float, filled: slice) -> tuple[float, float]:
    """The quantiles near each end, moved outward by as much as a tail that falls would need.

    `held` is an earlier sum of the counts, and the quantiles are those of the `filled` cells. Any
    cell that shows by itself stays within the bounds.
    """
    total = max((held + counts[filled].sum()) / 2, _SHOWS)
    shares = np.append(0, (projected(counts[filled], total) + 1e-9).cumsum()) / total
    tail = float(np.clip(_TAIL_DEVIATIONS / total, _LEAST_TAIL, _MOST_TAIL))
    wanted = [tail, 3 * tail, 1 - 3 * tail, 1 - tail]
    quantiles = np.interp(wanted, shares, edges[filled.start : filled.stop + 1])
    low, above, below, high = np.floor(quantiles).tolist()
    shown = np.floor((edges[:-1] + edges[1:] - 1) / 2)[counts > _SHOWS].tolist()
    low, high = low - _WIDENING * (above - low), high + _WIDENING * (high - below)
    if span := _span(counts):
        first, last = span
        low = max(low, edges[first]) if _ends_sharply(counts[first::-1]) else low
        high = min(high, edges[last] - 1) if _ends_sharply(counts[last - 1 :]) else high
    return min([low, *shown]), max([high, *shown])


def _ends_sharply(counts: Floats) -> bool:
    """Whether the first cell is full, and the rest together hold nothing that shows."""
    return bool(counts[0] > _SHARP and counts[1:].sum() <= math.sqrt(len(counts) - 1))


def _span(counts: Floats) -> tuple[int, int] | None:
    """The first cell of the runs that show, and the one after the last."""
    if not (run := _clearest_run(counts, _SHOWS)):
        return None
    first, last = run
    while before := _clearest_run(counts[:first], _APART):
        first = before[0]
    while after := _clearest_run(counts[last:], _APART):
        last += after[1]
    while first and counts[first - 1] > _BESIDE:
        first -= 1
    while last < len(counts) and counts[last] > _BESIDE:
        last += 1
    return first, last


def _clearest_run(counts: Floats, least: float) -> tuple[int, int] | None:
    """The run of cells whose sum stands highest above its noise, if by `least` deviations."""
    sums, best, found = np.append(0, counts.cumsum()), least, None
    for length in range(1, min(len(counts), _LONGEST_RUN) + 1):
        heights = (sums[length:] - sums[:-length]) / math.sqrt(length)
        if heights[start := int(heights.argmax())] > best:
            best, found = heights[start], (start, start + length)
    return found
