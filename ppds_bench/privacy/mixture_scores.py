"""What one row says about a public mixture of Gaussians. It depends on that row alone."""

import math
from typing import NamedTuple

import numpy as np

from ppds_bench.core import PrivacyError
from ppds_bench.core.arrays import Floats, Ints

MEAN_WEIGHT = 1.5
"""A row's residual counts so many times in its score, beside the products of its residuals."""


class Mixture(NamedTuple):
    """Gaussian components, each of which belongs to one class."""

    classes: Ints
    weights: Floats
    means: Floats
    factors: Floats
    """A component's covariance is its factor times that factor's transpose."""


class Scores(NamedTuple):
    """For each component, sums over the rows, which are weighted by their responsibility.

    z is a row's residual from the component's mean, whitened by its factor. `first` and `second`
    are about 0 if the component fits its rows.
    """

    counts: Floats
    first: Floats
    """Of z."""
    second: Floats
    """Of z zᵀ − I."""

    @classmethod
    def of(cls, flat: Floats, width: int) -> "Scores":
        """From the lines that `Components.clipped_scores` gives, with or without noise."""
        products = flat[:, 1 + width :].reshape(-1, width, width)
        second = (products + products.transpose(0, 2, 1)) / math.sqrt(2)
        return cls(flat[:, 0], flat[:, 1 : 1 + width] / MEAN_WEIGHT, second)


def usual_norm(width: int) -> float:
    """The root mean square of the norm of a row's score, if the row comes from the component."""
    return math.sqrt(1 + MEAN_WEIGHT**2 * width + width * (width + 1) / 2)


class Components:
    """A checked copy of a method's mixture."""

    def __init__(self, mixture: Mixture, width: int) -> None:
        self.classes = np.array(mixture.classes, np.int64)
        weights, self._means, factors = (np.array(part, np.float64) for part in mixture[1:])
        self.count = count = self.classes.size
        shapes = [part.shape for part in (self.classes, weights, self._means, factors)]
        if not count or shapes != [(count,), (count,), (count, width), (count, width, width)]:
            raise PrivacyError(f"A mixture needs components, each with {width} coordinates.")
        with np.errstate(all="ignore"):
            self._offsets = np.log(weights) - np.linalg.slogdet(factors)[1]
        if not np.isfinite([*self._offsets, self._means.sum()]).all() or self.classes.min() < 0:
            raise PrivacyError(
                "A component needs a class, a positive weight, a finite mean and a regular factor."
            )
        self._whitening = np.linalg.inv(factors).transpose(0, 2, 1)

    def clipped_scores(self, points: Floats, classes: Ints, weights: Floats, clip: float) -> Floats:
        """The weighted sum of the rows' scores, each clipped as a whole to a norm of `clip`.

        A row's score has a line for each component of its class: its responsibility times
        (1, `MEAN_WEIGHT` z, (z zᵀ − I) / √2). It is 0 if it is not finite.
        """
        width = points.shape[1]
        total = np.zeros((self.count, 1 + width + width**2))
        for label in np.unique(self.classes):
            own, rows = np.flatnonzero(self.classes == label), classes == label
            with np.errstate(all="ignore"):
                z, squares, chances = self._explained(points[rows], own)
                lines = 1 + MEAN_WEIGHT**2 * squares + ((squares - 1) ** 2 + width - 1) / 2
                norms = np.sqrt((chances**2 * lines).sum(0))
            kept = np.isfinite(norms)
            z = z[:, kept]
            scales = chances[:, kept] * weights[rows][kept] * clip / np.maximum(norms[kept], clip)
            counts, scaled = scales.sum(1), z * scales[..., None]
            second = scaled.transpose(0, 2, 1) @ z - counts[:, None, None] * np.eye(width)
            parts = counts, MEAN_WEIGHT * scaled.sum(1), second.reshape(len(own), -1) / math.sqrt(2)
            total[own] = np.column_stack(parts)
        return total

    def chances_of_classes(self, points: Floats, classes: Ints) -> Floats:
        """For each row, the chance that the mixture gives to its class, from 0 to 1."""
        with np.errstate(all="ignore"):
            chances = self._explained(points, np.arange(self.count))[2]
        own = np.where(self.classes[:, None] == classes, chances, 0).sum(0)
        return np.nan_to_num(own).clip(0, 1)

    def _explained(self, points: Floats, components: Ints) -> tuple[Floats, Floats, Floats]:
        """By component and row: z, its squared norm, and the responsibility."""
        # A matrix product would round a row by its place among the others.
        centred = points - self._means[components, None]
        z = np.einsum("kni,kij->knj", centred, self._whitening[components])
        squares = np.einsum("kni,kni->kn", z, z)
        logs = self._offsets[components, None] - squares / 2
        chances = np.exp(logs - logs.max(0))
        return z, squares, chances / chances.sum(0)
