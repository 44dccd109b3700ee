"""Learns a column's bounds where noise hides its ends: from noised quantiles, which are widened.

Bounds that are too wide cost little, since a method counts the rows between them again. Bounds
that are too narrow destroy the column.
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
    kept = edges[near.start : near.stop + 1], counts[near]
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
    low, high = _widened(*kept, held)
    return float(max(math.floor(low), floor)), float(min(math.ceil(high), ceiling))


def _is_crowded(counts: Floats, span: tuple[int, int], held: float) -> bool:
    """Whether a quarter of the cells hold nearly all of an earlier sum, as far as noise tells."""
    first, last = span
    outside = np.delete(counts, slice(max(first - 1, 0), last + 1))
    is_empty = outside.sum() < max((1 - _CROWDED) * held, _BESIDE * math.sqrt(len(outside)))
    is_full = counts[first:last].sum() > _CROWDED * held - _BESIDE
    return bool(last - first <= _CELLS // 4 and is_empty and is_full)


def _widened(edges: Floats, counts: Floats, held: float) -> tuple[float, float]:
    """The quantiles near each end, moved outward by as much as a tail that falls would need.

    `held` is an earlier sum of the counts. Any cell that shows by itself stays within the bounds.
    """
    total = max((held + counts.sum()) / 2, _SHOWS)
    shares = np.append(0, (projected(counts, total) + 1e-9).cumsum()) / total
    tail = float(np.clip(_TAIL_DEVIATIONS / total, _LEAST_TAIL, _MOST_TAIL))
    wanted = [tail, 3 * tail, 1 - 3 * tail, 1 - tail]
    low, above, below, high = np.floor(np.interp(wanted, shares, edges)).tolist()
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
