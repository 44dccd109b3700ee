"""Tables as CSV and as Markdown."""

import csv
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any

from ppds_bench.core.escape import csv_text, markdown_text
from ppds_bench.report.stats import Mean
from ppds_bench.report.tables.table import Column, Content, FormattedCell, Line, Table

_escaped = lru_cache(4096)(markdown_text)


def _field(cell: Content) -> Any:
    if isinstance(cell, str):
        return csv_text(cell)
    if isinstance(cell, Mean):
        return cell.lack if cell.failed else None
    return f"{cell:.10g}" if isinstance(cell, float) else cell


def _mean_fields(cell: Content) -> tuple[Any, ...]:
    """Return a mean's four CSV fields: its value, interval, number of fits and mark."""
    if not isinstance(cell, Mean):
        return _field(cell), None, None, None
    mark = "best" if cell.best else ""
    if cell.failed:
        mark = f"{mark}; {cell.failed} {cell.lack}".lstrip("; ")
    if cell.note:
        mark = csv_text(f"{mark}; {cell.note}".lstrip("; "))
    if cell.value is None:
        return None, None, 0, mark
    return f"{cell.value:.6g}", f"{cell.half:.6g}" if cell.n > 1 else None, cell.n, mark


class _Lines(list[str]):
    """A list that `csv.writer` can write to, one item for each line."""

    write = list.append


def as_csv(table: Table) -> str:
    return "".join(csv_lines(table, table.lines))


def csv_lines(table: Table, lines: Sequence[Line]) -> list[str]:
    """The header, and then one text for each line."""
    header = list(table.context)
    fields: list[Iterable[Any]] = [[_field(text)] * len(lines) for text in table.context.values()]
    by_column = zip(*(line.cells for line in lines), strict=True)
    for column, cells in zip(table.columns, by_column, strict=True):
        if column.kind == "mean" and column.key:
            header += [column.key + end for end in ("", "_ci95", "_n", "_mark")]
            fields += zip(*map(_mean_fields, cells), strict=True)
        elif column.key:
            header.append(column.key)
            fields.append(map({cell: _field(cell) for cell in set(cells)}.get, cells))
    texts = _Lines()
    csv.writer(texts, lineterminator="\n").writerows(chain([header], zip(*fields, strict=True)))
    return texts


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
