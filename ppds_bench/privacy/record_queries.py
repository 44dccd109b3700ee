"""A method's own questions about records that are tensors, such as images."""

import math
from collections.abc import Callable, Iterator

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from ppds_bench.core import PrivacyError
from ppds_bench.core.arrays import Floats, Ints
from ppds_bench.privacy import nearest_votes
from ppds_bench.privacy.adaptive_queries import (
    AdaptiveQueries,
    ScoreBounds,
    numbered,
    shared_weights,
)
from ppds_bench.privacy.ledger import Ledger
from ppds_bench.privacy.precision import full_precision

OfRecord = Callable[[Tensor, Tensor], Tensor]
"""A function of one record and its label."""
_RECORDS_AT_ONCE = 256
_MARGIN = 1e-9
"""Keeps rounding from taking a scaled vector past its length."""


class RecordQueries(AdaptiveQueries):
    """A method's own questions about images, which `data.record_queries(name)` returns.

    Functions of one record are mapped with `torch.vmap`, so they cannot mix records. Every question
    takes a `share` of the adaptive release.
    """

    def __init__(
        self, ledger: Ledger, name: str, x: Tensor, y: Tensor, person: Ints | None
    ) -> None:
        super().__init__(ledger, name)
        self._x, self._y, self._person = x, y, numbered(person)

    def nearest_votes(
        self, candidates: Tensor, share: float, *, labels: Tensor | None = None
    ) -> Tensor:
        """For each candidate, the noised number of records to which it is the nearest in L2.

        A candidate has as many values as a record. With `labels`, one for each candidate, a record
        votes among those of its own class.

        Sensitivity: a record casts one vote or none, so all classes together move by at most 1.

        A person's own counts, in which each of their records weighs 1, are scaled down to an L2
        norm of at most 1. Of equal candidates, the first gets the votes. A record casts no vote if
        its class has no candidate, or if it is not finite.
        """
        width = math.prod(self._x.shape[1:])
        public = nearest_votes.Candidates(
            candidates.detach().reshape(len(candidates), -1).double().cpu().numpy(),
            None if labels is None else labels.cpu().numpy(),
            width,
        )
        points = self._x.reshape(len(self._x), width).float().cpu().numpy()
        groups = np.zeros(len(points), np.int64) if labels is None else self._y.cpu().numpy()
        exact = nearest_votes.counted(public.nearest(points, groups), public.count, self._person, 1)
        return self._as_tensor(self._ledger.release(self._release, exact, 1.0, share=share))

    @torch.no_grad()
    @full_precision()
    def select(
        self,
        scores: OfRecord,
        bounds: tuple[float, float],
        share: float,
        *,
        offsets: ArrayLike = 0.0,
    ) -> int:
        """The index of a candidate with a high score, by the exponential mechanism.

        `scores(x, y)` gives one record's part of each candidate's score, which is clipped to
        `bounds`. A score is the sum of the records' parts, plus the public offset.

        Sensitivity: a person adds the mean of their records' parts, which is within the bounds too.
        """
        limits, blank = ScoreBounds(bounds), self._of_blank_record(scores)
        if blank.dim() != 1:
            raise PrivacyError("A record's scores must be a vector, with one for each candidate.")
        exact = np.zeros(len(blank))
        for parts, weights in self._mapped(scores):
            exact += weights @ limits.clipped(parts)
        return self._winner(exact, offsets, limits, share)

    @torch.no_grad()
    @full_precision()
    def laplace_counts(self, cell: OfRecord, cells: int, share: float) -> Tensor:
        """The number of records in each cell, with Laplace noise. `cell(x, y)` gives one's index.

        Sensitivity: a unit's records share a weight of 1, and each adds its own to one cell, or to
        none if its index is out of range. So the counts move by at most 1 in the L1 norm.
        """
        blank = self._of_blank_record(cell)
        if blank.dim() or blank.is_floating_point() or cells < 1:
            raise PrivacyError("Counts need at least one cell, and one whole index for a record.")
        exact = np.zeros(cells)
        for indices, weights in self._mapped(cell, 1):  # A batch's size can change a rounding.
            inside = (indices >= 0) & (indices < cells)
            exact += np.bincount(indices[inside].astype(np.int64), weights[inside], cells)
        return self._as_tensor(self._with_laplace_noise(exact, share))

    @torch.no_grad()
    @full_precision()
    def scaled_counts(
        self, entries: Callable[[Tensor, Tensor], tuple[Tensor, Tensor]], cells: int, share: float
    ) -> Tensor:
        """The noised sum of the units' sparse vectors, each scaled to a length of 1.

        `entries(x, y)` gives one record's cells, and a weight for each. A cell that is out of range
        is dropped. Every cell gets noise, the empty ones too.

        Sensitivity: a unit's vector adds up its own records' entries, and is scaled as a whole.
        """
        from scipy import sparse

        indices, weights = entries(self._x.new_zeros(self._x.shape[1:]), self._y.new_zeros(()))
        if indices.dim() != 1 or indices.shape != weights.shape or indices.is_floating_point():
            raise PrivacyError("A record's entries must be whole indices, and as many weights.")
        units = np.arange(len(self._x)) if self._person is None else self._person
        parts = [(np.zeros(0), units[:0], units[:0])]
        for start in range(0, len(units), _RECORDS_AT_ONCE):
            span = slice(start, start + _RECORDS_AT_ONCE)
            indices, weights = torch.vmap(entries)(self._x[span].clone(), self._y[span])
            # The square of a float32 neither overflows nor vanishes in float64.
            at, values = indices.cpu().numpy(), weights.float().double().cpu().numpy()
            inside = (at >= 0) & (at < cells) & np.isfinite(values)
            parts.append((values[inside], units[span][inside.nonzero()[0]], at[inside]))
        values, rows, columns = map(np.concatenate, zip(*parts, strict=True))
        vectors = sparse.csr_array((values, (rows, columns)), shape=(len(units), cells))
        lengths = np.sqrt((vectors * vectors).sum(1)) * (1 + _MARGIN)
        exact = vectors.T @ np.divide(1, lengths, out=np.zeros(len(units)), where=lengths > 0)
        return self._as_tensor(self._ledger.release(self._release, exact, 1.0, share=share))

    def _of_blank_record(self, function: OfRecord) -> Tensor:
        return function(self._x.new_zeros(self._x.shape[1:]), self._y.new_zeros(()))

    def _mapped(
        self, function: OfRecord, at_once: int = _RECORDS_AT_ONCE
    ) -> Iterator[tuple[Floats, Floats]]:
        """The records' results and their weights, in chunks."""
        weights = shared_weights(self._person, len(self._x), 1)
        for start in range(0, len(weights), at_once):
            span = slice(start, start + at_once)
            results = torch.vmap(function)(self._x[span].clone(), self._y[span])
            yield results.double().cpu().numpy(), weights[span]

    def _as_tensor(self, noised: Floats) -> Tensor:
        return torch.from_numpy(noised).float().to(self._x.device)
