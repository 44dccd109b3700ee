"""DPGEN's two score networks and its labeller. A score network maps (images, levels) to scores."""

import itertools

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ppds_bench.core import Schema


class PerceptronScore(nn.Module):
    """Predicts a Gaussian for each clean pixel, and returns that Gaussian's score under noise.

    The predicted variance decides how much of its own input a pixel keeps, so the narrow hidden
    layers need not carry the whole image.
    """

    def __init__(self, schema: Schema, width: int) -> None:
        super().__init__()
        self.entry = nn.Linear(schema.features, width)
        self.timing = nn.Sequential(nn.Linear(1, 32), nn.SiLU(), nn.Linear(32, width))
        self.blocks = nn.ModuleList(
            nn.Sequential(nn.LayerNorm(width), nn.SiLU(), nn.Linear(width, width)) for _ in range(3)
        )
        self.exit = nn.Sequential(nn.SiLU(), nn.Linear(width, 2 * schema.features))

    def forward(self, images: Tensor, levels: Tensor) -> Tensor:
        x, noise = images.flatten(1), levels.flatten(1) ** 2
        timing = self.timing(noise.log() / 4)
        hidden = self.entry(x * (noise + 0.25).rsqrt())
        for block in self.blocks:
            hidden = hidden + block(hidden + timing)
        mean, variance = self.exit(hidden).sigmoid().chunk(2, dim=1)
        return ((mean - x) / (0.25 * variance.square() + noise)).view_as(images)


def _conv(inputs: int, outputs: int, dilation: int = 1, bias: bool = True) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, 3, padding=dilation, dilation=dilation, bias=bias)


class _Norm(nn.Module):
    """InstanceNorm++: instance norm that restores each channel's standardised mean."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.gain = nn.Parameter(1 + 0.02 * torch.randn(channels, 1, 1))
        self.restore = nn.Parameter(1 + 0.02 * torch.randn(channels, 1, 1))
        self.bias = nn.Parameter(torch.zeros(channels, 1, 1))

    def forward(self, x: Tensor) -> Tensor:
        means = x.mean((2, 3), keepdim=True)
        variance, centre = torch.var_mean(means, dim=1, keepdim=True)
        means = (means - centre) * (variance + 1e-5).rsqrt()
        return self.gain * (F.instance_norm(x) + self.restore * means) + self.bias


class _Sum(nn.Module):
    def __init__(self, main: nn.Module, shortcut: nn.Module | None = None) -> None:
        super().__init__()
        self.main, self.shortcut = main, shortcut or nn.Identity()

    def forward(self, x: Tensor) -> Tensor:
        return self.main(x) + self.shortcut(x)


def _residual(width: int, outputs: int, dilation: int = 1) -> nn.Sequential:
    return nn.Sequential(
        _Norm(width),
        nn.ELU(),
        _conv(width, width, dilation),
        _Norm(width),
        nn.ELU(),
        _conv(width, outputs, dilation),
    )


def _units(width: int, count: int) -> nn.Sequential:
    def half() -> tuple[nn.Module, nn.Module]:
        return nn.ELU(), _conv(width, width, bias=False)

    return nn.Sequential(*(_Sum(nn.Sequential(*half(), *half())) for _ in range(count)))


class _Refine(nn.Module):
    def __init__(self, inputs: list[int], width: int, last_units: int = 1) -> None:
        super().__init__()
        self.entries = nn.ModuleList(
            _units(n, 2).append(_conv(n, width) if len(inputs) > 1 else nn.Identity())
            for n in inputs
        )
        self.pools = nn.ModuleList(
            nn.Sequential(nn.MaxPool2d(5, 1, 2), _conv(width, width, bias=False)) for _ in range(2)
        )
        self.exit = _units(width, last_units)

    def forward(self, *inputs: Tensor) -> Tensor:
        total, *others = (entry(x) for entry, x in zip(self.entries, inputs, strict=True))
        for other in others:
            total = total + F.interpolate(
                other, total.shape[2:], mode="bilinear", align_corners=True
            )
        total = path = F.elu(total)
        for pool in self.pools:
            path = pool(path)
            total = total + path
        return self.exit(total)


class RefineNet(nn.Module):
    """The authors' network, that of NCSNv2."""

    def __init__(self, schema: Schema, width: int) -> None:
        super().__init__()
        channels, wide, pool = schema.shape[0], 2 * width, nn.AvgPool2d(2, ceil_mode=True)
        halving = _Sum(
            _residual(width, wide).append(pool), nn.Sequential(nn.Conv2d(width, wide, 1), pool)
        )
        self.stages = nn.ModuleList(
            [
                nn.Sequential(
                    _conv(channels, width), *(_Sum(_residual(width, width)) for _ in range(2))
                ),
                nn.Sequential(halving, _Sum(_residual(wide, wide))),
            ]
        )
        for dilation in (2, 4):
            first = _Sum(_residual(wide, wide, dilation), _conv(wide, wide, dilation))
            self.stages.append(nn.Sequential(first, _Sum(_residual(wide, wide, dilation))))
        self.refiners = nn.ModuleList(
            [
                _Refine([wide], wide),
                _Refine([wide, wide], wide),
                _Refine([wide, wide], width),
                _Refine([width, width], width, last_units=3),
            ]
        )
        self.head = nn.Sequential(_Norm(width), nn.ELU(), _conv(width, channels))

    def forward(self, images: Tensor, levels: Tensor) -> Tensor:
        x, encoded = 2 * images - 1, []
        for stage in self.stages:
            x = stage(x)
            encoded.append(x)
        refined: list[Tensor] = []
        for refiner in self.refiners:
            refined = [refiner(encoded.pop(), *refined)]
        return self.head(refined[0]) / levels


class Labeller(nn.Module):
    """Three blocks of convolution and pooling. They take 28 × 28, so other sizes are resized."""

    def __init__(self, schema: Schema, width: int) -> None:
        super().__init__()
        self.layers = nn.Sequential()
        for a, b in itertools.pairwise([schema.shape[0], width, 2 * width, 4 * width]):
            self.layers.extend([nn.Conv2d(a, b, 3), nn.MaxPool2d(2), nn.ReLU()])
        self.layers.extend(
            [nn.Flatten(), nn.Linear(4 * width, 64), nn.Linear(64, schema.n_classes)]
        )
        self.layers.to(memory_format=torch.channels_last)

    def forward(self, images: Tensor) -> Tensor:
        return self.layers(F.interpolate(images, (28, 28), mode="bilinear"))
