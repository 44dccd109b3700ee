"""DP-Distil: optimise images until a public encoder's features of them match noised moments."""

from dataclasses import dataclass
from typing import Annotated

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional as F

from ppds_bench.core import Schema, public_models
from ppds_bench.core.interfaces.method import Batches, Fit, Method, PublicImages, State
from ppds_bench.core.settings import Count, Decay, NonNegative, Positive
from ppds_bench.kinds.images.encoders import dinov2, inputs
from ppds_bench.kinds.images.methods import stored_images
from ppds_bench.kinds.images.methods.networks.pyramid import Pyramid, random_views, total_variation
from ppds_bench.kinds.images.methods.numerics import feature_moments
from ppds_bench.kinds.images.methods.numerics.feature_moments import Directions, centred
from ppds_bench.models import training
from ppds_bench.privacy.handle import PrivateData
from ppds_bench.privacy.plan import Plan

Side = Annotated[int, Field(ge=dinov2.PATCH, le=518, multiple_of=dinov2.PATCH)]
_RANDOM = "random"
_BETAS, _WEIGHT_DECAY = (0.5, 0.95), 0.2
"""Without the decay, pixels drift to black, white and pure colours."""
_MEMORY = 0.7
"""Decay of the running mean of each image's features, over its views."""


@dataclass(frozen=True)
class DPDistil(Method):
    encoder: Annotated[str, Field(min_length=1)]
    side: Side
    ridge: Positive
    images: Count
    steps: Count
    sides: Annotated[tuple[Side, ...], Field(min_length=1)]
    batch_size: Count
    learning_rate: Positive
    diversity: NonNegative
    smoothness: NonNegative
    crop: Decay

    def plan(self, schema: Schema, epsilon: float) -> Plan:
        return feature_moments.PLAN

    def fetch(self, schema: Schema, public: PublicImages) -> dinov2.Weights | None:
        if self.encoder == _RANDOM:
            return None
        return dinov2.read_weights(public_models.fetched(self.encoder).folder)

    def fit(self, data: PrivateData, run: Fit) -> State:
        if weights := self.fetch(data.schema, run.public_images):
            run.uses_models(public_models.fetched(self.encoder))
        encoder = dinov2.Dinov2(
            weights or dinov2.random_weights(), run.device, inputs.precision(run.device)
        )

        def release() -> Tensor:
            with data.transformed(encoder.of_one_image(self.side), alone=True):
                centre, targets = feature_moments.released_directions(data, self.ridge)
            return torch.cat([centre[None], targets])

        released = run.once("directions", release)
        images = self._distilled(encoder, Directions(released[0], released[1:]), data.schema, run)
        return stored_images.as_state(images, data.schema.n_classes)

    def _distilled(
        self, encoder: dinov2.Dinov2, directions: Directions, schema: Schema, run: Fit
    ) -> Tensor:
        """Equally many images of each class, class after class. No record is read here."""
        classes, (centre, targets) = schema.n_classes, directions
        each = max(self.images // classes, 1)
        labels = torch.arange(classes, device=run.device).repeat_interleave(each)
        pyramid = Pyramid(len(labels), schema.shape).to(run.device)
        optimiser = torch.optim.AdamW(
            pyramid.parameters(), self.learning_rate, _BETAS, weight_decay=_WEIGHT_DECAY
        )
        memory = nn.Module()
        memory.register_buffer("seen", seen := targets.new_zeros(len(labels), len(centre)))
        for step in run.steps(self.steps, images=pyramid, memory=memory, optimiser=optimiser):
            training.set_rate(optimiser, self.learning_rate * min(1, 2.05 - 2 * step / self.steps))
            side = self.sides[step * len(self.sides) // self.steps]
            for start in range(0, len(labels), self.batch_size):
                rows = slice(start, start + self.batch_size)
                images = pyramid(rows)
                features = centred(encoder(random_views(images, self.crop), side), centre)
                seen[rows].lerp_(features.detach(), 1 - _MEMORY)
                wanted = self._wanted(targets, seen.view(classes, each, -1).mean(1))[labels[rows]]
                losses = self.smoothness * total_variation(images) - (features * wanted).sum(1)
                (slopes,) = torch.autograd.grad(losses.sum(), images)
                # A few views give huge gradients, which would stall Adam for many steps.
                images.backward(F.normalize(slopes.flatten(1)).view_as(images))
            optimiser.step()
            optimiser.zero_grad()
        return pyramid().detach()

    def _wanted(self, targets: Tensor, means: Tensor) -> Tensor:
        """For each class: toward its target, and away from whatever else its images share."""
        beside_target = means - (means * targets).sum(1, keepdim=True) * targets
        return targets - self.diversity * beside_target

    def sample(self, state: State, schema: Schema, labels: Tensor) -> Batches:
        for images, batch in stored_images.drawn(state, labels):
            yield random_views(images, self.crop).clamp(0, 1), batch
