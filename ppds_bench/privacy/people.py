"""User-level DP: bounds the total contribution of each person's records.

Each mechanism meets a person as it would meet one record:

- In a `sum` of all records, a person adds the mean of their records' vectors, laid out over all
  groups and clipped as a whole.
- In a `gradient`, a `batch_feedback` or a sampled `sum`, a person joins a batch at the sampling
  rate, with one record that is drawn in secret.
- In a per-class `gradient`, a person counts for one class: that of their first record in the order
  of hashes.
- In `shard_feedback` and `shard_vote`, all of a person's records lie in one shard.

A person's mean is often far shorter than one record's vector. So each `sum` of all records first
spends a planned release on a noised mean of those lengths, and clips just above it. The noise then
shrinks with the bound.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ppds_bench.core import PrivacyError
from ppds_bench.privacy.clipping import clip_factors
from ppds_bench.privacy.stream import SecretStream


class Pool(NamedTuple):
    """Row indices, grouped by person."""

    rows: NDArray[np.intp]
    starts: NDArray[np.intp]
    counts: NDArray[np.int64]

    def batch(self, stream: SecretStream, rate: float) -> NDArray[np.int64]:
        """Each person joins with probability `rate`, with one of their records, drawn in secret."""
        joined = stream.poisson_indices(len(self.starts), rate)
        places = self.starts[joined] + stream.integers(self.counts[joined], joined.shape)
        return self.rows[places]


class People:
    def __init__(self, person: NDArray[np.int64], labels: NDArray[np.int64]) -> None:
        if (np.diff(person) < 0).any():
            raise PrivacyError("A person's records must be adjacent.")
        self.everyone = _pool(person, np.arange(len(person)))
        self.index = np.repeat(np.arange(len(self.everyone.starts)), self.everyone.counts)
        """Each record's person, counted from 0."""
        self._labels = labels

    def of_class(self, label: int) -> Pool:
        """A person counts for the class of their first record alone, so classes share nobody."""
        first_labels = self._labels[self.everyone.starts][self.index]
        return _pool(self.index, np.flatnonzero((first_labels == label) & (self._labels == label)))

    def spans(self, length: int) -> Iterator[slice]:
        """Runs of about `length` records that part no person's."""
        starts = self.everyone.starts
        firsts = starts[np.unique(starts // length, return_index=True)[1]].tolist()
        return map(slice, firsts, [*firsts[1:], len(self.index)])


def _pool(person: NDArray[np.int64], rows: NDArray[np.intp]) -> Pool:
    _, starts, counts = np.unique(person[rows], return_index=True, return_counts=True)
    return Pool(rows, starts, counts.astype(np.int64))


def norms(rows: Tensor, group: Tensor, person: Tensor, *, outer: bool) -> Tensor:
    """The norm of each person's mean, laid out over all groups as one vector.

    `person` counts from 0. With `outer`, the mean is of the rows' outer products.
    """
    pairs, pair = torch.stack([person, group]).unique(dim=1, return_inverse=True)
    counts = person.bincount()
    squares = rows.new_zeros(len(counts))  # On CUDA, `bincount` with weights is not deterministic.
    if outer:  # The inner product of two outer products is the square of the rows' own.
        products = (rows @ rows.T).square_().masked_fill_(pair[:, None] != pair, 0)
        squares.index_add_(0, person, products.sum(1))
    else:
        sums = rows.new_zeros(pairs.shape[1], rows.shape[1]).index_add_(0, pair, rows)
        squares.index_add_(0, pairs[0], sums.square().sum(1))
    return squares.sqrt() / counts


def weighted(rows: Tensor, group: Tensor, person: Tensor, bound: float, *, outer: bool) -> Tensor:
    """Rows that add up, for each person, to that person's mean clipped to `bound`."""
    weights = clip_factors(norms(rows, group, person, outer=outer), bound) / person.bincount()
    return rows * (weights.sqrt() if outer else weights)[person, None]
