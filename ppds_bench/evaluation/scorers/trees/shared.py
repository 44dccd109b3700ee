"""What the fast fits of trees share.

Row samples are drawn as scikit-learn draws them from the same seed, so the two backends differ
only in the features that they draw and in how they break ties.
"""

from collections.abc import Iterable

import numpy as np

from ppds_bench.core.arrays import Floats, Floats32, Ints, Predictions
from ppds_bench.evaluation.scorers.kernels import gini
from ppds_bench.evaluation.scorers.kernels.ranks import rank

MAX_SEED = 2**31 - 1


def vote(
    x: Floats32,
    y: Ints,
    queries: Floats32,
    samples: Iterable[tuple[Floats | Ints, int]],
    max_features: int,
) -> Predictions:
    """The vote of one tree for each pair of row weights and seed."""
    ranks, votes = rank(x), np.zeros((len(queries), y.max() + 1))
    for weights, seed in samples:
        rows = np.flatnonzero(weights).astype(np.uint32)
        gini.vote(x, ranks, y, weights.astype(float), rows, max_features, seed, queries, votes)
    # Each tree casts one vote in all. Dividing by a whole number keeps equal scores equal.
    return votes.argmax(axis=1), votes / np.rint(votes.sum(axis=1, keepdims=True))


def members(seed: int, count: int) -> list[tuple[np.random.RandomState, int]]:
    seeds = np.random.RandomState(seed).randint(MAX_SEED, size=count).tolist()
    return [(np.random.RandomState(member), member) for member in seeds]


def balanced(y: Ints) -> Floats:
    """Row weights that average 1 and give every class the same total."""
    counts = np.bincount(y)
    return (len(y) / (len(counts) * counts))[y]


def softmax(scores: Floats) -> Floats:
    powers = np.exp(scores - scores.max(axis=0))
    return powers / powers.sum(axis=0)
