"""What the questions about a table's rows and about any records share: their noise and charge."""

import math

import numpy as np

from ppds_bench.core.arrays import Ints
from ppds_bench.privacy.ledger import Ledger


class AdaptiveQueries:
    """Questions that each take a `share` of the μ² of one release, whose mechanism is `adaptive`.

    A share may depend on earlier answers.
    """

    def __init__(self, ledger: Ledger, name: str) -> None:
        self._ledger, self._release = ledger, ledger.planned(name, "adaptive")

    def deviation(self, share: float) -> float:
        """That of the Gaussian noise on each count of a vote at this share."""
        return self._ledger.budget.multipliers[self._release.name] / math.sqrt(share)


def numbered(person: Ints | None) -> Ints | None:
    """Each record's person, counted from 0."""
    return None if person is None else np.unique(person, return_inverse=True)[1]
