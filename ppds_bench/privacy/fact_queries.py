"""The handle through which every kind of data learns the facts that were not declared.

A query is a histogram in which each unit spreads a weight of at most 1, so its sensitivity is 1.
It spends a `share` of the fit's μ², which may depend on earlier answers.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from ppds_bench.core import Json, gaussian_dp
from ppds_bench.core.arrays import Floats
from ppds_bench.privacy import noised_counts
from ppds_bench.privacy.accounting import SECURE_MULTIPLIER
from ppds_bench.privacy.ledger import receipt
from ppds_bench.privacy.plan import Budget, Plan, Release

RARE = 5
"""A value of fewer units is not drafted: it could point to them."""
_NAME = "facts"


@dataclass(frozen=True)
class FactNoise:
    """The noise of the queries of a fit at this ε and δ. It reads no record."""

    eps: float
    delta: float

    @cached_property
    def _multiplier(self) -> float:
        """That of a query which took the fit's whole μ²."""
        return max(1 / gaussian_dp.mu_of(self.eps, self.delta), SECURE_MULTIPLIER)

    def deviation(self, share: float) -> float:
        return self._multiplier / math.sqrt(share)

    def threshold(self, share: float, size: float, names_per_unit: int) -> float:
        """The noised count that a name needs, among about `size` units."""
        chance = gaussian_dp.threshold_chance(self.delta, size)
        return noised_counts.threshold(self.deviation(share), chance, names_per_unit)

    def budget(self, share: float) -> Budget:
        plan = Plan((Release(_NAME, "adaptive"),))
        return Budget(plan, self.eps, self.delta, {_NAME: self.deviation(share)}, whole=True)

    def receipts(self, share: float) -> list[Json]:
        """The releases to list for queries that spent this share in all."""
        return list(receipt(self.budget(share), {_NAME: 1})["releases"]) if share else []


class Queries:
    """Answers the count queries from which facts are learnt. A fit gets `NoisedQueries`.

    This base class answers without noise, and so for the data's holder alone. With a `noise`, which
    is a deviation at a share of 1, it keeps only the names that would pass that noise's thresholds.
    """

    def __init__(self, noise: float = 0.0) -> None:
        self._noise = noise
        self.spent = 0.0
        """The sum of the shares so far."""

    @property
    def is_exact(self) -> bool:
        return not self._noise

    def deviation(self, share: float) -> float:
        return self._noise / math.sqrt(share) or (RARE - 0.5) / 5

    def cells(self, exact: Floats, share: float) -> Floats:
        """The count in every cell of a public grid."""
        self.spent += share
        return exact

    def names(
        self, exact: Mapping[str, float], share: float, size: float, names_per_unit: int
    ) -> dict[str, float]:
        """The counts of the frequent names, sorted.

        `size` is the declared or noised number of units. `names_per_unit` is the most names that
        one unit can hold, in all of the fit's queries together.
        """
        self.spent += share
        least = 6 * self.deviation(share) if self._noise else RARE
        return dict(sorted((name, count) for name, count in exact.items() if count >= least))


class NoisedQueries(Queries):
    """Answers queries with noise, and charges each to a ledger. `key` is the noise's secret."""

    def __init__(self, noise: FactNoise, key: int) -> None:
        super().__init__(noise.deviation(1))
        self._threshold = noise.threshold
        self._counts = noised_counts.NoisedCounts(noise.budget(1), key)

    def cells(self, exact: Floats, share: float) -> Floats:
        self.spent += share
        return self._counts.of_cells(_NAME, exact, share)

    def names(
        self, exact: Mapping[str, float], share: float, size: float, names_per_unit: int
    ) -> dict[str, float]:
        self.spent += share
        above = self._threshold(share, size, names_per_unit)
        return self._counts.of_names(_NAME, exact, above, share)


class Portion(Queries):
    """A part of another's budget, as if it were a whole one: for one of several tables."""

    def __init__(self, whole: Queries, share: float, portions: int) -> None:
        """There are so many `portions`, which share the chance that a lone name shows."""
        super().__init__(0.0 if whole.is_exact else whole.deviation(share))
        self._whole, self._share, self._portions = whole, share, portions

    def cells(self, exact: Floats, share: float) -> Floats:
        self.spent += share
        return self._whole.cells(exact, share * self._share)

    def names(
        self, exact: Mapping[str, float], share: float, size: float, names_per_unit: int
    ) -> dict[str, float]:
        self.spent += share
        return self._whole.names(exact, share * self._share, size, names_per_unit * self._portions)
