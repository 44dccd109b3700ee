"""Measures each column together with the target, before AIM selects anything.

A weak tie rarely wins a selection, yet a prediction adds up many of them.
"""

from typing import TYPE_CHECKING

import numpy as np

from ppds_bench.privacy.marginals import Columns, Marginals

if TYPE_CHECKING:
    from ppds_bench.kinds.tables.methods.estimator import PrivatePGM

_MOST_NOISE = 0.4
"""The most that a pair's cells times their deviation may be, as a share of all rows."""
_LEAST_DIFFERING = 0.001


def shares(
    model: "PrivatePGM", marginals: Marginals, target: int, share: float
) -> dict[Columns, float]:
    """The pairs that are worth measuring, each with its part of `share`.

    A pair's part grows with its cells, and with the chance that two rows differ in its column.
    The noisiest pair is left out until none drowns in noise. If most are, all are.
    """
    columns = [c for c, size in enumerate(model.sizes) if size > 1 and c != target]
    cells = model.sizes[columns] * model.sizes[target]
    differing = [1 - ((model.marginal((c,)) / model.total) ** 2).sum() for c in columns]
    weights = np.maximum(differing, _LEAST_DIFFERING) * cells
    kept = list(range(len(columns)))
    while 2 * len(kept) > len(columns):
        parts = share * weights[kept] / weights[kept].sum()
        noise = cells[kept] * marginals.deviation(1) / np.sqrt(parts)
        if noise.max() <= _MOST_NOISE * model.total:
            return {(columns[k], target): float(p) for k, p in zip(kept, parts, strict=True)}
        kept.pop(int(noise.argmax()))
    return {}
