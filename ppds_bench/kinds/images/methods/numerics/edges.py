"""The edge energy in each cell of a grey image at each angle, and the gradient of its error."""

import math

import numpy as np
import torch
from numba import njit
from torch import Tensor
from torch.nn import functional as F

from ppds_bench.core.arrays import Floats32

ANGLES, _REACH = 4, 2
_FLOOR = 1e-5
"""Under each root, so that a flat image has a slope."""


def _wavelets() -> Tensor:
    """A complex wave under a Gaussian window for each angle. Each sums to zero."""
    offsets = torch.arange(-_REACH, _REACH + 1.0)
    y, x = torch.meshgrid(offsets, offsets, indexing="ij")
    angles = (torch.arange(ANGLES) * math.pi / ANGLES)[:, None, None]
    along, across = x * angles.cos() + y * angles.sin(), y * angles.cos() - x * angles.sin()
    window = torch.exp(-(along**2 + (0.7 * across) ** 2) / (2 * 0.8**2))
    window /= window.sum((1, 2), keepdim=True)
    waves = window * torch.exp(0.75j * math.pi * along)
    waves -= window * waves.sum((1, 2), keepdim=True)
    return torch.stack([waves.real, waves.imag])


_WAVELETS = _wavelets()


def energies(grey: Tensor, cell: int) -> Tensor:
    """A root of each cell's mean modulus at each angle, for an image shaped (1, height, width)."""
    padded = F.pad(grey, [_REACH] * 4, mode="replicate")
    even, odd = F.conv2d(padded, _WAVELETS.flatten(0, 1)[:, None]).split(ANGLES, -3)
    return F.avg_pool2d((even**2 + odd**2 + _FLOOR).sqrt(), cell).sqrt().sqrt()


def slope(grey: Tensor, wanted: Tensor, cell: int) -> Tensor:
    """The gradient of half the squared distance from `energies` to `wanted`, for a batch."""
    out = torch.zeros_like(grey)
    _slope(grey[:, 0].numpy(), wanted.numpy(), _WAVELETS.numpy(), cell, out[:, 0].numpy())
    return out


@njit(cache=True, fastmath=True, error_model="numpy")
def _slope(
    images: Floats32, wanted: Floats32, wavelets: Floats32, cell: int, out: Floats32
) -> None:
    """A padded image is one flat line, so each tap is one long loop. The real part of a wavelet
    is even and the other odd, so opposite taps go together."""
    _, height, width = images.shape
    side, row = 2 * _REACH + 1, width + 2 * _REACH
    size, edge = (height + 2 * _REACH) * row, _REACH * row + _REACH
    count = size - 2 * edge
    padded, back = np.zeros(size, np.float32), np.zeros(size, np.float32)
    evens, odds = np.zeros(size + 2 * edge, np.float32), np.zeros(size + 2 * edge, np.float32)
    even, odd = evens[2 * edge : 2 * edge + count], odds[2 * edge : 2 * edge + count]
    modulus, pull = np.zeros(count, np.float32), np.zeros(count, np.float32)
    ys = np.minimum(np.maximum(np.arange(size) // row - _REACH, 0), height - 1)
    xs = np.minimum(np.maximum(np.arange(size) % row - _REACH, 0), width - 1)
    places, sums = (ys * width + xs).astype(np.uint32), np.zeros(width, np.float32)
    for index in range(len(images)):
        image, result = images[index].ravel(), np.zeros(height * width, np.float32)
        for i in range(size):
            padded[i], back[i] = image[places[i]], 0
        for angle in range(ANGLES):
            real, imaginary = wavelets[0, angle].ravel(), wavelets[1, angle].ravel()
            centre, middle = real[side**2 // 2], padded[edge:]
            for i in range(count):
                even[i], odd[i] = centre * middle[i], 0
            for tap in range(side**2 // 2):
                shift, a, b = tap // side * row + tap % side, real[tap], imaginary[tap]
                _filter(padded[shift:], padded[2 * edge - shift :], a, b, even, odd)
            for i in range(count):
                modulus[i] = np.sqrt(even[i] ** 2 + odd[i] ** 2 + np.float32(_FLOOR))
            _pulls(modulus, wanted[index, angle], cell, row, sums, pull)
            for i in range(count):
                scale = pull[i] / modulus[i]
                even[i], odd[i] = scale * even[i], scale * odd[i]
            middle = evens[edge:]
            for i in range(size):
                back[i] += centre * middle[i]
            for tap in range(side**2 // 2):
                shift, a, b = tap // side * row + tap % side, real[tap], imaginary[tap]
                far = 2 * edge - shift
                _spread(evens[far:], evens[shift:], odds[far:], odds[shift:], a, b, back)
        for i in range(size):
            result[places[i]] += back[i]
        out[index] = result.reshape(height, width)


@njit(cache=True, fastmath=True)
def _filter(
    near: Floats32, far: Floats32, a: float, b: float, even: Floats32, odd: Floats32
) -> None:
    for i in range(len(even)):
        first, second = near[i], far[i]
        even[i] += a * (first + second)
        odd[i] += b * (first - second)


@njit(cache=True, fastmath=True)
def _spread(
    e1: Floats32, e2: Floats32, o1: Floats32, o2: Floats32, a: float, b: float, out: Floats32
) -> None:
    for i in range(len(out)):
        out[i] += a * (e1[i] + e2[i]) + b * (o1[i] - o2[i])


@njit(cache=True, fastmath=True, error_model="numpy")
def _pulls(
    modulus: Floats32, wanted: Floats32, cell: int, row: int, sums: Floats32, out: Floats32
) -> None:
    """The error's slope in each pixel's modulus. The padding's stays 0."""
    for down in range(wanted.shape[0]):
        sums[:] = 0
        for y in range(down * cell, (down + 1) * cell):
            line = modulus[y * row :]
            for x in range(len(sums)):
                sums[x] += line[x]
        for across in range(wanted.shape[1]):
            total = np.float32(0)
            for x in range(cell):
                total += sums[across * cell + x]
            root = np.sqrt(np.sqrt(total / np.float32(cell**2)))
            value = (root - wanted[down, across]) * root / (np.float32(4) * total)
            for x in range(cell):
                sums[across * cell + x] = value
        for y in range(down * cell, (down + 1) * cell):
            line = out[y * row :]
            for x in range(len(sums)):
                line[x] = sums[x]
