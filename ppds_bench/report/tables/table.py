"""The columns, lines and cells of a table, independent of the output format."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from string import ascii_lowercase
from typing import Literal, NamedTuple

from ppds_bench.report.rows import Row
from ppds_bench.report.stats import Mean
from ppds_bench.store.run_table import bound_text

MAX_LINES = 800
MISSING = "–"
NAMING, FOREMOST, LEADING, USUAL, LAST = range(5)
"""Where people see a column. Those that name a line stay in view beside all the others."""
Content = str | float | Mean | None


class Column(NamedTuple):
    key: str
    """Its name in the CSV file. Without one, the column is only for reading."""
    label: str
    """Without one, the column is only in the CSV file."""
    kind: Literal["text", "number", "mean", "bound"] = "text"
    style: str = ".1f"
    place: int = USUAL
    lower: bool = False
    """Whether lower figures are the better ones."""
    unit: str = ""
    group: str = ""
    """A heading that it shares with its neighbours."""
    in_latex: bool = True
    """False for long text that another table has, and that would make this one many pages."""


class LineFilters(NamedTuple):
    """What readers can filter a line by."""

    method: Sequence[str] = ()
    budget: Sequence[str] = ()
    dataset: Sequence[str] = ()


class Line(NamedTuple):
    cells: Sequence[Content]
    n: int = 0
    """A mean over another number of fits says so, unless this is 0."""
    shown: bool = True
    about: LineFilters = LineFilters()
    group: str = ""
    """Neighbouring lines of one group belong together."""
    marked: bool = False
    alarming: bool = False
    signed: bool = False
    percent: bool = False
    """Its figures are shares, which people read in percent."""
    lower: bool = False
    """As for a column, in a table whose lines hold different metrics."""


class FormattedCell(NamedTuple):
    """A cell as people read it."""

    text: str
    value: float | None = None
    spread: str = ""
    mark: str = ""
    """A superscript: another number of fits, or the letter of a note."""
    bold: bool = False


@dataclass
class Table:
    name: str
    title: str
    columns: Sequence[Column]
    lines: Sequence[Line]
    notes: list[str] = field(default_factory=list)
    sorting: Literal["lines", "groups", "within groups", "none"] = "lines"
    """What a reader's sorting moves. A table of sentences has `none`."""
    context: dict[str, str] = field(default_factory=dict)
    """Starts each row of the CSV file, so that files can be joined."""
    width: float | None = None
    """In TeX's points, if the user has given the most that it may take."""
    latex_caption: str | None = None
    """LaTeX that the user wrote on purpose, which stands for the title in that format."""

    @cached_property
    def _order(self) -> list[int]:
        labelled = (i for i, column in enumerate(self.columns) if column.label)
        return sorted(labelled, key=lambda i: self.columns[i].place)

    @cached_property
    def header(self) -> list[Column]:
        return [self.columns[i] for i in self._order]

    @cached_property
    def naming(self) -> int:
        """How many of the first columns name a line."""
        return max(sum(column.place == NAMING for column in self.header), 1)

    @cached_property
    def shown(self) -> list[Line]:
        return list(islice((line for line in self.lines if line.shown), MAX_LINES))

    @cached_property
    def letters(self) -> dict[str, str]:
        """A letter for each note on a single figure."""
        cells = (cell for line in self.shown for cell in line.cells)
        notes = dict.fromkeys(cell.note for cell in cells if isinstance(cell, Mean) and cell.note)
        return {note: ascii_lowercase[i % 26] * (i // 26 + 1) for i, note in enumerate(notes)}

    @cached_property
    def body(self) -> list[list[FormattedCell]]:
        return [
            [_shown(line.cells[i], self.columns[i], line, self.letters) for i in self._order]
            for line in self.shown
        ]

    @cached_property
    def padded(self) -> list[bool]:
        """For each column, whether its cells leave room for an interval, so that digits align."""
        return [any(cells[i].spread for cells in self.body) for i in range(len(self.header))]

    @property
    def footnotes(self) -> list[str]:
        """The notes under the table, with its privacy warning, since it may be used alone."""
        notes = [f"Computed from {self.context['data']}."] if "data" in self.context else []
        if (shown := len(self.shown)) < len(self.lines):
            notes.append(
                f"{shown:,} of {len(self.lines):,} rows are shown; {self.name}.csv has all."
            )
        return [*notes, *self.notes, *(f"({a}) {note}." for note, a in self.letters.items())]


def figure_text(value: float, style: str) -> str:
    """Format a number, with a true minus sign, and without a sign on zero."""
    text = f"{value:,.0f}" if style.endswith("g") and abs(value) >= 1000 else f"{value:{style}}"
    if not text.strip("+-0."):
        return text.lstrip("+-")
    return "−" + text[1:] if text.startswith("-") else text


def _shown(cell: Content, column: Column, line: Line, letters: dict[str, str]) -> FormattedCell:
    """Format a cell for people to read."""
    if isinstance(cell, str):
        return FormattedCell(cell, bold=line.marked)
    if cell is None:
        return FormattedCell(MISSING)
    scale, style, unit = 1, column.style, column.unit
    if line.percent and style != "d":
        scale, style, unit = 100, ".2f", "%"
    if not isinstance(cell, Mean):
        if column.kind == "bound":
            return FormattedCell(bound_text(cell), cell)
        text = figure_text(scale * cell, f"+{style}" if line.signed else style)
        return FormattedCell(text + unit, cell, bold=line.marked)
    if cell.value is None:
        return FormattedCell(cell.lack if cell.failed else MISSING)
    spread = ""
    if (half := cell.half) is not None:
        rough = ".0f" if half >= 10 else ".2g"
        spread = figure_text(scale * half, rough if style.endswith("g") else style)
    mark = letters.get(cell.note, "")
    if not mark and line.n and cell.n != line.n:
        mark = f"n={cell.n}"
    return FormattedCell(
        figure_text(scale * cell.value, style) + unit, cell.value, spread, mark, cell.best
    )


def lead_columns(*, budget: bool, ranked: bool = True) -> list[Column]:
    """The columns that say which row a line is about: those of `Row.lead`.

    In LaTeX, only the tables that rank or compare the rows repeat their settings.
    """
    return [
        Column("scenario", ""),
        *(Column(key, "", "number") for key in ("eps", "delta", "fraction")),
        Column("", "Method", place=NAMING),
        Column("", "Budget" if budget else "", place=NAMING),
        Column("method", ""),
        Column("setting", "Setting", place=LAST, in_latex=ranked),
        Column("guarantee", "Guarantee", place=LEADING),
    ]


def about(row: Row) -> LineFilters:
    return LineFilters([row.variant.printed], [row.variant.budget.label])


def line_of(row: Row, cells: Sequence[Content], n: int = 0) -> Line:
    """Return a row's line: its cells under `lead_columns`, and then `cells`."""
    return Line([*row.lead, *cells], n, row.shown, about(row), row.variant.budget.label)


N = Column("n", "n", "number", "d")
