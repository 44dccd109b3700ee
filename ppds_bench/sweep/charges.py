"""What a sweep on private data costs. All its fits and choices are admitted together, or none."""

from collections.abc import Sequence

from ppds_bench.core import Json, UsageError
from ppds_bench.pipeline import admission
from ppds_bench.store import charging, spending
from ppds_bench.store.charging import Terms
from ppds_bench.store.folder import Store
from ppds_bench.store.formats import FITS
from ppds_bench.store.totals import account_line
from ppds_bench.sweep import private_choice
from ppds_bench.sweep.plan import SweepPlan


class Charges:
    def __init__(self, plans: Sequence[SweepPlan], store: Store) -> None:
        private = [plan for plan in plans if plan.search.base.dataset.private]
        self._store, self.due = store, []
        self._first_runs = [plan.candidates[0] for plan in private]
        self._terms = admission.terms_of(self._first_runs) if private else Terms(None, 0.0)
        for plan in private:
            rules, candidates = plan.search.protocol, plan.candidates
            if rules.choose_on == "test" or (rules.redo == "fit" and rules.repeats > 1):
                raise UsageError(
                    "On private data a sweep chooses on the selection split, and its repeats share "
                    "a fit. Drop protocol.choose_on and protocol.redo; seed=0,1 makes more fits."
                )
            self.due += [charge for run in candidates for charge in admission.charges(run)]
            if plan.is_private and len(candidates) > 1:
                self.due.append(private_choice.charge(candidates))
        self.due = spending.due(store, self.due)
        if (
            any(charge.cost["mu"] for charge in self.due)
            and not self._terms.total_eps
            and not spending.account(store).totals
        ):
            enough = spending.account(store).needed(
                [charge.cost for charge in self.due], self._terms.total_delta
            )
            raise UsageError(
                "A sweep on private data needs a total for all that it spends. "
                f"Its {self._count()} need total_eps={enough:g}."
            )

    def _count(self) -> str:
        fits = sum(charge.stage == FITS for charge in self.due)
        choices = len(self.due) - fits
        return (
            f"{fits} fit{'s' * (fits != 1)}"
            + f" and {choices} choice{'s' * (choices > 1)}" * bool(choices)
        )

    def summary(self) -> Json:
        """What will have been spent once it has run. It refuses a sweep that passes the total."""
        return charging.summary(self._store, self.due, self._terms) if self._first_runs else {}

    def notes(self) -> list[str]:
        """What it must say before it starts."""
        lines = []
        for run in self._first_runs:
            lines += admission.reading_notes(run)
            lines += admission.warnings(run)
        if self.due:
            lines += [
                f"The sweep pays for {self._count()}. After it:",
                account_line(self.summary()),
            ]
        return list(dict.fromkeys(lines))

    def admit(self) -> None:
        if self._first_runs:
            charging.admit(self._store, self.due, self._terms)
