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
from ppds_bench.sweep.agenda import Agenda


class Charges:
    def __init__(self, agendas: Sequence[Agenda], store: Store) -> None:
        private = [agenda for agenda in agendas if agenda.search.base.dataset.private]
        self._store, self.bills = store, []
        self._cells = [agenda.cells[0] for agenda in private]
        self._terms = admission.terms_of(self._cells) if private else Terms(None, 0.0)
        for agenda in private:
            rules, cells = agenda.search.protocol, agenda.cells
            if rules.choose_on == "test" or (rules.redo == "fit" and rules.repeats > 1):
                raise UsageError(
                    "On private data a sweep chooses on the selection split, and its repeats share "
                    "a fit. Drop protocol.choose_on and protocol.redo; seed=0,1 makes more fits."
                )
            self.bills += [bill for cell in cells for bill in admission.bills(cell)]
            if agenda.is_private and len(cells) > 1:
                self.bills.append(private_choice.bill(cells))
        self.bills = spending.due(store, self.bills)
        if (
            any(bill.cost["mu"] for bill in self.bills)
            and not self._terms.total_eps
            and not spending.account(store).totals
        ):
            enough = spending.account(store).needed(
                [bill.cost for bill in self.bills], self._terms.total_delta
            )
            raise UsageError(
                "A sweep on private data needs a total for all that it spends. "
                f"Its {self._count()} need total_eps={enough:g}."
            )

    def _count(self) -> str:
        fits = sum(bill.stage == FITS for bill in self.bills)
        choices = len(self.bills) - fits
        return (
            f"{fits} fit{'s' * (fits != 1)}"
            + f" and {choices} choice{'s' * (choices > 1)}" * bool(choices)
        )

    def summary(self) -> Json:
        """What will have been spent once it has run. It refuses a sweep that passes the total."""
        return charging.summary(self._store, self.bills, self._terms) if self._cells else {}

    def notes(self) -> list[str]:
        """What it must say before it starts."""
        lines = []
        for cell in self._cells:
            lines += admission.reading_notes(cell)
            lines += admission.warnings(cell)
        if self.bills:
            lines += [
                f"The sweep pays for {self._count()}. After it:",
                account_line(self.summary()),
            ]
        return list(dict.fromkeys(lines))

    def admit(self) -> None:
        if self._cells:
            charging.admit(self._store, self.bills, self._terms)
