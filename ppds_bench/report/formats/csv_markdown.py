"""Tables as CSV and as Markdown."""

import csv
import io
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain

from ppds_bench.core.escape import csv_text, markdown_text
from ppds_bench.report.stats import Mean
from ppds_bench.report.tables.table import Column, Content, FormattedCell, Line, Table

_escaped = lru_cache(4096)(markdown_text)


@lru_cache(4096)
def _quoted(text: str) -> str:
    """Return a text as one field of a CSV file."""
    line = io.StringIO()
    csv.writer(line, lineterminator="\n").writerow([text, ""])
    return line.getvalue().removesuffix(",\n")


def _field(cell: Content) -> str:
    if isinstance(cell, str):
        return _quoted(csv_text(cell))
    if isinstance(cell, Mean):
        return _quoted(cell.lack) if cell.failed else ""
    if cell is None:
        return ""
    return f"{cell:.10g}" if isinstance(cell, float) else str(cell)


def _mean_fields(cell: Content) -> str:
    """Return a mean's four CSV fields: its value, interval, number of fits and mark."""
    if not isinstance(cell, Mean):
        return f"{_field(cell)},,,"
    mark = "best" if cell.best else ""
    if cell.failed:
        mark = f"{mark}; {cell.failed} {cell.lack}".lstrip("; ")
    if cell.note:
        mark = csv_text(f"{mark}; {cell.note}".lstrip("; "))
    if cell.value is None:
        return f",,0,{_quoted(mark)}"
    half = f"{cell.half:.6g}" if cell.n > 1 else ""
    return f"{cell.value:.6g},{half},{cell.n},{_quoted(mark)}"


def as_csv(table: Table) -> str:
    return "".join(csv_lines(table, table.lines))


def csv_lines(table: Table, lines: Sequence[Line]) -> list[str]:
    """The header, and then one text for each line.

    A large store repeats its texts on many thousands of lines, so each is quoted only once.
    """
    header = list(table.context)
    fields: list[Iterable[str]] = [[_field(text)] * len(lines) for text in table.context.values()]
    by_column = zip(*(line.cells for line in lines), strict=True)
    for column, cells in zip(table.columns, by_column, strict=True):
        if column.kind == "mean" and column.key:
            header += [column.key + end for end in ("", "_ci95", "_n", "_mark")]
            fields.append(map(_mean_fields, cells))
        elif column.key:
            header.append(column.key)
            distinct = {cell: _field(cell) for cell in set(cells)}
            fields.append([distinct[cell] for cell in cells])
    rows = chain([map(_quoted, header)], zip(*fields, strict=True))
    return [",".join(row) + "\n" for row in rows]


def cell_text(cell: FormattedCell) -> str:
    """Return a cell as plain text, with its interval and its mark."""
    text = cell.text
    if cell.spread:
        text += f" ± {cell.spread}"
    if cell.mark:
        text += f" ({cell.mark})"
    return text


def _heading(column: Column) -> str:
    return f"{column.group}, {column.label}" if column.group else column.label


def plain_grid(table: Table) -> list[list[str]]:
    return [
        list(map(_heading, table.header)),
        *(list(map(cell_text, cells)) for cells in table.body),
    ]


def _markdown_cell(cell: FormattedCell) -> str:
    text = cell_text(cell) if cell.value is not None else _escaped(cell.text)
    return f"**{text}**" if cell.bold and text else text


def as_markdown(table: Table) -> str:
    lines = [
        [_escaped(_heading(column)) for column in table.header],
        [":--" if column.kind == "text" else "--:" for column in table.header],
        *([_markdown_cell(cell) for cell in line] for line in table.body),
    ]
    grid = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    parts = [f"### {_escaped(table.title)}", grid, _escaped(" ".join(table.footnotes))]
    return "\n\n".join(part for part in parts if part) + "\n"
