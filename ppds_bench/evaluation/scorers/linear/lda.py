"""Linear discriminant analysis."""

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from ppds_bench.core import JobError
from ppds_bench.core.arrays import Answers, Ints, Pixels
from ppds_bench.evaluation.scorers.base import estimator, on_pixels


def stock(x: Pixels, y: Ints, queries: Pixels, seed: int) -> Answers:
    if len(x) == y.max() + 1:
        raise JobError("each class has only one image")
    model = estimator(LinearDiscriminantAnalysis, solver="eigen", shrinkage=0.5)
    try:
        return model(x, y, queries, seed)
    except np.linalg.LinAlgError as error:
        raise JobError("the records do not vary within their classes") from error


SCORER = on_pixels(stock)
