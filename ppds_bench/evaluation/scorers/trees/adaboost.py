"""AdaBoost on stumps."""

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from ppds_bench.core.arrays import Floats, Floats32, Ints, Predictions
from ppds_bench.evaluation.scorers.base import flat_scorer
from ppds_bench.evaluation.scorers.kernels import stumps
from ppds_bench.evaluation.scorers.kernels.gini import MIN_GAP
from ppds_bench.evaluation.scorers.kernels.ranks import above_least, rank, sort_all
from ppds_bench.evaluation.scorers.trees import samme


def stock(x: Floats32, y: Ints, queries: Floats32, seed: int) -> Predictions:
    random = np.random.RandomState(seed)

    def fit_stump(weights: Floats) -> tuple[Floats, Ints, Ints]:
        stump = DecisionTreeClassifier(max_depth=1, random_state=random.randint(2**31 - 1))
        stump.fit(x, y, sample_weight=weights)
        return stump.tree_.value[:, 0], stump.apply(x), stump.apply(queries)

    return samme.boost(fit_stump, y)


def fast(x: Floats32, y: Ints, queries: Floats32, seed: int) -> Predictions:
    random = np.random.default_rng(seed)
    rows, labels, k = np.arange(len(y), dtype=np.uint32), y.astype(np.uint32), y.max() + 1
    orders = sort_all(rank(x), rows)
    starts = above_least(x, rows, orders, np.arange(x.shape[1]), MIN_GAP)

    def fit_stump(weights: Floats) -> tuple[Floats, Ints, Ints]:
        features = random.permutation(x.shape[1])
        feature, threshold = stumps.split(x, orders, starts, labels, weights, features)
        sides, query_sides = (
            (images[:, feature] > np.float64(threshold)).astype(np.int64) for images in (x, queries)
        )
        shares = np.bincount(sides * k + y, weights, (sides.max() + 1) * k).reshape(-1, k)
        return shares / shares.sum(axis=1, keepdims=True), sides, query_sides

    return samme.boost(fit_stump, y)


SCORER = flat_scorer(stock, fast)
