"""Tables as booktabs LaTeX at 8 pt. One that is too wide is split into panels, and never shrunk."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from ppds_bench.report.formats.latex_text import CHARACTER, latex_text, tidy, width_of, wrapped
from ppds_bench.report.tables.table import Column, FormattedCell, Table

COLUMN_WIDTH, TEXT_WIDTH = 215.0, 340.0
"""In points: within the narrowest usual column of two, and the narrowest usual single column."""
_GAP, _BOLD = 6.0, 1.17
_NAME_SHARE, _TEXT_SHARE = 0.3, 0.48
"""Of the table's width, the most for a name and for other text, which wrap beyond it."""
_PAGE_LINES, _CELL_LINES = 52, 24
_FOOT = r"\bottomrule" "\n" r"\end{tabular}\par\smallskip"
_NOTES = r"\fontsize{7}{8.5}\selectfont\raggedright"


class BodyLine(NamedTuple):
    panels: list[str]
    height: int
    group: str


@dataclass
class Layout:
    """A table in pieces. The page's script joins them as `text` does, for the lines in view."""

    start: str
    restart: str
    heads: list[str]
    lines: list[BodyLine]
    room: float
    """The lines that one float has for the body, since a float cannot break."""
    foot: str
    notes: str
    end: str

    def text(self) -> str:
        """Join the pieces into LaTeX, with as many floats as the lines need."""
        floats: list[list[BodyLine]] = [[]]
        for line in self.lines:
            if floats[-1] and sum(other.height for other in floats[-1]) + line.height > self.room:
                floats.append([])
            floats[-1].append(line)
        out = []
        for number, lines in enumerate(floats):
            out.append(self.restart if number else self.start)
            for panel, head in enumerate(self.heads):
                out.append(head)
                for index, line in enumerate(lines):
                    starts_group = index > 0 and line.group != lines[index - 1].group
                    space = r"\addlinespace[2pt]" if starts_group else ""
                    out.append(space + line.panels[panel])
                out.append(self.foot)
            if number == len(floats) - 1:
                out.append(self.notes)
            out.append(self.end)
        return "\n".join(out) + "\n"


class _TypesetColumn(NamedTuple):
    """A column, set in type. Each cell comes with its height in lines."""

    column: Column
    width: float
    head: tuple[str, int]
    cells: list[tuple[str, int]]


def layout_of(table: Table) -> Layout:
    """Typeset a table, split into panels that fit the page's width."""
    most = table.width or TEXT_WIDTH
    columns = [_typeset(table, index, most) for index in range(len(table.header))]
    names = columns[: table.naming]
    others = columns[table.naming :]
    panels = [[*names, *more] for more in _split(others, most - _width(names) - _GAP)]
    widest = max(map(_width, panels))
    kind = "table" if widest <= COLUMN_WIDTH else "table*"
    heads = [_head(panel) for panel in panels]
    notes = " ".join(table.footnotes)
    caption = latex_text(table.title.removesuffix("."))
    stop = "" if table.title.endswith(("?", "!")) else "."
    around = math.ceil((width_of(notes) + 1.3 * width_of(table.title)) / max(widest, COLUMN_WIDTH))
    begin = rf"\begin{{{kind}}}"
    size = r"\fontsize{8}{9.5}\selectfont\setlength{\tabcolsep}{3pt}"
    first = rf"\caption{{{caption}{stop}}}\label{{tab:{table.name}}}"
    again = rf"\addtocounter{{table}}{{-1}}\caption{{{caption} (continued).}}"
    span = min(max(widest, COLUMN_WIDTH), most)
    needs = r"% Needs \usepackage{booktabs}."
    return Layout(
        "\n".join([needs, CHARACTER, begin, r"\centering", first, r"\smallskip" + size]),
        "\n".join([begin, r"\centering", again, r"\smallskip" + size]),
        [text for text, _ in heads],
        [
            BodyLine(
                [" & ".join(c.cells[index][0] for c in panel) + r" \\" for panel in panels],
                sum(max(c.cells[index][1] for c in panel) for panel in panels),
                line.group,
            )
            for index, line in enumerate(table.shown)
        ],
        0.9 * (_PAGE_LINES - around - sum(height + 1.5 for _, height in heads)),
        _FOOT,
        rf"\parbox{{{span:.0f}pt}}{{{_NOTES} {wrapped(notes, span, 100)[0]}}}",
        rf"\end{{{kind}}}",
    )


def _width(columns: Sequence[_TypesetColumn]) -> float:
    return sum(column.width + _GAP for column in columns) - _GAP


def _split(columns: Sequence[_TypesetColumn], room: float) -> list[list[_TypesetColumn]]:
    """Split columns into panels within `room`, keeping those under one heading together."""
    panels: list[list[_TypesetColumn]] = [[]]
    for group, members in groupby(columns, lambda c: c.column.group):
        together = list(members)
        if group and panels[-1] and _width(panels[-1] + together) > room:
            panels.append([])
        for column in together:
            if panels[-1] and _width([*panels[-1], column]) > room:
                panels.append([])
            panels[-1].append(column)
    return panels


def _text_share(table: Table, index: int, most: float) -> float:
    """Return the largest share of the table's width that a column of text may take."""
    if table.sorting == "none":  # Its sentences share the width evenly.
        return 0.8 / (len(table.header) - 1) - _GAP / most if index else 0.19
    if index < table.naming:
        return min(_NAME_SHARE, _TEXT_SHARE / table.naming)
    return _TEXT_SHARE


def _heading_width(table: Table, column: Column) -> float:
    """Return the least width that a column's heading needs. A long one may wrap."""
    label = tidy(column.label)
    if len(label) <= 12:
        least = width_of(label)
    else:
        least = max(width_of(label) / 1.5, *map(width_of, label.split()))
    alone_in_group = [other.group for other in table.header].count(column.group) < 2
    if column.group and alone_in_group:
        least = max(least, width_of(tidy(column.group)))
    return least


def _typeset(table: Table, index: int, most: float) -> _TypesetColumn:
    """Typeset one column of a table that is at most `most` points wide."""
    column = table.header[index]
    cells = [line[index] for line in table.body]
    if column.kind == "text":
        share = _text_share(table, index, most)
        natural = max((width_of(tidy(c.text)) * (_BOLD if c.bold else 1) for c in cells), default=0)
        width = min(natural, share * most)
        done = [_words(cell.text, width, "t", r"\raggedright", bold=cell.bold) for cell in cells]
    else:
        room = max((cell.spread for cell in cells), key=len, default="")
        figures = [_figure(cell, room) for cell in cells]
        width = max((w for _, w in figures), default=0)
        done = [(text, 1) for text, _ in figures]
    width = max(width, min(_heading_width(table, column), _NAME_SHARE * most))
    ragged = r"\raggedright" if column.kind == "text" else r"\raggedleft"
    return _TypesetColumn(column, width, _words(tidy(column.label), width, "b", ragged), done)


def _words(
    text: str, width: float, side: str, ragged: str, *, bold: bool = False
) -> tuple[str, int]:
    """Return a text as LaTeX, wrapped if it passes `width`, and its height in lines."""
    room = width / _BOLD if bold else width
    fits = width_of(tidy(text)) <= room + 1e-6
    words, lines = (latex_text(text), 1) if fits else wrapped(text, room, _CELL_LINES)
    words = rf"\textbf{{{words}}}" if bold and words else words
    box = rf"\parbox[{side}]{{{width:.0f}pt}}{{{ragged}\strut {words}\strut}}"
    return words if fits else box, lines


def _figure(cell: FormattedCell, room: str) -> tuple[str, float]:
    """Return a number and its interval as LaTeX, and their width.

    `room` is the column's longest interval, which a number without one leaves room for.
    """
    text, width = latex_text(cell.text), width_of(cell.text)
    if cell.bold:
        text, width = rf"\textbf{{{text}}}", width * _BOLD
    spread = cell.spread or room
    interval, mark, extra_width = "", "", 0.0
    if spread:
        interval = rf"\,$\pm$\,{latex_text(spread)}"
        extra_width += 9.5 + width_of(spread)
    if len(cell.mark) > 1:
        mark = rf"$^{{{cell.mark}}}$"
        extra_width += 5 * len(cell.mark)
    elif cell.mark:  # A note's letter hangs in the gap between two columns.
        mark = rf"\rlap{{$^{{{cell.mark}}}$}}"
    width += extra_width
    if cell.spread or not interval:
        return text + interval + mark, width
    return rf"{text}{mark}\hphantom{{{interval}}}", width


def _head(panel: Sequence[_TypesetColumn]) -> tuple[str, int]:
    """Return the start of a panel's tabular, down to its first line, and its height in lines."""
    alignment = "".join("l" if c.column.kind == "text" else "r" for c in panel)
    out = [rf"\begin{{tabular}}{{@{{}}{alignment}@{{}}}}", r"\toprule"]
    height = max(column.head[1] for column in panel)
    if any(c.column.group for c in panel):
        spans, rules, start, tallest = [], "", 1, 1
        for group, members in groupby(panel, lambda c: c.column.group):
            under = list(members)
            text, lines = _words(group, _width(under), "b", r"\centering")
            end = start + len(under) - 1
            tallest = max(tallest, lines)
            if group:
                form = "c@{}" if end == len(panel) else "c"
                spans.append(rf"\multicolumn{{{len(under)}}}{{{form}}}{{{text}}}")
                rules += rf"\cmidrule(l){{{start}-{end}}}"
            else:
                spans += [""] * len(under)
            start = end + 1
        out += [" & ".join(spans) + r" \\", rules]
        height += tallest + 1
    out += [" & ".join(column.head[0] for column in panel) + r" \\", r"\midrule"]
    return "\n".join(out), height


def document(body: Sequence[str]) -> str:
    start = [
        r"\documentclass[a4paper]{article}",
        r"\usepackage[margin=20mm]{geometry}",
        r"\usepackage{booktabs,float}",
        r"\floatplacement{table}{H}",
        r"\renewenvironment{table*}{\begin{table}}{\end{table}}",
        r"\raggedright\setlength{\parskip}{4pt}",
        CHARACTER,
        r"\begin{document}",
    ]
    return "\n".join([*start, *body, r"\end{document}"]) + "\n"
