"""Small random warps of synthetic images. They are post-processing, so they cost no privacy."""

import torch
from torch import Tensor
from torch.nn import functional as F

# Deviations in coordinates from −1 to 1: scale on the diagonal, shear off it, then shift.
_AFFINE = ((0.06, 0.08, 0.04), (0.08, 0.06, 0.04))
_ELASTIC = 0.035


def warp(images: Tensor, strength: float, random: torch.Generator | None = None) -> Tensor:
    """Give each image its own affine map and smooth displacement field."""
    return warp_by(images, strength, *random_warps(len(images), random))


def random_warps(count: int, random: torch.Generator | None) -> tuple[Tensor, Tensor]:
    """The standard normals that decide so many warps' affine maps, and their fields."""
    return torch.randn(count, 2, 3, generator=random), torch.randn(count, 2, 4, 4, generator=random)


def warp_by(images: Tensor, strength: float, affine: Tensor, elastic: Tensor) -> Tensor:
    maps = torch.eye(2, 3) + strength * torch.tensor(_AFFINE) * affine
    grid = F.affine_grid(maps, list(images.shape), align_corners=False)
    field = strength * _ELASTIC * elastic
    grid += F.interpolate(field, images.shape[2:], mode="bicubic").permute(0, 2, 3, 1)
    return F.grid_sample(images, grid, padding_mode="border", align_corners=False).clamp_(0, 1)
