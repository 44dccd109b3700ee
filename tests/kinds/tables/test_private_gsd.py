"""Private-GSD's search against plain counting, and what the method measures."""

import itertools

import numpy as np
import pytest
from own_tables import categories
from support import fitted, method_of

from ppds_bench.core import Records, UsageError
from ppds_bench.kinds.tables.columns import Column, Table
from ppds_bench.kinds.tables.methods.genetic_search import Search
from ppds_bench.kinds.tables.methods.private_gsd import Measured
from ppds_bench.kinds.tables.schema import TableSchema
from ppds_bench.privacy.marginals import Marginals

SIZES = (4, 3, 6)


def measured_of(rows):
    """Every pair, and one again with the last column's bins halved."""
    plain = [np.arange(size) for size in SIZES]
    asked = [((a, b), (plain[a], plain[b])) for a, b in itertools.combinations(range(3), 2)]
    asked.append(((0, 2), (plain[0], plain[2] // 2)))
    return [Measured(*pair, counted(rows, *pair) / len(rows)) for pair in asked]


def counted(rows, columns, groups):
    counts = np.zeros([own.max() + 1 for own in groups])
    for row in rows:
        counts[groups[0][row[columns[0]]], groups[1][row[columns[1]]]] += 1
    return counts


def test_the_running_loss_is_that_of_a_recount_over_the_largest_cells():
    random = np.random.default_rng(0)
    measured = [
        Measured(each.columns, each.groups, each.shares + random.random(each.shares.shape) / 100)
        for each in measured_of(random.integers(SIZES, size=(500, 3)))
    ]
    search = Search(measured, SIZES, [False, False, True], 15, random)
    before = search.loss
    search.run(60, 5, 0.0)
    wanted = 0.0
    for each in measured:
        errors = counted(search.rows, each.columns, each.groups) - 15 * each.shares
        wanted += (errors.ravel()[each.shares.argsort(None)[-15:]] ** 2).sum()
    assert search.loss == pytest.approx(wanted)
    assert search.loss < before / 2


def test_the_search_finds_a_table_with_the_exact_counts():
    random = np.random.default_rng(0)
    first = random.integers(3, size=60)
    search = Search(
        measured_of(np.stack([first + 1, first, 2 * first], 1)), SIZES, [False] * 3, 60, random
    )
    search.run(5000, 100, 0.0)
    assert (search.rows[:, 1:] == (search.rows[:, :1] - 1) * [1, 2]).all()
    assert np.bincount(search.rows[:, 1]).tolist() == np.bincount(first).tolist()


def test_a_pair_with_a_number_is_measured_at_three_levels_with_the_whole_budget(monkeypatch):
    asked, measure = [], Marginals.measure

    def noted(marginals, columns, share):
        asked.append(((noised := measure(marginals, columns, share)).shape, share))
        return noised

    monkeypatch.setattr(Marginals, "measure", noted)
    table = Table((*categories(2, 3).columns, Column("x", "integer", bounds=(0, 15))))
    rows = np.random.default_rng(0).integers((2, 3, 16), size=(4000, 3)).astype(float)
    fitted(method_of("private_gsd", "dataset=clinic"), Records(rows), TableSchema.of(table, 4000))
    shapes, shares = zip(*asked, strict=True)
    assert shapes[3:] == ((2, 3), (2, 16), (3, 16), (2, 8), (3, 8), (2, 4), (3, 4))
    assert (sum(shares[:3]), sum(shares)) == pytest.approx((0.5, 1))


def test_a_wide_table_is_refused_by_its_plan():
    with pytest.raises(UsageError, match="at most 200"):
        method_of("private_gsd", "dataset=clinic").plan(
            TableSchema.of(categories(*[2] * 201), 9), 1
        )
