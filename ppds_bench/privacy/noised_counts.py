"""Noised counts and votes. Each unit spreads a weight of at most 1, so the sensitivity is 1."""

from collections.abc import Mapping
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from ppds_bench.privacy.ledger import Ledger
from ppds_bench.privacy.plan import Budget
from ppds_bench.privacy.stream import GRID, SecretStream


class NoisedCounts:
    """Adds noise to counts, and charges each answer to the budget.

    Facts are learnt through it, and a sweep's winner is chosen. `key` is the noise's secret.
    """

    def __init__(self, budget: Budget, key: int) -> None:
        self.budget = budget
        self._ledger = Ledger(budget, SecretStream(None, key=key))

    def of_cells(
        self, name: str, counts: NDArray[np.float64], share: float | None = None
    ) -> NDArray[np.float64]:
        """Return every cell of a public grid with noise, the empty ones too.

        An adaptive release takes a `share` of its μ².
        """
        exact = np.array(counts, np.float64)
        release = self._ledger.planned(name, "sum" if share is None else "adaptive")
        return self._ledger.release(release, exact, 1.0, share=share)

    def of_names(
        self, name: str, counts: Mapping[str, float], above: float, share: float | None = None
    ) -> dict[str, float]:
        """Return the names whose noised count is `above` the threshold. The rest leave no trace.

        A unit moves the counts of names that others hold too like any Gaussian release. The names
        that it alone holds show with no more than the chance that `threshold` was given.
        """
        names = sorted(counts)
        noised = self.of_cells(name, np.array([counts[n] for n in names]), share)
        return {n: float(count) for n, count in zip(names, noised, strict=True) if count > above}


def threshold(deviation: float, chance: float, names_per_unit: int) -> float:
    """Return the count that one unit's own names pass with no more than this `chance` in all.

    It allows for half a step of the noise's grid.
    """
    return 1 + deviation * (-NormalDist().inv_cdf(chance / names_per_unit) + 0.5 / GRID)
