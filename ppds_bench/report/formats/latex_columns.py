"""Set a table's columns in type: split them into panels, and share out the width of each."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from ppds_bench.report.formats.latex_text import latex_text, tidy, width_of, wrapped
from ppds_bench.report.tables.table import Column, FormattedCell

_SIX_POINTS = r"\fontsize{6}{6}\selectfont"
INTERVAL = rf"\providecommand{{\ppdspm}}[1]{{{{{_SIX_POINTS}\,$\pm$#1}}}}"
"""Sets half an interval after its mean."""
_PLUS_MINUS, _LETTER = 7.0, 2.0
GAP = 4.0
"""In points, between two columns."""
_BOLD = 1.17
_SMALL = 0.87
"""The widths of bold type and of an interval's type, as a share of the usual one."""
_CELL_LINES = 20
_SHORT_TEXT, _LONG_TEXT = 72.0, 115.0
"""In points, the least width to which a short and a long text are wrapped."""


class Measured(NamedTuple):
    """A column with its cells, and the least and the most width that it can use."""

    column: Column
    cells: Sequence[FormattedCell]
    least: float
    most: float
    need: float
    """Its claim on a panel's spare width, which grows with the length of its texts."""


class Typeset(NamedTuple):
    """A column, set in type. Each cell comes with its height in lines."""

    column: Column
    width: float
    head: tuple[str, int]
    cells: list[tuple[str, int]]


def measured(column: Column, cells: Sequence[FormattedCell], limit: float) -> Measured:
    """Measure a column. Its text and heading wrap if they would need more than `limit`."""
    label = tidy(column.label)
    heading = min(max(width_of(label) / 2.5, *map(width_of, label.split(" "))), limit)
    if column.kind != "text":
        room = _longest_spread(cells)
        least = max([heading, *(_figure(cell, room)[1] for cell in cells)])
        least += _LETTER if any(len(cell.mark) == 1 for cell in cells) else 0
        return Measured(column, cells, least, least, 0)
    widths = [width_of(tidy(cell.text)) * (_BOLD if cell.bold else 1) for cell in cells]
    most = max([heading, *widths])
    mean = sum(widths) / max(len(widths), 1)
    least = min(most, max(_SHORT_TEXT, min(0.7 * mean, _LONG_TEXT)), limit)
    return Measured(column, cells, max(least, heading), most, mean)


def _least(columns: Sequence[Measured]) -> float:
    return sum(column.least + GAP for column in columns) - GAP


def split(
    names: Sequence[Measured], others: Sequence[Measured], width: float
) -> list[list[Measured]]:
    """Split columns into panels within `width`, each of which starts with `names`.

    The columns under one heading stay together if a panel can hold them.
    """
    panels = [list(names)]
    for group, members in groupby(others, lambda measured: measured.column.group):
        together = _under_heading(list(members), width - _least(names) - GAP)
        for number, column in enumerate(together):
            wanted = together if group and not number else [column]
            if len(panels[-1]) > len(names) and _least([*panels[-1], *wanted]) > width:
                panels.append(list(names))
            panels[-1].append(column)
    return panels


def _under_heading(columns: list[Measured], room: float) -> list[Measured]:
    """Widen the columns under one heading, if a word of it would otherwise have to break."""
    words = tidy(columns[0].column.group).split(" ")
    extra = (min(max(map(width_of, words)), room) - _least(columns)) / len(columns)
    if extra <= 0:
        return columns
    return [c._replace(least=c.least + extra, most=max(c.most, c.least + extra)) for c in columns]


def typeset(panel: Sequence[Measured], width: float) -> list[Typeset]:
    """Set a panel in type. Its columns of text share what the others leave of `width`.

    The gaps between the columns come first, until they are twice `GAP`.
    """
    spare = max(width - _least(panel) - GAP * (len(panel) - 1), 0)
    widths = [column.least for column in panel]
    wanting = [index for index, column in enumerate(panel) if column.most > column.least]
    # Those that want the least for their need come first, and leave the rest to the others.
    wanting.sort(key=lambda index: (panel[index].most - panel[index].least) / panel[index].need)
    for place, index in enumerate(wanting):
        column = panel[index]
        share = spare * column.need / sum(panel[other].need for other in wanting[place:])
        extra = min(column.most - column.least, share)
        widths[index] += extra
        spare -= extra
    return [_typeset(column, own) for column, own in zip(panel, widths, strict=True)]


def total_width(columns: Sequence[Typeset]) -> float:
    return sum(column.width + GAP for column in columns) - GAP


def _typeset(measured: Measured, width: float) -> Typeset:
    column, cells = measured.column, measured.cells
    if column.kind == "text":
        ragged = r"\raggedright"
        done = [words(cell.text, width, "t", ragged, bold=cell.bold) for cell in cells]
    else:
        ragged, room = r"\raggedleft", _longest_spread(cells)
        done = [(_figure(cell, room)[0], 1) for cell in cells]
    return Typeset(column, width, words(column.label, width, "b", ragged), done)


def words(
    text: str, width: float, side: str, ragged: str, *, bold: bool = False
) -> tuple[str, int]:
    """Return a text as LaTeX, wrapped if it passes `width`, and its height in lines."""
    room = width / _BOLD if bold else width
    fits = width_of(tidy(text)) <= room + 1e-6
    latex, lines = (latex_text(text), 1) if fits else wrapped(text, room, _CELL_LINES)
    latex = rf"\textbf{{{latex}}}" if bold and latex else latex
    box = rf"\parbox[{side}]{{{width:.1f}pt}}{{{ragged}\strut {latex}\strut}}"
    return latex if fits else box, lines


def _longest_spread(cells: Sequence[FormattedCell]) -> str:
    return max((cell.spread for cell in cells), key=len, default="")


def _figure(cell: FormattedCell, room: str) -> tuple[str, float]:
    """Return a number and its interval as LaTeX, and their width.

    `room` is the column's longest interval. Each number leaves room for it, so that digits align.
    """
    text, width = latex_text(cell.text), width_of(cell.text)
    if cell.bold:
        text, width = rf"\textbf{{{text}}}", width * _BOLD
    if cell.spread:
        text += rf"\ppdspm{{{latex_text(cell.spread)}}}"
    if len(cell.mark) > 1:
        text += rf"$^{{{cell.mark}}}$"
        width += 5 * len(cell.mark)
    elif cell.mark:  # A note's letter hangs beside the figure, so that digits still align.
        text += rf"\rlap{{$^{{{cell.mark}}}$}}"
    if room:
        width += _PLUS_MINUS + _SMALL * width_of(room)
    if room and not cell.spread:
        text += rf"\hphantom{{\ppdspm{{{latex_text(room)}}}}}"
    elif digits := "0" * (len(room) - len(cell.spread)):
        text += rf"\hphantom{{{_SIX_POINTS} {digits}}}"
    return text, width
