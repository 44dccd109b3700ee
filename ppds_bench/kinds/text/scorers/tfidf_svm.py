"""A linear support vector machine on the TF-IDF weights of words, with scikit-learn's defaults."""

from typing import Any

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC

from ppds_bench.core import Records
from ppds_bench.core.arrays import Floats, Ints
from ppds_bench.core.interfaces.scorer import Job, Scorer
from ppds_bench.evaluation.scorers.base import estimator
from ppds_bench.kinds.text.schema import decoded


def _predict(job: Job, train: Records, queries: Any, scores: Floats, device: str) -> Ints:
    """It takes the texts' bytes. With no word or one class, it answers the commonest class."""
    vectoriser, texts = TfidfVectorizer(), decoded(train.x)
    classes, y = np.unique(train.y, return_inverse=True)
    if len(classes) < 2 or not len(queries) or not any(map(vectoriser.build_analyzer(), texts)):
        return np.full(len(queries), np.bincount(train.y, minlength=1).argmax())
    x = vectoriser.fit_transform(texts)
    asked = vectoriser.transform(decoded(queries))
    labels, scores[:, classes] = estimator(LinearSVC)(x, y, asked, job.seed % 2**32)
    return classes[labels]


SCORER = Scorer(_predict)
