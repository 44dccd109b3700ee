"""The best single split of all the rows under Gini impurity, for boosting to find again and again.

A feature's presorted rows are summed in chunks, and a chunk is scanned row by row only if a bound
says that it could hold the best split. The rows that share a feature's least value, an image's
background, are summed by subtraction.
"""

import numpy as np
from numba import njit

from ppds_bench.core.arrays import Floats, Floats32, Ints, Positions
from ppds_bench.evaluation.scorers.kernels.gini import MIN_GAP
from ppds_bench.evaluation.scorers.kernels.ranks import TIE

_CHUNK = 128


@njit(cache=True, inline="always")
def _purity(sums: Floats) -> float:
    """A side's squared class weights over its total weight. A subtraction may leave one below 0."""
    mass = squares = 0.0
    for value in sums:
        mass += max(value, 0.0)
        squares += max(value, 0.0) ** 2
    return squares / mass if mass > 0 else 0.0


@njit(cache=True, error_model="numpy")
def split(
    x: Floats32, orders: Positions, starts: Ints, labels: Positions, weights: Floats, features: Ints
) -> tuple[int, float]:
    """The best feature and threshold, or -1 and infinity. Earlier `features` win ties.

    `starts` has the first place in each feature's order that is above its least value.
    """
    n, k = len(x), labels.max() + 1
    totals, left, right, beyond = np.zeros(k), np.empty(k), np.empty(k), np.empty(k)
    for row in range(n):
        totals[labels[row]] += weights[row]
    sums = np.empty((n // _CHUNK + 1, k))
    best, winner, threshold = 0.0, -1, np.inf
    for f in features:
        order, floor = orders[f], best * (1 + TIE)
        right[:] = 0.0
        for chunk, start in enumerate(range(starts[f], n, _CHUNK)):
            sums[chunk] = 0.0
            for row in order[start : start + _CHUNK]:
                sums[chunk, labels[row]] += weights[row]
            for c in range(k):
                right[c] += sums[chunk, c]
        for chunk, start in enumerate(range(starts[f], n, _CHUNK)):
            mass = 0.0
            for c in range(k):
                left[c], beyond[c] = totals[c] - right[c], right[c] - sums[chunk, c]
                mass += sums[chunk, c]
            # No split inside the chunk beats setting its rows apart as if they were pure.
            if _purity(left) + mass + _purity(beyond) > floor:
                for i in range(start, min(start + _CHUNK, n)):
                    score, row = _purity(left) + _purity(right), order[i]
                    left[labels[row]] += weights[row]
                    right[labels[row]] -= weights[row]
                    if score > floor and x[row, f] > x[order[i - 1], f] + MIN_GAP:
                        best, floor, winner = score, score, f
                        threshold = x[order[i - 1], f] / 2.0 + x[row, f] / 2.0
            for c in range(k):
                right[c] = beyond[c]
    return winner, threshold
