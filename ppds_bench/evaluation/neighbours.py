"""Nearest neighbours by Euclidean distance, in tiles of bounded size."""

import numpy as np
from numpy.typing import DTypeLike

from ppds_bench.core.arrays import Floats, Floats32, Ints

_QUERIES, _POOL = 1024, 2048
"""A tile's rows and columns."""
_ROUNDING = 64 * float(np.finfo(np.float32).eps)
"""What a float32 product may be off by, as a share of the squared norms."""


def nearest(
    queries: Floats32, pool: Floats32, k: int = 1, *, skip_self: bool = False
) -> tuple[Floats, Ints]:
    """The distances and indices of each query's `k` nearest rows of the pool, nearest first.

    Matrix products find the winners, whose distances then come from differences, so that a copy
    is at exactly 0. With `skip_self`, query i is row i of the pool, and is not its own neighbour.
    """
    available = len(pool) - 1 if skip_self else len(pool)
    if not 1 <= k <= available:
        raise ValueError(f"A pool of {len(pool)} rows does not hold {k} neighbours.")
    distances, indices = np.empty((len(queries), k)), np.empty((len(queries), k), np.int64)
    norms = _squares(pool)
    for start in range(0, len(queries), _QUERIES):
        rows = slice(start, start + _QUERIES)
        block = queries[rows]
        skipped = np.arange(len(queries))[rows] if skip_self else np.full(len(block), -1)
        scores, found = _search(block, pool, norms, skipped, k + 1, np.float32)
        # Where rounding could have swapped the last winner and the runner-up, look closer.
        unsure = scores[:, k] - scores[:, k - 1] <= _ROUNDING * (_squares(block) + norms.max())
        if unsure.any():
            found[unsure, :k] = _search(block[unsure], pool, norms, skipped[unsure], k, np.float64)[
                1
            ]
        exact = np.sqrt(np.stack([_squares(block - pool[i]) for i in found.T[:k]], axis=1))
        order = np.argsort(exact, axis=1, kind="stable")
        distances[rows] = np.take_along_axis(exact, order, axis=1)
        indices[rows] = np.take_along_axis(found, order, axis=1)
    return distances, indices


def _squares(rows: Floats32) -> Floats:
    return np.einsum("ij,ij->i", rows, rows, dtype=np.float64)


def _search(
    block: Floats32, pool: Floats32, norms: Floats, skipped: Ints, k: int, precision: DTypeLike
) -> tuple[Floats, Ints]:
    """Each row's `k` least values of |p|² - 2 q·p, in order, and where in the pool they are."""
    scaled, rows = -2 * block.astype(precision), np.arange(len(block))
    scores, found = np.empty((len(block), 0)), np.empty((len(block), 0), np.int64)
    for start in range(0, len(pool), _POOL):
        columns = slice(start, start + _POOL)
        tile = scaled @ pool[columns].astype(precision, copy=False).T
        tile += norms[columns].astype(precision)
        inside = (start <= skipped) & (skipped < start + _POOL)
        tile[inside, skipped[inside] - start] = np.inf
        least, places = [], []
        for _ in range(k):  # For a small k, far quicker than a partition.
            best = tile.argmin(axis=1)
            least.append(tile[rows, best])
            places.append(best + start)
            tile[rows, best] = np.inf
        scores, found = np.column_stack([scores, *least]), np.column_stack([found, *places])
        order = np.argsort(scores, axis=1, kind="stable")[:, :k]
        scores, found = np.take_along_axis(scores, order, 1), np.take_along_axis(found, order, 1)
    return scores, found
