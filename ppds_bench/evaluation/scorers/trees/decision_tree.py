"""One decision tree, with the classes weighted equally."""

from sklearn.tree import DecisionTreeClassifier

from ppds_bench.core.arrays import Answers, Ints, Pixels
from ppds_bench.evaluation.scorers.base import estimator, on_pixels
from ppds_bench.evaluation.scorers.trees.shared import balanced, vote


def fast(x: Pixels, y: Ints, queries: Pixels, seed: int) -> Answers:
    return vote(x, y, queries, [(balanced(y), seed)], x.shape[1])


SCORER = on_pixels(estimator(DecisionTreeClassifier, class_weight="balanced"), fast)
