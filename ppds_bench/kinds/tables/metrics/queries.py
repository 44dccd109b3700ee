"""The error of a workload of counting queries: every cell of the three-way marginals."""

import functools
import math

import numpy as np

from ppds_bench.core.interfaces.metric import Measured, Metric
from ppds_bench.evaluation.comparison import Role, compared
from ppds_bench.kinds.tables.metrics.marginals import column_sets, shares
from ppds_bench.kinds.tables.metrics.sets import Rows, bins_of

_COLUMNS = 3


def errors(rows: Rows, role: Role, k: int) -> tuple[float, float]:
    """The mean and the largest error in the share of rows, over the cells of k-way marginals.

    A cell that no row has counts too, unless it is outside the real range or may not be missing.
    """
    sizes = [bins_of(c) - 2 * c.ordered + bool(c.missing) for c in rows.table.columns]
    total, largest, count = 0.0, 0.0, 0
    for columns in column_sets(rows, k):
        gaps = np.abs(np.subtract(*shares(rows, role, columns)))
        total, largest = total + float(gaps.sum()), max(largest, float(gaps.max()))
        count += math.prod(sizes[column] for column in columns)
    return total / count, largest


def _measure(metric: Metric, rows: Rows) -> Measured:
    k, count = min(_COLUMNS, len(rows.table.columns)), len(rows.values("synthetic"))
    found = functools.cache(lambda role: errors(rows, role, k))
    largest = compared(metric, lambda role: found(role)[1], count, "Largest query error")
    mean = compared(metric, lambda role: 1000 * found(role)[0], count, "Mean query error × 1000")
    return Measured({metric.name: largest, f"{metric.name}_mean": mean})


QUERY_ERROR = Metric(
    "Query error", "lower", "Error of the counting queries on three columns", "sets", _measure
)
