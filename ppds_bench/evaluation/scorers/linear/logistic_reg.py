"""Logistic regression."""

from sklearn.linear_model import LogisticRegression

from ppds_bench.evaluation.scorers.base import estimator, flat_scorer

SCORER = flat_scorer(estimator(LogisticRegression, solver="lbfgs", max_iter=5000))
