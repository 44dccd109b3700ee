"""The SoK's tables, the summary, the run times and the other metrics."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from ppds_bench.core.protocol import CNN, SCENARIOS
from ppds_bench.core.published import published
from ppds_bench.report import lists
from ppds_bench.report.board import is_rate
from ppds_bench.report.lists import SOK_METHODS
from ppds_bench.report.rows import Row
from ppds_bench.report.runs import Extractor, MetricValue
from ppds_bench.report.sections import Section, slug, unique
from ppds_bench.report.stats import Mean, mark_best_of_rivals
from ppds_bench.report.tables.grid import (
    NAMING,
    Column,
    Content,
    Line,
    N,
    Table,
    about,
    lead_columns,
    line_of,
)

MEANS = "Mean ± half the 95% t-interval over n fits; a dash is a value that was not measured."
ACCURACY = "Accuracy in percent on the real test set."
BOLD = "Bold: the best dp row of a budget, and those not told from it. One fit is never bold."
_OF_TABLE = (
    "AUROC and R² are of a model that trains on the synthetic rows, and predicts the target of "
    "real test rows. A k-way TVD is the mean share of rows that would have to move for the counts "
    "of k columns to be those of the training rows."
)
_REAL = "Real against real: the same metric, with other real data as the samples."


def scenario_name(section: Section, scenario: str | None) -> tuple[str, str]:
    """For a file, and for a title."""
    if scenario is None:
        return "other-budgets", "other budgets"
    return slug(scenario), section.scenarios[scenario][0].variant.budget.label


def fidelity(section: Section) -> dict[tuple[str, Extractor], MetricValue]:
    """IS and the Fréchet distances, each in the one feature space that most rows used.
    For a table, its utility and its marginals' errors."""
    counts = Counter(key for row in section.rows for key in row.readings)
    chosen = {}
    for name in lists.TABLE_METRICS if section.dataset.table else ("is", "frechet", "fid"):
        if keys := sorted(key for key in counts if key[0] == name):
            key = max(keys, key=counts.__getitem__)
            chosen[key] = next(row.readings[key][0] for row in section.rows if key in row.readings)
    return chosen


def _rank(rows: Sequence[Row], means: Sequence[Sequence[Mean]], columns: Sequence[Column]) -> None:
    tested = {row.league for row in rows if row.fits > 1}
    ranked = [(r.league, own) for r, own in zip(rows, means, strict=True) if r.league in tested]
    for index, column in enumerate(columns):
        rivals = ((league, own[index]) for league, own in ranked)
        mark_best_of_rivals(rivals, higher=not column.lower)


def _lines(rows: Sequence[Row], values: Sequence[Sequence[Content]]) -> list[Line]:
    return [line_of(row, [row.fits, *own], row.fits) for row, own in zip(rows, values, strict=True)]


def _metric_columns(metrics: dict[tuple[str, Extractor], MetricValue]) -> Iterator[Column]:
    for (name, space), reading in metrics.items():
        key = f"frechet_{slug(space.name)}" if name == "frechet" else name
        style = ".3f" if name in lists.TABLE_METRICS else ".2f" if name == "is" else ".1f"
        yield Column(key, reading.label, "mean", style, lower=reading.better == "lower")


def scenario_tables(section: Section) -> Iterator[Table]:
    metrics = fidelity(section)
    columns = [Column(name, lists.head(name), "mean") for name in section.scorers]
    columns += _metric_columns(metrics)
    for scenario, rows in section.scenarios.items():
        means = [
            [*(row.accuracy[name] for name in section.scorers), *map(row.metric, metrics)]
            for row in rows
        ]
        _rank(rows, means, columns)
        notes = [ACCURACY, MEANS, BOLD]
        names = {name for name, _ in metrics}
        if any(key[0] in names and key not in metrics for row in rows for key in row.readings):
            notes.append("Values from other feature extractors are in the metrics tables.")
        name, title = scenario_name(section, scenario)
        yield Table(
            f"{section.slug}-{name}",
            f"Scores, {title}",
            [*lead_columns(budget=not scenario), N, *columns],
            _lines(rows, means),
            notes,
        )


def summary(section: Section) -> Table:
    heads = {name: lists.head(name) for name in ("mlp", CNN)} | {"others": "Other eleven"}
    if section.dataset.table:
        return _summary_of_table(section)
    means = [[row.accuracy[name] for name in heads] for row in section.rows]
    scores = [Column(*head, "mean") for head in heads.items()]
    _rank(section.rows, means, scores)
    notes = [ACCURACY, MEANS, BOLD, "The other eleven are averaged in repeats that have them all."]
    if missing := [name for name in SCENARIOS if name not in section.scenarios]:
        notes.append(f"Scenarios not run: {', '.join(missing)}.")
    if missing := [method for method in SOK_METHODS if (method, False) not in section.grid]:
        names = (lists.printed("method", method) for method in missing)
        notes.append(f"Methods not run: {', '.join(names)}.")
    columns = [*lead_columns(budget=True), N, *scores]
    lines = _lines(section.rows, means)
    return Table(f"{section.slug}-summary", "Summary", columns, lines, notes)


def _summary_of_table(section: Section) -> Table:
    metrics = fidelity(section)
    means = [[*map(row.metric, metrics)] for row in section.rows]
    _rank(section.rows, means, scores := list(_metric_columns(metrics)))
    columns, lines = [*lead_columns(budget=True), N, *scores], _lines(section.rows, means)
    return Table(f"{section.slug}-summary", "Summary", columns, lines, [_OF_TABLE, MEANS, BOLD])


def published_for(section: Section, row: Row) -> dict[str, float]:
    """Nothing for own data and outside samples, whose names are only the user's word."""
    if section.dataset.digest or row.variant.outside:
        return {}
    return published(row.variant.method, section.dataset.name, row.variant.budget.scenario)


def run_time(section: Section) -> Table:
    stages = ("fit", "sample", "score", "metrics")
    rows = [row for row in section.rows if not row.absence]
    theirs = [published_for(section, row).get("train_seconds") for row in rows]
    values: list[list[Content]] = [
        [", ".join(sorted({run.device for run in row.repeats})), *map(row.seconds, stages), sok]
        for row, sok in zip(rows, theirs, strict=True)
    ]
    notes = [
        "Wall-clock seconds; cpu × 2 is a fit on two threads. Scoring is summed over its jobs.",
        MEANS,
    ]
    if any(theirs):
        notes.append("The SoK's training times are as published, for its own code and hardware.")
    columns = [
        *lead_columns(budget=True),
        N,
        Column("device", "Device"),
        *(
            Column(f"{stage}_seconds", stage.title(), "mean", ",.1f", lower=True)
            for stage in stages
        ),
        Column(
            "sok_published_seconds", "SoK, published" * any(theirs), "number", ",.0f", lower=True
        ),
    ]
    lines = _lines(rows, values)
    return Table(f"{section.slug}-time", "Run time", columns, lines, notes)


def metric_tables(section: Section) -> Iterator[Table]:
    """A table for each scenario and feature extractor."""
    spaces = sorted({space for row in section.rows for _, space in row.readings})
    taken = Counter[str]()
    names = {space: unique(space.name or "plain", taken) for space in spaces}
    for scenario, rows in section.scenarios.items():
        lines: dict[Extractor, dict[str, list[Line]]] = defaultdict(lambda: defaultdict(list))
        for row in rows:
            start, whose = row.lead, about(row)
            for key, readings in row.readings.items():
                first, rate = readings[0], is_rate(key[0])
                if len(readings) == 1 and first.value is not None:  # Most of a large store's lines.
                    mean, real = Mean(first.value, 1), first.real
                else:
                    reals = [r.real for r in readings if r.real is not None]
                    mean, real = row.metric(key), math.fsum(reals) / len(reals) if reals else None
                note = _note(readings, rate)
                cells = key[0], *start, first.label, mean.n, mean, real, first.better, note
                lower = first.better == "lower"
                lines[key[1]][key[0]].append(
                    Line(cells, mean.n, row.shown, whose, key[0], percent=rate, lower=lower)
                )
        name, title = scenario_name(section, scenario)
        for space in sorted(lines):
            yield Table(
                f"{section.slug}-{name}-metrics-{slug(names[space])}",
                f"Metrics, {title}" + f", {names[space]} features" * bool(space.name),
                [
                    Column("metric", ""),
                    *lead_columns(budget=not scenario),
                    Column("", "Metric", place=NAMING),
                    N,
                    Column("value", "Value", "mean", ".4g"),
                    Column("real_against_real", "Real against real", "number", ".4g"),
                    Column("better", "Better"),
                    Column("note", "Note"),
                ],
                [line for metric in lines[space].values() for line in metric],
                [MEANS, _REAL],
                "within groups",
            )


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
