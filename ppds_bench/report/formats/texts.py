"""The report as Markdown, LaTeX and CSV files."""

from ppds_bench.core.escape import markdown_text
from ppds_bench.report.document import KEY, TITLE, Document
from ppds_bench.report.formats import latex, markup
from ppds_bench.report.formats.latex import latex_text
from ppds_bench.report.sections import OWN_DATA_WARNING
from ppds_bench.report.tables.grid import Table


def text_files(document: Document) -> dict[str, str]:
    """Path → content. The same records give the same bytes, wherever and whenever."""
    files: dict[str, str] = {}
    markdown, tex = [f"# {TITLE}\n"], [rf"\section*{{{TITLE}}}"]

    def paragraph(text: str, head: str = "") -> None:
        markdown.append(f"**{head}.** " * bool(head) + markdown_text(text) + "\n")
        tex.append(rf"\textbf{{{head}.}} " * bool(head) + latex_text(text) + "\n")

    def add(table: Table, title: str, context: dict[str, str]) -> None:
        # A table may be used on its own, so it carries its warning with it.
        notes = [f"Computed from {context['data']}."] if "data" in context else []
        notes += table.footnotes
        stem = f"tables/{table.name}"
        files[f"{stem}.csv"] = markup.as_csv(table, context)
        files[f"{stem}.md"] = markup.as_markdown(table, title, notes)
        files[f"{stem}.tex"] = latex.as_latex(table, title, notes)
        markdown.append(files[f"{stem}.md"])
        tex.append(files[f"{stem}.tex"])

    if any(chapter.warning for chapter in document.chapters):
        paragraph(OWN_DATA_WARNING, "Warning")
    for head, text in KEY.items():
        paragraph(text, head)
    for number, chapter in enumerate(document.chapters):
        section = chapter.section
        markdown.append(f"## {markdown_text(section.title)}\n")
        tex.append(r"\clearpage" * bool(number) + rf"\section*{{{latex_text(section.title)}}}")
        if chapter.usual:
            paragraph(chapter.usual)
        context = {"dataset": section.name, "profile": section.profile}
        if chapter.warning:
            context["data"] = "own data, and not covered by ε"
        for table in chapter.tables:
            add(table, f"{table.title}: {section.title}", context)
        if chapter.receipts.lines:
            files[f"tables/{chapter.receipts.name}.csv"] = markup.as_csv(chapter.receipts, context)
    if document.unfinished.lines:
        add(document.unfinished, document.unfinished.title, {})
    return {"report.md": "\n".join(markdown), "report.tex": latex.document(tex), **files}
