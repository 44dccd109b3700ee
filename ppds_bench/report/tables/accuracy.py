"""The SoK's tables, the summary, the run times and the other metrics."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from ppds_bench.core.published import published
from ppds_bench.core.sok import CNN, SCENARIOS
from ppds_bench.report import display_names
from ppds_bench.report.display_names import CLASSIFIERS, SOK_METHODS
from ppds_bench.report.leaderboard import is_rate
from ppds_bench.report.rows import Row
from ppds_bench.report.runs import Extractor, MetricValue
from ppds_bench.report.sections import Section, slug, unique
from ppds_bench.report.stats import Mean, mark_best_of_rivals
from ppds_bench.report.tables import notes
from ppds_bench.report.tables.table import (
    NAMING,
    Column,
    Content,
    Line,
    LineFilters,
    N,
    Table,
    about,
    lead_columns,
    line_of,
)

_MOST_NOTED = 60
"""In LaTeX, a table of more metrics than this leaves out their notes, which double its length."""
_REAL = "Real against real: the same metric, with other real data as the samples."


def scenario_name(section: Section, scenario: str | None) -> tuple[str, str]:
    """Return a scenario's name for use in a file's name, and for use in a title."""
    if scenario is None:
        return "other-budgets", "other budgets"
    return slug(scenario), section.scenarios[scenario][0].variant.budget.label


def fidelity(section: Section) -> dict[tuple[str, Extractor], MetricValue]:
    """Return the metrics that the main tables show, each with one of its values.

    Each is in the one feature space that most rows used.
    """
    counts = Counter(key for row in section.rows for key in row.readings)
    chosen = {}
    for name in section.dataset.layout.summary_metrics or sorted({name for name, _ in counts}):
        if keys := sorted(key for key in counts if key[0] == name):
            key = max(keys, key=counts.__getitem__)
            chosen[key] = next(row.readings[key][0] for row in section.rows if key in row.readings)
    return chosen


def _rank(rows: Sequence[Row], means: Sequence[Sequence[Mean]], columns: Sequence[Column]) -> None:
    """Mark the best mean of each column, among the rows that are comparable."""
    tested = {row.comparison_group for row in rows if row.fits > 1}
    ranked = [
        (r.comparison_group, row_means)
        for r, row_means in zip(rows, means, strict=True)
        if r.comparison_group in tested
    ]
    for index, column in enumerate(columns):
        rivals = ((group, row_means[index]) for group, row_means in ranked)
        mark_best_of_rivals(rivals, higher=not column.lower)


def _lines(rows: Sequence[Row], values: Sequence[Sequence[Content]]) -> list[Line]:
    return [
        line_of(row, [row.fits, *cells], row.fits) for row, cells in zip(rows, values, strict=True)
    ]


def _metric_columns(
    section: Section, metrics: dict[tuple[str, Extractor], MetricValue]
) -> Iterator[Column]:
    for (name, space), reading in metrics.items():
        key = f"frechet_{slug(space.name)}" if name == "frechet" else name
        style = section.dataset.layout.styles.get(name, ".3f")
        yield Column(key, reading.label, "mean", style, lower=reading.better == "lower")


def scenario_tables(section: Section) -> Iterator[Table]:
    """Yield a table of every classifier's accuracy for each scenario."""
    metrics = fidelity(section)
    columns = [Column(name, display_names.scorer_heading(name), "mean") for name in section.scorers]
    columns += _metric_columns(section, metrics)
    for scenario, rows in section.scenarios.items():
        means = [
            [*(row.accuracy[name] for name in section.scorers), *map(row.metric, metrics)]
            for row in rows
        ]
        _rank(rows, means, columns)
        lines = _lines(rows, means)
        said = _units(section, rows, metrics) + notes.of_rows(rows, lines)
        names = {name for name, _ in metrics}
        if any(key[0] in names and key not in metrics for row in rows for key in row.readings):
            said.append("Values from other feature extractors are in the metrics tables.")
        name, title = scenario_name(section, scenario)
        yield Table(
            f"{section.slug}-{name}",
            f"Scores, {title}",
            [*lead_columns(budget=not scenario), N, *columns],
            lines,
            said,
        )


def _units(
    section: Section, rows: Sequence[Row], metrics: Iterable[tuple[str, Extractor]]
) -> list[str]:
    """Return notes on what the classifiers' and the metrics' columns hold."""
    said = []
    if any(run.accuracy for row in rows for run in row.runs):
        said.append("Under a classifier is its accuracy in percent on the real test set.")
    layout = section.dataset.layout
    if not layout.follows_sok and any(key in row.readings for row in rows for key in metrics):
        said.append(layout.summary_note)
    return said


def summary(section: Section) -> Table:
    """Return the table of each row's main scores, over all budgets."""
    if not section.dataset.layout.follows_sok:
        return _summary_of_metrics(section)
    rows = [row for row in section.rows if row.absence != "not run"]
    further = section.scorers[len(CLASSIFIERS) :]
    heads = {name: display_names.scorer_heading(name) for name in ("mlp", CNN, *further)}
    heads["others"] = "Other eleven"
    used = {
        name
        for name in heads
        if any(row.accuracy[name].n or row.accuracy[name].failed for row in rows)
    }
    means = [[row.accuracy[name] for name in heads] for row in rows]
    scores = [Column(name, head if name in used else "", "mean") for name, head in heads.items()]
    _rank(rows, means, scores)
    lines = _lines(rows, means)
    said = [notes.ACCURACY] if used else []
    said += notes.of_rows(rows, lines)
    if "others" in used:
        said.append("The other eleven are averaged in repeats that have them all.")
    run = {
        *section.scenarios,
        *("non_private" for row in rows if math.isinf(row.variant.budget.eps)),
    }
    if missing := [name for name in SCENARIOS if name not in run]:
        said.append(f"Of the SoK's scenarios, all at δ = 1e-05, not run: {', '.join(missing)}.")
    tried = {row.variant.series for row in rows}
    if missing := [method for method in SOK_METHODS if (method, False) not in tried]:
        names = (display_names.display_name("method", method) for method in missing)
        said.append(f"Of the SoK's methods, not run: {', '.join(names)}.")
    columns = [*lead_columns(budget=True), N, *scores]
    return Table(f"{section.slug}-summary", "Summary", columns, lines, said)


def _summary_of_metrics(section: Section) -> Table:
    metrics = fidelity(section)
    means = [[row.metric(key) for key in metrics] for row in section.rows]
    scores = list(_metric_columns(section, metrics))
    _rank(section.rows, means, scores)
    columns = [*lead_columns(budget=True), N, *scores]
    lines = _lines(section.rows, means)
    said = [section.dataset.layout.summary_note, *notes.of_rows(section.rows, lines)]
    return Table(f"{section.slug}-summary", "Summary", columns, lines, said)


def published_for(section: Section, row: Row) -> dict[str, float]:
    """Return the SoK's published figures for a row.

    There are none for the user's data or for outside samples, whose names the user chose.
    """
    if section.dataset.digest or row.variant.outside:
        return {}
    return published(row.variant.method, section.dataset.name, row.variant.budget.scenario)


def run_time(section: Section) -> Table:
    """Return the table of the seconds that each stage took."""
    stages = ("fit", "sample", "score", "metrics")
    rows = [row for row in section.rows if not row.absence]
    theirs = [published_for(section, row).get("train_seconds") for row in rows]
    values: list[list[Content]] = [
        [", ".join(sorted({run.device for run in row.repeats})), *map(row.seconds, stages), sok]
        for row, sok in zip(rows, theirs, strict=True)
    ]
    lines = _lines(rows, values)
    said = [
        "Wall-clock seconds; cpu × 2 is a fit on two threads. Scoring is summed over its jobs.",
        *notes.of_rows(rows, lines),
    ]
    if any(theirs):
        said.append("The SoK's training times are as published, for its own code and hardware.")
    columns = [
        *lead_columns(budget=True, ranked=False),
        N,
        Column("device", "Device"),
        *(
            Column(f"{stage}_seconds", stage.title(), "mean", ",.1f", lower=True)
            for stage in stages
        ),
        Column(
            "sok_published_seconds",
            "SoK, published" if any(theirs) else "",
            "number",
            ",.0f",
            lower=True,
        ),
    ]
    return Table(f"{section.slug}-time", "Run time", columns, lines, said)


def metric_tables(section: Section) -> Iterator[Table]:
    """A table for each scenario and feature extractor."""
    spaces = sorted({space for row in section.rows for _, space in row.readings})
    taken = Counter[str]()
    names = {space: unique(space.name or "plain", taken) for space in spaces}
    for scenario, rows in section.scenarios.items():
        lines: dict[Extractor, dict[str, list[Line]]] = defaultdict(lambda: defaultdict(list))
        for row in rows:
            filters = about(row)
            for metric, space in row.readings:
                lines[space][metric].append(_metric_line(row, metric, space, filters))
        name, title = scenario_name(section, scenario)
        for space in sorted(lines):
            listed = [line for metric in lines[space].values() for line in metric]
            features = f", {names[space]} features" if space.name else ""
            yield Table(
                f"{section.slug}-{name}-metrics-{slug(names[space])}",
                f"Metrics, {title}{features}",
                [
                    Column("metric", ""),
                    *lead_columns(budget=not scenario, ranked=False),
                    Column("", "Metric", place=NAMING),
                    N,
                    Column("value", "Value", "mean", ".4g"),
                    Column("real_against_real", "Real against real", "number", ".4g"),
                    Column("better", "Better"),
                    Column("note", "Note", in_latex=len(listed) <= _MOST_NOTED),
                ],
                listed,
                [*notes.of_rows(rows, listed), _REAL],
                "within groups",
            )


def _metric_line(row: Row, metric: str, space: Extractor, filters: LineFilters) -> Line:
    """Return the line for one metric of one row, beside its value on real data."""
    readings = row.readings[metric, space]
    first = readings[0]
    if len(readings) == 1 and first.value is not None:  # Most of a large store's lines.
        mean, real = Mean(first.value, 1), first.real
    else:
        reals = [reading.real for reading in readings if reading.real is not None]
        mean = row.metric((metric, space))
        real = math.fsum(reals) / len(reals) if reals else None
    rate = is_rate(metric)
    cells = metric, *row.lead, first.label, mean.n, mean, real, first.better, _note(readings, rate)
    lower = first.better == "lower"
    return Line(cells, mean.n, row.shown, filters, metric, percent=rate, lower=lower)


def _note(readings: Sequence[MetricValue], rate: bool) -> str:
    first = readings[0]
    if len(readings) == 1 and not (first.reason or first.interval or first.cap is not None):
        return ""
    notes = sorted({r.reason for r in readings if r.reason})
    style = ".2%" if rate else ".3g"
    if first.interval and len(readings) == 1:
        low, high = first.interval
        notes.append(f"95% within this run: {low:{style}} to {high:{style}}")
    if first.cap is not None:
        notes.append(f"ε allows {first.cap:{style}}")
    return "; ".join(notes)
