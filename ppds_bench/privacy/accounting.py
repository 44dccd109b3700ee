"""The price of a set of releases, and the noise that meets a target ε.

Neighbouring datasets differ by one added or removed unit: a record, or a person.
docs/privacy.md has the arguments. SciPy and dp-accounting take a second to import, and sampling
needs neither, so they are imported where they are used.
"""

import functools
import math
from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from ppds_bench.core import UsageError, gaussian_dp
from ppds_bench.privacy.plan import Budget, Plan

MAX_MULTIPLIER = 1e7
MIN_MULTIPLIER = 0.05
"""Subsampled releases get at least this much noise, as the accountant's grid grows with 1/σ²."""
SECURE_MULTIPLIER = 0.2
"""The least on private data, since the sampler's tails end at 12.2 deviations."""
_LEAST_PRICE = 1e-4
"""The grid follows ε, so it cannot be 0."""
MIN_DELTA_PER_USE = 1e-13
"""Composing loss distributions rounds δ by up to about 1e-17 for each use. δ must dwarf that."""


def calibrate(plan: Plan, epsilon: float, delta: float) -> Budget:
    """The least noise under which the whole plan costs at most (`epsilon`, `delta`)."""
    if math.isinf(epsilon) or not plan.releases:
        return Budget(plan, epsilon, delta, {release.name: 0.0 for release in plan.releases})
    scale = _noise_scale(plan, epsilon, delta)
    return Budget(plan, epsilon, delta, _multipliers(plan, scale))


def budget_for_noise(plan: Plan, multiplier: float, guess: float, delta: float) -> Budget:
    """What the plan costs with this noise on every release. `guess` only sets the first grid."""
    budget = Budget(plan, guess, delta, {release.name: multiplier for release in plan.releases})
    uses = {release.name: release.uses for release in plan.releases}
    _require_delta(plan, delta)
    for _ in range(2):  # Each is an upper bound, and the second has the grid that suits it.
        budget = replace(budget, epsilon=max(spent_epsilon(budget, uses), _LEAST_PRICE))
    return budget


def calibrate_part(plan: Plan, epsilon: float, delta: float, share: float, slack: float) -> Budget:
    """The least noise under which the plan takes this `share` of the μ² of a fit on private data.

    A sampled plan must lie under the Gaussian curve at every ε, within its `slack`. One point
    would not do: it could not be composed with the fit's other parts, or with other fits.
    """
    mu = gaussian_dp.mu_of(epsilon, delta) * math.sqrt(share)
    sampled = any(release.rate < 1 for release in plan.releases)
    require_slack(plan, delta, slack)
    scale = _scale_under_curve(plan, mu, slack) if sampled else 1 / mu
    if scale > MAX_MULTIPLIER:
        raise UsageError(f"The budget eps={epsilon:g} is too small to be met. Raise eps.")
    noise = {
        name: max(value, SECURE_MULTIPLIER) for name, value in _multipliers(plan, scale).items()
    }
    return Budget(plan, epsilon, delta, noise, whole=True)


@functools.cache
def can_share_one_draw(uses: int, rate: float, multiplier: float) -> bool:
    """Whether one draw may stand for the noise of so many sampled uses.

    A unit that j of them read moves that draw by j / (σ √uses) deviations. That must stay as far
    within the sampler's tails as `SECURE_MULTIPLIER` keeps a single use.
    """
    from scipy import special

    most = math.floor(multiplier * math.sqrt(uses) / SECURE_MULTIPLIER)
    return most >= uses or bool(special.bdtrc(most, uses, rate) < 1e-20)


def require_slack(plan: Plan, delta: float, slack: float) -> None:
    if slack < least_delta_slack(plan, delta):
        raise UsageError(
            "The budget cannot be met: the accountant cannot certify so many sampled steps. "
            "Use fewer, or declare the dataset's size with data.count."
        )


def least_delta_slack(plan: Plan, delta: float) -> float:
    """The part of δ to set aside for this plan's sampling, and for the accountant's rounding."""
    uses = sum(release.uses for release in plan.releases if release.rate < 1)
    return max(gaussian_dp.SLACK_SHARE * delta, MIN_DELTA_PER_USE * max(uses, 1000) * bool(uses))


@functools.cache
def _scale_under_curve(plan: Plan, mu: float, slack: float) -> float:
    from ppds_bench.privacy.loss_distributions import composed

    uses = sum(release.uses for release in plan.releases)
    grid, step = 0.05 * mu / math.sqrt(max(uses, 100)), mu / 500
    # Both curves fall, so a check against the next point covers the whole step. At the last
    # point the bound is the slack alone, which covers all beyond.
    points = step * np.arange(math.ceil(mu * (mu / 2 + 9) / step))
    bound = slack + (1 - slack) * np.array(
        [gaussian_dp.delta_for_epsilon(mu, e + step) for e in points]
    )
    bound[-1] = slack

    @functools.cache
    def excess(scale: float) -> float:
        if scale > MAX_MULTIPLIER:
            raise UsageError("The budget is too small to be met. Raise eps.")
        noise = _multipliers(plan, scale)
        total = composed(((r, noise[r.name], r.uses) for r in plan.releases), grid)
        return math.log(np.max(np.asarray(total.get_delta_for_epsilon(points)) / bound))

    spread = sum(r.uses * r.rate**2 for r in plan.releases if r.rate < 1)
    guess = math.log1p(mu**2 / spread) ** -0.5
    return _least(excess, max(guess, SECURE_MULTIPLIER), floor=SECURE_MULTIPLIER, tolerance=1e-3)


def spent_epsilon(budget: Budget, uses: Mapping[str, int]) -> float:
    """The ε, at the budget's δ, of making each release `uses[name]` times."""
    made = [(r, budget.multipliers[r.name], uses[r.name]) for r in budget.plan.releases]
    made = [entry for entry in made if entry[2]]
    if not made:
        return 0.0
    if all(release.rate == 1 for release, _, _ in made):
        sigma = sum(count / multiplier**2 for _, multiplier, count in made) ** -0.5
        return _gaussian_epsilon(sigma, budget.delta)
    from ppds_bench.privacy.loss_distributions import composed

    total = composed(made, loss_grid(budget.plan, budget.epsilon, budget.delta))
    return float(total.get_epsilon_for_delta(budget.delta))


def _log_delta(sigma: float, epsilon: float) -> float:
    """The log of the δ at `epsilon` of a Gaussian release with sensitivity 1 (Balle and Wang)."""
    from scipy.special import log_ndtr

    threshold = epsilon * sigma + 1 / (2 * sigma)
    with_unit, without = log_ndtr(1 / sigma - threshold), epsilon + log_ndtr(-threshold)
    if without >= with_unit:
        return -math.inf
    return float(with_unit + np.log1p(-np.exp(without - with_unit)))


def _root(falling: Callable[[float], float], low: float) -> float:
    """Where a falling function passes zero, searched by powers of ten from `low` and 1."""
    from scipy.optimize import brentq

    high = 1.0
    while falling(low) < 0:
        low, high = low / 10, low
    while falling(high) > 0:
        low, high = high, high * 10
    return float(brentq(falling, low, high, xtol=1e-12))


def _gaussian_epsilon(sigma: float, delta: float) -> float:
    """dp-accounting has this and the next, but importing it would double a table's start-up."""
    if _log_delta(sigma, 0) < np.log(delta):
        return 0.0
    return _root(lambda epsilon: _log_delta(sigma, epsilon) - np.log(delta), 0.0)


def gaussian_mu(epsilon: float, delta: float) -> float:
    """Sensitivity over noise deviation, for the Gaussian mechanism that costs exactly this."""
    if math.isinf(epsilon):
        return math.inf
    return 1 / _root(lambda sigma: _log_delta(sigma, epsilon) - np.log(delta), 0.1)


def _multipliers(plan: Plan, scale: float) -> dict[str, float]:
    """Spread one noise scale over the releases; a plan of plain Gaussians then has μ = 1/scale."""
    total = sum(release.share for release in plan.releases)
    return {
        r.name: scale * math.sqrt((r.uses if r.rate == 1 else 1) * total / r.share)
        for r in plan.releases
    }


@functools.cache
def _noise_scale(plan: Plan, epsilon: float, delta: float) -> float:
    uses = {release.name: release.uses for release in plan.releases}

    @functools.cache
    def excess(scale: float) -> float:
        if scale > MAX_MULTIPLIER:
            raise UsageError(
                f"The budget eps={epsilon:g}, delta={delta:g} cannot be met: it needs a noise "
                f"multiplier above {MAX_MULTIPLIER:g}. Raise eps or delta."
            )
        budget = Budget(plan, epsilon, delta, _multipliers(plan, scale))
        return spent_epsilon(budget, uses) - epsilon

    plain = 1 / gaussian_mu(epsilon, delta)
    sampled = [release for release in plan.releases if release.rate < 1]
    if not sampled:
        return _least(excess, plain, floor=plain, tolerance=1e-7)
    _require_delta(plan, delta)
    # The central limit of subsampled Gaussians, μ² = Σ T q² (exp(1/σ²) − 1), starts the search.
    guess = math.log1p(plain**-2 / sum(r.uses * r.rate**2 for r in sampled)) ** -0.5
    return _least(excess, max(guess, MIN_MULTIPLIER), floor=MIN_MULTIPLIER, tolerance=1e-4)


def _require_delta(plan: Plan, delta: float) -> None:
    least_delta = MIN_DELTA_PER_USE * max(sum(release.uses for release in plan.releases), 1000)
    if delta < least_delta:
        raise UsageError(
            f"The budget cannot be met: the accountant cannot certify delta={delta:g} over so "
            f"many sampled steps. Use a delta of at least {least_delta:g}."
        )


def _least(excess: Callable[[float], float], guess: float, floor: float, tolerance: float) -> float:
    """The least scale without an excess of ε. The result itself has been checked."""
    from scipy import optimize

    low = high = guess
    while excess(high) > 0:
        low, high = high, high * 1.25
    while excess(low) <= 0:
        if low <= floor:
            return low
        low, high = max(low / 1.25, floor), low
    scale = float(optimize.brentq(excess, low, high, rtol=tolerance))
    while excess(scale) > 0:
        scale *= 1 + tolerance
    return scale


def loss_grid(plan: Plan, epsilon: float, delta: float) -> float:
    """The spacing of privacy losses. Any spacing gives an upper bound; this one is tight.

    Rounding adds about grid²/6 to the variance of each use's loss, which this keeps below a
    thousandth of the variance μ² that the budget allows in all.
    """
    uses = sum(release.uses for release in plan.releases)
    return 0.05 * gaussian_mu(epsilon, delta) / math.sqrt(max(uses, 100))
