"""Wraps any method so that it sees images normalised in background and contrast.

The methods' defaults suit bright ink on black, over the whole range. So one noised sum finds the
levels that the images span and the side that their ground is on, and the method sees them so.
"""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from ppds_bench.core import Schema
from ppds_bench.core.interfaces.method import Batches, Decoder, Fit, Method, State
from ppds_bench.kinds.images.methods.class_proportions import with_cheap_release, without
from ppds_bench.privacy.handle import PrivateData
from ppds_bench.privacy.plan import Plan

RELEASE, KEY = "levels", "ppds.levels"
_STEPS, _CLIP = 32, math.sqrt(3)
_PRECISION = 0.002
"""The most noise, as a share of the images, at which a level can be taken for empty."""
_NARROW, _LIGHT = 0.75, 0.4


@dataclass(frozen=True)
class WithNormalisedContrast(Method):
    """A method that plans no release, or reads records raw, is left as it is."""

    method: Method
    delta: float = 1e-5

    @property
    def cpu_only(self) -> bool:  # type: ignore[override]
        return self.method.cpu_only

    def plan(self, schema: Schema, epsilon: float) -> Plan:
        plan = self.method.plan(schema, epsilon)
        if not plan.releases or plan.raw_access:
            return plan
        return with_cheap_release(plan, RELEASE, _PRECISION * schema.size / 3, epsilon, self.delta)

    def fit(self, data: PrivateData, run: Fit) -> State:
        if RELEASE not in data.budget.multipliers:
            return self.method.fit(data, run)
        levels = run.once(KEY, lambda: _levels(data))
        ground, ink = levels.tolist()
        if (ground, ink) == (0, 1):
            return self.method.fit(data, run)
        with data.transformed(lambda x: _normalised(x, ground, ink)):
            return {**self.method.fit(data, run), KEY: levels}

    def sample(self, state: State, schema: Schema, labels: Tensor) -> Batches:
        for images, batch in self.method.sample(without(KEY, state), schema, labels):
            yield _restored(state, images), batch

    def decoder(self, state: State, schema: Schema) -> Decoder:
        decode = self.method.decoder(without(KEY, state), schema)
        return lambda labels: _restored(state, decode(labels))

    def likelihood(self, state: State, schema: Schema, x: Tensor, y: Tensor) -> Tensor:
        if KEY in state:
            ground, ink = state[KEY].tolist()
            x = _normalised(x, ground, ink)
        return self.method.likelihood(without(KEY, state), schema, x, y)


def _normalised(images: Tensor, ground: float, ink: float) -> Tensor:
    return ((images - ground) / (ink - ground)).clamp(0, 1)


def _restored(state: State, images: Tensor) -> Tensor:
    if KEY not in state:
        return images
    ground, ink = state[KEY].tolist()
    return (ground + images * (ink - ground)).clamp(0, 1)


def _levels(data: PrivateData) -> Tensor:
    """The values that are to become black and white."""

    def votes(x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
        """For its darkest and its brightest level; and from -1 to 1, its mean between them."""
        low, high, steps = x.min(), x.max(), torch.arange(_STEPS + 1, device=x.device)
        side = (2 * x.mean() - low - high) / (high - low + 1e-6)
        ends = (low * _STEPS).floor() == steps, (high * _STEPS).ceil() == steps
        return torch.cat([*ends, side[None]]), 0 * y

    sums = data.noised_sum(RELEASE, votes, clip=_CLIP, groups=1)[0].cpu() / data.schema.size
    noise, (lows, highs, side) = data.deviation(RELEASE) / data.schema.size, sums.split(_STEPS + 1)

    def empty(shares: Tensor) -> float:
        shows = shares.cumsum(0) > 2.5 * noise * torch.arange(1, len(shares) + 1).sqrt()
        return int(shows.int().argmax()) / _STEPS

    low, high = empty(lows), 1 - empty(highs.flip(0))
    if noise > _PRECISION or not 0 < high - low < _NARROW:
        low, high = 0.0, 1.0
    return torch.tensor([high, low] if side > _LIGHT + 2 * noise else [low, high])
