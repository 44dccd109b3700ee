"""Makes noised marginals agree where they share columns. It reads only what has been released."""

import itertools
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ppds_bench.core.arrays import Floats
from ppds_bench.privacy.marginals import Columns

_ROUNDS = 10


class Noised(NamedTuple):
    counts: Floats
    variance: float
    """That of the noise on each cell."""


def consistent(measured: Mapping[Columns, Noised], total: float) -> dict[Columns, Floats]:
    """Each marginal as shares that are not negative. Its columns must be in rising order."""
    tables = {columns: noised.counts.astype(float) for columns, noised in measured.items()}
    holders = {
        shared: [columns for columns in measured if set(shared) <= set(columns)]
        for shared in _overlaps(list(measured))
    }
    for _ in range(_ROUNDS):
        for table in tables.values():
            table += (total - table.sum()) / table.size
        for shared, sets in holders.items():
            agree([(c, tables[c], measured[c].variance) for c in sets], shared)
        tables = {columns: without_negatives(table) for columns, table in tables.items()}
    return {columns: (t + 1e-12) / (t + 1e-12).sum() for columns, t in tables.items()}


def _overlaps(sets: list[Columns]) -> list[Columns]:
    """The columns that two of the sets share, smallest first."""
    found = {tuple(sorted(set(a) & set(b))) for a, b in itertools.combinations(sets, 2)}
    return sorted(found - {()}, key=lambda columns: (len(columns), columns))


def agree(tables: list[tuple[Columns, Floats, float]], shared: Columns) -> None:
    """Give each table, in place, the mean of their marginals of `shared`, weighted by precision."""
    sums = [
        table.sum(tuple(k for k, c in enumerate(columns) if c not in shared), keepdims=True)
        for columns, table, _ in tables
    ]
    precisions = [1 / (variance * table.size) for _, table, variance in tables]
    mean = np.average([own.ravel() for own in sums], 0, precisions)
    for (_, table, _), own in zip(tables, sums, strict=True):
        table += (mean.reshape(own.shape) - own) * own.size / table.size


def without_negatives(table: Floats) -> Floats:
    """Negative cells become 0, and the smallest positive cells pay for that."""
    order = np.argsort(table, axis=None, kind="stable")
    rising = table.ravel()[order]
    result = np.empty(table.size)
    result[order] = np.minimum(rising, rising.cumsum()).clip(0)
    return result.reshape(table.shape)
