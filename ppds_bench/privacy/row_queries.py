"""A method's own questions about a table's rows. It needs no PyTorch.

The method hands over arrays that are looked up by a row's codes, and no code. Whatever the arrays
hold, a row's part of an answer depends on that row alone.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ppds_bench.core import PrivacyError, Records, Schema
from ppds_bench.core.arrays import ABSENT, Codes, Floats, Ints
from ppds_bench.core.records import Coded, SampledRecords
from ppds_bench.core.spill import Spill
from ppds_bench.privacy import nearest_votes
from ppds_bench.privacy.adaptive_queries import (
    AdaptiveQueries,
    ScoreBounds,
    numbered,
    shared_weights,
)
from ppds_bench.privacy.ledger import Ledger
from ppds_bench.privacy.marginals import MOST_CELLS, Columns
from ppds_bench.privacy.mixture_scores import Components, Mixture

_VALUES_AT_ONCE = 2**22


class _Rows(NamedTuple):
    """Some of the rows, with all those of their units."""

    codes: Codes
    person: Ints | None


class RowQueries(AdaptiveQueries):
    """A method's own questions about a table, which `data.row_queries(name)` returns.

    Every question takes a `share` of the adaptive release. Whatever the arrays that it is given
    hold, a row's part of an answer depends on that row alone.
    """

    def __init__(
        self, ledger: Ledger, name: str, records: Records, schema: Schema, coded: Coded
    ) -> None:
        super().__init__(ledger, name)
        self._sizes, self._rows_per_person = list(coded.sizes), coded.records_per_person
        self._parts = _parts(records, schema, coded)

    def nearest_votes(
        self,
        candidates: ArrayLike,
        embedding: Mapping[int, ArrayLike],
        share: float,
        *,
        by: int | None = None,
        groups: ArrayLike | None = None,
    ) -> Floats:
        """For each candidate, the noised number of rows to which it is the nearest in the L2 norm.

        `embedding` gives some columns a table, with a line of coordinates for each code. A row's
        point is its codes' lines, joined in that order. A cell without a code has zeros.
        `candidates` has a line for each candidate's point. With `by`, a row votes among the
        candidates whose `groups` entry is its code in that column.

        Sensitivity: a row casts one vote or none, so all groups together move by at most 1.

        A person's own counts, in which each of their rows weighs 1 / `rows_per_person`, are scaled
        down to an L2 norm of at most 1. Of equal candidates, the first gets the votes. A row casts
        no vote if its group has no candidate.
        """
        if (by is None) != (groups is None):
            raise PrivacyError("A vote within groups needs both `by` and `groups`.")
        tables, width = self._embedded(embedding, by)
        public = nearest_votes.Candidates(candidates, groups, width)
        exact = np.zeros(public.count)
        for codes, person in self._parts:
            votes = np.empty(codes.shape[1], np.int64)
            for rows in _spans(len(votes), width):
                points = _joined(tables, codes[:, rows])
                row_groups = np.zeros(len(points), np.int64) if by is None else codes[by, rows]
                votes[rows] = public.nearest(points, row_groups)
            exact += nearest_votes.counted(votes, public.count, person, self._rows_per_person)
        return self._ledger.release(self._release, exact, 1.0, share=share)

    def select(
        self,
        scores: Sequence[Mapping[Columns, ArrayLike]],
        bounds: tuple[float, float],
        share: float,
        *,
        offsets: ArrayLike = 0.0,
    ) -> int:
        """The index of a candidate with a high score, by the exponential mechanism.

        A candidate gives some sets of columns a table, with an axis for each column. A row's part
        is the sum of its cells in those tables, clipped to `bounds`. A table adds nothing where the
        row lacks a code. The score is the sum of the rows' parts, plus the public offset.

        Sensitivity: a unit's rows weigh 1 at most in all, so it adds a value within the bounds.

        Taking the same amount from every score changes no chance, so a part is counted from the
        middle of the bounds, and moves a score by at most half their distance. NaN counts as the
        middle. The cost is that of any selection. Such scores cover counting queries, linear models
        and the log likelihood of a Bayesian network.
        """
        limits, exact = ScoreBounds(bounds), np.zeros(len(scores))
        candidates = [{c: self._cell_values(c, table) for c, table in s.items()} for s in scores]
        for codes, weights in self._weighted_parts():
            for index, tables in enumerate(candidates):
                parts = np.zeros(len(weights))
                for columns, table in tables.items():
                    parts += table[tuple(codes[column] for column in columns)]
                exact[index] += limits.clipped(parts) @ weights
        return self._winner(exact, offsets, limits, share)

    def laplace_counts(self, columns: Columns, share: float) -> Floats:
        """The marginal, with an axis for each of the columns, and Laplace noise on every cell.

        Sensitivity: a unit's rows weigh 1 at most in all, and each adds its weight to one cell or
        to none. So the marginal moves by at most 1 in the L1 norm.
        """
        shape = self._shape(columns)
        exact = np.zeros(math.prod(shape))
        for codes, weights in self._weighted_parts():
            chosen = codes[list(columns)]
            complete = (chosen != ABSENT).all(0)
            cells = np.ravel_multi_index(tuple(chosen[:, complete]), shape)
            exact += np.bincount(cells, weights[complete], len(exact))
        return self._with_laplace_noise(exact.reshape(shape), share)

    def mixture_scores(
        self,
        mixture: Mixture,
        embedding: Mapping[int, ArrayLike],
        share: float,
        *,
        by: int,
        clip: float,
    ) -> Floats:
        """The noised sums from which a mixture of Gaussians learns, as `Scores.of` reads them.

        Its classes are the codes of the column `by`, and `embedding` is as for a vote.

        Sensitivity: a row's score is clipped as a whole to a norm of `clip`, and a unit's rows
        weigh 1 at most in all.

        For a component, z is a row's residual from its mean, whitened by its covariance. A row's
        score has a part for each component of its class: the chance that it came from that
        component, times multiples of 1, z and z zᵀ − I. It depends on that row and the public
        mixture alone, and is 0 if it is not finite.
        """
        exact = self._mixture_scores(mixture, embedding, by, clip)[1]
        return self._ledger.release(self._release, exact, clip, share=share)

    def select_mixture(
        self,
        mixtures: Sequence[Mixture],
        embedding: Mapping[int, ArrayLike],
        share: float,
        *,
        by: int,
        clip: float,
    ) -> int:
        """The index of a mixture whose scores are large, by the exponential mechanism.

        Sensitivity: a mixture's merit is the sum over the classes of the norm of their scores. A
        row of weight w moves one class's scores, and so their norm, by at most w times `clip`.
        """
        merits = np.zeros(len(mixtures))
        for index, mixture in enumerate(mixtures):
            classes, exact = self._mixture_scores(mixture, embedding, by, clip)
            merits[index] = sum(np.linalg.norm(exact[classes == c]) for c in np.unique(classes))
        return int(
            self._ledger.release(self._release, merits, clip, share=share, select=True).argmax()
        )

    def mixture_accuracy(
        self, mixture: Mixture, embedding: Mapping[int, ArrayLike], share: float, *, by: int
    ) -> float:
        """The noised sum of the chances that a mixture gives to the rows' own classes.

        Sensitivity: a chance is from 0 to 1, and a unit's rows weigh 1 at most in all.
        """
        tables, width = self._embedded(embedding, by)
        public, exact = Components(mixture, width), np.zeros(1)
        for points, classes, weights in self._points(tables, by, public.count * width):
            exact += public.chances_of_classes(points, classes) @ weights
        return float(self._ledger.release(self._release, exact, 1.0, share=share)[0])

    def _mixture_scores(
        self, mixture: Mixture, embedding: Mapping[int, ArrayLike], by: int, clip: float
    ) -> tuple[Ints, Floats]:
        """Each component's class, and its exact line of the clipped scores."""
        if not 0 < clip < math.inf:
            raise PrivacyError("A mixture's scores need a finite, positive clipping norm.")
        tables, width = self._embedded(embedding, by)
        public = Components(mixture, width)
        exact = np.zeros((public.count, 1 + width + width**2))
        for points, classes, weights in self._points(tables, by, public.count * width):
            exact += public.clipped_scores(points, classes, weights, clip)
        return public.classes, exact

    def _embedded(
        self, embedding: Mapping[int, ArrayLike], by: int | None
    ) -> tuple[dict[int, Floats], int]:
        """Each column's checked coordinates, and how many a point has."""
        self._require_columns([*embedding, *([] if by is None else [by])])
        tables = {column: self._coordinates(column, table) for column, table in embedding.items()}
        return tables, sum(table.shape[1] for table in tables.values())

    def _points(
        self, tables: Mapping[int, Floats], by: int, values_per_row: int
    ) -> Iterator[tuple[Floats, Ints, Floats]]:
        """All rows' points, classes and weights, some at a time."""
        for codes, weights in self._weighted_parts():
            for rows in _spans(len(weights), values_per_row):
                yield (
                    _joined(tables, codes[:, rows]),
                    codes[by, rows].astype(np.int64),
                    weights[rows],
                )

    def _weighted_parts(self) -> Iterator[tuple[Codes, Floats]]:
        for codes, person in self._parts:
            yield codes, shared_weights(person, codes.shape[1], self._rows_per_person)

    def _shape(self, columns: Columns) -> tuple[int, ...]:
        if not isinstance(columns, tuple):
            raise PrivacyError(f"Columns are given as a tuple of indices, and not as {columns!r}.")
        self._require_columns(columns)
        shape = tuple(self._sizes[column] for column in columns)
        if not shape or math.prod(shape) > MOST_CELLS:
            raise PrivacyError(f"A table needs a column, and at most {MOST_CELLS:,} cells.")
        return shape

    def _cell_values(self, columns: Columns, table: ArrayLike) -> Floats:
        """The table, and last on each axis zeros, at which `ABSENT` points."""
        values, shape = np.array(table, np.float64), self._shape(columns)
        if values.shape != shape or not np.isfinite(values).all():
            raise PrivacyError(f"The scores of {columns} need finite values of the shape {shape}.")
        return np.pad(values, (0, 1))

    def _require_columns(self, columns: Iterable[int]) -> None:
        for column in columns:
            if not isinstance(column, int | np.integer) or not 0 <= column < len(self._sizes):
                raise PrivacyError(f"There is no column {column!r}.")

    def _coordinates(self, column: int, table: ArrayLike) -> Floats:
        """The table, and a last line of zeros, at which `ABSENT` points."""
        lines, size = np.array(table, np.float64), self._sizes[column]
        if lines.ndim != 2 or len(lines) != size or not np.isfinite(lines).all():
            raise PrivacyError(f"Column {column} needs {size} lines of finite coordinates.")
        return np.pad(lines, ((0, 1), (0, 0)))


def _parts(records: Records, schema: Schema, coded: Coded) -> Iterable[_Rows]:
    """All the rows, in parts that can be gone through again and again."""
    if not isinstance(records, SampledRecords):
        return [_Rows(coded.codes, numbered(records.person))]
    parts = Spill[_Rows]()
    for part in records.parts():
        coded_part = schema.coded(part)
        assert coded_part
        parts.append(_Rows(coded_part.codes, numbered(part.person)))
    return parts


def _joined(tables: Mapping[int, Floats], codes: Codes) -> Floats:
    return np.hstack([table[codes[column]] for column, table in tables.items()])


def _spans(rows: int, width: int) -> Iterator[slice]:
    length = max(_VALUES_AT_ONCE // width, 1)
    return (slice(start, start + length) for start in range(0, rows, length))
