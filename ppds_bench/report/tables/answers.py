"""For each dataset and budget: the best method with a guarantee, and whether its lead is real."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from ppds_bench.core.facts import RECORD
from ppds_bench.report import labels
from ppds_bench.report.board import Score
from ppds_bench.report.rows import Row
from ppds_bench.report.sections import OWN_DATA_CONTEXT, Section
from ppds_bench.report.stats import Mean, told_apart
from ppds_bench.report.tables.grid import NAMING, About, Column, Line, Table, figure_text

_Ranked = Sequence[tuple[Row, Mean]]


def answers(sections: Sequence[Section]) -> Table:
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
        ],
        "none",
        dict(OWN_DATA_CONTEXT) if any(section.dataset.private for section in sections) else {},
    )


def _lines(section: Section) -> Iterator[Line]:
    score, leagues = section.headline, defaultdict(list)
    for row in section.standing:
        if row.league and not row.variant.baseline and (mean := score.of(row)).n:
            leagues[row.league].append((row, mean))
    for (budget, unit, aided), rivals in sorted(
        leagues.items(), key=lambda p: (p[0][0].order, p[0][2])
    ):
        sign = -1 if score.higher else 1
        ranked = sorted(rivals, key=lambda pair: (sign * (pair[1].value or 0), -pair[1].n))
        (row, mean), second, lead, ahead = ranked[0], None, None, "No other method was run"
        for rival, behind in ranked[1:2]:
            second, lead = rival.variant.method, abs((mean.value or 0) - (behind.value or 0))
            size = figure_text(lead, score.style) + " points" * (score.space is None)
            ahead = f"{size} over {rival.variant.printed}"
        where = section.label + f" ({section.profile})" * (section.profile != "fast")
        yield Line(
            [
                f"{where}, {budget.label}"
                + f", for each {unit}" * (unit != RECORD)
                + ", with public data" * aided,
                *(
                    section.name,
                    section.profile,
                    *budget,
                    unit,
                    row.public_data,
                    score.key,
                    row.variant.method,
                ),
                *(mean, second, lead, _best(row, mean, score), ahead, _verdict(ranked)),
            ],
            about=About([r.variant.printed for r, _ in ranked], [budget.label], [section.label]),
            group=section.slug,
        )


def _best(row: Row, mean: Mean, score: Score) -> str:
    figure = " ± ".join(
        figure_text(x, score.style) for x in (mean.value, mean.half) if x is not None
    )
    what = f"% {score.label} accuracy" if score.space is None else f" {score.label}"
    caveats = ", ".join(labels.caveats(row))
    return f"{row.variant.printed}: {figure}{what}" + f" ({caveats})" * bool(caveats)


def _verdict(ranked: _Ranked) -> str:
    (_, best), others = ranked[0], ranked[1:]
    if not others:
        return "Unknown: there is nothing to compare it with."
    if single := [row.variant.printed for row, mean in ranked[:2] if mean.n < 2]:
        return f"Unknown: {' and '.join(single)} {'have' if single[1:] else 'has'} only one fit."
    tied = [
        row.variant.printed
        for row, mean in others
        if mean.n > 1 and not told_apart(abs((best.value or 0) - (mean.value or 0)), best, mean)
    ]
    if tied:
        return f"No: it ties with {labels.series(tied, 'and')}."
    return f"Yes, over {best.n} and {others[0][1].n} fits."
