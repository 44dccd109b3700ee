"""The trade-off curves of a sampled plan, and the lower bound on ε from refuting them.

A curve gives the fewest false positives that an attack can have for its true positives. The plan's
curve is the claim. The others are those of the same plan and noise, with every sampling rate
multiplied by one factor. A larger factor leaks more, so the curves are nested, and the most leaky
one that the outcomes refute is a confidence bound.
"""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from dp_accounting.pld.privacy_loss_distribution import PrivacyLossDistribution

from ppds_bench.core.arrays import Floats
from ppds_bench.privacy import accounting, loss_distributions
from ppds_bench.privacy.plan import Budget, Release

_FACTORS = 2.0 ** (np.arange(-48, 80) / 16)
"""From an eighth to about thirty, in steps of 4%. One of them is exactly 1."""
_POINTS = 400
_MOST_EPSILON = 400
"""Not far beyond this, exp(ε) overflows. Such a curve forbids nothing here."""


@dataclass(frozen=True)
class Curve:
    """The trade-off curve of a mechanism that is (ε, δ)-DP for each of these pairs."""

    epsilons: Floats
    deltas: Floats

    def __call__(self, true_positives: float) -> float:
        """The least false positive rate. Leaving out a pair can only lower it, which is safe."""
        return max(float(((true_positives - self.deltas) * np.exp(-self.epsilons)).max()), 0.0)


class TradeOffCurves:
    """The curves around a budget's claim, as the product's accountant states them."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._members: dict[int, tuple[Curve, float]] = {}

    def bound(self, refutes: Callable[[Curve], bool]) -> float:
        """The ε of the most leaky curve that is refuted, or zero if none is."""
        low, high = -1, len(_FACTORS)
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (middle, high) if refutes(self._member(middle)[0]) else (low, middle)
        return self._member(low)[1] if low >= 0 else 0.0

    def _member(self, index: int) -> tuple[Curve, float]:
        if index not in self._members:
            budget, factor = self._budget, float(_FACTORS[index])
            # Up to the claim, the grid is the calibration's: no such curve's ε passes the claim.
            grid = accounting.loss_grid(budget.plan, budget.epsilon, budget.delta) * max(factor, 1)
            losses = (
                loss_distributions.loss_of(
                    *_scaled(r, budget.multipliers[r.name], factor), grid
                ).self_compose(r.uses)
                for r in budget.plan.releases
            )
            total = functools.reduce(PrivacyLossDistribution.compose, losses)
            with np.errstate(over="ignore"):
                epsilon = float(total.get_epsilon_for_delta(budget.delta))
            if epsilon <= _MOST_EPSILON:
                points = np.linspace(0, 1.5 * epsilon, _POINTS)
                curve = Curve(points, np.asarray(total.get_delta_for_epsilon(points)))
            else:
                curve = Curve(np.zeros(1), np.ones(1))
            self._members[index] = curve, epsilon
        return self._members[index]


def _scaled(release: Release, multiplier: float, factor: float) -> tuple[Release, float]:
    """The release with its rate scaled, and its noise, which is scaled once the rate is 1."""
    if release.rate == 1:
        return release, multiplier / factor
    rate = min(release.rate * factor, 1.0)
    noise = multiplier / max(release.rate * factor, 1.0)
    if release.mechanism == "shard_feedback":
        rate = 1 / math.ceil(1 / rate - 1e-9)
    return replace(release, rate=rate), noise
