"""Statistics of images in [0, 1], shaped (images, channels, height, width)."""

from collections.abc import Callable

import numpy as np

from ppds_bench.core.arrays import Floats, Floats32
from ppds_bench.core.interfaces.metric import Measured, Metric
from ppds_bench.evaluation.comparison import Role, compared
from ppds_bench.evaluation.neighbours import nearest
from ppds_bench.evaluation.subsets import Undefined, blocks, subset
from ppds_bench.kinds.images.metrics.sets import Sets

CORRELATED_PIXELS = 1024
MATCHED = 2_000
"""The most images of a set that are matched to their nearest real one."""
WINDOW = 7
LEAST_ERROR = 1 / (12 * 255**2)
"""The mean squared error of rounding to 8 bits. A closer image, or a copy, counts as this."""


def means(images: Floats32) -> Floats:
    return images.mean(0, dtype=np.float64).ravel()


def deviations(images: Floats32) -> Floats:
    mean = means(images)
    return np.sqrt(sum(np.square(block - mean).sum(0) for block in blocks(images)) / len(images))


def correlations(images: Floats32) -> Floats:
    """Pearson's correlations among a fixed choice of pixels. A constant one has 0 with the rest."""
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


def psnr(first: Floats32, second: Floats32) -> float:
    """The peak signal-to-noise ratio in decibels, averaged over the pairs."""
    errors = np.square(first - second).mean((1, 2, 3), dtype=np.float64)
    return float(np.mean(-10 * np.log10(np.maximum(errors, LEAST_ERROR))))


def window_side(images: Floats32, most: int) -> int:
    """The largest odd side of a window, up to `most`, that fits into the images."""
    side = 2 * ((min(most, *images.shape[2:]) - 1) // 2) + 1
    if side < 3:
        raise Undefined("It needs images of at least 3 × 3 pixels.")
    return side


def ssim(first: Floats32, second: Floats32) -> float:
    """The structural similarity over uniform windows, averaged over the channels and the pairs."""
    from skimage.metrics import structural_similarity

    side = window_side(first, WINDOW)
    pairs = (np.array(pair, np.float64) for pair in zip(first, second, strict=True))
    scores = [
        structural_similarity(a, b, win_size=side, data_range=1, channel_axis=0) for a, b in pairs
    ]
    return float(np.mean(scores))


def _of_moment(
    label: str,
    summary: str,
    moment: Callable[[Floats32], Floats],
    distance: Callable[[Floats, Floats], float],
) -> Metric:
    def measure(metric: Metric, sets: Sets) -> Measured:
        def figure(role: Role) -> float:
            return distance(sets.derived(moment, "train"), sets.derived(moment, role))

        return Measured({metric.name: compared(metric, figure, sets.samples)})

    return Metric(label, "lower", summary, "sets", measure)


def _to_nearest(name: str, likeness: Callable[[Floats32, Floats32], float]) -> Metric:
    def measure(metric: Metric, sets: Sets) -> Measured:
        def figure(role: Role) -> float:
            images, pool = sets.images(role, MATCHED).x, sets.images("train").x
            flat_images, flat_pool = images.reshape(len(images), -1), pool.reshape(len(pool), -1)
            rows = sets.once((nearest, role), lambda: nearest(flat_images, flat_pool)[1][:, 0])
            return likeness(images, pool[rows])

        return Measured({metric.name: compared(metric, figure, min(sets.samples, MATCHED))})

    summary = f"{name} of each synthetic image and its nearest real one"
    return Metric(f"{name} to the nearest real", "higher", summary, "sets", measure)


def _euclidean(first: Floats, second: Floats) -> float:
    return float(np.linalg.norm(first - second))


MEAN_EUCLIDEAN = _of_moment(
    "Means, Euclidean", "Euclidean distance between the mean images", means, _euclidean
)
MEAN_MANHATTAN = _of_moment(
    "Means, Manhattan",
    "Manhattan distance between the mean images",
    means,
    lambda a, b: np.abs(a - b).sum(),
)
MEAN_COSINE = _of_moment(
    "Means, cosine", "Cosine distance between the mean images", means, cosine_distance
)
DEVIATIONS = _of_moment(
    "Deviation difference",
    "Mean difference of the pixels' standard deviations",
    deviations,
    lambda a, b: np.abs(a - b).mean(),
)
CORRELATIONS = _of_moment(
    "Correlation difference",
    "Difference of the pixels' pairwise correlations",
    correlations,
    _euclidean,
)
SSIM = _to_nearest("SSIM", ssim)
PSNR = _to_nearest("PSNR", psnr)
