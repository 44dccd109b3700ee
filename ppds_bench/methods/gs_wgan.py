"""GS-WGAN: a generator learns from the noised feedback of secret critics, one per image."""

import math
from dataclasses import dataclass
from typing import Annotated, Literal

import torch
from pydantic import Field
from torch import Tensor, nn

from ppds_bench.core import Schema
from ppds_bench.core.settings import Count, Decay, NonNegative, Positive, Whole
from ppds_bench.methods.base import Batches, Fit, Method, State, check_batch
from ppds_bench.methods.networks.gs_wgan import ConvCritic, ResNetGenerator, SmallCritic
from ppds_bench.methods.networks.shared import LinearGenerator
from ppds_bench.methods.training import Average, adam, blacken, descend, generate
from ppds_bench.privacy.handle import PrivateData
from ppds_bench.privacy.plan import Plan, Release

BETAS = (0.5, 0.9)


@dataclass(frozen=True)
class GSWGAN(Method):
    iterations: Count
    batch_size: Count
    clip: Positive
    generator: Literal["linear", "authors"]
    generator_width: Count
    grid: Count
    code_size: Count
    learning_rate: Positive
    averaging: Decay
    critic: Literal["small", "authors"]
    critic_width: Count
    critics: Annotated[Count, Field(le=10_000)]
    critics_per_iteration: Count
    critic_steps: Count
    critic_batch_size: Count
    critic_learning_rate: Positive
    penalty: NonNegative
    warm_cycles: Whole
    black: Decay

    def plan(self, schema: Schema, epsilon: float) -> Plan:
        check_batch(self.batch_size, schema.size)
        check_batch(self.critic_batch_size, schema.size, "critic_batch_size")
        images = self.iterations * self.batch_size
        return Plan((Release("feedback", "shard_feedback", images, rate=1 / self.critics),))

    def fit(self, data: PrivateData, run: Fit) -> State:
        schema, classes = data.schema, data.schema.n_classes
        generator = self._generator(schema).to(run.device)
        average = Average(generator, self.averaging)
        optimiser = adam(generator.parameters(), self.learning_rate, BETAS)
        critic = SmallCritic if self.critic == "small" else ConvCritic
        critics = data.critics(
            "feedback",
            critic(schema, self.critic_width, self.penalty),
            group_size=self.critics_per_iteration,
            adam={"lr": self.critic_learning_rate, "betas": BETAS},
        )

        # Critics meet a public table of fakes, [step, class, variant], and look up each real
        # record's partner in it. So no real label ever enters the generator.
        table = (self.critic_steps, classes, math.ceil(self.critic_batch_size / classes))
        table_labels = torch.arange(classes, device=run.device)[:, None].expand(table).flatten()
        warm = self.warm_cycles * math.ceil(self.critics / self.critics_per_iteration)
        parts = {"generator": generator, "average": average, "optimiser": optimiser}
        for step in run.steps(warm + self.iterations, **parts):
            with torch.no_grad():
                fakes = generator(table_labels).unflatten(0, table)
            mix = torch.rand(self.critic_steps, self.critic_batch_size, device=run.device)
            critics.train_next(self.critic_batch_size, fakes, mix)
            if step < warm:
                continue
            labels = torch.randint(classes, (self.batch_size,), device=run.device)
            images = generator(labels)
            slope = critics.noised_feedback(images, labels, clip=self.clip)
            descend(optimiser, images, slope / self.batch_size)
            average.update(step - warm)
        return average.network.state_dict()

    def sample(self, state: State, schema: Schema, labels: Tensor) -> Batches:
        for images, batch in generate(self._generator(schema).eval(), state, labels):
            yield blacken(images, self.black), batch

    def _generator(self, schema: Schema) -> nn.Module:
        if self.generator == "authors":
            return ResNetGenerator(schema, schema.n_classes, self.code_size, self.generator_width)
        return LinearGenerator(schema, schema.n_classes, self.code_size, self.grid)
