"""G-PATE: teachers vote on binned random projections of their gradients."""

import math
from dataclasses import dataclass
from typing import Annotated

import torch
from pydantic import Field
from torch import Tensor

from ppds_bench.core.settings import Count, NonNegative
from ppds_bench.kinds.images.methods.networks.shared import one_hot
from ppds_bench.kinds.images.methods.teachers import TeacherVoteMethod, VotingRule

_REACH = 2.0
"""A teacher's gradient has length 1, so its projections are standard normal. The bins span ±
this."""


@dataclass(frozen=True)
class GPATE(TeacherVoteMethod):
    projections: Count
    bins: Annotated[int, Field(ge=2)]
    threshold: NonNegative

    def ballot(self, images: Tensor, shape: tuple[int, ...]) -> VotingRule:
        width = 2 * _REACH / self.bins

        def cast(slopes: Tensor) -> Tensor:
            """A teacher without a gradient abstains."""
            chosen = ((slopes + _REACH) / width).floor().clamp(0, self.bins - 1)
            return (one_hot(chosen, self.bins) * (slopes != 0)[:, None]).flatten()

        def tally(shares: Tensor) -> Tensor:
            most, winner = shares.unflatten(1, (self.projections, self.bins)).max(2)
            centres = (winner + 0.5) * width - _REACH
            return (
                centres * (most >= self.threshold) / math.sqrt(self.projections * images.shape[1])
            )

        axes = torch.randn(*images.shape, self.projections, device=images.device)
        return VotingRule(axes, cast, math.sqrt(self.projections), tally)
