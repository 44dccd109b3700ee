"""The small chances beside the Gaussian curve, held to numbers that the accountant did not make."""

import math

import numpy as np
import pytest
from dp_accounting.pld import privacy_loss_distribution as pld
from opacus.accountants import PRVAccountant
from own_tables import as_csv
from scipy import stats

from ppds_bench.core import gaussian_dp
from ppds_bench.pipeline.paths import Paths
from ppds_bench.pipeline.run_accounting import RunAccounting
from ppds_bench.privacy import accounting, noised_counts
from ppds_bench.privacy.ledger import selection_epsilon
from ppds_bench.privacy.plan import Budget, Plan, Release

DELTA, SLACK = 1e-5, 1e-8


def sampled_noise(epsilon, rate, steps):
    plan = Plan((Release("step", "gradient", steps, rate),))
    return accounting.calibrate_part(plan, epsilon, DELTA, 1.0, SLACK).multipliers["step"]


def gaussian_delta(mu, epsilon):
    normal = stats.norm.cdf
    return normal(mu / 2 - epsilon / mu) - math.exp(epsilon) * normal(-mu / 2 - epsilon / mu)


@pytest.mark.filterwarnings("ignore:Optimal order")
@pytest.mark.parametrize("delta", [1e-2, 1e-4, 1e-7])
def test_opacus_finds_a_sampled_plan_under_the_curve_at_other_deltas(delta):
    accountant = PRVAccountant()
    accountant.history = [(sampled_noise(1, 0.002, 2000), 0.002, 2000)]
    least_epsilon = accountant.get_epsilon(delta, eps_error=0.005) - 2 * 0.005
    assert gaussian_delta(gaussian_dp.mu_of(1, DELTA), least_epsilon) + SLACK >= delta


def test_fits_that_fill_a_total_stay_within_it_with_their_slacks():
    """Each fit is a sampled plan, and a threshold that reveals everything with its chance."""
    each = gaussian_dp.epsilon_of(gaussian_dp.mu_of(2, DELTA) / 2, DELTA)
    plans = [(0.002, 2000), (0.01, 500)] * 2
    losses = [
        pld.from_gaussian_mechanism(
            sampled_noise(each, rate, steps), sampling_prob=rate, value_discretization_interval=2e-4
        ).self_compose(steps)
        for rate, steps in plans
    ]
    together = losses[0].compose(losses[1]).compose(losses[2]).compose(losses[3])
    assert together.get_delta_for_epsilon(2) + len(plans) * SLACK <= DELTA
    assert together.get_delta_for_epsilon(1) > DELTA


def test_a_lone_name_passes_its_threshold_no_more_often_than_is_charged():
    chance, names = 1e-3, dict.fromkeys(map(str, range(200_000)), 1.0)
    budget = Budget(Plan((Release("names", "sum"),)), 1.0, DELTA, {"names": 5.0})
    mechanism = noised_counts.NoisedCounts(budget, key=0)
    passed = len(mechanism.of_names("names", names, noised_counts.threshold(5.0, chance, 1)))
    assert stats.binomtest(passed, len(names), chance, "greater").pvalue > 0.01
    assert passed > 0.6 * chance * len(names)


@pytest.mark.parametrize(("size", "chance"), [(1000, 1e-8), (10**5, 1e-8), (10**8, 5e-10)])
def test_a_tables_thresholds_follow_its_size(tmp_path, monkeypatch, size, chance):
    """At most two million units vote, and each may be named twice in each column."""
    paths = Paths(train=as_csv(tmp_path / "t.csv", [["x", "y"], ["v", "w"]] * 500, ["a", "b"]))
    config = paths.configure(["method=mst", "eps=1", f"data.count={size}", "data.test_share=0"])
    asked, threshold = [], noised_counts.threshold
    monkeypatch.setattr(noised_counts, "threshold", lambda *a: asked.append(a[1:]) or threshold(*a))
    RunAccounting(config, paths).learner.learn(paths.user_data(config), 0)
    assert asked == [(pytest.approx(chance, rel=1e-9, abs=0), 4)] * 2


def test_the_least_delta_leaves_room_for_both_samplers_tails():
    # NumPy's normal tail is r + x, where x² < -2 log(u), and u is at least 2⁻⁵³.
    farthest_normal = 3.6541528853610088 + math.sqrt(2 * 53 * math.log(2))
    shift = 1 / accounting.SECURE_MULTIPLIER
    gaussian_tail = stats.norm.sf(farthest_normal - shift)
    # Its Gumbel is -log(-log(u)), so a candidate this far behind the best can never win.
    ends = -np.log(-np.log([2.0**-53, 1 - 2.0**-53]))
    largest_move = selection_epsilon(shift)
    selection_tail = max(math.exp(largest_move - (ends[1] - ends[0])), 50_000 * 2.0**-53)
    room = (1 - gaussian_dp.GAUSSIAN_SHARE - 2 * gaussian_dp.SLACK_SHARE) * gaussian_dp.MIN_DELTA
    assert gaussian_tail == pytest.approx(3e-13, rel=0.2, abs=0)
    assert room / 10 < gaussian_tail + selection_tail <= gaussian_dp.TAILS < room
