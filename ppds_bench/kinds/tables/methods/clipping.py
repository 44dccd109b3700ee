"""Chooses how much one person may weigh in a table's marginals, and says what that loses."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ppds_bench.core import Schema
from ppds_bench.core.arrays import Floats
from ppds_bench.core.interfaces.method import ArrayState
from ppds_bench.kinds.tables.schema import table_of
from ppds_bench.privacy.marginals import Marginals

STATE = "clipping"
"""The name of the generator's array that says how people were clipped."""
_ROWS = np.array([1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 256, 512, 1000])
"""The bounds to choose from, which are also the edges of the histogram of people."""
_SHARE = 0.005
"""Of the release's μ², for the histogram, and as much again for the total weight."""
_CLIPPED_PER_DEVIATION = 30
"""So many people may be clipped, for each column and each unit of the noise multiplier."""
_NOT_EMPTY = 3.5
"""A cell of the histogram that holds fewer deviations of people is taken for empty."""
_TOTALS_DIFFER = 0.1
"""About by what share clipping makes the totals of two marginals differ."""


@dataclass(frozen=True)
class Clipping:
    """What noised answers have said of the people. Its defaults are for rows that are units."""

    rows: int = 1
    """A person weighs no more than so many rows."""
    people: Floats | None = None
    """How many have more rows than each of `_ROWS`, and no more than the next."""
    total: float | None = None
    """The weight of all rows under that bound, in the L1 norm."""
    spent: float = 0.0
    """The share of the release that these answers took."""
    multiplier: float | None = None
    """The release's noise multiplier, if the bound may be chosen."""

    @classmethod
    def choose(cls, marginals: Marginals, schema: Schema, share: float) -> Self:
        """Clip the people in `marginals`. It spends little, and at most a tenth of `share`.

        A bound that is one row higher restores a row of each person above it, and adds noise to
        each column. So the best one leaves a number of people above it that follows the noise.
        """
        table = table_of(schema)
        if not table.clipping:
            return cls()
        each, rows = min(_SHARE, share / 20), table.rows_per_person
        deviation, multiplier = marginals.deviation(each), marginals.deviation(1)
        noised = marginals.people_by_rows(_ROWS[1:], each)
        people = np.where(noised > _NOT_EMPTY * deviation, noised, 0)
        if is_chosen := table.clipping == "chosen":
            rows = _least_bound(people, _CLIPPED_PER_DEVIATION * multiplier * schema.features)
            marginals.clip_people(rows)
        total = max(marginals.total(each), 1.0)
        return cls(rows, people, total, 2 * each, multiplier if is_chosen else None)

    def higher_bound(self, clipped_per_deviation: float) -> int:
        """A bound for a count that can bear more noise. A declared bound is never raised."""
        if self.people is None or self.multiplier is None:
            return self.rows
        return max(self.rows, _least_bound(self.people, clipped_per_deviation * self.multiplier))

    def to_state(self, schema: Schema, *higher: int) -> ArrayState:
        """About the share of the rows' weight above the bound; the bound; and any higher one."""
        if self.people is None or self.total is None:
            return {}
        middles = (_ROWS[:-1] + 1 + _ROWS[1:]) / 2
        lost = self.people @ (middles - self.rows).clip(0)
        kept = self.total * table_of(schema).rows_per_person
        return {STATE: np.array([lost / (lost + kept), self.rows, *higher])}

    def rescaled(self, noised: Floats, variance: Floats | float) -> Floats:
        """A marginal on the scale of `total`, as far as noise does not explain its own total.

        L2 clipping takes more from a marginal in which a person's rows share a cell. An estimator
        would spread that difference evenly over the cells, and so fill or empty the rare ones.
        """
        if self.total is None:
            return noised
        prior = (_TOTALS_DIFFER * self.total) ** 2
        trust = prior / (prior + np.broadcast_to(variance, noised.shape).sum())
        return noised / max(1 + trust * (noised.sum() / self.total - 1), 0.5)


def _least_bound(people: Floats, clipped: float) -> int:
    """The least bound that at most `clipped` people pass."""
    above = np.append(people[::-1].cumsum()[::-1], 0)
    return int(_ROWS[np.argmax(above <= clipped)])
