"""Selection by a method's own score, and Laplace counts, of rows and of images."""

import math
from statistics import NormalDist

import numpy as np
import pytest
import torch
from dp_accounting.pld import privacy_loss_distribution as pld
from own_tables import categories
from scipy import stats
from support import blobs, handle, schema_of

from ppds_bench.core import PrivacyError, Records, gaussian_dp
from ppds_bench.kinds.tables.schema import TableSchema
from ppds_bench.privacy.ledger import Ledger, laplace_epsilon
from ppds_bench.privacy.plan import Release

OWN, IMAGES = Release("own", "adaptive"), schema_of()


def of_rows(rows, person=None, multiplier=0.0, sizes=(3, 2), **more):
    schema = TableSchema.of(categories(*sizes, **more), 10)
    records = Records(np.array(rows, float).reshape(-1, 2), person=person)
    return handle(records, schema, OWN, multiplier)[0].row_queries("own")


def of_images(records, multiplier=0.0):
    return handle(records, IMAGES, OWN, multiplier)[0].record_queries("own")


@pytest.fixture
def exact(monkeypatch):
    """Each question's exact answer, in units of the sensitivity that the handle gave for it."""
    asked = []
    monkeypatch.setattr(
        Ledger, "release", lambda _, r, values, by, **how: asked.append(values / by) or values
    )
    return asked


def test_a_rows_part_is_the_clipped_sum_of_its_cells(exact):
    """The parts are (1, 4, 0) and (4, 4, 4). The middle of the bounds is 2, and so is Δ."""
    first = {(0,): [1, 5, 9], (1, 0): [[0, 3, 0], [0, -9, 0]]}
    rows = [[0, 0], [1, 0], [np.nan, 1]]
    assert of_rows(rows).select([first, {(1,): [7, 7]}], (0, 4), 1, offsets=[0, -1]) == 1
    assert exact[0].tolist() == [(5 - 6) / 2, (12 - 6 - 1) / 2]


def test_a_score_of_images_is_the_sum_of_each_persons_mean_part(exact):
    x = np.array([0.1, 0.3, 7, math.nan], np.float32)[:, None, None, None] * np.ones((1, 8, 8), "f")
    records = Records(x, np.array([0, 1, 1, 0]), np.array([2, 2, 5, 6]))
    of_images(records).select(lambda x, y: torch.stack([x.mean(), -y.float()]), (-1, 1), 1)
    assert exact[0].tolist() == pytest.approx([0.2 + 1 + 0, -0.5 - 1 + 0])


@pytest.mark.parametrize("people", [False, True])
def test_no_unit_of_rows_moves_an_answer_by_more_than_its_sensitivity(exact, people):
    random, moves = np.random.default_rng(0), []
    for _ in range(100):
        person = np.repeat(np.arange(6), random.integers(1, 9, 6) if people else 1)
        rows = random.integers((3, 2), size=(len(person), 2)) // random.integers(1, 4)
        rows = np.where(random.random(rows.shape) < 0.05, np.nan, rows)
        scores = [{(0, 1): random.normal(0, 9, (3, 2)), (1,): random.normal(size=2)}] * 2
        for part in (person != random.integers(6), slice(None)):
            queries = of_rows(rows[part], person[part] if people else None, rows_per_person=3)
            queries.select(scores, (-1, 4), 0.5)
            queries.laplace_counts((1, 0), 0.5)
        moves.append([np.abs(exact[-2] - exact[-4]).max(), np.abs(exact[-1] - exact[-3]).sum()])
    assert np.max(moves, 0) == pytest.approx([1, 1])


@pytest.mark.parametrize("value", [0.0, 2.0, -40.0, 3e38, math.inf, math.nan])
@pytest.mark.parametrize("copies", [1, 300])
def test_no_unit_of_images_moves_an_answer_by_more_than_its_sensitivity(exact, value, copies):
    records = blobs(IMAGES)
    x = np.concatenate([np.full((copies, 1, 8, 8), value, np.float32), records.x])
    person = np.append([0] * copies, np.arange(1, 121)) if copies > 1 else None
    whole = Records(x, np.append(np.arange(copies) % 3, records.y), person)
    for queries in map(of_images, (whole[copies:], whole)):
        queries.select(lambda x, y: torch.stack([x.sum(), 1e9 - y]), (3, 4), 0.5)
        queries.laplace_counts(lambda x, y: x.mean().long() + y, 5, 0.5)
    assert np.abs(exact[2] - exact[0]).max() == pytest.approx(1)
    assert np.abs(exact[3] - exact[1]).sum() <= 1 + 1e-12


def test_a_selection_has_the_exponential_mechanisms_chances():
    """Parts in [0, 1] have Δ = ½, so scores of 0 and 5 at ε₀ = 0.2 give 1 / (1 + 1/e) = 0.7311."""
    tries, mu = 3000, 2 * NormalDist().inv_cdf(1 / (1 + math.exp(-0.1)))
    queries = of_rows([[0, 0]] * 5, None, 1 / (mu * math.sqrt(tries)))
    scores = [{(1,): [-3, 0]}, {(1,): [8, 0]}]
    picks = [queries.select(scores, (0, 1), 1 / tries, offsets=1e30) for _ in range(tries)]
    assert np.mean(picks) == pytest.approx(0.7311, abs=0.025)
    with pytest.raises(PrivacyError, match="cannot pay"):
        queries.select(scores, (0, 1), 1 / tries)


def test_laplace_counts_count_rows_images_and_people():
    rows = [[0, 1], [0, 1], [2, 0], [2, 1], [np.nan, 0]]
    assert of_rows(rows).laplace_counts((1, 0), 1).tolist() == [[0, 0, 1], [2, 0, 1]]
    of_people = of_rows(rows, np.array([0, 1, 1, 1, 1]), rows_per_person=2)
    assert of_people.laplace_counts((0,), 1).tolist() == [0.5 + 0.25, 0, 0.5]
    images = of_images(Records(blobs(IMAGES).x[:6], np.array([0, 1, 2, 2, 2, 1])))
    assert images.laplace_counts(lambda x, y: y - 1, 3, 1).tolist() == [2, 3, 0]


def test_the_noise_is_laplaces_at_the_pure_epsilon_that_the_share_pays_for():
    """Randomised response at ε₀ = 1 errs with a chance of 1 / (1 + e), which is Φ(−1.232 / 2)."""
    rows, images = (
        of_rows([], None, 0.5 / 1.23204, (100, 100)),
        of_images(blobs(IMAGES), 0.5 / 1.23204),
    )
    assert rows.laplace_scale(0.25) == pytest.approx(1, rel=1e-4)
    for noise in (
        rows.laplace_counts((0, 1), 0.25).ravel(),
        images.laplace_counts(lambda x, y: y - 9, 10_000, 0.25).numpy(),
    ):
        assert stats.kstest(noise, stats.laplace.cdf).statistic < 0.03  # The grid makes 0.016.
        assert (noise.std(), np.abs(noise).mean()) == pytest.approx((2**0.5, 1), rel=0.04)


@pytest.mark.parametrize("shares", [[1], [0.1, 0.9], [0.02] * 50])
@pytest.mark.parametrize("mu", [0.27, 2.0])
def test_dp_accounting_prices_laplace_counts_within_the_gaussian_curve(mu, shares):
    total = pld.identity(1e-4)
    for share in set(shares):
        loss = pld.from_laplace_mechanism(1 / laplace_epsilon(mu * share**0.5))
        total = total.compose(loss.self_compose(shares.count(share)))
    epsilons = np.linspace(0, 3 * mu, 30)
    allowed = [gaussian_dp.delta_for_epsilon(mu, epsilon) for epsilon in epsilons]
    ratios = total.get_delta_for_epsilon(epsilons) / np.array(allowed)
    assert 0.55 < ratios.max() <= 1


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda rows, _: rows.select([{}], (1, 1), 1), "bounds must be finite"),
        (lambda rows, _: rows.select([{}], (0, math.inf), 1), "bounds must be finite"),
        (lambda rows, _: rows.select([], (0, 1), 1), "needs candidates"),
        (lambda rows, _: rows.select([{}], (0, 1), 1, offsets=[1, 2]), "one offset for each"),
        (lambda rows, _: rows.select([{}], (0, 1), 1, offsets=math.nan), "offsets must be finite"),
        (lambda rows, _: rows.select([{(0,): [1, 2]}], (0, 1), 1), r"the shape \(3,\)"),
        (lambda rows, _: rows.select([{0: [1, 2, 3]}], (0, 1), 1), "a tuple of indices"),
        (lambda rows, _: rows.laplace_counts((0,) * 16, 1), "at most 16,777,216 cells"),
        (lambda _, images: images.select(lambda x, y: x.sum(), (0, 1), 1), "must be a vector"),
        (lambda _, images: images.laplace_counts(lambda x, y: x.sum(), 3, 1), "one whole index"),
    ],
)
def test_a_malformed_question_is_refused(ask, message):
    with pytest.raises(PrivacyError, match=message):
        ask(of_rows([[0, 0]]), of_images(blobs(IMAGES)))
