"""Statistics of images in [0, 1], shaped (images, channels, height, width)."""

import numpy as np
from scipy import ndimage

from ppds_bench.core.arrays import Floats, Pixels
from ppds_bench.metrics.subsets import Undefined, blocks, subset

CORRELATED_PIXELS = 1024
WINDOW = 7
LEAST_ERROR = 1 / (12 * 255**2)
"""The mean squared error of rounding to 8 bits. A closer image, or a copy, counts as this."""


def means(images: Pixels) -> Floats:
    return images.mean(0, dtype=np.float64).ravel()


def deviations(images: Pixels) -> Floats:
    mean = means(images)
    return np.sqrt(sum(np.square(block - mean).sum(0) for block in blocks(images)) / len(images))


def correlations(images: Pixels) -> Floats:
    """Pearson's, among a fixed choice of pixels. A constant pixel has 0 with every other."""
    chosen = subset(images[0].size, CORRELATED_PIXELS)
    mean, products = means(images)[chosen], np.zeros((len(chosen), len(chosen)))
    for block in blocks(images):
        centred = block[:, chosen] - mean
        products += centred.T @ centred
    varies = np.ptp(images, axis=0).ravel()[chosen] > 0
    lengths = np.where(varies, np.sqrt(products.diagonal()), np.inf)
    products /= np.outer(lengths, lengths)
    np.fill_diagonal(products, 1)
    return products


def cosine_distance(first: Floats, second: Floats) -> float:
    """1 - cos, as half the squared distance of the unit vectors."""
    if not (first.any() and second.any()):
        raise Undefined("The mean image is black, so it has no direction.")
    a, b = (vector / np.linalg.norm(vector) for vector in (first, second))
    return float(np.square(a - b).sum() / 2)


def psnr(first: Pixels, second: Pixels) -> float:
    """In decibels, averaged over the pairs."""
    errors = np.square(first - second).mean((1, 2, 3), dtype=np.float64)
    return float(np.mean(-10 * np.log10(np.maximum(errors, LEAST_ERROR))))


def ssim(first: Pixels, second: Pixels) -> float:
    """Over every uniform window that fits, averaged over the channels and the pairs."""
    edge = (min(WINDOW, *first.shape[2:]) - 1) // 2
    if not edge:
        raise Undefined("It needs images of at least 3 × 3 pixels.")
    side, total = 2 * edge + 1, 0.0
    unbiased, c1, c2 = side**2 / (side**2 - 1), 0.01**2, 0.03**2

    def local(values: Floats) -> Floats:
        return ndimage.uniform_filter(values, side, axes=(1, 2))[:, edge:-edge, edge:-edge]

    for pair in zip(blocks(first), blocks(second), strict=True):
        x, y = (block.reshape(-1, *first.shape[2:]).astype(np.float64) for block in pair)
        mean_x, mean_y = local(x), local(y)
        product, squares = mean_x * mean_y, mean_x**2 + mean_y**2
        covariance = unbiased * (local(x * y) - product)
        variances = unbiased * (local(x * x + y * y) - squares)
        index = (2 * product + c1) / (squares + c1) * (2 * covariance + c2) / (variances + c2)
        total += index.mean((1, 2)).sum()
    return float(total / (first.shape[0] * first.shape[1]))
