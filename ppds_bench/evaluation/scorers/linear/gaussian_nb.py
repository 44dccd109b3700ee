"""Gaussian naive Bayes."""

from sklearn.naive_bayes import GaussianNB

from ppds_bench.evaluation.scorers.base import estimator, on_pixels

SCORER = on_pixels(estimator(GaussianNB))
