"""Metrics that look at whole rows."""

import numpy as np
from threadpoolctl import threadpool_limits

from ppds_bench.core.arrays import Floats, Floats32
from ppds_bench.core.interfaces.metric import Measured, Metric
from ppds_bench.evaluation import feature_statistics
from ppds_bench.evaluation.comparison import Role, compared
from ppds_bench.evaluation.subsets import Undefined
from ppds_bench.kinds.tables.metrics.sets import Rows, distance

_TOLD_APART, _KERNEL_ROWS, _CLUSTERS, _FOLDS = 10_000, 2000, 8, 3


def _equal(rows: Rows, role: Role, most: int) -> tuple[Floats, Floats]:
    count = min(most, len(rows.values("train")), len(rows.values(role)))
    if count < 2 * _FOLDS:
        raise Undefined(f"It needs {2 * _FOLDS} rows of each set.")
    return rows.scaled("train", count), rows.scaled(role, count)


def _pmse(rows: Rows, role: Role) -> float:
    """Each row's chance comes from trees that did not train on it."""
    from ppds_bench.kinds.tables.scorers.models import boosted_trees

    x = np.concatenate(_equal(rows, role, _TOLD_APART))
    y, fold = np.arange(len(x)) // (len(x) // 2), np.arange(len(x)) % _FOLDS
    x, chances = np.nan_to_num(x, nan=-1), np.empty(len(x))
    with threadpool_limits(1):
        for held in (fold == k for k in range(_FOLDS)):
            chances[held] = boosted_trees(x[~held], y[~held], x[held], [*~rows.ordered], True, 0)[
                :, 1
            ]
    return float(np.mean((chances - 0.5) ** 2))


def _points(rows: Rows, scaled: Floats) -> Floats32:
    """Two categories are 1 apart, as are the ends of a range. Missing has an axis of its own."""
    parts = []
    for values, ordered, size in zip(scaled.T, rows.ordered, rows.sizes, strict=True):
        if ordered:
            parts.append(np.c_[np.nan_to_num(values), np.isnan(values)])
        else:
            parts.append((values[:, None] == np.arange(size)) * 0.5**0.5)
    return np.hstack(parts).astype(np.float32)


def _mmd(rows: Rows, role: Role) -> float:
    """The unbiased square, under a Gaussian kernel as wide as the real rows' median distance."""
    from sklearn.metrics import euclidean_distances

    real, other = (_points(rows, side) for side in _equal(rows, role, _KERNEL_ROWS))
    apart = ~np.eye(len(real), dtype=bool)
    squares = [
        euclidean_distances(a, b, squared=True)
        for a, b in ((real, real), (other, other), (real, other))
    ]
    width = float(np.median(squares[0][apart])) or 1.0
    first, second, across = (np.exp(-square / width, dtype=float) for square in squares)
    return float(first[apart].mean() + second[apart].mean() - 2 * across.mean())


def _silhouette(metric: Metric, rows: Rows) -> Measured:
    def of(role: Role) -> float:
        return feature_statistics.silhouette(
            _points(rows, rows.scaled(role, _KERNEL_ROWS)), _CLUSTERS
        )

    samples = len(rows.values("synthetic", _KERNEL_ROWS))
    return Measured(
        {metric.name: compared(metric, lambda role: abs(of(role) - of("train")), samples)}
    )


PMSE = distance("pMSE", "How well boosted trees tell synthetic rows from real ones", _pmse)
MMD = distance("MMD²", "Maximum mean discrepancy between whole rows", _mmd)
SILHOUETTE = Metric(
    "Silhouette gap", "lower", "How far the rows cluster unlike real ones", "sets", _silhouette
)
