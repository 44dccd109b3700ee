"""The SoK's published figures against ours."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from statistics import fmean

from ppds_bench.core.sok import CNN
from ppds_bench.report import display_names
from ppds_bench.report.display_names import CLASSIFIERS, SOK_METHODS
from ppds_bench.report.rows import Row
from ppds_bench.report.runs import Extractor
from ppds_bench.report.sections import Section
from ppds_bench.report.stats import Mean, kendall_tau
from ppds_bench.report.tables import accuracy, notes
from ppds_bench.report.tables.table import (
    LAST,
    NAMING,
    Column,
    Content,
    Line,
    LineFilters,
    N,
    Table,
    about,
)

_HEADS = {name: display_names.scorer_heading(name) for name in CLASSIFIERS} | {
    "is": "IS",
    "fid": "FID",
}
_CHOICE = (
    "Each method has one row: without warps or rounding if possible, then of today's code, then "
    "tuned, then with the most fits."
)
_Compared = dict[str, tuple[float, float]]
"""Our accuracy and the published one, by classifier."""


def tables(section: Section) -> Iterator[Table]:
    """Yield the tables that compare with the SoK: rank agreement, then one for each scenario."""
    agreement, detailed, ours = [], [], []
    for scenario, rows in section.scenarios.items():
        budget = rows[0].variant.budget
        chosen = [section.grid.get((method, False), {}).get(budget) for method in SOK_METHODS]
        compared = [row for row in chosen if row and accuracy.published_for(section, row)]
        if any(row.runs for row in compared):
            name, title = accuracy.scenario_name(section, scenario)
            detailed.append(_cell_by_cell(section, compared, name, title))
            ours += compared
            cells = [scenario, title, *_agreement(section, compared)]
            agreement.append(Line(cells, about=LineFilters((), [title])))
    if agreement:
        yield Table(
            f"{section.slug}-agreement",
            "Agreement with the SoK's published figures",
            [
                Column("scenario", ""),
                Column("", "Budget", place=NAMING),
                Column("methods", "Methods", "number", "d"),
                Column("cells", "Cells", "number", "d"),
                Column("mean_difference", "Mean difference", "number", "+.1f"),
                Column(
                    "mean_absolute_difference", "Mean absolute difference", "number", lower=True
                ),
                Column("tau_cnn", "τ, CNN", "number", ".2f"),
                Column("tau_mlp", "τ, MLP", "number", ".2f"),
                Column("tau_mean", "τ, mean", "number", ".2f"),
            ],
            agreement,
            [
                notes.of_reproduction(ours),
                *notes.of_budgets(row.variant.budget for row in ours),
                "Differences are ours minus published, in points of accuracy.",
                "τ is Kendall's τ-b between our order of the methods and the SoK's: 1 is the same "
                "order and −1 its reverse. It needs two methods, and counts DPGEN as the SoK does.",
                "The mean is over the classifiers that every method has.",
                _CHOICE,
            ],
        )
    yield from detailed


def _method_lines(
    section: Section, row: Row, inception_score: tuple[str, Extractor] | None
) -> list[Line]:
    """Return a method's lines: our figures, the published ones and their difference."""
    published = accuracy.published_for(section, row)
    fids = [k for k in row.readings if k[0] in ("fid", "frechet") and k[1].name == "inception"]
    means = [row.accuracy[classifier] for classifier in CLASSIFIERS]
    for key in (inception_score, min(fids, default=None)):
        means.append(row.metric(key) if key else Mean())
    ours = [replace(mean, best=False) for mean in means]
    figures = [published[key] for key in _HEADS]
    method = row.variant.method
    guarantee = row.variant.guarantee
    n = row.fits
    line = partial(Line, about=about(row), group=method)
    lines = [
        line([row.name, method, "ours", row.setting, guarantee, n, *ours], n),
        line([row.name, method, "published", "", "", "", *figures]),
    ]
    if row.runs:
        pairs = zip(ours, figures, strict=True)
        gaps = [None if mean.value is None else mean.value - figure for mean, figure in pairs]
        lines.append(line([row.name, method, "difference", "", "", "", *gaps], signed=True))
    return lines


def _cell_by_cell(section: Section, rows: Sequence[Row], name: str, title: str) -> Table:
    inception_score = next((key for key in accuracy.fidelity(section) if key[0] == "is"), None)
    lines = [line for row in rows for line in _method_lines(section, row, inception_score)]
    return Table(
        f"{section.slug}-{name}-published",
        f"Published against ours, {title}",
        [
            Column("", "Method", place=NAMING),
            Column("method", ""),
            Column("figures", "Figures", place=NAMING),
            Column("setting", "Setting", place=LAST),
            Column("guarantee", "Guarantee"),
            N,
            *(Column(key, head, "mean", lower=key == "fid") for key, head in _HEADS.items()),
        ],
        lines,
        [
            notes.of_reproduction(rows),
            "Published by Hu, Wu et al. (2024). The difference is ours minus theirs.",
            notes.ACCURACY,
            *notes.of_rows(rows, lines),
            "FID needs Inception features. Each side's IS uses its own classifier.",
        ],
        "groups",
    )


def _agreement(section: Section, rows: Sequence[Row]) -> list[Content]:
    """Return one scenario's cells: the counts, the mean differences and the rank correlations."""
    methods: list[_Compared] = []
    for row in rows:
        theirs = accuracy.published_for(section, row)
        ours = {name: row.accuracy[name].value for name in CLASSIFIERS}
        if pairs := {name: (v, theirs[name]) for name, v in ours.items() if v is not None}:
            methods.append(pairs)
    gaps = [mine - other for pairs in methods for mine, other in pairs.values()]
    shared = [name for name in CLASSIFIERS if all(name in pairs for pairs in methods)]
    return [
        len(methods),
        len(gaps),
        fmean(gaps) if gaps else None,
        fmean(map(abs, gaps)) if gaps else None,
        *(_tau(methods, names) for names in ([CNN], ["mlp"], shared)),
    ]


def _tau(methods: Sequence[_Compared], names: Sequence[str]) -> float | None:
    """Return Kendall's τ between our ranking and the SoK's, by the mean of these classifiers."""
    scored = [pairs for pairs in methods if names and all(name in pairs for name in names)]
    sides = [list(zip(*(pairs[name] for name in names), strict=True)) for pairs in scored]
    return kendall_tau([(round(fmean(ours), 9), round(fmean(sok), 9)) for ours, sok in sides])
