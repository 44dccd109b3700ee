"""The real images that synthetic ones come closest to. Only for public datasets."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

PAIRS = 10


class Pairs(NamedTuple):
    real: np.ndarray
    synthetic: np.ndarray
    distances: np.ndarray


def pairs_figure(groups: Mapping[str, Pairs]) -> Figure:
    """For each group, a row of real images above a row of their closest synthetic ones."""
    figure = Figure(figsize=(6.4, 1.75 * len(groups)), dpi=100, layout="constrained")
    subplots = figure.subplots(len(groups), squeeze=False)[:, 0]
    for axes, (name, pairs) in zip(subplots, groups.items(), strict=True):
        count = len(pairs.distances)
        sheet = np.block([list(pairs.real), list(pairs.synthetic)]).transpose(1, 2, 0)
        axes.imshow(
            sheet if sheet.shape[2] == 3 else sheet.mean(axis=2),
            cmap="gray",
            vmin=0,
            vmax=1,
            interpolation="nearest",
            extent=(0, count, 2, 0),
        )
        axes.axhline(1, color="0.6", linewidth=1)
        axes.vlines(range(1, count), 0, 2, color="white", linewidth=2)
        axes.set_xticks(np.arange(count) + 0.5, [f"{d:.2f}" for d in pairs.distances])
        axes.set_yticks([0.5, 1.5], ["real", "synthetic"])
        axes.tick_params(length=0, labelsize=8)
        axes.set_title(f"{name}: each class's closest pair, and its distance", fontsize=10)
    return figure
