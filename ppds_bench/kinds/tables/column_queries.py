"""The noised questions that may be asked about one column. Nothing else sees its votes."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, SupportsFloat

import numpy as np

from ppds_bench.core.arrays import Floats, Ints
from ppds_bench.kinds.tables.text import Cells

if TYPE_CHECKING:
    from ppds_bench.privacy.fact_queries import Queries

NAMES, GRID, DETAIL = 0.5, 0.3, 0.15
"""The usual parts of a column's share: for its frequent texts, a histogram, and a small vote."""
_SECOND_LOOK, _MOST_FOR_SECOND_LOOK = 6.0, 0.08
"""As a part of the column's share, and as a share of the fit's μ²."""
_OPTIONAL, _FOR_SECOND_LOOKS = 0.45, 0.3
"""No question that can be left out, and no second look, is asked past these shares of the μ²."""
_NAMES_PER_COLUMN = 2
"""A unit's text may be named in the first look and in the second."""

Places = Callable[[Cells], np.ndarray]
"""Gives each distinct text a cell of a histogram, or -1. That text alone must decide it."""


class ColumnQueries:
    """Each unit votes with one cell of the column, so every answer has the sensitivity 1.

    `votes` has the voters that hold each of the cells' distinct texts. `size` is the declared or
    noised number of voters, and `columns` that of the table's columns.
    """

    def __init__(
        self, cells: Cells, votes: Ints, queries: "Queries", share: float, size: float, columns: int
    ) -> None:
        self._cells, self._votes = cells, votes
        self._queries, self._share, self._columns = queries, share, columns
        self.size = size
        self._names_part = NAMES

    def deviation(self, part: float) -> float:
        return self._queries.deviation(part * self._share)

    def may_spend(self, part: float) -> bool:
        """Whether there is room for a question that is not essential."""
        return self._queries.spent + part * self._share <= _OPTIONAL

    def tally(self, places: Places, count: int, part: float) -> Floats:
        """A noised histogram of `count` cells, in standard deviations of its noise."""
        cells = places(self._cells).astype(np.int64)
        exact = np.bincount(cells + 1, self._votes, count + 1)[1 : count + 1]
        noised = self._queries.cells(exact.astype(float), part * self._share)
        return noised / self.deviation(part)

    @cached_property
    def names(self) -> dict[str, float]:
        """The frequent texts, with their noised counts."""
        return self._asked_names()

    @property
    def names_deviation(self) -> float:
        return self.deviation(self._names_part)

    @property
    def named(self) -> Cells:
        """The frequent texts, one in each row."""
        texts = Cells.of(list(self.names))
        return Cells(texts.distinct, texts.index, self._cells.decimal)

    @property
    def second_look(self) -> float:
        """The part that a question takes when the usual one was too noisy, or 0 without room."""
        part = min(_SECOND_LOOK, _MOST_FOR_SECOND_LOOK / self._share)
        has_room = self._queries.spent + part * self._share <= _FOR_SECOND_LOOKS
        return part if part > 2 * NAMES and has_room else 0.0

    def look_again(self) -> None:
        """Ask for the frequent texts once more, with less noise, if there is room."""
        earlier = self.names
        if self._names_part == NAMES and self.second_look:
            self._names_part = self.second_look
            self.names = dict(sorted((earlier | self._asked_names()).items()))

    def _asked_names(self) -> dict[str, float]:
        held = np.flatnonzero(self._votes)
        texts, counts = self._cells.distinct.take(held).to_pylist(), self._votes[held]
        return self._queries.names(
            dict(zip(texts, counts.astype(float).tolist(), strict=True)),
            self._names_part * self._share,
            self.size,
            _NAMES_PER_COLUMN * self._columns,
        )

    def distinct(self) -> float:
        """How many different texts the votes have. One more vote adds at most 1."""
        return self._optional(np.count_nonzero(self._votes))

    def repeats(self) -> float:
        """How many votes repeat an earlier one. One more vote adds at most 1."""
        return self._optional(np.maximum(self._votes - 1, 0).sum())

    def _optional(self, exact: SupportsFloat) -> float:
        """A noised count, or infinity without room to ask."""
        if not self.may_spend(DETAIL):
            return math.inf
        return float(self._queries.cells(np.array([float(exact)]), DETAIL * self._share)[0])
