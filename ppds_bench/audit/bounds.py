"""Lower confidence bounds on ε from the outcomes of a membership game. See docs/audit.md.

Each bound exceeds the true ε with probability at most `beta`. The Gaussian ones hold only for a
mechanism whose trade-off curve is Gaussian. The tests of a given curve wrongly refute it with
probability at most `beta`.
"""

import math
from collections.abc import Callable
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize, special, stats

from ppds_bench.core.arrays import Floats

_NORMAL = NormalDist()
TradeOff = Callable[[float], float]
"""From a true positive rate to the least false positive rate that a claim allows."""


def upper_rate(errors: ArrayLike, runs: int, beta: float) -> Floats:
    """Clopper and Pearson's upper limit on an error rate. It takes half of `beta`."""
    errors = np.asarray(errors)
    limit = special.betaincinv(errors + 1, np.maximum(runs - errors, 1), 1 - beta / 2)
    return np.where(errors < runs, limit, 1.0)


def error_limits(
    false_positives: ArrayLike, false_negatives: ArrayLike, runs: int, beta: float, pooled: bool
) -> tuple[Floats, Floats]:
    """Upper limits on the two error rates, or with `pooled` one on their mean, given twice.

    A convex, symmetric curve that allows two rates also allows their mean for both. The sum of
    two binomials has a lighter tail than one binomial of the same mean (Hoeffding 1956), so a
    single limit with the whole of `beta` covers it. That is sharper where the rates are alike.
    """
    if not pooled:
        return upper_rate(false_positives, runs, beta), upper_rate(false_negatives, runs, beta)
    # Hoeffding's inequality starts one error below the mean, and a limit's level of 3/4 keeps it.
    mean = upper_rate(np.add(false_positives, false_negatives), 2 * runs, min(2 * beta, 0.5))
    return mean, mean


def gaussian_epsilon(mu: float, delta: float) -> float:
    """The ε at `delta` of a Gaussian mechanism whose sensitivity is `mu` noise deviations."""

    def excess(epsilon: float) -> float:
        second = math.exp(epsilon + special.log_ndtr(-epsilon / mu - mu / 2))
        return float(special.ndtr(-epsilon / mu + mu / 2)) - second - delta

    if mu <= 0 or excess(0) <= 0:
        return 0.0
    return float(optimize.brentq(excess, 0, mu * (mu / 2 + 1 - special.ndtri(delta))))


def rates_epsilon(a: Floats, b: Floats, delta: float) -> Floats:
    """The least ε that allows false positive rate `a` together with false negative rate `b`."""
    return np.log(np.maximum(np.maximum((1 - delta - a) / b, (1 - delta - b) / a), 1))


def rates_mu(a: Floats, b: Floats) -> Floats:
    """The least μ that allows those rates."""
    return np.maximum(-special.ndtri(a) - special.ndtri(b), 0)


def rates_refute(a: float, b: float, curve: TradeOff) -> bool:
    """Whether the curve forbids those rates, whichever world is called positive."""
    return a < curve(1 - b) or b < curve(1 - a)


def many_runs(
    false_positives: int,
    false_negatives: int,
    runs: int,
    delta: float,
    beta: float,
    pooled: bool = False,
) -> float:
    """A lower bound on any mechanism's ε, from `runs` runs on each of two neighbours (bound A)."""
    a, b = error_limits(false_positives, false_negatives, runs, beta, pooled)
    return float(rates_epsilon(a, b, delta))


def many_runs_gaussian(
    false_positives: int,
    false_negatives: int,
    runs: int,
    delta: float,
    beta: float,
    pooled: bool = False,
) -> float:
    """A lower bound on a Gaussian mechanism's ε, from many runs (bound B, Nasr et al. 2023)."""
    a, b = error_limits(false_positives, false_negatives, runs, beta, pooled)
    return gaussian_epsilon(float(rates_mu(a, b)), delta)


def one_run(canaries: int, guesses: int, right: int, delta: float, beta: float) -> float:
    """A lower bound on any mechanism's ε, from guesses about the canaries of one run (bound C).

    It is that of Steinke, Nasr and Jagielski (2023). Each canary was included by an independent
    fair coin.
    """

    def rejected(epsilon: float) -> bool:
        chance = special.expit(epsilon)
        just_below = stats.binom.pmf(np.arange(right)[::-1], guesses, chance).cumsum()
        slack = 2 * canaries * delta * (just_below / np.arange(1, right + 1)).max()
        return bool(stats.binom.sf(right - 1, guesses, chance) + slack < beta)

    return _largest(rejected) if right else 0.0


def guesses_refute(canaries: int, guesses: int, right: int, beta: float, curve: TradeOff) -> bool:
    """Whether the guesses refute a trade-off curve (Mahloujifar, Melis and Chaudhuri 2024)."""
    hits, misses = beta * right / canaries, beta * (guesses - right) / canaries
    for i in reversed(range(right)):
        raised = max(misses, curve(hits))
        hits, misses = hits + i / (guesses - i) * (raised - misses), raised
        if hits + misses > guesses / canaries:
            return True
    return False


def one_run_mu(canaries: int, guesses: int, right: int, beta: float) -> float:
    """The largest μ whose Gaussian curve those guesses refute."""

    def rejected(mu: float) -> bool:
        return guesses_refute(
            canaries, guesses, right, beta, lambda y: float(special.ndtr(_NORMAL.inv_cdf(y) - mu))
        )

    return _largest(rejected)


def one_run_gaussian(canaries: int, guesses: int, right: int, delta: float, beta: float) -> float:
    """A lower bound on a Gaussian mechanism's ε, from the canaries of one run (bound D)."""
    return gaussian_epsilon(one_run_mu(canaries, guesses, right, beta), delta)


def _largest(rejected: Callable[[float], bool]) -> float:
    """The largest value that is rejected, found by bisection, or zero if none is."""
    low, high = 0.0, 32.0
    while high - low > 1e-6:
        middle = (low + high) / 2
        low, high = (middle, high) if rejected(middle) else (low, middle)
    return low


def lira(
    statistic: ArrayLike, inside: tuple[Floats, Floats], outside: tuple[Floats, Floats]
) -> Floats:
    """The log likelihood ratio of Carlini et al. (2022). A world is a mean and a deviation."""
    return np.asarray(
        stats.norm.logpdf(statistic, *inside) - stats.norm.logpdf(statistic, *outside)
    )
