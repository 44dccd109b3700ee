"""PEARL: DP-MERF's release, and a critic that weights its frequencies against the generator."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from ppds_bench.core import Schema
from ppds_bench.core.interfaces.method import Fit, State, check_batch
from ppds_bench.core.settings import Count, NonNegative, Positive
from ppds_bench.kinds.images.methods.generators import WithGenerator
from ppds_bench.kinds.images.methods.networks.shared import one_hot
from ppds_bench.kinds.images.methods.networks.small import Coarsen
from ppds_bench.models import training
from ppds_bench.privacy.handle import PrivateData
from ppds_bench.privacy.plan import Plan, Release

_LEAST_DISTANCE = 0.01
"""Of the mean squared distance, for each pixel."""


@dataclass(frozen=True)
class PEARL(WithGenerator):
    frequencies: Count
    bandwidth: Positive
    steps: Count
    batch_size: Count
    critic_every: Count
    critic_learning_rate: Positive
    critic_reach: NonNegative

    def plan(self, schema: Schema, epsilon: float) -> Plan:
        check_batch(self.batch_size, schema.size)
        return Plan(
            (Release("embedding", "sum", share=0.98), Release("distance", "sum", share=0.02))
        )

    def fit(self, data: PrivateData, run: Fit) -> State:
        schema, coarsen = data.schema, self.coarsen(data.schema).to(run.device)
        distance = run.once("distance", lambda: _mean_squared_distance(data, coarsen))
        normals = torch.randn(coarsen.features, self.frequencies).to(run.device)
        projection = normals / (self.bandwidth * distance).sqrt()

        def features(images: Tensor) -> Tensor:
            angles = coarsen(images) @ projection
            return torch.cat([angles.cos(), angles.sin()], -1) / math.sqrt(self.frequencies)

        def release() -> Tensor:
            return data.noised_sum(
                "embedding", lambda x, y: (features(x), y), clip=1.0, groups=schema.n_classes
            )

        target = run.once("embedding", release) / schema.size
        generator, critic = self.network(schema).to(run.device), Critic(normals.square())
        average = training.Average(generator, self.averaging)
        optimiser = training.adam(generator.parameters(), self.learning_rate)
        rival = training.adam(critic.parameters(), self.critic_learning_rate)

        def errors() -> Tensor:
            labels = training.draw_labels(run, schema.n_classes, self.batch_size)
            ours = one_hot(labels, schema.n_classes).T @ features(generator(labels)) / len(labels)
            return (ours - target).square().view(-1, self.frequencies).sum(0)

        parts = {"generator": generator, "critic": critic, "average": average}
        for step in run.steps(self.steps, **parts, optimiser=optimiser, rival=rival):
            training.set_rate(optimiser, self.learning_rate * 0.9 ** (5 * step // self.steps))
            training.descend(optimiser, self.frequencies * errors() @ critic().detach())
            average.update(step)
            if (step + 1) % self.critic_every == 0:
                with torch.no_grad():
                    fixed_errors = errors()
                training.descend(rival, -self.frequencies * fixed_errors @ critic())
                reach = self.critic_reach / math.sqrt(coarsen.features)
                critic.change.detach().clamp_(-reach, reach)
        return average.network.state_dict()


class Critic(nn.Module):
    """Importance weights for frequencies whose precision is exp(`change`) times the drawn ones'."""

    def __init__(self, squares: Tensor) -> None:
        """`squares` has each frequency's squared entries as a column, over their variance."""
        super().__init__()
        self._squares, self.change = squares, nn.Parameter(squares.new_zeros(len(squares)))

    def forward(self) -> Tensor:
        return (-0.5 * self.change.expm1() @ self._squares).softmax(0)


def _mean_squared_distance(data: PrivateData, coarsen: Coarsen) -> Tensor:
    """A noised estimate of the mean squared distance between two records: twice their variance."""
    root = math.sqrt(data.schema.features)

    def moments(x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
        offset = coarsen(x - 0.5)
        return torch.cat([offset, offset.square().sum()[None] / root]), 0 * y

    sums = data.noised_sum("distance", moments, clip=math.sqrt(5) * root / 4, groups=1)[0]
    mean, noise = sums / data.schema.size, data.deviation("distance") / data.schema.size
    variance = root * mean[-1] - (mean[:-1].square() - noise**2).sum()
    return (2 * variance).clamp(
        max(_LEAST_DISTANCE * root**2, min(2 * root * noise, root**2 / 8)), root**2 / 2
    )
