"""The facts of a table that the holder has not declared, learnt within the fit's own ε."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import torch

from ppds_bench.config import RunConfig
from ppds_bench.core import Json, UsageError, currency
from ppds_bench.core.arrays import Floats
from ppds_bench.core.facts import Facts
from ppds_bench.data.own import rounded
from ppds_bench.data.tables import appraisal, facts
from ppds_bench.data.tables.askers import Asker, Exact
from ppds_bench.data.tables.own import OwnTable
from ppds_bench.privacy import counts
from ppds_bench.privacy.accounting import SECURE_MULTIPLIER
from ppds_bench.privacy.ledger import Ledger, receipt
from ppds_bench.privacy.plan import Budget, Plan, Release
from ppds_bench.privacy.stream import SecretStream

_NAME = "facts"
_PLAN = Plan((Release(_NAME, "adaptive"),))
_SPARE = 1.35
"""What passes thresholds that are so much higher nearly always passes the real ones."""


@dataclass(frozen=True)
class _Noised:
    ledger: Ledger
    chance: float
    """That a value which one unit alone holds is named, in any one column."""

    def deviation(self, share: float) -> float:
        return self.ledger.budget.multipliers[_NAME] / math.sqrt(share)

    def cells(self, exact: Floats, share: float) -> Floats:
        return counts.of_cells(self.ledger, _NAME, exact, share)

    def names(self, exact: Mapping[str, float], share: float) -> dict[str, float]:
        above = counts.threshold(self.deviation(share), self.chance, 1)
        return counts.of_names(self.ledger, _NAME, exact, above, share)


@dataclass(frozen=True)
class Learner:
    config: RunConfig
    data: OwnTable
    seen: Facts
    """Without noise. Nothing of these reaches `learn`."""

    @cached_property
    def _noise(self) -> float:
        """That of a count which took the fit's whole μ²."""
        return max(1 / currency.mu_of(self.config.eps, self.config.delta), SECURE_MULTIPLIER)

    def _budget(self, share: float) -> Budget:
        noise = {_NAME: self._noise / math.sqrt(share)}
        return Budget(_PLAN, self.config.eps, self.config.delta, noise, whole=True)

    def receipts(self, learnt: Facts | None = None) -> list[Json]:
        """Of the share that was spent, or else that is likely to be."""
        cost = (learnt or self.likely).cost
        return list(receipt(self._budget(cost), {_NAME: 1})["releases"]) if cost else []

    def _from(self, asker: Asker) -> Facts:
        reading, fraction = self.config.data, self.config.fraction
        rows = self.data.divide(reading, fraction).train
        return facts.learn(self.data, rows, reading, fraction, asker, "learnt")

    @cached_property
    def likely(self) -> Facts:
        """Without noise, and so for the holder alone."""
        return self._from(Exact(_SPARE * self._noise))

    def learn(self, key: int) -> tuple[Facts, str | None]:
        """The facts, and why no generator can be fitted to them, if so."""
        ledger = Ledger(self._budget(1), SecretStream(torch.device("cpu"), key=key))
        chance = currency.SLACK_SHARE * self.config.delta / len(self.data.train.text.columns)
        learnt = self._from(_Noised(ledger, chance))
        return (
            learnt,
            None if learnt.table else "no column showed a value. Declare them with --schema",
        )

    def refuse_unlikely(self) -> None:
        """Stop, before any spending, if noise would probably lose too much. Only the holder sees
        it."""
        seen, table = self.seen.table, self.likely.table
        assert seen
        kept = {c.name: appraisal.values_of(c) for c in table.columns} if table else {}
        lost = [
            c.name for c in seen.columns if kept.get(c.name, 0) < min(appraisal.values_of(c), 2)
        ]
        start = f"At eps={self.config.eps:g}, noise would probably lose"
        if seen.target in lost or 2 * len(lost) > len(seen.columns):
            raise UsageError(
                f"{start} the values of {appraisal.listed(lost[:8])}. Nothing was spent.\n"
                "Draft them with `ppds describe`, check that they are public, and add --schema."
            )
        if not self.config.data.count and self.seen.size < 5 * self.size_deviation:
            units = rounded(len(self.data.train.firsts(self.data.train.rows)))
            raise UsageError(
                f"{start} the size. Nothing was spent.\nIf this is public, declare it: "
                f"data.count={units}"
            )

    @property
    def size_deviation(self) -> float:
        return 0 if self.config.data.count else self._noise / math.sqrt(facts.SIZE_SHARE)

    def warnings(self) -> list[str]:
        lost = [name for name in self.likely.left_out if name not in self.seen.left_out]
        advice = "To keep them, declare them with --schema"
        return [f"Noise may lose the columns {appraisal.listed(lost)}. {advice}."] * bool(lost)
