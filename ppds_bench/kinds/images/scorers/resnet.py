"""Two residual networks, as the later literature scores samples."""

import copy
import itertools
import math
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ppds_bench.core import JobError, Records, devices
from ppds_bench.core.arrays import Floats, Floats32, Ints
from ppds_bench.core.interfaces.scorer import Job, Scorer
from ppds_bench.kinds.images.encoders import inputs as encoding

BATCH, _RATE, _DECAY, _LEAST_STEPS = 128, 0.15, 5e-4, 40


class Size(NamedTuple):
    widths: tuple[int, ...]
    blocks: int
    """For each width."""
    stride: int
    """Of the first convolution."""
    epochs: int
    most_images: int
    """In an epoch. Each takes another random part of a larger set."""
    wide: bool = False
    """Whether it is `wide_resnet`, which also differs in three other ways.

    Its first convolution sees every pixel, and is pooled in place of a stride. It shifts no grey
    images, since those are mostly centred. It multiplies in bfloat16 where the hardware can.
    """


SIZES = {
    "smoke": Size((8, 16), 1, 2, 1, 10_000),
    "fast": Size((24, 48, 96), 1, 2, 4, 50_000),
    "paper": Size((64, 128, 256, 512), 2, 1, 50, 1_000_000),
}
"""By profile. That of `paper` is ResNet-18."""
WIDE_SIZES = {
    "smoke": Size((8, 16), 1, 2, 1, 10_000, wide=True),
    "fast": Size((32, 64, 128), 1, 2, 10, 50_000, wide=True),
    "paper": Size((160, 320, 640), 4, 1, 50, 1_000_000, wide=True),
}


def _layer(inputs: int, outputs: int, kernel: int, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs))


class _Block(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = 1 if inputs == outputs else 2
        self.first, self.second = _layer(inputs, outputs, 3, stride), _layer(outputs, outputs, 3)
        self.shortcut = nn.Identity() if stride == 1 else _layer(inputs, outputs, 1, stride)

    def forward(self, x: Tensor) -> Tensor:
        return self.second(self.first(x).relu_()).add_(self.shortcut(x)).relu_()


class _Head(nn.Linear):
    def forward(self, x: Tensor) -> Tensor:
        return super().forward(x.mean((2, 3)))


def network(channels: int, classes: int, size: Size) -> nn.Module:
    widths = [size.widths[0], *(width for width in size.widths for _ in range(size.blocks))]
    stem = _layer(channels, widths[0], 1 + 2 * size.stride, 1 if size.wide else size.stride)
    pooling = nn.AvgPool2d(size.stride, ceil_mode=True) if size.wide else nn.Identity()
    blocks = itertools.starmap(_Block, itertools.pairwise(widths))
    return nn.Sequential(stem, nn.ReLU(), pooling, *blocks, _Head(widths[-1], classes))


def augmented(x: Tensor, flips: bool) -> Tensor:
    """Shift each eighth of the batch at random, by up to a twelfth of a side, and maybe flip it."""
    height, width = x.shape[2:]
    down, across = height // 12, width // 12
    padded = F.pad(x, (across, across, down, down), mode="replicate")
    parts = []
    for place, part in enumerate(padded.chunk(8)):
        top, left = int(torch.randint(2 * down + 1, ())), int(torch.randint(2 * across + 1, ()))
        part = part[..., top : top + height, left : left + width]
        parts.append(part.flip(3) if flips and place % 2 else part)
    return torch.cat(parts)


def _input(x: Tensor, device: torch.device) -> Tensor:
    return (4 * (x.to(device) - 0.5)).contiguous(memory_format=torch.channels_last)


def _precision(size: Size, device: torch.device) -> torch.autocast:
    halved = size.wide and encoding.precision(device) == torch.bfloat16
    return torch.autocast(device.type, torch.bfloat16, enabled=halved)


@torch.no_grad()
def _logits(model: nn.Module, x: Floats32, device: torch.device) -> Tensor:
    model.eval()
    batches = (torch.tensor(x[start : start + BATCH]) for start in range(0, len(x), BATCH))
    return torch.cat([model(_input(batch, device)).cpu() for batch in batches])


def fit(
    train: Records, selection: Records, classes: int, size: Size, device: torch.device
) -> nn.Module:
    """Train by one cycle of SGD. Keep the epoch that is best on `selection`, or else the last."""
    if len(train) < 2:
        raise JobError("The ResNet needs two records to train on.")
    model = network(train.x.shape[1], classes, size).to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    batches = math.ceil(min(len(train), size.most_images) / BATCH)
    epochs = size.epochs * math.ceil(_LEAST_STEPS / batches)
    sgd = torch.optim.SGD(model.parameters(), _RATE, 0.9, weight_decay=_DECAY, nesterov=True)
    best, kept = -1.0, model
    for epoch in range(epochs):
        model.train()
        order = torch.randperm(len(train))[: size.most_images]
        for step, rows in enumerate(order.tensor_split(batches), epoch * batches):
            done = (step + 0.5) / (epochs * batches)
            sgd.param_groups[0]["lr"] = _RATE * min(done / 0.2, (1 - done) / 0.8)
            batch = train[rows.numpy()]
            x, colour = torch.from_numpy(batch.x), batch.x.shape[1] == 3
            if colour or not size.wide:
                # Digits and letters have a handedness, which photographs lack.
                x = augmented(x, flips=colour)
            sgd.zero_grad()
            with _precision(size, device):
                logits = model(_input(x, device))
            labels = torch.from_numpy(batch.y).to(device)
            F.cross_entropy(logits.float(), labels, label_smoothing=0.1).backward()
            sgd.step()
        if len(selection) and (epoch + 1) % (epochs // size.epochs) == 0:
            right = float(
                (_logits(model, selection.x, device).argmax(1).numpy() == selection.y).mean()
            )
            if right >= best:
                best, kept = right, copy.deepcopy(model)
    return kept


def _score(
    sizes: dict[str, Size], job: Job, train: Records, queries: Floats32, scores: Floats, device: str
) -> Ints:
    chosen, selection = devices.resolve(device), job.selection or train[:0]
    with (
        devices.threads(job.threads),
        devices.seeded(job.seed, "resnet", chosen),
        devices.deterministic(chosen),
    ):
        model = fit(train, selection, scores.shape[1], sizes[job.profile or "fast"], chosen)
        logits = _logits(model, queries, chosen)
    if not logits.isfinite().all():
        raise JobError("The ResNet diverged: its outputs are not finite.")
    scores[:] = logits.double().softmax(1).numpy()
    return logits.argmax(1).numpy()


SCORER = Scorer(partial(_score, SIZES))
WIDE = Scorer(partial(_score, WIDE_SIZES), code_path=encoding.code_path)
