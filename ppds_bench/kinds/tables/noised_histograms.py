"""Cleans a histogram whose counts have Gaussian noise."""

import numpy as np

from ppds_bench.core.arrays import Floats


def projected(noised: Floats, total: float) -> Floats:
    """The nearest counts that are not negative and have this sum."""
    falling = np.sort(noised, axis=None)[::-1]
    shift = ((falling.cumsum() - total) / np.arange(1, noised.size + 1)).max()
    return np.maximum(noised - shift, 0)
