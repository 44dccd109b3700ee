"""AdaBoost's real-valued multi-class form, SAMME.R, as scikit-learn ran it up to release 1.5.

Zhu, Zou, Rosset and Hastie, "Multi-class AdaBoost".
"""

from collections.abc import Callable

import numpy as np
from scipy.special import softmax

from ppds_bench.core.arrays import Floats, Ints, Predictions

ROUNDS = 100
_EPS = np.finfo(np.float64).eps

Stump = Callable[[Floats], tuple[Floats, Ints, Ints]]
"""Fits to row weights. Returns class shares per node, each row's node and each query's node."""


def boost(fit_stump: Stump, y: Ints, rounds: int = ROUNDS) -> Predictions:
    """Each query's label, and its probabilities: the softmax of the mean vote."""
    weights = np.full(len(y), 1 / len(y))
    scores, stumps = np.zeros(()), 0
    for _ in range(rounds):
        weights = np.maximum(weights, _EPS)
        shares, row_nodes, query_nodes = fit_stump(weights)
        votes = np.log(np.maximum(shares, _EPS))
        votes -= votes.mean(axis=1, keepdims=True)
        scores, stumps = scores + votes[query_nodes], stumps + 1
        if (shares.argmax(axis=1)[row_nodes] == y).all():
            break
        weights *= np.exp(-votes[row_nodes, y])
        weights /= weights.sum()
    return scores.argmax(axis=1), softmax(scores / stumps, axis=1)
