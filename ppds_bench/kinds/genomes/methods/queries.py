"""The noised sums that the methods for genomes ask for. Each is one `noised_sum` of the handle."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ppds_bench.core.arrays import Floats, Ints
from ppds_bench.privacy.handle import PrivateData
from ppds_bench.privacy.plan import Plan, Release

_RELEASE = "alleles"
PLAN = Plan((Release(_RELEASE, "adaptive"),))
_GRID = 2.0**16
_LEAST_DEVIATION = 1e-5
"""Stands in for no noise at all, so that answers can be weighed by their deviations."""


class Groups:
    """Public frequencies for each group. A person is of the group with the nearest ones."""

    def __init__(self, frequencies: Floats) -> None:
        # On this grid every product and sum below is exact. So a person's group cannot depend
        # on the order in which a batch of people is added up.
        self.frequencies = np.rint(frequencies * _GRID) / _GRID
        self._centres = torch.from_numpy(self.frequencies)
        self._middle = (self._centres.mean(0) * _GRID).round().float() / _GRID
        self._half_squares = self._centres.square().sum(1) / 2

    def __len__(self) -> int:
        return len(self.frequencies)

    def residual(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """One person's share of alternative alleles less their group's, and that group.

        An unknown allele adds nothing to the residual, as if it were at the group's frequency.
        """
        alternative = (x == 1).sum(0, dtype=torch.int8).float() / 2
        unknown = (x < 0).sum(0, dtype=torch.int8).float() / 2
        filled = torch.addcmul(alternative, unknown, self._middle)
        group = (self._centres @ filled.double() - self._half_squares).argmax()
        centre = self._centres.float().index_select(0, group[None])[0]
        return torch.addcmul(alternative, unknown - 1, centre), group


class Means(NamedTuple):
    """Noised means of residuals, with a row for each group or population."""

    rows: Floats
    deviations: Floats
    """Of the noise on one entry of each row."""
    people: Floats


class Queries:
    """Each function spends a `share` of the fit's μ²."""

    def __init__(self, data: PrivateData) -> None:
        self._data, self._size = data, data.schema.size
        self.radius = math.sqrt(data.schema.shape[1]) / 2
        """The furthest that a person can be from frequencies of ½."""
        self.noise = data.budget.multipliers[_RELEASE] * self.radius / self._size
        """The deviation that a frequency would have, if the whole budget went to frequencies."""

    def means(
        self, groups: Groups, clip: float, share: float, of_populations: bool = False
    ) -> Means:
        """The mean residual of each group, or else of each population."""
        count = self._data.schema.n_classes if of_populations else len(groups)
        weight = 0.3 * math.sqrt(clip)  # Of one more entry, which counts the people.

        def vector(x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
            residual, group = groups.residual(x)
            row = y if of_populations else group
            return torch.cat([residual.new_full((1,), weight), residual]), row

        sums, deviation = self._sum(vector, math.hypot(clip, weight), count, share)
        people, doubt = sums[:, 0] / weight, deviation / weight
        # The public size corrects a sum of counts that is mostly noise.
        variance = count * doubt**2
        people += (self._size - people.sum()) / count * variance / (variance + self._size**2 / 200)
        people = people.clip(max(doubt, 1))
        deviations = (deviation / people).clip(_LEAST_DEVIATION)
        return Means(sums[:, 1:] / people[:, None], deviations, people)

    def mean_length(self, groups: Groups, share: float) -> tuple[float, float]:
        """That of the residuals, and the deviation of its noise."""

        def vector(x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
            return groups.residual(x)[0].norm()[None], 0 * y

        sums, deviation = self._sum(vector, self.radius, 1, share)
        return float(sums[0, 0]) / self._size, deviation / self._size

    def shares(self, groups: Groups, share: float) -> Floats:
        """Of the people, by population and group."""
        shape = self._data.schema.n_classes, len(groups)

        def vector(x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
            return torch.ones(1), y * len(groups) + groups.residual(x)[1]

        counts, deviation = self._sum(vector, 1.0, math.prod(shape), share)
        counts = np.where(counts > deviation, counts, 1e-3).reshape(shape)
        return counts / counts.sum()

    def products(self, groups: Groups, later: Ints, clip: float, share: float) -> Means:
        """The mean product of the residuals at each of the `later` sites and at the one before."""
        sites = torch.from_numpy(later)

        def vector(x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
            residual = groups.residual(x)[0]
            return residual[sites] * residual[sites - 1], 0 * y

        sums, deviation = self._sum(vector, clip, 1, share)
        people = np.array([self._size], float)
        return Means(sums / people, deviation / people, people)

    def _sum(
        self,
        vector: Callable[[Tensor, Tensor], tuple[Tensor, Tensor]],
        clip: float,
        groups: int,
        share: float,
    ) -> tuple[Floats, float]:
        sums = self._data.noised_sum(_RELEASE, vector, clip=clip, groups=groups, share=share)
        return sums.double().numpy(), self._data.deviation(_RELEASE)
