"""Accuracy against ε and against time, as coordinates for the page's SVG."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ppds_bench.report import lists
from ppds_bench.report.lists import BUILT_IN
from ppds_bench.report.rows import Row
from ppds_bench.report.sections import Section

LEFT, RIGHT, TOP, BOTTOM = 46, 428, 12, 262
_MARGIN = 18


class Point(NamedTuple):
    x: float
    y: float
    reach: float
    """Half the length of its interval."""
    series: int
    hollow: bool
    tip: str


@dataclass
class Chart:
    title: str
    x_label: str
    y_label: str
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    points: list[Point]
    paths: list[list[Point]]


def legend(section: Section) -> dict[str, int]:
    """Method → the number of its colour and shape, which a built-in one has in every plot."""
    plotted = dict.fromkeys(row.variant.method for row in _plotted(section))
    return {name: i for i, name in enumerate(dict.fromkeys(BUILT_IN) | plotted) if name in plotted}


def charts(section: Section) -> list[Chart]:
    rows = _plotted(section)
    whole = [row for row in rows if row.variant.budget.fraction == 1]
    by_eps = [(row, row.epsilon) for row in whole or rows]
    by_time = [
        (row, fit + (row.seconds("sample").value or 0))
        for row in rows
        if (fit := row.seconds("fit").value)
    ]
    title = "Accuracy against ε" + ", with all the data" * (0 < len(whole) < len(rows))
    kinds = [
        (by_eps, title, "ε", True),
        (by_time, "Accuracy against time", "Seconds to fit and sample", False),
    ]
    return [_chart(section, *kind) for kind in kinds if kind[0]]


def _plotted(section: Section) -> list[Row]:
    return [row for row in section.rows if row.shown and row.accuracy[section.headline].n]


def _chart(
    section: Section, placed: Sequence[tuple[Row, float]], title: str, label: str, joined: bool
) -> Chart:
    finite = sorted({x for _, x in placed if math.isfinite(x)})
    infinite = any(math.isinf(x) for _, x in placed)
    ticks = finite if joined and len(finite) <= 4 else _decades(finite)
    low, high = (math.log(x) for x in (ticks[0], ticks[-1])) if ticks else (0.0, 0.0)
    start, end = LEFT + _MARGIN, RIGHT - _MARGIN - 70 * infinite

    def across(x: float) -> float:
        if math.isinf(x):
            return RIGHT - _MARGIN if finite else (LEFT + RIGHT) / 2
        share = (math.log(x) - low) / (high - low) if high > low else 0.5
        return round(start + share * (end - start), 1)

    means = [row.accuracy[section.headline] for row, _ in placed]
    values = [mean.value or 0.0 for mean in means]
    step = next(step for step in (2, 5, 10, 20) if max(values) - min(values) <= 5 * step)
    floor = max(step * (math.ceil(min(values) / step) - 1), 0)
    ceiling = min(step * (math.floor(max(values) / step) + 1), 100)
    scale, names = (BOTTOM - TOP) / (ceiling - floor), legend(section)

    points, paths = [], defaultdict[Any, list[Point]](list)
    for (row, x), mean, value in zip(placed, means, values, strict=True):
        variant = row.variant
        tip = f"{variant.method}, {variant.budget.label}, {variant.guarantee}, {row.setting}"
        point = Point(
            across(x),
            round(BOTTOM - scale * (value - floor), 1),
            round(scale * (mean.half or 0), 1),
            names[variant.method],
            variant.guarantee != "dp",
            f"{tip}: {value:.1f}%, n={mean.n}" + f", {x:,.1f} s" * (not joined),
        )
        points.append(point)
        if joined and math.isfinite(x):
            paths[_family(row)].append(point)
    return Chart(
        title,
        f"{label} (log scale)",
        f"{lists.head(section.headline)} accuracy, %",
        [(across(x), f"{x:,g}") for x in ticks] + [(across(math.inf), "∞")] * infinite,
        [(BOTTOM - scale * (y - floor), str(y)) for y in range(floor, ceiling + 1, step)],
        points,
        [sorted(path) for path in paths.values() if len(path) > 1],
    )


def _family(row: Row) -> tuple[Any, ...]:
    """A line joins rows that differ only in ε, and in what a sweep tuned for it."""
    variant = row.variant
    tuned = row.sweep["protocol"]["choose_on"] if row.sweep else None
    tuned = "test" if row.optimistic else tuned
    fixed = [
        pair
        for pair in sorted(variant.settings.items())
        if not ((tuned or variant.outside) and pair[0].startswith("method."))
    ]
    return variant.method, variant.guarantee, variant.budget[2:], tuned, *fixed


def _decades(values: Sequence[float]) -> list[float]:
    low, high = math.floor(math.log10(values[0])), math.ceil(math.log10(values[-1]))
    stride = (high - low) // 7 + 1
    return [10.0**power for power in range(low, high + stride, stride)]
