"""The noised questions that may be asked about one column. Nothing else sees its votes."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, SupportsFloat

import numpy as np

from ppds_bench.core.arrays import Floats, Ints
from ppds_bench.kinds.tables.text import Cells

if TYPE_CHECKING:
    from ppds_bench.privacy.fact_queries import Queries

NAMES, GRID, DETAIL = 0.5, 0.3, 0.15
"""The usual parts of a column's share: for its frequent texts, a histogram, and a small vote."""
FINE = 0.003
"""A deviation of this share of the voters hides too few of them to matter."""
_SECOND_LOOK, _MOST_FOR_SECOND_LOOK = 6.0, 0.08
"""As a part of the column's share, and as a share of the fit's μ²."""
_MOST_FOR_RARE = 0.03
"""The share of the fit's μ² to which a question about a column's rare cells may grow."""
_OPTIONAL, _FOR_SECOND_LOOKS = 0.45, 0.3
"""No question that can be left out, and no second look, is asked past these shares of the μ²."""
_SHOWS = 4
"""The deviations that the count of a column's rare cells must pass."""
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
        self._names_part, self._has_looked_again = NAMES, False
        self._public_names: dict[str, float] = {}

    def after_survey(
        self, share: float, names_share: float, names: dict[str, float], deviation: float
    ) -> "ColumnQueries":
        """The later questions, with their own share, and one for the frequent texts.

        `names` are the public texts that showed. Without a `names_share`, they stand for all.
        """
        later = ColumnQueries(
            self._cells, self._votes, self._queries, share, self.size, self._columns
        )
        later._public_names, later._names_part = names, names_share / share
        if not names_share:
            later.names, later.names_deviation = names, deviation
        return later

    @property
    def is_exact(self) -> bool:
        """Whether the answers have no noise, and so are for the holder alone."""
        return self._queries.is_exact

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
        return dict(sorted((self._public_names | self._asked_names()).items()))

    @cached_property
    def names_deviation(self) -> float:
        return self.deviation(self._names_part)

    @property
    def named(self) -> Cells:
        """The frequent texts, one in each row."""
        texts = Cells.of(list(self.names))
        return Cells(texts.distinct, texts.index, self._cells.decimal)

    def look_again(self) -> bool:
        """Ask for the frequent texts once more, with less noise. False means there is no room."""
        part, earlier = min(_SECOND_LOOK, _MOST_FOR_SECOND_LOOK / self._share), self.names
        has_room = self._queries.spent + part * self._share <= _FOR_SECOND_LOOKS
        if self._has_looked_again or part <= 2 * self._names_part or not has_room:
            return False
        self._names_part, self._has_looked_again = part, True
        self.names_deviation = self.deviation(part)
        self.names = dict(sorted((earlier | self._asked_names()).items()))
        return True

    def part_for(self, deviation: float) -> float:
        """The part that brings a histogram's noise down to this, as far as there is room."""
        wanted = min((self.deviation(1) / deviation) ** 2, _MOST_FOR_RARE / self._share)
        return wanted if wanted > GRID and self.may_spend(2 * wanted) else GRID

    @cached_property
    def unnamed(self) -> tuple[float, float]:
        """The noised count of the cells that hold no frequent text, or 0, and its deviation.

        They are counted again, with less noise, until they show or only a few can be hidden.
        """
        names, total, spent, part = list(self.names), 0.0, 0.0, DETAIL
        while True:
            count = self.tally(lambda c: np.where(c.places_in(names) < 0, 0, -1), 1, part)[0]
            total, spent = total + count * math.sqrt(part), spent + part
            deviation = self.deviation(spent)
            if (count := total / math.sqrt(spent)) > _SHOWS:
                return float(count * deviation), deviation
            part = min(spent, _MOST_FOR_RARE / self._share - spent)
            is_fine = deviation <= FINE * self.size and 2 * spent > _SECOND_LOOK
            if self.is_exact or is_fine or part < spent / 4 or not self.may_spend(part):
                return 0.0, deviation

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

    def commonest(self, others_than: Sequence[str], part: float) -> float:
        """The votes of the commonest text but these, in deviations. One more adds at most 1."""
        exact = self._votes[self._cells.places_in(others_than) < 0].max(initial=0)
        noised = self._queries.cells(np.array([float(exact)]), part * self._share)[0]
        return float(noised / self.deviation(part))

    def _optional(self, exact: SupportsFloat) -> float:
        """A noised count, or infinity without room to ask."""
        if not self.may_spend(DETAIL):
            return math.inf
        return float(self._queries.cells(np.array([float(exact)]), DETAIL * self._share)[0])
