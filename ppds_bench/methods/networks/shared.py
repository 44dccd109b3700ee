"""Generators and layers that several methods use. A generator maps labels to images in [0, 1]."""

import itertools
import math
from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ppds_bench.core import Schema


def one_hot(labels: Tensor, classes: int) -> Tensor:
    """Unlike `F.one_hot`, this never reads the labels on the host."""
    return (labels[..., None] == torch.arange(classes, device=labels.device)).float()


def reduced(schema: Schema, factor: int) -> tuple[int, int]:
    """The height and width that cover the image once scaled up by `factor`."""
    return math.ceil(schema.shape[1] / factor), math.ceil(schema.shape[2] / factor)


def cropped(images: Tensor, schema: Schema) -> Tensor:
    return images[..., : schema.shape[1], : schema.shape[2]]


def perceptron(sizes: Sequence[int], activation: Callable[[], nn.Module]) -> nn.Sequential:
    layers = [[nn.Linear(a, b), activation()] for a, b in itertools.pairwise(sizes)]
    return nn.Sequential(*itertools.chain(*layers))[:-1]


def _resampling(source: int, target: int) -> Tensor:
    """The source × target matrix that interpolates a line of values cubically."""
    lines = torch.eye(source)[None, None]
    return F.interpolate(lines, (source, target), mode="bicubic")[0, 0]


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
        channels, height, width = schema.shape
        self.classes, self.code = classes, code
        self.coarse = (channels, min(grid, height), min(grid, width))
        directions = torch.randn(classes, code, math.prod(self.coarse)) / math.sqrt(code)
        self.weight = nn.Parameter(F.pad(directions, (0, 0, 1, 0)).flatten(0, 1))
        self.register_buffer("rows", _resampling(self.coarse[1], height).T, persistent=False)
        self.register_buffer("columns", _resampling(self.coarse[2], width), persistent=False)

    def forward(self, labels: Tensor) -> Tensor:
        code = torch.randn(len(labels), 1, self.code, device=labels.device)
        inputs = one_hot(labels, self.classes)[..., None] * F.pad(
            code, (1, 0), value=self.MEAN_GAIN
        )
        coarse = (inputs.flatten(1) @ self.weight).view(-1, *self.coarse)
        return torch.sigmoid(self.rows @ (coarse @ self.columns))
