"""Gaussian differential privacy. Fits on private data are priced and summed in its μ.

A fit at (ε, δ) is no easier to tell apart than one Gaussian release of sensitivity μ and noise 1,
except with a small chance, its slack. Squares of μ add up, and so do slacks. See docs/privacy.md.
"""

import math
from statistics import NormalDist

GAUSSIAN_SHARE = 0.9
"""Of δ, for the Gaussian curve. Slacks may use the rest."""
SLACK_SHARE = 1e-3
"""Of δ: one slack for a fit's thresholds, and one for its sampling."""
TAILS = 6e-12
"""The chance that the samplers' finite tails show: 3e-13 for Gaussian noise, and 1.1e-16 for each
of up to 50,000 candidates that a fit's selections compare."""
MIN_DELTA = 1e-10
"""The least power of ten whose tenth holds `TAILS` and a fit's slacks."""
MOST_LONE_NAMES = 1e-3
"""The expected number of names that pass a threshold although one unit alone holds them."""


def threshold_chance(delta: float, size: float) -> float:
    """The allowed chance of releasing a category that one of `size` units alone holds."""
    return min(SLACK_SHARE * delta, MOST_LONE_NAMES / max(size, 1))


def delta_for_epsilon(mu: float, epsilon: float) -> float:
    """The δ at `epsilon` of a Gaussian release."""
    from scipy.special import log_ndtr

    first, second = (log_ndtr(sign * mu / 2 - epsilon / mu) for sign in (1, -1))
    return math.exp(first) - math.exp(epsilon + second)


def mu_of(epsilon: float, delta: float) -> float:
    """The μ of Gaussian DP that stands for this ε and δ, leaving room in δ for the slacks."""
    from scipy.optimize import brentq

    # At the upper end the curve is near a half, and at the lower end it is far below δ.
    least, most = delta / 10, math.sqrt(2 * epsilon) + 12
    target = GAUSSIAN_SHARE * delta
    return float(
        brentq(
            lambda mu: delta_for_epsilon(mu, epsilon) - target, least, most, xtol=1e-15, rtol=1e-14
        )
    )


def epsilon_of(mu: float, delta: float) -> float:
    from scipy.optimize import brentq

    target = GAUSSIAN_SHARE * delta
    if not mu or delta_for_epsilon(mu, 0) <= target:
        return 0.0
    most = mu * (mu / 2 - NormalDist().inv_cdf(target)) + 1
    return float(
        brentq(lambda epsilon: delta_for_epsilon(mu, epsilon) - target, 0, most, xtol=1e-13)
    )
