"""A mixture of Gaussians for each class, which learns by noised natural-gradient steps."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ppds_bench.core.arrays import Floats, Ints
from ppds_bench.privacy.mixture_scores import Mixture, Scores, usual_norm
from ppds_bench.privacy.row_queries import RowQueries

_CLIP = 0.35
"""Of a score's usual norm. Nearly every row is then clipped, and none of the bound is idle."""
_LEAST_VARIANCE = 0.005
_LOG_STRETCH = (-1.5, 1.0)
"""The limits of a step's change in the logarithm of a variance."""
_WEIGHT_RATE, _LEAST_WEIGHT = 0.3, 0.25
"""The second is a share of the mean weight in a class."""
_SPREAD = 0.95
"""The deviation of the slices' means along the axis, as a share of the component's."""


def standard(class_counts: Floats, width: int) -> Mixture:
    """One standard normal for each class."""
    count = len(class_counts)
    factors = np.tile(np.eye(width), (count, 1, 1))
    return Mixture(np.arange(count), class_counts, np.zeros((count, width)), factors)


def without_correlations(mixture: Mixture) -> Mixture:
    deviations = np.linalg.norm(mixture.factors, axis=2)
    return mixture._replace(factors=deviations[..., None] * np.eye(deviations.shape[1]))


def split(mixture: Mixture, parts: Ints, axis: int) -> Mixture:
    """Cut each component into so many slices along an axis. They keep its mean and covariance."""
    from scipy.special import ndtri

    width, means, factors = mixture.means.shape[1], [], []
    for mean, factor, count in zip(mixture.means, mixture.factors, parts, strict=True):
        places = ndtri((np.arange(count) + 0.5) / count)
        direction = factor[axis] / np.linalg.norm(factor[axis])
        shifts = np.outer(_SPREAD * places / (places.std() or 1), direction)
        means.append(mean + shifts @ factor.T)
        factors += [factor @ np.linalg.cholesky(np.eye(width) - shifts.T @ shifts / count)] * count
    weights = (mixture.weights / parts).repeat(parts)
    return Mixture(mixture.classes.repeat(parts), weights, np.concatenate(means), np.array(factors))


@dataclass(frozen=True)
class Learner:
    queries: RowQueries
    embedding: Mapping[int, Floats]
    by: int
    """The column of the classes."""

    def split(self, mixture: Mixture, parts: Ints, share: float) -> Mixture:
        """Spend `share` on choosing the axis along which slices have most to learn."""
        width = mixture.means.shape[1]
        options = [split(mixture, parts, axis) for axis in range(width)]
        clip = _CLIP * usual_norm(width)
        return options[
            self.queries.select_mixture(options, self.embedding, share, by=self.by, clip=clip)
        ]

    def fit(self, mixture: Mixture, share: float, steps: int, rate: float, kept: int) -> Mixture:
        """Spend `share` on so many steps, and return the mean of the last `kept` mixtures."""
        width = mixture.means.shape[1]
        clip, each = _CLIP * usual_norm(width), share / steps
        noise, path = clip * self.queries.deviation(each), []
        for _ in range(steps):
            sums = self.queries.mixture_scores(mixture, self.embedding, each, by=self.by, clip=clip)
            path.append(mixture := stepped(mixture, Scores.of(sums, width), noise, rate))
        _, weights, means, factors = map(np.array, zip(*path[-kept:], strict=True))
        covariances = (factors @ factors.swapaxes(2, 3)).mean(0)
        return Mixture(mixture.classes, weights.mean(0), means.mean(0), _factors(covariances))


def stepped(mixture: Mixture, scores: Scores, noise: float, rate: float) -> Mixture:
    """A step of `rate` times that of EM. It is shorter for a component whose rows drown in noise.

    Each class keeps its weight.
    """
    classes, weights, means, factors = mixture
    steps = rate / np.hypot(1.1 * _CLIP * weights, 2 * noise)
    means = means + np.einsum("kij,kj->ki", factors, steps[:, None] * scores.first)
    logs, axes = np.linalg.eigh(steps[:, None, None] * scores.second)
    stretched = factors @ (axes * np.exp(logs.clip(*_LOG_STRETCH) / 2)[:, None])
    totals = np.bincount(classes, weights)[classes]
    seen = scores.counts / np.bincount(classes, scores.counts).clip(1e-9)[classes]
    shares = weights / totals + _WEIGHT_RATE * (seen.clip(0, 1) - weights / totals)
    shares = np.maximum(shares, _LEAST_WEIGHT / np.bincount(classes)[classes])
    weights = totals * shares / np.bincount(classes, shares)[classes]
    return Mixture(classes, weights, means, _factors(stretched @ stretched.swapaxes(1, 2)))


def _factors(covariances: Floats) -> Floats:
    variances, axes = np.linalg.eigh(covariances)
    return axes * np.sqrt(variances.clip(_LEAST_VARIANCE))[:, None]
