"""The U-Net of a diffusion model, and the denoiser that is built around it."""

import itertools
import math
import operator
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ppds_bench.core import Schema

_WAVES, _DATA_VARIANCE, _OVERVIEW_SIDE, _LEAK = 8, 1 / 3, 16, 0.02


def _norm(channels: int) -> nn.GroupNorm:
    return nn.GroupNorm(math.gcd(channels, 8), channels)


def _faint(layer: nn.Conv2d) -> nn.Conv2d:
    for weight in layer.parameters():
        weight.detach().mul_(0.1)
    return layer


class _Block(nn.Module):
    def __init__(self, inputs: int, outputs: int, context: int, attends: bool) -> None:
        super().__init__()
        self.first = nn.Sequential(
            _norm(inputs), nn.SiLU(), nn.Conv2d(inputs, outputs, 3, padding=1)
        )
        self.told = nn.Linear(context, outputs)
        self.second = nn.Sequential(nn.SiLU(), _faint(nn.Conv2d(outputs, outputs, 3, padding=1)))
        self.shortcut = nn.Identity() if inputs == outputs else nn.Conv2d(inputs, outputs, 1)
        self.attention = _Attention(outputs) if attends else nn.Identity()

    def forward(self, x: Tensor, context: Tensor) -> Tensor:
        inner = self.first(x) + self.told(context)[..., None, None]
        return self.attention(self.shortcut(x) + self.second(inner))


class _Attention(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.ask = nn.Sequential(_norm(channels), nn.Conv2d(channels, 3 * channels, 1))
        self.answer = _faint(nn.Conv2d(channels, channels, 1))

    def forward(self, x: Tensor) -> Tensor:
        queries, keys, values = self.ask(x).flatten(2).chunk(3, 1)
        weights = (keys.mT @ queries / math.sqrt(x.shape[1])).softmax(1)
        return x + self.answer((values @ weights).view_as(x))


class _Overview(nn.Module):
    """Dense layers on the whole image at a low resolution. Convolutions alone are slow to learn
    where each class has its strokes."""

    def __init__(self, schema: Schema, width: int, context: int) -> None:
        super().__init__()
        channels, *sides = schema.shape
        self.cells = tuple(math.ceil(side / _OVERVIEW_SIDE) for side in sides)
        pixels = channels * math.prod(map(operator.floordiv, sides, self.cells))
        self.seen, self.told = nn.Linear(pixels, width), nn.Linear(context, width)
        self.label = nn.Embedding(schema.n_classes + 1, width)
        self.inner, self.drawn = nn.Linear(width, width), nn.Linear(width, pixels)

    def forward(self, x: Tensor, context: Tensor, label: Tensor) -> Tensor:
        coarse = F.avg_pool2d(x, self.cells)
        hidden = F.silu(self.seen(coarse.flatten(1)) + self.told(context) + self.label(label))
        drawn = self.drawn(hidden + F.silu(self.inner(hidden)))
        return F.interpolate(drawn.view_as(coarse), x.shape[2:])


class UNet(nn.Module):
    """Predicts clean images from noisy ones in [-1, 1], their noise's deviations and their labels.

    The label after the last stands for no class. Each `patch` × `patch` pixels are one place.
    """

    def __init__(
        self,
        schema: Schema,
        widths: Sequence[int],
        blocks: int,
        patch: int,
        attention: bool,
        overview: int,
    ) -> None:
        super().__init__()
        self.patch, self.multiple = patch, patch * 2 ** (len(widths) - 1)
        pixels, context = schema.shape[0] * patch**2, 2 * widths[0]
        self.label = nn.Embedding(schema.n_classes + 1, context)
        self.level, self.context = nn.Linear(2 * _WAVES, context), nn.Linear(context, context)
        self.overview = _Overview(schema, overview, context) if overview else None
        self.first = nn.Conv2d(pixels * (2 if overview else 1), widths[0], 3, padding=1)

        def level(depth: int) -> nn.ModuleList:
            width, attends = widths[depth], attention and depth == len(widths) - 1
            return nn.ModuleList(_Block(width, width, context, attends) for _ in range(blocks))

        steps = list(itertools.pairwise(widths))
        self.falling = nn.ModuleList(level(depth) for depth in range(len(widths)))
        self.rising = nn.ModuleList(level(depth) for depth in range(len(steps)))
        self.down = nn.ModuleList(nn.Conv2d(fine, coarse, 3, 2, 1) for fine, coarse in steps)
        self.up = nn.ModuleList(nn.Conv2d(coarse, fine, 1) for fine, coarse in steps)
        self.last = nn.Sequential(nn.SiLU(), _faint(nn.Conv2d(widths[0], pixels, 3, padding=1)))

    def forward(self, noisy: Tensor, deviation: Tensor, label: Tensor) -> Tensor:
        t = deviation[:, None, None, None]
        variance = t**2 + _DATA_VARIANCE
        inner = self._inner(noisy / variance.sqrt(), deviation.log() / 4, label)
        clean = _DATA_VARIANCE * noisy / variance + t * (_DATA_VARIANCE / variance).sqrt() * inner
        # A flat ground at either end of the range then takes no exact cancelling of the noise.
        return clean.clamp(-1, 1).lerp(clean, _LEAK)

    def _inner(self, x: Tensor, level: Tensor, label: Tensor) -> Tensor:
        angles = level[:, None] * torch.logspace(0, 1.3, _WAVES, device=level.device)
        told = self.level(torch.cat([angles.sin(), angles.cos()], 1)) + self.label(label)
        context, (height, width) = F.silu(self.context(F.silu(told))), x.shape[2:]
        if self.overview:
            x = torch.cat([x, self.overview(x, context, label)], 1)
        x = F.pad(x, (0, -width % self.multiple, 0, -height % self.multiple))
        x, skipped = self.first(F.pixel_unshuffle(x, self.patch)), []
        for depth, blocks in enumerate(self.falling):
            x = self.down[depth - 1](x) if depth else x
            for block in blocks.children():
                x = block(x, context)
            skipped.append(x)
        for depth in reversed(range(len(self.rising))):
            x = skipped[depth] + F.interpolate(self.up[depth](x), scale_factor=2.0)
            for block in self.rising[depth].children():
                x = block(x, context)
        return F.pixel_shuffle(self.last(x), self.patch)[..., :height, :width]


def loss_weight(deviation: Tensor) -> Tensor:
    return (deviation**2 + _DATA_VARIANCE) / (_DATA_VARIANCE * deviation**2)
