"""Real and synthetic people side by side. They show real counts, so no export has them."""

import math
from typing import Any

import numpy as np

from ppds_bench.core.arrays import Floats
from ppds_bench.core.escape import visible
from ppds_bench.core.interfaces.metric import Measured, Metric
from ppds_bench.evaluation.comparison import Role
from ppds_bench.kinds.linked.metrics import order, traces
from ppds_bench.kinds.linked.metrics.sets import Sets
from ppds_bench.kinds.linked.people import places_in_groups
from ppds_bench.kinds.tables.analyses import terms

_SIDES: tuple[tuple[Role, str, str], ...] = (
    ("train", "Real", "#5a6270"),
    ("synthetic", "Synthetic", "#c4400a"),
)
_MOST_PANELS, _MOST_STEPS, _FEWEST_ROWS, _MAP_CELLS = 9, 48, 20, 64


def _panels(titles: list[str]) -> tuple[Any, list[Any]]:
    from matplotlib.figure import Figure

    across = min(len(titles), 3)
    down = math.ceil(len(titles) / across)
    figure, panels = Figure(figsize=(3.4 * across, 2.7 * down), dpi=100, layout="constrained"), []
    for place, title in enumerate(titles, 1):
        panels.append(figure.add_subplot(down, across, place))
        panels[-1].set_title(visible(title)[:40], size=9, parse_math=False)
        panels[-1].tick_params(labelsize=7)
    return figure, panels


def _trajectories(metric: Metric, sets: Sets) -> Measured:
    """The quartiles of each series at a parent's first row, second row, and so on."""
    if not (shown := list(order.series(sets))[:_MOST_PANELS]):
        return Measured()
    figure, panels = _panels([name for name, *_ in shown])
    for panel, (_, *which) in zip(panels, shown, strict=True):
        for role, label, colour in _SIDES:
            values, parent = order.values_of(sets, role, *which)
            place = places_in_groups(parent)
            steps = np.flatnonzero(np.bincount(place)[:_MOST_STEPS] >= _FEWEST_ROWS)
            quartiles = [np.quantile(values[place == step], (0.25, 0.5, 0.75)) for step in steps]
            low, middle, high = np.array(quartiles).reshape(-1, 3).T
            panel.fill_between(steps + 1, low, high, color=colour, alpha=0.2, linewidth=0)
            panel.plot(steps + 1, middle, color=colour, label=label)
        panel.set_xlabel("Row, in order; median and quartiles", size=7)
    panels[0].legend(frameon=False, fontsize=7)
    return Measured(figures={metric.name: figure})


def kaplan_meier(times: Floats, had_event: Floats) -> tuple[Floats, Floats]:
    """The distinct times, and the share without an event after each."""
    distinct, place, leaving = np.unique(times, return_inverse=True, return_counts=True)
    return distinct, np.cumprod(1 - np.bincount(place, had_event) / leaving[::-1].cumsum()[::-1])


def _survival(metric: Metric, sets: Sets) -> Measured:
    """One curve for each declared Cox model. Without one, the time from a first row to the last."""
    curves = _of_analyses(sets) or _of_children(sets)
    if not curves:
        return Measured()
    figure, panels = _panels(list(curves)[:_MOST_PANELS])
    for panel, sides in zip(panels, curves.values(), strict=False):
        for (_, label, colour), (times, events) in zip(_SIDES, sides, strict=True):
            known = ~np.isnan(times)
            panel.step(
                *kaplan_meier(times[known], events[known]), where="post", color=colour, label=label
            )
        panel.set_ylim(0, 1.02)
    panels[0].legend(frameon=False, fontsize=7)
    return Measured(figures={metric.name: figure})


def _of_analyses(sets: Sets) -> dict[str, list[tuple[Floats, Floats]]]:
    values = [sets.tree.analysis_values(sets.tables(role)) for role, *_ in _SIDES]
    return {
        f"{each.analysis.name}: without the event": [
            (own[:, each.design.outcome], (own[:, each.design.event] == each.design.positive) * 1.0)
            for own in values
        ]
        for each in terms.regressions(sets.tree.analysis_table)
        if each.analysis.model == "cox"
    }


def _of_children(sets: Sets) -> dict[str, list[tuple[Floats, Floats]]]:
    curves: dict[str, list[tuple[Floats, Floats]]] = {}
    for index, table in sets.children(ordered=True):
        for role, *_ in _SIDES:
            values, parent = sets.tables(role).rows[index]
            times = values[:, table.names.index(table.order or "")]
            spans = times[np.diff(parent, append=-1) != 0] - times[np.diff(parent, prepend=-1) != 0]
            title = f"{table.name}: share still followed"
            curves.setdefault(title, []).append((spans, np.ones(len(spans))))
    return curves


def _density(metric: Metric, sets: Sets) -> Measured:
    """The first table of traces, on the box of its real points. It needs no map."""
    from matplotlib.colors import LogNorm

    index = next((index for index, table in sets.children() if table.trace), None)
    if index is None:
        return Measured()
    figure, panels = _panels([f"{label} points" for _, label, _ in _SIDES])
    for panel, (role, *_) in zip(panels, _SIDES, strict=True):
        shares = traces.points(sets, role, index).values
        counts = np.histogram2d(shares[:, 0], shares[:, 1], _MAP_CELLS, ((0, 1), (0, 1)))[0]
        image = panel.imshow(
            counts / max(len(shares), 1), origin="lower", cmap="magma_r", norm=LogNorm(1e-5, 0.1)
        )
        panel.set(xticks=[], yticks=[])
    figure.colorbar(image, ax=panels, shrink=0.8, label="Share of the points")
    return Measured(figures={metric.name: figure})


TRAJECTORIES = Metric(
    "Trajectories", "lower", "A picture of each series over time", "sets", _trajectories
)
SURVIVAL = Metric("Survival", "lower", "Kaplan–Meier curves, real and synthetic", "sets", _survival)
DENSITY_MAP = Metric(
    "Density map", "lower", "A picture of where the traces' points lie", "sets", _density
)
