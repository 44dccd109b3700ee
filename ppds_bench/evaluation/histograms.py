"""Distances between histograms, row by row. A row holds shares, and the real ones come first."""

import numpy as np
from scipy import special

from ppds_bench.core.arrays import Floats

SMOOTHING = 1e-4
"""The share that each bin gains where an empty one would make a distance infinite."""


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
    """The Wasserstein-1 distance, for bins spaced evenly from 0 to 1."""
    return np.abs(np.cumsum(p - q, axis=1)[:, :-1]).mean(1)


def kolmogorov_smirnov(p: Floats, q: Floats) -> Floats:
    return np.abs(np.cumsum(p - q, axis=1)).max(1)


def _smoothed(shares: Floats) -> Floats:
    return (shares + SMOOTHING) / (1 + SMOOTHING * shares.shape[1])
