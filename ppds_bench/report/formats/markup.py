"""Tables as CSV and as Markdown."""

import csv
import io
from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Any

from ppds_bench.core.escape import csv_text, markdown_text
from ppds_bench.report.stats import Mean
from ppds_bench.report.tables.grid import Content, Shown, Table


def _field(cell: Content) -> Any:
    if isinstance(cell, str):
        return csv_text(cell)
    if isinstance(cell, Mean):
        return cell.lack if cell.failed else None
    return f"{cell:.10g}" if isinstance(cell, float) else cell


def _mean_fields(cell: Content) -> tuple[Any, ...]:
    if not isinstance(cell, Mean):
        return _field(cell), None, None, None
    mark = "best" if cell.best else ""
    if cell.failed:
        mark = f"{mark}; {cell.failed} {cell.lack}".lstrip("; ")
    if cell.value is None:
        return None, None, 0, mark
    return f"{cell.value:.6g}", f"{cell.half:.6g}" if cell.n > 1 else None, cell.n, mark


def as_csv(table: Table, context: Mapping[str, str]) -> str:
    """Every row. Each starts with the `context`, so that files can be joined."""
    header = list(context)
    fields: list[Iterable[Any]] = [[_field(text)] * len(table.lines) for text in context.values()]
    by_column = zip(*(line.cells for line in table.lines), strict=True)
    for column, cells in zip(table.columns, by_column, strict=True):
        if column.kind == "mean":
            header += [column.key + end for end in ("", "_ci95", "_n", "_mark")]
            fields += zip(*map(_mean_fields, cells), strict=True)
        elif column.key:
            header.append(column.key)
            fields.append(map({cell: _field(cell) for cell in set(cells)}.get, cells))
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(chain([header], zip(*fields, strict=True)))
    return text.getvalue()


def plain(cell: Shown) -> str:
    return cell.text + f" ± {cell.spread}" * bool(cell.spread) + f" ({cell.n})" * bool(cell.n)


def _markdown_cell(cell: Shown) -> str:
    text = plain(cell) if cell.value is not None else markdown_text(cell.text)
    return f"**{text}**" if cell.bold and text else text


def as_markdown(table: Table, title: str, notes: list[str]) -> str:
    lines = [
        [markdown_text(column.label) for column in table.header],
        [":--" if column.kind == "text" else "--:" for column in table.header],
        *([_markdown_cell(cell) for cell in line] for line in table.body),
    ]
    grid = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    parts = [f"### {markdown_text(title)}", grid, markdown_text(" ".join(notes))]
    return "\n\n".join(part for part in parts if part) + "\n"
