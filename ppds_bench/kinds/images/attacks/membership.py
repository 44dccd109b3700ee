"""Black-box membership attacks. Each scores the game's candidates, and higher means "member"."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ppds_bench.core import Records
from ppds_bench.core.arrays import Floats, Floats32, Ints
from ppds_bench.evaluation.membership.game import Game, flat
from ppds_bench.evaluation.neighbours import nearest

COMPONENTS = 40
_LEAST_DEVIATION = 1e-3
"""A quarter of a grey level, so that an axis on which real images never vary can be whitened."""
_BLOCK = 2**21
"""Distances held at a time."""


@dataclass(frozen=True)
class Embedded:
    """Coordinates on the principal axes of the reference data."""

    candidates: Floats32
    released: Floats32
    reference: Floats32

    def whitened(self) -> "Embedded":
        scale = np.maximum(self.reference.std(axis=0, ddof=1), _LEAST_DEVIATION)
        return Embedded(self.candidates / scale, self.released / scale, self.reference / scale)


@dataclass(frozen=True, eq=False)
class Attacker:
    """Holds a released set of images, and the reference data."""

    game: Game
    released: Records

    @cached_property
    def closest(self) -> tuple[Floats, Ints]:
        """Each candidate's distance to the closest released image, and that image's index."""
        distances, indices = nearest(self.game.candidates, flat(self.released))
        return distances[:, 0], indices[:, 0]

    @cached_property
    def embedded(self) -> Embedded:
        from sklearn.decomposition import PCA

        reference = flat(self.game.reference)
        axes = min(COMPONENTS, len(reference) - 1, reference.shape[1])
        with np.errstate(invalid="ignore"):  # Blank images have no variance to explain.
            pca = PCA(axes, random_state=self.game.seed).fit(reference)
        return Embedded(
            candidates=pca.transform(self.game.candidates),
            released=pca.transform(flat(self.released)),
            reference=pca.transform(reference),
        )

    @cached_property
    def gan_leaks(self) -> Floats:
        return -(self.closest[0] ** 2)

    @cached_property
    def gan_leaks_calibrated(self) -> Floats:
        return self.game.reference_loss + self.gan_leaks

    @cached_property
    def monte_carlo(self) -> Floats:
        candidates, released = self.embedded.candidates, self.embedded.released
        distances = nearest(candidates, released)[0][:, 0]
        radius = np.median(distances[: 2 * self.game.targets])
        # The edge is inside, so that copies still count when they bring the radius down to 0.
        near, counts = distances <= radius, np.zeros(len(candidates))
        within = [
            (block <= radius**2).sum(axis=1) for block in _squares(candidates[near], released)
        ]
        counts[near] = np.maximum(np.concatenate(within), 1)
        return counts / len(released)

    @cached_property
    def logan(self) -> Floats:
        from ppds_bench.kinds.images.attacks.discriminator import log_odds

        white = self.embedded.whitened()
        return log_odds(white.released, white.reference, white.candidates, self.game.seed)

    @cached_property
    def domias(self) -> Floats:
        """The log ratio of synthetic to reference density, with one width by Scott's rule."""
        white = self.embedded.whitened()
        count, axes = white.reference.shape
        width = count ** (-1 / (axes + 4))
        synthetic, real = (
            log_density(white.candidates, points, width)
            for points in (white.released, white.reference)
        )
        return synthetic - real


def log_density(queries: Floats32, points: Floats32, width: float) -> Floats:
    """A Gaussian kernel estimate, by matrix products: scikit-learn's trees take an hour here."""
    sums = []
    for block in _squares(queries, points):
        block *= -0.5 / width**2
        largest = block.max(axis=1, keepdims=True)
        block -= largest
        # The floor is far below rounding, and keeps clear of slow subnormal numbers.
        np.exp(np.maximum(block, -60, out=block), out=block)
        sums.append(largest[:, 0] + np.log(block.sum(axis=1), dtype=np.float64))
    volume = points.shape[1] / 2 * math.log(2 * math.pi * width**2)
    return np.concatenate(sums) - math.log(len(points)) - volume


def _squares(queries: Floats32, points: Floats32) -> Iterator[Floats32]:
    """Squared distances to every point, for a few queries at a time."""
    norms, rows = np.square(points).sum(axis=1), max(_BLOCK // len(points), 1)
    columns = np.ascontiguousarray(-2 * points.T)
    for start in range(0, len(queries), rows):
        block = queries[start : start + rows]
        squares = block @ columns
        squares += norms
        squares += np.square(block).sum(axis=1, keepdims=True)
        yield squares
