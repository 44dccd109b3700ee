"""Estimates undeclared column types, values, bounds and size under noise, within the fit's ε."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from ppds_bench.core import Json, gaussian_dp
from ppds_bench.core.arrays import Floats
from ppds_bench.core.facts import Facts, LearningSettings
from ppds_bench.data.user_data import rounded
from ppds_bench.kinds.tables import exact_summary, facts
from ppds_bench.kinds.tables.queries import Exact, Queries
from ppds_bench.kinds.tables.user_table import UserTable
from ppds_bench.privacy import counts
from ppds_bench.privacy.accounting import SECURE_MULTIPLIER
from ppds_bench.privacy.counts import NoisedCounts
from ppds_bench.privacy.ledger import receipt
from ppds_bench.privacy.plan import Budget, Plan, Release

_NAME = "facts"
_PLAN = Plan((Release(_NAME, "adaptive"),))
_SPARE = 1.35
"""What passes thresholds that are so much higher nearly always passes the real ones."""


@dataclass(frozen=True)
class _Noised:
    mechanism: NoisedCounts
    columns: int
    """How many share the chance that a value which one unit alone holds is named."""

    def deviation(self, share: float) -> float:
        return self.mechanism.budget.multipliers[_NAME] / math.sqrt(share)

    def cells(self, exact: Floats, share: float) -> Floats:
        return self.mechanism.of_cells(_NAME, exact, share)

    def names(self, exact: Mapping[str, float], share: float, size: float) -> dict[str, float]:
        chance = gaussian_dp.threshold_chance(self.mechanism.budget.delta, size)
        above = counts.threshold(self.deviation(share), chance, self.columns)
        return self.mechanism.of_names(_NAME, exact, above, share)


@dataclass(frozen=True)
class FactEstimator:
    config: LearningSettings
    data: UserTable
    seen: Facts
    """Without noise. Nothing of these reaches `learn`."""

    @cached_property
    def _noise(self) -> float:
        """That of a count which took the fit's whole μ²."""
        return max(1 / gaussian_dp.mu_of(self.config.eps, self.config.delta), SECURE_MULTIPLIER)

    def _budget(self, share: float) -> Budget:
        noise = {_NAME: self._noise / math.sqrt(share)}
        return Budget(_PLAN, self.config.eps, self.config.delta, noise, whole=True)

    def receipts(self, learnt: Facts | None = None) -> list[Json]:
        """Of the share that was spent, or else that is likely to be."""
        cost = (learnt or self.likely).cost
        return list(receipt(self._budget(cost), {_NAME: 1})["releases"]) if cost else []

    def _from(self, data: UserTable, queries: Queries) -> Facts:
        reading, fraction = self.config.data, self.config.fraction
        rows = data.divide(reading, fraction).train
        return facts.learn(data, rows, reading, fraction, queries, "learnt")

    @cached_property
    def likely(self) -> Facts:
        """Without noise, and so for the holder alone."""
        return self._from(self.data, Exact(_SPARE * self._noise))

    def learn(self, data: UserTable, key: int) -> tuple[Facts, str | None]:
        """The facts of `data` under the fit's split, and why no generator can be fitted, if so."""
        mechanism = NoisedCounts(self._budget(1), key)
        learnt = self._from(data, _Noised(mechanism, len(data.train.text.columns)))
        return learnt, self._problem(learnt)

    def _problem(self, learnt: Facts) -> str | None:
        if not learnt.table:
            return "no column showed a value. Declare them with --schema"
        if self.config.data.target and not learnt.table.target:
            return "the target showed no value. Declare it with --schema"
        return exact_summary.target_problem(learnt.table)

    @property
    def size_deviation(self) -> float:
        return 0 if self.config.data.count else self._noise / math.sqrt(facts.SIZE_SHARE)

    def warnings(self) -> list[str]:
        """The facts that noise will probably lose. They are exact, and so for the holder alone."""
        seen, table, found = self.seen.table, self.likely.table, []
        assert seen
        kept = {c.name: exact_summary.values_of(c) for c in table.columns} if table else {}
        lost = [
            c.name for c in seen.columns if kept.get(c.name, 0) < min(exact_summary.values_of(c), 2)
        ]
        start = f"At eps={self.config.eps:g}, noise will probably lose"
        if lost:
            found.append(
                f"{start} values of {exact_summary.listed(lost)}. If they are public, declare them "
                "with --schema; `ppds describe` drafts one."
            )
        if not self.config.data.count and self.seen.size < 5 * self.size_deviation:
            units = rounded(len(self.data.train.firsts(self.data.train.rows)))
            found.append(f"{start} the size. If this is public, declare it: data.count={units}")
        return found
