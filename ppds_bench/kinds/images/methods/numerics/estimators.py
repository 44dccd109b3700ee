"""Estimates from noised moments whose noise level is known. All of it is post-processing."""

import math
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

_CURVE_RANGE = (-1.0, 2.0)
_CURVE_POINTS = 769


@dataclass(frozen=True)
class Noisy:
    """A vector or symmetric matrix for each group, with the deviation of its entries' noise."""

    values: Tensor
    deviations: Tensor
    sizes: Tensor

    def shifted(self, offsets: Tensor) -> "Noisy":
        return replace(self, values=self.values + offsets)

    def shrunk(self, axes: Tensor) -> Tensor:
        """A Wiener filter along orthonormal axes, which are ordered by expected strength."""
        coordinates, noise = self.values @ axes, self.deviations[:, None] ** 2
        trust = self.sizes[:, None] ** 2 / (self.sizes**2).sum()
        signal = _smoothed((trust * (coordinates**2 - noise)).sum(0), 9).clamp(min=1e-12)
        return (coordinates * signal / (signal + noise)) @ axes.T


def _smoothed(line: Tensor, window: int) -> Tensor:
    return F.avg_pool1d(line[None], window, 1, window // 2, count_include_pad=False)[0]


def cosine_basis(shape: tuple[int, ...], size: int) -> Tensor:
    """The `size` smoothest orthonormal cosine patterns of an image, as columns.

    A pattern that differs between the channels ranks like one of twice the frequency.
    """
    lines = []
    for n in shape:
        waves = torch.cos(math.pi / n * torch.arange(n)[:, None] * (torch.arange(n) + 0.5))
        lines.append(F.normalize(waves, dim=1))
    c, h, w = torch.cartesian_prod(*(torch.arange(n) for n in shape)).T
    frequency = torch.hypot(h / shape[1], w / shape[2]) * (1 + (c > 0))
    order = frequency.argsort(stable=True)[:size]
    factors = [line[index[order]] for line, index in zip(lines, (c, h, w), strict=True)]
    return torch.einsum("kc,kh,kw->chwk", *factors).flatten(0, 2).contiguous()


def principal_axes(pooled: Noisy, rank: int) -> tuple[Tensor, Tensor, Tensor]:
    """The `rank` leading variances, all the axes, and each coordinate's variance beyond them."""
    matrix = pooled.values[0]
    values, axes = (part.flip(-1) for part in torch.linalg.eigh(matrix))
    # Noise of deviation s lifts an eigenvalue t to t + n s² / t; below its edge t is unknown.
    edge = 2 * float(pooled.deviations[0]) * math.sqrt(len(matrix))
    leading = values[:rank].clamp(min=edge)
    leading = (leading + (leading**2 - edge**2).clamp(min=0).sqrt()) / 2
    leading = leading.clamp(min=1e-4 * float(leading[0]) + 1e-12)
    rest = matrix.diagonal() - axes[:, :rank] ** 2 @ leading
    return leading, axes, _smoothed(rest, 31).clamp(min=0)


def covariance_factors(noisy: Noisy, classes: int, least_kept: float) -> Tensor:
    """For each component, F with covariance FᵀF, shrunk toward its class, and that toward all."""
    rank = noisy.values.shape[-1]
    values = noisy.values.view(classes, -1, rank, rank)
    sizes = noisy.sizes.view(classes, -1)
    class_sizes = sizes.sum(1)
    by_class = (values * sizes[..., None, None]).sum(1) / class_sizes[:, None, None]
    class_noise = (noisy.deviations.view(classes, -1) * sizes).norm(dim=1) / class_sizes
    overall = torch.diag(class_sizes @ by_class.diagonal(dim1=1, dim2=2) / class_sizes.sum())
    estimate = overall + _denoised(by_class - overall, class_noise, least_kept)
    if sizes.shape[1] > 1:
        parents = estimate.repeat_interleave(sizes.shape[1], dim=0)
        estimate = parents + _denoised(noisy.values - parents, noisy.deviations, least_kept)
    variances, axes = torch.linalg.eigh(estimate)
    return (axes * variances.clamp(min=0).sqrt()[:, None]).mT.contiguous()


def _denoised(matrices: Tensor, deviations: Tensor, least_kept: float) -> Tensor:
    """Shrink each eigenvalue by the rule that keeps most of it: the one that suits a few strong
    directions, the one that suits many weak ones, or a fixed share."""
    values, axes = torch.linalg.eigh(matrices)
    edge = 2 * deviations[:, None] * math.sqrt(matrices.shape[-1])
    squares = values.square().clamp(min=1e-30)
    strong = (1 - edge**2 / squares).clamp(min=0).sqrt()
    weak = 1 - edge**2 / 4 / squares.mean(1, keepdim=True)
    kept = torch.maximum(strong, weak).clamp(min=least_kept)
    return (axes * (kept * values)[:, None]) @ axes.mT


def tone_span(draws: Tensor) -> tuple[float, float]:
    """The range of pixel values, within [0, 1], over which a histogram is worth having."""
    low, high = np.quantile(draws.numpy(), [0.001, 0.999])
    low = float(np.clip(low, 0, 0.99))
    return low, float(np.clip(high, low + 0.01, 1))


def tone_curve(draws: Tensor, shares: Tensor, span: tuple[float, float], strength: float) -> Tensor:
    """A monotone curve that moves the pixels of `draws` toward the histogram `shares`."""
    levels = np.linspace(*span, len(shares))
    edges = (levels[1:] + levels[:-1]) / 2
    sources = np.quantile(draws.numpy(), shares.cumsum(0)[:-1].clamp(max=1).numpy())
    sources = sources + 1e-6 * edges
    # Beyond the outer edges the curve goes on with a slope of one.
    points = np.linspace(*_CURVE_RANGE, _CURVE_POINTS)
    matched = points + np.interp(points, sources, edges - sources)
    return torch.from_numpy(points + strength * (matched - points)).float()


def apply_curve(curve: Tensor, values: Tensor) -> Tensor:
    low, high = _CURVE_RANGE
    places = ((values - low) * ((len(curve) - 1) / (high - low))).clamp_(0, len(curve) - 1.001)
    below = places.long()
    return curve.take(below).lerp_(curve[1:].take(below), places.frac_()).clamp_(0, 1)
