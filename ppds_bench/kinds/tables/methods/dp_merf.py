"""DP-MERF for tables: a generator that matches noised means of the rows' features, by target."""

import math
from dataclasses import dataclass
from typing import ClassVar

import torch
from torch import Tensor

from ppds_bench.core import Schema
from ppds_bench.core.interfaces.method import Batches, Fit, Method, State
from ppds_bench.core.settings import Count, Positive, Share
from ppds_bench.kinds.tables.methods import neural_generator
from ppds_bench.kinds.tables.methods.bins import Bins
from ppds_bench.kinds.tables.schema import table_of
from ppds_bench.models import training
from ppds_bench.privacy.handle import PrivateData
from ppds_bench.privacy.plan import Plan, Release


@dataclass(frozen=True)
class DPMERF(Method):
    cpu_only: ClassVar[bool] = True

    bins: Count
    columns_share: Share
    frequencies: Count
    bandwidth: Positive
    hidden: Count
    batch_size: Count
    steps: Count
    learning_rate: Positive

    def plan(self, schema: Schema, epsilon: float) -> Plan:
        columns = Release("columns", "adaptive", share=self.columns_share)
        return Plan((columns, Release("embedding", "sum", share=1 - self.columns_share)))

    def fit(self, data: PrivateData, run: Fit) -> State:
        table = table_of(data.schema)
        binned = neural_generator.measured_bins(data, run, self.bins)
        network = neural_generator.started(binned, data.schema, self.hidden)
        lookup = neural_generator.Lookup(binned, table.target_index)
        angles = self._angles(binned, [column.ordered for column in table.columns])
        classes = len(network.prior)

        def features(marks: Tensor) -> Tensor:
            """Each half has a norm of at most 1."""
            turned = marks @ angles
            waves = torch.cat([turned.cos(), turned.sin()], -1) / math.sqrt(self.frequencies)
            return torch.cat([waves, marks / math.sqrt(len(binned))], -1)

        def vector(codes: Tensor, _: Tensor) -> tuple[Tensor, Tensor]:
            ones = torch.ones_like(codes, dtype=torch.float32)
            marks = ones.new_zeros(lookup.width + 1).scatter_add(0, lookup.places(codes), ones)[:-1]
            return features(marks), lookup.label(codes)

        sums = run.once(
            "embedding",
            lambda: data.noised_sum("embedding", vector, clip=math.sqrt(2), groups=classes),
        )
        wanted = sums / (data.schema.size * network.prior[:, None]).clamp(min=1)
        optimiser = training.adam(network.parameters(), self.learning_rate)
        for step in run.steps(self.steps, generator=network, optimiser=optimiser):
            training.set_rate(optimiser, self.learning_rate * (1 - step / self.steps))
            marks, _, label = network(self.batch_size)
            errors = features(marks) - wanted[label]
            totals = errors.new_zeros(wanted.shape).index_add(0, label, errors)
            # Without each row's own square, the loss does not reward a lack of variety.
            pairs = totals.square().sum(1).index_add(0, label, -errors.square().sum(1))
            weights = 1 / (network.prior.clamp(min=1e-3) * self.batch_size**2)
            training.descend(optimiser, pairs @ weights)
        return neural_generator.state_of(network, binned)

    def _angles(self, binned: list[Bins], ordered: list[bool]) -> Tensor:
        """Random Fourier frequencies, times each bin's place in [0, 1]. Categories have none."""
        scale = math.sqrt(self.bandwidth * max(sum(ordered), 1))
        parts = [
            torch.outer(
                torch.linspace(0, 1, len(column_bins.counts)), torch.randn(self.frequencies)
            )
            * is_it
            for column_bins, is_it in zip(binned, ordered, strict=True)
        ]
        return torch.cat(parts) / scale

    def sample(self, state: State, schema: Schema, labels: Tensor) -> Batches:
        return neural_generator.sample(state, schema, labels, self.hidden)
