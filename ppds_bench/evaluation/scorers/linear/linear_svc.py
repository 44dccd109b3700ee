"""A linear support vector machine with the hinge loss."""

import numpy as np
from sklearn.svm import LinearSVC

from ppds_bench.core.arrays import Floats32, Ints, Predictions
from ppds_bench.evaluation.scorers.base import estimator, flat_scorer
from ppds_bench.evaluation.scorers.kernels import svm


def fast(x: Floats32, y: Ints, queries: Floats32, seed: int) -> Predictions:
    k = y.max() + 1
    squared_norms = np.einsum("ij,ij->i", x, x, dtype=np.float64)
    scores = np.zeros((k, len(queries)))
    for label in [1] if k == 2 else range(k):
        w, intercept = svm.fit(x, np.where(y == label, 1.0, -1.0), squared_norms, seed)
        scores[label] = np.einsum("ij,j->i", queries, w) + intercept
    if k == 2:
        scores[0] = -scores[1]
    return scores.argmax(axis=0), scores.T


SCORER = flat_scorer(estimator(LinearSVC, loss="hinge", dual=True, tol=1e-8, max_iter=10_000), fast)
