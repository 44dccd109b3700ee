"""The bounds on ε against published check values, and the pitfalls of using them."""

import math

import numpy as np
import pytest
from scipy import special, stats

from ppds_bench.audit import bounds, shadow

DELTA, BETA = 1e-5, 0.05


def shown(value, digits=4):
    return pytest.approx(value, abs=0.51 * 10**-digits)


def test_lira():
    assert bounds.lira(2, (3, 1), (0, 2)) == shown(0.6931)


def test_the_many_run_bounds():
    a, b = bounds.upper_rate([50, 400], 1000, BETA)
    assert (a, b) == shown((0.065390, 0.431122), 6)
    assert bounds.rates_mu(a, b) == shown(1.6845)
    for errors in ((50, 400), (400, 50)):
        assert bounds.many_runs(*errors, 1000, DELTA, BETA) == shown(2.1633)
        assert bounds.many_runs_gaussian(*errors, 1000, DELTA, BETA) == shown(8.1076)


@pytest.mark.parametrize("errors", [(500, 500), (1000, 0), (0, 1000), (1000, 1000)])
def test_a_useless_attack_proves_nothing(errors):
    assert bounds.many_runs(*errors, 1000, DELTA, BETA) == 0
    assert bounds.many_runs_gaussian(*errors, 1000, DELTA, BETA) == 0


def test_the_ceiling_of_a_faultless_attack():
    ceilings = [bounds.many_runs(0, 0, runs, DELTA, BETA) for runs in (10, 50, 100, 1000, 10_000)]
    assert ceilings == shown([0.8071, 2.5696, 3.2813, 5.6006, 7.9048])


@pytest.mark.parametrize("beta", [0.01, 0.25, 0.5])
@pytest.mark.parametrize("rates", [(0.45, 0.45), (0.05, 0.6), (0.0, 0.9), (0.01, 0.03)])
def test_the_pooled_limit_covers_the_mean_of_two_unequal_rates(rates, beta):
    """By the exact distribution of the number of errors."""
    runs = 40
    chances = np.convolve(*(stats.binom.pmf(np.arange(runs + 1), runs, rate) for rate in rates))
    limits, _ = bounds.error_limits(np.arange(2 * runs + 1), 0, runs, beta, pooled=True)
    assert chances[limits < np.mean(rates)].sum() <= beta


def test_the_pooled_limit_is_sharper_on_even_errors():
    limit = stats.binomtest(894, 2000, alternative="less").proportion_ci(1 - BETA).high
    assert bounds.error_limits(447, 447, 1000, BETA, pooled=True) == shown((limit, limit), 6)
    assert bounds.many_runs_gaussian(447, 447, 1000, DELTA, BETA, pooled=True) > 0.6


def test_the_gaussian_curve():
    assert bounds.gaussian_epsilon(1, DELTA) == shown(4.3772)
    for epsilon, mu in ((0.2, 0.06133), (1, 0.26805), (10, 2.00045)):
        low, high = (bounds.gaussian_epsilon(mu + step, DELTA) for step in (-5e-6, 5e-6))
        assert low < epsilon < high
    assert bounds.gaussian_epsilon(1e-6, DELTA) == 0
    assert 800 < bounds.gaussian_epsilon(40, DELTA) < 1000  # exp(ε) is beyond a float


@pytest.mark.parametrize(
    ("game", "epsilon"),
    [
        ((100, 100, 75, 0), 0.7022),
        ((1000, 100, 75, 1e-4), 0.6730),
        ((1000, 100, 90, DELTA), 1.6261),
        ((1000, 100, 100, DELTA), 3.4654),
        ((1000, 1000, 1000, DELTA), 5.7823),
        ((1000, 100, 50, DELTA), 0),
        ((1000, 100, 0, DELTA), 0),
    ],
)
def test_the_one_run_bound(game, epsilon):
    assert bounds.one_run(*game, BETA) == shown(epsilon)


@pytest.mark.parametrize(
    ("game", "mu", "epsilon"),
    [
        ((1000, 100, 90), 0.6025, 2.4564),
        ((1000, 100, 100), 1.2255, 5.5490),
        ((1000, 1000, 700), 0.3572, 1.3720),
        ((1000, 100, 50), 0, 0),
        ((1000, 100, 0), 0, 0),
    ],
)
def test_the_gaussian_one_run_bound(game, mu, epsilon):
    assert bounds.one_run_mu(*game, BETA) == shown(mu)
    assert bounds.one_run_gaussian(*game, DELTA, BETA) == shown(epsilon)


def test_an_ideal_one_run_attack_on_unit_noise_gets_ninety_of_a_hundred():
    random = np.random.default_rng(0)
    coins = random.random((3001, 1000)) < 0.5
    ranked = np.take_along_axis(coins, (coins + random.standard_normal(coins.shape)).argsort(), 1)
    assert np.median((~ranked[:, :50]).sum(1) + ranked[:, -50:].sum(1)) == 90


def test_the_gaussian_bound_would_wrongly_refute_randomised_response():
    rate = 1 / (1 + math.e)
    assert rate == shown(0.2689)
    assert bounds.rates_mu(rate, rate) == shown(1.232, 3)
    errors = round(rate * 10**6)
    assert bounds.many_runs_gaussian(errors, errors, 10**6, DELTA, BETA) > 5
    assert 0.99 < bounds.many_runs(errors, errors, 10**6, DELTA, BETA) < 1


def test_a_small_epsilon_is_hard_to_see():
    at_one, at_a_fifth = (round(1000 * special.ndtr(-mu / 2)) for mu in (0.26805, 0.06133))
    assert at_one == 447
    assert bounds.many_runs(447, 447, 1000, DELTA, BETA) == shown(0.0863)
    assert bounds.many_runs_gaussian(447, 447, 1000, DELTA, BETA) == shown(0.3711)
    for bound in (bounds.many_runs, bounds.many_runs_gaussian):
        assert bound(at_a_fifth, at_a_fifth, 1000, DELTA, BETA) == 0


def test_a_threshold_picked_on_the_counted_runs_voids_the_confidence():
    random, limits = np.random.default_rng(0), bounds.upper_rate(np.arange(1001), 1000, BETA)
    # With pure noise, the runs' order by score is a random shuffle.
    worlds = random.permuted(np.tile([0, 1], (2000, 1000)), axis=1)
    a, b = limits[1000 - (1 - worlds).cumsum(1)], limits[worlds.cumsum(1)]
    positive = bounds.rates_epsilon(a, b, DELTA) > 0
    assert 0.065 < positive.any(1).mean() < 0.095
    assert positive[:, 1000].mean() < BETA


def found(statistics, held=100):
    outcome = shadow.distinguish(statistics, held, BETA, gaussian=True)
    errors, runs = (
        (outcome.false_positives, outcome.false_negatives),
        statistics.shape[1] - 2 * held,
    )
    return outcome, bounds.many_runs_gaussian(*errors, runs, DELTA, BETA)


def test_choosing_among_many_attacks_keeps_the_confidence():
    random = np.random.default_rng(0)
    lower = [found(random.standard_normal((2, 400, 10)))[1] for _ in range(200)]
    assert np.mean(np.array(lower) > 0) <= BETA


def test_the_counted_runs_play_no_part_in_the_choice():
    statistics = np.random.default_rng(0).standard_normal((2, 600, 3))
    statistics[1, 200:, 2] += 100
    assert found(statistics)[1] == 0
    statistics[1, :200, 2] += 100
    outcome, lower = found(statistics)
    assert outcome.statistic == 2
    assert lower > 15


def test_lira_finds_a_difference_in_spread_alone():
    statistics = np.random.default_rng(0).standard_normal((2, 600, 1))
    statistics[1] *= 10
    outcome, lower = found(statistics)
    assert outcome.calibrated
    assert lower > 5
