"""Twenty decision trees, each on a tenth of the records."""

import numpy as np
from sklearn.ensemble import BaggingClassifier

from ppds_bench.core.arrays import Answers, Ints, Pixels
from ppds_bench.evaluation.scorers.base import estimator, on_pixels
from ppds_bench.evaluation.scorers.trees.shared import members, vote


def fast(x: Pixels, y: Ints, queries: Pixels, seed: int) -> Answers:
    n = len(y)
    samples = (
        (np.bincount(random.randint(0, n, max(n // 10, 1)), minlength=n), tree_seed)
        for random, tree_seed in members(seed, 20)
    )
    return vote(x, y, queries, samples, x.shape[1])


SCORER = on_pixels(estimator(BaggingClassifier, n_estimators=20, max_samples=0.1), fast)
