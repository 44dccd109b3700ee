"""Counts, means and covariances of images from noised sums, each with its noise's deviation."""

import math
from collections.abc import Callable

import torch
from torch import Tensor

from ppds_bench.kinds.images.methods.numerics.estimators import Noisy
from ppds_bench.privacy.handle import PrivateData

Vector = Callable[[Tensor, Tensor], tuple[Tensor, Tensor]]
"""Maps a record's pattern and label to its vector and its group."""
Group = Callable[[Tensor, Tensor], Tensor]

TONES = 17
DIMMEST = 0.1
_EXPOSURE_CENTRE = 0.6
_COUNT_WEIGHT = 0.5


def ink_brightness(x: Tensor) -> Tensor:
    """The brightness of an image's ink: the mean of its pixels, each weighted by itself."""
    pixels = x.flatten()
    return (pixels.norm() ** 2 / (pixels.sum() + 1e-6)).clamp(min=DIMMEST)


def brightness_normalised(x: Tensor) -> Tensor:
    """The flat image at an exposure of one."""
    return x.flatten() / ink_brightness(x)


def _constant(x: Tensor) -> Tensor:
    return 0 * x[0] + _EXPOSURE_CENTRE


def row(table: Tensor, index: Tensor) -> Tensor:
    """`table[index]` for one record's index, in a form that `torch.vmap` accepts."""
    return torch.nn.functional.embedding(index, table)


class Moments:
    def __init__(self, data: PrivateData, *, exposed: bool = True) -> None:
        """With `exposed=False`, records are flat vectors and are not divided by an exposure."""
        self._data, self.deviation = data, data.deviation
        self._exposure = ink_brightness if exposed else _constant
        self._pattern = brightness_normalised if exposed else torch.positive

    def sums(
        self, name: str, vector: Vector, clip: float, groups: int, outer: bool = False
    ) -> Tensor:
        return self._data.noised_sum(
            name, lambda x, y: vector(self._pattern(x), y), clip=clip, groups=groups, outer=outer
        )

    def census(self, name: str, group: Group, groups: int) -> tuple[Tensor, Tensor]:
        """Each group's size, and the mean and deviation of its exposure as two columns."""

        def powers(x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
            offset = self._exposure(x) - _EXPOSURE_CENTRE
            vector = [torch.full_like(offset, _COUNT_WEIGHT), offset, offset**2]
            return torch.stack(vector), group(self._pattern(x), y)

        widest = _EXPOSURE_CENTRE - DIMMEST
        clip = math.hypot(_COUNT_WEIGHT, widest, widest**2)
        sums = self._data.noised_sum(name, powers, clip=clip, groups=groups)
        noise = self.deviation(name)
        sizes = (sums[:, 0] / _COUNT_WEIGHT).clamp(min=max(noise / _COUNT_WEIGHT, 1.0))
        # A group's moments count in full only if it is large beside the noise.
        prior = (20 * noise) ** 2 / sizes[:, None]
        overall = sums[:, 1:].sum(0) / sizes.sum()
        first, second = ((sums[:, 1:] + prior * overall) / (sizes[:, None] + prior)).T
        deviation = (second - first**2).clamp(0, widest**2).sqrt()
        return sizes, torch.stack([first + _EXPOSURE_CENTRE, deviation], dim=1)

    def radius(self, name: str, vector: Vector, bound: float) -> float:
        """The mean length of the records' vectors, each counted as at most `bound`."""
        total = self.sums(name, lambda x, y: (vector(x, y)[0].norm()[None], 0 * y), bound, 1)
        size = self._data.schema.size
        floor = max(2 * self.deviation(name) / size, 1e-3 * bound)
        return min(max(float(total) / size, floor), bound)

    def means(self, name: str, vector: Vector, clip: float, sizes: Tensor) -> Noisy:
        sums = self.sums(name, vector, clip, len(sizes))
        return Noisy(sums / sizes[:, None], self.deviation(name) / sizes, sizes)

    def covariances(self, name: str, vector: Vector, clip: float, sizes: Tensor) -> Noisy:
        sums = self.sums(name, vector, clip, len(sizes), outer=True)
        deviations = self.deviation(name) / math.sqrt(2) / sizes
        return Noisy((sums + sums.mT) / (2 * sizes[:, None, None]), deviations, sizes)

    def tones(self, name: str, low: float, high: float) -> Tensor:
        """The share of all pixels that lies nearest to each of `TONES` even levels."""

        def histogram(x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
            places = (x.flatten() - low) * ((TONES - 1) / (high - low))
            levels = places.round().long().clamp(0, TONES - 1)
            counts = x.new_zeros(TONES).scatter_add(0, levels, torch.ones_like(places))
            return counts / len(levels), 0 * y

        shares = self._data.noised_sum(name, histogram, clip=1.0, groups=1)[0].clamp(min=1e-3)
        return shares / shares.sum()


class MomentsOfCoordinates(Moments):
    """For records that are flat vectors: a pattern's coordinates, and last its exposure."""

    def __init__(self, data: PrivateData) -> None:
        super().__init__(data)
        self._exposure, self._pattern = (lambda x: x[-1]), (lambda x: x[:-1])
