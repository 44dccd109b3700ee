"""DP-CGAN: one conditional GAN, its discriminator trained by DP-SGD."""

import math
from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ppds_bench.core import Schema
from ppds_bench.core.interfaces.method import Batches, Decoder, Fit, Method, State, check_batch
from ppds_bench.core.settings import Count, Decay, Fraction, Positive
from ppds_bench.kinds.images.methods.networks.shared import one_hot, perceptron
from ppds_bench.kinds.images.methods.networks.small import SMALL
from ppds_bench.models.training import (
    Average,
    adam,
    blacken,
    descend,
    descend_flat,
    generate,
    loaded,
    set_rate,
)
from ppds_bench.privacy import schedules
from ppds_bench.privacy.clipping import Term
from ppds_bench.privacy.handle import PrivateData
from ppds_bench.privacy.plan import Plan, Release


@dataclass(frozen=True)
class DPCGAN(Method):
    steps: Count
    batch_size: Count | None
    fakes: Count | None
    clip: Positive
    discriminator_hidden: tuple[Count, ...]
    discriminator_steps: Count
    discriminator_optimiser: Literal["adam", "sgd"]
    discriminator_learning_rate: Positive
    label_weight: Positive
    generator: Literal["conv", "linear", "authors"]
    generator_width: Count
    grid: Count
    code_size: Count
    learning_rate: Positive
    momentum: Decay
    averaging: Decay
    black: Decay
    clip_tensors: bool = False
    always_clip: bool = False
    noise_decay: Fraction = 1.0
    clip_decay: Fraction = 1.0

    def _batch_size(self, schema: Schema) -> int:
        return self.batch_size or math.ceil(schema.size / 100)

    def plan(self, schema: Schema, epsilon: float) -> Plan:
        batch_size = self._batch_size(schema)
        check_batch(batch_size, schema.size)
        steps = Release("discriminator", "gradient", self.steps, batch_size / schema.size)
        return schedules.staged(steps, self.noise_decay)

    def fit(self, data: PrivateData, run: Fit) -> State:
        schema, classes = data.schema, data.schema.n_classes
        batch_size = self._batch_size(schema)
        fakes = self.fakes or batch_size
        names = schedules.names_by_step(self.plan(schema, data.budget.epsilon))
        clip = self.clip if self.always_clip or data.budget.guarantee == "dp" else math.inf
        generator = self._generator(schema).to(run.device)
        judge = self.discriminator(schema).to(run.device)
        average = Average(generator, self.averaging)
        betas, judge_rate = (self.momentum, 0.999), self.discriminator_learning_rate
        optimiser = adam(generator.parameters(), self.learning_rate, betas)
        judge_optimiser = (
            adam(judge.parameters(), judge_rate, betas)
            if self.discriminator_optimiser == "adam"
            else torch.optim.SGD(judge.parameters(), judge_rate)
        )

        def encode(x: Tensor, y: Tensor) -> Tensor:
            return torch.cat([x.flatten(-3), self.label_weight * one_hot(y, classes)], dim=-1)

        for step in run.steps(
            self.steps,
            generator=generator,
            discriminator=judge,
            average=average,
            optimiser=optimiser,
            discriminator_optimiser=judge_optimiser,
        ):
            generator_turn = (step + 1) % self.discriminator_steps == 0
            labels = torch.randint(classes, (fakes,), device=run.device)
            with torch.set_grad_enabled(generator_turn):
                inputs = encode(generator(labels), labels)
            fake = Term(inputs, F.softplus, batch_size / fakes)
            total = data.noised_gradient(
                names[step],
                judge,
                encode,
                _real_loss,
                clip=schedules.decayed(clip, self.clip_decay, step, self.steps),
                public=[fake],
                by_tensor=self.clip_tensors,
            )
            if self.discriminator_optimiser == "sgd":
                set_rate(judge_optimiser, judge_rate * (1 - 0.48 * min(step / 9999, 1)))
            descend_flat(judge_optimiser, total.div_(batch_size))
            if generator_turn:
                descend(optimiser, _real_loss(judge(inputs)).mean())
                average.update(step // self.discriminator_steps)
        return average.network.state_dict()

    def sample(self, state: State, schema: Schema, labels: Tensor) -> Batches:
        for images, batch in generate(self._generator(schema), state, labels):
            yield blacken(images, self.black), batch

    def decoder(self, state: State, schema: Schema) -> Decoder:
        return loaded(self._generator(schema), state)

    def discriminator(self, schema: Schema) -> nn.Sequential:
        return _network([schema.features + schema.n_classes, *self.discriminator_hidden, 1])

    def _generator(self, schema: Schema) -> nn.Module:
        if self.generator == "authors":
            return Generator(schema, self.code_size, self.generator_width)
        return SMALL[self.generator](schema, schema.n_classes, self.code_size, self.grid)


def _real_loss(logits: Tensor) -> Tensor:
    return F.softplus(-logits)


def _network(sizes: list[int]) -> nn.Sequential:
    network = perceptron(sizes, nn.ReLU)
    for layer in network:
        if isinstance(layer, nn.Linear):
            nn.init.kaiming_normal_(layer.weight)
            nn.init.zeros_(layer.bias)
    return network


class Generator(nn.Module):
    def __init__(self, schema: Schema, code_size: int, width: int) -> None:
        super().__init__()
        self.schema, self.code_size = schema, code_size
        self.layers = _network([code_size + schema.n_classes, width, schema.features])

    def forward(self, labels: Tensor) -> Tensor:
        code = 2 * torch.rand(len(labels), self.code_size, device=labels.device) - 1
        inputs = torch.cat([code, one_hot(labels, self.schema.n_classes)], dim=1)
        return self.layers(inputs).sigmoid().unflatten(1, self.schema.shape)
