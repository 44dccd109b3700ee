"""The hinge-loss linear SVM with C = 1, by liblinear's method on dense float32 rows.

The method is dual coordinate descent with shrinking: Hsieh, Chang, Lin, Keerthi and Sundararajan,
"A dual coordinate descent method for large-scale linear SVM".
"""

import numpy as np
from numba import njit

from ppds_bench.core.arrays import Floats, Floats32

TOLERANCE = 1e-8
MAX_PASSES = 10_000


@njit(cache=True, fastmath=True)
def _dot(x: Floats32, row: int, w: Floats) -> float:
    total = 0.0
    for j in range(x.shape[1]):
        total += w[j] * x[row, j]
    return total


@njit(cache=True, fastmath=True)
def _add(x: Floats32, row: int, step: float, w: Floats) -> None:
    for j in range(x.shape[1]):
        w[j] += step * x[row, j]


@njit(cache=True)
def fit(x: Floats32, signs: Floats, squared_norms: Floats, seed: int) -> tuple[Floats, float]:
    """The weights and intercept for labels of ±1. The intercept is penalised like a weight."""
    np.random.seed(seed)  # noqa: NPY002 (numba's own generator, not NumPy's global one)
    n = len(x)
    w, intercept, alpha = np.zeros(x.shape[1]), 0.0, np.zeros(n)
    rows, active = np.arange(n), n
    floor, ceiling = -np.inf, np.inf
    for _ in range(MAX_PASSES):
        for i in range(active):
            j = i + int(np.random.random() * (active - i))  # noqa: NPY002
            rows[i], rows[j] = rows[j], rows[i]
        lowest, highest, kept = np.inf, -np.inf, 0
        for i in range(active):
            row = rows[i]
            slope = signs[row] * (_dot(x, row, w) + intercept) - 1
            if (alpha[row] == 0 and slope > ceiling) or (alpha[row] == 1 and slope < floor):
                continue  # Held firmly at a bound: set aside until the others converge.
            rows[i], rows[kept] = rows[kept], row
            kept += 1
            if (alpha[row] == 0 and slope > 0) or (alpha[row] == 1 and slope < 0):
                slope = 0.0
            lowest, highest = min(lowest, slope), max(highest, slope)
            if abs(slope) > 1e-12:
                updated = min(max(alpha[row] - slope / (squared_norms[row] + 1), 0.0), 1.0)
                step = (updated - alpha[row]) * signs[row]
                alpha[row] = updated
                _add(x, row, step, w)
                intercept += step
        if highest - lowest > TOLERANCE:
            active = kept
            floor = lowest if lowest < 0 else -np.inf
            ceiling = highest if highest > 0 else np.inf
        elif kept < n:
            active, floor, ceiling = n, -np.inf, np.inf
        else:
            break
    return w, intercept
