"""scikit-learn's `MLPClassifier` with its defaults: the same draws, steps and stopping rule.

Most of the library's time goes to Adam's temporary arrays and to subnormal numbers. Here Adam is
one pass, and negligible values become zero.
"""

import math
from typing import Any

import numpy as np
from numba import njit
from scipy.special import expit, softmax, xlogy
from sklearn.neural_network import MLPClassifier

from ppds_bench.core.arrays import Floats32, Ints, Predictions
from ppds_bench.evaluation.scorers.base import estimator, flat_scorer

_HIDDEN, _BATCH, _MAX_EPOCHS = 100, 200, 200
_RATE, _BETAS, _EPSILON, _PENALTY = 1e-3, (0.9, 0.999), 1e-8, 1e-4
_TOLERANCE, _PATIENCE = 1e-4, 10
_LEAST_CHANCE = np.finfo(np.float32).eps
_NEGLIGIBLE = np.float32(1e-18)
_FAINT = 1e-12
"""A generator's sigmoid leaves many pixels below this, and their products are subnormal."""


def fast(x: Floats32, y: Ints, queries: Floats32, seed: int) -> Predictions:
    random = np.random.RandomState(seed)
    x = x * ((x > _FAINT) | (x < -_FAINT))
    truth = np.eye(y.max() + 1, dtype=np.float32)[y]
    if y.max() == 1:  # Two classes share one output, which models their log-odds.
        truth = truth[:, 1:]
    network = _Network((x.shape[1], _HIDDEN, truth.shape[1]), random)
    order, best, stalled = np.arange(len(x)), math.inf, 0
    for _ in range(_MAX_EPOCHS):
        random.shuffle(order)
        batches = np.split(order, range(_BATCH, len(x), _BATCH))
        loss = sum(network.step(x[rows], truth[rows]) for rows in batches) / len(x)
        stalled = stalled + 1 if loss > best - _TOLERANCE else 0
        best = min(best, loss)
        if stalled > _PATIENCE:
            break
    chances = _by_class(network.forward(queries)[1])
    return chances.argmax(axis=1), chances.astype(np.float64)


def _by_class(outputs: Floats32) -> Floats32:
    return np.hstack([1 - outputs, outputs]) if outputs.shape[1] == 1 else outputs


class _Network:
    def __init__(self, sizes: tuple[int, int, int], random: np.random.RandomState) -> None:
        self._parameters: list[Floats32] = []
        for inputs, outputs in (sizes[:2], sizes[1:]):
            bound = math.sqrt(6 / (inputs + outputs))
            weight = random.uniform(-bound, bound, (inputs, outputs))
            bias = random.uniform(-bound, bound, outputs)
            self._parameters += [weight.astype(np.float32), bias.astype(np.float32)]
        self._moments = [np.zeros((2, p.size), np.float32) for p in self._parameters]
        self._steps = 0

    def forward(self, x: Floats32) -> tuple[Floats32, Floats32]:
        first, first_bias, second, second_bias = self._parameters
        hidden = np.maximum(x @ first + first_bias, 0)
        logits = hidden @ second + second_bias
        return hidden, expit(logits) if logits.shape[1] == 1 else softmax(logits, axis=1)

    def step(self, x: Floats32, truth: Floats32) -> float:
        """Take one Adam step, and return the batch's summed and penalised loss before it."""
        first, _, second, _ = self._parameters
        hidden, outputs = self.forward(x)
        chances = _by_class(outputs).clip(_LEAST_CHANCE, 1 - _LEAST_CHANCE)
        squares = np.vdot(first, first) + np.vdot(second, second)
        loss = _PENALTY / 2 * squares - xlogy(_by_class(truth), chances).sum()

        d_logits = (outputs - truth) * (abs(outputs - truth) > _NEGLIGIBLE) / len(x)
        d_hidden = d_logits @ second.T * (hidden > 0)
        gradients: list[Any] = [
            x.T @ d_hidden,
            d_hidden.sum(0),
            hidden.T @ d_logits,
            d_logits.sum(0),
        ]
        self._steps += 1
        rate = _RATE * math.sqrt(1 - _BETAS[1] ** self._steps) / (1 - _BETAS[0] ** self._steps)
        for p, gradient, (m, v) in zip(self._parameters, gradients, self._moments, strict=True):
            decay = _PENALTY / len(x) if p.ndim == 2 else 0.0
            _adam(p.ravel(), gradient.ravel(), m, v, np.float32(rate), np.float32(decay))
        return float(loss)


@njit(inline="always")
def _flushed(value: np.float32) -> np.float32:
    return np.float32(0) if abs(value) < _NEGLIGIBLE else value


@njit(cache=True, fastmath={"contract"}, error_model="numpy")
def _adam(
    p: Floats32,
    gradient: Floats32,
    mean: Floats32,
    square: Floats32,
    rate: np.float32,
    decay: np.float32,
) -> None:
    first, second = np.float32(1 - _BETAS[0]), np.float32(1 - _BETAS[1])
    for i in range(len(p)):
        g = _flushed(gradient[i] + decay * p[i])
        m = _flushed(mean[i] + first * (g - mean[i]))
        v = max(square[i] + second * (g * g - square[i]), np.float32(1e-30))
        mean[i], square[i] = m, v
        p[i] = _flushed(p[i] - rate * m / (np.sqrt(v) + np.float32(_EPSILON)))


SCORER = flat_scorer(estimator(MLPClassifier), fast)
