"""The three `RowScorer`s. Whatever they tune or encode comes from the rows that they train on."""

import warnings
from typing import Any

import numpy as np

from ppds_bench.core.arrays import Floats
from ppds_bench.evaluation.scorers.trees.xgboost import with_xgboost

_MOST_CATEGORIES = 254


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
    from sklearn import compose, exceptions, impute, linear_model, pipeline, preprocessing

    numbers = pipeline.make_pipeline(
        impute.SimpleImputer(add_indicator=True), preprocessing.StandardScaler()
    )
    encoder = compose.make_column_transformer(
        (preprocessing.OneHotEncoder(handle_unknown="ignore"), np.flatnonzero(categorical)),
        (numbers, np.flatnonzero(np.logical_not(categorical))),
    )
    last = linear_model.LogisticRegression(max_iter=200) if classify else linear_model.Ridge()
    with warnings.catch_warnings(action="ignore", category=exceptions.ConvergenceWarning):
        return _answers(pipeline.make_pipeline(encoder, last).fit(x, y), queries, classify)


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
