"""What a sweep on private data costs. All its fits and choices are admitted together, or none."""

from collections.abc import Sequence

from ppds_bench.core import Json, UsageError
from ppds_bench.pipeline import budget_checks
from ppds_bench.store import charging, spending
from ppds_bench.store.charging import SpendingOptions
from ppds_bench.store.folder import Store
from ppds_bench.store.formats import FITS
from ppds_bench.store.totals import account_line
from ppds_bench.sweep import private_choice
from ppds_bench.sweep.plan import SweepPlan


def _charges(plan: SweepPlan) -> list[spending.Charge]:
    """Return the charges for a plan's fits, and for choosing among them."""
    rules = plan.search.protocol
    candidates = plan.candidates
    if rules.choose_on == "test" or (rules.redo == "fit" and rules.repeats > 1):
        raise UsageError(
            "On private data a sweep chooses on the selection split, and its repeats share "
            "a fit. Drop protocol.choose_on and protocol.redo; seed=0,1 makes more fits."
        )
    charges = [charge for run in candidates for charge in budget_checks.charges(run)]
    if plan.is_private and len(candidates) > 1:
        charges.append(private_choice.charge(candidates))
    return charges


class Charges:
    """The privacy charges that a sweep has yet to pay (`due`). Public data has none."""

    def __init__(self, plans: Sequence[SweepPlan], store: Store) -> None:
        private = [plan for plan in plans if plan.search.base.dataset.private]
        self._store = store
        self._first_runs = [plan.candidates[0] for plan in private]
        self._terms = (
            budget_checks.terms_of(self._first_runs) if private else SpendingOptions(None, 0.0)
        )
        self.due = spending.due(store, [charge for plan in private for charge in _charges(plan)])
        self._require_total()

    def _require_total(self) -> None:
        """Refuse to spend ε unless the command or the store has set a total."""
        if (
            any(charge.cost["mu"] for charge in self.due)
            and not self._terms.total_eps
            and not spending.account(self._store).totals
        ):
            enough = spending.account(self._store).needed(
                [charge.cost for charge in self.due], self._terms.total_delta
            )
            raise UsageError(
                "A sweep on private data needs a total for all that it spends. "
                f"Its {self._count()} need total_eps={enough:g}."
            )

    def _count(self) -> str:
        """Say what is due, as in "3 fits and 1 choice"."""
        fits = sum(charge.stage == FITS for charge in self.due)
        choices = len(self.due) - fits
        text = "1 fit" if fits == 1 else f"{fits} fits"
        if choices:
            text += " and 1 choice" if choices == 1 else f" and {choices} choices"
        return text

    def summary(self) -> Json:
        """Return what will have been spent after the sweep, refusing one that passes the total."""
        return charging.summary(self._store, self.due, self._terms) if self._first_runs else {}

    def notes(self) -> list[str]:
        """Return the notes and warnings to show before the sweep starts."""
        lines = []
        for run in self._first_runs:
            lines += budget_checks.reading_notes(run)
            lines += budget_checks.warnings(run)
        if self.due:
            lines += [
                f"The sweep pays for {self._count()}. After it:",
                account_line(self.summary()),
            ]
        return list(dict.fromkeys(lines))

    def reserve_budget(self) -> None:
        """Reserve the ε of all the charges at once."""
        if self._first_runs:
            charging.reserve_budget(self._store, self.due, self._terms)
