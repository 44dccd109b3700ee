"""Shrinks a noised marginal towards what a model expected of it (empirical Bayes)."""

import numpy as np
from scipy import special

from ppds_bench.core.arrays import Floats

_SPREADS = np.array([0.03, 0.1, 0.3, 1, 3, 10, 100])[:, None]
"""How far a count may lie from the expected one, as a deviation in multiples of that."""
_LEAST_EXPECTED = 0.01
"""In deviations of the noise. It lets a cell fill that the model takes for empty."""
_STEPS, _PRIOR_CELLS = 30, 0.25


def shrunk(noised: Floats, variances: Floats, expected: Floats) -> Floats:
    """Each cell's mean count, given its noised one. None is negative.

    Beforehand a count is either 0, or normal around the expected one with one of the spreads, and
    cut off at 0. How many cells are of each sort is estimated from the noised counts, by EM.
    """
    counts, noise = noised.ravel(), variances.ravel()
    centres = np.maximum(expected.ravel(), _LEAST_EXPECTED * np.sqrt(noise))
    prior = (_SPREADS * centres) ** 2
    trust = prior / (prior + noise)
    means, deviations = centres + trust * (counts - centres), np.sqrt(trust * noise)
    log_positive = special.log_ndtr(means / deviations)
    logs = _log_density(counts - centres, prior + noise) + log_positive
    logs -= special.log_ndtr(1 / _SPREADS)
    means += deviations * np.exp(_log_density(means / deviations, 1.0) - log_positive)

    likelihoods = special.softmax(np.vstack([logs, _log_density(counts, noise)]), 0)
    sorts = np.ones((len(likelihoods), 1))
    for _ in range(_STEPS):
        chances = sorts * likelihoods
        chances /= chances.sum(0)
        sorts = chances.sum(1, keepdims=True) + _PRIOR_CELLS
    return (chances[:-1] * means.clip(0)).sum(0).reshape(noised.shape)


def _log_density(errors: Floats, variances: Floats | float) -> Floats:
    """Of a normal distribution with a mean of 0."""
    return -(errors**2 / variances + np.log(2 * np.pi * variances)) / 2
