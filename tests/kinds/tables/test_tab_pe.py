"""Tab-PE's steps against its authors' values, and the stored rows that it samples from."""

import numpy as np
import pytest
from support import fitted, method_of, sampled

from ppds_bench.core import Records
from ppds_bench.kinds.tables.column_types import typed
from ppds_bench.kinds.tables.columns import Column, Table
from ppds_bench.kinds.tables.methods import stored_rows
from ppds_bench.kinds.tables.methods.positions import positions
from ppds_bench.kinds.tables.methods.tab_pe import Space, survivors
from ppds_bench.kinds.tables.schema import TableSchema

NUMBER = Column("x", "integer", bounds=(0, 80))


def test_the_rates_are_the_authors_for_fifteen_rounds():
    method = method_of("tab_pe", "dataset=clinic", profile="fast")
    assert [method.rate(t) for t in (1, 2, 14)] == pytest.approx([0.5, 0.2149, 0.0238], abs=1e-4)


def test_numbers_lie_in_the_unit_range_and_two_categories_two_ninths_apart():
    first, second, _ = Space(typed(Column("c", "category", ("a", "b", "c")))).embedding
    assert ((first - second) ** 2).sum() == pytest.approx(2 / 9)
    column = Column("x", "integer", bounds=(10, 14), special=(99,), missing=("",))
    np.testing.assert_array_equal(positions(typed(column)), [0, 0.25, 0.5, 0.75, 1, np.nan, np.nan])


def test_a_variation_steps_a_number_and_redraws_a_category_at_the_rate():
    random, codes = np.random.default_rng(0), np.full(20_000, 40, np.int16)
    stepped = Space(typed(NUMBER)).vary(codes, 0.1, random)
    assert (stepped.min(), stepped.max()) == (32, 48)
    redrawn = Space(typed(Column("c", "category", tuple("abcd")))).vary(codes * 0, 0.2, random)
    assert np.mean(redrawn != 0) == pytest.approx(0.2 * 3 / 4, abs=0.01)


def test_survivors_stay_in_their_class_even_if_it_has_no_positive_vote():
    votes, classes = np.array([1.0, 9, -4, 3, -2, -1]), np.array([0, 0, 0, 0, 1, 1])
    random = np.random.default_rng(0)
    assert survivors(votes, classes, np.array([2, 1]), True, random).tolist() == [1, 3, 5]
    drawn = survivors(votes, classes, np.array([13_000, 2000]), False, random)
    assert np.bincount(drawn) == pytest.approx([1000, 9000, 0, 3000, 1000, 1000], abs=150)


def test_it_learns_a_class_that_no_pair_of_columns_tells():
    x = np.random.default_rng(0).integers(81, size=(4000, 3))
    columns = (Column(name, "integer", bounds=(0, 80)) for name in "abc")
    schema = TableSchema.of(Table((*columns, Column("y", "category", ("0", "1"))), "y"), len(x))
    method = method_of("tab_pe", "dataset=clinic", "method.population=200", profile="fast")
    real = Records(np.column_stack([x, (x > 40).sum(1) % 2]).astype(float))
    rows = sampled(method, fitted(method, real, schema).state, schema, 1000).x
    assert np.mean((rows[:, :3] > 40).sum(1) % 2 == rows[:, 3]) > 0.85


def test_stored_rows_are_drawn_equally_often():
    state = {"rows": np.array([[0, 1, 2], [2, 0, 1]])}
    [rows] = stored_rows.repeated(state, [3, 3], 31, np.random.default_rng(0))
    assert sorted(np.bincount(rows[0])) == [10, 10, 11]
    assert (rows[1] == (rows[0] + 2) % 3).all()


@pytest.mark.parametrize("rows", [[[0], [3]], [[-1], [0]], [[0]], [[], []], [0, 0]])
def test_stored_rows_that_do_not_suit_the_columns_are_refused(rows):
    with pytest.raises(ValueError, match="do not suit"):
        next(stored_rows.repeated({"rows": np.array(rows)}, [3, 3], 5, np.random.default_rng(0)))
