"""The worst questions that a method could put to the real mechanisms under a given budget.

A record here is a number: 0 for one that is always present, and 1 to m for the canaries. Each
canary pushes a coordinate of its own, far beyond the clipping norm.
"""

from collections.abc import Iterator

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from ppds_bench.core import Records, Schema
from ppds_bench.privacy.critics import Weights
from ppds_bench.privacy.handle import PrivateData
from ppds_bench.privacy.ledger import Ledger
from ppds_bench.privacy.plan import Budget, Release
from ppds_bench.privacy.stream import SecretStream
from ppds_bench.verify.audit.miniature import CPU, Miniature

CLIP = 3.0
"""Not 1, so that a sensitivity with the wrong power of the norm shows."""
_PUSH = 1e4
_IMAGES_AT_ONCE = 1000


def scores(budget: Budget, included: NDArray[np.bool_], secret: int) -> NDArray[np.float64]:
    """Make every planned release, and give each canary's evidence of having been included."""
    numbers = np.append(0, np.flatnonzero(included) + 1)
    records = Records(numbers[:, None].astype(np.float32), np.zeros_like(numbers))
    ledger = Ledger(budget, SecretStream(CPU, secret))
    data = PrivateData(records, Schema((1,), ("0",), len(included)), ledger)
    canaries = torch.arange(1.0, len(included) + 1)
    total = torch.zeros(len(included), dtype=torch.float64)
    for release in budget.plan.releases:
        weight = release.rate / (budget.multipliers[release.name] or 1) ** 2
        for answer in _PROBES[release.mechanism](data, release, canaries):
            total.add_(answer, alpha=weight)
    return total.numpy()


class Mechanisms:
    """One run with a single canary."""

    def __init__(self, miniature: Miniature) -> None:
        self._budget = miniature.budget

    def __call__(self, world: int, secret: int) -> list[float]:
        return [float(scores(self._budget, np.array([bool(world)]), secret)[0])]


# Each probe yields answers in units of the sensitivity: ½ for a lone canary, and −½ without it.


def _sums(data: PrivateData, release: Release, canaries: Tensor) -> Iterator[Tensor]:
    def vector(x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
        return x + _PUSH, x[0].long() - 1

    for use in range(release.uses):
        outer = use % 2 == 1
        sums = data.noised_sum(release.name, vector, clip=CLIP, groups=len(canaries), outer=outer)
        yield sums.flatten() / (CLIP**2 if outer else CLIP) - 0.5


def _gradients(data: PrivateData, release: Release, canaries: Tensor) -> Iterator[Tensor]:
    def encode(x: Tensor, y: Tensor) -> Tensor:
        return _PUSH * (x == canaries)

    network, label = nn.Sequential(nn.Linear(len(canaries), 1)), 0 if release.per_class else None
    for _ in range(release.uses):
        total = data.noised_gradient(
            release.name, network, encode, torch.positive, clip=CLIP, label=label
        )
        yield total[:-1] / CLIP - 0.5


def _batches(data: PrivateData, release: Release, canaries: Tensor) -> Iterator[Tensor]:
    def feedback(x: Tensor, y: Tensor) -> Tensor:
        return _PUSH * ((x == canaries).sum(0) - 0.5 / len(canaries))

    for _ in range(release.uses):
        yield data.noised_feedback(release.name, canaries, feedback, clip=CLIP) / (2 * CLIP)


class _Telltale:
    """A critic whose one step of training marks the canaries in its shard."""

    def __init__(self, canaries: Tensor) -> None:
        self._canaries = canaries

    def initial(self) -> Weights:
        return {"marks": torch.full_like(self._canaries, -0.5 / len(self._canaries))}

    def gradients(self, weights: Weights, x: Tensor, y: Tensor, *public: Tensor) -> Weights:
        return {"marks": -(x == self._canaries).any(0).float()}

    def feedback(self, weights: Weights, image: Tensor, label: Tensor) -> Tensor:
        return _PUSH * weights["marks"]


def _shards(data: PrivateData, release: Release, canaries: Tensor) -> Iterator[Tensor]:
    shards = round(1 / release.rate)
    bank = data.critics(release.name, _Telltale(canaries), group_size=shards, adam={"lr": 1.0})
    bank.train_next(20, torch.zeros(1))
    for labels in torch.zeros(release.uses, dtype=torch.long).split(_IMAGES_AT_ONCE):
        images = canaries.expand(len(labels), -1)
        yield bank.noised_feedback(images, labels, clip=CLIP).sum(0) / (2 * CLIP)


_PROBES = {
    "sum": _sums,
    "gradient": _gradients,
    "batch_feedback": _batches,
    "shard_feedback": _shards,
}
