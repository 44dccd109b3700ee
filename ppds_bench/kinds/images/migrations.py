"""Rebuilds the split of a fit of format 1, which went by a hash of the converted pixels."""

import functools
import hashlib

import numpy as np

from ppds_bench.core import Records
from ppds_bench.data.user_data import DATASETS_KEPT, UserData, Words
from ppds_bench.kinds.images.facts import ImageFacts
from ppds_bench.kinds.images.user_images import ImageUnits, UserImages

_WHITE = 65535


@functools.lru_cache(maxsize=DATASETS_KEPT)
def rehashed(data: UserImages, facts: ImageFacts) -> UserImages:
    """The images, ordered and split by that hash."""
    words, labels = _hashes(_pixels(data.train, facts)), _labels(data.train, facts)
    part = data.train.with_hashes(words, None, labels[:, None].astype(np.uint64))
    return UserData(data.name, part, data.test)


def training_digest(data: UserImages, facts: ImageFacts, test_share: float, fraction: float) -> str:
    """The digest that such a fit recorded, if it was trained on these images with this split."""
    pixels, labels = _pixels(data.train, facts), _labels(data.train, facts)
    words = _hashes(pixels)
    rows = np.lexsort((labels, words[:, 3]))  # Exact copies were all kept.
    test_lots, fraction_lots = (words[rows, :2].T >> 11) / 2**53
    rows = rows[(test_lots >= test_share) & (fraction_lots < fraction)]
    return Records(pixels[rows].astype(np.float32) / _WHITE, labels[rows]).digest()


def _pixels(part: ImageUnits, facts: ImageFacts) -> np.ndarray:
    x = part.survey.converted(np.arange(len(part.labels)), facts.shape, dict(facts.ranges))
    return np.rint(x * _WHITE).astype(np.uint16)


def _labels(part: ImageUnits, facts: ImageFacts) -> np.ndarray:
    return part.indices(np.arange(len(part.labels)), facts.classes)


def _hashes(pixels: np.ndarray) -> Words:
    hashes = b"".join(hashlib.sha256(image).digest() for image in pixels)
    return np.frombuffer(hashes, ">u8").reshape(-1, 4).astype(np.uint64)
