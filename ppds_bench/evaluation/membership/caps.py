"""The most that a fit's guarantee allows an attack."""

import math
from dataclasses import dataclass
from statistics import NormalDist

from ppds_bench.evaluation.membership.guesses import tpr_cap
from ppds_bench.evaluation.membership.rates import group_privacy

_NORMAL = NormalDist()


@dataclass(frozen=True)
class Caps:
    epsilon: float
    delta: float
    mu: float | None = None
    """Set if the fit is no easier to tell apart than one Gaussian release with this μ."""

    def tpr(self, fpr: float, units: int = 1) -> float:
        """The highest true positive rate, for a target that has so many units in the fit."""
        budget = group_privacy((self.epsilon, self.delta), units)
        assert budget
        general = tpr_cap(fpr, *budget)
        if self.mu is None:
            return general
        return min(general, _NORMAL.cdf(_NORMAL.inv_cdf(fpr) + units * self.mu))

    def advantage(self) -> float:
        """The highest true positive rate less false positive rate, for one unit."""
        general = self.delta + (1 - self.delta) * math.tanh(self.epsilon / 2)
        if self.mu is None:
            return general
        return min(general, 2 * _NORMAL.cdf(self.mu / 2) - 1)
