"""RDP-GAN as published, with noise on the discriminator's loss: a control with no guarantee."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ppds_bench.core import Schema
from ppds_bench.core.interfaces.method import Fit, State, check_batch
from ppds_bench.core.settings import Count, NonNegative, Positive
from ppds_bench.kinds.images.methods.generators import WithGenerator
from ppds_bench.kinds.images.methods.networks.shared import one_hot, perceptron
from ppds_bench.models import training
from ppds_bench.privacy.handle import PrivateData
from ppds_bench.privacy.plan import Plan

_BETAS, _LABEL_WEIGHT = (0.5, 0.999), 10.0


@dataclass(frozen=True)
class RDPGAN(WithGenerator):
    steps: Count
    batch_size: Count
    noise: NonNegative
    discriminator_hidden: tuple[Count, ...]
    discriminator_learning_rate: Positive

    def plan(self, schema: Schema, epsilon: float) -> Plan:
        check_batch(self.batch_size, schema.size)
        return Plan(raw_access="noise on a loss only rescales the exact gradient of real records")

    def fit(self, data: PrivateData, run: Fit) -> State:
        (x, y), schema, classes = data.raw(), data.schema, data.schema.n_classes
        generator = self.network(schema).to(run.device)
        judge = perceptron([schema.features + classes, *self.discriminator_hidden, 1], nn.ReLU).to(
            run.device
        )
        average = training.Average(generator, self.averaging)
        optimiser = training.adam(generator.parameters(), self.learning_rate, _BETAS)
        rival = training.adam(judge.parameters(), self.discriminator_learning_rate, _BETAS)

        def judged(images: Tensor, labels: Tensor) -> Tensor:
            return judge(
                torch.cat([images.flatten(1), _LABEL_WEIGHT * one_hot(labels, classes)], 1)
            )

        parts = {"generator": generator, "discriminator": judge, "average": average}
        for step in run.steps(self.steps, **parts, optimiser=optimiser, rival=rival):
            rows = torch.randint(len(y), (self.batch_size,), device=run.device)
            fakes = generator(labels := y[rows])
            loss = (
                F.softplus(-judged(x[rows], labels)) + F.softplus(judged(fakes.detach(), labels))
            ).mean()
            noise = self.noise / data.budget.epsilon * torch.randn((), device=run.device)
            training.descend(rival, loss * (1 + noise / (loss.detach() + 1e-6)))
            training.descend(optimiser, F.softplus(-judged(fakes, labels)).mean())
            average.update(step)
        return average.network.state_dict()
