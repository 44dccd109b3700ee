"""The audit of sampled plans: its curves against closed forms, and planted errors in a rate."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from scipy import special

from ppds_bench.audit import bounds, curves, game_results, games, plans, probes, short_fits
from ppds_bench.core.progress import Progress
from ppds_bench.privacy import accounting, loss_distributions
from ppds_bench.privacy.accounting import calibrate
from ppds_bench.privacy.critics import CriticBank
from ppds_bench.privacy.plan import Budget, Plan, Release
from ppds_bench.privacy.stream import SecretStream

DELTA = 1e-5
SINKHORN = Release("r", "batch_feedback", 30_000, 1 / 3000)
SAMPLED = [Release("r", "gradient", 8, 0.1), SINKHORN, Release("r", "shard_feedback", 4000, 0.01)]


def claim(release):
    """The games calibrate their own plans, so this needs no noise."""
    return Budget(Plan((release,)), 1.0, DELTA, {})


def play(release, runs):
    with short_fits.isolated_torch_state():
        referee = games.GameRunner(None, runs, 0.05, 0, 1, Progress())
        return referee.sampling(claim(release), 1 / 8)


def sample_tenfold(monkeypatch):
    draw, start = SecretStream.poisson_indices, CriticBank.__init__

    def fewer_shards(self, ledger, release, *args, **options):
        start(self, ledger, replace(release, rate=1 / round(0.1 / release.rate)), *args, **options)

    monkeypatch.setattr(
        SecretStream, "poisson_indices", lambda self, n, rate: draw(self, n, min(10 * rate, 1))
    )
    monkeypatch.setattr(CriticBank, "__init__", fewer_shards)


def account_for_a_tenth(monkeypatch):
    loss = loss_distributions.loss_of
    monkeypatch.setattr(
        loss_distributions,
        "loss_of",
        lambda r, *rest: loss(replace(r, rate=1 / round(10 / r.rate)), *rest),
    )
    monkeypatch.setattr(accounting, "_noise_scale", accounting._noise_scale.__wrapped__)


@pytest.mark.parametrize(
    ("release", "plant"),
    # The accountant prices gradients as it does batch feedback, which is quicker to play.
    [*((r, sample_tenfold) for r in SAMPLED), *((r, account_for_a_tenth) for r in SAMPLED[1:])],
    ids=lambda value: getattr(value, "mechanism", None),
)
def test_a_tenfold_error_in_a_sampling_rate_is_caught(monkeypatch, release, plant):
    plant(monkeypatch)
    game = play(release, 30 if plant is sample_tenfold else 60)
    assert game["bound"] == "many runs, sampled"
    assert game["epsilon_lower"] > 1


@pytest.mark.parametrize("release", SAMPLED, ids=lambda release: release.mechanism)
def test_a_sound_sampler_is_not_accused(release):
    game = play(replace(release, uses=8), 40)
    assert game["epsilon_lower"] < 1 < game["epsilon_ceiling"]


@pytest.mark.parametrize("mechanism", ["gradient", "batch_feedback", "shard_feedback"])
def test_a_probe_meets_the_target_at_the_planned_rate(mechanism):
    """Without noise a use answers ½ if it read the target, and otherwise −½."""
    budget = Budget(Plan((Release("r", mechanism, 400, 0.25),)), np.inf, DELTA, {"r": 0.0})
    without, within = (probes.single_canary_run(budget, world, 0)[0] + 200 for world in (0, 1))
    assert without == pytest.approx(0, abs=0.6)
    assert within == pytest.approx(100, abs=3 * (400 * 0.25 * 0.75) ** 0.5)


def test_a_shorter_plan_keeps_a_rate_where_it_can():
    def shortened(*fields):
        (release,) = plans.for_sampling(claim(Release("r", *fields))).plan.releases
        return release.uses, release.rate

    assert shortened("gradient", 6400, 0.005) == (64, 0.1)
    assert shortened("gradient", 6400, 0.5) == (64, 0.5)
    assert shortened("shard_feedback", 64_000, 0.001) == (64_000, 0.001)
    assert shortened(SINKHORN.mechanism, SINKHORN.uses, SINKHORN.rate) == (64, 0.1)
    assert shortened("gradient", 40, 0.001) == (40, 0.1)


def gaussian_curve(mu):
    e = np.linspace(0, 6, 601)
    return curves.Curve(
        e, special.ndtr(mu / 2 - e / mu) - np.exp(e) * special.ndtr(-mu / 2 - e / mu)
    )


def test_a_curve_from_pairs_of_epsilon_and_delta():
    assert gaussian_curve(1)(0.5) == pytest.approx(0.1587, abs=5e-5)
    refutes = partial(bounds.guesses_refute, 1000, 100, 90, 0.05)
    assert refutes(gaussian_curve(0.602))
    assert not refutes(gaussian_curve(0.603))


def test_without_sampling_the_family_gives_the_gaussian_bound_to_within_a_step():
    family = curves.TradeOffCurves(calibrate(Plan((Release("r", "sum"),)), 1.0, DELTA))
    found = family.bound(partial(bounds.guesses_refute, 1000, 100, 90, 0.05))
    assert 2.4564 / 1.06 < found < 2.4564 * 1.001


def test_the_best_attack_on_one_sampled_use_comes_up_to_the_claim_and_no_further():
    budget = calibrate(Plan((Release("r", "gradient", 1, 0.1),)), 1.0, DELTA)
    shift, runs = 1 / budget.multipliers["r"], 10**9

    def found(rate, threshold):
        false = special.ndtr(-threshold)
        true = (1 - rate) * false + rate * special.ndtr(shift - threshold)
        errors = round(runs * false), round(runs * (1 - true))
        return game_results.many_runs(budget, errors, runs, 0.05)

    for threshold in (1, 2.5):
        game = found(0.1, threshold)
        assert game["epsilon_lower_any_curve"] < 0.9 < game["epsilon_lower"] <= 1
        assert "sampling rate" in game["assumes"]
    assert found(0.11, 1)["epsilon_lower"] > 1


def test_the_one_run_bound_on_a_sampled_plan_beats_the_general_one():
    budget = calibrate(Plan((Release("r", "gradient", 64, 0.1),)), 1.0, DELTA)
    game = game_results.one_run(budget, 1000, 100, 90, 0.05)
    assert game["epsilon_lower_any_curve"] == pytest.approx(1.6261, abs=1e-4)
    # So many uses are nearly Gaussian, and the Gaussian bound is 2.4564.
    assert game["epsilon_lower"] == pytest.approx(2.4564, rel=0.15)


def test_a_vast_epsilon_falls_back_on_the_general_bound():
    budget = Budget(Plan((Release("r", "gradient", 3, 0.5),)), 1000.0, DELTA, {"r": 0.05})
    game = game_results.many_runs(budget, (50, 400), 1000, 0.05)
    assert game["epsilon_lower"] == pytest.approx(2.1633, abs=1e-4)
    assert game["assumes"] is None
