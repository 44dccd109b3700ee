"""ROC curves of each method's strongest membership attack, on logarithmic axes."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ppds_bench.report.figures import canvas
from ppds_bench.report.figures.canvas import Canvas
from ppds_bench.report.figures.drawn import RenderedFigure, Subject
from ppds_bench.report.leaderboard import Board, DatasetBudget
from ppds_bench.report.looks import style
from ppds_bench.report.rows import Row
from ppds_bench.report.runs import BudgetAndFraction
from ppds_bench.report.tables import evidence

_CHANCE: dict[str, Any] = {"color": "0.45", "linewidth": 0.8}
_CAP: dict[str, Any] = {"color": "0.45", "linewidth": 0.8, "linestyle": (0, (6, 3))}
_Curve = tuple[np.ndarray, np.ndarray]


def _curve(row: Row) -> _Curve | None:
    """Return the mean ROC curve of the row's strongest attack, as false- and true-positive rates.

    A record without a curve still has the rates at 0.1% and 1%.
    """
    if not (attack := evidence.strongest(row)):
        return None
    readings = (
        r for key, values in row.readings.items() if key[0] == f"{attack.key}_auroc" for r in values
    )
    if curves := [r.parts for r in readings if r.parts and "fpr" in r.parts]:
        rates = np.array(curves[0]["fpr"])
        return rates, np.mean([np.interp(rates, c["fpr"], c["tpr"]) for c in curves], axis=0)
    known = [(x, m.value / 100) for x, m in ((0.001, attack.rare), (0.01, attack.found)) if m.value]
    return (np.array(known)[:, 0], np.array(known)[:, 1]) if known else None


def _curves(board: Board) -> dict[tuple[int, DatasetBudget], _Curve]:
    """Return the curve of each attacked row, by the index of its method and its place."""
    return {
        (index, place): curve
        for index, entry in enumerate(board.entries)
        for place, row in board.rows_of(entry)
        if (curve := _curve(row))
    }


def _panel(
    axes: Axes,
    curves: dict[int, _Curve],
    looks: dict[int, dict[str, Any]],
    least_rate: float,
    cap: BudgetAndFraction | None,
) -> None:
    """Draw the curves, the line of chance, and the most that the budget `cap` allows."""
    axes.set(xscale="log", yscale="log", xlim=(least_rate / 1.2, 1), ylim=(least_rate / 2, 1.1))
    rates = np.geomspace(least_rate, 1, 60)
    axes.plot(rates, rates, **_CHANCE)
    if cap is not None:
        axes.plot(rates, np.minimum(math.exp(cap.eps) * rates + cap.delta, 1), **_CAP)
    for index, (fpr, tpr) in curves.items():
        marks = {"markevery": (index % 4, 4)} if len(fpr) > 4 else {"linestyle": "none"}
        axes.plot(fpr, np.where(tpr > 0, tpr, np.nan), **looks[index] | marks)
    ticks = [10.0**power for power in range(math.ceil(math.log10(least_rate) - 1e-9), 1)]
    for axis in (axes.xaxis, axes.yaxis):
        canvas.log_axis(axis, ticks)
        axis.set_major_formatter(lambda value, _: f"{100 * value:g}")
    axes.set(xlabel="False-positive rate (%)", ylabel="True-positive rate (%)")


@canvas.house_style()
def roc_curves(name: str, board: Board) -> RenderedFigure | None:
    """Plot the attacks' ROC curves, with a panel for each dataset and budget."""
    attacked = dict.fromkeys(index for index, _ in _curves(board))
    if not attacked:
        return None
    kept, left_out = canvas.with_room([board.entries[index] for index in attacked])
    curves = _curves(Board(kept, board.places))
    places = board.places_among(place for _, place in curves)
    entries = dict(enumerate(kept))
    looks = {
        index: style(e.style, hollow=e.printed != e.name) | {"gid": Subject(e.name).gid}
        for index, e in entries.items()
    }
    least = min(curve[0][0] for curve in curves.values())
    # From some ε on, the limit lies above the whole plot.
    capped = [place for place in places if place.budget.eps < -math.log(least)]
    legend = [(entry.printed, looks[index]) for index, entry in entries.items()]
    legend.append(("Chance", _CHANCE))
    if capped:
        legend.append(("Most that ε allows", _CAP))
    titles = [f"{place.dataset}, {place.budget.label}" for place in places]
    sheet = Canvas(titles, legend, private=board.private)
    for axes, place in zip(sheet.panels, places, strict=True):
        in_panel = {index: curves[index, place] for index in entries if (index, place) in curves}
        _panel(axes, in_panel, looks, least, place.budget if place in capped else None)
        axes.set_gid(Subject(budgets=[place.budget.label]).gid)
    caption = (
        "Each method's strongest attack. The further above chance, the more training records it "
        "finds. Marks without a line are all that an older record holds."
    )
    return canvas.saved(sheet.figure, name, "Membership attacks", caption, left_out)
