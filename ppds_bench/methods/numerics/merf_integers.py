"""DP-MERF's embedding slope with both large products in 8-bit integers.

It sees generated images and the noised embedding, never a record. The frequencies are whole
multiples of one unit, so only the images and the slopes at the angles are rounded.
"""

import math

import numpy as np
import torch
from numba import njit
from numpy.typing import NDArray
from torch import Tensor

_TOP = 127
_GOLDEN = (math.sqrt(5) - 1) / 2
# Polynomials in t² for cos(2πt) and sin(2πt) / t, good to 1e-5 where |t| ≤ 1/2.
_TURNS = np.linspace(1e-3, 0.5, 200)
_COSINE, _SINE = (
    tuple(np.polynomial.polynomial.polyfit(_TURNS**2, values, 5).astype(np.float32))
    for values in (np.cos(math.tau * _TURNS), np.sin(math.tau * _TURNS) / _TURNS)
)

Singles = NDArray[np.float32]


class IntegerSlope:
    """`embedding_slope` for the projection `whole * unit`, where `whole` is int8."""

    def __init__(self, whole: Tensor, unit: float, target: Tensor, batch: int) -> None:
        # oneDNN is fastest when the summed axis of each factor is contiguous.
        self._forward, self._backward = whole.T.contiguous().T, whole.contiguous().T
        self._unit, self._target = unit, target.contiguous().numpy()
        self._angles = torch.empty(batch, whole.shape[1], dtype=torch.int32)
        self._slopes = torch.empty(batch, whole.shape[1], dtype=torch.int8)
        # Evenly spread thresholds round without bias, so that the faintest pixels still count.
        places = torch.arange(batch * len(whole), dtype=torch.float64).view(batch, -1)
        self._dither = (places * _GOLDEN).frac().float().clamp(max=0.9999)

    @torch.no_grad()
    def __call__(self, images: Tensor, labels: Tensor) -> Tensor:
        pixels = self._dither.add(images, alpha=_TOP).to(torch.int8)
        torch._int_mm(pixels, self._forward, out=self._angles)
        turn = np.float32(self._unit / _TOP / math.tau)
        angles, slopes = self._angles.numpy(), self._slopes.numpy()
        classes, sizes = labels.numpy(), np.empty(len(labels), np.float32)
        for label in np.unique(classes):
            rows = np.flatnonzero(classes == label)
            _slopes_at_angles(angles, turn, rows, self._target[label], slopes, sizes)
        scales = torch.from_numpy(sizes)[:, None] * self._unit
        return torch._int_mm(self._slopes, self._backward) * scales


@njit(cache=True, fastmath=True, error_model="numpy")
def _slopes_at_angles(
    angles: NDArray[np.int32],
    turn: np.float32,
    rows: NDArray[np.int64],
    target: Singles,
    out: NDArray[np.int8],
    sizes: Singles,
) -> None:
    """Fill one class's `rows` of `out`, and of `sizes` with what a 1 is worth in each.

    `angles * turn` is in whole turns. One class's cosines and sines fit in the cache.
    """
    batch, width = angles.shape
    weight = np.float32(1 / (batch * math.sqrt(width)))
    waves, errors = np.empty((len(rows), 2, width), np.float32), np.empty((2, width), np.float32)
    cosine_errors, sine_errors = errors[0], errors[1]
    for j in range(width):
        cosine_errors[j], sine_errors[j] = -target[j], -target[width + j]
    for place, row in enumerate(rows):
        line, cosines, sines = angles[row], waves[place, 0], waves[place, 1]
        for j in range(width):
            t = np.float32(line[j]) * turn
            t -= np.rint(t)
            cosines[j], sines[j] = _series(_COSINE, t * t), t * _series(_SINE, t * t)
        for j in range(width):
            cosine_errors[j] += weight * cosines[j]
            sine_errors[j] += weight * sines[j]
    for place, row in enumerate(rows):
        slopes, sines = waves[place, 0], waves[place, 1]
        for j in range(width):
            slopes[j] = slopes[j] * sine_errors[j] - sines[j] * cosine_errors[j]
        sizes[row] = 2 * weight * _round(slopes, out[row])


@njit(cache=True, fastmath=True, inline="always")
def _series(c: tuple[np.float32, ...], x: np.float32) -> np.float32:
    return c[0] + x * (c[1] + x * (c[2] + x * (c[3] + x * (c[4] + x * c[5]))))


@njit(cache=True, fastmath=True, error_model="numpy")
def _round(values: Singles, out: NDArray[np.int8]) -> np.float32:
    """Write the values as multiples of the step that is returned."""
    # Magnitudes order as their bits do, and a maximum of integers compiles to vector code.
    bits, largest = values.view(np.int32), np.full(1, 1e-30, np.float32)
    top = largest.view(np.int32)[0]
    for j in range(len(bits)):
        top = max(top, np.int32(bits[j] & 0x7FFFFFFF))
    largest.view(np.int32)[0] = top
    factor = np.float32(_TOP) / largest[0]
    for j in range(len(values)):
        out[j] = np.int32(np.rint(values[j] * factor))
    return np.float32(1) / factor
