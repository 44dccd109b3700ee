"""Converts between images and their features: coarse pixels, and edge energies at two scales."""

import math
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor
from torch.nn import functional as F

from ppds_bench.kinds.images.methods.numerics import curvature, edges, estimators

CELL = 4
_CONTRAST, _FLAT, _LOG_WEIGHT, _RATE = 0.2, 0.04, 0.5, 0.06


@dataclass(frozen=True)
class EdgeSpace:
    """The features of images of one shape, padded to whole cells. Grey is the channels' mean."""

    shape: tuple[int, ...]
    curved: bool = False
    """Whether each cell's curvature follows its edge energies."""

    @property
    def colour(self) -> bool:
        """Whether the images have colour.

        A colour image's brightness and contrast are separate features, and the others are taken
        without them. A grey image may lie on a background, which that would blur.
        """
        return self.shape[0] > 1

    @property
    def pixel_cell(self) -> int:
        """The side of a coarse grey pixel."""
        return CELL if self.colour else 2

    @property
    def _curvatures(self) -> int:
        return curvature.DIRECTIONS if self.curved else 0

    @cached_property
    def sides(self) -> tuple[int, int]:
        height, width = (CELL * math.ceil(side / CELL) for side in self.shape[1:])
        return height, width

    @cached_property
    def parts(self) -> list[tuple[int, int, int]]:
        """The shapes of brightness and contrast, grey pixels, colours' offsets, and edges."""
        height, width = self.sides
        down, across = height // CELL, width // CELL
        grey = 1, height // self.pixel_cell, width // self.pixel_cell
        return [
            (2 if self.colour else 0, 1, 1),
            grey,
            (self.shape[0] - 1, down, across),
            (2 * edges.ANGLES + self._curvatures, down, across),
        ]

    @cached_property
    def sizes(self) -> list[int]:
        return [math.prod(part) for part in self.parts]

    @cached_property
    def basis(self) -> Tensor:
        """Cosine patterns of each part, as orthonormal columns."""
        whole, grey, colours, (_, *cells) = self.parts

        def waves(*shape: int) -> Tensor:
            return estimators.cosine_basis(shape, math.prod(shape))

        angles = torch.arange(edges.ANGLES) * 2 * math.pi / edges.ANGLES
        turns = F.normalize(
            torch.stack([angles * 0 + 1, angles.cos(), angles.sin(), (2 * angles).cos()], 1), dim=0
        )
        plane = waves(1, *cells)
        of_edges = torch.kron(torch.kron(waves(1, 1, 2), turns), plane)
        of_pixels = [torch.eye(whole[0]), waves(*grey), *[plane] * colours[0]]
        return torch.block_diag(*of_pixels, of_edges, *[plane] * self._curvatures)

    @cached_property
    def _mixing(self) -> Tensor:
        """The matrix that maps channels to grey, and to offsets from it."""
        return estimators.cosine_basis((self.shape[0], 1, 1), self.shape[0]).T / math.sqrt(
            self.shape[0]
        )

    def features(self, image: Tensor) -> Tensor:
        margins = 0, self.sides[1] - self.shape[2], 0, self.sides[0] - self.shape[1]
        mixed = torch.einsum("kc,chw->khw", self._mixing, F.pad(image, margins, mode="replicate"))
        level = mixed[0].mean()
        contrast = (mixed[0].var(correction=0) + _FLAT**2).sqrt() / _CONTRAST
        if self.colour:
            mixed = torch.cat([(mixed[:1] - level) / contrast + 0.5, mixed[1:] / contrast.sqrt()])
        grey = mixed[:1]
        parts = [
            torch.stack([level, _LOG_WEIGHT * contrast.log()])[: 2 if self.colour else 0],
            F.avg_pool2d(grey, self.pixel_cell),
            F.avg_pool2d(mixed, CELL)[1:],
            edges.energies(grey, CELL),
            edges.energies(F.avg_pool2d(grey, 2), CELL // 2),
        ]
        if self.curved:
            parts.append(curvature.strengths(grey, CELL))
        return torch.cat([part.flatten() for part in parts])

    def images(self, features: Tensor, steps: int, smoothing: float) -> Tensor:
        """Search, by Adam, for grey images with these features. Their colour stays coarse."""
        whole, pixels, colours, wanted = (
            part.reshape(len(features), *shape)
            for part, shape in zip(features.split(self.sizes, 1), self.parts, strict=True)
        )
        if self.colour:
            contrast = (whole[:, 1:] / _LOG_WEIGHT).exp().clamp(max=0.5 / _CONTRAST)
            pixels = (pixels - 0.5) * contrast + whole[:, :1]
            colours, wanted = colours * contrast.sqrt(), wanted * contrast**0.25
            wanted[:, 2 * edges.ANGLES :] *= contrast**0.25  # Curvatures are square roots.
        planes = wanted.clamp(min=0).split([edges.ANGLES, edges.ANGLES, self._curvatures], 1)
        fine, coarse, curvatures = (part.contiguous() for part in planes)
        hold, grain = (0.15, 0.02) if self.colour else (1.0, 0.0)
        grey = F.interpolate(pixels, self.sides, mode="bicubic")
        grey += grain * F.interpolate(
            torch.randn_like(grey[..., ::2, ::2]), self.sides, mode="bicubic"
        )
        grey += 0.003 * torch.randn_like(grey)
        optimiser = torch.optim.Adam([grey], _RATE, (0.7, 0.95), fused=True)
        for step in range(steps):
            halved = F.avg_pool2d(grey, 2)
            off = F.avg_pool2d(halved, self.pixel_cell // 2) - pixels
            inner = edges.slope(halved, coarse, CELL // 2) / 4
            inner += _repeated(off, self.pixel_cell // 2) * (hold / CELL**2)
            grey.grad = slope = edges.slope(grey, fine, CELL).add_(_repeated(inner, 2))
            if self.curved:
                slope += curvature.slope(grey, curvatures, CELL)
            for axis in (2, 3) if smoothing else ():
                signs = grey.diff(dim=axis).mul_(50).clamp_(-1, 1)
                slope.narrow(axis, 1, signs.shape[axis]).add_(signs, alpha=smoothing / CELL**2)
                slope.narrow(axis, 0, signs.shape[axis]).sub_(signs, alpha=smoothing / CELL**2)
            optimiser.param_groups[0]["lr"] = _RATE * (1 - step / steps)
            optimiser.step()
            grey.clamp_(0, 1)
        if self.colour:
            mixed = torch.cat([grey, F.interpolate(colours, self.sides, mode="bicubic")], 1)
            grey = torch.einsum("kc,nkhw->nchw", self._mixing * self.shape[0], mixed)
        return grey[..., : self.shape[1], : self.shape[2]].clamp(0, 1)


def _repeated(values: Tensor, factor: int) -> Tensor:
    count, _, height, width = values.shape
    wide = values[..., None].expand(-1, -1, -1, -1, factor).reshape(count, height, 1, -1)
    return wide.expand(-1, -1, factor, -1).reshape(count, 1, height * factor, width * factor)
