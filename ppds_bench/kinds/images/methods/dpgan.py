"""DPGAN: one weight-clamped Wasserstein GAN for each class, its critic trained by DP-SGD."""

import itertools
import math
from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor, nn

from ppds_bench.core import Schema
from ppds_bench.core.errors import NotApplicableError
from ppds_bench.core.interfaces.method import Batches, Decoder, Fit, Method, State, check_batch
from ppds_bench.core.settings import Count, Decay, Fraction, Positive
from ppds_bench.kinds.images.methods.networks.shared import perceptron
from ppds_bench.kinds.images.methods.networks.small import SMALL
from ppds_bench.models.training import BY_BATCH, Average, blacken, descend, descend_flat, loaded
from ppds_bench.privacy import schedules
from ppds_bench.privacy.clipping import Term
from ppds_bench.privacy.handle import PrivateData
from ppds_bench.privacy.plan import Plan, Release

SAMPLE_BATCH = 300
"""The authors' generator normalises by batch statistics, so this size is part of the method."""


@dataclass(frozen=True)
class DPGAN(Method):
    epochs: Count
    batch_size: Count | None
    fakes: Count | None
    clip: Positive
    critic_hidden: tuple[Count, ...]
    critic_steps: Count
    critic_learning_rate: Positive
    clamp: Positive
    signed_pixels: bool
    generator: Literal["conv", "linear", "authors"]
    generator_width: Count
    grid: Count
    code_size: Count
    learning_rate: Positive
    averaging: Decay
    black: Decay
    noise_decay: Fraction = 1.0
    clip_decay: Fraction = 1.0

    def _schedule(self, schema: Schema) -> tuple[int, float, int]:
        """Batch size, sampling rate and steps of every class, from the nominal class size."""
        class_size = schema.size / schema.n_classes
        batch_size = self.batch_size or math.ceil(class_size / 24)
        check_batch(batch_size, class_size)
        return batch_size, batch_size / class_size, self.epochs * math.ceil(class_size / batch_size)

    def plan(self, schema: Schema, epsilon: float) -> Plan:
        _, rate, steps = self._schedule(schema)
        critic = Release("critic", "gradient", steps, rate, per_class=True)
        return schedules.staged(critic, self.noise_decay)

    def fit(self, data: PrivateData, run: Fit) -> State:
        schema, classes = data.schema, data.schema.n_classes
        batch_size, _, steps = self._schedule(schema)
        fakes = self.fakes or batch_size
        names = schedules.names_by_step(self.plan(schema, data.budget.epsilon))
        clip = self.clip if data.budget.guarantee == "dp" else math.inf
        generators = self._generators(schema).to(run.device)
        critics = nn.ModuleList(self.critic(schema) for _ in range(classes)).to(run.device)
        averages = [Average(generator, self.averaging) for generator in generators]
        optimisers = {
            f"{role}{label}": torch.optim.RMSprop(network.parameters(), rate)
            for role, networks, rate in (
                ("generator", generators, self.learning_rate),
                ("critic", critics, self.critic_learning_rate),
            )
            for label, network in enumerate(networks)
        }
        # A class's real batch grows with its share, and its fakes must weigh as much.
        weights = [1.0] * classes if run.shares is None else (classes * run.shares).tolist()
        unconditional = torch.zeros(fakes, dtype=torch.long, device=run.device)

        def encode(x: Tensor, y: Tensor) -> Tensor:
            return 2 * x.flatten(-3) - 1 if self.signed_pixels else x.flatten(-3)

        parts = {
            "generators": generators,
            "critics": critics,
            "averages": nn.ModuleList(averages),
            **optimisers,
        }
        for position in run.steps(classes * steps, **parts):
            label, step = divmod(position, steps)
            critic, generator_turn = critics[label], step % self.critic_steps == 0
            with torch.set_grad_enabled(generator_turn):
                images = encode(generators[label](unconditional), unconditional)
            fake = Term(images, torch.positive, weights[label] * batch_size / fakes)
            bound = schedules.decayed(clip, self.clip_decay, step, steps)
            total = data.noised_gradient(
                names[step], critic, encode, torch.neg, clip=bound, label=label, public=[fake]
            )
            descend_flat(optimisers[f"critic{label}"], total.div_(batch_size))
            for parameter in critic.parameters():
                parameter.detach().clamp_(-self.clamp, self.clamp)
            if generator_turn:
                descend(optimisers[f"generator{label}"], -critic(images).mean())
                averages[label].update(step // self.critic_steps)
        return nn.ModuleList(average.network for average in averages).state_dict()

    def sample(self, state: State, schema: Schema, labels: Tensor) -> Batches:
        generators = self._generators(schema)
        generators.load_state_dict(state)
        generators.to(labels.device)
        unconditional = labels.new_zeros(SAMPLE_BATCH)
        for batch in labels.split(SAMPLE_BATCH):
            # Every generator draws a full batch, and row i comes from the one that label i names.
            drawn = torch.stack([generator(unconditional) for generator in generators])
            images = drawn[batch, torch.arange(len(batch), device=labels.device)]
            yield blacken(images, self.black), batch

    def decoder(self, state: State, schema: Schema) -> Decoder:
        if self.generator == "authors":
            raise NotApplicableError(BY_BATCH)
        generators = loaded(self._generators(schema), state)

        def decode(labels: Tensor) -> Tensor:
            drawn = torch.stack([generator(0 * labels) for generator in generators])
            return drawn[labels, torch.arange(len(labels))]

        return decode

    def critic(self, schema: Schema) -> nn.Sequential:
        return perceptron([schema.features, *self.critic_hidden, 1], lambda: nn.LeakyReLU(0.2))

    def _generators(self, schema: Schema) -> nn.ModuleList:
        return nn.ModuleList(
            SMALL[self.generator](schema, 1, self.code_size, self.grid)
            if self.generator != "authors"
            else Generator(schema, self.code_size, self.generator_width)
            for _ in schema.classes
        )


class Generator(nn.Module):
    def __init__(self, schema: Schema, code_size: int, width: int) -> None:
        super().__init__()
        self.code_size = code_size
        self.layers = nn.Sequential(nn.Linear(code_size, width), nn.LeakyReLU(0.2))
        for inputs, outputs in itertools.pairwise([width, 2 * width, 4 * width, 8 * width]):
            norm = nn.BatchNorm1d(outputs, eps=0.8, track_running_stats=False)
            self.layers.extend([nn.Linear(inputs, outputs), norm, nn.LeakyReLU(0.2)])
        self.layers.extend(
            [nn.Linear(8 * width, schema.features), nn.Tanh(), nn.Unflatten(1, schema.shape)]
        )

    def forward(self, labels: Tensor) -> Tensor:
        return (self.layers(torch.randn(len(labels), self.code_size, device=labels.device)) + 1) / 2
