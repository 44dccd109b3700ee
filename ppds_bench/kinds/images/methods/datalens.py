"""DataLens: each teacher votes with the signs of its gradient's largest entries."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from ppds_bench.core.settings import Count, NonNegative
from ppds_bench.kinds.images.methods.numerics.estimators import cosine_basis
from ppds_bench.kinds.images.methods.teachers import TeacherVoteMethod, VotingRule


@dataclass(frozen=True)
class DataLens(TeacherVoteMethod):
    waves: Count | None
    kept: Count
    threshold: NonNegative

    def ballot(self, images: Tensor, shape: tuple[int, ...]) -> VotingRule:
        axes = cosine_basis(shape, self.waves) if self.waves else torch.eye(images.shape[1])
        kept = min(self.kept, axes.shape[1])

        def cast(slopes: Tensor) -> Tensor:
            largest = slopes.abs().topk(kept, sorted=False).indices
            return slopes.sign() * torch.zeros_like(slopes).scatter(
                0, largest, torch.ones_like(slopes)
            )

        def count(shares: Tensor) -> Tensor:
            chosen = shares.sign() * (shares.abs() > self.threshold) if self.threshold else shares
            return chosen / math.sqrt(kept)

        return VotingRule(
            axes.to(images.device).expand(len(images), -1, -1), cast, math.sqrt(kept), count
        )
