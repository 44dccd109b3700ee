"""Draws a run's real and synthetic estimates, with their intervals. No export has the picture."""

from pathlib import Path

from ppds_bench.core import Json
from ppds_bench.core.escape import visible
from ppds_bench.store.analysis_table import RATIOS, terms_of, text_of

_COLOURS = {"Real": "#566070", "Synthetic": "#c4400a"}
_LONGEST_NAME = 28


def draw(record: Json, path: Path) -> None:
    """Each term has its own scale, with no effect in the middle, since terms differ in units."""
    from matplotlib.figure import Figure

    terms = list(terms_of(record))
    height = 0.55 * len(terms) + 0.8
    figure = Figure(figsize=(8, height), dpi=100)
    axes = figure.add_axes((0.28, 0.35 / height, 0.38, 1 - 0.75 / height))
    axes.set(xlim=(-1.08, 1.08), ylim=(0.5 - len(terms), 0.5), yticks=[], frame_on=False)
    axes.set_xticks([-0.7, 0, 0.7], ["lower", "no effect", "higher"], size=8)
    axes.tick_params(length=0)
    axes.axvline(0, color="0.7", linewidth=0.8)
    for place, (name, model, term, synthetic) in enumerate(terms):
        both = {"Real": synthetic["real"], "Synthetic": synthetic}
        ends = [each[key] for each in both.values() for key in ("estimate", "low", "high")]
        reach = max((abs(end) for end in ends if end), default=1.0)
        label = f"{_short(term)}\n{_short(name)}, {RATIOS.get(model, 'slope')}"
        axes.text(-1.15, -place, label, size=8, ha="right", va="center", parse_math=False)
        for (source, figures), y in zip(both.items(), (0.17 - place, -0.17 - place), strict=True):
            colour = _COLOURS[source]
            axes.text(1.15, y, text_of(figures, model in RATIOS), size=8, va="center", color=colour)
            if figures["estimate"] is not None:
                axes.plot(figures["estimate"] / reach, y, "s", color=colour, markersize=5)
            if figures["low"] is not None:
                axes.plot([figures["low"] / reach, figures["high"] / reach], [y, y], color=colour)
    marks = [axes.plot([], "s-", color=c, markersize=5, label=s)[0] for s, c in _COLOURS.items()]
    figure.legend(handles=marks, loc="upper center", ncols=2, frameon=False, fontsize=8)
    figure.savefig(path)


def _short(name: str) -> str:
    name = visible(" ".join(name.split()))
    return name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "…"
