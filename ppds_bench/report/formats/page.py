"""The report as HTML, which opens from its folder without a server or a network.

Pictures are files of their own, which a browser reads when they come into view. A small report is
one page. In a large one each section has its own, so that `index.html` stays quick to open.
"""

import base64
import html
import json
import zlib
from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache

import jinja2
from markupsafe import Markup

from ppds_bench.core import Json
from ppds_bench.report.document import KEY, PRIVACY_KEY, TITLE, Chapter, Document
from ppds_bench.report.formats import csv_markdown, page_plots
from ppds_bench.report.formats.latex import Layout
from ppds_bench.report.formats.page_filters import Filters
from ppds_bench.report.formats.page_pictures import MAX_PLOTS, Gallery
from ppds_bench.report.pictures import ReadPicture
from ppds_bench.report.rows import Row
from ppds_bench.report.runs import RunResult
from ppds_bench.report.sections import slug
from ppds_bench.report.tables import evidence
from ppds_bench.report.tables.table import Column, FormattedCell, Table, about
from ppds_bench.store.run_table import privacy_line

MAX_RECEIPTS = 20
"""Runs listed for each row. The CSV file has the rest."""
MAX_IN_ONE_PAGE = 400_000
"""The most characters of sections that stay in `index.html`."""
_LONG = 32
_escaped = lru_cache(4096)(html.escape)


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


def _environment(document: Document, layouts: Mapping[str, Layout]) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("ppds_bench.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    filters = Filters(document.chapters)
    environment.globals.update(
        document=document,
        title=TITLE,
        key=KEY,
        privacy_key=PRIVACY_KEY,
        about=about,
        filters=filters,
        tokens={chapter.section.slug: filters.of_chapter(chapter) for chapter in document.chapters},
        slug=slug,
        plot=page_plots.plot,
        cells=_cells,
        downloads=lambda table: _downloads(table, layouts[table.name]),
        receipts=_receipts,
        releases=evidence.releases,
        privacy_line=privacy_line,
        MAX_RECEIPTS=MAX_RECEIPTS,
        MAX_PLOTS=MAX_PLOTS,
    )
    return environment


def page_files(
    document: Document, layouts: Mapping[str, Layout], read: ReadPicture
) -> dict[str, bytes]:
    """Return the content of the pages and of their pictures, by their paths."""
    galleries = {c.section.slug: Gallery(c.section, read) for c in document.chapters}
    environment = _environment(document, layouts)

    def render(template: str, **values: object) -> Markup:
        return Markup(environment.get_template(template).render(galleries=galleries, **values))

    def section(chapter: Chapter, *, apart: bool) -> Markup:
        return render("section.html", chapter=chapter, root="../" if apart else "")

    sections = [section(chapter, apart=True) for chapter in document.chapters]
    apart = sum(map(len, sections)) > MAX_IN_ONE_PAGE
    within = [] if apart else [section(chapter, apart=False) for chapter in document.chapters]
    opening = render("index.html", sections=within, apart=apart)
    pages = {"index.html": render("page.html", content=opening, own=None, apart=apart)}
    if apart:
        for chapter, content in zip(document.chapters, sections, strict=True):
            path = f"sections/{chapter.section.slug}.html"
            pages[path] = render("page.html", content=content, own=chapter.section, apart=True)
    files = {path: text.encode() for path, text in pages.items()}
    for gallery in galleries.values():
        files |= gallery.files
    return files
