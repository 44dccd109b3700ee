"""Chooses the norm to which a row's influence is clipped, from a model's rows alone.

A higher bound needs more noise, which the intervals count. A lower one leaves more of the estimate
to the model's guess at the extreme rows, which they cannot count. So the bound errs high.
"""

import math
from typing import NamedTuple

from ppds_bench.core.arrays import Floats

_BEYOND = 1.5
"""The bound is within so many times the largest norm."""
_LEAST_NOISE = 0.75
"""Else it is high enough to give the noise this ratio to the sampling error."""
_CLIPPED_OFF = 0.35
"""The most that clipping may take from the model's mean influence, over the estimate's error."""
_STEP = 1.1


class Errors(NamedTuple):
    """Those of a mean of influences that have a variance of 1."""

    sampling: float
    noise: float
    """At a bound of 1."""

    @property
    def even_bound(self) -> float:
        """The bound at which the two are equal."""
        return self.sampling / self.noise if self.noise else math.inf

    def bound(self, norms: Floats, weights: Floats) -> float:
        """For influences with these norms. The weights add up to 1."""
        bound = min(_LEAST_NOISE * self.even_bound, _BEYOND * float(norms.max()))
        norms, weights = norms[norms > bound], weights[norms > bound]
        while (norms - bound).clip(0) @ weights > _CLIPPED_OFF * self._total(bound):
            bound *= _STEP
        return bound

    def _total(self, bound: float) -> float:
        return math.hypot(self.sampling, self.noise * bound)


NO_NOISE = Errors(1.0, 0.0)
