"""Compiled CPU kernels for LeNet's stages: 5×5 convolution, 2×2 max-pool and ReLU.

PyTorch's kernels vectorise over channels, of which LeNet has too few. These vectorise over the
batch: activations are shaped (groups, channels, height, width, LANES), with one image in each lane
of a group. Each inner loop keeps eight to twelve sums in registers, so that arithmetic, not
memory, is the limit.

Nothing here checks bounds. A stage's input arrives already padded.
"""

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from ppds_bench.evaluation.scorers.kernels import PIXEL_DEVIATION, PIXEL_MEAN
from ppds_bench.kinds.images.scorers.vectors import LANES, fma, get, put, spread, total

Singles = NDArray[np.float32]
Winners = NDArray[np.uint8]

_DEAD = 4
"""A winner is a corner of its pooling window, 0 to 3 in reading order, or this if ReLU cut it."""
_ZERO = np.float32(0)

# Sums may be reordered and fused, but NaN and infinity keep their meaning, so divergence shows.
_kernel = njit(cache=True, fastmath={"contract", "reassoc"}, error_model="numpy")


@_kernel
def load(images: Singles, rows: NDArray[np.int64], x: Singles, top: int, left: int) -> None:
    """Standardise these rows into the inside of the padding of `x`. Other lanes are untouched."""
    _, channels, height, width = images.shape
    mean, scale = np.float32(PIXEL_MEAN), np.float32(1 / PIXEL_DEVIATION)
    for start in range(0, len(rows), LANES):
        for c in range(channels):
            for y in range(height):
                line = x[start // LANES, c, top + y, left:]
                for lane, row in enumerate(rows[start : start + LANES]):
                    for i in range(width):
                        line[i, lane] = (images[row, c, y, i] - mean) * scale


@_kernel
def _convolve(x: Singles, weight: Singles, o: int, y: int, sums: Singles) -> None:
    """Row `y` of pooling windows in channels `o` and `o + 1`, as (2, corners, width, LANES)."""
    for column in range(sums.shape[2]):
        a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = spread(_ZERO)
        for c in range(len(x)):
            for ky in range(5):
                row, i = 2 * y + ky, 2 * column
                t1, t3 = get(x, (c, row, i)), get(x, (c, row + 1, i))
                for kx in range(5):
                    t0, t1 = t1, get(x, (c, row, i + kx + 1))
                    t2, t3 = t3, get(x, (c, row + 1, i + kx + 1))
                    u, v = spread(weight[o, c, ky, kx]), spread(weight[o + 1, c, ky, kx])
                    a0, a1, a2, a3 = fma(u, t0, a0), fma(u, t1, a1), fma(u, t2, a2), fma(u, t3, a3)
                    b0, b1, b2, b3 = fma(v, t0, b0), fma(v, t1, b1), fma(v, t2, b2), fma(v, t3, b3)
        for corner in range(4):
            put(sums, (0, corner, column), (a0, a1, a2, a3)[corner])
            put(sums, (1, corner, column), (b0, b1, b2, b3)[corner])


@njit(inline="always")
def _pool(corners: Singles, bias: np.float32, out: Singles, winners: Winners) -> None:
    for i in range(len(winners)):
        best, winner = corners[0, i], np.uint8(0)
        for corner in range(1, 4):
            if corners[corner, i] > best:
                best, winner = corners[corner, i], np.uint8(corner)
        best += bias
        out[i] = _ZERO if best <= _ZERO else best
        winners[i] = np.uint8(_DEAD) if best <= _ZERO else winner


@_kernel
def forward(
    x: Singles, weight: Singles, bias: Singles, out: Singles, top: int, left: int, winners: Winners
) -> None:
    """Write a stage's output inside the padding of `out`. It must have an even channel count."""
    groups, outputs, height, length = winners.shape
    sums = np.empty((2, 4, length // LANES, LANES), np.float32)
    corners, rows = sums.reshape(2, 4, length), out.reshape((*out.shape[:3], -1))
    for g in range(groups):
        for y in range(height):
            for o in range(0, outputs, 2):
                _convolve(x[g], weight, o, y, sums)
                for k in range(2):
                    target = rows[g, o + k, top + y, left * LANES :]
                    _pool(corners[k], bias[o + k], target, winners[g, o + k, y])


@_kernel
def _unpool(d_out: Singles, winners: Winners, corners: Singles) -> np.float32:
    """Send each gradient of a row to the corner that won. Returns the sum of those sent."""
    sent = _ZERO
    for i in range(len(winners)):
        winner, d = winners[i], d_out[i]
        for corner in range(4):
            corners[corner, i] = d if winner == corner else _ZERO
        sent += _ZERO if winner == _DEAD else d
    return sent


@_kernel
def _add_weight_gradient(x: Singles, d: Singles, o: int, d_weight: Singles) -> None:
    """For channels `o` and `o + 1`. `d` is shaped (channels, height, corners, width, LANES)."""
    for c in range(len(x)):
        for ky in range(5):
            u0 = u1 = u2 = u3 = u4 = v0 = v1 = v2 = v3 = v4 = spread(_ZERO)
            for y in range(2 * d.shape[1]):
                for column in range(d.shape[3]):
                    for side in range(2):
                        corner, row, i = 2 * (y % 2) + side, y + ky, 2 * column + side
                        a = get(d, (o, y // 2, corner, column))
                        b = get(d, (o + 1, y // 2, corner, column))
                        t0, t1, t2, t3, t4, _ = _six(x, c, row, i, 0)
                        u0, u1, u2 = fma(a, t0, u0), fma(a, t1, u1), fma(a, t2, u2)
                        v0, v1, v2 = fma(b, t0, v0), fma(b, t1, v1), fma(b, t2, v2)
                        u3, u4 = fma(a, t3, u3), fma(a, t4, u4)
                        v3, v4 = fma(b, t3, v3), fma(b, t4, v4)
            for kx in range(5):
                d_weight[o, c, ky, kx] += total((u0, u1, u2, u3, u4)[kx])
                d_weight[o + 1, c, ky, kx] += total((v0, v1, v2, v3, v4)[kx])


@njit(inline="always")
def _six(x: Singles, c: int, y: int, i: int, last: int) -> Any:
    """Five pixels of a row from `i` on, and the one at `i + last`."""
    first = get(x, (c, y, i)), get(x, (c, y, i + 1)), get(x, (c, y, i + 2))
    return (*first, get(x, (c, y, i + 3)), get(x, (c, y, i + 4)), get(x, (c, y, i + last)))


@njit(inline="always")
def _scatter(sums: Any, taps: Any, left: Any, right: Any) -> Any:
    """Add what two neighbouring outputs give to the six inputs under them."""
    s0, s1, s2, s3, s4, s5 = sums
    w0, w1, w2, w3, w4 = taps
    return (
        fma(w0, left, s0),
        fma(w1, left, fma(w0, right, s1)),
        fma(w2, left, fma(w1, right, s2)),
        fma(w3, left, fma(w2, right, s3)),
        fma(w4, left, fma(w3, right, s4)),
        fma(w4, right, s5),
    )


@_kernel
def _add_input_gradient(weight: Singles, d: Singles, d_x: Singles) -> None:
    for y in range(d.shape[1]):
        for column in range(d.shape[3]):
            for c in range(len(d_x)):
                for ky in range(5):
                    row, i = 2 * y + ky, 2 * column
                    upper, lower = _six(d_x, c, row, i, 5), _six(d_x, c, row + 1, i, 5)
                    for o in range(len(d)):
                        w = weight[o, c, ky]
                        taps = spread(w[0]), spread(w[1]), spread(w[2]), spread(w[3]), spread(w[4])
                        d0, d1 = get(d, (o, y, 0, column)), get(d, (o, y, 1, column))
                        d2, d3 = get(d, (o, y, 2, column)), get(d, (o, y, 3, column))
                        upper, lower = _scatter(upper, taps, d0, d1), _scatter(lower, taps, d2, d3)
                    for kx in range(6):
                        put(d_x, (c, row, i + kx), upper[kx])
                        put(d_x, (c, row + 1, i + kx), lower[kx])


@_kernel
def backward(
    x: Singles,
    weight: Singles,
    d_out: Singles,
    top: int,
    left: int,
    winners: Winners,
    d_weight: Singles,
    d_bias: Singles,
    d_x: Singles,
) -> None:
    """Add a stage's gradients to `d_weight` and `d_bias`, and set `d_x` unless it is empty."""
    groups, outputs, height, length = winners.shape
    spare = np.empty(outputs * height * 4 * length + LANES, np.float32)
    start = -np.int64(spare.ctypes.data // 4) % LANES  # A load across cache lines costs two.
    corners = spare[start : start - LANES].reshape(outputs, height, 4, length)
    d = corners.reshape(outputs, height, 4, length // LANES, LANES)
    rows = d_out.reshape((*d_out.shape[:3], -1))
    for g in range(groups):
        for o in range(outputs):
            for y in range(height):
                source = rows[g, o, top + y, left * LANES :]
                d_bias[o] += _unpool(source, winners[g, o, y], corners[o, y])
            if o % 2:
                _add_weight_gradient(x[g], d, o - 1, d_weight)
        if d_x.size:
            d_x[g].fill(0)
            _add_input_gradient(weight, d, d_x[g])


@_kernel
def descend(
    weights: Singles,
    gradient: Singles,
    velocity: Singles,
    rate: np.float32,
    momentum: np.float32,
    decay: np.float32,
) -> None:
    """One step of `torch.optim.SGD` on flat arrays. It clears the gradient for the next step."""
    for i in range(len(weights)):
        velocity[i] = momentum * velocity[i] + (gradient[i] + decay * weights[i])
        weights[i] -= rate * velocity[i]
        gradient[i] = _ZERO
