"""Plots of a score against ε, against time, and against the values of one setting."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from matplotlib.axes import Axes

from ppds_bench.report import labels
from ppds_bench.report.figures import canvas
from ppds_bench.report.figures.canvas import Canvas, legible, log_axis
from ppds_bench.report.figures.drawn import RenderedFigure, Subject
from ppds_bench.report.leaderboard import SECONDS, Board, Entry, Score, score_named
from ppds_bench.report.looks import style
from ppds_bench.report.rows import Row
from ppds_bench.report.runs import spelled
from ppds_bench.report.stats import Mean

_BARS = "Bars are 95% intervals over independent fits, so one fit has none."
_HOLLOW = "A hollow mark has no accounted ε."
_REAL: dict[str, Any] = {"color": "0.45", "linewidth": 0.8, "linestyle": (0, (6, 3))}


class _Point(NamedTuple):
    x: float
    mean: Mean
    budget: str


def _series(axes: Axes, points: Sequence[_Point], look: dict[str, Any], method: str = "") -> None:
    """Plot one method's means, with error bars where they have an interval."""
    points = sorted(points, key=lambda point: point.x)
    [line] = axes.plot([p.x for p in points], [p.mean.value or 0 for p in points], **look)
    line.set_gid(Subject(method, [point.budget for point in points]).gid)
    if bars := [(x, m.value or 0, m.half, budget) for x, m, budget in points if m.half]:
        across, middle, half, budgets = zip(*bars, strict=True)
        drawn = axes.errorbar(
            across, middle, half, fmt="none", ecolor=look["color"], elinewidth=0.8, capsize=1.5
        )
        for artist in drawn.get_children():
            artist.set_gid(Subject(method, budgets).gid)


def _look(entry: Entry) -> dict[str, Any]:
    hollow = all(row.variant.guarantee != "dp" for row in entry.rows.values())
    return style(entry.style, hollow=hollow) | {"gid": Subject(entry.name).gid}


def _entries_to_plot(board: Board, score: Score) -> tuple[list[Entry], str, list[str]]:
    """Return the methods to plot, a caption, and the names of those left out.

    The noise baseline is left out, since it would squeeze the rest together.
    """
    scored = [e for e in board.entries if any(score.of(row).n for _, row in board.rows_of(e))]
    entries, beyond = canvas.with_room([entry for entry in scored if not entry.baseline])
    left_out = [entry.name for entry in scored if entry.baseline == "noise"] + beyond
    mixed = [
        e.name for e in entries if len({tuple(labels.caveats(r)) for _, r in board.rows_of(e)}) > 1
    ]
    said = [_BARS, _HOLLOW]
    if mixed:
        said.append(
            f"The points of {', '.join(mixed)} differ in code or networks, as the tables say."
        )
    return entries, " ".join(said), left_out


def _label_axes(axes: Axes, score: Score, across: str) -> None:
    axes.set(xlabel=legible(across, 44, 1), ylabel=legible(score.title, 34, 1))
    axes.locator_params(axis="y", nbins=6)
    if score.space is None and score.key != SECONDS:  # A wide interval passes what can be.
        low, high = axes.get_ylim()
        axes.set_ylim(max(low, -2), min(high, 102))


@canvas.house_style()
def against_epsilon(name: str, board: Board, score: Score) -> RenderedFigure | None:
    """Plot a score against ε, for the budgets that differ in ε alone."""
    every_place = board.places
    board = _with_one_delta_and_fraction(board)
    entries, caption, left_out = _entries_to_plot(board, score)
    if not entries:
        return None
    real = [e for e in board.entries if e.baseline == "real" and board.rows_of(e)]
    legend = [(e.printed, _look(e)) for e in entries] + [(e.name, _REAL) for e in real]
    sheet = Canvas(board.datasets, legend, private=board.private)
    for axes, dataset in zip(sheet.panels, board.datasets, strict=True):
        curves = [(entry, _epsilon_points(board, entry, dataset, score)) for entry in entries]
        real_rows = [row for entry in real for _, row in board.rows_of(entry, dataset)[:1]]
        _epsilon_panel(axes, curves, [score.of(row).value for row in real_rows])
        finite = [
            p.budget for p in board.places if p.dataset == dataset and p.budget.eps < math.inf
        ]
        _label_axes(axes, score, f"ε, at δ = {finite[0].delta:.3g}" if finite else "ε")
    if others := dict.fromkeys(p.budget.label for p in every_place if p not in board.places):
        caption += f" Not plotted: {'; '.join(others)}."
    return canvas.saved(sheet.figure, name, f"{_plain(score)} against ε", caption, left_out)


def _with_one_delta_and_fraction(board: Board) -> Board:
    """Keep each dataset's budgets with the largest fraction of the data and its commonest δ.

    A non-private budget has no δ to differ in.
    """
    places = []
    for dataset in board.datasets:
        own = [place for place in board.places if place.dataset == dataset]
        largest = max(place.budget.fraction for place in own)
        own = [place for place in own if place.budget.fraction == largest]
        deltas = Counter(place.budget.delta for place in own if place.budget.eps < math.inf)
        delta = max(deltas, key=deltas.__getitem__, default=None)
        places += [p for p in own if p.budget.eps == math.inf or p.budget.delta == delta]
    return Board(board.entries, places)


def _epsilon_points(board: Board, entry: Entry, dataset: str, score: Score) -> list[_Point]:
    rows = board.rows_of(entry, dataset)
    points = [_Point(row.epsilon, score.of(row), place.budget.label) for place, row in rows]
    return [point for point in points if point.mean.n]


def _epsilon_panel(
    axes: Axes, curves: Sequence[tuple[Entry, list[_Point]]], real_scores: Sequence[float | None]
) -> None:
    """Draw one dataset's curves, with ε = ∞ apart on the right and real data as a level line."""
    epsilons = Counter(point.x for _, points in curves for point in points)
    finite = sorted(filter(math.isfinite, epsilons))
    span = finite[-1] / finite[0] if finite else 1
    largest = finite[-1] if finite else 1
    infinity_at = largest * max(span**0.3, 1.5)
    axes.set_xscale("log")
    for entry, points in curves:
        _series(axes, [p for p in points if p.x < math.inf], _look(entry), entry.name)
        if non_private := [p._replace(x=infinity_at) for p in points if p.x == math.inf]:
            _series(axes, non_private, style(entry.style, hollow=True), entry.name)
    for level in real_scores:
        if level is not None:
            axes.axhline(level, **_REAL)
    ticks = _spaced(sorted(finite, key=lambda eps: -epsilons[eps]), span)
    log_axis(axes.xaxis, ticks)
    if math.inf in epsilons:
        axes.set_xticks([*ticks, infinity_at], [*map("{:.3g}".format, ticks), "∞"])


def _plain(score: Score) -> str:
    return score.title.removesuffix(" (%)")


def _spaced(values: Sequence[float], span: float) -> list[float]:
    """Return those `values` whose labels do not touch an earlier one's on a logarithmic axis."""
    kept: list[float] = []
    for value in values:
        if all(max(value / other, other / value) >= span**0.14 for other in kept):
            kept.append(value)
    return sorted(kept)


@canvas.house_style()
def against_time(name: str, board: Board, score: Score) -> RenderedFigure | None:
    """Plot a score against the seconds to fit and sample, with a mark for each budget."""
    clock = score_named(SECONDS, board.rows)
    timed = [e for e in board.entries if any(clock.of(row).value for _, row in board.rows_of(e))]
    entries, caption, left_out = _entries_to_plot(Board(timed, board.places), score)
    if not entries:
        return None
    marks = {"linestyle": "none"}
    sheet = Canvas(
        board.datasets, [(e.printed, _look(e) | marks) for e in entries], private=board.private
    )
    for axes, dataset in zip(sheet.panels, board.datasets, strict=True):
        axes.set_xscale("log")
        for entry in entries:
            rows = [row for _, row in board.rows_of(entry, dataset) if score.of(row).n]
            _time_marks(axes, entry, rows, score, clock)
        log_axis(axes.xaxis)
        _label_axes(axes, score, clock.title)
    caption = f"Each mark is one budget. {caption}"
    return canvas.saved(sheet.figure, name, f"{_plain(score)} against time", caption, left_out)


def _time_marks(axes: Axes, entry: Entry, rows: Sequence[Row], score: Score, clock: Score) -> None:
    """Draw one method's marks. Those without an accounted ε are hollow, and lie behind."""
    for hollow in sorted({row.variant.guarantee != "dp" for row in rows}):
        points = [
            _Point(seconds, score.of(row), row.variant.budget.label)
            for row in rows
            if (row.variant.guarantee != "dp") == hollow and (seconds := clock.of(row).value)
        ]
        marks = {"linestyle": "none", "zorder": 2 if hollow else 3}
        _series(axes, points, style(entry.style, hollow=hollow) | marks, entry.name)


@canvas.house_style()
def against_setting(
    name: str, board: Board, score: Score, setting: str, values: Sequence[Any]
) -> RenderedFigure:
    """Plot a score against a setting, with a line for each budget.

    The leaderboard has an entry for each of `values`.
    """
    budgets = list(dict.fromkeys(place.budget for place in board.places))
    numbers = all(type(value) in (int, float) and math.isfinite(value) for value in values)
    across = list(values) if numbers else list(range(len(values)))
    looks = [style(i) | ({} if numbers else {"linestyle": "none"}) for i in range(len(budgets))]
    legend = [(budget.label, look) for budget, look in zip(budgets, looks, strict=True)]
    sheet = Canvas(board.datasets, legend, private=board.private)
    for axes, dataset in zip(sheet.panels, board.datasets, strict=True):
        for place in (place for place in board.places if place.dataset == dataset):
            means = (score.of(entry.rows.get(place)) for entry in board.entries)
            pairs = zip(across, means, strict=True)
            points = [_Point(x, mean, place.budget.label) for x, mean in pairs if mean.n]
            _series(axes, points, looks[budgets.index(place.budget)])
        _setting_ticks(axes, values, numbers=numbers)
        _label_axes(axes, score, setting)
    return canvas.saved(sheet.figure, name, f"{_plain(score)} against {setting}", _BARS)


def _setting_ticks(axes: Axes, values: Sequence[Any], *, numbers: bool) -> None:
    """Mark a setting's values on the x-axis, which is logarithmic for a wide range of numbers."""
    if not numbers:
        room = max(40 // len(values), 4)
        axes.set_xticks(range(len(values)), [legible(spelled(value), room, 1) for value in values])
        axes.set_xlim(-0.5, len(values) - 0.5)
    elif min(values) > 0 and (span := max(values) / min(values)) >= 8:
        axes.set_xscale("log")
        log_axis(axes.xaxis, _spaced(sorted(values), span))
    elif len(values) <= 5:
        axes.set_xticks(values, [f"{value:g}" for value in values])
