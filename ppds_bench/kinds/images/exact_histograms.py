"""Exact counts and votes, from which facts are learnt. They never leave without noise."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ppds_bench.kinds.images.class_counts import ClassCounts
from ppds_bench.kinds.images.image_statistics import DEFAULT_SIDE, KINDS, RANGES
from ppds_bench.kinds.images.user_images import ImageUnits

Votes = NDArray[np.float64]


@dataclass(frozen=True)
class ExactHistograms(ClassCounts):
    """Histograms in which each unit spreads a weight of at most 1, by its records alone."""

    part: ImageUnits

    def kinds(self) -> dict[str, float]:
        return dict(zip(KINDS, self._votes(self.part.survey.kinds, len(KINDS)), strict=True))

    def colour(self) -> Votes:
        """The weight of the images that have colour, as a histogram of one cell."""
        coloured = self.part.survey.shapes[:, 0] == 3
        return self._votes(np.where(coloured, 0, -1), 1)

    def sides(self) -> Votes:
        """The weight of each size. Cell (h - 1) × 32 + w - 1 is for height h and width w."""
        height, width = self.part.survey.fitted_sides().T
        return self._votes((height - 1) * DEFAULT_SIDE + width - 1, DEFAULT_SIDE**2)

    def ranges(self) -> dict[str, Votes]:
        """For each kind of deep image, a cell for each usual range and one for all others."""
        survey = self.part.survey
        return {k: self._votes(survey.range_votes(k), len(grid) + 1) for k, grid in RANGES.items()}

    def _votes(self, cells: NDArray[np.int64], count: int) -> Votes:
        weights = self.part.weights(self.rows)
        return np.bincount(cells[self.rows] + 1, weights, count + 1)[1:].astype(np.float64)


def sides_of(cell: int) -> tuple[int, int]:
    return cell // DEFAULT_SIDE + 1, cell % DEFAULT_SIDE + 1
