"""Twenty decision trees, each on a tenth of the records."""

import numpy as np
from sklearn.ensemble import BaggingClassifier

from ppds_bench.core.arrays import Floats32, Ints, Predictions
from ppds_bench.evaluation.scorers.base import estimator, flat_scorer
from ppds_bench.evaluation.scorers.trees.shared import members, vote


def fast(x: Floats32, y: Ints, queries: Floats32, seed: int) -> Predictions:
    n = len(y)
    samples = (
        (np.bincount(random.randint(0, n, max(n // 10, 1)), minlength=n), tree_seed)
        for random, tree_seed in members(seed, 20)
    )
    return vote(x, y, queries, samples, x.shape[1])


SCORER = flat_scorer(estimator(BaggingClassifier, n_estimators=20, max_samples=0.1), fast)
