"""The report as Markdown, LaTeX and CSV files."""

from collections.abc import Mapping

from ppds_bench.core.escape import markdown_text
from ppds_bench.report.document import KEY, PRIVACY_KEY, TITLE, Document
from ppds_bench.report.formats import csv_markdown, latex
from ppds_bench.report.formats.latex_text import latex_text
from ppds_bench.report.sections import PRIVATE_DATA_WARNING
from ppds_bench.report.tables.table import Table

_MOST_WAITING = 16
"""Floats that may wait for a page. LaTeX stops with an error at about 50."""


def table_files(table: Table, layout: latex.Layout) -> dict[str, str]:
    texts = {
        "csv": csv_markdown.as_csv(table),
        "md": csv_markdown.as_markdown(table),
        "tex": layout.text(),
    }
    return {f"tables/{table.name}.{suffix}": text for suffix, text in texts.items()}


def text_files(document: Document, layouts: Mapping[str, latex.Layout]) -> dict[str, str]:
    """Return each file's content by its path. The same records always give the same bytes."""
    files: dict[str, str] = {}
    markdown, tex = [f"# {TITLE}\n"], [rf"\section*{{{TITLE}}}"]

    def paragraph(text: str, head: str = "") -> None:
        markdown_head = f"**{head}.** " if head else ""
        tex_head = rf"\textbf{{{latex_text(head)}.}} " if head else ""
        markdown.append(f"{markdown_head}{markdown_text(text)}\n")
        tex.append(f"{tex_head}{latex_text(text)}\n")

    def add(*tables: Table) -> None:
        waiting = 0
        for table in tables:
            files.update(table_files(table, layouts[table.name]))
            markdown.append(files[f"tables/{table.name}.md"])
            tex.append(files[f"tables/{table.name}.tex"])
            waiting += len(layouts[table.name].floats())
            if waiting >= _MOST_WAITING:
                tex.append(latex.PLACE_FLOATS)
                waiting = 0

    if any(chapter.warning for chapter in document.chapters):
        paragraph(PRIVATE_DATA_WARNING, "Warning")
    markdown.append("## Overview\n")
    add(*document.opening)
    for head, text in (PRIVACY_KEY | KEY).items():
        paragraph(text, head)
    for chapter in document.chapters:
        markdown.append(f"## {markdown_text(chapter.section.title)}\n")
        tex.append(rf"\clearpage\section*{{{latex_text(chapter.section.title)}}}")
        if chapter.usual:
            paragraph(chapter.usual)
        add(*chapter.tables)
        if chapter.receipts.lines:
            files[f"tables/{chapter.receipts.name}.csv"] = csv_markdown.as_csv(chapter.receipts)
    if document.unfinished.lines:
        add(document.unfinished)
    return {"report.md": "\n".join(markdown), "report.tex": latex.document(tex), **files}
