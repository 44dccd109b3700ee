"""Compiled CPU kernels for LeNet's stages: 5×5 convolution, 2×2 max-pool and ReLU.

PyTorch's kernels vectorise over channels, of which LeNet has too few. These vectorise over the
batch: activations are shaped (channels, height, width × LANES), with the image as the fastest
index, so each inner loop runs along one contiguous row and a step to the next pixel is a constant
offset. Each inner loop serves two channels at once, which fills the vector registers with ten
weights or sums and makes arithmetic, not memory, the limit.

Nothing here checks bounds. A stage's input arrives already padded.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Winners = NDArray[np.uint8]

LANES = 128
"""The number of images that the kernels process side by side."""
_DEAD = 4
"""A winner is a corner of its pooling window, 0 to 3 in reading order, or this if ReLU cut it."""
_ZERO = np.float32(0)

# Sums may be reordered and fused, but NaN and infinity keep their meaning, so divergence shows.
_kernel = njit(cache=True, fastmath={"contract", "reassoc"}, error_model="numpy")


@njit(inline="always")
def _five(row: Floats, start: int, step: int) -> tuple[np.float32, ...]:
    return (
        row[start],
        row[start + step],
        row[start + 2 * step],
        row[start + 3 * step],
        row[start + 4 * step],
    )


@_kernel
def load(images: Floats, x: Floats, top: int, left: int) -> None:
    """Copy up to LANES images (n, C, H, W) inside the padding of `x`. Other lanes are untouched."""
    n, channels, height, width = images.shape
    for c in range(channels):
        for y in range(height):
            row = x[c, top + y, left * LANES :]
            for lane in range(n):
                for i in range(width):
                    row[i * LANES + lane] = images[lane, c, y, i]


@_kernel
def _pool(upper: Floats, lower: Floats, bias: np.float32, out: Floats, winners: Winners) -> None:
    for pixel in range(len(winners) // LANES):
        for lane in range(LANES):
            i = 2 * pixel * LANES + lane
            best, corner = upper[i], 0
            if upper[i + LANES] > best:
                best, corner = upper[i + LANES], 1
            if lower[i] > best:
                best, corner = lower[i], 2
            if lower[i + LANES] > best:
                best, corner = lower[i + LANES], 3
            best += bias
            out[pixel * LANES + lane] = _ZERO if best <= _ZERO else best
            winners[pixel * LANES + lane] = _DEAD if best <= _ZERO else corner


@_kernel
def forward(
    x: Floats, weight: Floats, bias: Floats, out: Floats, top: int, left: int, winners: Winners
) -> None:
    """Write a stage's output inside the padding of `out`. It must have an even channel count."""
    outputs, height, length = winners.shape
    sums = np.empty((2, 2, 2 * length), np.float32)
    for y in range(height):
        for o in range(0, outputs, 2):
            sums.fill(0)
            for half in range(2):
                first, second = sums[0, half], sums[1, half]
                for c in range(len(x)):
                    for ky in range(5):
                        row = x[c, 2 * y + half + ky]
                        u, v = _five(weight[o, c, ky], 0, 1), _five(weight[o + 1, c, ky], 0, 1)
                        for i in range(2 * length):
                            # Both sums advance tap by tap, so the weights stay in registers.
                            a, b = first[i], second[i]
                            for kx in range(5):
                                tap = row[i + kx * LANES]
                                a, b = a + u[kx] * tap, b + v[kx] * tap
                            first[i], second[i] = a, b
            for k in range(2):
                target = out[o + k, top + y, left * LANES :]
                _pool(sums[k, 0], sums[k, 1], bias[o + k], target, winners[o + k, y])


@_kernel
def _unpool(d_out: Floats, winners: Winners, half: int, d_row: Floats) -> None:
    """The gradient of a convolution's row: the upper or lower `half` of a row of windows."""
    for pixel in range(len(winners) // LANES):
        for lane in range(LANES):
            corner, d = winners[pixel * LANES + lane], d_out[pixel * LANES + lane]
            i = 2 * pixel * LANES + lane
            d_row[i] = d if corner == 2 * half else _ZERO
            d_row[i + LANES] = d if corner == 2 * half + 1 else _ZERO


@_kernel
def _add_weight_gradient(x: Floats, y: int, d_rows: Floats, d_weight: Floats) -> None:
    """Add what row `y` of two output channels gives to the gradient of their weights."""
    first, second = d_rows[0], d_rows[1]
    for c in range(len(x)):
        for ky in range(5):
            row = x[c, y + ky]
            u0 = u1 = u2 = u3 = u4 = v0 = v1 = v2 = v3 = v4 = _ZERO
            for i in range(len(first)):
                t0, t1, t2, t3, t4 = _five(row, i, LANES)
                a, b = first[i], second[i]
                u0, u1, u2, u3, u4 = u0 + a * t0, u1 + a * t1, u2 + a * t2, u3 + a * t3, u4 + a * t4
                v0, v1, v2, v3, v4 = v0 + b * t0, v1 + b * t1, v2 + b * t2, v3 + b * t3, v4 + b * t4
            for kx in range(5):
                d_weight[0, c, ky, kx] += (u0, u1, u2, u3, u4)[kx]
                d_weight[1, c, ky, kx] += (v0, v1, v2, v3, v4)[kx]


@_kernel
def _add_input_gradient(weight: Floats, y: int, d_rows: Floats, d_x: Floats) -> None:
    """Add what row `y` of four output channels gives to the gradient of their input."""
    r0, r1, r2, r3 = d_rows[0], d_rows[1], d_rows[2], d_rows[3]
    for c in range(0, len(d_x), 2):
        for ky in range(5):
            for kx in range(5):
                first, second = d_x[c, y + ky, kx * LANES :], d_x[c + 1, y + ky, kx * LANES :]
                u, v = weight[:, c, ky, kx], weight[:, c + 1, ky, kx]
                u0, u1, u2, u3, v0, v1, v2, v3 = u[0], u[1], u[2], u[3], v[0], v[1], v[2], v[3]
                for i in range(len(r0)):
                    t0, t1, t2, t3 = r0[i], r1[i], r2[i], r3[i]
                    a = first[i] + u0 * t0 + u1 * t1 + u2 * t2 + u3 * t3
                    b = second[i] + v0 * t0 + v1 * t1 + v2 * t2 + v3 * t3
                    first[i], second[i] = a, b


@_kernel
def backward(
    x: Floats,
    weight: Floats,
    d_out: Floats,
    top: int,
    left: int,
    winners: Winners,
    d_weight: Floats,
    d_bias: Floats,
    d_x: Floats,
) -> None:
    """Add a stage's gradients to `d_weight`, `d_bias` and, unless it is empty, `d_x`.

    `d_x` needs an even number of input channels and a multiple of four output channels.
    """
    outputs, height, length = winners.shape
    group = 4 if len(d_x) else 2
    d_rows = np.empty((group, 2 * length), np.float32)
    for y in range(2 * height):
        for o in range(0, outputs, group):
            for k in range(group):
                source = d_out[o + k, top + y // 2, left * LANES :]
                _unpool(source, winners[o + k, y // 2], y % 2, d_rows[k])
                total = _ZERO
                for i in range(2 * length):
                    total += d_rows[k, i]
                d_bias[o + k] += total
            for k in range(0, group, 2):
                _add_weight_gradient(x, y, d_rows[k:], d_weight[o + k :])
            if len(d_x):
                _add_input_gradient(weight[o:], y, d_rows, d_x)


@_kernel
def descend(
    weights: Floats,
    gradient: Floats,
    velocity: Floats,
    rate: np.float32,
    momentum: np.float32,
    decay: np.float32,
) -> None:
    """One step of `torch.optim.SGD` on flat arrays. It clears the gradient for the next step."""
    for i in range(len(weights)):
        velocity[i] = momentum * velocity[i] + (gradient[i] + decay * weights[i])
        weights[i] -= rate * velocity[i]
        gradient[i] = _ZERO
