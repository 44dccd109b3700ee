"""The array types that several packages share, and a reader of stored arrays."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ppds_bench.core.errors import DamagedError

Floats32 = NDArray[np.float32]
"""One flattened image per row."""
Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Codes = NDArray[np.int16]
ABSENT = -1
"""The code of a cell that its column has no code for. No count includes it."""
Positions = NDArray[np.unsignedinteger]
"""Indices, as narrow as the number of rows allows."""

Predictions = tuple[Ints, Floats]
"""Each query's label, and its probability for each class, or else its decision value."""

Model = Callable[[Floats32, Ints, Floats32, int], Predictions]
"""Maps images, their labels 0..k-1 (each present, k > 1), queries and a seed to answers."""


def read_arrays(path: Path, names: Sequence[str] | None = None) -> dict[str, NDArray[Any]]:
    """These arrays of an .npz file that ppds wrote, or else all of them."""
    try:
        with np.load(path, allow_pickle=False) as arrays:
            return {name: np.asanyarray(arrays[name]) for name in names or arrays}
    except Exception as error:  # A broken zip file raises a dozen kinds.
        raise DamagedError(f"{path} is missing or damaged ({type(error).__name__}).") from None
