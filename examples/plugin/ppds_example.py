"""A small but whole method, scorer and metric for ppds. Copy this folder to start your own."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor

from ppds_bench import Fit, Labelled, Method, Plan, PrivateData, Release, Schema, metric, scorer


@dataclass(frozen=True)
class ClassMeans(Method):
    """Each class's noised mean image, under random speckle"""

    steps: int = 200
    learning_rate: float = 0.1
    speckle: float = 0.2

    profiles: ClassVar[dict[str, dict[str, Any]]] = {"smoke": {"steps": 30}}

    def plan(self, schema: Schema, epsilon: float) -> Plan:
        return Plan((Release("sums", "sum"),))

    def fit(self, data: PrivateData, run: Fit) -> dict[str, Tensor]:
        schema = data.schema

        def vector(x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
            """One record's centred pixels and a 1 that counts it, for its class's sum."""
            return torch.cat([x.flatten() - 0.5, x.new_ones(1)]), y

        clip = math.sqrt(schema.features / 4 + 1)
        sums = run.once(
            "sums", lambda: data.noised_sum("sums", vector, clip=clip, groups=schema.n_classes)
        )
        means = 0.5 + sums[:, :-1] / sums[:, -1:].clamp(min=1)

        # The means would do as they are. The loop shows where your generator would train.
        generator = torch.nn.Embedding(schema.n_classes, schema.features).to(run.device)
        optimiser = torch.optim.Adam(generator.parameters(), self.learning_rate)
        for _ in run.steps(self.steps, generator=generator, optimiser=optimiser):
            optimiser.zero_grad()
            (generator.weight.sigmoid() - means).square().sum().backward()
            optimiser.step()
        return generator.state_dict()

    def sample(
        self, state: dict[str, Tensor], schema: Schema, labels: Tensor
    ) -> Iterator[tuple[Tensor, Tensor]]:
        means = state["weight"].to(labels.device).sigmoid().view(-1, *schema.shape)
        for batch in labels.split(500):
            images = means[batch]
            yield (images + self.speckle * torch.randn_like(images)).clamp(0, 1), batch


@scorer
def nearest_mean(
    images: np.ndarray, labels: np.ndarray, queries: np.ndarray, seed: int
) -> np.ndarray:
    """The class whose mean image is nearest"""
    means = [images[labels == label].mean(axis=0) for label in range(labels.max() + 1)]
    return -np.stack([np.square(queries - mean).sum(axis=(1, 2, 3)) for mean in means], axis=1)


@metric(label="Brightness gap", better="lower")
def brightness_gap(real: Labelled, synthetic: Labelled) -> float:
    """Difference of the mean pixel values"""
    return abs(float(real.x.mean() - synthetic.x.mean()))
