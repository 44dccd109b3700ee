"""Histograms of oriented gradients: features that compare shapes, and need no trained network."""

import math

import torch
from torch import Tensor
from torch.nn import functional as F

_CELLS = 7
"""Along an image's shorter side."""
_ANGLES = (torch.arange(8) * math.pi / 4)[:, None, None]
_LEAST_COSINE = 0.7
"""A gradient counts for the directions within about 45° of its own."""


def gradient_histograms(image: Tensor) -> Tensor:
    """For each direction and each block of 2 × 2 cells, the root of the mean slope that way."""
    smooth = F.pad(F.avg_pool2d(image.mean(0, keepdim=True), 3, 1, 1), [1] * 4)
    across = smooth[:, 1:-1, 2:] - smooth[:, 1:-1, :-2]
    down = smooth[:, 2:, 1:-1] - smooth[:, :-2, 1:-1]
    along = across * _ANGLES.cos() + down * _ANGLES.sin()
    slopes = (along - _LEAST_COSINE * (across**2 + down**2).sqrt()).relu()
    cells = F.avg_pool2d(slopes, max(min(image.shape[1:]) // _CELLS, 1))
    return F.avg_pool2d(cells, min(2, *cells.shape[1:]), 1).sqrt()
