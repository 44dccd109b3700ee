"""Noised moments of an encoder's features, and the direction that tells each class apart."""

import math
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from ppds_bench.kinds.images.methods.numerics.moments import row
from ppds_bench.privacy.handle import PrivateData
from ppds_bench.privacy.plan import Plan, Release

PLAN = Plan(
    (
        Release("centre", "sum", share=0.1),
        Release("class_means", "sum", share=0.45),
        Release("covariance", "sum", share=0.45),
    )
)
_COUNT_WEIGHT = 0.3
"""A constant beside each record's vector, whose sum counts the class."""


class Directions(NamedTuple):
    centre: Tensor
    targets: Tensor
    """A vector of length 1 for each class, in the space of `centred`."""


def centred(features: Tensor, centre: Tensor) -> Tensor:
    """The direction from the centre to the features, once those are scaled to length 1."""
    return F.normalize(F.normalize(features, dim=-1) - centre, dim=-1)


def released_directions(data: PrivateData, ridge: float) -> Directions:
    """Make the releases of `PLAN`, on records that are vectors of features."""
    size, classes = data.schema.size, data.schema.n_classes

    def unit(x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
        return F.normalize(x, dim=0), 0 * y

    centre = data.noised_sum("centre", unit, clip=1.0, groups=1)[0] / size
    centre = _at_most_unit(centre)

    def counted(x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
        return torch.cat([centred(x, centre), x.new_full((1,), _COUNT_WEIGHT)]), y

    clip = math.hypot(1, _COUNT_WEIGHT)
    sums = data.noised_sum("class_means", counted, clip=clip, groups=classes)
    least_count = max(data.deviation("class_means") / _COUNT_WEIGHT, 1.0)
    means = _at_most_unit(sums[:, :-1] / (sums[:, -1:] / _COUNT_WEIGHT).clamp(min=least_count))

    def residual(x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
        return F.normalize(centred(x, centre) - row(means, y), dim=0), 0 * y

    products = data.noised_sum("covariance", residual, clip=1.0, groups=1, outer=True)[0] / size
    covariance = shrunk_covariance(products, data.deviation("covariance") / size)
    return Directions(centre, discriminants(means, covariance, ridge))


def _at_most_unit(vectors: Tensor) -> Tensor:
    """No mean of unit vectors is longer than 1, so only noise can make one so."""
    return vectors / vectors.norm(dim=-1, keepdim=True).clamp(min=1)


def shrunk_covariance(noised: Tensor, deviation: float) -> Tensor:
    """The second moment of unit vectors, whose entries have noise of this deviation.

    It is moved toward a multiple of the identity, by the share of their distance that is noise.
    """
    width = len(noised)
    even = torch.eye(width, device=noised.device) / width
    difference = (noised + noised.T) / 2 - even
    noise = deviation**2 * width * (width + 1) / 2
    total = difference.square().sum() + 1e-12
    # Without noise that total is at most 1, since the eigenvalues add up to 1.
    kept = torch.minimum(1 - noise / total, 1 / total)
    return even + kept.clamp(min=0) * difference


def discriminants(means: Tensor, covariance: Tensor, ridge: float) -> Tensor:
    """Each class's mean, with its difference from the others turned as linear discriminants do.

    The difference keeps its length. `ridge` is added to the covariance's eigenvalues, as a multiple
    of their mean.
    """
    variances, axes = torch.linalg.eigh(covariance)
    variances = variances.clamp(min=0) + ridge / len(variances)
    overall = means.mean(0)
    differences = means - overall
    turned = F.normalize(differences @ axes / variances @ axes.T, dim=1)
    return F.normalize(overall + turned * differences.norm(dim=1, keepdim=True), dim=1)
