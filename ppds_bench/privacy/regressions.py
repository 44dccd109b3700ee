"""The noised answers that declared regressions need, about a few columns of a table."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from ppds_bench.core import PrivacyError
from ppds_bench.core.arrays import Codes, Floats
from ppds_bench.core.influence import Influence, Statistic, bounded
from ppds_bench.privacy.ledger import Ledger
from ppds_bench.privacy.marginals import Marginals, Part
from ppds_bench.privacy.plan import Budget, Plan, Release
from ppds_bench.privacy.stream import SecretStream


class ValuesPart(NamedTuple):
    """Some of the rows, with all those of their units."""

    codes: Codes
    values: Floats
    """These two have a line for each column."""
    weights: Floats | None
    """None if each row weighs 1. One unit's weights add up to 1 at most."""


@dataclass(frozen=True)
class _CodesOf:
    parts: Iterable[ValuesPart]

    def __iter__(self) -> Iterator[Part]:
        return (Part(part.codes, part.weights) for part in self.parts)


class RegressionQueries:
    """Marginals and sums of the rows' statistics, which take shares of one adaptive release."""

    def __init__(
        self, ledger: Ledger, release: Release, parts: Iterable[ValuesPart], sizes: Sequence[int]
    ) -> None:
        """`parts` can be gone through again and again."""
        self._ledger, self._release, self._parts = ledger, release, parts
        self._columns = len(sizes)
        self.marginals = Marginals(ledger, release, _CodesOf(parts), sizes)

    @classmethod
    def simulated(cls, part: ValuesPart, sizes: Sequence[int], deviation: float, seed: int) -> Self:
        """The same queries of public rows, with public noise of this deviation at a share of 1."""
        release = Release("simulated", "adaptive")
        budget = Budget(Plan((release,)), math.inf, 0.0, {release.name: deviation})
        return cls(Ledger(budget, SecretStream(None, seed)), release, [part], sizes)

    def noised_sum(self, statistics: Sequence[Statistic], bound: float, share: float) -> Floats:
        """The noised sum of the rows' statistics, each row's clipped to a norm of `bound`.

        Sensitivity: a row's vector depends on that row alone, and a unit's rows weigh 1 at most in
        all. So the sum moves by at most `bound` in the L2 norm.
        """
        if not 0 < bound < math.inf:
            raise PrivacyError("A sum of statistics needs a finite, positive clipping norm.")
        for tables in (each.risk_sets for each in statistics if isinstance(each, Influence)):
            # A search among unsorted times would let one row change where the next one lands.
            if tables and not (np.diff(tables.times) >= 0).all():
                raise PrivacyError("The times of a Cox model's risk sets must rise.")
        no_rows = np.zeros((self._columns, 0))
        exact = bounded(statistics, no_rows, bound).sum(1)
        for _, values, weights in self._parts:
            vectors = bounded(statistics, values, bound)
            exact += vectors.sum(1) if weights is None else vectors @ weights
        return self._ledger.release(self._release, exact, bound, share=share)
