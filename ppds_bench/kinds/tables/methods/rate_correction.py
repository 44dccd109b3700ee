"""Corrects the rates that clipping shifts, since people with many rows differ from the others."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from ppds_bench.core.arrays import Floats
from ppds_bench.kinds.tables.methods.bins import LEAST_DEVIATION
from ppds_bench.kinds.tables.methods.clipping import Clipping
from ppds_bench.privacy.marginals import Columns, Marginals

if TYPE_CHECKING:
    from ppds_bench.kinds.tables.methods.estimator import PrivatePGM

_COLUMNS = 4
"""So many are corrected. The others follow them through the model's ties."""
_TOTAL_SHARE, _SELECTION_SHARE = 0.04, 0.2
"""Of the correction's share, and of each column's."""
_SHIFT = 0.3
"""About by what share clipping may have changed a count of a selected column."""
_CLIPPED_PER_DEVIATION = 50
"""So many people may stay clipped, for each unit of the noise multiplier."""


@dataclass(frozen=True)
class RateCorrection:
    """Counts a few columns again under a higher bound, and rakes the model to those counts."""

    clipping: Clipping
    rows: int
    """The higher bound."""
    share: float

    @classmethod
    def planned(cls, clipping: Clipping, share: float) -> Self | None:
        """None if no higher bound is allowed, or none would restore enough weight."""
        rows = clipping.higher_bound(_CLIPPED_PER_DEVIATION)
        return cls(clipping, rows, share) if share and rows > clipping.rows else None

    def apply(self, model: "PrivatePGM", marginals: Marginals, target: int | None) -> None:
        """The target comes first, with a double share. Each other column is selected as far off."""
        marginals.clip_people(self.rows)
        total = max(marginals.total(self.share * _TOTAL_SHARE), 1.0)
        left = list(range(len(model.sizes)))
        count = min(_COLUMNS, len(left))
        each = self.share * (1 - _TOTAL_SHARE) / (count + (target is not None))
        wanted: dict[Columns, Floats] = {}
        for _ in range(count):
            estimates = {c: model.marginal((c,)) * (total / model.total) for c in left}
            if target is not None and target in left:
                column, measuring = target, 2 * each
            else:
                measuring = each * (1 - _SELECTION_SHARE)
                cells = model.sizes[left].astype(float)
                noise = math.sqrt(2 / math.pi) * marginals.deviation(measuring) * cells
                candidates = [(c,) for c in left]
                column = left[
                    marginals.select(
                        candidates, [*estimates.values()], each - measuring, None, noise
                    )
                ]
            left.remove(column)
            noised = marginals.measure((column,), measuring)
            variance = max(marginals.deviation(measuring), LEAST_DEVIATION) ** 2
            noised = Clipping(total=total).rescaled(noised, variance)
            wanted[column,] = _weighted_mean(noised, variance, estimates[column])
            model.rake(wanted)


def _weighted_mean(noised: Floats, variance: float, estimate: Floats) -> Floats:
    """Large counts follow the measurement, and those that noise hides stay the model's."""
    prior = (_SHIFT * np.maximum(estimate, noised - 2 * math.sqrt(variance))) ** 2
    return (estimate + prior / (prior + variance) * (noised - estimate)).clip(estimate / 10)
