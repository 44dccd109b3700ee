"""The attacks' ROC curves, on logarithmic axes, where a few exposed records can be seen."""

from collections.abc import Callable, Mapping

import numpy as np
from matplotlib.figure import Figure


def roc_figure(
    curves: Mapping[str, tuple[np.ndarray, np.ndarray]],
    non_members: int,
    cap: Callable[[float], float] | None,
    title: str,
) -> Figure:
    """Plot each attack's false and true positive rates. `cap` is the TPR that ε allows."""
    figure = Figure(figsize=(4.8, 5.4), dpi=110, layout="constrained")
    axes = figure.subplots()
    least = 1 / non_members
    for name, (fpr, tpr) in curves.items():
        axes.step(fpr, tpr, where="post", label=name, linewidth=1.3)
    rates = np.geomspace(least, 1, 200)
    axes.plot(rates, rates, ":", color="0.4", label="Chance")
    if cap:
        axes.plot(
            rates, [cap(rate) for rate in rates], "--", color="black", label="Most that ε allows"
        )
    axes.set(xscale="log", xlim=(least, 1), xlabel="False positive rate")
    axes.set(yscale="log", ylim=(least, 1.2), ylabel="True positive rate")
    axes.set_title(title, fontsize=10, parse_math=False)
    axes.grid(color="0.92")
    figure.legend(loc="outside lower center", ncols=2, fontsize=9, frameon=False)
    return figure
