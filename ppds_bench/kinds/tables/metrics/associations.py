"""How strongly each column follows each other one, and how far that differs from real rows."""

import itertools
import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.special import entr

from ppds_bench.core.arrays import Floats
from ppds_bench.evaluation.comparison import Role
from ppds_bench.evaluation.subsets import Undefined
from ppds_bench.kinds.tables.metrics.sets import Rows, distance

_MOST_ROWS = 20_000


def theil(rows: Rows, role: Role) -> Floats:
    """Entry (a, b) is the share of a's entropy that b explains: 0 where a is constant."""
    codes, sizes = rows.codes(role), rows.sizes

    def entropy(cells: np.ndarray) -> float:
        return float(entr(np.bincount(cells) / len(cells)).sum())

    alone = np.array([entropy(column) for column in codes])
    shared = np.diag(alone)
    for a, b in itertools.combinations(range(len(codes)), 2):
        shared[a, b] = shared[b, a] = alone[a] + alone[b] - entropy(codes[a] * sizes[b] + codes[b])
    return shared / np.where(alone, alone, 1)[:, None]


def _of_numbers(rows: Rows, role: Role, statistic: str) -> Floats:
    """Each pair uses the rows that have both. It is 0 where it is undefined."""
    from scipy import stats

    if len(columns := rows.scaled(role, _MOST_ROWS).T[rows.ordered]) < 2:
        raise Undefined("Fewer than two columns hold numbers.")
    matrix = np.eye(len(columns))
    for a, b in itertools.combinations(range(len(columns)), 2):
        if (both := ~np.isnan(columns[a] + columns[b])).sum() > 1:
            with warnings.catch_warnings(action="ignore"):
                found = getattr(stats, statistic)(columns[a, both], columns[b, both]).statistic
            matrix[a, b] = matrix[b, a] = np.nan_to_num(found)
    return matrix


def _difference(rows: Rows, role: Role, matrix: Callable[[Rows, Role], Floats]) -> float:
    return float(np.linalg.norm(matrix(rows, "train") - matrix(rows, role)))


CORRELATIONS, RANK_CORRELATIONS, THEIL = (
    distance(
        f"{label} difference",
        f"Norm of the difference of {name}",
        partial(_difference, matrix=matrix),
    )
    for label, name, matrix in (
        ("Correlation", "Pearson's correlations", partial(_of_numbers, statistic="pearsonr")),
        ("Rank correlation", "Kendall's τ-b", partial(_of_numbers, statistic="kendalltau")),
        ("Association", "Theil's U", theil),
    )
)
