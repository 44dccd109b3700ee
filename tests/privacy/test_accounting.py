import itertools
import math

import dp_accounting
import numpy as np
import pytest
from opacus.accountants import PRVAccountant, RDPAccountant
from scipy import stats

from ppds_bench.core import UsageError, gaussian_dp
from ppds_bench.privacy import accounting
from ppds_bench.privacy.accounting import (
    calibrate,
    calibrate_part,
    spent_epsilon,
)
from ppds_bench.privacy.loss_distributions import _symmetrised_loss
from ppds_bench.privacy.plan import Budget, Plan, Release

DELTA = 1e-5


def sigma(release, eps):
    return calibrate(Plan((release,)), eps, DELTA).multipliers[release.name]


def cost(release, multiplier, near):
    budget = Budget(Plan((release,)), near, DELTA, {release.name: multiplier})
    return spent_epsilon(budget, {release.name: release.uses})


@pytest.mark.parametrize(("eps", "expected"), [(10, 0.4999), (1, 3.7306), (0.2, 16.304)])
def test_one_gaussian_release_is_calibrated_exactly(eps, expected):
    found = sigma(Release("a", "sum"), eps)
    assert found == pytest.approx(expected, rel=5e-5)
    tails = stats.norm.cdf([0.5 / found - eps * found, -0.5 / found - eps * found])
    assert tails[0] - math.exp(eps) * tails[1] == pytest.approx(DELTA, rel=1e-4)


def test_gaussian_releases_split_mu_squared_by_their_shares():
    plan = Plan((Release("a", "sum", uses=4, share=1), Release("b", "sum", share=3)))
    noise = calibrate(plan, 1, DELTA).multipliers
    assert 4 / noise["a"] ** 2 == pytest.approx(0.25 * 0.26805**2, rel=1e-4)
    assert 1 / noise["b"] ** 2 == pytest.approx(0.75 * 0.26805**2, rel=1e-4)


@pytest.mark.parametrize(
    ("uses", "eps", "expected", "digits"),
    [(32 * 20_000, 10, 0.815, 3), (16 * 4_000, 1, 1.35, 2), (32 * 500, 0.2, 2.47, 2)],
)
def test_secret_critics_get_the_symmetrised_noise(uses, eps, expected, digits):
    release = Release("a", "shard_feedback", uses, 1 / 1000)
    assert round(sigma(release, eps), digits) == expected


def test_secret_critics_cost_more_than_a_poisson_batch():
    multiplier = 1.07 / math.sqrt(32)
    assert cost(Release("a", "gradient", 20_000, 1e-3), multiplier, 340) == pytest.approx(
        330, abs=1
    )
    shards = Release("a", "shard_feedback", 20_000, 1e-3)
    assert cost(shards, multiplier, 340) == pytest.approx(347, abs=1)


def test_the_symmetrised_loss_bounds_every_pair_of_critic_answers():
    """Integrate the hockey-stick divergence for answers anywhere in a range of one sensitivity."""
    rate, deviation, x = 0.2, 0.8, np.linspace(-9, 10, 20_001)
    loss = _symmetrised_loss(deviation, rate, 1e-3)
    for eps in (0, 0.1, 0.5, 2):
        deltas = []
        for others, before, after in itertools.product((0, 0.5, 1), repeat=3):
            rest = (1 - rate) * stats.norm.pdf(x, others, deviation)
            p, q = (rest + rate * stats.norm.pdf(x, at, deviation) for at in (before, after))
            deltas.append(np.trapezoid(np.maximum(p - math.exp(eps) * q, 0), x))
        assert loss.get_delta_for_epsilon(eps) == pytest.approx(max(deltas), rel=1e-4)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("rate", "steps", "eps", "expected"), [(64 / 6000, 4230, 10, 0.690), (32 / 6000, 7520, 1, 1.88)]
)
def test_poisson_calibration_agrees_with_opacus(rate, steps, eps, expected):
    found = sigma(Release("a", "gradient", steps, rate), eps)
    assert found == pytest.approx(expected, rel=3e-3)
    numerical, renyi = PRVAccountant(), RDPAccountant()
    numerical.history = renyi.history = [(found, rate, steps)]
    assert numerical.get_epsilon(DELTA) == pytest.approx(eps, abs=0.02)
    assert renyi.get_epsilon(DELTA) > eps


@pytest.mark.parametrize(
    "release",
    [
        Release("a", "sum"),
        Release("a", "gradient", 900, 0.05),
        Release("a", "shard_feedback", 900, 0.05),
    ],
    ids=lambda release: release.mechanism,
)
def test_noise_is_finite_and_falls_as_epsilon_grows(release):
    budgets = [calibrate(Plan((release,)), eps, DELTA) for eps in (0.01, 1, 1000)]
    noise = [budget.multipliers["a"] for budget in budgets]
    assert math.inf > noise[0] > noise[1] > noise[2] > 0
    for budget in budgets:
        assert 0.99 * budget.epsilon < spent_epsilon(budget, {"a": release.uses}) <= budget.epsilon


def test_a_mixed_plan_composes_its_releases():
    plan = Plan((Release("count", "sum", share=0.05), Release("step", "gradient", 500, 0.02)))
    budget = calibrate(plan, 2, DELTA)
    assert 1.99 < spent_epsilon(budget, {"count": 1, "step": 500}) <= 2
    assert 0 < spent_epsilon(budget, {"count": 0, "step": 500}) < 1.9
    assert spent_epsilon(budget, {"count": 0, "step": 0}) == 0


def test_no_privacy_means_no_noise():
    budget = calibrate(Plan((Release("a", "gradient", 10, 0.1),)), math.inf, DELTA)
    assert (budget.multipliers, budget.guarantee) == ({"a": 0}, "non_private")


@pytest.mark.parametrize(
    ("release", "eps", "delta"),
    [(Release("a", "sum"), 1e-9, 1e-12), (Release("a", "gradient", 10, 0.1), 1, 1e-30)],
)
def test_an_impossible_budget_is_refused(release, eps, delta):
    with pytest.raises(UsageError, match="cannot be met"):
        calibrate(Plan((release,)), eps, delta)


@pytest.mark.parametrize(("epsilon", "mu"), [(1, 0.2664), (2, 0.4987), (10, 1.9927)])
def test_a_fits_cost_in_mu(epsilon, mu):
    ours = gaussian_dp.mu_of(epsilon, 1e-5)
    assert ours == pytest.approx(mu, abs=1e-4)
    assert ours == pytest.approx(1 / dp_accounting.get_sigma_gaussian(epsilon, 0.9e-5), rel=1e-8)
    assert gaussian_dp.epsilon_of(ours, 1e-5) == pytest.approx(epsilon)


@pytest.mark.parametrize(("epsilon", "share", "noise"), [(1, 1, 1.860), (10, 0.84, 0.639)])
def test_a_sampled_plan_lies_under_the_whole_gaussian_curve(epsilon, share, noise):
    plan = Plan((Release("a", "gradient", 2000, 0.01),))
    budget = calibrate_part(plan, epsilon, 1e-5, share, 1e-8)
    assert budget.multipliers["a"] == pytest.approx(noise, abs=0.003)


@pytest.mark.parametrize("delta", [1e-10, 1e-5, 0.3])
@pytest.mark.parametrize("eps", [1e-4, 0.2, 1, 10, 10_000])
def test_a_gaussian_release_is_priced_as_dp_accounting_does(eps, delta):
    sigma = dp_accounting.get_sigma_gaussian(eps, delta)
    assert accounting.gaussian_mu(eps, delta) == 1 / sigma
    theirs = dp_accounting.get_epsilon_gaussian(2 * sigma, delta)
    assert accounting._gaussian_epsilon(2 * sigma, delta) == theirs
