"""The notes under a table. Each is written only if the lines in view call for it."""

import math
from collections.abc import Iterable, Sequence

from ppds_bench.core.facts import RECORD
from ppds_bench.report import labels
from ppds_bench.report.rows import Row
from ppds_bench.report.runs import BudgetAndFraction, spelled
from ppds_bench.report.stats import Mean
from ppds_bench.report.tables.table import Line

ACCURACY = "Accuracy in percent on the real test set."
BOLD_RULE = (
    "the best figure among methods with an accounted ε, if Welch's t-test tells it at 5% from "
    "each rival of several fits. Nothing is bold if the best or the second best is of one fit."
)


def of_means(lines: Iterable[Line], fits: int | str = "n") -> list[str]:
    """Explain the intervals, dashes and bold figures of these lines."""
    means = [cell for line in lines if line.shown for cell in line.cells if isinstance(cell, Mean)]
    counts = {mean.n for mean in means if mean.value is not None}
    notes = []
    if counts == {1}:
        notes.append("One fit each, so there is no interval.")
    elif counts:
        notes.append(f"Mean ± half the 95% t-interval over {fits} fits.")
        if 1 in counts:
            notes.append("A figure without an interval is of one fit.")
    if any(mean.value is None and not mean.failed for mean in means):
        notes.append("A dash is a value that was not measured.")
    if any(mean.best for mean in means):
        notes.append(f"Bold: for each budget, {BOLD_RULE}")
    return notes


def of_budgets(budgets: Iterable[BudgetAndFraction]) -> list[str]:
    """State the δ that the budgets' labels leave out."""
    private = {budget for budget in budgets if math.isfinite(budget.eps)}
    unnamed = {budget.delta for budget in private if "δ" not in budget.label}
    if not unnamed:
        return []
    rest = "" if len({budget.delta for budget in private}) == 1 else " where no other is named"
    return [f"δ = {spelled(min(unnamed))}{rest}."]


def of_rows(rows: Iterable[Row], lines: Sequence[Line]) -> list[str]:
    """Explain the privacy of these rows, and the figures of their lines."""
    shown = [row for row in rows if row.shown and row.runs]
    notes = of_budgets(row.variant.budget for row in shown)
    notes += [f"ε is for each person ({unit})." for unit in _people(shown)]
    if any(row.variant.authors_noise and math.isfinite(row.epsilon) for row in shown):
        notes.append("With the authors' noise, the real ε is not the budget's: see each setting.")
    return notes + of_means(lines) + of_rivals(shown, lines)


def _people(rows: Sequence[Row]) -> list[str]:
    """Return the column that names a person, if all the accounted rows share one."""
    units = {row.comparison_group[1] for row in rows if row.comparison_group}
    return [] if len(units) > 1 else sorted(units - {RECORD})


def of_rivals(rows: Iterable[Row], lines: Iterable[Line]) -> list[str]:
    """Say which rows of one budget are ranked apart, if anything is bold."""
    if not any(isinstance(cell, Mean) and cell.best for line in lines for cell in line.cells):
        return []
    groups = {(row.variant.dataset, *row.comparison_group) for row in rows if row.comparison_group}
    apart = []
    if len({(data, budget, unit) for data, budget, unit, _ in groups}) < len(groups):
        apart.append("use public data")
    if len({(data, budget, public) for data, budget, _, public in groups}) < len(groups):
        apart.append("protect another unit")
    return [f"Rows that {labels.join_words(apart, 'or')} are ranked apart."] if apart else []


def of_reproduction(rows: Iterable[Row]) -> str:
    """Say how many of these rows repeat the published experiment, and why the others do not."""
    reasons = [_differences(row) for row in dict.fromkeys(rows) if row.runs]
    differing = sum(map(bool, reasons))
    if not differing:
        return "Our rows have the profile paper, the authors' noise and no marked departure."
    if len(reasons) == 1:
        which = "Our row is no reproduction"
    elif differing == len(reasons):
        which = "None of our rows is a reproduction"
    else:
        verb = "is" if differing == 1 else "are"
        which = f"{differing} of our {len(reasons)} rows {verb} no reproduction"
    ways = labels.join_words(list(dict.fromkeys(way for ways in reasons for way in ways)), "and")
    return f"{which}, so a gap does not refute a published figure. What differs: {ways}."


def _differences(row: Row) -> list[str]:
    """Return the ways in which a row differs from its authors' experiment."""
    variant = row.variant
    profile = variant.settings["profile"]
    ways = {
        f"the sizes of profile {profile}": profile != "paper",
        "the departures in their settings": bool(variant.departures),
        "the noise's calibration": variant.guarantee == "dp" and not variant.authors_noise,
        "augmented samples": variant.settings.get("augment", "none") != "none",
    }
    return [way for way, holds in ways.items() if holds]
