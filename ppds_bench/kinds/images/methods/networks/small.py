"""The small generators of the fast profile. A generator maps labels to images in [0, 1]."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ppds_bench.core import Schema
from ppds_bench.kinds.images.methods.networks.shared import one_hot


def coarse_shape(schema: Schema, grid: int) -> tuple[int, int, int]:
    channels, height, width = schema.shape
    return channels, min(grid, height), min(grid, width)


class Coarsen(nn.Module):
    """Averages images down to flat rows, at most `grid` pixels a side.

    They are scaled so that smooth images keep their distances. A loss on these rows spends nothing
    on detail that the generator cannot draw.
    """

    rows: Tensor
    columns: Tensor

    def __init__(self, schema: Schema, grid: int) -> None:
        super().__init__()
        self.shape = shape = coarse_shape(schema, grid)
        self.features = math.prod(shape)
        self.scale = math.sqrt(schema.features / self.features)
        rows, columns = (
            F.adaptive_avg_pool1d(torch.eye(fine), coarse)
            for fine, coarse in zip(schema.shape[1:], shape[1:], strict=True)
        )
        self.register_buffer("rows", self.scale * rows.T)
        self.register_buffer("columns", columns)

    def forward(self, images: Tensor) -> Tensor:
        return (images if self.scale == 1 else self.rows @ (images @ self.columns)).flatten(-3)


def _resampling(source: int, target: int) -> Tensor:
    """The source × target matrix that interpolates a line of values cubically."""
    lines = torch.eye(source)[None, None]
    return F.interpolate(lines, (source, target), mode="bicubic")[0, 0]


class Enlarge(nn.Module):
    """Interpolates flat coarse logits up to images in [0, 1]."""

    rows: Tensor
    columns: Tensor

    def __init__(self, schema: Schema, grid: int) -> None:
        super().__init__()
        self.coarse = coarse_shape(schema, grid)
        self.register_buffer(
            "rows", _resampling(self.coarse[1], schema.shape[1]).T, persistent=False
        )
        self.register_buffer(
            "columns", _resampling(self.coarse[2], schema.shape[2]), persistent=False
        )

    def forward(self, logits: Tensor) -> Tensor:
        return torch.sigmoid(self.rows @ (logits.unflatten(-1, self.coarse) @ self.columns))


class LinearGenerator(nn.Module):
    """For each class, a coarse image that is linear in the code, interpolated and squashed.

    Noised feedback is white, so leaving out the finest detail leaves out most of the noise. And
    a class's mean and its directions of variation have separate weights, so the directions are
    learnt alongside the mean, where a deep generator tends to collapse onto it.
    """

    MEAN_GAIN = 3.0
    """The mean learns this much faster than a direction."""
    rows: Tensor
    columns: Tensor

    def __init__(self, schema: Schema, classes: int, code: int, grid: int) -> None:
        super().__init__()
        _, height, width = schema.shape
        self.classes, self.code = classes, code
        self.coarse = coarse_shape(schema, grid)
        directions = torch.randn(classes, code, math.prod(self.coarse)) / math.sqrt(code)
        self.weight = nn.Parameter(F.pad(directions, (0, 0, 1, 0)).flatten(0, 1))
        self.register_buffer("rows", _resampling(self.coarse[1], height).T, persistent=False)
        self.register_buffer("columns", _resampling(self.coarse[2], width), persistent=False)

    def forward(self, labels: Tensor) -> Tensor:
        code = torch.randn(len(labels), 1, self.code, device=labels.device)
        inputs = one_hot(labels, self.classes)[..., None] * F.pad(
            code, (1, 0), value=self.MEAN_GAIN
        )
        coarse = self.drawn((inputs.flatten(1) @ self.weight).view(-1, *self.coarse))
        return torch.sigmoid(self.rows @ (coarse @ self.columns))

    def drawn(self, values: Tensor) -> Tensor:
        return values


class ConvGenerator(LinearGenerator):
    """For each class, smooth waves that are linear in the code; then two shared convolutions.

    Adam moves every weight equally fast, so a pixel with a weight of its own drifts with the noise
    and becomes speckle. A wave's weight is held by the whole image, and fine waves move slowly.
    The convolutions meet the feedback of every class and place, so noise hardly moves them. They
    learn what strokes look like.
    """

    CUTOFF = 6.0
    """Waves of more half-periods than this fade."""
    WIDTH, TAPS = 32, 6
    GAIN = 0.1
    """The convolutions learn this much slower than a direction."""
    fading: Tensor
    row_waves: Tensor
    column_waves: Tensor
    patches: Tensor

    def __init__(self, schema: Schema, classes: int, code: int, grid: int) -> None:
        super().__init__(schema, classes, code, grid)
        channels, height, width = self.coarse
        self.weight.detach().mul_(0.5)
        inputs = channels * self.TAPS**2
        self.down = nn.Parameter(torch.randn(self.WIDTH, inputs) / math.sqrt(inputs) / self.GAIN)
        self.bias = nn.Parameter(torch.zeros(self.WIDTH, 1))
        self.up = nn.Parameter(torch.zeros(inputs, self.WIDTH))

        order = torch.hypot(torch.arange(float(height))[:, None], torch.arange(float(width)))
        power = 1 / (1 + (order / self.CUTOFF) ** 4)
        # Places count from 1, so that 0 stands for the padding.
        places = torch.arange(1.0, math.prod(self.coarse) + 1).view(1, *self.coarse)
        patches = F.unfold(F.pad(places, (2, 3, 2, 3)), self.TAPS, stride=2)
        self.register_buffer("fading", (power / power.mean()).sqrt(), persistent=False)
        self.register_buffer("row_waves", _waves(height).T, persistent=False)
        self.register_buffer("column_waves", _waves(width), persistent=False)
        self.register_buffer("patches", patches.flatten().long(), persistent=False)

    def drawn(self, values: Tensor) -> Tensor:
        return self.redrawn(self.row_waves @ (self.fading * values @ self.column_waves))

    def redrawn(self, coarse: Tensor) -> Tensor:
        """Add a convolution of stride 2 and a transposed one. With so few channels, products over
        gathered patches are several times faster than the convolution kernels."""
        pixels = F.pad(coarse.flatten(1).T, (0, 0, 1, 0)).contiguous()
        patches = pixels.tanh().index_select(0, self.patches).view(len(self.up), -1)
        hidden = torch.addmm(self.bias, self.down, patches, beta=self.GAIN, alpha=self.GAIN).relu_()
        strokes = (self.GAIN * self.up @ hidden).view(len(self.patches), -1)
        return pixels.index_add(0, self.patches, strokes)[1:].T.reshape(coarse.shape)


def _waves(size: int) -> Tensor:
    """The cosine transform's orthonormal basis, a wave to a row."""
    places = (torch.arange(size) + 0.5) * math.pi / size
    return F.normalize(torch.cos(torch.arange(size)[:, None] * places), dim=1)


SMALL = {"conv": ConvGenerator, "linear": LinearGenerator}
"""By the value of a method's `generator` setting."""
