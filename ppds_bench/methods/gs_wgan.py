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
from ppds_bench.methods.networks.nearest import NearestCritic
from ppds_bench.methods.networks.small import SMALL, Coarsen
from ppds_bench.methods.training import Average, adam, blacken, descend, generate
from ppds_bench.privacy.critics import Critic, CriticBank
from ppds_bench.privacy.handle import PrivateData
from ppds_bench.privacy.plan import Plan, Release

BETAS = (0.5, 0.9)


@dataclass(frozen=True)
class GSWGAN(Method):
    iterations: Count
    batch_size: Count
    clip: Positive
    generator: Literal["conv", "linear", "authors"]
    generator_width: Count
    grid: Count
    code_size: Count
    learning_rate: Positive
    averaging: Decay
    critic: Literal["nearest", "small", "authors"]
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
        check_batch(self.critic_batch_size, schema.size, "critic_batch_size")
        images = self.iterations * self.batch_size
        return Plan((Release("feedback", "shard_feedback", images, rate=1 / self.critics),))

    def fit(self, data: PrivateData, run: Fit) -> State:
        schema = data.schema
        generator = self._generator(schema).to(run.device)
        average = Average(generator, self.averaging)
        optimiser = adam(generator.parameters(), self.learning_rate, BETAS)
        panel = (_Nearest if self.critic == "nearest" else _Trained)(self, data, run, generator)
        warm = panel.warm_cycles * math.ceil(self.critics / self.critics_per_iteration)
        parts = {"generator": generator, "average": average, "optimiser": optimiser}
        for step in run.steps(warm + self.iterations, **parts):
            panel.train(warming=step < warm)
            if step < warm:
                continue
            labels = torch.randint(schema.n_classes, (self.batch_size,), device=run.device)
            images, slope = panel.judge(labels)
            descend(optimiser, images, slope / self.batch_size)
            average.update(step - warm)
        return average.network.state_dict()

    def sample(self, state: State, schema: Schema, labels: Tensor) -> Batches:
        for images, batch in generate(self._generator(schema).eval(), state, labels):
            yield blacken(images, self.black), batch

    def _generator(self, schema: Schema) -> nn.Module:
        if self.generator == "authors":
            return ResNetGenerator(schema, schema.n_classes, self.code_size, self.generator_width)
        return SMALL[self.generator](schema, schema.n_classes, self.code_size, self.grid)

    def bank(self, data: PrivateData, critic: Critic) -> CriticBank:
        settings = {"lr": self.critic_learning_rate, "betas": BETAS}
        return data.critics(
            "feedback", critic, group_size=self.critics_per_iteration, adam=settings
        )


class _Trained:
    """Critics that go on training, a group at each iteration."""

    def __init__(self, method: GSWGAN, data: PrivateData, run: Fit, generator: nn.Module) -> None:
        self.method, self.generator, self.warm_cycles = method, generator, method.warm_cycles
        kind, classes = (
            (SmallCritic if method.critic == "small" else ConvCritic),
            data.schema.n_classes,
        )
        self.bank = method.bank(data, kind(data.schema, method.critic_width, method.penalty))
        # Critics meet a public table of fakes, [step, class, variant], and look up each real
        # record's partner in it. So no real label ever enters the generator.
        table = (method.critic_steps, classes, math.ceil(method.critic_batch_size / classes))
        self.labels = torch.arange(classes, device=run.device)[:, None].expand(table)

    def train(self, *, warming: bool) -> None:
        steps, size = self.method.critic_steps, self.method.critic_batch_size
        with torch.no_grad():
            fakes = self.generator(self.labels.flatten()).unflatten(0, self.labels.shape)
        self.bank.train_next(size, fakes, torch.rand(steps, size, device=fakes.device))

    def judge(self, labels: Tensor) -> tuple[Tensor, Tensor]:
        """Generated images, and the noised slope at them."""
        images = self.generator(labels)
        return images, self.bank.noised_feedback(images, labels, clip=self.method.clip)


class _Nearest:
    """Critics that read their shards once, and judge coarse images."""

    warm_cycles = 1

    def __init__(self, method: GSWGAN, data: PrivateData, run: Fit, generator: nn.Module) -> None:
        self.clip, self.generator = method.clip, generator
        grid = max(data.schema.shape) if method.generator == "authors" else method.grid
        coarsen = Coarsen(data.schema, grid).to(run.device)
        self.critic = NearestCritic(data.schema, method.critics, coarsen)
        self.bank = method.bank(data, self.critic)

    def train(self, *, warming: bool) -> None:
        if warming:
            self.bank.train_next(self.critic.draws, torch.zeros(1))

    def judge(self, labels: Tensor) -> tuple[Tensor, Tensor]:
        images = self.critic.coarsen(self.generator(labels))
        fakes = self.critic.nearest_fakes(self.generator, images, labels)
        return images, self.bank.noised_feedback(images, labels, fakes, clip=self.clip)
