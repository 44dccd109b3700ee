"""Distances between histograms: rows of shares, the real ones first. Each row gets its own."""

from collections.abc import Callable

import numpy as np
from scipy import special

from ppds_bench.core.arrays import Floats, Ints, Pixels
from ppds_bench.core.parts.metric import Measured, Metric
from ppds_bench.metrics.sets import ROLES, Role, Sets, compared
from ppds_bench.metrics.subsets import blocks

LEVELS = 256
SMOOTHING = 1e-4
"""The share that each bin gains where an empty one would make a distance infinite."""


def of_pixels(images: Pixels) -> Floats:
    """One row for each pixel, over the 8-bit levels."""
    offsets = LEVELS * np.arange(images[0].size)
    counts = np.zeros(LEVELS * len(offsets), np.int64)
    for block in blocks(images):
        levels = np.rint((LEVELS - 1) * block.clip(0, 1)).astype(np.int64)
        counts += np.bincount((levels + offsets).ravel(), minlength=len(counts))
    return counts.reshape(-1, LEVELS) / len(images)


def of_labels(labels: Ints, n_classes: int) -> Floats:
    return np.bincount(labels, minlength=n_classes)[None] / len(labels)


def coarse(shares: Floats) -> Floats:
    """The levels in 17 bins around 0, 1/16, ... 1, which a few hundred images can fill."""
    return np.add.reduceat(shares, [0, *range(8, LEVELS, 16)], axis=1)


def kl(p: Floats, q: Floats) -> Floats:
    return special.rel_entr(_smoothed(p), _smoothed(q)).sum(1)


def jensen_shannon(p: Floats, q: Floats) -> Floats:
    """The divergence in bits, from 0 to 1."""
    middle = (p + q) / 2
    return (special.rel_entr(p, middle) + special.rel_entr(q, middle)).sum(1) / np.log(4)


def total_variation(p: Floats, q: Floats) -> Floats:
    return np.abs(p - q).sum(1) / 2


def bhattacharyya(p: Floats, q: Floats) -> Floats:
    """-log Σ√(pq), by way of the Hellinger distance, which is exactly 0 for equal rows."""
    return -np.log1p(-np.square(np.sqrt(_smoothed(p)) - np.sqrt(_smoothed(q))).sum(1) / 2)


def wasserstein(p: Floats, q: Floats) -> Floats:
    """For bins spaced evenly from 0 to 1."""
    return np.abs(np.cumsum(p - q, axis=1)[:, :-1]).mean(1)


def kolmogorov_smirnov(p: Floats, q: Floats) -> Floats:
    return np.abs(np.cumsum(p - q, axis=1)).max(1)


def _smoothed(shares: Floats) -> Floats:
    return (shares + SMOOTHING) / (1 + SMOOTHING * shares.shape[1])


def _metric(
    label: str, distance: Callable[[Floats, Floats], Floats], summary: str, *, by_bin: bool
) -> Metric:
    """A distance that compares bin with bin needs coarse ones."""

    def measure(metric: Metric, sets: Sets) -> Measured:
        def pixels(role: Role) -> float:
            pair = [sets.derived(of_pixels, side) for side in (ROLES[0], role)]
            return distance(*(map(coarse, pair) if by_bin else pair)).mean()

        def labels(role: Role) -> float:
            sides = (sets.images(side).y for side in (ROLES[0], role))
            return distance(*(of_labels(y, len(sets.classes)) for y in sides)).item()

        of_images = compared(metric, pixels, sets.samples, f"{label}, pixels")
        of_classes = compared(metric, labels, sets.samples, f"{label}, labels")
        return Measured({metric.name: of_images, f"{metric.name}_labels": of_classes})

    return Metric(label, "lower", f"{summary}, per pixel and of the labels", "pixels", measure)


KL = _metric("KL", kl, "Smoothed KL divergence", by_bin=True)
JENSEN_SHANNON = _metric("Jensen–Shannon", jensen_shannon, "Jensen–Shannon divergence", by_bin=True)
TOTAL_VARIATION = _metric("Total variation", total_variation, "Total variation", by_bin=True)
BHATTACHARYYA = _metric("Bhattacharyya", bhattacharyya, "Bhattacharyya distance", by_bin=True)
WASSERSTEIN = _metric("Wasserstein-1", wasserstein, "Wasserstein-1", by_bin=False)
KOLMOGOROV_SMIRNOV = _metric(
    "Kolmogorov–Smirnov", kolmogorov_smirnov, "Kolmogorov–Smirnov", by_bin=False
)
