"""What the fits in a store have spent together, and what its total still allows."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from ppds_bench.core import Json, UsageError, gaussian_dp
from ppds_bench.store.formats import StoredSpending, Total

_TOLERANCE = 1e-9


@dataclass(frozen=True)
class Account:
    """The ε that some fits have spent, and the totals that limit it.

    Fits before the first total add up plainly, and so do the totals. Within one, μ² adds up.
    """

    entries: Sequence[StoredSpending]
    totals: Sequence[Total]
    owner: str = "this store"
    """Whose account it is, for messages."""
    uncovered: float = 0.0
    """The ε of fits that came to light after a total was set, which no total covers."""

    @property
    def charged(self) -> list[StoredSpending]:
        return [
            e for e in self.entries if e["exportable"] and e["guarantee"] == "dp" and e["epsilon"]
        ]

    @property
    def before(self) -> float:
        """The ε that lies outside the latest total."""
        if len(self.totals) > 1:
            return self.uncovered + self.totals[-2]["epsilon"]
        earlier = (float(e["epsilon"]) for e in self.charged if e["total"] is None)
        return self.uncovered + math.fsum(earlier)

    @property
    def within(self) -> list[StoredSpending]:
        return [entry for entry in self.charged if entry["total"] == len(self.totals) - 1]

    @property
    def spent(self) -> float:
        return self.before + (combined(self.within, self.totals[-1]["delta"]) if self.totals else 0)

    @property
    def holds(self) -> bool:
        """Whether these are the totals that the entries were admitted under."""
        if any(e["total"] is not None and e["total"] >= len(self.totals) for e in self.charged):
            return False
        return not self.within or _square(self.within) <= self._allowed() + 2 * _TOLERANCE

    @property
    def delta(self) -> float:
        outside = [entry["delta"] for entry in self.charged if entry["total"] is None]
        return math.fsum(outside + [total["delta"] for total in self.totals])

    @property
    def left(self) -> float | None:
        """The largest ε that one more fit may have."""
        if not self.totals:
            return None
        square = self._allowed() - _square(self.within)
        if square > _TOLERANCE:
            return gaussian_dp.epsilon_of(math.sqrt(square), self.totals[-1]["delta"])
        return 0.0

    def summary(self) -> Json:
        total = self.totals[-1]["epsilon"] if self.totals else None
        return {"spent": self.spent, "total": total, "left": self.left, "total_delta": self.delta}

    def with_total(self, epsilon: float | None, delta: float) -> "Account":
        """The account under this total, or a refusal if it is too low.

        A total that nothing was spent under is replaced. Raising any other starts a second.
        """
        wanted: Total = {"epsilon": epsilon or 0, "delta": delta}
        if epsilon is None or (
            self.totals and self.totals[-1]["epsilon"] == epsilon and self.within
        ):
            return self
        kept = replace(self, totals=self.totals if self.within else self.totals[:-1])
        least = kept.totals[-1]["epsilon"] if kept.totals else kept.before
        if kept.totals and epsilon == least:
            return kept
        if epsilon < least:
            holds = "total is" if kept.totals else "fits have spent"
            raise UsageError(
                f"total_eps={epsilon:g} is too low: {self.owner}'s {holds} ε = {least:g} "
                "already. Leave it out, or raise it."
            )
        return replace(self, totals=[*kept.totals, wanted])

    def require_room(self, costs: Sequence[StoredSpending]) -> None:
        """Refuse these costs if they would pass the total or void it."""
        costs = [
            cost
            for cost in costs
            if cost["exportable"] and (cost["epsilon"] or cost["guarantee"] != "dp")
        ]
        if not self.totals or not costs:
            return
        total, together = self.totals[-1], [*self.within, *costs]
        if any(cost["mu"] is None for cost in costs):
            raise UsageError(
                f"This store has a total of ε = {total['epsilon']:g}, which a fit without a "
                "guarantee would void. Use another --store, and export nothing from it."
            )
        self._require_one_unit(costs)
        if _square(together) > self._allowed() + _TOLERANCE:
            needed = self.before + combined(together, total["delta"])
            raise UsageError(
                f"That would bring the ε spent to {needed:.4g}, past {self.owner}'s total of "
                f"{total['epsilon']:g}. Nothing was spent.\n"
                f"One more fit may have up to eps={_down(self.left or 0):g}."
            )
        slack = sum(entry["slack"] + gaussian_dp.TAILS for entry in together if entry["slack"])
        if slack > (1 - gaussian_dp.GAUSSIAN_SHARE + _TOLERANCE) * total["delta"]:
            raise UsageError(
                f"The total's δ = {total['delta']:g} has no room for so many fits. Nothing was "
                "spent. Give them a smaller delta."
            )

    def _require_one_unit(self, costs: Sequence[StoredSpending]) -> None:
        capped = [entry for entry in self.charged if entry["total"] is not None]
        if len(units := sorted({entry["unit"] for entry in (*capped, *costs)})) > 1:
            raise UsageError(
                f"This store's total is for one unit, and these fits protect "
                f"{' and '.join(units)}. "
                "Use the same data.unit each time."
            )

    def needed(self, costs: Sequence[Json], delta: float) -> float:
        """The least first total that would admit these, rounded up."""
        mu = math.sqrt(math.fsum((cost["mu"] or 0) ** 2 for cost in costs))
        return math.ceil(100 * (self.before + gaussian_dp.epsilon_of(mu, delta)) - 1e-9) / 100

    def _allowed(self) -> float:
        epsilon, delta = self.totals[-1]["epsilon"] - self.before, self.totals[-1]["delta"]
        return gaussian_dp.mu_of(epsilon, delta) ** 2 if epsilon > 0 else 0.0


def combined(entries: Iterable[StoredSpending], delta: float) -> float:
    """The ε of these fits together. It is a guarantee only if they were all fixed beforehand."""
    return gaussian_dp.epsilon_of(math.sqrt(_square(entries)), delta)


def _square(entries: Iterable[StoredSpending]) -> float:
    return math.fsum((entry["mu"] or 0) ** 2 for entry in entries)


def _down(epsilon: float) -> float:
    return math.floor(1000 * epsilon + 1e-6) / 1000


def account_line(summary: Json) -> str:
    line = _spent_line("Spent on private data in this store", summary)
    if everywhere := summary.get("all_stores"):
        others = ", ".join(everywhere["other_stores"])
        line += "\n" + _spent_line(f"Spent on this data here and in {others}", everywhere)
    return line


def one_store_line(summary: Json) -> str:
    """For a command that reads no data, and so cannot look up what it has cost elsewhere."""
    return (
        f"{account_line(summary)}\nOther stores are not counted here. If they have fits of the "
        "same data, less is left: `ppds budget` counts them."
    )


def _spent_line(start: str, summary: Json) -> str:
    spent = f"{start}: ε = {summary['spent']:.4g}"
    if summary["total"] is None:
        return f"{spent}. It has no total; total_eps= sets one."
    return (
        f"{spent} of {summary['total']:g}, at the total's δ = {summary['total_delta']:g}. "
        f"One more fit may have up to ε = {_down(summary['left']):g}."
    )
