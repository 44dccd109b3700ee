"""Takes noise out of estimates whose deviation is known. It reads no record."""

import numpy as np

from ppds_bench.core.arrays import Floats


def pooled(rows: Floats, deviations: Floats) -> Floats:
    """Every row of noised frequencies, estimated again from all of them.

    Each row is the mean of some people, so all are mixtures of a few ancestries, and the true rows
    have a low rank. Dividing them by their deviations weighs them by inverse variance. The singular
    values are then shrunk as Gavish and Donoho (2017) show to be best, and those that noise alone
    would give become 0.
    """
    mean = np.average(rows.mean(1), weights=deviations**-2)
    scaled = (rows - mean) / deviations[:, None]
    aspect = len(rows) / rows.shape[1]
    variances, axes = np.linalg.eigh(scaled @ scaled.T / rows.shape[1])
    is_signal = variances > (1 + np.sqrt(aspect)) ** 2
    variances, axes = variances[is_signal], axes[:, is_signal]
    kept = np.sqrt((variances - aspect - 1) ** 2 - 4 * aspect) / variances
    return (mean + deviations[:, None] * ((axes * kept) @ (axes.T @ scaled))).clip(0, 1)


def shrunk(rows: Floats, deviations: Floats) -> Floats:
    """Each row, times the part of its mean square that its noise does not explain."""
    squares = np.square(rows).mean(1).clip(1e-30)
    return rows * (1 - deviations**2 / squares).clip(0)[:, None]
