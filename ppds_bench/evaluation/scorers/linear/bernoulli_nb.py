"""Bernoulli naive Bayes, on pixels cut at a half."""

from sklearn.naive_bayes import BernoulliNB

from ppds_bench.evaluation.scorers.base import estimator, flat_scorer

SCORER = flat_scorer(estimator(BernoulliNB, binarize=0.5))
