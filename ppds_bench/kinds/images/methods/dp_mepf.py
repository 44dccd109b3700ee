"""DP-MEPF: fit a generator to each class's noised moments of a pretrained network's features."""

import math
from dataclasses import dataclass
from typing import Annotated, Literal

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional as F

from ppds_bench.core import Schema
from ppds_bench.core.interfaces.method import Fit, PublicImages, State, check_batch
from ppds_bench.core.settings import Count, Decay
from ppds_bench.kinds.images.methods.generators import WithGenerator
from ppds_bench.kinds.images.methods.networks import perceptual
from ppds_bench.kinds.images.methods.networks.shared import one_hot
from ppds_bench.models import training
from ppds_bench.privacy.handle import PrivateData
from ppds_bench.privacy.plan import Plan, Release


@dataclass(frozen=True)
class DPMEPF(WithGenerator):
    encoder: Literal["imagenet", "random"]
    blocks: Annotated[int, Field(ge=0, le=8)]
    side: Count
    scaled: bool
    steps: Count
    batch_size: Count
    memory: Decay

    def plan(self, schema: Schema, epsilon: float) -> Plan:
        check_batch(self.batch_size, schema.size)
        return Plan((Release("moments", "sum"),))

    def fetch(self, schema: Schema, public: PublicImages) -> State | None:
        return perceptual.imagenet_weights() if self.encoder == "imagenet" else None

    def fit(self, data: PrivateData, run: Fit) -> State:
        schema, classes = data.schema, data.schema.n_classes
        weights = self.fetch(schema, run.public_images)
        encoder = perceptual.Perceptual(self.blocks, self.side, weights, scaled=self.scaled)
        encoder.to(run.device)
        if weights:
            run.pretrained(f"ImageNet-1k, through {perceptual.REPOSITORY}", encoder.parameters())
        blank = encoder(torch.zeros(1, *schema.shape, device=run.device))

        def moments(images: Tensor) -> Tensor:
            features = encoder(images) - blank
            both = F.normalize(features, dim=1), F.normalize(features.square(), dim=1)
            return torch.cat(both, 1)

        def release() -> Tensor:
            return data.noised_sum(
                "moments", lambda x, y: (moments(x[None])[0], y), clip=math.sqrt(2), groups=classes
            )

        target = run.once("moments", release) / schema.size
        generator = self.network(schema).to(run.device)
        average = training.Average(generator, self.averaging)
        optimiser = training.adam(generator.parameters(), self.learning_rate, (0.5, 0.999))
        # A batch is too small to tell the generator's moments, so earlier batches count too.
        remembered = nn.Module()
        remembered.register_buffer("gap", gap := torch.zeros_like(target))
        parts = {"generator": generator, "average": average, "remembered": remembered}
        for step in run.steps(self.steps, **parts, optimiser=optimiser):
            training.set_rate(optimiser, self.learning_rate * (1 - 0.8 * step / self.steps))
            labels = training.draw_labels(run, classes, self.batch_size)
            ours = moments(generator(labels))
            gap.lerp_(
                one_hot(labels, classes).T @ ours.detach() / len(labels) - target, 1 - self.memory
            )
            training.descend(optimiser, ours, gap[labels])
            average.update(step)
        return average.network.state_dict()
