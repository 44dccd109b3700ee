"""Each record's vote for the public candidate that is nearest to it."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ppds_bench.core import PrivacyError
from ppds_bench.core.arrays import Floats, Ints

NO_VOTE = -1
_FARTHEST = 64
"""A record's coordinates are cut to so many times the candidates' largest distance from their
centre."""
_TILE_VALUES = 2**21


class Candidates:
    """Public points, each in a group. A record votes among those of its own group.

    Resampled candidates are often equal, and a matrix product may round a row by its place in the
    matrix. One more record could then change how others break their ties. So all coordinates are
    first rounded to whole numbers, on a grid that the candidates alone decide, and so small that
    the products are exact. Of equal candidates, the first gets the votes.

    For up to 4,096 coordinates, the grid has over 100,000 steps from the candidates' centre to
    their edge. It ends at 64 times that distance.
    """

    def __init__(self, points: ArrayLike, groups: ArrayLike | None, width: int) -> None:
        points = np.array(points, np.float64)
        if points.shape[1:] != (width,) or not points.size or not np.isfinite(points).all():
            raise PrivacyError(f"A vote needs candidates, each with {width} finite coordinates.")
        groups = np.zeros(len(points), np.int64) if groups is None else np.array(groups)
        if groups.shape != (len(points),) or groups.dtype.kind not in "iu" or groups.min() < 0:
            raise PrivacyError("Each candidate needs one group: a whole number from 0.")
        self.count = len(points)
        self._centre = points.min(0) / 2 + points.max(0) / 2
        self._extent = float(np.abs(points - self._centre).max()) or 1.0
        self._steps = math.isqrt(2**53 // (width * (2 * _FARTHEST + 1)))
        self._members = {group: np.flatnonzero(groups == group) for group in np.unique(groups)}
        self._rounded = {g: self._on_grid(points[members]) for g, members in self._members.items()}

    def nearest(self, points: NDArray[np.floating], groups: NDArray[np.integer]) -> Ints:
        """Each record's candidate. It has `NO_VOTE` if its group has none, or it is not finite."""
        votes, finite = np.full(len(points), NO_VOTE), np.isfinite(points).all(1)
        for group, members in self._members.items():
            rounded, rows = self._rounded[group], np.flatnonzero(finite & (groups == group))
            squares, at_once = np.einsum("ij,ij->i", rounded, rounded), _at_once(*rounded.shape)
            for start in range(0, len(rows), at_once):
                some = rows[start : start + at_once]
                scores = (-2 * self._on_grid(points[some])) @ rounded.T
                scores += squares
                votes[some] = members[scores.argmin(1)]
        return votes

    def _on_grid(self, points: NDArray[np.floating]) -> Floats:
        with np.errstate(over="ignore"):
            scaled = (points - self._centre) / self._extent
        rounded: Floats = np.rint(scaled.clip(-_FARTHEST, _FARTHEST) * self._steps)
        return rounded


def _at_once(candidates: int, width: int) -> int:
    return max(_TILE_VALUES // max(candidates, width), 1)


def counted(votes: Ints, candidates: int, person: Ints | None, records_per_person: int) -> Floats:
    """Each candidate's votes. One unit moves them by at most 1 in the L2 norm.

    With people, a vote weighs 1 / `records_per_person`, and each person's own counts are scaled
    down to an L2 norm of at most 1.
    """
    cast = votes != NO_VOTE
    if person is None:
        return np.bincount(votes[cast], minlength=candidates).astype(np.float64)
    pairs, records = np.unique(person[cast] * candidates + votes[cast], return_counts=True)
    owners, chosen = np.divmod(pairs, candidates)
    counts = records / records_per_person
    norms = np.sqrt(np.bincount(owners, counts**2))
    weights = counts / np.maximum(norms[owners], 1)
    return np.bincount(chosen, weights, candidates).astype(np.float64)
