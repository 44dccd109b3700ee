"""Layers that several methods use."""

import itertools
import math
from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn

from ppds_bench.core import Schema


def one_hot(labels: Tensor, classes: int) -> Tensor:
    """One-hot rows. Unlike `F.one_hot`, this never reads the labels on the host."""
    return (labels[..., None] == torch.arange(classes, device=labels.device)).float()


def reduced(schema: Schema, factor: int) -> tuple[int, int]:
    """The height and width that cover the image once scaled up by `factor`."""
    return math.ceil(schema.shape[1] / factor), math.ceil(schema.shape[2] / factor)


def cropped(images: Tensor, schema: Schema) -> Tensor:
    return images[..., : schema.shape[1], : schema.shape[2]]


def perceptron(sizes: Sequence[int], activation: Callable[[], nn.Module]) -> nn.Sequential:
    layers = [[nn.Linear(a, b), activation()] for a, b in itertools.pairwise(sizes)]
    return nn.Sequential(*itertools.chain(*layers))[:-1]
