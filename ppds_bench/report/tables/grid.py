"""A table, apart from the format that it is written in."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from ppds_bench.report.rows import Row
from ppds_bench.report.stats import Mean
from ppds_bench.store.run_table import bound_text

MAX_LINES = 800
MISSING = "–"
Content = str | float | Mean | None


class Column(NamedTuple):
    key: str
    """Its name in the CSV file. Without one, the column is only for reading."""
    label: str
    """Without one, the column is only in the CSV file."""
    kind: Literal["text", "number", "mean", "bound"] = "text"
    style: str = ".1f"


class Line(NamedTuple):
    cells: Sequence[Content]
    n: int = 0
    """A mean over another number of fits says so."""
    shown: bool = True
    marked: bool = False
    signed: bool = False


class Shown(NamedTuple):
    """A cell as people read it."""

    text: str
    value: float | None = None
    spread: str = ""
    n: str = ""
    bold: bool = False


@dataclass
class Table:
    name: str
    title: str
    columns: Sequence[Column]
    lines: Sequence[Line]
    notes: list[str] = field(default_factory=list)
    grouped: bool = False
    """Lines with the same first cell belong together."""

    @cached_property
    def header(self) -> list[Column]:
        return [column for column in self.columns if column.label]

    @cached_property
    def body(self) -> list[list[Shown]]:
        return [
            [
                _shown(cell, column, line)
                for cell, column in zip(line.cells, self.columns, strict=True)
                if column.label
            ]
            for line in [line for line in self.lines if line.shown][:MAX_LINES]
        ]

    @cached_property
    def padded(self) -> list[bool]:
        """Columns in which a cell without an interval leaves room for one, so that digits align."""
        return [any(cells[i].spread for cells in self.body) for i in range(len(self.header))]

    @property
    def footnotes(self) -> list[str]:
        if len(self.body) == len(self.lines):
            return self.notes
        cut = f"{len(self.body):,} of {len(self.lines):,} rows are shown; {self.name}.csv has all."
        return [cut, *self.notes]


def _figure(value: float, style: str) -> str:
    text = f"{value:,.0f}" if style.endswith("g") and abs(value) >= 1000 else f"{value:{style}}"
    if not text.strip("+-0."):
        return text.lstrip("+-")
    return "−" + text[1:] if text.startswith("-") else text


def _shown(cell: Content, column: Column, line: Line) -> Shown:
    if isinstance(cell, str):
        return Shown(cell, bold=line.marked)
    if cell is None:
        return Shown(MISSING)
    if not isinstance(cell, Mean):
        if column.kind == "bound":
            return Shown(bound_text(cell), cell)
        return Shown(_figure(cell, "+" * line.signed + column.style), cell, bold=line.marked)
    if cell.value is None:
        return Shown(cell.lack if cell.failed else MISSING)
    half, style = cell.half, ".2g" if column.style.endswith("g") else column.style
    spread = "" if half is None else _figure(half, ".0f" if half >= 10 and "g" in style else style)
    n = "" if cell.n == line.n else f"n={cell.n}"
    return Shown(_figure(cell.value, column.style), cell.value, spread, n, cell.best)


def lead_columns(*, budget: bool) -> list[Column]:
    """The columns that say which row a line is about."""
    return [
        Column("scenario", ""),
        *(Column(key, "", "number") for key in ("eps", "delta", "fraction")),
        Column("", "Budget" if budget else ""),
        Column("method", "Method"),
        Column("setting", "Setting"),
        Column("guarantee", "Guarantee"),
    ]


def lead(row: Row) -> list[Content]:
    variant = row.variant
    return [*variant.budget, variant.budget.label, variant.method, row.setting, variant.guarantee]


N = Column("n", "n", "number", "d")
