"""XGBoost, as the SoK ran it."""

import numpy as np

from ppds_bench.core.arrays import Answers, Ints, Pixels
from ppds_bench.scorers.base import on_pixels
from ppds_bench.scorers.kernels import gradient_trees
from ppds_bench.scorers.kernels.gradient_trees import LEAVES, Rules
from ppds_bench.scorers.kernels.ranks import rank, sort_all
from ppds_bench.scorers.trees.shared import RATE, ROUNDS, softmax

_RULES = Rules(ridge=1.0, min_gap=np.float32(0), min_gain=1e-6, ties_go_left=False)


def stock(x: Pixels, y: Ints, queries: Pixels, seed: int, column_share: float = 0.1) -> Answers:
    import xgboost as xgb

    settings = {
        "objective": "multi:softprob",
        "num_class": int(y.max()) + 1,
        "colsample_bytree": column_share,
        "seed": seed,
        "nthread": 1,
        # The defaults of release 0.90, all four of which have since changed.
        "max_depth": 3,
        "learning_rate": 0.1,
        "tree_method": "exact",
        "base_score": 0.5,
    }
    booster = xgb.train(settings, xgb.DMatrix(x, y, nthread=1), num_boost_round=50)
    chances = booster.predict(xgb.DMatrix(queries, nthread=1))
    return chances.argmax(axis=1), chances


def fast(x: Pixels, y: Ints, queries: Pixels, seed: int, column_share: float = 0.1) -> Answers:
    random = np.random.default_rng(seed)
    rows, k = np.arange(len(y), dtype=np.uint32), y.max() + 1
    orders, columns = sort_all(rank(x), rows), max(int(column_share * x.shape[1]), 1)
    scores, query_scores = np.zeros((k, len(x))), np.zeros((k, len(queries)))
    for _ in range(ROUNDS):
        for label, p in enumerate(softmax(scores)):
            residuals, weights = (y == label) - p, np.maximum(2 * p * (1 - p), 1e-16)
            features = np.sort(random.choice(x.shape[1], columns, replace=False))
            tree = gradient_trees.grow(x, rows, orders, features, residuals, weights, _RULES)
            leaves = gradient_trees.leaves(x, *tree)
            slope = np.bincount(leaves, residuals, LEAVES)
            curvature = np.bincount(leaves, weights, LEAVES)
            steps = RATE * slope / np.where(curvature < 1, np.inf, curvature + _RULES.ridge)
            scores[label] += steps[leaves]
            query_scores[label] += steps[gradient_trees.leaves(queries, *tree)]
    return query_scores.argmax(axis=0), softmax(query_scores).T


SCORER = on_pixels(stock, fast)
