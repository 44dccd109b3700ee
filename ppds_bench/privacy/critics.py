"""Noised feedback from secret critics, each trained without noise on its own shard."""

from collections.abc import Callable
from functools import partial
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor

from ppds_bench.core import PrivacyError
from ppds_bench.privacy.clipping import clip_rows
from ppds_bench.privacy.ledger import Ledger
from ppds_bench.privacy.plan import Release
from ppds_bench.privacy.precision import full_precision

Weights = dict[str, Tensor]
"""A network's parameters, by name."""


class Critic(Protocol):
    """One critic, as functions of its weights. They are mapped over critics with `torch.vmap`,
    so no critic can see another's weights or records."""

    def initial(self) -> Weights:
        """Starting weights, which all critics share."""

    def gradients(self, weights: Weights, x: Tensor, y: Tensor, *public: Tensor) -> Weights:
        """Gradients of the loss on a batch. A weight without one may be updated in place."""

    def feedback(self, weights: Weights, image: Tensor, label: Tensor, *public: Tensor) -> Tensor:
        """The direction in which one generated image gets worse."""


class CriticBank:
    """Critics that train on disjoint shards of the records, and give only noised answers.

    Sensitivity: each record or person picks a shard independently, so one more changes
    a single shard, and with it a single critic, in any way. A query draws one critic uniformly
    and in secret, and clips its answer to C: with probability 1/K the answer moves, by at most 2C.

    The draws stay secret because queries change no state, and because critics train in a fixed
    cycle that ignores them.
    """

    def __init__(
        self,
        ledger: Ledger,
        release: Release,
        x: Tensor,
        y: Tensor,
        critic: Critic,
        *,
        group_size: int,
        adam: dict[str, Any],
        person: np.ndarray | None = None,
    ) -> None:
        self._ledger, self._release, self._critic = ledger, release, critic
        self._x, self._y = x, y
        self._count = release.shards or round(1 / release.rate)
        self._weights = {
            name: weight.detach().to(x.device).expand(self._count, *weight.shape).clone()
            for name, weight in critic.initial().items()
        }
        self._spans = [slice(i, i + group_size) for i in range(0, self._count, group_size)]
        self._groups = [{k: w[span] for k, w in self._weights.items()} for span in self._spans]
        fused = x.device.type != "meta"
        self._optimisers = [torch.optim.Adam(g.values(), fused=fused, **adam) for g in self._groups]
        self._turn = 0
        shards = ledger.stream.integers(self._count, (len(y),))
        self._assign(shards if person is None else shards[person])

    def _assign(self, shards: np.ndarray) -> None:
        self._shards = shards
        self._by_shard = np.argsort(shards, kind="stable")
        self._sizes = np.bincount(shards, minlength=self._count)
        self._starts = np.cumsum(self._sizes) - self._sizes

    def train_next(self, batch_size: int, *public: Tensor) -> None:
        """Train the next group in the cycle: one step for each entry along the first axis of the
        `public` tensors, on `batch_size` records drawn with replacement from each shard."""
        index = self._turn % len(self._groups)
        self._turn += 1
        group, optimiser = self._groups[index], self._optimisers[index]
        step = torch.vmap(self._critic.gradients, in_dims=(0, 0, 0, *[None] * len(public)))
        for shared in zip(*public, strict=True):
            gradients = step(group, *self._batches(self._spans[index], batch_size), *shared)
            for name, gradient in gradients.items():
                group[name].grad = gradient.detach().contiguous()
            optimiser.step()
            optimiser.zero_grad()

    def _batches(self, span: slice, batch_size: int) -> tuple[Tensor, Tensor]:
        """A batch from each shard. An empty shard reads a blank record of the first class."""
        stream, sizes = self._ledger.stream, self._sizes[span, None]
        shape = (len(sizes), batch_size)
        if not len(self._y):
            return self._x.new_zeros(*shape, *self._x.shape[1:]), self._y.new_zeros(shape)
        places = self._starts[span, None] + stream.integers(np.maximum(sizes, 1), shape)
        rows = stream.to_device(self._by_shard.take(places.ravel(), mode="clip"))
        x, y = self._x.index_select(0, rows), self._y.index_select(0, rows)
        if not sizes.all():
            blank = stream.to_device(np.flatnonzero(np.repeat(sizes == 0, batch_size)))
            x.index_fill_(0, blank, 0)
            y.index_fill_(0, blank, 0)
        return x.unflatten(0, shape), y.unflatten(0, shape)

    @torch.no_grad()
    @full_precision()
    def noised_feedback(
        self, images: Tensor, labels: Tensor, *public: Tensor, clip: float
    ) -> Tensor:
        """Each image's clipped, noised feedback from a critic of its own: one use per image.

        The `public` tensors have a row for each image, which its critic is given too.
        """
        self._require("shard_feedback")
        stream = self._ledger.stream
        drawn = stream.to_device(stream.integers(self._count, (len(images),)))
        copies = {name: weight.index_select(0, drawn) for name, weight in self._weights.items()}
        answers = torch.vmap(self._critic.feedback)(copies, images.detach(), labels, *public)
        exact = clip_rows(answers.flatten(1), clip).view_as(images)
        return self._ledger.release(self._release, exact, 2 * clip, uses=len(images))

    @torch.no_grad()
    @full_precision()
    def noised_vote(
        self, records: Tensor, vote: Callable[..., Tensor], *public: Tensor, clip: float
    ) -> Tensor:
        """For each generated record, the noised sum of all the critics' votes: one use a record.

        `vote(weights, record)` gives one critic's flat vector for one record. The `public`
        tensors have a row for each record, which `vote` is given too.

        Sensitivity: a unit changes one critic, whose vector is clipped to C. So the sum for each
        generated record moves by at most 2C.
        """
        self._require("shard_vote")

        def of_one_critic(weights: Weights) -> Tensor:
            return torch.vmap(partial(vote, weights))(records.detach(), *public)

        exact = torch.zeros((), dtype=torch.float64)
        for group in self._groups:
            votes = torch.vmap(of_one_critic)(group)
            exact = exact + clip_rows(
                votes.reshape(len(votes) * len(records), -1).double(), clip
            ).view_as(votes).sum(0)
        return self._ledger.release(self._release, exact, 2 * clip, uses=len(records)).float()

    def _require(self, mechanism: str) -> None:
        if self._release.mechanism != mechanism:
            raise PrivacyError(f"Release {self._release.name!r} is not priced for {mechanism}.")

    def _state(self) -> dict[str, Any]:
        return {
            "weights": self._weights,
            "optimisers": [optimiser.state_dict() for optimiser in self._optimisers],
            "shards": torch.from_numpy(self._shards),
            "turn": self._turn,
        }

    def _restore(self, state: dict[str, Any]) -> None:
        for name, weight in self._weights.items():
            weight.copy_(state["weights"][name])
        for optimiser, saved in zip(self._optimisers, state["optimisers"], strict=True):
            optimiser.load_state_dict(saved)
        self._assign(state["shards"].numpy())
        self._turn = state["turn"]
