"""Estimates both tails of a number, which noise hides but a regression's slope depends on."""

import math

import numpy as np

from ppds_bench.core.arrays import Floats

_TAIL_SHARE, _LEAST_CELLS = 0.3, 6
_SHAPES, _SPREADS = np.linspace(-0.45, 0.55, 11), np.geomspace(0.25, 2.5, 14)
"""Of generalised Pareto curves. A spread is in units of the tail's median."""
_ROUGHNESS = 0.05
"""The share by which a real count may differ from any smooth curve, beside chance."""


def with_tails(
    noised: Floats, smoothed: Floats, starts: Floats, ends: Floats, deviation: float
) -> Floats:
    """The smoothed counts of cells with these edges, with a curve's where noise hides a tail."""
    upper = _with_upper_tail(noised, smoothed, starts, ends, deviation)
    return _with_upper_tail(noised[::-1], upper[::-1], -ends[::-1], -starts[::-1], deviation)[::-1]


def _with_upper_tail(
    noised: Floats, smoothed: Floats, starts: Floats, ends: Floats, deviation: float
) -> Floats:
    """The curve is the mean of all generalised Pareto curves, weighted by their likelihood.

    These cover tails that end, those that fall exponentially, and heavy ones.
    """
    above = smoothed[::-1].cumsum()[::-1]
    first = int(np.flatnonzero(above >= _TAIL_SHARE * above[0])[-1])
    counts, mass = noised[first:], above[first]
    if len(counts) < _LEAST_CELLS:
        return smoothed
    edges = np.append(starts[first:], ends[-1]) - starts[first]
    median = edges[1 + np.searchsorted(smoothed[first:].cumsum(), mass / 2)]
    shapes, spreads = (axis.reshape(-1, 1) for axis in np.meshgrid(_SHAPES, _SPREADS * median))
    curves = -np.diff((1 + shapes * edges / spreads).clip(1e-9) ** (-1 / shapes))
    variances = deviation**2 + curves * mass + (_ROUGHNESS * curves * mass) ** 2
    heights = (curves * counts / variances).sum(1) / (curves**2 / variances).sum(1)
    curves *= heights.clip(0)[:, None]
    errors = ((counts - curves) ** 2 / variances).sum(1)
    costs = errors + np.log(variances).sum(1)
    if errors[costs.argmin()] > len(counts) + 4 * math.sqrt(2 * len(counts)):  # None of them fits.
        return smoothed
    curve = np.average(curves, axis=0, weights=np.exp((costs.min() - costs) / 2))
    is_hidden = (curve < 3 * deviation) & (counts - curve < 4 * deviation)
    return np.append(smoothed[:first], np.where(is_hidden, curve + 1e-9, smoothed[first:]))
