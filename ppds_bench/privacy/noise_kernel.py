"""`SecretStream.noised` as one compiled pass, for large float32 tensors on the CPU."""

import numpy as np
from numba import njit
from numpy.typing import NDArray


@njit(cache=True)
def add_rounded_noise(
    random: np.random.Generator,
    exact: NDArray[np.float32],
    step: float,
    grid: int,
    out: NDArray[np.float32],
) -> None:
    """numba's `standard_normal` is NumPy's algorithm, and gives the same values from `random`.

    All arithmetic is in float64. `fastmath` must stay off: it would drop the addition of zero.
    """
    per_step = 1 / step
    for i in range(len(exact)):
        out[i] = np.rint(grid * random.standard_normal() + exact[i] * per_step) * step + 0.0
