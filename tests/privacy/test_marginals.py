"""Marginals, selections and votes: their sensitivity, their noise and their charge."""

import math
from statistics import NormalDist

import numpy as np
import pytest
import torch
from own_tables import categories
from support import handle

from ppds_bench.core import PrivacyError, Records
from ppds_bench.kinds.tables.schema import TableSchema
from ppds_bench.privacy.ledger import Ledger, selection_epsilon
from ppds_bench.privacy.plan import Release

PHI = NormalDist()


def marginals(rows, sizes, multiplier=0.0, person=None, **more):
    records = Records(np.array(rows, float).reshape(-1, len(sizes)), person=person)
    schema = TableSchema.of(categories(*sizes, **more), 10)
    return handle(records, schema, Release("m", "adaptive"), multiplier)[0].marginals("m")


def test_a_marginal_counts_rows_and_skips_cells_without_a_code():
    own = marginals([[0, 2], [0, 2], [1, 0], [1, np.nan]], (2, 3))
    assert own.measure((0, 1), 0.25).tolist() == [[0, 0, 2], [1, 0, 0]]
    assert own.measure((0,), 0.25).tolist() == [2, 2]
    own.merge(1, np.array([0, 1, 0]))
    assert own.measure((1,), 0.25).tolist() == [3, 0]


def test_a_person_weighs_at_most_one():
    own = marginals(
        [0, 1, 1, 2, 2, 2, 2, 2], (3,), 0, np.repeat([0, 1, 2], [1, 2, 5]), rows_per_person=2
    )
    assert own.measure((0,), 1).tolist() == pytest.approx([0.5, 1, 1])


def test_a_persons_rows_in_different_cells_cost_only_their_l2_norm():
    """At a bound of 2, four rows in four cells count whole, and counts of (3, 4) are cut to 2/5."""
    rows, person = [0, 1, 2, 3] + [4] * 3 + [5] * 4, np.repeat([0, 1], [4, 7])
    own = marginals(rows, (6,), 0, person, rows_per_person=2)
    assert (2 * own.measure((0,), 1)).tolist() == pytest.approx([1, 1, 1, 1, 1.2, 1.6])


def test_another_bound_changes_the_counts_the_total_and_the_noise():
    rows, person = [0, 1, 1, 2, 2, 2, 2, 2], np.repeat([0, 1, 2], [1, 2, 5])
    own = marginals(rows, (3,), 0, person, rows_per_person=2)
    assert own.people_by_rows(np.array([2, 4, 8]), 0.1).tolist() == [1, 0, 1]
    for bound, counts in ((1, [1, 1, 1]), (4, [1, 2, 4])):
        own.clip_people(bound)
        assert (2 * own.measure((0,), 0.1)).tolist() == pytest.approx(counts)
        assert 2 * own.total(0.1) == pytest.approx(sum(counts))
    for bound in (0.5, math.inf, math.nan):
        with pytest.raises(PrivacyError, match="at least one row"):
            own.clip_people(bound)
    own = marginals([], (100, 100), 3.0, np.zeros(0, int), rows_per_person=2)
    own.clip_people(8)
    assert own.measure((0, 1), 1).std() == pytest.approx(own.deviation(1), rel=0.03)
    assert own.deviation(1) == 12


@pytest.mark.parametrize("bound", [1, 3, 7])
def test_no_person_moves_an_answer_by_more_than_its_sensitivity(monkeypatch, bound):
    asked, random = [], np.random.default_rng(0)
    monkeypatch.setattr(
        Ledger, "release", lambda _, r, exact, by, **how: asked.append(exact / by) or exact
    )
    moves = []
    for _ in range(200):
        person = np.repeat(np.arange(6), random.integers(1, 14, 6))
        rows = random.integers(3, size=(len(person), 2)) // random.integers(1, 3)
        rows = np.where(random.random(rows.shape) < 0.05, np.nan, rows)
        estimate, kept = random.random((3, 3)), person != random.integers(6)
        for part in (kept, slice(None)):
            own = marginals(rows[part], (3, 3), 0, person[part], rows_per_person=3)
            own.select([(0, 1)], [estimate], 0.1)  # What this counts must not be used again.
            own.clip_people(bound)
            own.people_by_rows(np.array([2, 4, 8]), 0.1)
            own.total(0.1)
            own.select([(0, 1)], [estimate], 0.3, np.array([2.5]))
            own.select_dependent([(0, 1)], 0.3)
            own.measure((0, 1), 0.3)
        moves.append([np.linalg.norm(asked[k] - asked[k - 6]) for k in range(-5, 0)])
    people, total, selection, dependence, measurement = np.max(moves, 0)
    assert (people, total, selection, measurement) == pytest.approx((1, 1, 1, 1), abs=1e-9)
    assert 0 < dependence <= 1


def test_the_noise_follows_the_share_and_the_shares_stop_at_one():
    own = marginals([], (100, 100), 3.0)
    assert own.measure((0, 1), 0.25).std() == pytest.approx(6, rel=0.03)
    own.select([(0,)], [np.zeros(100)], 0.7)
    for share in (0.06, 0, -0.5, math.nan):
        with pytest.raises(PrivacyError, match="cannot pay"):
            own.measure((0,), share)


@pytest.mark.parametrize(("epsilon", "mu"), [(0.1, 0.062663), (1, 0.623893), (4, 2.357961)])
def test_a_selections_cost_has_its_known_value(epsilon, mu):
    assert selection_epsilon(mu) == pytest.approx(epsilon, rel=1e-5)


def test_a_selection_has_the_exponential_mechanisms_chances():
    """Scores 0 and 10 at ε₀ = 0.2 give 0.7311. The weight of 3 is the sensitivity too."""
    tries, mu = 4000, 2 * PHI.inv_cdf(1 / (1 + math.exp(-0.1)))
    own = marginals([0] * 10, (1,), 1 / (mu * math.sqrt(tries)))
    estimates = [np.array([10.0]), np.array([0.0])]
    picks = [own.select([(0,), (0,)], estimates, 1 / tries, np.full(2, 3)) for _ in range(tries)]
    assert np.mean(picks) == pytest.approx(0.7311, abs=0.025)


def test_no_test_of_a_selection_beats_the_gaussian_curve_and_one_meets_it():
    random, mu, reached = np.random.default_rng(0), 0.8, 0
    for count in random.integers(2, 6, 2000):
        scores, moves = random.normal(0, 2, count), random.choice([-1, 1, 0.3], count)
        p, q = (
            torch.tensor(selection_epsilon(mu) * s / 2).softmax(0) for s in (scores, scores + moves)
        )
        order = (q / p).argsort(descending=True)
        for a, b in zip(p[order].cumsum(0)[:-1], q[order].cumsum(0)[:-1], strict=True):
            reached = max(reached, PHI.inv_cdf(float(b)) - PHI.inv_cdf(float(a)))
    assert 0.999 * mu < reached <= mu + 1e-9


def test_no_row_moves_a_score_by_more_than_its_sensitivity(monkeypatch):
    asked, random = [], np.random.default_rng(0)
    monkeypatch.setattr(
        Ledger, "release", lambda _, r, exact, by, **how: asked.append(exact / by) or exact
    )
    for count in random.integers(0, 30, 300):
        rows, estimate = (
            random.integers(3, size=(count + 1, 2)) // random.integers(1, 4),
            random.random((3, 3)),
        )
        rows[-1] = random.integers(3, size=2)
        for own in (marginals(rows[:-1], (3, 3)), marginals(rows, (3, 3))):
            own.select([(0, 1)], [estimate], 0.5, np.array([2.5]))
            own.select_dependent([(0, 1)], 0.5)
    moves = np.abs(np.diff(np.concatenate(asked).reshape(-1, 2, 2), axis=1)).max((0, 1))
    assert ((moves > 0.8) & (moves <= 1 + 1e-9)).all()


class Counter:
    """A teacher whose one step marks whether its shard has a row of code 1."""

    def initial(self):
        return {"seen": torch.zeros(1)}

    def gradients(self, weights, x, y, *public):
        return {"seen": -x.max().float()[None]}


def test_a_unit_moves_the_clipped_votes_by_twice_the_norm_and_each_row_is_a_use():
    def votes(rows, multiplier):
        release = Release("v", "shard_vote", 3000, shards=5)
        records, schema = Records(np.array(rows, float)), TableSchema.of(categories(2), 9)
        data, ledger = handle(records, schema, release, multiplier)
        bank = data.critics("v", Counter(), group_size=5, adam={"lr": 1.0})
        bank.train_next(50, torch.zeros(1))
        sums = bank.noised_vote(
            torch.zeros(3000, 1), lambda w, x: 99 * (w["seen"] - 0.5) + x, clip=3
        )
        assert ledger.uses == {"v": 3000}
        return sums

    exact = [votes(rows, 0).unique().item() for rows in ([[0]], [[0], [1]])]
    assert exact == pytest.approx([-15, -9], abs=1e-3)
    assert votes([[0]], 2).std() == pytest.approx(12, rel=0.05)
