"""Lower confidence bounds on ε from the outcomes of a membership game. See docs/audit.md.

Each bound exceeds the true ε with probability at most `beta`. The Gaussian ones hold only for a
mechanism whose trade-off curve is claimed to be Gaussian.
"""

import math
from collections.abc import Callable
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize, special, stats

from ppds_bench.core.arrays import Floats

_NORMAL = NormalDist()


def upper_rate(errors: ArrayLike, runs: int, beta: float) -> Floats:
    """Clopper and Pearson's upper limit on an error rate. It takes half of `beta`."""
    errors = np.asarray(errors)
    limit = special.betaincinv(errors + 1, np.maximum(runs - errors, 1), 1 - beta / 2)
    return np.where(errors < runs, limit, 1.0)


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


def many_runs(
    false_positives: int, false_negatives: int, runs: int, delta: float, beta: float
) -> float:
    """Bound A, for any mechanism, from `runs` independent runs on each of two neighbours."""
    a, b = upper_rate([false_positives, false_negatives], runs, beta)
    return float(rates_epsilon(a, b, delta))


def many_runs_gaussian(
    false_positives: int, false_negatives: int, runs: int, delta: float, beta: float
) -> float:
    """Bound B (Nasr et al. 2023), from the same counts."""
    a, b = upper_rate([false_positives, false_negatives], runs, beta)
    return gaussian_epsilon(float(rates_mu(a, b)), delta)


def one_run(canaries: int, guesses: int, right: int, delta: float, beta: float) -> float:
    """Bound C (Steinke, Nasr and Jagielski 2023), for any mechanism. Each canary was included
    by its own fair coin."""

    def rejected(epsilon: float) -> bool:
        chance = special.expit(epsilon)
        just_below = stats.binom.pmf(np.arange(right)[::-1], guesses, chance).cumsum()
        slack = 2 * canaries * delta * (just_below / np.arange(1, right + 1)).max()
        return bool(stats.binom.sf(right - 1, guesses, chance) + slack < beta)

    return _largest(rejected) if right else 0.0


def one_run_mu(canaries: int, guesses: int, right: int, beta: float) -> float:
    """The largest μ that the recursion of Mahloujifar, Melis and Chaudhuri (2024) rejects."""

    def rejected(mu: float) -> bool:
        hits, misses = beta * right / canaries, beta * (guesses - right) / canaries
        for i in reversed(range(right)):
            raised = max(misses, float(special.ndtr(_NORMAL.inv_cdf(hits) - mu)))
            hits, misses = hits + i / (guesses - i) * (raised - misses), raised
            if hits + misses > guesses / canaries:
                return True
        return False

    return _largest(rejected)


def one_run_gaussian(canaries: int, guesses: int, right: int, delta: float, beta: float) -> float:
    """Bound D, from the same game as C."""
    return gaussian_epsilon(one_run_mu(canaries, guesses, right, beta), delta)


def _largest(rejected: Callable[[float], bool]) -> float:
    """By bisection. The result has itself been rejected, or is zero."""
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
