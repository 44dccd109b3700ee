"""Secret critics, each with a separate shard of the images: trained, or by nearest record."""

import math
from dataclasses import dataclass
from typing import Annotated, Literal

import torch
from pydantic import Field
from torch import Tensor, nn

from ppds_bench.core import Schema
from ppds_bench.core.interfaces.method import Fit
from ppds_bench.core.settings import Count, NonNegative, Positive, Whole
from ppds_bench.kinds.images.methods.generators import WithGenerator
from ppds_bench.kinds.images.methods.networks.gs_wgan import (
    ConvCritic,
    ResNetGenerator,
    SmallCritic,
)
from ppds_bench.kinds.images.methods.networks.nearest import NearestCritic
from ppds_bench.kinds.images.methods.networks.per_class import PerClassCritic
from ppds_bench.privacy.critics import Critic
from ppds_bench.privacy.handle import PrivateData

BETAS = (0.5, 0.9)


@dataclass(frozen=True)
class WithCritics(WithGenerator):
    generator_width: Count
    critic: Literal["nearest", "small", "authors"]
    critic_width: Count
    critics_per_iteration: Count
    critic_steps: Count
    critic_batch_size: Count
    critic_learning_rate: Positive
    penalty: NonNegative
    warm_cycles: Whole

    def authors_network(self, schema: Schema) -> nn.Module:
        return ResNetGenerator(schema, schema.n_classes, self.code_size, self.generator_width)

    def critic_network(self, schema: Schema, count: int, device: torch.device) -> Critic:
        """The critic of each of `count` shards."""
        if self.critic == "nearest":
            return NearestCritic(schema, count, self.coarsen(schema).to(device))
        kind = SmallCritic if self.critic == "small" else ConvCritic
        return kind(schema, self.critic_width, self.penalty)

    def records_per_step(self) -> int:
        """How many records of its shard a trained critic draws for one step."""
        return self.critic_batch_size


Critics = Annotated[Count, Field(le=10_000)]


class CriticTrainer:
    """Trains the secret critics, and prepares generated images for them.

    Trained critics go on training, a group at each iteration. The nearest critics read their
    shards once. They and the per-class critics judge coarse images.
    """

    def __init__(
        self,
        method: WithCritics,
        data: PrivateData,
        run: Fit,
        generator: nn.Module,
        release: str,
        count: int,
    ) -> None:
        schema, self._method, self._generator = data.schema, method, generator
        self.critic = method.critic_network(schema, count, run.device)
        adam = {"lr": method.critic_learning_rate, "betas": BETAS}
        group = method.critics_per_iteration
        self.bank = data.critics(release, self.critic, group_size=group, adam=adam)
        cycles = 1 if method.critic == "nearest" else method.warm_cycles
        self.warm = cycles * math.ceil(count / group)
        """The iterations before the generator starts."""
        # Critics meet a public table of fakes, [step, class, variant], and look up each real
        # record's partner in it. So no real label ever enters the generator.
        classes = schema.n_classes
        table = (method.critic_steps, classes, math.ceil(method.records_per_step() / classes))
        self._labels = torch.arange(classes, device=run.device)[:, None].expand(table)

    def train(self, iteration: int) -> None:
        if not isinstance(self.critic, NearestCritic):
            steps, size = self._method.critic_steps, self._method.records_per_step()
            with torch.no_grad():
                fakes = self.images(self._labels.flatten()).unflatten(0, self._labels.shape)
            self.bank.train_next(size, fakes, torch.rand(steps, size, device=fakes.device))
        elif iteration < self.warm:
            self.bank.train_next(self.critic.draws, torch.zeros(1))

    def images(self, labels: Tensor) -> Tensor:
        """Generate images for these labels, at the resolution that the critics see."""
        images: Tensor = self._generator(labels)
        if isinstance(self.critic, NearestCritic | PerClassCritic):
            images = self.critic.coarsen(images)
        return images

    def context(self, images: Tensor, labels: Tensor) -> tuple[Tensor, ...]:
        """What a critic's feedback needs beside an image and its label. It is public."""
        if isinstance(self.critic, NearestCritic):
            return (self.critic.nearest_fakes(self._generator, images, labels),)
        return ()
