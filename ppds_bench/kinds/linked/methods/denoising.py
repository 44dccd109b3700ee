"""Cleans noised counts of ordered cells, most of which may be empty."""

import numpy as np

from ppds_bench.core.arrays import Floats

_WORTH, _CLEAR, _SMOOTH_WITHIN = 1.0, 4.5, 2.5
"""In deviations: what a cell must add to be in the range; what a range or a lone count needs;
and the distance from its neighbours within which a count is smoothed."""
_KERNEL = np.array([1, 2, 1]) / 4


def denoised(noised: Floats, deviation: float) -> Floats:
    """The counts in the one range of cells that holds most, and any clear count outside it.

    A few false counts far from the others would cost a correlation more than a lost tail does.
    """
    gains = np.append(0, (noised - _WORTH * deviation).cumsum())
    end = int((gains - np.minimum.accumulate(gains)).argmax())
    start = int(gains[: end + 1].argmin())
    counts = np.where(noised > _CLEAR * deviation, noised, 0.0)
    if gains[end] - gains[start] > _CLEAR * deviation:
        inner = noised[start:end]
        smooth = np.convolve(np.pad(inner, 1, "edge"), _KERNEL, "valid")
        is_smooth = np.abs(inner - smooth) < _SMOOTH_WITHIN * deviation / 2
        counts[start:end] = np.where(is_smooth, (inner + smooth) / 2, inner).clip(0)
    return counts
