"""Tables as booktabs LaTeX at 8 pt, for the page of a two-column paper.

A table that is too wide is split into panels, and one that is too long continues on more pages.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from ppds_bench.report.formats import latex_columns
from ppds_bench.report.formats.latex_columns import INTERVAL, Measured, Typeset, total_width, words
from ppds_bench.report.formats.latex_text import CHARACTER, latex_text, tidy, width_of, wrapped
from ppds_bench.report.tables.table import LAST, MISSING, FormattedCell, Table

COLUMN_WIDTH, TEXT_WIDTH, PAGE_HEIGHT = 215, 450, 546
"""In points: within a column and a page of `article`'s `twocolumn`, on A4 and on letter paper.
IEEEtran's are larger."""
PLACE_FLOATS = r"\ifdim\columnwidth<\textwidth\clearpage\fi"
"""In a text of two columns, sets the floats that are waiting for a page."""
_ONE_COLUMN_WIDTH = 340
"""The narrowest usual text width. Where a table passes the text width, graphicx may scale it."""
_FIT = (
    r"\providecommand{\ppdsfit}[1]{\sbox0{#1}\ifdefined\resizebox\ifdim\wd0>\linewidth"
    r"\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi\usebox0}"
)
_LINE, _NOTE_LINE, _CAPTION_LINE = 9.5, 8.5, 12.0
_RULES, _GROUP_SPACE, _AROUND_CAPTION = 16.0, 2.0, 16.0
"""Heights in points."""
_CAPTION_SCALE, _NOTE_SCALE = 1.2, 0.95
"""The widths of their type, as a share of that of the cells."""
_SHORT_NOTES, _NOTE_LINES, _BENEATH_LINES = 15, 36, 8
"""In lines: the most notes for one column of the paper, and where long texts are cut."""
_INDENT = 8
_NOTES = r"\fontsize{7}{8.5}\selectfont\raggedright"
_UNACCOUNTED = {"none": " (not DP)", "claimed": " (ε claimed)"}
_EMPTY = {"", MISSING}
_NO_LINE = "%"
"""In place of a line that has no value in a panel."""


class BodyLine(NamedTuple):
    panels: list[str]
    height: float
    """In lines of text, over all the panels."""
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

    def floats(self) -> list[list[BodyLine]]:
        """Split the lines among as many floats as they need. Each takes at most a page."""
        floats: list[list[BodyLine]] = [[]]
        for line in self.lines:
            if floats[-1] and sum(other.height for other in floats[-1]) + line.height > self.room:
                floats.append([])
            floats[-1].append(line)
        return floats

    def text(self) -> str:
        """Join the pieces into LaTeX."""
        floats = self.floats()
        out = []
        for number, lines in enumerate(floats):
            out.append(self.restart if number else self.start)
            for panel, head in enumerate(self.heads):
                if all(line.panels[panel] == _NO_LINE for line in lines):
                    continue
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


def layout_of(table: Table) -> Layout:
    """Typeset a table, split into panels that fit the page's width."""
    most = math.floor(table.width or TEXT_WIDTH)
    kept, left_out = _kept_columns(table)
    split, beneath = _panels(table, kept, most)
    panels = [latex_columns.typeset(panel, most) for panel in split]
    notes = " ".join([*table.footnotes, *left_out])
    width = most if beneath else _width(panels, most, notes)
    notes, note_lines = wrapped(notes, width / _NOTE_SCALE, _NOTE_LINES)
    heads = [_head(panel, width) for panel in panels]

    caption = table.latex_caption or tidy(table.title)
    caption_lines = math.ceil(
        _CAPTION_SCALE * width_of(f"Table 100: {caption} (continued)") / width
    )
    around = _AROUND_CAPTION + _CAPTION_LINE * caption_lines + _NOTE_LINE * note_lines
    around += sum(_RULES + _LINE * height for _, height in heads)

    environment = "table" if width <= COLUMN_WIDTH else "table*"
    needs = [r"% Needs \usepackage{booktabs}.", CHARACTER, INTERVAL]
    opening = closing = ""
    if width > _ONE_COLUMN_WIDTH:
        needs += [f"% In a text narrower than {width} pt it needs graphicx too.", _FIT]
        opening, closing = r"\ppdsfit{", "}"
    first, again = _captions(table)
    return Layout(
        "\n".join([*needs, _start(environment, first)]),
        _start(environment, again),
        [opening + text for text, _ in heads],
        _body(table, split, panels, beneath, width),
        (PAGE_HEIGHT - around) / _LINE,
        rf"\bottomrule\end{{tabular*}}{closing}\par\smallskip",
        rf"{opening}\parbox{{{width}pt}}{{{_NOTES} {notes}}}{closing}",
        rf"\end{{{environment}}}",
    )


def _panels(
    table: Table, kept: Sequence[int], most: float
) -> tuple[list[list[Measured]], list[Measured]]:
    """Return each panel's columns, and the columns whose text goes beneath its line.

    The last columns of text, such as the setting, go there if they would take another panel.
    """
    limit = min(0.3, 0.5 / table.naming) * most
    columns = [latex_columns.measured(table.header[i], _cells(table, i), limit) for i in kept]
    names, others = columns[: table.naming], columns[table.naming :]
    split = latex_columns.split(names, others, most)
    if len(split) == 1:
        return split, []
    last = [c for c in others if c.column.place == LAST and c.column.kind == "text"]
    return latex_columns.split(names, [c for c in others if c not in last], most), last


def _cells(table: Table, index: int) -> list[FormattedCell]:
    """Return a column's cells. A name in the first says if its row's ε is not accounted."""
    cells = [line[index] for line in table.body]
    keys = [column.key for column in table.header]
    if index or "guarantee" not in keys:
        return cells
    marks = (_UNACCOUNTED.get(line[keys.index("guarantee")].text, "") for line in table.body)
    return [cell._replace(text=cell.text + mark) for cell, mark in zip(cells, marks, strict=True)]


def _width(panels: Sequence[Sequence[Typeset]], most: int, notes: str) -> int:
    """Return the width of every panel and of the notes: a column's, if that is enough."""
    widest = max(map(total_width, panels))
    if widest <= COLUMN_WIDTH and width_of(notes) < _SHORT_NOTES * COLUMN_WIDTH:
        return min(COLUMN_WIDTH, most)
    if widest <= _ONE_COLUMN_WIDTH:
        return min(_ONE_COLUMN_WIDTH, most)
    return min(math.ceil(widest + latex_columns.GAP * max(map(len, panels))), most)


def _kept_columns(table: Table) -> tuple[list[int], list[str]]:
    """Return the places of the columns to print, and notes on those that are left out."""
    kept, notes = [], {}
    for index, column in enumerate(table.header):
        texts = {cells[index].text for cells in table.body}
        if index < table.naming:
            kept.append(index)
        elif not column.in_latex:
            notes[column.key] = f"The CSV file has each row's {column.key}."
        elif texts <= _EMPTY:
            notes["empty"] = "Columns without a value are left out."
        elif column.key == "guarantee":  # `_cells` puts it beside the name, to save width.
            if "dp" in texts:
                notes[column.key] = "Our ε is accounted, unless a name says otherwise."
        else:
            kept.append(index)
    return kept, list(notes.values())


def _captions(table: Table) -> tuple[str, str]:
    """Return the caption of the first float, and that of the later ones."""
    if table.latex_caption:
        caption = stem = table.latex_caption
    else:
        stem = latex_text(table.title.removesuffix("."))
        caption = stem if table.title.endswith(("?", "!")) else f"{stem}."
    return (
        rf"\caption{{{caption}}}\label{{tab:{table.name}}}",
        rf"\addtocounter{{table}}{{-1}}\caption[]{{{stem} (continued).}}",
    )


def _start(environment: str, caption: str) -> str:
    size = r"\smallskip\fontsize{8}{9.5}\selectfont\setlength{\tabcolsep}{2pt}"
    return "\n".join([rf"\begin{{{environment}}}", r"\centering", caption, size])


def _body(
    table: Table,
    split: Sequence[Sequence[Measured]],
    panels: Sequence[Sequence[Typeset]],
    beneath: Sequence[Measured],
    width: int,
) -> list[BodyLine]:
    """Return each line's part of every panel. A panel leaves out a line with no value in it."""
    lines = []
    for index, line in enumerate(table.shown):
        filled = [
            any(column.cells[index].text not in _EMPTY for column in panel[table.naming :])
            for panel in split
        ]
        more = ". ".join(filter(None, (column.cells[index].text for column in beneath)))
        filled[0] = filled[0] or bool(more) or not any(filled)
        starts_group = index > 0 and line.group != table.shown[index - 1].group
        parts, height = [], len(panels) * _GROUP_SPACE / _LINE if starts_group else 0.0
        for panel, has_value in zip(panels, filled, strict=True):
            cells = [column.cells[index] for column in panel]
            parts.append(" & ".join(text for text, _ in cells) + r" \\" if has_value else _NO_LINE)
            height += max(count for _, count in cells) if has_value else 0
        if more:
            text, count = _beneath(more, width)
            parts[0] += "\n" + text
            height += count
        lines.append(BodyLine(parts, height, line.group))
    return _unbroken(lines) if table.sorting == "groups" else lines


def _unbroken(lines: Sequence[BodyLine]) -> list[BodyLine]:
    """Give each group's height to its first line, so that no page ends within a group."""
    out = []
    for _, members in groupby(lines, lambda line: line.group):
        first, *rest = members
        out.append(first._replace(height=first.height + sum(line.height for line in rest)))
        out += [line._replace(height=0) for line in rest]
    return out


def _beneath(text: str, width: int) -> tuple[str, int]:
    """Return a line of smaller text across a panel, and its height in lines."""
    latex, lines = wrapped(text, width - _INDENT, _BENEATH_LINES)
    box = rf"\parbox[t]{{{width - _INDENT}pt}}{{{_NOTES} {latex}\strut}}"
    return rf"\rlap{{\hspace{{{_INDENT}pt}}{box}}} \\", lines


def _head(panel: Sequence[Typeset], width: int) -> tuple[str, float]:
    """Return the start of a panel's tabular, down to its first line, and its height in lines."""
    alignment = "".join("l" if c.column.kind == "text" else "r" for c in panel)
    stretched = rf"@{{\extracolsep{{\fill}}}}{alignment}@{{}}"
    out = [rf"\begin{{tabular*}}{{{width}pt}}{{{stretched}}}", r"\toprule"]
    height: float = max(column.head[1] for column in panel)
    if any(c.column.group for c in panel):
        spans, rules, start, tallest = [], "", 1, 1
        for group, members in groupby(panel, lambda c: c.column.group):
            under = list(members)
            text, lines = words(group, total_width(under), "b", r"\centering")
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
        height += tallest + 0.6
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
