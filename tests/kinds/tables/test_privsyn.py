"""PrivSyn's steps, against worked values."""

import numpy as np
import pytest

from ppds_bench.kinds.tables.methods import gradual_update
from ppds_bench.kinds.tables.methods.consistency import Noised, agree, consistent, without_negatives
from ppds_bench.kinds.tables.methods.privsyn import chosen_pairs, merged_cliques

PAIRS = [(0, 1), (0, 2), (1, 2), (2, 3)]


def test_a_pair_is_chosen_while_its_score_passes_the_noise_that_it_adds():
    """With 4 cells each and a deviation of 10, the pairs add 31.9, 58.4, 75.6 and 89.5."""

    def chosen(scores, least_gain=0):
        return chosen_pairs(PAIRS[:3], np.array(scores), [2] * 3, 10.0, least_gain)

    assert chosen([500.0, 400, 76]) == PAIRS[:3]
    assert chosen([500.0, 400, 75]) == chosen([500.0, 400, 76], 1) == PAIRS[:2]


def test_a_column_that_is_left_out_gets_its_best_chosen_partner():
    scores = np.array([500.0, 10, 20, 30])
    assert chosen_pairs(PAIRS, scores, [2] * 4, 10.0, 0) == [(0, 1), (1, 2)]


def test_a_clique_is_merged_only_if_it_has_few_cells():
    assert merged_cliques(PAIRS, [2, 3, 4, 5], 25) == [(0, 1, 2), (2, 3)]
    assert merged_cliques(PAIRS, [2, 3, 4, 5], 24) == PAIRS


def test_shared_marginals_are_averaged_by_precision_and_corrections_spread_evenly():
    alone, joint = np.array([10.0, 20]), np.array([[9.0, 7], [4, 10]])
    agree([((0,), alone, 1.0), ((0, 1), joint, 1.0)], (0,))
    assert (alone.tolist(), joint.tolist()) == ([12, 18], [[7, 5], [6, 12]])


def test_the_smallest_cells_pay_for_the_negative_ones():
    assert without_negatives(np.array([[5.0, -4], [1, 20]])).tolist() == [[2, 0], [0, 20]]


def test_noised_marginals_come_to_agree():
    random = np.random.default_rng(0)
    joint = 2000 * random.dirichlet(np.ones(24)).reshape(2, 3, 4)
    sets = [(1,), (0, 1), (1, 2)]
    noised = {c: Noised(random.normal(np.einsum(joint, range(3), c), 30), 900) for c in sets}
    shares = consistent(noised, 2000)
    np.testing.assert_allclose(shares[0, 1].sum(0), shares[1,], atol=1e-3)
    np.testing.assert_allclose(shares[1, 2].sum(1), shares[1,], atol=1e-3)
    assert min(own.min() for own in shares.values()) >= 0


def test_a_short_cell_grows_by_at_most_the_rate_and_copies_keep_other_columns_ties():
    first = np.repeat([0, 1], [900, 100])
    rows = np.stack([first, first]).astype(np.int16)
    gradual_update.update(rows, (0,), np.array([0.4, 0.5, 0.1]), 0.5, 1.0, np.random.default_rng(0))
    assert np.bincount(rows[0]) == pytest.approx([800, 150, 50], abs=1)
    assert (rows[1] == (rows[0] == 1)).all()


def test_edited_rows_reach_overlapping_marginals():
    random = np.random.default_rng(0)
    joint = random.dirichlet(np.full(24, 0.5)).reshape(2, 3, 4)
    wanted = {c: np.einsum(joint, range(3), c) for c in [(0, 1), (1, 2), (0, 2)]}
    rows = random.integers((2, 3, 4), size=(5000, 3)).T.astype(np.int16)
    gradual_update.fit(rows, wanted, 30, random)
    found = np.histogramdd(rows.T, [np.arange(size + 1) for size in joint.shape])[0] / 5000
    for columns, shares in wanted.items():
        np.testing.assert_allclose(np.einsum(found, range(3), columns), shares, atol=0.003)
