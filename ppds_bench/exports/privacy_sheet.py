"""Writes an export's privacy sheet, from one text, as Markdown and as HTML for printing."""

from pathlib import Path

from ppds_bench.core import Json, Schema
from ppds_bench.core.escape import visible
from ppds_bench.core.interfaces.kind import Kind
from ppds_bench.exports import folder_checksum, sheet_annex, signing_page

_TEMPLATE = Path(__file__).with_name("privacy_sheet.html")
# No links, pictures or raw HTML, so no text can make the page load or run anything.
_MARKDOWN_RULES = ["heading", "list", "table", "fence", "emphasis", "backticks", "escape"]


def write(folder: Path, manifest: Json, kind: Kind, schema: Schema, files: dict[str, str]) -> str:
    """Add the sheet to a folder that has all its other files, and return their checksum."""
    checksum = folder_checksum.of_export(folder)
    page = "\n\n".join(signing_page.paragraphs(manifest, kind, checksum))
    annex = "\n\n".join(sheet_annex.paragraphs(manifest, kind, schema, files))
    html = _as_html(signing_page.title_of(manifest), page, annex, checksum)
    (folder / folder_checksum.MARKDOWN_SHEET).write_text(f"{page}\n\n{annex}\n", encoding="utf-8")
    (folder / folder_checksum.HTML_SHEET).write_text(html, encoding="utf-8")
    return checksum


def _as_html(title: str, page: str, annex: str, checksum: str) -> str:
    import jinja2
    from markdown_it import MarkdownIt

    render = MarkdownIt("zero").enable(_MARKDOWN_RULES).render
    template = jinja2.Template(
        _TEMPLATE.read_text("utf-8"), autoescape=True, keep_trailing_newline=True
    )
    return template.render(
        title=visible(title),
        page=render(page).replace(f">{signing_page.BLANK}</t", ' class="blank"></t'),
        annex=render(annex),
        checksum=checksum,
    )
