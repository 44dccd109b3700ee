"""A score against ε, against time, and against the values of one setting."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes

from ppds_bench.report import labels
from ppds_bench.report.board import SECONDS, Board, Entry, Score, score_named
from ppds_bench.report.figures import canvas
from ppds_bench.report.figures.canvas import Canvas, legible, log_axis, style
from ppds_bench.report.figures.drawn import Drawn
from ppds_bench.report.runs import spelled
from ppds_bench.report.stats import Mean

_BARS = "Bars are 95% intervals over independent fits, so one fit has none."
_HOLLOW = "A hollow mark has no accounted ε."
_REAL: dict[str, Any] = {"color": "0.45", "linewidth": 0.8, "linestyle": (0, (6, 3))}


def _series(axes: Axes, points: Sequence[tuple[float, Mean]], look: dict[str, Any]) -> None:
    points = sorted(points, key=lambda point: point[0])
    axes.plot([x for x, _ in points], [mean.value or 0 for _, mean in points], **look)
    if bars := [(x, m.value or 0, m.half) for x, m in points if m.half]:
        across, middle, half = zip(*bars, strict=True)
        axes.errorbar(
            across, middle, half, fmt="none", ecolor=look["color"], elinewidth=0.8, capsize=1.5
        )


def _look(entry: Entry) -> dict[str, Any]:
    hollow = all(row.variant.guarantee != "dp" for row in entry.rows.values())
    return style(entry.style, hollow=hollow)


def _contenders(board: Board, score: Score) -> tuple[list[Entry], str, list[str]]:
    """The noise baseline would squeeze the rest. Also returns a caption, and who is left out."""
    scored = [e for e in board.entries if any(score.of(row).n for _, row in board.rows_of(e))]
    entries = [entry for entry in scored if not entry.baseline]
    left_out = [e.name for e in scored if e.baseline == "noise"]
    left_out += [entry.name for entry in entries[canvas.MAX_SERIES :]]
    entries = entries[: canvas.MAX_SERIES]
    mixed = [
        e.name for e in entries if len({tuple(labels.caveats(r)) for _, r in board.rows_of(e)}) > 1
    ]
    said = [_BARS, _HOLLOW]
    if mixed:
        said.append(
            f"The points of {', '.join(mixed)} differ in code or networks, as the tables say."
        )
    return entries, " ".join(said), left_out


def _finish(axes: Axes, score: Score, across: str) -> None:
    axes.set(xlabel=legible(across, 44, 1), ylabel=legible(score.title, 34, 1))
    axes.locator_params(axis="y", nbins=6)
    if score.space is None and score.key != SECONDS:  # A wide interval passes what can be.
        low, high = axes.get_ylim()
        axes.set_ylim(max(low, -2), min(high, 102))


@canvas.house_style()
def against_epsilon(name: str, board: Board, score: Score) -> Drawn | None:
    """Only budgets that differ in ε alone are drawn. The non-private one stands apart."""
    kinds = Counter(place.budget[2:] for place in board.places)
    kind = max(kinds, key=lambda k: (k[1], kinds[k]), default=None)
    board = Board(board.entries, [place for place in board.places if place.budget[2:] == kind])
    entries, caption, left_out = _contenders(board, score)
    if not entries:
        return None
    real = [e for e in board.entries if e.baseline == "real" and board.rows_of(e)]
    legend = [(e.printed, _look(e)) for e in entries] + [(e.name, _REAL) for e in real]
    sheet = Canvas(board.datasets, legend, private=board.private)
    for axes, dataset in zip(sheet.panels, board.datasets, strict=True):
        found = [
            [(row.epsilon, m) for _, row in board.rows_of(e, dataset) if (m := score.of(row)).n]
            for e in entries
        ]
        finite = sorted({x for points in found for x, _ in points if math.isfinite(x)})
        span = finite[-1] / finite[0] if finite else 1
        beyond = (finite or [1])[-1] * max(span**0.3, 1.5)
        axes.set_xscale("log")
        for entry, points in zip(entries, found, strict=True):
            _series(axes, [point for point in points if point[0] < math.inf], _look(entry))
            if free := [(beyond, mean) for x, mean in points if x == math.inf]:
                _series(axes, free, style(entry.style, hollow=True))
        for _, row in (pair for entry in real for pair in board.rows_of(entry, dataset)[:1]):
            if (level := score.of(row).value) is not None:
                axes.axhline(level, **_REAL)
        ticks = _spaced(finite, span)
        log_axis(axes.xaxis, ticks)
        if any(x == math.inf for points in found for x, _ in points):
            axes.set_xticks([*ticks, beyond], [*(f"{x:.3g}" for x in ticks), "∞"])
        _finish(axes, score, "ε")
    return canvas.saved(sheet.figure, name, f"{_plain(score)} against ε", caption, left_out)


def _plain(score: Score) -> str:
    return score.title.removesuffix(" (%)")


def _spaced(values: Sequence[float], span: float) -> list[float]:
    """Those of the rising `values` whose labels do not touch on a logarithmic axis."""
    kept = list(values[:1])
    for value in values[1:]:
        if value / kept[-1] >= span**0.14:
            kept.append(value)
    return kept


@canvas.house_style()
def against_time(name: str, board: Board, score: Score) -> Drawn | None:
    clock = score_named(SECONDS, board.rows)
    timed = [e for e in board.entries if any(clock.of(row).value for _, row in board.rows_of(e))]
    entries, caption, left_out = _contenders(Board(timed, board.places), score)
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
            for hollow in {row.variant.guarantee != "dp" for row in rows}:
                points = [
                    (seconds, score.of(row))
                    for row in rows
                    if (row.variant.guarantee != "dp") == hollow
                    and (seconds := clock.of(row).value)
                ]
                _series(
                    axes, points, style(entry.style, hollow=hollow) | marks | {"zorder": 3 - hollow}
                )
        log_axis(axes.xaxis)
        _finish(axes, score, clock.title)
    caption = f"Each mark is one budget. {caption}"
    return canvas.saved(sheet.figure, name, f"{_plain(score)} against time", caption, left_out)


@canvas.house_style()
def against_setting(
    name: str, board: Board, score: Score, setting: str, values: Sequence[Any]
) -> Drawn:
    """The board has an entry for each value. Each budget has a line."""
    budgets = list(dict.fromkeys(place.budget for place in board.places))
    numbers = all(type(value) in (int, float) and math.isfinite(value) for value in values)
    across = list(values) if numbers else list(range(len(values)))
    looks = [style(i) | ({} if numbers else {"linestyle": "none"}) for i in range(len(budgets))]
    legend = [(budget.label, look) for budget, look in zip(budgets, looks, strict=True)]
    sheet = Canvas(board.datasets, legend, private=board.private)
    for axes, dataset in zip(sheet.panels, board.datasets, strict=True):
        for place in (place for place in board.places if place.dataset == dataset):
            means = (score.of(entry.rows.get(place)) for entry in board.entries)
            points = [(x, mean) for x, mean in zip(across, means, strict=True) if mean.n]
            _series(axes, points, looks[budgets.index(place.budget)])
        if not numbers:
            room = max(40 // len(values), 4)
            axes.set_xticks(across, [legible(spelled(value), room, 1) for value in values])
            axes.set_xlim(-0.5, len(values) - 0.5)
        elif min(across) > 0 and (span := max(across) / min(across)) >= 8:
            axes.set_xscale("log")
            log_axis(axes.xaxis, _spaced(sorted(across), span))
        elif len(across) <= 5:
            axes.set_xticks(across, [f"{x:g}" for x in across])
        _finish(axes, score, setting)
    return canvas.saved(sheet.figure, name, f"{_plain(score)} against {setting}", _BARS)
