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


def resampling(source: int, target: int) -> Tensor:
    """The source × target matrix that interpolates a line of values cubically."""
    lines = torch.eye(source)[None, None]
    return F.interpolate(lines, (source, target), mode="bicubic")[0, 0]


class SmoothGenerator(nn.Module):
    """A perceptron that draws a coarse image and interpolates it.

    Noised feedback is white, so leaving out the finest detail leaves out most of the noise.
    """

    rows: Tensor
    columns: Tensor

    def __init__(self, schema: Schema, classes: int, code: int, width: int, grid: int) -> None:
        super().__init__()
        channels, height, breadth = schema.shape
        self.classes, self.code = classes, code
        self.coarse = (channels, min(grid, height), min(grid, breadth))
        sizes = [code + classes, width, math.prod(self.coarse)]
        self.layers = perceptron(sizes, nn.ReLU)
        self.register_buffer("rows", resampling(self.coarse[1], height).T.contiguous())
        self.register_buffer("columns", resampling(self.coarse[2], breadth))

    def forward(self, labels: Tensor) -> Tensor:
        code = 0.5 * torch.randn(len(labels), self.code, device=labels.device)
        inputs = torch.cat([code, 3 * one_hot(labels, self.classes)], dim=1)
        coarse = self.layers(inputs).view(-1, *self.coarse)
        return torch.sigmoid(self.rows @ (coarse @ self.columns))


class ConvGenerator(nn.Module):
    """A linear layer to a quarter-size image, then two transposed convolutions."""

    def __init__(self, schema: Schema, classes: int, code: int, width: int) -> None:
        super().__init__()
        self.schema, self.classes, self.code = schema, classes, code
        base = (width, *reduced(schema, 4))
        self.layers = nn.Sequential(
            nn.Linear(code + classes, math.prod(base)),
            nn.ReLU(),
            nn.Unflatten(1, base),
            nn.ConvTranspose2d(width, width, 4, 2, 1),
            nn.ReLU(),
            nn.ConvTranspose2d(width, schema.shape[0], 4, 2, 1),
            nn.Sigmoid(),
        )

    def forward(self, labels: Tensor) -> Tensor:
        code = 0.5 * torch.randn(len(labels), self.code, device=labels.device)
        inputs = torch.cat([code, 3 * one_hot(labels, self.classes)], dim=1)
        return cropped(self.layers(inputs), self.schema)
