"""Estimates the counts of a long tail, which noise hides but the mean depends on.

A learnt tail reaches up to 16 times the largest value that shows through the noise.
"""

import numpy as np

from ppds_bench.core.arrays import Floats

_TAIL_SHARE = 0.25
_SLOPES, _BENDS = np.linspace(0, 3, 31), np.linspace(0, 1, 21) ** 2
_HIDDEN, _POOR_FIT = 4.0, 2.5


def fitted_tail(noised: Floats, starts: Floats, ends: Floats, deviation: float) -> Floats:
    """The counts of cells with these edges. Those that noise hides are a smooth curve's, or NaN.

    The curve's logarithm is a falling parabola in the logarithm of the value, which covers
    lognormal and Pareto tails. It is the mean of all such curves, weighted by their likelihood.
    """
    fitted = np.full(len(noised), np.nan)
    above = noised[::-1].cumsum()[::-1]
    first = int(np.flatnonzero(np.append(True, above[1:] >= _TAIL_SHARE * above[0]))[-1])
    if len(noised) - first < 8 or starts[first] <= 0:
        return fitted
    counts, lows, highs = noised[first:], np.log(starts[first:]), np.log(ends[first:])
    middles = (lows + highs) / 2 - lows[0]
    slopes, bends = (axis.reshape(-1, 1) for axis in np.meshgrid(_SLOPES, _BENDS))
    curves = (highs - lows) * np.exp(-slopes * middles - bends * middles**2)
    # A real count differs from any smooth curve by chance too, as a Poisson count does.
    variances = deviation**2 + curves * (counts.sum() / curves.sum(1, keepdims=True)).clip(0)
    heights = (curves * counts / variances).sum(1) / (curves**2 / variances).sum(1)
    curves *= heights.clip(0)[:, None]
    errors = ((counts - curves) ** 2 / variances).sum(1)
    costs = errors + np.log(variances).sum(1)
    if errors[costs.argmin()] > _POOR_FIT * len(counts):
        return fitted
    curve = np.average(curves, axis=0, weights=np.exp((costs.min() - costs) / 2))
    is_hidden = (curve < _HIDDEN * deviation) & (counts - curve < _HIDDEN * deviation)
    fitted[first:] = np.where(is_hidden, curve, np.nan)
    return fitted
