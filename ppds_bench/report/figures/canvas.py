"""What all figures share: their size, fonts and legend."""

import contextlib
import io
import math
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import matplotlib as mpl
from matplotlib import font_manager, ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ppds_bench.report import looks
from ppds_bench.report.figures.drawn import Region, RenderedFigure
from ppds_bench.report.leaderboard import Entry

COLUMN, PAGE = 3.1, 6.4
"""In inches: one column of a two-column paper, and both."""
_LEFT, _RIGHT, _TOP, _BOTTOM, _PLOT, _LINE = 0.52, 0.12, 0.22, 0.4, 1.75, 0.15
_LETTER = 0.062
"""Inches, like those above: a letter's usual width in a legend."""
_FONT = "DejaVu Sans"
_WARNING = "Computed from own data, and not covered by ε"
_SETTINGS: Any = {
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "font.family": _FONT,
    "font.size": 7,
    "text.parse_math": False,
    "axes.titlesize": 7.5,
    "axes.titlepad": 4,
    "axes.titley": 1.0,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "0.9",
    "grid.linewidth": 0.5,
    "lines.linewidth": 1.1,
    "lines.markersize": 4.2,
    "lines.markeredgewidth": 0.9,
    "legend.frameon": False,
}


@contextlib.contextmanager
def house_style() -> Iterator[None]:
    """Draw with the report's matplotlib settings, whatever the user's matplotlibrc says."""
    defaults = {key: value for key, value in mpl.rcParamsDefault.items() if key != "backend"}
    with mpl.rc_context(defaults | _SETTINGS):
        yield


def with_room(entries: Sequence[Entry]) -> tuple[list[Entry], list[str]]:
    """Return the methods that a figure has room for, each with its own look, and the rest's names.

    Methods that the user ran are kept before those that have only committed results.
    """

    def only_committed(entry: Entry) -> bool:
        return all(run.committed for row in entry.rows.values() for run in row.runs)

    left_out = [entry.name for entry in sorted(entries, key=only_committed)[looks.MAX_SERIES :]]
    kept = [entry for entry in entries if entry.name not in left_out]
    numbers = looks.distinct(entry.style for entry in kept)
    return [replace(e, style=number) for e, number in zip(kept, numbers, strict=True)], left_out


@cache
def _glyphs() -> set[int]:
    return set(font_manager.get_font(font_manager.findfont(_FONT)).get_charmap())


def legible(text: str, width: int = 44, lines: int = 2) -> str:
    """Wrap `text`, and spell out each character that the font lacks."""
    known = _glyphs()
    text = "".join(c if ord(c) in known else f"[U+{ord(c):04X}]" for c in " ".join(text.split()))
    return textwrap.fill(text, width, max_lines=lines, placeholder="…")


def log_axis(axis: Any, ticks: Sequence[float] | None = None) -> None:
    """Label a logarithmic axis with plain numbers, at `ticks` or else at round values in view."""
    if ticks is None:
        low, high = axis.get_view_interval()
        steps = (1, 2, 5) if high / low < 150 else (1,)
        powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
        ticks = [t for p in powers for s in steps if low <= (t := s * 10.0**p) <= high]
        ticks = ticks[:: len(ticks) // 8 + 1] if len(ticks) > 1 else [low * 1.01, high / 1.01]
    axis.set_major_locator(ticker.FixedLocator(ticks))
    axis.set_major_formatter(lambda value, _: f"{value:,.0f}" if value >= 100 else f"{value:.3g}")
    axis.set_minor_locator(ticker.NullLocator())


class Canvas:
    """A figure with a panel for each title, two side by side, above one legend.

    The `gid` in a legend entry's look is also given to the entry's line and name.
    """

    def __init__(
        self, titles: Sequence[str], legend: Sequence[tuple[str, dict[str, Any]]], *, private: bool
    ) -> None:
        across = min(len(titles), 2)
        down = math.ceil(len(titles) / across)
        width = PAGE if across > 1 else COLUMN
        # A long legend gets two columns, even under one panel.
        letters = (16, 4) if across == 1 and len(legend) > 10 else (36, 2)
        names = [legible(name, *letters) for name, _ in legend]
        longest = max((len(line) for name in names for line in name.splitlines()), default=1)
        columns = max(int(width // (0.5 + _LETTER * longest)), 1)
        lines = math.ceil(len(names) / columns) + sum(name.count("\n") for name in names)
        if private:
            lines += 1  # For the warning.
        below = _LINE * lines + 0.08
        panel = _TOP + _PLOT + _BOTTOM
        height = down * panel + below
        self.figure = Figure(figsize=(width, height))
        self.panels: list[Axes] = []
        for index, title in enumerate(titles):
            left = index % across * width / across + _LEFT
            bottom = height - (index // across + 1) * panel + _BOTTOM
            box = (
                left / width,
                bottom / height,
                1 / across - (_LEFT + _RIGHT) / width,
                _PLOT / height,
            )
            self.panels.append(self.figure.add_axes(box))
            self.panels[-1].set_title(legible(title, 38, 1))
            self.panels[-1].grid(True)
        if legend:
            drawn = self.figure.legend(
                [Line2D([], [], **look) for _, look in legend],
                ["."] * len(names),  # A name that starts with an underscore would be left out.
                loc="upper center",
                bbox_to_anchor=(0.5, (below + 0.04) / height),
                ncols=columns,
                handlelength=2.8,
                columnspacing=1.0,
            )
            for text, name in zip(drawn.get_texts(), names, strict=True):
                text.set_text(name)
            for (_, look), *artists in zip(legend, drawn.get_lines(), drawn.texts, strict=True):
                for artist in artists:
                    artist.set_gid(look.get("gid"))
        if private:
            warn(self.figure)


def warn(figure: Figure) -> None:
    """Write under a figure that it was computed from private data without noise."""
    figure.text(0.5, 0.04 / figure.get_figheight(), _WARNING, ha="center", size=6, color="0.3")


def saved(
    figure: Figure,
    name: str,
    title: str,
    caption: str,
    left_out: Sequence[str] = (),
    dpi: int = 300,
    regions: Sequence[Region] = (),
) -> RenderedFigure:
    """Render a figure without dates or versions, so that its bytes repeat."""
    png = io.BytesIO()
    pdf = io.BytesIO()
    svg = io.StringIO()
    figure.savefig(png, format="png", dpi=dpi, metadata={"Software": None})
    unsigned = dict.fromkeys(("Creator", "Producer", "CreationDate"))
    figure.savefig(pdf, format="pdf", metadata=unsigned)
    if not regions:
        with mpl.rc_context({"svg.hashsalt": name}):  # No two figures of a page may share an id.
            figure.savefig(svg, format="svg", metadata=dict.fromkeys(("Creator", "Date")))
    return RenderedFigure(
        name,
        title,
        caption,
        png.getvalue(),
        pdf.getvalue(),
        inches=(figure.get_figwidth(), figure.get_figheight()),
        wide=figure.get_figwidth() > COLUMN,
        omitted=f"Left out: {', '.join(left_out)}." if left_out else "",
        svg=svg.getvalue(),
        regions=regions,
    )
