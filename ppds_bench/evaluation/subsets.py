"""Random subsets, blocks and size checks for the statistics."""

from collections.abc import Iterator

import numpy as np

from ppds_bench.core.arrays import Floats32, Ints

_BLOCK_VALUES = 2**21


class Undefined(Exception):
    """A statistic has no value for these records. The message is the reason."""


def subset(count: int, most: int | None, seed: int = 0) -> Ints:
    """The indices of a random subsample, which is the same for all sets of one size."""
    return np.sort(np.random.default_rng(seed).permutation(count)[:most])


def blocks(images: Floats32) -> Iterator[Floats32]:
    """Flattened images, few enough at a time that a copy of them is small."""
    step = max(_BLOCK_VALUES // images[0].size, 1)
    for start in range(0, len(images), step):
        yield images[start : start + step].reshape(-1, images[0].size)


def require(count: int, *sets: Floats32) -> None:
    if min(map(len, sets)) < count:
        raise Undefined(f"It needs at least {count} records in each set.")
