"""A random forest, with the classes weighted equally."""

import math

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from ppds_bench.core.arrays import Floats32, Ints, Predictions
from ppds_bench.evaluation.scorers.base import estimator, flat_scorer
from ppds_bench.evaluation.scorers.trees.shared import balanced, members, vote


def fast(x: Floats32, y: Ints, queries: Floats32, seed: int) -> Predictions:
    n, chances = len(y), balanced(y) / len(y)
    samples = (
        (np.bincount(random.choice(n, n, p=chances), minlength=n), tree_seed)
        for random, tree_seed in members(seed, 100)
    )
    return vote(x, y, queries, samples, math.isqrt(x.shape[1]))


SCORER = flat_scorer(
    estimator(RandomForestClassifier, n_estimators=100, class_weight="balanced"), fast
)
