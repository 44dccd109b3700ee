"""The attacks and their statistics, against closed forms, plain loops and other libraries."""

import itertools
import math

import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import cdist, pdist
from sklearn.neighbors import KernelDensity, KNeighborsRegressor
from support import blobs, schema_of

from ppds_bench.core import Records
from ppds_bench.evaluation.membership.game import Game, default_members, flat
from ppds_bench.evaluation.membership.guesses import AttackScores, proportion, tpr_cap
from ppds_bench.kinds.images.attacks import exposure, membership
from ppds_bench.kinds.images.attacks.discriminator import log_odds
from ppds_bench.kinds.images.attacks.membership import Attacker


def outcome(members, others, seed=0):
    return AttackScores(np.concatenate([members, others]).astype(float), len(members), seed)


def points(*values):
    """Images of one pixel."""
    return Records(np.float32(values).reshape(-1, 1, 1, 1), np.zeros(len(values), int))


@pytest.fixture(scope="module")
def attacker():
    """Fewer members than non-members. The released set is fresh data and some noisy members."""
    schema = schema_of((2, 6, 6))
    game = Game.random_split(blobs(schema, count=330), 60, seed=0)
    released = blobs(schema, seed=1, count=120)
    released.x[:30] = 0.9 * game.members.x[:30] + 0.1 * released.x[:30]
    return Attacker(game, released)


def test_the_parts_are_disjoint_and_follow_the_seed():
    pool = points(*range(1000))
    games = [Game.random_split(pool, 100, seed) for seed in (0, 0, 1)]
    parts = [[g.members, g.non_members, g.reference, g.unrelated] for g in games]
    first, again, other = (np.concatenate([p.x.ravel() for p in game]) for game in parts)
    assert [len(part) for part in parts[0]] == [100, 300, 300, 300]
    assert sorted(first) == list(range(1000))
    assert (first == again).all() and (first != other).mean() > 0.9


@pytest.mark.parametrize("pool", [50_000, 60_000])
def test_the_default_leaves_enough_non_members_for_the_lowest_rate(pool):
    game = Game.random_split(points(*range(pool)), default_members(pool, 10), 0)
    assert len(game.members) == len(game.non_members) == 10_000


def test_check_values_of_reporting():
    assert proportion(0, 1000).interval == pytest.approx((0, 0.00368), abs=5e-6)
    assert proportion(50, 1000).interval[1] == pytest.approx(0.065390, abs=5e-7)
    assert tpr_cap(0.001, 1, 1e-5) == pytest.approx(0.002728, abs=5e-7)
    assert tpr_cap(0.001, 10_000, 1e-5) == 1
    interleaved = outcome(np.arange(1000), np.arange(1000) + 0.5).auroc()
    assert np.ptp(interleaved.interval) / 2 / 1.96 == pytest.approx(0.0129, abs=5e-5)


def test_statistics_of_shifted_gaussians_match_their_closed_forms():
    random, normal = np.random.default_rng(0), stats.norm
    found = outcome(random.normal(2, 1, 20_000), random.normal(0, 1, 60_000))
    assert found.auroc().value == pytest.approx(normal.cdf(math.sqrt(2)), abs=0.004)
    assert found.accuracy().value == pytest.approx(normal.cdf(1), abs=0.006)
    assert found.advantage().value == pytest.approx(2 * normal.cdf(1) - 1, abs=0.012)
    for fpr in (0.001, 0.01):
        assert found.tpr(fpr).value == pytest.approx(normal.cdf(2 + normal.ppf(fpr)), abs=0.02)
    precision = normal(2).expect(
        lambda t: normal.sf(t - 2) / (normal.sf(t - 2) + normal.sf(t)), ub=12
    )
    assert found.auprc().value == pytest.approx(precision, abs=0.005)


def test_the_threshold_admits_no_more_false_positives_than_the_rate():
    found = outcome([199.5, 198.5, 197.5, 196.5, 0.5], np.arange(200))
    assert found.tpr(0.01).value == 3 / 5
    assert found.tpr(0.01).interval == pytest.approx(stats.beta.ppf([0.025, 0.975], [3, 4], [3, 2]))
    assert found.false_positives(0.001) == 0
    fpr, tpr = found.roc()
    assert tpr[fpr <= 0.01].max() == 3 / 5


def test_tied_scores_neither_expose_nor_hide_anyone():
    blind = outcome(np.zeros(5000), np.zeros(5000))
    assert (blind.auroc().value, blind.auprc().value) == (0.5, pytest.approx(0.5))
    assert blind.tpr(0.01).value == pytest.approx(0.01, abs=0.005)
    assert blind.accuracy().value == pytest.approx(0.5, abs=0.02)
    low, high = blind.set_accuracy().interval
    assert low < 0.5 < high
    # Every member ties with 2% of the non-members, so 1% FPR reaches half of them.
    shared = outcome(np.ones(5000), np.arange(5000) < 100)
    assert shared.tpr(0.01).value == pytest.approx(0.5, abs=0.12)


def test_the_auroc_interval_covers_the_truth_when_half_the_members_are_exposed():
    random, covered = np.random.default_rng(0), 0
    for _ in range(200):
        members = random.random(60) + random.integers(2, size=60)
        low, high = outcome(members, random.random(300)).auroc().interval
        covered += low <= 0.75 <= high
    assert 182 <= covered <= 198
    assert 0.6 < outcome(np.ones(10), np.zeros(10)).auroc().interval[0] < 0.8


def test_sets_add_up_weak_evidence():
    """A set's lead is about normal, with mean k × advantage and variance k / 2."""
    random = np.random.default_rng(0)
    found = outcome(random.normal(0.15, 1, 100_000), random.normal(0, 1, 100_000))
    advantage = 2 * stats.norm.cdf(0.075) - 1
    expected = stats.norm.cdf(100 * advantage / math.sqrt(50))
    assert found.set_size == 100
    assert found.set_accuracy().value == pytest.approx(expected, abs=0.04)


def test_gan_leaks_is_the_least_squared_distance(attacker):
    game = attacker.game
    ours = cdist(game.candidates, flat(attacker.released), "sqeuclidean").min(axis=1)
    blend = KNeighborsRegressor(5).fit(flat(game.reference), flat(game.reference))
    theirs = np.square(game.candidates - blend.predict(game.candidates)).sum(axis=1)
    assert attacker.gan_leaks == pytest.approx(-ours, abs=1e-6)
    assert attacker.gan_leaks_calibrated == pytest.approx(theirs - ours, abs=1e-6)


def on_principal_axes(attacker):
    reference = flat(attacker.game.reference).astype(float)
    axes = np.linalg.svd(reference - reference.mean(axis=0))[2][:40].T
    return attacker.game.candidates @ axes, flat(attacker.released) @ axes, reference @ axes


def test_monte_carlo_counts_within_the_median_distance(attacker, monkeypatch):
    monkeypatch.setattr(membership, "_BLOCK", 1000)
    candidates, released, _ = on_principal_axes(attacker)
    distances = cdist(candidates, released)
    radius = np.median(distances.min(axis=1)[:120])
    assert attacker.monte_carlo == pytest.approx((distances < radius).mean(axis=1))


def test_monte_carlo_sees_copies_when_its_radius_is_zero():
    game = Game(points(0.1, 0.2, 0.3), points(0.3, 0.6, 0.7), points(0, 0.5, 1), points(0), 0)
    assert list(Attacker(game, game.members).monte_carlo > 0) == [1, 1, 1, 1, 0, 0]


def test_domias_is_the_ratio_of_two_kernel_estimates(attacker, monkeypatch):
    monkeypatch.setattr(membership, "_BLOCK", 1000)
    candidates, released, reference = on_principal_axes(attacker)
    real = stats.gaussian_kde(reference.T)
    scale = np.sqrt(real.covariance.diagonal())
    synthetic = (
        KernelDensity(leaf_size=1000).fit(released / scale).score_samples(candidates / scale)
    )
    expected = synthetic - np.log(scale).sum() - real.logpdf(candidates.T)
    assert attacker.domias == pytest.approx(expected, abs=0.01)


def test_logan_learns_the_likelihood_ratio():
    """Between N(1, 1) and N(0, 1), the log odds are x − 1/2."""
    released, reference = np.random.default_rng(0).standard_normal((2, 500, 1), np.float32)
    queries = np.float32([[-0.5], [0.5], [1.5]])
    assert log_odds(released + 1, reference, queries, 0) == pytest.approx([-1, 0, 1], abs=0.35)


def test_reconstruction_matches_a_nearest_neighbour_regressor(attacker):
    images, released = attacker.game.balanced.reshape(-1, 2, 6, 6), attacker.released.x
    upper, lower = (
        lambda x, rows=rows: x[:, :, rows].reshape(len(x), -1) for rows in np.s_[:3, 3:]
    )
    model = KNeighborsRegressor(5, weights="distance").fit(upper(released), lower(released))
    errors = np.sqrt(np.square(model.predict(upper(images)) - lower(images)).mean(axis=1))
    expected = errors[:60].mean(), errors[60:].mean()
    assert exposure.reconstruction_error(attacker) == pytest.approx(expected, rel=1e-4)


def test_distance_metrics_on_a_line():
    members, others = points(0.0, 0.1, 0.2, 0.5), points(0.6, 0.7, 0.8, 1.0)
    game = Game(members, others, points(0.1, 0.13, 0.9), points(0), 0)
    attacker = Attacker(game, points(0.0, 0.101, 0.22, 0.66, 0.45))
    medians, closer = exposure.closest_record(attacker)
    assert medians == pytest.approx((0.02, 0.38)) and closer == pytest.approx(4 / 5)
    assert exposure.collisions(attacker) == (2 / 4, 0)
    assert exposure.disclosure_radius(game) == pytest.approx(0.03)
    assert exposure.disclosed(attacker, 0.045) == (3 / 4, 1 / 4)
    assert exposure.identifiable(attacker, exposure.spacing_within_sides(game)) == (1, 2 / 4)


def test_class_share_error_is_total_variation():
    guess, truth = (Records(np.zeros((4, 1)), np.array(y)) for y in ([0, 0, 1, 1], [0, 0, 0, 2]))
    assert exposure.class_share_error(guess, truth, 4) == (0.25 + 0.5 + 0.25) / 2


def test_dispersion_is_within_half_of_the_best_choice():
    assert exposure.dispersion(np.arange(9.0)[:, None], 5) == 2
    assert exposure.dispersion(np.ones((30, 3))) == 0
    cloud = np.random.default_rng(0).random((12, 3))
    best = max(pdist(chosen).min() for chosen in itertools.combinations(cloud, 4))
    assert best / 2 <= exposure.dispersion(cloud, 4) <= best


def test_exposure_falls_steadily_as_noise_covers_the_copies(attacker):
    game, trend = attacker.game, []
    noise = np.random.default_rng(0).standard_normal(game.members.x.shape, np.float32)
    for deviation in (0, 0.1, 0.2, 0.5):
        copier = Attacker(game, Records(game.members.x + deviation * noise, game.members.y))
        trend.append(
            [
                exposure.closest_record(copier)[0].members,
                exposure.reconstruction_error(copier).members,
            ]
        )
    assert trend[0] == pytest.approx([0, 0], abs=1e-6)
    assert (np.diff(trend, axis=0) > 0).all()


def test_the_stored_curve_lies_on_the_whole_one():
    scores = np.random.default_rng(0).normal(np.arange(3000) < 1000)
    guesses = AttackScores(scores, 1000, 0)
    curve, others = guesses.curve(), np.sort(scores[1000:])[::-1]
    assert (curve["fpr"][0], curve["fpr"][-1], curve["tpr"][-1]) == (1 / 2000, 1, 1)
    for fpr, tpr in list(zip(curve["fpr"], curve["tpr"], strict=True))[:-1]:
        assert tpr == pytest.approx((scores[:1000] > others[round(2000 * fpr)]).mean())
