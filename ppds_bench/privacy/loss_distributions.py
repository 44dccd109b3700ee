"""The privacy-loss distributions of releases that read a random part of the records."""

import functools
import math
from collections.abc import Iterable

import numpy as np
from dp_accounting.pld import privacy_loss_distribution as pld
from dp_accounting.pld.privacy_loss_mechanism import GaussianPrivacyLoss

from ppds_bench.privacy.plan import Release


def composed(
    made: Iterable[tuple[Release, float, int]], grid: float
) -> pld.PrivacyLossDistribution:
    """The loss of these releases together, each with its noise multiplier and number of uses."""
    losses = [loss_of(release, noise, grid).self_compose(uses) for release, noise, uses in made]
    return functools.reduce(pld.PrivacyLossDistribution.compose, losses)


def loss_of(release: Release, multiplier: float, grid: float) -> pld.PrivacyLossDistribution:
    if release.mechanism == "shard_feedback":
        return _symmetrised_loss(multiplier, release.rate, grid)
    return pld.from_gaussian_mechanism(
        multiplier, sampling_prob=release.rate, value_discretization_interval=grid
    )


def _symmetrised_loss(multiplier: float, rate: float, grid: float) -> pld.PrivacyLossDistribution:
    """The loss of querying one secret shard, where a record alters a shard rather than adds one.

    Both directions then obey the Poisson-Gaussian curve δ(ε) for ε ≥ 0. Chords of that convex
    curve, as a function of exp(ε), lie above it, and each bend between two chords is a mass on
    the grid. The masses at positive losses are mirrored, and the rest lies at zero.
    """
    gaussian = GaussianPrivacyLoss(multiplier, sampling_prob=rate)
    points = max(math.ceil(gaussian.connect_dots_bounds().epsilon_upper / grid), 1)
    losses = grid * np.arange(points + 1)
    deltas = np.asarray(gaussian.get_delta_for_epsilon(losses))
    slopes = np.append(np.diff(deltas) / (np.exp(losses[:-1]) * math.expm1(grid)), 0.0)
    negative = np.maximum(np.diff(slopes), 0.0)
    positive = negative * np.exp(losses[1:])
    at_zero = max(1 - deltas[-1] - positive.sum() - negative.sum(), 0.0)
    masses = np.concatenate([negative[::-1], [at_zero], positive])
    return pld.PrivacyLossDistribution.create_from_rounded_probability(
        dict(enumerate(masses.tolist(), -points)), float(deltas[-1]), grid
    )
