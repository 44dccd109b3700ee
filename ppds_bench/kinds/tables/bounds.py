"""Learns a column's bounds from noised counts, on grids that are public or follow past answers."""

import math
from collections.abc import Callable

import numpy as np

from ppds_bench.core.arrays import Floats
from ppds_bench.kinds.tables import cells
from ppds_bench.kinds.tables.columns import LARGEST

Count = Callable[[Floats], Floats | None]
"""Maps a grid's edges to each cell's noised count in deviations, or None if the budget is spent.
A cell holds its lower edge, and the two outer cells are open."""

PASSES, _BESIDE, _TRIMMED = 5.0, 2.5, 1.5
"""Deviations that a cell must pass: alone; beside one that has; and as an outer quarter."""
_ZOOM_CELLS, _MOST_ZOOMS, _POOLED = 32, 12, 4
_YEARS = range(1800, 2209, 8)


def octaves(decimals: int) -> Floats:
    """The edges of a grid of powers of two, of both signs, with a separate cell for zero."""
    step = 10.0**-decimals
    powers = 2.0 ** np.arange(math.floor(math.log2(step)) + 1, math.log2(LARGEST))
    positive = np.unique(np.append(step, np.round(powers, decimals)))
    return np.concatenate([step - positive[::-1], positive])


def years(form: str) -> Floats:
    return np.array([cells.year_start(year, form) for year in _YEARS], float)


def learn(edges: Floats, step: float, first: Count, later: Count) -> tuple[float, float] | None:
    """The least and the greatest value to keep, or None if no cell shows above the noise."""
    if not (span := _span(first(edges))):
        return None
    edges = edges[span[0] : span[1] + 1]
    zooms = _MOST_ZOOMS if len(edges) <= 3 else 0
    for _ in range(zooms):
        if edges[-1] - edges[0] <= _ZOOM_CELLS * step:
            break
        finer = _cut(edges[0], edges[-1], _ZOOM_CELLS, step)
        if (counts := later(finer)) is None or not (span := _span(counts)):
            break
        low, high = max(span[0] - 1, 0), min(span[1] + 1, len(counts))
        outside = np.append(counts[:low], counts[high:])
        if 2 * len(outside) < len(counts) or outside.sum() > 3 * math.sqrt(len(outside)):
            break
        edges = finer[low : high + 1]
    low_part, high_part = _cut(edges[0], edges[1], 4, step), _cut(edges[-2], edges[-1], 4, step)
    edges = np.union1d(low_part, high_part)
    if len(edges) > 2 and (counts := later(edges)) is not None:
        low = _empty(counts[: len(low_part) - 2])
        high = _empty(counts[:low:-1][: len(high_part) - 2])
        edges = edges[low : len(edges) - high]
    return float(edges[0]), float(max(edges[-1] - step, edges[0]))


def _cut(low: float, high: float, parts: int, step: float) -> Floats:
    inner = np.rint(np.linspace(low, high, parts + 1)[1:-1] / step) * step
    return np.unique([low, *inner[(inner > low + step / 2) & (inner < high - step / 2)], high])


def _span(counts: Floats | None) -> tuple[int, int] | None:
    """The first cell that holds something, and the one after the last."""
    if counts is None:
        return None
    passing = np.flatnonzero(counts > PASSES)
    if not len(passing) and len(counts) > _POOLED:  # The values may be spread over a few cells.
        pooled = np.convolve(counts, np.ones(_POOLED), "valid") / math.sqrt(_POOLED)
        start = int(pooled.argmax())
        if pooled[start] > PASSES:
            passing = start + np.flatnonzero(counts[start : start + _POOLED] > _TRIMMED)
    if not len(passing):
        return None
    low, high = int(passing[0]), int(passing[-1]) + 1
    while low and counts[low - 1] > _BESIDE:
        low -= 1
    while high < len(counts) and counts[high] > _BESIDE:
        high += 1
    return low, high


def _empty(counts: Floats) -> int:
    """How many of the leading cells hold nothing that shows above the noise."""
    shows = counts.cumsum() > _TRIMMED * np.sqrt(np.arange(1, len(counts) + 1))
    return int(np.append(shows, True).argmax())
