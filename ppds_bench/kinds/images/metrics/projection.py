"""A picture of three sets of images in one plane."""

from collections.abc import Callable, Mapping

import numpy as np

from ppds_bench.core.arrays import Floats, Floats32
from ppds_bench.core.interfaces.metric import Measured, Metric
from ppds_bench.evaluation import feature_statistics
from ppds_bench.evaluation.comparison import ROLES
from ppds_bench.evaluation.subsets import Undefined
from ppds_bench.kinds.images.metrics.features import CLUSTERED
from ppds_bench.kinds.images.metrics.sets import Sets

PLOTTED = 500
_SETS = {
    "train": ("real training images", "#999999", "o"),
    "synthetic": ("synthetic images", "#d55e00", "x"),
    "test": ("real test images", "#0072b2", "x"),
}


def draw(points: Mapping[str, np.ndarray], title: str) -> object:
    """The synthetic set over the training set, and beside it the test set over the same."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 4.8), dpi=110, layout="constrained")
    figure.suptitle(title)
    subplots = figure.subplots(1, 2, sharex=True, sharey=True)
    for axes, other in zip(subplots, ("synthetic", "test"), strict=True):
        for role in ("train", other):
            label, colour, marker = _SETS[role]
            x, y = points[role].T
            axes.scatter(x, y, 12, colour, marker=marker, alpha=0.6, linewidths=0.8, label=label)
        axes.set(xticks=[], yticks=[])
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, 0), ncols=2, frameon=False)
    return figure


def _picture(label: str, summary: str, plane: Callable[[Sets, Floats32], Floats]) -> Metric:
    def measure(metric: Metric, sets: Sets) -> Measured:
        count = min(PLOTTED, *map(sets.size, ROLES))
        rows = np.concatenate([sets.embedded(role, sets.features, count).x for role in ROLES])
        try:
            points = np.split(plane(sets, rows), len(ROLES))
        except Undefined as reason:
            return Measured(warnings=[f"There is no {label} picture. {reason}"])
        title = f"{label} of {sets.features} features, {count} images of each set"
        return Measured(figures={metric.name: draw(dict(zip(ROLES, points, strict=True)), title)})

    return Metric(
        label, "higher", f"Picture of the sets' overlap {summary}", "sets", measure, "chosen"
    )


def _principal(sets: Sets, rows: Floats32) -> Floats:
    return feature_statistics.principal_plane(
        sets.embedded("train", sets.features, CLUSTERED).x, rows
    )


PCA = _picture("PCA", "on two principal axes", _principal)
TSNE = _picture("t-SNE", "by t-SNE", lambda sets, rows: feature_statistics.tsne_plane(rows))
