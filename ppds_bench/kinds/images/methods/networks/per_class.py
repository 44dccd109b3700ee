"""GS-WGAN's default critic: a small network for each class, trained by gradient descent."""

import math

import torch
from torch import Tensor
from torch.nn import functional as F

from ppds_bench.core import Schema
from ppds_bench.kinds.images.methods.networks.shared import one_hot
from ppds_bench.kinds.images.methods.networks.small import Coarsen
from ppds_bench.privacy.critics import Weights

_INITIAL_NORM = 0.1
_CENTRE_RATE = 0.5


class PerClassCritic:
    """D(x, y) = (h₀ + |h₁| − |h₂| + |h₃| − …) / √units, where h = W_y (x − c_y) + b_y.

    It sees coarse images. The centre c_y is a running mean of the real and fake images of class y.
    W and b descend the sum over classes of mean D(fake) − mean D(real) + penalty ·
    mean (‖∇D(mix)‖ − 1)², where each mix lies between a real record and a fake.

    The steps are plain gradient descent. Adam would give the blank pixels weights as large as the
    strokes', and they would use up the feedback's clipping norm. The steps are stable at any width
    while rate · penalty < 1.
    """

    def __init__(
        self, schema: Schema, width: int, penalty: float, rate: float, coarsen: Coarsen
    ) -> None:
        self.classes, self.units = schema.n_classes, 1 + width
        self.penalty, self.rate, self.coarsen = penalty, rate, coarsen
        output = torch.tensor([1.0] + [(-1.0) ** unit for unit in range(width)])
        self.output = output.to(coarsen.rows.device) / math.sqrt(self.units)

    def initial(self) -> Weights:
        features = self.coarsen.features
        matrix = torch.randn(self.classes, self.units, features)
        return {
            "matrix": matrix * _INITIAL_NORM / math.sqrt(features),
            "bias": torch.zeros(self.classes, self.units),
            "centre": torch.zeros(self.classes, features),
            "trained": torch.zeros(self.classes),
        }

    def gradients(self, weights: Weights, x: Tensor, y: Tensor, *public: Tensor) -> Weights:
        """Take one step in place, for the classes that the batch holds.

        `public` is a [class, variant] table of coarse fakes, and each record's share in its mix.
        A blank record stands for an empty shard, and is left out.
        """
        fakes, mix = public
        real = self.coarsen(x)
        labels = one_hot(y, self.classes) * (real.sum(1, keepdim=True) > 0)
        present = labels.amax(0)
        means = (_shares(labels).T @ real + fakes.mean(1)) / 2
        centre_rate = present * torch.where(weights["trained"] > 0, _CENTRE_RATE, 1.0)
        weights["centre"].add_(centre_rate[:, None] * (means - weights["centre"]))
        weights["trained"].copy_(torch.maximum(weights["trained"], present))
        for name, gradient in self.loss_gradients(weights, real, labels, fakes, mix).items():
            weights[name].sub_(gradient, alpha=self.rate)
        return {}

    def loss_gradients(
        self, weights: Weights, real: Tensor, labels: Tensor, fakes: Tensor, mix: Tensor
    ) -> Weights:
        """The loss's gradients in closed form, for coarse records and their one-hot labels."""
        matrix, bias, centre = weights["matrix"], weights["bias"], weights["centre"]
        shares, variants = _shares(labels), fakes.shape[1]
        real, fakes = real - labels @ centre, fakes - centre[:, None]
        of_all_classes = (real @ matrix.flatten(0, 1).T).unflatten(1, bias.shape) + bias
        real_hidden = (labels[..., None] * of_all_classes).sum(1)
        fake_hidden = fakes @ matrix.mT + bias[:, None]
        # The loss's derivative by each hidden unit, at each real record and at each fake.
        by_real = -shares[..., None] * self._by_hidden(real_hidden)[:, None]
        by_fake = self._by_hidden(fake_hidden) * labels.amax(0)[:, None, None] / variants

        variant = one_hot(torch.arange(len(real), device=real.device) % variants, variants)
        partners = (labels[..., None] * variant[:, None]).flatten(1) @ fake_hidden.flatten(0, 1)
        units = self._by_hidden(partners + mix[:, None] * (real_hidden - partners))
        # ∇D(mix) is units @ matrix, so its norm needs only each class's small Gram matrix.
        pairs = (units[..., None] * units[:, None]).flatten(1)
        grams = labels @ (matrix @ matrix.mT).flatten(1)
        norms = (pairs * grams).sum(1, keepdim=True).clamp(min=1e-12).sqrt()
        by_gram = shares.T @ (2 * self.penalty * (1 - 1 / norms) * pairs)

        of_real = (by_real.flatten(1).T @ real).view_as(matrix)
        by_rows = torch.cat([by_fake.mT, by_gram.unflatten(1, (self.units, self.units))], dim=2)
        return {
            "matrix": of_real + by_rows @ torch.cat([fakes, matrix], dim=1),
            "bias": by_real.sum(0) + by_fake.sum(1),
        }

    def feedback(self, weights: Weights, image: Tensor, label: Tensor, *public: Tensor) -> Tensor:
        """One critic's feedback on a coarse image, which is 0 if it has never met the class."""
        of_class = {
            name: weight.index_select(0, label[None])[0] for name, weight in weights.items()
        }
        hidden = (of_class["matrix"] * (image - of_class["centre"])).sum(1) + of_class["bias"]
        slope = (self._by_hidden(hidden)[:, None] * of_class["matrix"]).sum(0)
        return -F.normalize(slope, dim=0) * of_class["trained"]

    def _by_hidden(self, hidden: Tensor) -> Tensor:
        """The derivative of D by each hidden unit."""
        linear = torch.ones_like(hidden[..., :1])
        return self.output * torch.cat([linear, hidden[..., 1:].sign()], dim=-1)


def _shares(labels: Tensor) -> Tensor:
    """From one-hot labels, each record's weight in the mean over its class."""
    return labels / labels.sum(0).clamp(min=1)
