"""A picture of three sets of images in one plane."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

_SETS = {
    "train": ("real training images", "#999999", "o"),
    "synthetic": ("synthetic images", "#d55e00", "x"),
    "test": ("real test images", "#0072b2", "x"),
}


def draw(points: Mapping[str, np.ndarray], title: str, path: Path) -> None:
    """The synthetic set over the training set, and beside it the test set over the same."""
    figure = Figure(figsize=(9, 4.8), layout="constrained")
    figure.suptitle(title)
    panels = figure.subplots(1, 2, sharex=True, sharey=True)
    for axes, other in zip(panels, ("synthetic", "test"), strict=True):
        for role in ("train", other):
            label, colour, marker = _SETS[role]
            x, y = points[role].T
            axes.scatter(x, y, 12, colour, marker=marker, alpha=0.6, linewidths=0.8, label=label)
        axes.set(xticks=[], yticks=[])
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, 0), ncols=2, frameon=False)
    figure.savefig(path, dpi=110)
