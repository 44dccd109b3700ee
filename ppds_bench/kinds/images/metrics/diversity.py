"""MS-SSIM between images of one class (Wang et al. 2003), as a measure of their diversity."""

import numpy as np

from ppds_bench.core.arrays import Floats, Floats32, Ints
from ppds_bench.core.interfaces.metric import Measured, Metric
from ppds_bench.evaluation.comparison import Role, compared
from ppds_bench.evaluation.subsets import Undefined, subset
from ppds_bench.kinds.images.metrics.pixels import window_side
from ppds_bench.kinds.images.metrics.sets import Sets

PAIRS = 1000
_WEIGHTS = (0.0448, 0.2856, 0.3001, 0.2363, 0.1333)
"""Of the scales, from the finest."""
_WINDOW, _DEVIATION = 11, 1.5
_LUMINANCE_FLOOR, _CONTRAST_FLOOR = 0.01**2, 0.03**2
_VALUES_AT_ONCE = 2**20


def _windows(length: int, side: int) -> Floats:
    """A matrix with a column of Gaussian weights for each window that fits into the length."""
    weights = np.exp(-0.5 * ((np.arange(side) - side // 2) / _DEVIATION) ** 2)
    padded = np.pad(weights / weights.sum(), (0, length - side))
    return np.stack([np.roll(padded, shift) for shift in range(length - side + 1)], axis=1)


def _terms(a: Floats, b: Floats, side: int) -> tuple[Floats, Floats]:
    """For each window: how alike its luminance is, and its contrast and structure."""
    rows, columns = (_windows(length, side) for length in a.shape[2:])
    mean_a, mean_b, squares, products = (rows.T @ x @ columns for x in (a, b, a * a + b * b, a * b))
    both, each = mean_a * mean_b, mean_a**2 + mean_b**2
    luminance = (2 * both + _LUMINANCE_FLOOR) / (each + _LUMINANCE_FLOOR)
    return luminance, (2 * (products - both) + _CONTRAST_FLOOR) / (squares - each + _CONTRAST_FLOOR)


def _halved(images: Floats) -> Floats:
    """The mean of each 2 × 2 block. An odd last row or column is dropped."""
    height, width = (length // 2 for length in images.shape[2:])
    kept = images[..., : 2 * height, : 2 * width]
    return kept.reshape(*images.shape[:2], height, 2, width, 2).mean((3, 5))


def ms_ssim(first: Floats32, second: Floats32) -> Floats:
    """Each pair's multi-scale structural similarity, averaged over the channels.

    It uses every scale that a window fits into, and scales their weights to a sum of 1.
    """
    side, shortest = window_side(first, _WINDOW), min(first.shape[2:])
    weights = np.array([w for scale, w in enumerate(_WEIGHTS) if shortest >> scale >= side])
    a, b, product = first.astype(np.float64), second.astype(np.float64), np.ones(first.shape[:2])
    for scale, weight in enumerate(weights / weights.sum(), 1):
        luminance, structure = _terms(a, b, side)
        similarity = luminance * structure if scale == len(weights) else structure
        product *= similarity.mean((2, 3)).clip(0) ** weight
        a, b = _halved(a), _halved(b)
    return product.mean(1)


def pairs_within_classes(labels: Ints) -> tuple[Ints, Ints]:
    """The indices of up to `PAIRS` random pairs of different images that have one label."""
    shuffled = np.random.default_rng(0).permutation(len(labels))
    order = shuffled[labels[shuffled].argsort(kind="stable")]
    places = np.flatnonzero(labels[order[:-1]] == labels[order[1:]])
    if not len(places):
        raise Undefined("It needs two images of one class.")
    places = places[subset(len(places), PAIRS)]
    return order[places], order[places + 1]


def _measure(metric: Metric, sets: Sets) -> Measured:
    def figure(role: Role) -> float:
        images = sets.images(role)
        first, second = pairs_within_classes(images.y)
        step = max(_VALUES_AT_ONCE // images.x[0].size, 1)
        spans = (slice(start, start + step) for start in range(0, len(first), step))
        found = [ms_ssim(images.x[first[span]], images.x[second[span]]) for span in spans]
        return float(np.concatenate(found).mean())

    return Measured({metric.name: compared(metric, figure, min(sets.samples, 2 * PAIRS))})


MS_SSIM = Metric(
    "MS-SSIM within a class",
    "lower",
    "Likeness of two samples of one class, which shows a lack of diversity",
    "sets",
    _measure,
)
