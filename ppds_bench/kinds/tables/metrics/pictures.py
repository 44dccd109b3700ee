"""Real and synthetic rows side by side. They show real counts, so no export has them."""

import math

import numpy as np

from ppds_bench.core.escape import visible
from ppds_bench.core.interfaces.metric import Measured, Metric
from ppds_bench.kinds.tables.column_types import typed
from ppds_bench.kinds.tables.column_types.dates import Date
from ppds_bench.kinds.tables.columns import Column
from ppds_bench.kinds.tables.metrics import associations, marginals
from ppds_bench.kinds.tables.metrics.sets import BINS, Rows
from ppds_bench.kinds.tables.spelling import dates

_REAL, _SYNTHETIC = "#b4bcc6", "#c4400a"


def _short(name: str) -> str:
    name = visible(name)  # Matplotlib's warning about a missing glyph would print it.
    return name if len(name) <= 22 else name[:21] + "…"


def _ends(column: Column) -> str:
    if not column.ordered:
        return f"{len(column.categories)} categories, the commonest first"
    bounds = "{:,.10g} to {:,.10g}".format(*column.bounds)
    if column.kind == "date":
        seconds = np.array(column.bounds) * Date.unit(typed(column).declared())
        bounds = " to ".join(dates.spelt(seconds, dates.ISO).to_pylist())
    elif column.format:
        bounds = " to ".join(map(typed(column).text, column.bounds))
    return f"{bounds}, then missing" if column.missing else bounds


def _histograms(metric: Metric, rows: Rows) -> Measured:
    """All on one pair of axes, which is ten times as quick to draw as one for each column."""
    from matplotlib.figure import Figure

    count = len(rows.sizes)
    across = min(count, max(4, math.ceil(math.sqrt(count / 1.5))))
    down = math.ceil(count / across)
    figure = Figure(figsize=(max(2.2 * across, 4.4), 1.3 * down + 0.35), dpi=100)
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, max(across, 2)), ylim=(-down, 0.27))
    axes.set_axis_off()
    errors = marginals.column_errors(rows, "synthetic")
    for place, column in enumerate(rows.table.columns):
        real, other = marginals.shares(rows, "synthetic", [place])
        shown = np.arange(len(real) - (not column.missing))
        shown = shown if column.ordered else np.argsort(-real[shown], kind="stable")[:BINS]
        left, base = place % across + 0.06, -(place // across) - 0.8
        edges, scale = left + np.linspace(0, 0.88, len(shown) + 1), 0.62 / max(*real, *other)
        first = place == 0
        axes.stairs(
            base + scale * real[shown],
            edges,
            baseline=base,
            fill=True,
            color=_REAL,
            label="Real" if first else "",
        )
        axes.stairs(
            base + scale * other[shown],
            edges,
            baseline=base,
            color=_SYNTHETIC,
            label="Synthetic, with its TVD" if first else "",
        )
        axes.text(left, base + 0.66, _short(column.name), size=8, weight="bold", parse_math=False)
        error = f"{errors[column.name]:.2f}"
        axes.text(edges[-1], base + 0.66, error, size=7, color=_SYNTHETIC, ha="right")
        axes.text(left, base - 0.11, _ends(column), size=7, color="0.3")
    axes.legend(loc="upper left", ncols=2, frameon=False, fontsize=8)
    return Measured(figures={metric.name: figure})


def _associations(metric: Metric, rows: Rows) -> Measured:
    from matplotlib.figure import Figure

    gap = associations.theil(rows, "synthetic") - associations.theil(rows, "train")
    side, names = min(3 + 0.14 * len(gap), 20), [_short(name) for name in rows.table.names]
    figure, reach = Figure(figsize=(side + 0.9, side), dpi=100), max(np.abs(gap).max(), 0.1)
    margin = 1.3 / side
    axes = figure.add_axes((margin, margin, 0.93 - margin, 0.92 - margin))
    image = axes.imshow(gap, cmap="RdBu_r", vmin=-reach, vmax=reach)
    axes.set_xticks(range(len(gap)), names, rotation=90, size=7, parse_math=False)
    axes.set_yticks(range(len(gap)), names, size=7, parse_math=False)
    axes.set_title("Theil's U, synthetic minus real: blue ties are lost", size=8)
    figure.colorbar(image, shrink=0.7).ax.tick_params(labelsize=7)
    return Measured(figures={metric.name: figure})


HISTOGRAMS = Metric(
    "Histograms", "lower", "A picture of each column, real and synthetic", "sets", _histograms
)
ASSOCIATIONS = Metric(
    "Associations",
    "lower",
    "A picture of the ties between columns that differ",
    "sets",
    _associations,
)
