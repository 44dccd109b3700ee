"""The twelve classifiers that work on flattened pixels.

`stock` runs the libraries' estimators. `fast` fits the same models with the exact algorithms in
`fast.py`, and uses the libraries' where those are quick already.
"""

import warnings
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from ppds_bench.core import JobError, Records

CLASSIFIERS: tuple[str, ...] = (
    "adaboost",
    "xgboost",
    "mlp",
    "linear_svc",
    "gbm",
    "random_forest",
    "bagging",
    "logistic_reg",
    "decision_tree",
    "lda",
    "bernoulli_nb",
    "gaussian_nb",
)
"""Longest fast job first, which is the order in which to hand them to workers."""


def predict(
    name: str,
    train: Records,
    queries: NDArray[np.float32],
    *,
    seed: int,
    backend: Literal["fast", "stock"],
    scores: NDArray[np.float64] | None = None,
) -> NDArray[np.int64]:
    """Fit one classifier on one thread, and return its label for each query.

    `scores`, queries × classes, receives the probabilities or decision values. A column keeps
    its values if the records lack that class, or tell no classes apart.
    Neither input is modified. Raises `JobError` if the records admit no such model.
    """
    if name not in CLASSIFIERS:
        raise ValueError(f"unknown classifier {name!r}; choose from {', '.join(CLASSIFIERS)}")
    if backend not in ("fast", "stock"):
        raise ValueError(f"unknown backend {backend!r}; choose fast or stock")
    if train.x.shape[1:] != queries.shape[1:] or len(train.x) != len(train.y):
        raise ValueError(
            f"shapes disagree: records {train.x.shape}, labels {train.y.shape}, "
            f"queries {queries.shape}"
        )
    if len(train) == 0:
        raise JobError("there are no training records")
    if len(queries) == 0:
        return np.empty(0, np.int64)
    x, queries = _flatten(train.x), _flatten(queries)
    classes, y = np.unique(train.y.astype(np.int64), return_inverse=True)
    if len(classes) == 1:
        return np.full(len(queries), classes[0])
    if (x.min(axis=0) == x.max(axis=0)).all():
        # The images carry no information, and several estimators would divide by zero.
        return np.full(len(queries), classes[np.bincount(y).argmax()])
    if name == "lda" and len(x) == len(classes):
        raise JobError("each class has only one image")

    from threadpoolctl import threadpool_limits

    from ppds_bench.scorers import stock

    model = stock.MODELS[name]
    if backend == "fast":
        from ppds_bench.scorers import fast

        model = fast.MODELS.get(name, model)
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore", stock.ConvergenceWarning)
        warnings.filterwarnings("ignore", "Using the fractional value max_samples")
        try:
            labels, values = model(x, y, queries, seed % 2**32)
        except np.linalg.LinAlgError as error:
            raise JobError("the images do not vary within their classes") from error
    if scores is not None:
        scores[:, classes] = values
    return classes[labels]


def _flatten(images: NDArray[np.float32]) -> NDArray[np.float32]:
    """A read-only matrix, so that compiled code sees one array type whatever the source."""
    matrix = np.ascontiguousarray(images, np.float32).reshape(len(images), -1)
    if not (np.isfinite(matrix.min()) and np.isfinite(matrix.max())):
        raise JobError("some pixels are not finite")
    matrix.flags.writeable = False
    return matrix
