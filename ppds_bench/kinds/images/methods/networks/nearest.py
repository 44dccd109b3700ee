"""A critic for GS-WGAN that is worked out from its shard, where the others are trained on it."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ppds_bench.core import Schema
from ppds_bench.kinds.images.methods.networks.small import Coarsen
from ppds_bench.privacy.critics import Weights

_SOFTNESS = 0.0128
"""The soft minimum's temperature, per pixel."""
_MOST_RECORDS = 128
_MIRRORS = 2
"""Sets of fakes that stand in for a shard."""


class NearestCritic:
    """D(x, y) = the soft least squared distance from x to fakes of class y, less that to the
    shard's records of class y. Both are potentials of entropic optimal transport.

    A few records pull an image towards its class's mean. As many fakes pull just as hard, so the
    difference vanishes where the generator is right, and its images keep their variety.
    """

    def __init__(self, schema: Schema, critics: int, coarsen: Coarsen) -> None:
        shard = schema.size / critics
        self.coarsen, self.classes = coarsen, schema.n_classes
        self.temperature = _SOFTNESS * schema.features
        self.slots = min(round(1.25 * shard) + 6, _MOST_RECORDS)
        self.draws = 3 * self.slots
        """Records drawn with replacement, to meet nearly all of a shard."""
        self.per_class = max(round(min(shard, self.slots) / self.classes), 1)

    def initial(self) -> Weights:
        rows = torch.zeros(self.slots, self.coarsen.features)
        return {"rows": rows, "squares": torch.zeros(self.slots), "labels": -torch.ones(self.slots)}

    def gradients(self, weights: Weights, x: Tensor, y: Tensor, *public: Tensor) -> Weights:
        """Keep the batch's distinct records. A blank one stands for an empty shard."""
        rows = self.coarsen(x)
        marks = (rows * torch.linspace(1, 2, rows.shape[1], device=x.device)).sum(1)
        repeated = ((marks[:, None] == marks) & (y[:, None] == y)).tril(-1).any(1)
        labels = torch.where(repeated | (marks == 0), -1, y)
        kept = (labels < 0).float().argsort(stable=True)[: self.slots]
        weights["rows"].copy_(rows[kept])
        weights["squares"].copy_(weights["rows"].square().sum(1))
        weights["labels"].copy_(labels[kept])
        return {}

    @torch.no_grad()
    def nearest_fakes(self, generator: nn.Module, images: Tensor, labels: Tensor) -> Tensor:
        """For each coarse image, the softly nearest of as many fakes as a shard has records."""
        classes = torch.arange(self.classes, device=labels.device)
        table = classes.repeat_interleave(_MIRRORS * self.per_class)
        fakes = self.coarsen(generator(table))
        nearness = (2 * images @ fakes.T - fakes.square().sum(1)) / self.temperature
        shares = nearness.unflatten(1, (-1, self.per_class)).softmax(2).flatten(1)
        return (shares * (labels[:, None] == table) / _MIRRORS) @ fakes

    def feedback(self, weights: Weights, image: Tensor, label: Tensor, *public: Tensor) -> Tensor:
        """One shard's feedback on an image, which is 0 if the shard lacks its class.

        `public` is the image's row of `nearest_fakes`.
        """
        (fake,), rows, alike = public, weights["rows"], weights["labels"] == label
        nearness = (2 * (image[None] @ rows.T)[0] - weights["squares"]) / self.temperature
        shares = torch.where(alike, nearness, -1e9).softmax(0)
        return F.normalize(fake - (shares[None] @ rows)[0], dim=0) * alike.any()
