"""Linear discriminant analysis."""

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from ppds_bench.core import JobError
from ppds_bench.core.arrays import Floats32, Ints, Predictions
from ppds_bench.evaluation.scorers.base import estimator, flat_scorer


def stock(x: Floats32, y: Ints, queries: Floats32, seed: int) -> Predictions:
    if len(x) == y.max() + 1:
        raise JobError("each class has only one image")
    model = estimator(LinearDiscriminantAnalysis, solver="eigen", shrinkage=0.5)
    try:
        return model(x, y, queries, seed)
    except np.linalg.LinAlgError as error:
        raise JobError("the records do not vary within their classes") from error


SCORER = flat_scorer(stock)
