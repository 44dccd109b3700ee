"""The metrics that compare histograms of each pixel, and of the labels."""

from collections.abc import Callable

import numpy as np

from ppds_bench.core.arrays import Floats, Floats32, Ints
from ppds_bench.core.interfaces.metric import Measured, Metric
from ppds_bench.evaluation.comparison import Role, compared
from ppds_bench.evaluation.histograms import (
    bhattacharyya,
    jensen_shannon,
    kl,
    kolmogorov_smirnov,
    total_variation,
    wasserstein,
)
from ppds_bench.evaluation.subsets import blocks
from ppds_bench.kinds.images.metrics.sets import Sets

LEVELS = 256


def of_pixels(images: Floats32) -> Floats:
    """A histogram over the 8-bit levels for each pixel, one to a row."""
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


def _metric(
    label: str, distance: Callable[[Floats, Floats], Floats], summary: str, *, by_bin: bool
) -> Metric:
    """A metric from a distance between histograms. One that is `by_bin` gets coarse bins."""

    def measure(metric: Metric, sets: Sets) -> Measured:
        def pixels(role: Role) -> float:
            real, other = sets.derived(of_pixels, "train"), sets.derived(of_pixels, role)
            if by_bin:
                real, other = coarse(real), coarse(other)
            return distance(real, other).mean()

        def labels(role: Role) -> float:
            real = of_labels(sets.images("train").y, len(sets.classes))
            other = of_labels(sets.images(role).y, len(sets.classes))
            return distance(real, other).item()

        of_images = compared(metric, pixels, sets.samples, f"{label}, pixels")
        of_classes = compared(metric, labels, sets.samples, f"{label}, labels")
        return Measured({metric.name: of_images, f"{metric.name}_labels": of_classes})

    return Metric(label, "lower", f"{summary}, per pixel and of the labels", "sets", measure)


KL = _metric("KL", kl, "Smoothed KL divergence", by_bin=True)
JENSEN_SHANNON = _metric("Jensen–Shannon", jensen_shannon, "Jensen–Shannon divergence", by_bin=True)
TOTAL_VARIATION = _metric("Total variation", total_variation, "Total variation", by_bin=True)
BHATTACHARYYA = _metric("Bhattacharyya", bhattacharyya, "Bhattacharyya distance", by_bin=True)
WASSERSTEIN = _metric("Wasserstein-1", wasserstein, "Wasserstein-1", by_bin=False)
KOLMOGOROV_SMIRNOV = _metric(
    "Kolmogorov–Smirnov", kolmogorov_smirnov, "Kolmogorov–Smirnov", by_bin=False
)
