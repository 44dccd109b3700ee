"""The count queries from which a table's facts are learnt. In each, a unit adds 1 to one cell."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

from ppds_bench.core.arrays import Floats

RARE = 5
"""A value of fewer units is not drafted: it could point to them."""


class Queries(Protocol):
    """Answers count queries. A `share` is the part of the fit's whole μ² that one spends."""

    def deviation(self, share: float) -> float: ...

    def cells(self, counts: Floats, share: float) -> Floats:
        """The count in every cell of a public grid."""

    def names(self, counts: Mapping[str, float], share: float, size: float) -> dict[str, float]:
        """The counts of the frequent names, sorted. `size` is the declared or noised unit count."""


@dataclass(frozen=True)
class Exact:
    """Answers queries without noise, and so for the data's holder alone.

    With a `noise`, it keeps only what would pass the thresholds that such noise has.
    """

    noise: float = 0.0

    def deviation(self, share: float) -> float:
        return self.noise / math.sqrt(share) or (RARE - 0.5) / 5

    def cells(self, counts: Floats, share: float) -> Floats:
        return counts

    def names(self, counts: Mapping[str, float], share: float, size: float) -> dict[str, float]:
        least = 6 * self.deviation(share) if self.noise else RARE
        return {name: counts[name] for name in sorted(n for n in counts if counts[n] >= least)}
