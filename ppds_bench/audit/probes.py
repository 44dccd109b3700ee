"""Worst-case queries to the real mechanisms under a given budget.

A record here is a number: 0 for one that is always present, and 1 to m for the canaries. Each
canary pushes a separate coordinate, far beyond the clipping norm.
"""

import itertools
import math
from collections.abc import Iterator

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from ppds_bench.audit.plans import IMAGES_AT_ONCE, VOTES_AT_ONCE
from ppds_bench.audit.short_fits import CPU
from ppds_bench.core import Records, Schema
from ppds_bench.core.arrays import Floats
from ppds_bench.core.records import Coded
from ppds_bench.privacy.critics import Weights
from ppds_bench.privacy.handle import PrivateData
from ppds_bench.privacy.ledger import Ledger
from ppds_bench.privacy.plan import Budget, Release
from ppds_bench.privacy.stream import SecretStream

CLIP = 3.0
"""Not 1, so that a sensitivity with the wrong power of the norm shows."""
_PUSH = 1e4
_BATCH = 10
"""The mean size of a batch for feedback. An empty one would answer halfway between the worlds."""


def scores(
    budget: Budget, included: NDArray[np.bool_], secret: int, device: torch.device = CPU
) -> Floats:
    """Make every planned release, and give each canary's evidence of having been included."""
    releases = budget.plan.releases
    rate = min((r.rate for r in releases if r.mechanism == "batch_feedback"), default=1)
    always = np.zeros(1 if rate == 1 else math.ceil(_BATCH / rate), np.int64)
    numbers = np.append(always, np.flatnonzero(included) + 1)
    records = Records(numbers[:, None].astype(np.float32), np.zeros_like(numbers))
    ledger = Ledger(budget, SecretStream(device, secret))
    data = PrivateData(records, Schema((1,), ("0",), len(included)), ledger)
    canaries = torch.arange(1.0, len(included) + 1, device=device)
    total = np.zeros(len(included))
    turns = itertools.count()
    for release in releases:
        noise = budget.multipliers[release.name]
        asked = data
        if release.mechanism == "adaptive":
            asked = PrivateData(records, _NumberAsCode((1,), (), len(included)), ledger)
        for answers in _PROBES[release.mechanism](asked, release, canaries, turns):
            rows = answers.cpu().numpy().astype(np.float64).reshape(-1, len(included))
            total += _log_ratio(rows, release.rate, noise).sum(0)
    return total


class _NumberAsCode(Schema):
    """One column, with a code for each canary and one for the record that is always present."""

    def coded(self, records: Records) -> Coded:
        return Coded(records.x.T.astype(np.int16), [self.size + 1])


def _log_ratio(answers: Floats, rate: float, noise: float) -> Floats:
    """The log likelihood ratio of a canary being present, and read at `rate`, to being absent."""
    if not noise:
        return answers
    if rate == 1:
        return answers / noise**2
    return np.logaddexp(math.log1p(-rate), math.log(rate) + answers / noise**2)


def single_canary_run(budget: Budget, world: int, secret: int) -> list[float]:
    """One run with a single canary, which world 1 holds."""
    return [float(scores(budget, np.array([bool(world)]), secret)[0])]


# Each probe yields answers in units of the sensitivity: ½ for a lone canary, and −½ without it.
# `turns` counts the run's sums, of which every second one is of outer products.


def _sums(
    data: PrivateData, release: Release, canaries: Tensor, turns: Iterator[int]
) -> Iterator[Tensor]:
    def vector(x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
        return x + _PUSH, x[0].long() - 1

    for turn in itertools.islice(turns, release.uses):
        outer = turn % 2 == 1
        sums = data.noised_sum(release.name, vector, clip=CLIP, groups=len(canaries), outer=outer)
        yield sums.flatten() / (CLIP**2 if outer else CLIP) - 0.5


def _gradients(
    data: PrivateData, release: Release, canaries: Tensor, turns: Iterator[int]
) -> Iterator[Tensor]:
    def encode(x: Tensor, y: Tensor) -> Tensor:
        return _PUSH * (x == canaries)

    network = nn.Sequential(nn.Linear(len(canaries), 1))
    label = 0 if release.per_class else None
    network.to(canaries.device)
    for _ in range(release.uses):
        total = data.noised_gradient(
            release.name, network, encode, torch.positive, clip=CLIP, label=label
        )
        yield total[:-1] / CLIP - 0.5


def _batches(
    data: PrivateData, release: Release, canaries: Tensor, turns: Iterator[int]
) -> Iterator[Tensor]:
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

    def feedback(self, weights: Weights, image: Tensor, label: Tensor, *public: Tensor) -> Tensor:
        return _PUSH * weights["marks"]


def _shards(
    data: PrivateData, release: Release, canaries: Tensor, turns: Iterator[int]
) -> Iterator[Tensor]:
    shards = round(1 / release.rate)
    bank = data.critics(release.name, _Telltale(canaries), group_size=shards, adam={"lr": 1.0})
    bank.train_next(20, torch.zeros(1))
    for labels in canaries.new_zeros(release.uses, dtype=torch.long).split(IMAGES_AT_ONCE):
        images = canaries.expand(len(labels), -1)
        yield bank.noised_feedback(images, labels, clip=CLIP) / (2 * CLIP)


def _votes(
    data: PrivateData, release: Release, canaries: Tensor, turns: Iterator[int]
) -> Iterator[Tensor]:
    voter = _Telltale(canaries)
    bank = data.critics(release.name, voter, group_size=release.shards, adam={"lr": 1.0})
    bank.train_next(20, torch.zeros(1))
    for records in canaries.new_zeros(release.uses, 1).split(VOTES_AT_ONCE):
        sums = bank.noised_vote(
            records, lambda weights, x: voter.feedback(weights, x, x) + x, clip=CLIP
        )
        yield (sums / CLIP + release.shards - 1) / 2


def _marginals(
    data: PrivateData, release: Release, canaries: Tensor, turns: Iterator[int]
) -> Iterator[Tensor]:
    """Measure a marginal twice with unequal shares, and weight each answer by its share."""
    marginals = data.marginals(release.name)
    for share in (0.25, 0.75):
        yield torch.from_numpy(share * (marginals.measure((0,), share)[1:] - 0.5))


_PROBES = {
    "adaptive": _marginals,
    "shard_vote": _votes,
    "sum": _sums,
    "gradient": _gradients,
    "batch_feedback": _batches,
    "shard_feedback": _shards,
}
