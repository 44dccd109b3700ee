"""Logistic regression."""

from sklearn.linear_model import LogisticRegression

from ppds_bench.evaluation.scorers.base import estimator, on_pixels

SCORER = on_pixels(estimator(LogisticRegression, solver="lbfgs", max_iter=5000))
