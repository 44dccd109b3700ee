"""The array types that the classifiers share."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.float32]
"""One flattened image per row."""
Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Positions = NDArray[np.unsignedinteger]
"""Indices, as narrow as the number of rows allows."""

Answers = tuple[Ints, Floats]
"""Each query's label, and its probability for each class, or else its decision value."""

Model = Callable[[Pixels, Ints, Pixels, int], Answers]
"""Maps images, their labels 0..k-1 (each present, k > 1), queries and a seed to answers."""
