"""The report as one HTML page that needs no other file."""

import base64
import html
import json
import zlib
from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

import jinja2
from markupsafe import Markup

from ppds_bench.core import Json
from ppds_bench.report import pictures
from ppds_bench.report.document import KEY, PRIVACY_KEY, TITLE, Document
from ppds_bench.report.formats import csv_markdown
from ppds_bench.report.formats.latex import Layout
from ppds_bench.report.pictures import ReadPicture
from ppds_bench.report.rows import Row
from ppds_bench.report.runs import RunResult
from ppds_bench.report.sections import Section, slug
from ppds_bench.report.tables import evidence
from ppds_bench.report.tables.table import Column, FormattedCell, LineFilters, Table, about
from ppds_bench.store.run_table import privacy_line

MAX_RECEIPTS = 20
"""Runs listed for each row. The CSV file has the rest."""
MAX_PLOTS = 24
_PLOTS = {
    "roc": "ROC curves of the membership attacks",
    "pairs": "The closest real and synthetic pairs",
    "pca": "Real and synthetic images, by PCA",
    "tsne": "Real and synthetic images, by t-SNE",
    "associations": "Ties between columns, synthetic minus real",
}
_LONG = 32
_escaped = lru_cache(4096)(html.escape)


class Picture(NamedTuple):
    content: bytes | None
    caption: str
    about: LineFilters


class Examples(NamedTuple):
    samples: list[Json]
    caption: str
    about: LineFilters


class _Filters:
    """What readers can filter by. Each choice has a token, such as m3 for the fourth method."""

    def __init__(self) -> None:
        self.choices: dict[str, dict[str, str]] = {"dataset": {}, "budget": {}, "method": {}}

    def tokens(self, about: LineFilters) -> str:
        return " ".join(
            known.setdefault(name, f"{kind[0]}{len(known)}")
            for kind, known in self.choices.items()
            for name in getattr(about, kind)
        )


def _source(content: bytes) -> Markup:
    return Markup(f"data:image/png;base64,{base64.b64encode(content).decode()}")


def _whose(row: Row) -> str:
    return f"{row.name}, {row.variant.budget.label}"


def _grid_rows(section: Section) -> list[Row]:
    """Return the row that stands for each method and budget."""
    rows = [rows.get(budget) for rows in section.grid.values() for budget in section.grid_budgets]
    return [row for row in rows if row and row.runs and row.shown]


def _sheets(section: Section, read: ReadPicture) -> list[Picture]:
    """Return a picture of the samples of each method and budget."""
    return [sheet for row in _grid_rows(section) if (sheet := _sheet(section, row, read))]


def _examples(section: Section, read: ReadPicture) -> list[Examples]:
    """Return a few samples to read or hear, of each method and budget."""
    return [
        Examples(samples, f"{_whose(row)}: {row.variant.guarantee}; {row.setting}", about(row))
        for row in _grid_rows(section)
        if (samples := pictures.examples(row, read))
    ]


def _sheet(section: Section, row: Row, read: ReadPicture) -> Picture | None:
    """Return a row's sample images or histograms, or a caption that says why there are none."""
    if why := pictures.withheld(row):
        return Picture(None, f"{_whose(row)}: {why}", about(row))
    content = pictures.stored(row, section.dataset.layout.picture, read)
    if not content:
        if not section.dataset.layout.follows_sok:
            return None
        what = "no picture stored"
    elif row.variant.baseline == "real":
        what = "real records, not synthetic"
    else:
        what = f"{row.variant.guarantee}; {row.setting}"
    return Picture(content, f"{_whose(row)}: {what}", about(row))


def _plots(section: Section, read: ReadPicture) -> list[Picture]:
    """Return the metrics' stored plots, starting with the rows that leak most.

    The closest pairs show real records, so they are left out for private data.
    """

    def leak(row: Row) -> float:
        attack = evidence.strongest(row)
        return (attack.found.value or 0) if attack else 0

    names = [name for name in _PLOTS if not (section.dataset.private and name == "pairs")]
    plots: list[Picture] = []
    for row in sorted((row for row in section.rows if row.shown), key=leak, reverse=True):
        for name in names:
            if len(plots) < MAX_PLOTS and (content := pictures.stored(row, name, read)):
                caption = f"{_PLOTS[name]}: {_whose(row)}, {row.variant.guarantee}; {row.setting}."
                plots.append(Picture(content, caption, about(row)))
    return plots


def _receipts(row: Row) -> list[tuple[Json, list[RunResult]]]:
    """Return the row's distinct privacy receipts, each with the runs that have it."""
    alike = defaultdict(list)
    for run in sorted(row.runs, key=lambda run: (run.seed, run.repeat))[:MAX_RECEIPTS]:
        alike[json.dumps(run.privacy)].append(run)
    return [(runs[0].privacy, runs) for runs in alike.values()]


def _downloads(table: Table, layout: Layout) -> Markup:
    """Return the shown lines as compressed CSV and LaTeX, for the page's download buttons."""
    pieces = json.dumps({"csv": csv_markdown.csv_lines(table, table.shown), "tex": vars(layout)})
    return Markup(base64.b64encode(zlib.compress(pieces.encode(), 3)).decode())


def _cell(cell: FormattedCell, column: Column, padded: bool) -> str:
    """Return a cell as HTML. A table has up to 15,000, which is too many for the template."""
    text = f"<b>{_escaped(cell.text)}</b>" if cell.bold else _escaped(cell.text)
    if cell.spread or padded:
        spread = f" ± {cell.spread}" if cell.spread else ""
        text += f"<small>{spread}</small>"
    if len(cell.mark) > 1:
        text += f"<sup> {cell.mark}</sup>"
    elif cell.mark:
        text += f'<sup class="letter"> {cell.mark}</sup>'
    if cell.value is not None:
        return f'<td data-v="{cell.value:.6g}">{text}</td>'
    classes = []
    if column.kind == "text":
        classes.append("t")
    if len(cell.text) > _LONG:
        classes.append("long")
    if cell.text.startswith(("failed", "violated")):
        classes.append("bad")
    return f'<td class="{" ".join(classes)}">{text}</td>' if classes else f"<td>{text}</td>"


def _cells(table: Table, cells: list[FormattedCell]) -> Markup:
    rest = slice(table.naming, None)
    return Markup("".join(map(_cell, cells[rest], table.header[rest], table.padded[rest])))


def as_html(document: Document, layouts: Mapping[str, Layout], read: ReadPicture) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("ppds_bench.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    filters = _Filters()
    for chapter in document.chapters:
        filters.tokens(LineFilters(dataset=[chapter.section.label]))
        for row in chapter.section.rows:
            if row.shown:
                filters.tokens(about(row))
    environment.globals.update(
        LineFilters=LineFilters,
        about=about,
        filters=filters,
        slug=slug,
        source=_source,
        cells=_cells,
        downloads=lambda table: _downloads(table, layouts[table.name]),
        sheets=lambda section: _sheets(section, read),
        examples=lambda section: _examples(section, read),
        plots=lambda section: _plots(section, read),
        receipts=_receipts,
        releases=evidence.releases,
        privacy_line=privacy_line,
        MAX_RECEIPTS=MAX_RECEIPTS,
        MAX_PLOTS=MAX_PLOTS,
    )
    template = environment.get_template("report.html")
    return template.render(title=TITLE, key=KEY, privacy_key=PRIVACY_KEY, document=document)
