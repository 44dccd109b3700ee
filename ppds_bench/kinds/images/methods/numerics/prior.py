"""For each class, a mixture of diagonal Gaussians on short codes, fitted by noised EM."""

import math
from collections.abc import Callable

import torch
from torch import Tensor, nn

from ppds_bench.kinds.images.methods.numerics.moments import row
from ppds_bench.privacy.handle import PrivateData

_LEAST_VARIANCE = 0.05


class Prior(nn.Module):
    """The mixture's parameters, for codes that are scaled to a mean square of about 1."""

    values: Tensor
    """[class, component, ·]: the log weight, the means, and the variances."""

    def __init__(self, classes: int, components: int, size: int) -> None:
        super().__init__()
        start = torch.zeros(classes, components, 1), 0.3 * torch.randn(classes, components, size)
        self.register_buffer("values", torch.cat([*start, torch.ones_like(start[1])], 2))
        self.size = size

    def of(self, labels: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        of_class = row(self.values.flatten(1), labels).unflatten(-1, self.values.shape[1:])
        weights, means, variances = of_class.split([1, self.size, self.size], -1)
        return weights[..., 0].log_softmax(-1), means, variances

    def fits(self, codes: Tensor, labels: Tensor) -> Tensor:
        """Each component's log weight plus its log density, but for a constant."""
        weights, means, variances = self.of(labels)
        return weights - 0.5 * (
            (codes[..., None, :] - means) ** 2 / variances + variances.log()
        ).sum(-1)

    def divergence(self, codes: Tensor, spreads: Tensor, labels: Tensor) -> Tensor:
        """Hershey and Olsen's estimate of the KL from N(codes, spreads) to the mixture."""
        _, _, variances = self.of(labels)
        traces = (spreads[..., None, :] / variances).sum(-1)
        more = traces - (1 + spreads.log()).sum(-1, keepdim=True)
        return -(self.fits(codes, labels) - more / 2).logsumexp(-1)

    def components(self, labels: Tensor) -> Tensor:
        return torch.multinomial(self.of(labels)[0].exp(), 1)[:, 0]

    def draw(self, labels: Tensor, spread: float) -> Tensor:
        _, means, variances = self.of(labels)
        chosen = torch.arange(len(labels), device=labels.device), self.components(labels)
        return torch.normal(means[chosen], spread * variances[chosen].sqrt())

    def improved(
        self, data: PrivateData, name: str, encode: Callable[[Tensor], Tensor], rounds: int
    ) -> Tensor:
        """Run `rounds` of noised EM, and return the new parameters.

        A record sends its responsibility r times [1; code; code²] for each component.

        Since Σr² ≤ 1, that is no longer than one such block.
        """
        root, (classes, count, _) = math.sqrt(self.size), self.values.shape

        def blocks(code: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
            block = torch.cat([code.new_ones(1) / 2, code / root, (code.square() - 1) / (3 * root)])
            return (self.fits(code, y).softmax(0)[:, None] * block).flatten(), y

        with data.transformed(encode):
            for _ in range(rounds):
                sums = data.noised_sum(name, blocks, clip=1.4, groups=classes).view(
                    classes, count, -1
                )
                noise = data.deviation(name)
                counts = (2 * sums[..., :1]).clamp(min=max(4 * noise, 1.0))
                first, second = (root * sums[..., 1:] / counts).chunk(2, -1)
                # A small component's moments are mostly noise, and give way to those of all codes.
                trust = 1 / (1 + (3 * root * noise / counts) ** 2)
                variances = 1 + trust * (3 * second - first.square())
                means = first / (1 + (root * noise / counts) ** 2)
                self.values = torch.cat(
                    [counts.log(), means, variances.clamp(_LEAST_VARIANCE, 9)], 2
                )
        return self.values
