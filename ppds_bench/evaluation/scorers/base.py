"""Wraps a model as a scorer, which checks its inputs and keeps to its job's threads."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import threadpool_limits

from ppds_bench.core import JobError, Records
from ppds_bench.core.arrays import Floats, Floats32, Ints, Model, Predictions
from ppds_bench.core.interfaces.scorer import Job, Scorer

Function = Callable[[Floats32, Ints, Floats32, int], ArrayLike]


@overload
def scorer(function: Function) -> Scorer: ...
@overload
def scorer(*, takes: Sequence[str]) -> Callable[[Function], Scorer]: ...
def scorer(function: Function | None = None, *, takes: Sequence[str] = ()) -> Any:
    """Make a scorer of `function(x, labels, queries, seed)`, which trains a classifier.

    It trains on the samples `x`, whose `labels` run from 0 to k - 1 and all occur. It returns an
    array with k scores for each of the real `queries`, and a query's highest score is its answer.
    Images are read-only float32 arrays in [0, 1], shaped (images, channels, height, width).

    `takes` lists its kinds of data, if it is not for images alone. With `takes=["tables"]`, each
    row is a flat array, with its categories one-hot and its numbers standardised. The labels are
    then the target's categories, so the target cannot be a number.
    """
    if function is None:
        return lambda function: replace(scorer(function), takes=tuple(takes))

    def model(x: Floats32, y: Ints, queries: Floats32, seed: int) -> Predictions:
        scores = np.asarray(function(x, y.copy(), queries, seed), np.float64)
        if scores.shape != (wanted := (len(queries), int(y.max()) + 1)):
            raise JobError(f"its scores are shaped {scores.shape}, not queries × classes, {wanted}")
        if np.isnan(scores).any():
            raise JobError("some of its scores are not numbers")
        return scores.argmax(axis=1), scores

    def predict(job: Job, train: Records, queries: Floats32, scores: Floats, device: str) -> Ints:
        return _guarded(model, train, queries, job.seed, scores, train.x.shape[1:])

    return Scorer(predict, function)


def flat_scorer(stock: Model, fast: Model | None = None) -> Scorer:
    """A scorer on flat inputs. `stock` is a library's estimator, and `fast` a quicker exact fit."""

    def predict(job: Job, train: Records, queries: Floats32, scores: Floats, device: str) -> Ints:
        model = fast if fast and job.backend == "fast" else stock
        return _guarded(model, train, queries, job.seed, scores, (-1,))

    return Scorer(predict)


def threaded(model: Callable[[Floats32, Ints, Floats32, int, int], Predictions]) -> Scorer:
    """A scorer for a library that takes a number of threads, and answers alike with any."""

    def predict(job: Job, train: Records, queries: Floats32, scores: Floats, device: str) -> Ints:
        def fit(x: Floats32, y: Ints, asked: Floats32, seed: int) -> Predictions:
            with threadpool_limits(job.threads, "openmp"):
                return model(x, y, asked, seed, job.threads)

        return _guarded(fit, train, queries, job.seed, scores, (-1,))

    return Scorer(predict)


def estimator(make: Callable[..., Any], **settings: object) -> Model:
    def model(x: Floats32, y: Ints, queries: Floats32, seed: int) -> Predictions:
        from sklearn.exceptions import ConvergenceWarning

        made = make(**settings)
        if "random_state" in made.get_params():
            made.set_params(random_state=seed)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            warnings.filterwarnings("ignore", "Using the fractional value max_samples")
            labels = made.fit(x, y).predict(queries)
        if hasattr(made, "predict_proba"):
            return labels, made.predict_proba(queries)
        values = made.decision_function(queries)
        return labels, values if values.ndim == 2 else np.column_stack([-values, values])

    return model


def _guarded(
    model: Model,
    train: Records,
    queries: Floats32,
    seed: int,
    scores: Floats,
    shape: tuple[int, ...],
) -> Ints:
    """Check the inputs, fit the model, fill `scores` and return each query's label.

    A column of `scores` is left alone if the records lack that class, or tell none apart.
    """
    if train.x.shape[1:] != queries.shape[1:] or len(train.x) != len(train.y):
        raise ValueError(
            f"shapes disagree: records {train.x.shape}, labels {train.y.shape}, "
            f"queries {queries.shape}"
        )
    if len(train) == 0:
        raise JobError("there are no training records")
    if len(queries) == 0:
        return np.empty(0, np.int64)
    x, queries = _read_only(train.x, shape), _read_only(queries, shape)
    classes, y = np.unique(train.y.astype(np.int64), return_inverse=True)
    if len(classes) == 1 or (x.min(axis=0) == x.max(axis=0)).all():
        # The records carry no information, and several estimators would divide by zero.
        return np.full(len(queries), classes[np.bincount(y).argmax()])
    with threadpool_limits(1):
        labels, scores[:, classes] = model(x, y, queries, seed % 2**32)
    return classes[labels]


def _read_only(images: Floats32, shape: tuple[int, ...]) -> Floats32:
    """A read-only float32 view, so that compiled code sees one type and no model changes it."""
    view = np.ascontiguousarray(images, np.float32).reshape(len(images), *shape)
    if not (np.isfinite(view.min()) and np.isfinite(view.max())):
        raise JobError("some values are not finite")
    view.flags.writeable = False
    return view
