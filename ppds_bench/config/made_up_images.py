"""Made-up images that replace a built-in public dataset in `ppds check` and `ppds audit`."""

import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ppds_bench.core import UsageError, registry

if TYPE_CHECKING:
    from torch import Tensor

VERSION = 1
"""Raise it whenever the images change. The audits that may use them have it in their keys."""
COUNT = 64


def public_images(names: Sequence[str], fitted: str | None = None) -> "tuple[str, Tensor] | None":
    """The first of these built-in datasets, and made-up images of its shape.

    As in a run, another name is preferred to that of the `fitted` dataset. Its name alone is not
    refused, because none of its records is read here.
    """
    import torch

    if not names:
        return None
    name = next((name for name in names if name != fitted), names[0])
    return name, torch.tensor(_images(name))  # A copy, which the method may change.


@functools.cache
def _images(name: str) -> NDArray[np.float32]:
    """Random pixels in [0, 1]. They are always the same, and use no global random generator."""
    datasets = registry.built_in("dataset")
    shapes = {key: d.fields["shape"] for key, d in datasets.items() if "shape" in d.fields}
    if name not in shapes:
        raise UsageError(
            f"{name!r} is not a built-in dataset of images. Choose from: {', '.join(shapes)}."
        )
    random = np.random.default_rng(list(name.encode()))
    brightness = random.random((COUNT, 1, 1, 1), dtype=np.float32)
    return brightness * random.random((COUNT, *shapes[name]), dtype=np.float32)
