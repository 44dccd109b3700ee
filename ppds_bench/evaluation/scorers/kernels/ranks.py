"""Sorts each feature once, after which any subset of rows is ordered in linear time."""

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from ppds_bench.core.arrays import Floats32, Ints, Positions
from ppds_bench.evaluation.scorers.kernels.intrinsics import popcount

TIE = 1e-13
"""Split scores that differ by less than this share are equal but for rounding."""

_COLUMNS_PER_BLOCK = 32
_FEW_ROWS = 112


def rank(x: Floats32) -> Positions:
    """Each row's place in each feature's order, shaped (features, rows).

    Equal values take distinct places in a fixed scrambled order. Runs of them then look like
    noise, even in data sorted by label, and seldom pass for a promising split.
    """
    n, features = x.shape
    places: Positions = np.arange(n, dtype=np.uint16 if n <= 2**16 else np.uint32)
    ranks: Positions = np.empty((features, n), places.dtype)
    scramble = np.random.default_rng(0).permutation(n)
    unscramble = scramble.argsort()
    for start in range(0, features, _COLUMNS_PER_BLOCK):
        block = x[:, start : start + _COLUMNS_PER_BLOCK].copy().T.copy()
        for feature, bits in enumerate(block.view(np.int32), start):
            # Sorting integers that pack value and row is several times quicker than argsort.
            keys = (bits ^ ((bits >> 31) & 0x7FFFFFFF)).astype(np.int64) << 32 | scramble
            keys.sort()
            ranks[feature][unscramble[keys & 0xFFFFFFFF]] = places
    return ranks


@njit(cache=True)
def binning(span: int, most: int) -> tuple[int, int]:
    """The shift that maps ranks below `span` to at most `most` bins, and how many it gives."""
    shift = 0
    while (span - 1) >> shift >= max(most, 1):
        shift += 1
    return shift, ((span - 1) >> shift) + 1


@njit(cache=True)
def workspace(n: int) -> tuple[NDArray[np.uint32], NDArray[np.uint64], NDArray[np.uint64]]:
    """The scratch arrays of `sort_rows`, for `n` ranked rows."""
    words = n // 64 + 1
    return np.empty(n, np.uint32), np.empty(words, np.uint64), np.empty(words, np.uint64)


@njit(cache=True)
def sort_rows(ranks: Positions, rows: Positions, order: Positions, scratch: Any) -> None:
    """Fill `order` with the indices into `rows` that sort them by one feature's `ranks`.

    A row's place is the number of smaller ranks among `rows`. It is counted directly for a few
    rows and through a bitmap for many; neither way branches on the data.
    """
    keys, bitmap, before = scratch
    m = len(rows)
    for i in range(m):
        keys[i] = ranks[rows[i]]
    if m <= _FEW_ROWS:
        for i in range(m):
            smaller = np.uint32(0)
            for j in range(m):
                smaller = np.uint32(smaller + (keys[j] < keys[i]))
            order[smaller] = i
        return
    one, six, low = np.uint64(1), np.uint64(6), np.uint64(63)
    bitmap[:] = 0
    for i in range(m):
        bitmap[keys[i] >> six] |= one << (keys[i] & low)
    count = np.uint64(0)
    for word in range(len(bitmap)):
        before[word] = count
        count += popcount(bitmap[word])
    for i in range(m):
        at, below = keys[i] >> six, (one << (keys[i] & low)) - one
        order[before[at] + popcount(bitmap[at] & below)] = i


def sort_all(ranks: Positions, rows: Positions) -> Positions:
    """`sort_rows` for every feature, shaped (features, len(rows))."""
    orders = np.empty((len(ranks), len(rows)), ranks.dtype)
    order, scratch = np.empty_like(rows), workspace(ranks.shape[1])
    for feature, places in enumerate(ranks):
        sort_rows(places, rows, order, scratch)
        orders[feature] = order
    return orders


@njit(cache=True)
def above_least(
    x: Floats32, rows: Positions, orders: Positions, features: Ints, gap: np.float32
) -> Ints:
    """The first place in each feature's order whose value exceeds the least by more than `gap`."""
    starts = np.empty_like(features)
    for slot, f in enumerate(features):
        limit, low, high = x[rows[orders[f, 0]], f] + gap, 1, len(rows)
        while low < high:
            middle = (low + high) // 2
            low, high = (
                (low, middle) if x[rows[orders[f, middle]], f] > limit else (middle + 1, high)
            )
        starts[slot] = low
    return starts
