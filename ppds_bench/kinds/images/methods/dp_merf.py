"""DP-MERF: fit a generator to one noised mean of random Fourier features per class."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from ppds_bench.core import Schema
from ppds_bench.core.interfaces.method import Fit, State, check_batch
from ppds_bench.core.settings import Count, Fraction, Positive
from ppds_bench.kinds.images.methods.generators import WithGenerator
from ppds_bench.kinds.images.methods.networks.shared import one_hot
from ppds_bench.models.training import Average, adam, descend, draw_labels, set_rate
from ppds_bench.privacy.handle import PrivateData
from ppds_bench.privacy.plan import Plan, Release

_UNITS = 24
"""Frequencies are rounded to this many steps to a standard deviation."""
_DARK = 1e-15
"""Darker pixels pass back no gradient. Theirs is lost in rounding, and makes subnormal numbers,
on which Intel's processors are many times slower."""


@dataclass(frozen=True)
class DPMERF(WithGenerator):
    frequencies: Count
    bandwidth: Positive
    batch_size: Count
    epochs: Count
    steps_per_epoch: Count
    decay: Fraction

    def plan(self, schema: Schema, epsilon: float) -> Plan:
        check_batch(self.batch_size, schema.size)
        return Plan((Release("embedding", "sum"),))

    def fit(self, data: PrivateData, run: Fit) -> State:
        schema, classes = data.schema, data.schema.n_classes
        coarsen = self.coarsen(schema).to(run.device)
        unit = 1 / (_UNITS * math.sqrt(self.bandwidth * schema.features))
        draws = torch.randn(coarsen.features, self.frequencies) * _UNITS
        projection = draws.round_().clamp_(-127, 127).to(run.device) * unit

        def features(x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
            angles = coarsen(x) @ projection
            return torch.cat([angles.cos(), angles.sin()]).div_(math.sqrt(self.frequencies)), y

        sums = run.once(
            "embedding", lambda: data.noised_sum("embedding", features, clip=1.0, groups=classes)
        )
        target = sums / schema.size

        generator = self.network(schema).to(run.device)
        optimiser = adam(generator.parameters(), self.learning_rate)
        total = self.epochs * self.steps_per_epoch
        average = Average(generator, self.averaging)
        parts = {"generator": generator, "optimiser": optimiser}
        if self.averaging:
            parts["average"] = average
        for step in run.steps(total, **parts):
            set_rate(optimiser, self.learning_rate * self.decay ** (step // self.steps_per_epoch))
            labels = draw_labels(run, classes, self.batch_size)
            images = coarsen(generator(labels))
            slope = embedding_slope(images, labels, projection, target)
            descend(optimiser, images, slope.masked_fill_(images < _DARK, 0))
            if self.averaging:
                average.update(step)
        return (average.network if self.averaging else generator).state_dict()


@torch.no_grad()
def embedding_slope(images: Tensor, labels: Tensor, projection: Tensor, target: Tensor) -> Tensor:
    """The gradient, at the images, of the squared distance from their embedding to `target`."""
    angles = images @ projection
    cosines, sines = angles.cos(), angles.sin()
    weight = 1 / (len(images) * math.sqrt(projection.shape[1]))
    members = one_hot(labels, len(target)).T * weight
    for_cosines, for_sines = target.chunk(2, dim=1)
    cosine_errors = 2 * weight * (members @ cosines - for_cosines)
    sine_errors = 2 * weight * (members @ sines - for_sines)
    cosines.mul_(sine_errors.index_select(0, labels))
    return cosines.addcmul_(sines, cosine_errors.index_select(0, labels), value=-1) @ projection.T
