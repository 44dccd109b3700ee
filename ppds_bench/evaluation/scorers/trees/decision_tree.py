"""One decision tree, with the classes weighted equally."""

from sklearn.tree import DecisionTreeClassifier

from ppds_bench.core.arrays import Floats32, Ints, Predictions
from ppds_bench.evaluation.scorers.base import estimator, flat_scorer
from ppds_bench.evaluation.scorers.trees.shared import balanced, vote


def fast(x: Floats32, y: Ints, queries: Floats32, seed: int) -> Predictions:
    return vote(x, y, queries, [(balanced(y), seed)], x.shape[1])


SCORER = flat_scorer(estimator(DecisionTreeClassifier, class_weight="balanced"), fast)
