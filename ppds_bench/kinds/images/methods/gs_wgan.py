"""GS-WGAN: a generator learns from the noised feedback of secret critics, one per image."""

from dataclasses import dataclass
from typing import Annotated, Literal

import torch
from pydantic import Field

from ppds_bench.core import Schema, UsageError
from ppds_bench.core.interfaces.method import Fit, State, check_batch
from ppds_bench.core.settings import Count, Positive
from ppds_bench.kinds.images.methods.critics import BETAS, Critics, CriticTrainer, WithCritics
from ppds_bench.kinds.images.methods.networks.per_class import PerClassCritic
from ppds_bench.models.training import Average, adam, descend
from ppds_bench.privacy.critics import Critic
from ppds_bench.privacy.handle import PrivateData
from ppds_bench.privacy.plan import Plan, Release


@dataclass(frozen=True)
class GSWGAN(WithCritics):
    critic: Literal["per_class", "nearest", "small", "authors"]  # type: ignore[assignment]
    iterations: Count
    batch_size: Count
    clip: Positive
    critics: Critics
    per_class_width: Count
    per_class_batch_size: Annotated[Count, Field(le=10_000)]
    per_class_learning_rate: Positive
    per_class_penalty: Positive

    def critic_network(self, schema: Schema, count: int, device: torch.device) -> Critic:
        if self.critic != "per_class":
            return super().critic_network(schema, count, device)
        return PerClassCritic(
            schema,
            self.per_class_width,
            self.per_class_penalty,
            self.per_class_learning_rate,
            self.coarsen(schema).to(device),
        )

    def records_per_step(self) -> int:
        return self.per_class_batch_size if self.critic == "per_class" else self.critic_batch_size

    def plan(self, schema: Schema, epsilon: float) -> Plan:
        check_batch(self.critic_batch_size, schema.size, "critic_batch_size")
        # The critics are secret, so nothing could report that they had diverged.
        if self.per_class_learning_rate * self.per_class_penalty >= 1:
            raise UsageError(
                "The critics would diverge. Keep the product of method.per_class_learning_rate "
                "and method.per_class_penalty below 1."
            )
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
