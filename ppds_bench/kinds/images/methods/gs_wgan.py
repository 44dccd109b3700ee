"""GS-WGAN: a generator learns from the noised feedback of secret critics, one per image."""

from dataclasses import dataclass

import torch

from ppds_bench.core import Schema
from ppds_bench.core.interfaces.method import Fit, State, check_batch
from ppds_bench.core.settings import Count, Positive
from ppds_bench.kinds.images.methods.critics import BETAS, Critics, CriticTrainer, WithCritics
from ppds_bench.models.training import Average, adam, descend
from ppds_bench.privacy.handle import PrivateData
from ppds_bench.privacy.plan import Plan, Release


@dataclass(frozen=True)
class GSWGAN(WithCritics):
    iterations: Count
    batch_size: Count
    clip: Positive
    critics: Critics

    def plan(self, schema: Schema, epsilon: float) -> Plan:
        check_batch(self.critic_batch_size, schema.size, "critic_batch_size")
        images = self.iterations * self.batch_size
        return Plan((Release("feedback", "shard_feedback", images, rate=1 / self.critics),))

    def fit(self, data: PrivateData, run: Fit) -> State:
        generator = self.network(data.schema).to(run.device)
        average = Average(generator, self.averaging)
        optimiser = adam(generator.parameters(), self.learning_rate, BETAS)
        critics = CriticTrainer(self, data, run, generator, "feedback", self.critics)
        parts = {"generator": generator, "average": average, "optimiser": optimiser}
        for step in run.steps(critics.warm + self.iterations, **parts):
            critics.train(step)
            if step < critics.warm:
                continue
            labels = torch.randint(data.schema.n_classes, (self.batch_size,), device=run.device)
            images = critics.images(labels)
            context = critics.context(images, labels)
            slope = critics.bank.noised_feedback(images, labels, *context, clip=self.clip)
            descend(optimiser, images, slope / self.batch_size)
            average.update(step - critics.warm)
        return average.network.state_dict()
