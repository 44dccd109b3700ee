"""Gradient boosting, each round on a tenth of the records."""

import numpy as np
from sklearn.ensemble import GradientBoostingClassifier

from ppds_bench.core.arrays import Floats, Floats32, Ints, Positions, Predictions
from ppds_bench.evaluation.scorers.base import estimator, flat_scorer
from ppds_bench.evaluation.scorers.kernels import gradient_trees
from ppds_bench.evaluation.scorers.kernels.gradient_trees import LEAVES
from ppds_bench.evaluation.scorers.kernels.ranks import rank, sort_all
from ppds_bench.evaluation.scorers.trees.shared import MAX_SEED, softmax

ROUNDS, RATE = 50, 0.1


def fast(x: Floats32, y: Ints, queries: Floats32, seed: int) -> Predictions:
    random, shuffler = np.random.RandomState(seed), np.random.default_rng(seed)
    ranks, prior = rank(x), np.log(np.bincount(y))[:, None]
    n, k = len(y), len(prior)
    # Two classes share one tree a round, which models their log-odds.
    modelled, damping = ([1], 1.0) if k == 2 else (list(range(k)), (k - 1) / k)
    scores, query_scores = np.tile(prior, len(x)), np.tile(prior, len(queries))
    for _ in range(ROUNDS):
        rows = _subsample(random.uniform(size=n), max(n // 10, 1))
        orders, chances = sort_all(ranks, rows), softmax(scores[:, rows])
        for label in modelled:
            random.randint(MAX_SEED)  # scikit-learn seeds each tree from the same stream.
            p = chances[label]
            residuals, features = (y[rows] == label) - p, shuffler.permutation(x.shape[1])
            split_on, thresholds = gradient_trees.grow(
                x, rows, orders, features, residuals, np.ones_like(p)
            )
            leaves = gradient_trees.leaves(x, split_on, thresholds)
            slope = np.bincount(leaves[rows], residuals, LEAVES)
            # As in scikit-learn, this rounds a hopeless row's chance to 0, which limits the step.
            p = (y[rows] == label) - residuals
            curvature = np.bincount(leaves[rows], p * (1 - p), LEAVES)
            steps = RATE * damping * slope / np.where(curvature < 1e-150, np.inf, curvature)
            scores[label] += steps[leaves]
            query_scores[label] += steps[gradient_trees.leaves(queries, split_on, thresholds)]
    return query_scores.argmax(axis=0), softmax(query_scores).T


def _subsample(uniforms: Floats, size: int) -> Positions:
    """Selection sampling: take each row with chance (rows wanted) / (rows left)."""
    rows: list[int] = []
    for row, draw in enumerate((uniforms * np.arange(len(uniforms), 0, -1)).tolist()):
        if draw < size - len(rows):
            rows.append(row)
    return np.array(rows, np.uint32)


SCORER = flat_scorer(estimator(GradientBoostingClassifier, n_estimators=50, subsample=0.1), fast)
