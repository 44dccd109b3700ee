"""How DP-CTGAN writes a row as a vector, and reads one back."""

import numpy as np
import torch

from ppds_bench.kinds.tables.columns import Column, Table
from ppds_bench.kinds.tables.methods.dp_ctgan import Encoding
from ppds_bench.kinds.tables.schema import TableSchema

COLUMNS = (
    Column("x", "integer", bounds=(0, 4), missing=("",)),
    Column("a", "category", ("p", "q")),
    Column("b", "category", ("r", "s", "t")),
)
ENCODING = Encoding(TableSchema.of(Table(COLUMNS), 9), [np.array([0, 1]), np.array([0, 1, 1])])
"""The vector: a's two bins, b's two, whether x is a number or missing, x, and the condition."""


def vector(codes, normals):
    return ENCODING.real(torch.tensor(codes), torch.zeros(()), torch.tensor(normals))


def test_a_rows_condition_is_its_own_value_in_the_column_with_the_largest_normal():
    assert vector([3, 1, 2], [0.3, -1.0]).tolist() == [0, 1, 0, 1, 1, 0, 0.5, 0, 1, 0, 0]
    assert vector([5, 0, 0], [0.3, 1.0]).tolist() == [1, 0, 1, 0, 0, 1, 0, 0, 0, 1, 0]


def test_cells_without_a_code_are_zeros():
    assert not vector([-1, -1, -1], [0.0, 1.0]).any()


def test_a_vector_is_read_back_as_bins_of_categories_and_codes_of_numbers():
    rows = [[0, 1, 2], [3, 0, 0], [4, 0, 1], [5, 1, 0]]
    vectors = torch.stack([vector(row, [0.0, 1.0]) for row in rows])[:, : ENCODING.width]
    assert ENCODING.decoded(vectors).T.tolist() == [[0, 1, 1], [3, 0, 0], [4, 0, 1], [5, 1, 0]]
