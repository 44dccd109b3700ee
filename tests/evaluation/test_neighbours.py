"""The tiled search, against all the distances at once."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from ppds_bench.evaluation import neighbours
from ppds_bench.evaluation.neighbours import nearest


@pytest.fixture(autouse=True)
def small_tiles(monkeypatch):
    monkeypatch.setattr(neighbours, "_QUERIES", 16)
    monkeypatch.setattr(neighbours, "_POOL", 32)


@pytest.mark.parametrize("offset", [0, 1000])
@pytest.mark.parametrize(("size", "k"), [(1, 1), (5, 5), (33, 1), (33, 33), (100, 4)])
def test_it_finds_what_a_full_search_finds(size, k, offset):
    rows = np.random.default_rng(size).random((size + 40, 7), dtype=np.float32) + offset
    queries, pool = rows[:40], rows[40:]
    distances, indices = nearest(queries, pool, k)
    everything = cdist(queries, pool)
    assert np.array_equal(indices, np.argsort(everything)[:, :k])
    assert np.allclose(distances, np.sort(everything)[:, :k], rtol=1e-6, atol=0)


@pytest.mark.parametrize("k", [1, 3, 69])
def test_a_row_is_not_its_own_neighbour_but_its_twin_is(k):
    rows = np.random.default_rng(0).random((70, 5), dtype=np.float32)
    rows[69] = rows[2]
    distances, indices = nearest(rows, rows, k, skip_self=True)
    assert np.allclose(distances, np.sort(cdist(rows, rows))[:, 1 : k + 1])
    assert not (indices == np.arange(70)[:, None]).any()
    assert (indices[2, 0], indices[69, 0], distances[2, 0]) == (69, 2, 0)


def test_a_copy_among_near_copies_is_at_exactly_zero():
    random = np.random.default_rng(0)
    pool = (random.random(784) + 1e-5 * random.standard_normal((90, 784))).astype(np.float32)
    distances, indices = nearest(pool, pool)
    assert not distances.any()
    assert np.array_equal(indices[:, 0], np.arange(90))


def test_equal_rows_give_distinct_neighbours():
    blank = np.zeros((50, 4), np.float32)
    distances, indices = nearest(blank, blank, 3, skip_self=True)
    assert not distances.any()
    assert all(len({i, *row}) == 4 for i, row in enumerate(indices))


def test_more_neighbours_than_the_pool_holds_are_refused():
    rows = np.eye(3, dtype=np.float32)
    with pytest.raises(ValueError, match="3 neighbours"):
        nearest(rows, rows, 3, skip_self=True)
