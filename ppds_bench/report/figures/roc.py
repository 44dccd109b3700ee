"""Each method's strongest membership attack, on axes that show a few exposed records."""

import math
from typing import Any

import numpy as np

from ppds_bench.report.board import Board
from ppds_bench.report.figures import canvas
from ppds_bench.report.figures.canvas import Canvas, style
from ppds_bench.report.figures.drawn import Drawn
from ppds_bench.report.rows import Row
from ppds_bench.report.tables import evidence

_CHANCE: dict[str, Any] = {"color": "0.45", "linewidth": 0.8}
_CAP: dict[str, Any] = {"color": "0.45", "linewidth": 0.8, "linestyle": (0, (6, 3))}
_Curve = tuple[np.ndarray, np.ndarray]


def _curve(row: Row) -> _Curve | None:
    """The mean over fits. A record without a curve still has the rates at 0.1% and 1%."""
    if not (attack := evidence.strongest(row)):
        return None
    readings = (
        r for key, own in row.readings.items() if key[0] == f"{attack.key}_auroc" for r in own
    )
    if curves := [r.parts for r in readings if r.parts and "fpr" in r.parts]:
        rates = np.array(curves[0]["fpr"])
        return rates, np.mean([np.interp(rates, c["fpr"], c["tpr"]) for c in curves], axis=0)
    known = [(x, m.value / 100) for x, m in ((0.001, attack.rare), (0.01, attack.found)) if m.value]
    return (np.array(known)[:, 0], np.array(known)[:, 1]) if known else None


@canvas.house_style()
def roc_curves(name: str, board: Board) -> Drawn | None:
    curves = {
        (index, place): curve
        for index, entry in enumerate(board.entries)
        for place, row in board.rows_of(entry)
        if (curve := _curve(row))
    }
    if not curves:
        return None
    places = [place for place in board.places if any(place == key[1] for key in curves)]
    entries = {index: board.entries[index] for index, _ in curves}
    looks = {i: style(e.style, hollow=e.printed != e.name) for i, e in entries.items()}
    least = min(curve[0][0] for curve in curves.values())
    # From some ε on, the limit lies above the whole plot.
    capped = [place for place in places if place.budget.eps < -math.log(least)]
    legend = [(entry.printed, looks[index]) for index, entry in entries.items()]
    legend += [("Chance", _CHANCE), *[("Most that ε allows", _CAP)] * bool(capped)]
    titles = [f"{place.dataset}, {place.budget.label}" for place in places]
    sheet, rates = Canvas(titles, legend, private=board.private), np.geomspace(least, 1, 60)
    ticks = [10.0**power for power in range(math.ceil(math.log10(least) - 1e-9), 1)]
    for axes, place in zip(sheet.panels, places, strict=True):
        axes.set(xscale="log", yscale="log", xlim=(least / 1.2, 1), ylim=(least / 2, 1.1))
        axes.plot(rates, rates, **_CHANCE)
        if place in capped:
            axes.plot(
                rates,
                np.minimum(math.exp(place.budget.eps) * rates + place.budget.delta, 1),
                **_CAP,
            )
        for index in (index for index in entries if (index, place) in curves):
            fpr, tpr = curves[index, place]
            marks = {"markevery": (index % 4, 4)} if len(fpr) > 4 else {"linestyle": "none"}
            axes.plot(fpr, np.where(tpr > 0, tpr, np.nan), **looks[index] | marks)
        for axis in (axes.xaxis, axes.yaxis):
            canvas.log_axis(axis, ticks)
            axis.set_major_formatter(lambda value, _: f"{100 * value:g}")
        axes.set(xlabel="False-positive rate (%)", ylabel="True-positive rate (%)")
    caption = (
        "Each method's strongest attack. The further above chance, the more training records it "
        "finds. Marks without a line are all that an older record holds."
    )
    return canvas.saved(sheet.figure, name, "Membership attacks", caption)
