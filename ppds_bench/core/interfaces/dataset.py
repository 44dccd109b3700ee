"""A dataset that a plug-in's code supplies."""

from collections.abc import Callable
from dataclasses import dataclass

from numpy.typing import ArrayLike

Supplier = Callable[[str], tuple[ArrayLike, ArrayLike] | None]


@dataclass(frozen=True)
class Dataset:
    plugin: Supplier
    public: bool


def dataset(*, public: bool = False) -> Callable[[Supplier], Dataset]:
    """Make a dataset of a function from "train" or "test" to images and their labels.

    If "test" gives None, a part of the training images is held out.
    Only mark it `public` if its records need no protection: the noise can then be recomputed.

    A `public` line in the dataset's config file overrides this one.
    """
    return lambda read: Dataset(read, public is True)
