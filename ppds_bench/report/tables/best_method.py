"""For each dataset and budget: the best method with a guarantee, and whether its lead is real."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from ppds_bench.core.facts import RECORD
from ppds_bench.report import labels
from ppds_bench.report.leaderboard import Score
from ppds_bench.report.rows import Row
from ppds_bench.report.runs import BudgetAndFraction
from ppds_bench.report.sections import PRIVATE_DATA_CONTEXT, Section
from ppds_bench.report.stats import Mean, ties_with
from ppds_bench.report.tables import notes
from ppds_bench.report.tables.table import NAMING, Column, Line, LineFilters, Table, figure_text

_Ranked = Sequence[tuple[Row, Mean]]


def best_method_table(sections: Sequence[Section]) -> Table:
    """Return the table of the best method for each dataset and budget."""
    ranked = (row for section in sections for row in section.rows if row.comparison_group)
    return Table(
        "answers",
        "Which method is best?",
        [
            Column("", "Dataset and budget", place=NAMING),
            *(Column(key, "") for key in ("dataset", "profile", "scenario")),
            *(Column(key, "", "number") for key in ("eps", "delta", "fraction")),
            *(Column(key, "") for key in ("unit", "public_data", "score", "method")),
            Column("value", "", "mean"),
            Column("runner_up", ""),
            Column("lead", "", "number"),
            Column("", "Best with a guarantee"),
            Column("", "Its lead"),
            Column("beyond_scatter", "Is the lead beyond the scatter of fits?"),
        ],
        [line for section in sections for line in _lines(section)],
        [
            "Only methods whose ε ppds has accounted take part, each with one row that is chosen "
            "without looking at its score. A lead is beyond the scatter if Welch's t-test tells "
            "the two methods' independent fits apart at 5%.",
            *notes.of_budgets(row.variant.budget for row in ranked),
        ],
        "none",
        dict(PRIVATE_DATA_CONTEXT) if any(section.dataset.private for section in sections) else {},
    )


def _lines(section: Section) -> Iterator[Line]:
    score, groups = section.headline, defaultdict(list)
    for row in section.standing:
        if row.comparison_group and not row.variant.baseline and (mean := score.of(row)).n:
            groups[row.comparison_group].append((row, mean))
    sign = -1 if score.higher else 1
    for group in sorted(groups, key=lambda group: (group[0].order, group[2])):
        ranked = sorted(groups[group], key=lambda pair: (sign * (pair[1].value or 0), -pair[1].n))
        yield _line(section, group, ranked)


def _line(section: Section, group: tuple[BudgetAndFraction, str, bool], ranked: _Ranked) -> Line:
    """Return the line for one group of comparable rows, given with the best first."""
    budget, unit, has_public_data = group
    score = section.headline
    row, mean = ranked[0]
    runner_up = None
    lead = None
    ahead = "No other method was run"
    if len(ranked) > 1:
        rival, rival_mean = ranked[1]
        runner_up = rival.variant.method
        lead = abs((mean.value or 0) - (rival_mean.value or 0))
        points = " points" if score.space is None else ""
        ahead = f"{figure_text(lead, score.style)}{points} over {rival.variant.printed}"

    where = section.label
    if section.profile != "fast":
        where += f" ({section.profile})"
    where += f", {budget.label}"
    if unit != RECORD:
        where += f", for each {unit}"
    if has_public_data:
        where += ", with public data"
    return Line(
        [
            where,
            section.name,
            section.profile,
            *budget,
            unit,
            row.public_data,
            score.key,
            row.variant.method,
            mean,
            runner_up,
            lead,
            _best(row, mean, score),
            ahead,
            _verdict(ranked),
        ],
        about=LineFilters([r.variant.printed for r, _ in ranked], [budget.label], [section.label]),
        group=section.slug,
    )


def _best(row: Row, mean: Mean, score: Score) -> str:
    figure = " ± ".join(
        figure_text(x, score.style) for x in (mean.value, mean.half) if x is not None
    )
    what = f"% {score.label} accuracy" if score.space is None else f" {score.label}"
    caveats = ", ".join(labels.caveats(row))
    text = f"{row.variant.printed}: {figure}{what}"
    return f"{text} ({caveats})" if caveats else text


def _verdict(ranked: _Ranked) -> str:
    """Say whether Welch's test tells the best method from the others."""
    (_, best), others = ranked[0], ranked[1:]
    if not others:
        return "Unknown: there is nothing to compare it with."
    if single := [row.variant.printed for row, mean in ranked[:2] if mean.n < 2]:
        verb = "have" if len(single) > 1 else "has"
        return f"Unknown: {' and '.join(single)} {verb} only one fit."
    ties = ties_with(best, (mean for _, mean in others))
    tied = [row.variant.printed for row, mean in others if mean in ties]
    if tied:
        return f"No: it ties with {labels.join_words(tied, 'and')}."
    return f"Yes, over {best.n} and {others[0][1].n} fits."
