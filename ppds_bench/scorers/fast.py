"""Exact, faster fits of the eight slow models in `stock.py`.

Row samples are drawn as scikit-learn draws them from the same seed, so the two backends differ
only in the features that they draw and in how they break ties.
"""

import math
from collections.abc import Iterable

import numpy as np

from ppds_bench.core.arrays import Answers, Floats, Ints, Model, Pixels, Positions
from ppds_bench.scorers.kernels import gini, gradient_trees, svm
from ppds_bench.scorers.kernels.gradient_trees import LEAVES, Rules
from ppds_bench.scorers.kernels.ranks import rank, sort_all, workspace
from ppds_bench.scorers.networks import mlp
from ppds_bench.scorers.trees import samme

_MAX_SEED = 2**31 - 1
_ROUNDS = 50
_RATE = 0.1
_GBM = Rules(ridge=0.0, min_gap=gini.MIN_GAP, min_gain=1e-13, ties_go_left=True)
_XGBOOST = Rules(ridge=1.0, min_gap=np.float32(0), min_gain=1e-6, ties_go_left=False)


def decision_tree(x: Pixels, y: Ints, queries: Pixels, seed: int) -> Answers:
    return _trees(x, y, queries, [(_balanced(y), seed)], x.shape[1])


def bagging(x: Pixels, y: Ints, queries: Pixels, seed: int) -> Answers:
    n = len(y)
    samples = (
        (np.bincount(random.randint(0, n, max(n // 10, 1)), minlength=n), tree_seed)
        for random, tree_seed in _members(seed, 20)
    )
    return _trees(x, y, queries, samples, x.shape[1])


def random_forest(x: Pixels, y: Ints, queries: Pixels, seed: int) -> Answers:
    n, chances = len(y), _balanced(y) / len(y)
    samples = (
        (np.bincount(random.choice(n, n, p=chances), minlength=n), tree_seed)
        for random, tree_seed in _members(seed, 100)
    )
    return _trees(x, y, queries, samples, math.isqrt(x.shape[1]))


def adaboost(x: Pixels, y: Ints, queries: Pixels, seed: int) -> Answers:
    random = np.random.default_rng(seed)
    rows, labels, k = np.arange(len(y), dtype=np.uint32), y.astype(np.uint32), y.max() + 1
    ranks, scratch = rank(x), workspace(len(y))

    def fit_stump(weights: Floats) -> tuple[Floats, Ints, Ints]:
        totals, features = np.bincount(y, weights).astype(float), random.permutation(x.shape[1])
        feature, threshold = gini.split(x, ranks, rows, labels, weights, totals, features, scratch)
        sides, query_sides = (
            (images[:, feature] > np.float64(threshold)).astype(np.int64) for images in (x, queries)
        )
        shares = np.bincount(sides * k + y, weights, (sides.max() + 1) * k).reshape(-1, k)
        return shares / shares.sum(axis=1, keepdims=True), sides, query_sides

    return samme.boost(fit_stump, y)


def gbm(x: Pixels, y: Ints, queries: Pixels, seed: int) -> Answers:
    random, shuffler = np.random.RandomState(seed), np.random.default_rng(seed)
    ranks, prior = rank(x), np.log(np.bincount(y))[:, None]
    n, k = len(y), len(prior)
    # Two classes share one tree a round, which models their log-odds.
    modelled, damping = ([1], 1.0) if k == 2 else (list(range(k)), (k - 1) / k)
    scores, query_scores = np.tile(prior, len(x)), np.tile(prior, len(queries))
    for _ in range(_ROUNDS):
        rows = _subsample(random.uniform(size=n), max(n // 10, 1))
        orders, chances = sort_all(ranks, rows), _softmax(scores[:, rows])
        for label in modelled:
            random.randint(_MAX_SEED)  # scikit-learn seeds each tree from the same stream.
            p = chances[label]
            residuals, features = (y[rows] == label) - p, shuffler.permutation(x.shape[1])
            tree = gradient_trees.grow(x, rows, orders, features, residuals, np.ones_like(p), _GBM)
            leaves = gradient_trees.leaves(x, *tree)
            slope = np.bincount(leaves[rows], residuals, LEAVES)
            # As in scikit-learn, this rounds a hopeless row's chance to 0, which limits the step.
            p = (y[rows] == label) - residuals
            curvature = np.bincount(leaves[rows], p * (1 - p), LEAVES)
            steps = _RATE * damping * slope / np.where(curvature < 1e-150, np.inf, curvature)
            scores[label] += steps[leaves]
            query_scores[label] += steps[gradient_trees.leaves(queries, *tree)]
    return query_scores.argmax(axis=0), _softmax(query_scores).T


def xgboost(x: Pixels, y: Ints, queries: Pixels, seed: int, column_share: float = 0.1) -> Answers:
    random = np.random.default_rng(seed)
    rows, k = np.arange(len(y), dtype=np.uint32), y.max() + 1
    orders, columns = sort_all(rank(x), rows), max(int(column_share * x.shape[1]), 1)
    scores, query_scores = np.zeros((k, len(x))), np.zeros((k, len(queries)))
    for _ in range(_ROUNDS):
        for label, p in enumerate(_softmax(scores)):
            residuals, weights = (y == label) - p, np.maximum(2 * p * (1 - p), 1e-16)
            features = np.sort(random.choice(x.shape[1], columns, replace=False))
            tree = gradient_trees.grow(x, rows, orders, features, residuals, weights, _XGBOOST)
            leaves = gradient_trees.leaves(x, *tree)
            slope = np.bincount(leaves, residuals, LEAVES)
            curvature = np.bincount(leaves, weights, LEAVES)
            steps = _RATE * slope / np.where(curvature < 1, np.inf, curvature + _XGBOOST.ridge)
            scores[label] += steps[leaves]
            query_scores[label] += steps[gradient_trees.leaves(queries, *tree)]
    return query_scores.argmax(axis=0), _softmax(query_scores).T


def linear_svc(x: Pixels, y: Ints, queries: Pixels, seed: int) -> Answers:
    k = y.max() + 1
    squared_norms = np.einsum("ij,ij->i", x, x, dtype=np.float64)
    scores = np.zeros((k, len(queries)))
    for label in [1] if k == 2 else range(k):
        w, intercept = svm.fit(x, np.where(y == label, 1.0, -1.0), squared_norms, seed)
        scores[label] = np.einsum("ij,j->i", queries, w) + intercept
    if k == 2:
        scores[0] = -scores[1]
    return scores.argmax(axis=0), scores.T


def _trees(
    x: Pixels,
    y: Ints,
    queries: Pixels,
    samples: Iterable[tuple[Floats | Ints, int]],
    max_features: int,
) -> Answers:
    """The vote of one tree for each pair of row weights and seed."""
    ranks, votes = rank(x), np.zeros((len(queries), y.max() + 1))
    for weights, seed in samples:
        rows = np.flatnonzero(weights).astype(np.uint32)
        gini.vote(x, ranks, y, weights.astype(float), rows, max_features, seed, queries, votes)
    # Each tree casts one vote in all. Dividing by a whole number keeps equal scores equal.
    return votes.argmax(axis=1), votes / np.rint(votes.sum(axis=1, keepdims=True))


def _members(seed: int, count: int) -> list[tuple[np.random.RandomState, int]]:
    seeds = np.random.RandomState(seed).randint(_MAX_SEED, size=count).tolist()
    return [(np.random.RandomState(member), member) for member in seeds]


def _balanced(y: Ints) -> Floats:
    """Row weights that average 1 and give every class the same total."""
    counts = np.bincount(y)
    return (len(y) / (len(counts) * counts))[y]


def _subsample(uniforms: Floats, size: int) -> Positions:
    """Selection sampling: take each row with chance (rows wanted) / (rows left)."""
    rows: list[int] = []
    for row, draw in enumerate((uniforms * np.arange(len(uniforms), 0, -1)).tolist()):
        if draw < size - len(rows):
            rows.append(row)
    return np.array(rows, np.uint32)


def _softmax(scores: Floats) -> Floats:
    powers = np.exp(scores - scores.max(axis=0))
    return powers / powers.sum(axis=0)


MODELS: dict[str, Model] = {
    "adaboost": adaboost,
    "bagging": bagging,
    "decision_tree": decision_tree,
    "gbm": gbm,
    "linear_svc": linear_svc,
    "mlp": mlp.mlp,
    "random_forest": random_forest,
    "xgboost": xgboost,
}
