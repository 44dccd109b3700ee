"""Images whose pixels are learnt at several scales at once, and random views of them."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F

_COLOURS = ((1.0, 1.0, 1.0), (0.35, 0.0, -0.35), (0.175, -0.35, 0.175))
"""Brightness, and two weaker contrasts of colour, as the channels of photographs vary together."""
_START = 0.05
_STRETCH, _SHIFT = 0.3, 0.2
"""Of a view, as shares of its `crop`."""


class Pyramid(nn.Module):
    """Each image is the sigmoid of a sum of layers, of 1, 2, 4, … pixels a side up to its own size.

    A step on a coarse layer moves a whole region, so shapes form before fine texture does.
    """

    colours: Tensor

    def __init__(self, count: int, shape: tuple[int, ...]) -> None:
        super().__init__()
        channels, height, width = shape
        self._size = height, width
        colours = torch.tensor(_COLOURS) if channels == 3 else torch.ones(1, channels)
        self.register_buffer("colours", colours, persistent=False)
        sides = [2**level for level in range(math.ceil(math.log2(max(height, width))) + 1)]
        self.layers = nn.ParameterList(
            _START * torch.randn(count, len(colours), min(side, height), min(side, width))
            for side in sides
        )

    def forward(self, rows: slice = slice(None)) -> Tensor:
        layers = [F.interpolate(layer[rows], self._size, mode="bilinear") for layer in self.layers]
        return torch.einsum("nkhw,kc->nchw", torch.stack(layers).sum(0), self.colours).sigmoid()


def random_views(images: Tensor, crop: float) -> Tensor:
    """Each image with up to the share `crop` of its sides cut off, and enlarged again.

    Half of the colour images are flipped. Grey ones are not, since digits have a handedness.
    """

    def uniform(columns: int) -> Tensor:
        return 2 * torch.rand(len(images), columns, device=images.device) - 1

    scales = (1 - crop * uniform(1).abs()) * (1 + _STRETCH * crop * uniform(2))
    shifts = uniform(2) * ((1 - scales).abs() + _SHIFT * crop)
    if images.shape[1] == 3:
        scales[:, :1] *= torch.where(uniform(1) < 0, -1, 1)
    maps = torch.cat([torch.diag_embed(scales), shifts[..., None]], 2)
    grid = F.affine_grid(maps, list(images.shape), align_corners=False)
    return F.grid_sample(images, grid, "bicubic", "reflection", align_corners=False)


def total_variation(images: Tensor) -> Tensor:
    """For each image, the mean difference between neighbouring pixels, down plus across."""
    steps = (images.diff(dim=axis).abs().flatten(1).sum(1) for axis in (2, 3))
    return torch.stack(list(steps)).sum(0) / images[0].numel()
