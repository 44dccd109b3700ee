"""A method's own questions about records that are tensors, such as images."""

import math

import numpy as np
import torch
from torch import Tensor

from ppds_bench.core.arrays import Ints
from ppds_bench.privacy import nearest_votes
from ppds_bench.privacy.adaptive_queries import AdaptiveQueries, numbered
from ppds_bench.privacy.ledger import Ledger


class RecordQueries(AdaptiveQueries):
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
        noised = self._ledger.release(self._release, exact, 1.0, share=share)
        return torch.from_numpy(noised).float().to(self._x.device)
