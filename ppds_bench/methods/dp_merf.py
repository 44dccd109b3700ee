"""DP-MERF: fit a generator to one noised mean of random Fourier features per class."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ppds_bench.core import Schema
from ppds_bench.core.settings import Count, Decay, Fraction, Positive
from ppds_bench.methods.base import Batches, Fit, Method, State, check_batch
from ppds_bench.methods.networks.shared import cropped, one_hot, reduced
from ppds_bench.methods.networks.small import SMALL, Coarsen
from ppds_bench.methods.training import (
    Average,
    adam,
    blacken,
    descend,
    draw_labels,
    generate,
    set_rate,
)
from ppds_bench.privacy.handle import PrivateData
from ppds_bench.privacy.plan import Plan, Release

_UNITS = 24
"""Frequencies are whole numbers of units, this many to a standard deviation, so they fit a byte."""
_DARK = 1e-15
"""Darker pixels pass back no gradient. Theirs is lost in rounding, and makes subnormal numbers,
on which Intel's processors are many times slower."""


@dataclass(frozen=True)
class DPMERF(Method):
    frequencies: Count
    bandwidth: Positive
    code_size: Count
    batch_size: Count
    epochs: Count
    steps_per_epoch: Count
    learning_rate: Positive
    decay: Fraction
    generator: Literal["conv", "linear", "authors"]
    grid: Count
    averaging: Decay
    black: Decay

    def plan(self, schema: Schema, epsilon: float) -> Plan:
        check_batch(self.batch_size, schema.size)
        return Plan((Release("embedding", "sum"),))

    def fit(self, data: PrivateData, run: Fit) -> State:
        schema, classes = data.schema, data.schema.n_classes
        # The kernel sees no finer detail than the generator can draw.
        grid = max(schema.shape) if self.generator == "authors" else self.grid
        coarsen = Coarsen(schema, grid).to(run.device)
        unit = 1 / (_UNITS * math.sqrt(self.bandwidth * schema.features))
        draws = torch.randn(coarsen.features, self.frequencies) * _UNITS
        whole = draws.round_().clamp_(-127, 127).to(run.device, torch.int8)
        projection = whole * unit

        def features(x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
            angles = coarsen(x) @ projection
            return torch.cat([angles.cos(), angles.sin()]).div_(math.sqrt(self.frequencies)), y

        sums = run.once(
            "embedding", lambda: data.noised_sum("embedding", features, clip=1.0, groups=classes)
        )
        target = sums / schema.size
        slope: Callable[[Tensor, Tensor], Tensor]
        if multiplies_bytes(whole):
            from ppds_bench.methods.numerics.merf_integers import IntegerSlope

            slope = IntegerSlope(whole, unit, target, self.batch_size)
        else:
            slope = functools.partial(embedding_slope, projection=projection, target=target)

        generator = self._generator(schema).to(run.device)
        optimiser = adam(generator.parameters(), self.learning_rate)
        total = self.epochs * self.steps_per_epoch
        average = Average(generator, self.averaging)
        parts = {"generator": generator, "optimiser": optimiser}
        for step in run.steps(total, **parts, **({"average": average} if self.averaging else {})):
            set_rate(optimiser, self.learning_rate * self.decay ** (step // self.steps_per_epoch))
            labels = draw_labels(run, classes, self.batch_size)
            images = coarsen(generator(labels))
            descend(optimiser, images, slope(images, labels).masked_fill_(images < _DARK, 0))
            if self.averaging:
                average.update(step)
        return (average.network if self.averaging else generator).state_dict()

    def sample(self, state: State, schema: Schema, labels: Tensor) -> Batches:
        for images, batch in generate(self._generator(schema).eval(), state, labels):
            yield blacken(images, self.black), batch

    def _generator(self, schema: Schema) -> nn.Module:
        if self.generator == "authors":
            return Generator(schema, self.code_size)
        return SMALL[self.generator](schema, schema.n_classes, self.code_size, self.grid)


def multiplies_bytes(matrix: Tensor) -> bool:
    """Whether PyTorch has a fast product of 8-bit integers here. It misreads a single line."""
    vnni = bool(torch.cpu.get_capabilities().get("avx512_vnni"))
    return vnni and matrix.is_cpu and min(matrix.shape) > 1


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


class Generator(nn.Module):
    def __init__(self, schema: Schema, code_size: int) -> None:
        super().__init__()
        self.schema, self.code_size = schema, code_size
        height, width = reduced(schema, 4)
        self.dense = nn.Sequential(
            nn.Linear(code_size + schema.n_classes, 200),
            nn.BatchNorm1d(200),
            nn.ReLU(),
            nn.Linear(200, 16 * height * width),
            nn.BatchNorm1d(16 * height * width),
            nn.Unflatten(1, (16, height, width)),
        )
        self.upward = nn.Sequential(
            UpsampledConv(16, 8, height, width),
            nn.ReLU(),
            UpsampledConv(8, schema.shape[0], 2 * height, 2 * width),
            nn.Sigmoid(),
        )

    def forward(self, labels: Tensor) -> Tensor:
        code = torch.randn(len(labels), self.code_size, device=labels.device)
        inputs = torch.cat([code, one_hot(labels, self.schema.n_classes)], dim=1)
        return cropped(self.upward(self.dense(inputs)), self.schema)


class UpsampledConv(nn.Conv2d):
    """Bilinear doubling and a 5 × 5 convolution, as two matrix products.

    Both are linear along each axis, and with so few channels the products are several times
    faster than the convolution kernels.
    """

    rows: Tensor
    columns: Tensor

    def __init__(self, inputs: int, outputs: int, height: int, width: int) -> None:
        super().__init__(inputs, outputs, 5, padding=2)
        rows = self._taps(height).flatten(0, 1).T.contiguous()
        self.register_buffer("rows", rows, persistent=False)
        self.register_buffer("columns", self._taps(width), persistent=False)

    @staticmethod
    def _taps(size: int) -> Tensor:
        """[source, tap, target]: the doubled line, as each of the five taps sees it."""
        doubled = F.interpolate(torch.eye(size)[None], 2 * size, mode="linear", align_corners=True)
        return F.pad(doubled[0], (2, 2)).unfold(1, 2 * size, 1).contiguous()

    def forward(self, input: Tensor) -> Tensor:
        assert self.bias is not None
        across = torch.einsum("ocij,wjv->cwiov", self.weight, self.columns)
        lines = input.transpose(1, 2).flatten(2) @ across.flatten(0, 1).flatten(1)
        lines = lines.view(len(input), self.rows.shape[1], -1)
        image = torch.bmm(self.rows.expand(len(input), -1, -1), lines)
        return (image.unflatten(2, (self.out_channels, -1)) + self.bias[:, None]).transpose(1, 2)
