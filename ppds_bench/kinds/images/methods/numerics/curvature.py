"""The curvature in each cell of a grey image, and the gradient of its error.

Second differences respond to lines and weaves one pixel wide, which the edges' wavelets miss.
"""

import torch
from torch import Tensor
from torch.nn import functional as F

DIRECTIONS = 3
"""Across, down, and both."""
_FLOOR = 1e-4
"""Under each root, so that a flat image has a slope."""
_SMOOTH_BELOW = 0.01
"""The slope of an absolute value falls to zero within this distance of zero."""


def _across(x: Tensor) -> Tensor:
    padded = F.pad(x, (1, 1, 0, 0))
    return x - 0.5 * (padded[..., 2:] + padded[..., :-2])


def _down(x: Tensor) -> Tensor:
    padded = F.pad(x, (0, 0, 1, 1))
    return x - 0.5 * (padded[..., 2:, :] + padded[..., :-2, :])


def _differences(grey: Tensor) -> Tensor:
    across = _across(grey)
    return torch.cat([across, _down(grey), _down(across)], -3)


def _roots(differences: Tensor, cell: int) -> Tensor:
    return (F.avg_pool2d(differences.abs(), cell) + _FLOOR).sqrt()


def strengths(grey: Tensor, cell: int) -> Tensor:
    """The root of each cell's mean absolute second difference in each direction."""
    return _roots(_differences(grey), cell)


def slope(grey: Tensor, wanted: Tensor, cell: int) -> Tensor:
    """The gradient of half the squared distance from `strengths` to `wanted`, for a batch."""
    differences = _differences(grey)
    roots = _roots(differences, cell)
    of_cells = (roots - wanted) / (2 * roots * cell**2)
    signs = differences.div_(_SMOOTH_BELOW).clamp_(-1, 1)
    across, down, both = (signs * F.interpolate(of_cells, scale_factor=cell)).split(1, 1)
    # Each difference is a symmetric linear map, and so is its own transpose.
    return _across(across + _down(both)) + _down(down)
