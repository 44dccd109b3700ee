"""Distances between the counts of single columns, of pairs and of triples."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ppds_bench.core.arrays import Floats
from ppds_bench.core.interfaces.metric import Measured, Metric
from ppds_bench.evaluation import histograms
from ppds_bench.evaluation.comparison import Role, compared
from ppds_bench.evaluation.subsets import Undefined, subset
from ppds_bench.kinds.tables.metrics.sets import Rows, distance

_MOST_SETS, _MOST_CELLS = 1500, 2**20


def shares(rows: Rows, role: Role, columns: Sequence[int]) -> tuple[Floats, Floats]:
    """The normalised marginals of the training rows, and of another set."""
    sizes, sides = rows.sizes, []
    for codes in (rows.codes("train"), rows.codes(role)):
        cells = np.zeros(codes.shape[1], np.int64)
        for column in columns:
            cells *= sizes[column]
            cells += codes[column]
        sides.append(cells)
    if (count := math.prod(sizes[column] for column in columns)) > _MOST_CELLS:
        held, places = np.unique(np.concatenate(sides), return_inverse=True)
        count, sides = len(held), np.split(places, [len(sides[0])])
    real, other = (np.bincount(cells, minlength=count) / len(cells) for cells in sides)
    return real, other


def _tvd_of(rows: Rows, role: Role, columns: Sequence[int]) -> float:
    return float(np.abs(np.subtract(*shares(rows, role, columns))).sum() / 2)


def column_errors(rows: Rows, role: Role) -> dict[str, float]:
    """Each column's TVD: the largest error in the share of any set of its bins."""
    return {name: _tvd_of(rows, role, [place]) for place, name in enumerate(rows.table.names)}


def _worst_column(metric: Metric, rows: Rows) -> Measured:
    value = compared(
        metric, lambda role: max(column_errors(rows, role).values()), len(rows.values("synthetic"))
    )
    return Measured({metric.name: replace(value, parts=column_errors(rows, "synthetic"))})


def column_sets(rows: Rows, k: int) -> list[tuple[int, ...]]:
    """All sets of k columns, or a fixed random choice of them."""
    if not (sets := list(itertools.combinations(range(len(rows.sizes)), k))):
        raise Undefined(f"The table has fewer than {k} columns.")
    return [sets[i] for i in subset(len(sets), _MOST_SETS)]


def tvd(rows: Rows, role: Role, k: int) -> float:
    return float(np.mean([_tvd_of(rows, role, columns) for columns in column_sets(rows, k)]))


def _by_column(rows: Rows, role: Role, between: Callable[[Floats, Floats], Floats]) -> float:
    pairs = (shares(rows, role, [column]) for column in range(len(rows.sizes)))
    return float(np.mean([between(p[None], q[None]) for p, q in pairs]))


def _by_number(rows: Rows, role: Role, name: str) -> float:
    """On the values themselves, without bins."""
    from scipy import stats

    found = []
    for pair in zip(*(rows.scaled(side).T[rows.ordered] for side in ("train", role)), strict=True):
        real, other = (values[~np.isnan(values)] for values in pair)
        if len(real) and len(other):
            gap = name == "gap"
            found.append(
                stats.ks_2samp(real, other, method="asymp").statistic
                if gap
                else stats.wasserstein_distance(real, other)
            )
    if not found:
        raise Undefined("No column holds numbers.")
    return float(np.mean(found))


TVD_1, TVD_2, TVD_3 = (
    distance(f"{k}-way TVD", f"Total variation over {sets}", partial(tvd, k=k))
    for k, sets in enumerate(("single columns", "pairs of columns", "triples of columns"), 1)
)
WORST_COLUMN = Metric(
    "Worst column", "lower", "The TVD of each column, and the largest", "sets", _worst_column
)
JENSEN_SHANNON, KL, BHATTACHARYYA, EUCLIDEAN = (
    distance(label, f"{label} distance, for each column", partial(_by_column, between=between))
    for label, between in (
        ("Jensen–Shannon", histograms.jensen_shannon),
        ("KL", histograms.kl),
        ("Bhattacharyya", histograms.bhattacharyya),
        ("Euclidean", lambda p, q: np.linalg.norm(p - q, axis=1)),
    )
)
KOLMOGOROV_SMIRNOV, WASSERSTEIN = (
    distance(label, f"{label}, for each column of numbers", partial(_by_number, name=name))
    for label, name in (("Kolmogorov–Smirnov", "gap"), ("Wasserstein-1", "area"))
)
