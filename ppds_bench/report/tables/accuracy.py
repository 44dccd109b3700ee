"""The SoK's tables, the summary, the run times and the other metrics."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

from ppds_bench.core.protocol import CNN, SCENARIOS
from ppds_bench.core.published import published
from ppds_bench.report import lists
from ppds_bench.report.lists import SOK_METHODS
from ppds_bench.report.rows import Row
from ppds_bench.report.runs import Extractor, MetricValue
from ppds_bench.report.sections import Section, slug, unique
from ppds_bench.report.stats import Mean, mark_best
from ppds_bench.report.tables.grid import Column, Content, Line, N, Table, lead, lead_columns

MEANS = "Mean ± half the 95% t-interval over n fits; a dash is a value that was not measured."
ACCURACY = "Accuracy in percent on the real test set."
BOLD = "Bold: the best dp row of a budget, and those not told from it. One fit is never bold."
_REAL = "Real against real: the same metric, with other real data as the samples."


def scenario_name(section: Section, scenario: str | None) -> tuple[str, str]:
    """For a file, and for a title."""
    if scenario is None:
        return "other-budgets", "other budgets"
    return slug(scenario), section.scenarios[scenario][0].variant.budget.label


def fidelity(section: Section) -> dict[tuple[str, Extractor], MetricValue]:
    """IS and the Fréchet distances, each in the one feature space that most rows used."""
    counts = Counter(key for row in section.rows for key in row.readings)
    chosen = {}
    for name in ("is", "frechet", "fid"):
        if keys := sorted(key for key in counts if key[0] == name):
            key = max(keys, key=counts.__getitem__)
            chosen[key] = next(row.readings[key][0] for row in section.rows if key in row.readings)
    return chosen


def _rank(rows: Sequence[Row], means: Sequence[Sequence[Mean]], higher: Sequence[bool]) -> None:
    ranked = [
        (row, cells)
        for row, cells in zip(rows, means, strict=True)
        if row.variant.guarantee == "dp" and not row.variant.authors_noise
    ]
    for _, group in groupby(ranked, lambda pair: pair[0].variant.budget):
        columns = zip(*(cells for _, cells in group), strict=True)
        for column, direction in zip(columns, higher, strict=True):
            mark_best(column, higher=direction)


def _lines(rows: Sequence[Row], values: Sequence[Sequence[Content]]) -> list[Line]:
    return [
        Line([*lead(row), row.fits, *cells], row.fits, row.shown)
        for row, cells in zip(rows, values, strict=True)
    ]


def scenario_tables(section: Section) -> Iterator[Table]:
    metrics = fidelity(section)
    columns = [Column(name, lists.head(name), "mean") for name in section.scorers]
    for (name, space), reading in metrics.items():
        key = f"frechet_{slug(space.name)}" if name == "frechet" else name
        columns.append(Column(key, reading.label, "mean", ".2f" if name == "is" else ".1f"))
    higher = [True] * len(section.scorers) + [
        reading.better == "higher" for reading in metrics.values()
    ]
    for scenario, rows in section.scenarios.items():
        means = [
            [*(row.accuracy[name] for name in section.scorers), *map(row.metric, metrics)]
            for row in rows
        ]
        _rank(rows, means, higher)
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
            grouped=not scenario,
        )


def summary(section: Section) -> Table:
    heads = {name: lists.head(name) for name in ("mlp", CNN)} | {"others": "Other eleven"}
    means = [[row.accuracy[name] for name in heads] for row in section.rows]
    _rank(section.rows, means, [True] * len(heads))
    notes = [ACCURACY, MEANS, BOLD, "The other eleven are averaged in repeats that have them all."]
    if missing := [name for name in SCENARIOS if name not in section.scenarios]:
        notes.append(f"Scenarios not run: {', '.join(missing)}.")
    if missing := [method for method in SOK_METHODS if (method, False) not in section.grid]:
        notes.append(f"Methods not run: {', '.join(missing)}.")
    columns = [*lead_columns(budget=True), N, *(Column(*head, "mean") for head in heads.items())]
    lines = _lines(section.rows, means)
    return Table(f"{section.slug}-summary", "Summary", columns, lines, notes, grouped=True)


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
        *(Column(f"{stage}_seconds", stage.title(), "mean", ",.1f") for stage in stages),
        Column("sok_published_seconds", "SoK, published" * any(theirs), "number", ",.0f"),
    ]
    lines = _lines(rows, values)
    return Table(f"{section.slug}-time", "Run time", columns, lines, notes, grouped=True)


def metric_tables(section: Section) -> Iterator[Table]:
    """A table for each scenario and feature extractor."""
    spaces = sorted({space for row in section.rows for _, space in row.readings})
    taken = Counter[str]()
    names = {space: unique(space.name or "plain", taken) for space in spaces}
    for scenario, rows in section.scenarios.items():
        lines: dict[Extractor, dict[str, list[Line]]] = defaultdict(lambda: defaultdict(list))
        for row in rows:
            start = lead(row)
            for key, readings in row.readings.items():
                mean, first = row.metric(key), readings[0]
                reals = [r.real for r in readings if r.real is not None]
                real = math.fsum(reals) / len(reals) if reals else None
                cells = [first.label, key[0], *start, mean.n, mean, real, first.better]
                lines[key[1]][key[0]].append(Line([*cells, _note(readings)], mean.n, row.shown))
        name, title = scenario_name(section, scenario)
        for space in sorted(lines):
            yield Table(
                f"{section.slug}-{name}-metrics-{slug(names[space])}",
                f"Metrics, {title}" + f", {names[space]} features" * bool(space.name),
                [
                    Column("", "Metric"),
                    Column("metric", ""),
                    *lead_columns(budget=not scenario),
                    N,
                    Column("value", "Value", "mean", ".4g"),
                    Column("real_against_real", "Real against real", "number", ".4g"),
                    Column("better", "Better"),
                    Column("note", "Note"),
                ],
                [line for metric in lines[space].values() for line in metric],
                [MEANS, _REAL],
                grouped=True,
            )


def _note(readings: Sequence[MetricValue]) -> str:
    notes, first = sorted({r.reason for r in readings if r.reason}), readings[0]
    if first.interval and len(readings) == 1:
        notes.append("95% within this run: {:.3g} to {:.3g}".format(*first.interval))
    if first.cap is not None:
        notes.append(f"ε allows {first.cap:.3g}")
    return "; ".join(notes)
