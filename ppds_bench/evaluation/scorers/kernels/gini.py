"""Classification trees that split where scikit-learn's do.

In a large node a coarse histogram bounds the score that each feature could reach. Only features
whose bound exceeds the best split so far are sorted and scanned, so the bins never decide a
threshold.
"""

from typing import Any

import numpy as np
from numba import njit

from ppds_bench.core.arrays import Floats, Floats32, Ints, Positions
from ppds_bench.evaluation.scorers.kernels.ranks import TIE, binning, sort_rows, workspace

MIN_GAP = np.float32(1e-7)
"""scikit-learn never splits between two values that are this close."""

_ROWS_PER_BIN = 24
_MIN_BINS, _MAX_BINS = 16, 512


@njit(cache=True, error_model="numpy")
def _scan(
    column: Floats32,
    rows: Positions,
    order: Positions,
    labels: Positions,
    weights: Floats,
    totals: Floats,
    left: Floats,
    best: float,
) -> tuple[float, float]:
    """The score and threshold of one feature's best split, or `best` if none exceeds it.

    Each side scores its squared class weights over its total weight, which ranks splits as Gini
    impurity does. Running sums screen each position in constant time, and pixels are read only at
    positions that pass.
    """
    total = total_squares = left_weight = left_squares = cross = threshold = 0.0
    for k in range(len(totals)):
        total += totals[k]
        total_squares += totals[k] ** 2
        left[k] = 0.0
    for i in range(len(order) - 1):
        label, weight = labels[order[i]], weights[order[i]]
        previous = left[label]
        left[label] = previous + weight
        left_squares += weight * (previous + left[label])
        cross += weight * totals[label]
        left_weight += weight
        right_weight = total - left_weight
        # The score's numerator: the right side's squares are total - 2 cross + left.
        screen = left_squares * total + (total_squares - 2 * cross) * left_weight
        if screen <= best * left_weight * right_weight:
            continue
        below, above = column[rows[order[i]]], column[rows[order[i + 1]]]
        if above <= below + MIN_GAP or right_weight <= 0:
            continue
        # Boosting's weights span many orders of magnitude, so the running sums can cancel.
        right_squares = 0.0
        for k in range(len(totals)):
            right_squares += (totals[k] - left[k]) ** 2
        score = left_squares / left_weight + right_squares / right_weight
        if score > best:
            best, threshold = score, below / 2.0 + above / 2.0
    return best, threshold


@njit(cache=True, error_model="numpy", fastmath=True)
def _bound(
    ranks: Positions,
    rows: Positions,
    labels: Positions,
    weights: Floats,
    totals: Floats,
    shift: int,
    counts: Floats,
) -> float:
    """A score that no split of one feature exceeds. `counts` comes and is left all zero.

    More rows never lower a side's weighted impurity, so no split inside a bin beats setting that
    bin's rows apart as if they were pure.
    """
    for i in range(len(rows)):
        counts[labels[i], ranks[rows[i]] >> np.uint64(shift)] += weights[i]
    bins = counts.shape[1]
    # The last three rows hold, at each bin's end: the left weight and both sides' squares.
    mass, left_squares, right_squares = counts[-3], counts[-2], counts[-1]
    total = 0.0
    for k in range(len(totals)):
        if totals[k] == 0:
            continue
        total += totals[k]
        sums, running = counts[k], 0.0
        for b in range(bins):
            running += sums[b]
            sums[b] = running
        for b in range(bins):
            mass[b] += sums[b]
            left_squares[b] += sums[b] ** 2
            right_squares[b] += (running - sums[b]) ** 2
            sums[b] = 0.0
    slack = total * 1e-12  # Keeps empty sides finite.
    bound = mass[0] + right_squares[0] / (total - mass[0] + slack)
    for b in range(bins - 1):
        sides = left_squares[b] / (mass[b] + slack)
        sides += right_squares[b + 1] / (total - mass[b + 1] + slack)
        bound = max(bound, sides + mass[b + 1] - mass[b])
    for b in range(bins):
        mass[b] = left_squares[b] = right_squares[b] = 0.0
    return min(bound + 4 * slack, total)


@njit(cache=True)
def split(
    x: Floats32,
    ranks: Positions,
    rows: Positions,
    labels: Positions,
    weights: Floats,
    totals: Floats,
    features: Ints,
    scratch: Any,
) -> tuple[int, float]:
    """The best feature and threshold for `rows`, or -1 and infinity if there is no split.

    `labels` and `weights` cover `rows` only, and `totals` sums the weights by class. Earlier
    `features` win ties.
    """
    bounds, first = np.full(len(features), totals.sum()), 0
    if len(rows) >= _ROWS_PER_BIN * _MIN_BINS:
        shift, bins = binning(len(x), min(len(rows) // _ROWS_PER_BIN, _MAX_BINS))
        counts = np.zeros((len(totals) + 3, bins))
        for slot, f in enumerate(features):
            bounds[slot] = _bound(ranks[f], rows, labels, weights, totals, shift, counts)
            if bounds[slot] > bounds[first]:
                first = slot
    order, left = np.empty_like(rows), np.empty_like(totals)
    best, winner, threshold = 0.0, -1, np.inf
    for turn in range(len(features)):
        slot = (first + turn) % len(features)
        f, floor = features[slot], best * (1 - TIE if slot < winner else 1 + TIE)
        if bounds[slot] > floor:
            sort_rows(ranks[f], rows, order, scratch)
            score, cut = _scan(x[:, f], rows, order, labels, weights, totals, left, floor)
            if score > floor:
                best, winner, threshold = score, slot, cut
    return (features[winner] if winner >= 0 else -1), threshold


@njit(cache=True)
def _partition(column: Floats32, threshold: float, rows: Positions, spare: Positions) -> int:
    """Move the rows at or below the threshold to the front, in order, and count them."""
    low = high = 0
    for row in rows:
        if column[row] <= threshold:
            rows[low] = row
            low += 1
        else:
            spare[high] = row
            high += 1
    for i in range(high):
        rows[low + i] = spare[i]
    return low


@njit(cache=True)
def _advance(state: int) -> int:
    """The next 63 random bits: SplitMix64's hash of the last."""
    z = np.uint64(state) + np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((z ^ (z >> np.uint64(31))) >> np.uint64(1))  # type: ignore[return-value]


@njit(cache=True)
def vote(
    x: Floats32,
    ranks: Positions,
    y: Ints,
    row_weights: Floats,
    rows: Positions,
    max_features: int,
    seed: int,
    queries: Floats32,
    votes: Floats,
) -> None:
    """Grow a tree to full depth on `rows`, and add each query's leaf shares to `votes`.

    Each node tries features in random order, which also breaks ties, until it has tried
    `max_features` and found a split. Queries descend with the rows, and a branch that none
    reaches is not grown. Every node has its own random stream, so that leaves the rest unchanged.
    """
    n, n_features = x.shape
    features, asked = np.arange(n_features), np.arange(len(queries)).astype(np.uint32)
    labels, weights = np.empty(n, np.uint32), np.empty(n)
    totals, scratch = np.empty(votes.shape[1]), workspace(n)
    spare = np.empty(max(n, len(queries)), np.uint32)
    pending = [(rows.copy(), asked, seed)]
    while pending:
        rows, asked, state = pending.pop()
        if len(asked) == 0:
            continue
        totals[:] = 0.0
        pure = True
        for i, row in enumerate(rows):
            labels[i], weights[i] = y[row], row_weights[row]
            totals[y[row]] += weights[i]
            pure &= labels[i] == labels[0]
        for f in range(n_features):
            features[f] = f
        chosen, threshold, start, stop = -1, np.inf, 0, max_features
        while not pure and chosen < 0 and start < n_features:
            for slot in range(start, stop):
                state = _advance(state)
                pick = slot + state % (n_features - slot)
                features[pick], features[slot] = features[slot], features[pick]
            drawn = features[start:stop]
            chosen, threshold = split(x, ranks, rows, labels, weights, totals, drawn, scratch)
            start, stop = stop, stop + 1
        if chosen < 0:
            total = totals.sum()
            for query in asked:
                for k in range(len(totals)):
                    votes[query, k] += totals[k] / total
        else:
            low = _partition(x[:, chosen], threshold, rows, spare)
            low_asked = _partition(queries[:, chosen], threshold, asked, spare)
            pending.append((rows[low:], asked[low_asked:], _advance(state + 1)))
            pending.append((rows[:low], asked[:low_asked], _advance(state + 2)))
