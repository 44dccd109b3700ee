"""The choices of the page's filters, and the tokens by which its parts are matched to them."""

from collections.abc import Iterable, Sequence

from ppds_bench.report.document import Chapter
from ppds_bench.report.figures.drawn import Subject
from ppds_bench.report.tables.table import LineFilters, about


class Filters:
    """What readers can filter by. Each choice has a token, such as m3 for the fourth method."""

    def __init__(self, chapters: Sequence[Chapter]) -> None:
        self._tokens: dict[str, dict[str, str]] = {"dataset": {}, "budget": {}, "method": {}}
        budgets = {row.variant.budget for c in chapters for row in c.section.rows if row.shown}
        ordered = sorted(budgets, key=lambda budget: (-budget.eps, budget.label))
        datasets = [chapter.section.label for chapter in chapters]
        self.tokens(LineFilters((), [budget.label for budget in ordered], datasets))

    @property
    def choices(self) -> dict[str, dict[str, str]]:
        """For each filter, the token of each choice that has been met so far."""
        methods = sorted(self._tokens["method"].items(), key=lambda pair: pair[0].casefold())
        return self._tokens | {"method": dict(methods)}

    def tokens(self, shown: LineFilters) -> str:
        """Return the tokens of all the choices that keep a part of the page in view.

        A budget such as "ε = 1, δ = 1e-06" is also found under its ε alone.
        """
        budgets = [name for label in shown.budget for name in (label.partition(", ")[0], label)]
        names = {"dataset": shown.dataset, "budget": budgets, "method": shown.method}
        return " ".join(
            known.setdefault(name, f"{kind[0]}{len(known)}")
            for kind, known in self._tokens.items()
            for name in dict.fromkeys(names[kind])
        )

    def of_subjects(self, subjects: Iterable[Subject]) -> str:
        """Return the tokens of a figure, or of some of its parts."""
        parts = [LineFilters([s.method] if s.method else [], s.budgets) for s in subjects]
        return self.tokens(_union(parts))

    def of_chapter(self, chapter: Chapter) -> str:
        """Return the tokens of a section's dataset, and of all its budgets and methods."""
        parts = [about(row) for row in chapter.section.rows if row.shown]
        parts += [line.about for table in chapter.tables for line in table.shown]
        return self.tokens(_union(parts)._replace(dataset=[chapter.section.label]))


def _union(parts: Sequence[LineFilters]) -> LineFilters:
    return LineFilters(
        [method for part in parts for method in part.method],
        [budget for part in parts for budget in part.budget],
    )
