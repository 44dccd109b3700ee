"""Shallow regression trees with exact splits, for gradient boosting.

One pass over a feature's presorted rows serves every node of a level. Each row is a vector with
its gradient and weight in its own node's lanes and zeros elsewhere. Rows are summed in chunks, and
a chunk is scanned row by row only if a bound says that it could hold a node's best split.
The rows that share a feature's least value, an image's background, are summed by subtraction.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from ppds_bench.core.arrays import Floats, Floats32, Ints, Positions
from ppds_bench.evaluation.scorers.kernels.gini import MIN_GAP
from ppds_bench.evaluation.scorers.kernels.intrinsics import LANES, sum_rows
from ppds_bench.evaluation.scorers.kernels.ranks import TIE, above_least

DEPTH = 3
LEAVES = 2**DEPTH
_WEIGHT = LANES // 2
"""The first weight lane. The gradient lanes come before it, one for each node of the last level."""
_CHUNK = 48
_MIN_GAIN = 1e-13


def grow(
    x: Floats32,
    rows: Positions,
    orders: Positions,
    features: Ints,
    gradients: Floats,
    weights: Floats,
) -> tuple[Ints, Floats]:
    """Each inner node's feature and threshold; node i has children 2i and 2i + 1.

    `orders`, `gradients` and the positive `weights` cover `rows` only. Earlier `features` win
    ties. A node that does not split has an infinite threshold. Each side of a split needs a
    weight of at least 1.
    """
    chosen, thresholds = np.zeros(LEAVES, np.int64), np.full(LEAVES, np.inf)
    nodes, each = np.zeros(len(rows), np.int64), np.arange(len(rows))
    starts = above_least(x, rows, orders, features, MIN_GAP)
    for depth in range(DEPTH):
        table = np.zeros((len(rows), LANES), np.float32)
        table[each, nodes], table[each, _WEIGHT + nodes] = gradients, weights
        level = slice(2**depth, 2 ** (depth + 1))
        _split_level(x, rows, orders, features, starts, table, chosen[level], thresholds[level])
        if depth < DEPTH - 1:
            nodes = 2 * nodes + (x[rows, chosen[level][nodes]] > thresholds[level][nodes])
    return chosen, thresholds


@njit(cache=True)
def leaves(x: Floats32, features: Ints, thresholds: Floats) -> Ints:
    """The leaf that each row reaches, from 0 to LEAVES - 1."""
    nodes = np.ones(len(x), np.int64)
    for _ in range(DEPTH):
        for i, node in enumerate(nodes):
            nodes[i] = 2 * node + (x[i, features[node]] > thresholds[node])
    return nodes - LEAVES


@njit(cache=True, error_model="numpy")
def _split_level(
    x: Floats32,
    rows: Positions,
    orders: Positions,
    features: Ints,
    starts: Ints,
    table: NDArray[np.float32],
    chosen: Ints,
    thresholds: Floats,
) -> None:
    """Write each node's best split, if it has one, into `chosen` and `thresholds`."""
    m = len(rows)
    sums, before, best = np.empty((m // _CHUNK + 1, 2, LANES)), np.empty(LANES), np.empty(_WEIGHT)
    sum_rows(table, orders[0], 0, m, sums[0])
    totals = sums[0, 0].copy()
    for node in range(len(chosen)):
        total, mass = totals[node], totals[_WEIGHT + node]
        best[node] = total**2 / mass + _MIN_GAIN if mass >= 2 else np.inf
    for slot, f in enumerate(features):
        order = orders[f]
        before[:] = totals
        for chunk, start in enumerate(range(starts[slot], m, _CHUNK)):
            sum_rows(table, order, start, min(start + _CHUNK, m), sums[chunk])
            for lane in range(LANES):
                before[lane] -= sums[chunk, 0, lane]
        for chunk, start in enumerate(range(starts[slot], m, _CHUNK)):
            for node in range(len(chosen)):
                lane = _WEIGHT + node
                total, mass, left, left_mass = (
                    totals[node],
                    totals[lane],
                    before[node],
                    before[lane],
                )
                before[node] += sums[chunk, 0, node]
                before[lane] += sums[chunk, 0, lane]
                # Inside the chunk the left gradient stays within `reach` of `centre`.
                centre, reach = left + sums[chunk, 0, node] / 2, sums[chunk, 1, node] * 0.50001
                a, b = max(left_mass, 1.0), max(mass - before[lane], 1.0)
                low, high = centre - reach, centre + reach
                bound = max(
                    low**2 * b + (total - low) ** 2 * a, high**2 * b + (total - high) ** 2 * a
                )
                if bound <= best[node] * a * b or sums[chunk, 0, lane] == 0:
                    continue
                for i in range(start, min(start + _CHUNK, m)):
                    # Score the split just before this row.
                    row, lighter = order[np.uint64(i)], min(left_mass, mass - left_mass)
                    a, b = left_mass, mass - left_mass
                    scaled = left**2 * b + (total - left) ** 2 * a
                    left += table[row, node]
                    left_mass += table[row, lane]
                    if scaled <= best[node] * a * b or lighter < 1 or table[row, lane] == 0:
                        continue
                    previous = i - 1
                    while table[order[previous], lane] == 0:
                        previous -= 1
                    below, above = x[rows[order[previous]], f], x[rows[row], f]
                    if above > below + MIN_GAP:
                        best[node], chosen[node] = scaled / (a * b) * (1 + TIE), f
                        thresholds[node] = np.float64(below) / 2 + np.float64(above) / 2
