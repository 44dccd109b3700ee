"""Draws times that follow weights which repeat, such as those of the hours of a week."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ppds_bench.core.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Cycle:
    """Each of the `weights` holds for `length` steps, from step 0 on, and then they repeat."""

    weights: Floats
    length: int

    @cached_property
    def _sums(self) -> Floats:
        return np.append(0, self.weights.cumsum())

    def weight_before(self, steps: Floats | Ints) -> Floats:
        """The weight between step 0 and each of these."""
        cycles, slots = np.divmod(steps / self.length, len(self.weights))
        return cycles * self._sums[-1] + np.interp(slots, np.arange(len(self._sums)), self._sums)

    def step_at(self, weight: Floats) -> Floats:
        """The inverse of `weight_before`. It never falls where the weight is 0."""
        cycles, rest = np.divmod(weight, self._sums[-1])
        slots = np.searchsorted(self._sums, rest, "right") - 1
        slots = slots.clip(max=np.flatnonzero(self.weights)[-1])
        within = ((rest - self._sums[slots]) / self.weights[slots]).clip(max=1 - 1e-6)
        return (cycles * len(self.weights) + slots + within) * self.length
