"""Gaussian naive Bayes."""

from sklearn.naive_bayes import GaussianNB

from ppds_bench.evaluation.scorers.base import estimator, flat_scorer

SCORER = flat_scorer(estimator(GaussianNB))
