"""The three scorers that take columns as they are, and can predict a number.

Whatever they tune or encode comes from the rows that they train on.
"""

import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ppds_bench.core import Records
from ppds_bench.core.arrays import Floats, Ints
from ppds_bench.core.interfaces.scorer import Job, Scorer
from ppds_bench.evaluation.scorers.trees.xgboost import with_xgboost

_MOST_CATEGORIES = 254


def _on_columns(model: Callable[[Floats, Floats, Floats, list[bool], bool, int], Floats]) -> Scorer:
    """A scorer of `model(x, y, queries, categorical, classify, seed)`."""

    def predict(job: Job, train: Records, queries: Any, scores: Floats, device: str) -> Ints:
        y, classify = train.y.astype(float), scores.shape[1] > 1
        answers = model(train.x, y, queries, list(job.categorical), classify, job.seed % 2**32)
        scores[:] = answers.reshape(scores.shape)
        return scores.argmax(axis=1)

    return Scorer(predict, takes_columns=True)


def boosted_trees(
    x: Floats, y: Floats, queries: Floats, categorical: list[bool], classify: bool, seed: int
) -> Floats:
    from sklearn import ensemble

    x, queries = _by_frequency(x, queries, categorical)
    kind = (
        ensemble.HistGradientBoostingClassifier
        if classify
        else ensemble.HistGradientBoostingRegressor
    )
    model = kind(
        early_stopping=False, categorical_features=np.array(categorical), random_state=seed
    )
    return _answers(model.fit(x, y), queries, classify)


def xgboost(
    x: Floats, y: Floats, queries: Floats, categorical: list[bool], classify: bool, seed: int
) -> Floats:
    return with_xgboost(_xgboost, x, y, queries, categorical, classify, seed)


def _xgboost(
    x: Floats, y: Floats, queries: Floats, categorical: list[bool], classify: bool, seed: int
) -> Floats:
    import xgboost as library

    x, queries = _by_frequency(x, queries, categorical)
    types = ["c" if is_it else "q" for is_it in categorical]
    model = (library.XGBClassifier if classify else library.XGBRegressor)(
        n_estimators=100,
        max_depth=4,
        learning_rate=0.1,
        n_jobs=1,
        random_state=seed,
        enable_categorical=True,
        feature_types=types,
    )
    return _answers(model.fit(x, y), queries, classify)


def linear(
    x: Floats, y: Floats, queries: Floats, categorical: list[bool], classify: bool, seed: int
) -> Floats:
    from sklearn import exceptions, linear_model, pipeline

    encoder = feature_encoder(categorical)
    last = linear_model.LogisticRegression(max_iter=200) if classify else linear_model.Ridge()
    with warnings.catch_warnings(action="ignore", category=exceptions.ConvergenceWarning):
        return _answers(pipeline.make_pipeline(encoder, last).fit(x, y), queries, classify)


def feature_encoder(categorical: Sequence[bool]) -> Any:
    """A transformer that makes categories one-hot, and fills in and standardises numbers."""
    from sklearn import compose, impute, pipeline, preprocessing

    numbers = pipeline.make_pipeline(
        impute.SimpleImputer(add_indicator=True), preprocessing.StandardScaler()
    )
    return compose.make_column_transformer(
        (preprocessing.OneHotEncoder(handle_unknown="ignore"), np.flatnonzero(categorical)),
        (numbers, np.flatnonzero(np.logical_not(categorical))),
    )


def _answers(model: Any, queries: Floats, classify: bool) -> Floats:
    return np.asarray(model.predict_proba(queries) if classify else model.predict(queries), float)


def _by_frequency(x: Floats, queries: Floats, categorical: list[bool]) -> tuple[Floats, Floats]:
    """Categories numbered from the commonest. The rarest, and those never seen, become NaN."""
    x, queries = x.copy(), queries.copy()
    for column in np.flatnonzero(categorical):
        values, counts = np.unique(x[:, column], return_counts=True)
        kept = values[np.argsort(-counts, kind="stable")[:_MOST_CATEGORIES]].astype(int)
        places = np.full(int(max(values.max(), queries[:, column].max())) + 1, np.nan)
        places[kept] = np.arange(len(kept))
        for rows in (x, queries):
            rows[:, column] = places[rows[:, column].astype(int)]
    return x, queries


BOOSTED_TREES, XGBOOST, LINEAR = map(_on_columns, (boosted_trees, xgboost, linear))
