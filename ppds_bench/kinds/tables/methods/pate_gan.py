"""PATE-GAN (Jordon, Yoon and van der Schaar 2019), with a fixed number of Gaussian votes.

Teachers learn from their own shards. A student sees only generated rows and the noised votes on
them, and the generator learns from the student.
"""

from dataclasses import dataclass
from typing import ClassVar

import torch
from torch import Tensor, nn

from ppds_bench.core import Schema
from ppds_bench.core.interfaces.method import Batches, Fit, Method, State
from ppds_bench.core.settings import Count, NonNegative, Positive, Share
from ppds_bench.kinds.tables.methods import bins, neural_generator
from ppds_bench.kinds.tables.schema import table_of
from ppds_bench.models import training
from ppds_bench.privacy.critics import Weights
from ppds_bench.privacy.handle import PrivateData
from ppds_bench.privacy.plan import Plan, Release

_MOST_TEACHERS, _FEWEST_TEACHERS = 2000, 2
_TEACHER_BATCH, _FAKES = 16, 64


@dataclass(frozen=True)
class _Teacher:
    """A logistic model with a weight for each bin and each bin of the target."""

    lookup: neural_generator.Lookup
    classes: int

    def initial(self) -> Weights:
        return {"bins": torch.zeros(self.classes * (self.lookup.width + 1))}

    def entries(self, places: Tensor, label: Tensor) -> Tensor:
        return places + label.clamp(max=self.classes - 1)[..., None] * (self.lookup.width + 1)

    def gradients(self, weights: Weights, x: Tensor, y: Tensor, *public: Tensor) -> Weights:
        slope = torch.zeros_like(weights["bins"])
        real = self.entries(self.lookup.places(x), self.lookup.label(x))
        for rows, truth in ((real, 1), (public[0], 0)):
            errors = (weights["bins"][rows].sum(1).sigmoid() - truth) / len(rows)
            slope = slope.scatter_add(0, rows.flatten(), errors[:, None].expand_as(rows).flatten())
        return {"bins": slope}

    def feedback(self, weights: Weights, image: Tensor, label: Tensor, *public: Tensor) -> Tensor:
        return weights["bins"][image].sum()

    def vote(self, weights: Weights, row: Tensor) -> Tensor:
        return self.feedback(weights, row, row).sign()[None]


@dataclass(frozen=True)
class PateGAN(Method):
    cpu_only: ClassVar[bool] = True

    bins: Count
    columns_share: Share
    rows_per_teacher: Count
    rounds: Count
    batch_size: Count
    hidden: Count
    teacher_rate: Positive
    student_steps: Count
    student_rate: Positive
    generator_rate: Positive
    anchor: NonNegative

    def plan(self, schema: Schema, epsilon: float) -> Plan:
        teachers = min(max(schema.size // self.rows_per_teacher, _FEWEST_TEACHERS), _MOST_TEACHERS)
        uses, share = self.rounds * self.batch_size, self.columns_share
        votes = Release("votes", "shard_vote", uses, share=1 - share, shards=teachers)
        return Plan((Release("columns", "adaptive", share=share), votes))

    def fit(self, data: PrivateData, run: Fit) -> State:
        binned = neural_generator.measured_bins(data, run, self.bins)
        network = neural_generator.started(binned, data.schema, self.hidden)
        lookup = neural_generator.Lookup(binned, table_of(data.schema).target_index)
        teacher = _Teacher(lookup, len(network.prior))
        count = next(r.shards for r in data.budget.plan.releases if r.name == "votes")
        bank = data.critics("votes", teacher, group_size=count, adam={"lr": self.teacher_rate})
        student = nn.Linear(lookup.width, teacher.classes)
        nn.init.zeros_(student.weight)
        learning = training.adam(student.parameters(), self.student_rate, weight_decay=1e-3)
        fooling = training.adam(network.parameters(), self.generator_rate, (0.5, 0.999))
        average = training.Average(network, 0.98)
        shares = torch.cat(
            [torch.tensor(bins.shares(column_bins)) for column_bins in binned]
        ).float()
        starts = torch.tensor([0, *network.sizes[:-1]]).cumsum(0)

        def opinion(marks: Tensor, label: Tensor) -> Tensor:
            return student(marks).gather(1, label[:, None])[:, 0]

        parts = {"generator": network, "student": student, "average": average}
        for step in run.steps(self.rounds, **parts, learning=learning, fooling=fooling):
            with torch.no_grad():
                marks, drawn, label = network(self.batch_size + _FAKES)
            rows = teacher.entries(drawn + starts, label)
            bank.train_next(_TEACHER_BATCH, rows[None, :_FAKES])
            votes = bank.noised_vote(rows[_FAKES:], teacher.vote, clip=1.0)[:, 0] / count
            for _ in range(self.student_steps):
                error = opinion(marks[_FAKES:], label[_FAKES:]) - votes
                training.descend(learning, error.square().mean())
            marks, _, label = network(4 * _FAKES)
            drift = ((marks.mean(0) - shares).square() / (shares + 0.01)).sum()
            training.descend(fooling, self.anchor * drift - opinion(marks, label).mean())
            average.update(step)
        return neural_generator.state_of(average.network, binned)

    def sample(self, state: State, schema: Schema, labels: Tensor) -> Batches:
        return neural_generator.sample(state, schema, labels, self.hidden)
