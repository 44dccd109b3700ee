"""The whole report: its parts, and the text files made from them."""

from collections import Counter
from dataclasses import dataclass

from ppds_bench.core.escape import markdown_text
from ppds_bench.report.formats import latex, markup
from ppds_bench.report.formats.latex import latex_text
from ppds_bench.report.sections import OWN_DATA_WARNING, Results, Section, sections_of, unique
from ppds_bench.report.tables import accuracy, comparison, evidence, trials
from ppds_bench.report.tables.grid import Table

TITLE = "ppds benchmark report"
KEY = {
    "Guarantee": (
        "dp: ε is accounted by the ledger. claimed: outside samples, whose ε is their author's "
        "word. none: the method has no DP guarantee, and its ε is nominal. non_private: ε = ∞."
    ),
    "Setting": (
        "tuned: the winner of a sweep under the SoK's protocol. one setting: not chosen by a sweep "
        "of this report. committed: a result that ships with ppds. 1 fit: the repeats redrew "
        "samples and classifiers from one fit, so the interval leaves out the noise of training."
    ),
    "Intervals": "Mean ± half the 95% t-interval over n repeats. A single run has no interval.",
    "Bold": (
        "In each column and budget, the best dp row and those that Welch's t-test cannot tell from "
        "it at 5%. A single run is tested against the other row's 95% prediction interval. Two "
        "single runs cannot be tested: the better is bold, without evidence of a difference."
    ),
    "Classifiers": ", ".join(f"{head}: {name}" for name, head in list(accuracy.HEADS.items())[2:])
    + ".",
}


@dataclass
class Chapter:
    section: Section
    parts: dict[str, list[Table]]
    receipts: Table

    @property
    def warning(self) -> str:
        return OWN_DATA_WARNING if self.section.dataset.digest else ""

    @property
    def usual(self) -> str:
        settings = ", ".join(f"{key}={value}" for key, value in self.section.usual.items())
        return f"Unless a row says otherwise: {settings}." if self.section.rows else ""

    @property
    def tables(self) -> list[Table]:
        return [table for tables in self.parts.values() for table in tables]


@dataclass
class Document:
    chapters: list[Chapter]
    unfinished: Table


def compose(own: Results, committed: Results) -> Document:
    chapters, taken = [], Counter[str]()
    for section in sections_of(own, committed):
        parts = {
            "Summary": [accuracy.summary(section)],
            "Scores": list(accuracy.scenario_tables(section)),
            "Privacy": [evidence.privacy(section)],
            "Published": list(comparison.tables(section)),
            "Time": [accuracy.run_time(section)],
            "Metrics": list(accuracy.metric_tables(section)),
            "Settings": list(trials.settings_tried(section)),
            "Problems": [trials.problems(section)],
        }
        filled = {name: tables for name, tables in parts.items() if any(t.lines for t in tables)}
        chapters.append(Chapter(section, filled, evidence.receipts(section)))
        for table in (*chapters[-1].tables, chapters[-1].receipts):
            table.name = unique(table.name, taken)
    return Document(chapters, trials.unfinished(own.jobs))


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
