"""Learns a column's bounds from noised counts, on grids that are public or follow past answers."""

import math
from collections.abc import Callable

import numpy as np

from ppds_bench.core.arrays import Floats
from ppds_bench.kinds.tables.columns import LARGEST

Count = Callable[[Floats], Floats | None]
"""Maps a grid's edges to each cell's noised count in deviations, or None if the budget is spent.
A cell holds its lower edge, and the two outer cells are open."""

PASSES, BESIDE, _POOLED_CELL = 5.0, 2.5, 1.5
"""Deviations that a cell must pass: alone; beside one that has; and in a run that passes."""
_ZOOM_CELLS, _MOST_ZOOMS, _POOLED = 32, 12, 4
_KEPT_BY_ZOOM = 0.5
"""Of the first count. Later counts are in deviations that are √2 times as large."""
_TAIL_OCTAVES = 4


def octaves(decimals: int) -> Floats:
    """The edges of a grid of powers of two, of both signs, with a separate cell for zero."""
    step = 10.0**-decimals
    powers = 2.0 ** np.arange(math.floor(math.log2(step)) + 1, math.log2(LARGEST))
    positive = np.unique(np.append(step, np.round(powers, decimals)))
    return np.concatenate([step - positive[::-1], positive])


def learn(
    edges: Floats, counts: Floats, later: Count, trimmed: float
) -> tuple[float, float] | None:
    """The least and the greatest step to keep, or None if no cell shows above the noise.

    `edges` are steps, which are whole numbers, and `counts` are those of the cells between them.
    The outer quarters of the outer cells are cut off unless they pass `trimmed` deviations.
    """
    if not (span := _span(counts)):
        return None
    edges, held = edges[span[0] : span[1] + 1], counts[span[0] : span[1]].sum()
    zooms = _MOST_ZOOMS if len(edges) <= 3 else 0
    for _ in range(zooms):
        if edges[-1] - edges[0] <= _ZOOM_CELLS:
            break
        finer = equal_cuts(edges[0], edges[-1], _ZOOM_CELLS)
        if (found := later(finer)) is None or not (span := _span(found)):
            break
        low, high = max(span[0] - 1, 0), min(span[1] + 1, len(found))
        outside = np.append(found[:low], found[high:])
        if 2 * len(outside) < len(found) or outside.sum() > 3 * math.sqrt(len(outside)):
            break
        if found[low:high].sum() < _KEPT_BY_ZOOM * held:  # Noise hides the rest.
            break
        edges = finer[low : high + 1]
    low_part, high_part = equal_cuts(edges[0], edges[1], 4), equal_cuts(edges[-2], edges[-1], 4)
    edges = np.union1d(low_part, high_part)
    if len(edges) > 2 and (found := later(edges)) is not None:
        low = _empty(found[: len(low_part) - 2], trimmed)
        high = _empty(found[:low:-1][: len(high_part) - 2], trimmed)
        edges = edges[low : len(edges) - high]
    return float(edges[0]), float(max(edges[-1] - 1, edges[0]))


def tail_octaves(counts: Floats) -> int:
    """How many more octaves a tail probably fills, given the counts of the octaves that show.

    A tail is long if its counts fall slowly until noise hides them. It has ended if they drop.
    """
    peak = int(counts.argmax())
    if len(counts) - peak < 4 or not counts[-3] > counts[-1] > counts[-3] / 64:
        return 0
    return _TAIL_OCTAVES if counts[-1] < counts[peak] / 3 else 0


def equal_cuts(low: float, high: float, parts: int) -> Floats:
    inner = np.floor(np.linspace(low, high, parts + 1)[1:-1] + 0.5)
    return np.unique([low, *inner[(inner > low) & (inner < high)], high])


def _span(counts: Floats) -> tuple[int, int] | None:
    """The first cell that holds something, and the one after the last."""
    passing = np.flatnonzero(counts > PASSES)
    if not len(passing) and len(counts) > _POOLED:  # The values may be spread over a few cells.
        pooled = np.convolve(counts, np.ones(_POOLED), "valid") / math.sqrt(_POOLED)
        start = int(pooled.argmax())
        if pooled[start] > PASSES:
            passing = start + np.flatnonzero(counts[start : start + _POOLED] > _POOLED_CELL)
    if not len(passing):
        return None
    low, high = int(passing[0]), int(passing[-1]) + 1
    while low and counts[low - 1] > BESIDE:
        low -= 1
    while high < len(counts) and counts[high] > BESIDE:
        high += 1
    return low, high


def _empty(counts: Floats, least: float) -> int:
    """How many of the leading cells hold nothing that shows above the noise."""
    shows = counts.cumsum() > least * np.sqrt(np.arange(1, len(counts) + 1))
    return int(np.append(shows, True).argmax())
