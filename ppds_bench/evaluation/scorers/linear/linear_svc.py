"""A linear support vector machine with the hinge loss."""

import numpy as np
from sklearn.svm import LinearSVC

from ppds_bench.core.arrays import Answers, Ints, Pixels
from ppds_bench.evaluation.scorers.base import estimator, on_pixels
from ppds_bench.evaluation.scorers.kernels import svm


def fast(x: Pixels, y: Ints, queries: Pixels, seed: int) -> Answers:
    k = y.max() + 1
    squared_norms = np.einsum("ij,ij->i", x, x, dtype=np.float64)
    scores = np.zeros((k, len(queries)))
    for label in [1] if k == 2 else range(k):
        w, intercept = svm.fit(x, np.where(y == label, 1.0, -1.0), squared_norms, seed)
        scores[label] = np.einsum("ij,j->i", queries, w) + intercept
    if k == 2:
        scores[0] = -scores[1]
    return scores.argmax(axis=0), scores.T


SCORER = on_pixels(estimator(LinearSVC, loss="hinge", dual=True, tol=1e-8, max_iter=10_000), fast)
