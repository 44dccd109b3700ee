"""Assemble a report's tables and figures, independently of the output format."""

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import cached_property

from ppds_bench.core import Json
from ppds_bench.report import display_names
from ppds_bench.report.figures.drawn import RenderedFigure
from ppds_bench.report.figures.for_sections import Figures, figures_of
from ppds_bench.report.pictures import ReadPicture
from ppds_bench.report.rows import OTHER_ELEVEN
from ppds_bench.report.sections import (
    PRIVATE_DATA_CONTEXT,
    PRIVATE_DATA_WARNING,
    Results,
    Section,
    sections_of,
    styles_of,
    unique,
    without_duplicates,
)
from ppds_bench.report.tables import (
    accuracy,
    audits,
    best_published,
    comparison,
    evidence,
    notes,
    trials,
)
from ppds_bench.report.tables.best_method import best_method_table
from ppds_bench.report.tables.paper import overview_tables
from ppds_bench.report.tables.privacy_summary import privacy_summary_table
from ppds_bench.report.tables.table import Table

TITLE = "ppds benchmark report"
KEY = {
    "Guarantee": (
        "dp: ε is accounted by the ledger. claimed: outside samples, whose ε is their author's "
        "word. none: the method has no DP guarantee, and its ε is nominal. non_private: ε = ∞."
    ),
    "Setting": (
        "tuned: the winner of a sweep under the SoK's protocol. one setting: not chosen by a sweep "
        "of this report. tuned on test (optimistic): the settings were chosen on the test set. "
        "5 draws from 1 fit: the repeats redrew only samples and classifiers. committed: a result "
        "that ships with ppds. older code: stored by an earlier version of ppds, and not run again "
        "since."
    ),
    "Other marks": (
        "A phrase such as conv generator: a departure from the authors' method. One after the word "
        "with, as in GS-WGAN with closed-form critic, is so large that the variant has its own "
        "rows and audits, and is not compared with published figures. really ε = …: the true cost "
        "of the authors' noise. failed: no winner: a sweep without a result. not run: one of the "
        "SoK's methods that this scenario lacks. ppds's own trees: the XGB column holds an "
        "imitation of XGBoost, until the command is repeated."
    ),
    "Intervals": (
        "Mean ± half the 95% t-interval over n independent fits. The redraws of a fit are averaged "
        "first, so one fit has no interval."
    ),
    "Bold": (
        f"In each column and budget, {notes.BOLD_RULE} Where nothing is bold, no lead is shown to "
        "be more than the scatter of fits."
    ),
    "Names": (
        "#2 after a name is another row of that method at that budget. Its Setting says how it "
        "differs from the first."
    ),
    "Classifiers": ", ".join(
        f"{display_names.scorer_heading(name)}: {name}" for name in OTHER_ELEVEN
    )
    + ".",
}
PRIVACY_KEY = {
    "ε (epsilon)": (
        "The promise of differential privacy. With or without any one record, the chance of any "
        "outcome differs by at most a factor of e to the power ε: 1.2 at ε = 0.2, 2.7 at ε = 1 and "
        "22,026 at ε = 10. Smaller protects more."
    ),
    "δ (delta)": (
        "A small chance that is added to that limit. It is 1e-05, one in 100,000, unless a budget "
        "names another."
    ),
    "Seeded": (
        "Seeded noise can be drawn again by anyone, so that results on public data repeat. It "
        "protects nobody. On private data the noise is secret, and receipts call it entropy."
    ),
    "Audit and ceiling": (
        "An audit attacks many small fits on worst-case data, and proves that ε is at least some "
        "figure. If that is above the promise, the promise is violated. The ceiling is the most "
        "that the audit's trials could have proved."
    ),
    "Attack and TPR": (
        "A membership attack guesses from the samples which records were trained on. Its "
        "true-positive rate (TPR) is the share of them that it finds, while it wrongly accuses a "
        "fixed share of other records, such as 1%. Guessing finds just that share."
    ),
    "AUROC": (
        "The chance that a true case is ranked above a false one: 0.5 is guessing, and 1 is "
        "perfect. As a score of samples, it is that of a classifier which learnt from them, on "
        "real test records, so higher is better. As a score of an attack, the true cases are the "
        "training records, so nearer 0.5 is safer."
    ),
}


@dataclass
class Chapter:
    """The tables and figures of one section."""

    section: Section
    parts: dict[str, list[Table]]
    """The tables under each heading."""
    receipts: Table
    draw: Figures

    @cached_property
    def figures(self) -> list[RenderedFigure]:
        return self.draw()

    @property
    def warning(self) -> str:
        return PRIVATE_DATA_WARNING if self.section.dataset.private else ""

    @property
    def usual(self) -> str:
        usual = self.section.usual.items()
        settings = ", ".join(f"{key}={value}" for key, value in usual if value != "null")
        return f"Unless a row says otherwise: {settings}." if self.section.rows else ""

    @property
    def tables(self) -> list[Table]:
        return [table for tables in self.parts.values() for table in tables]


@dataclass
class Document:
    """A whole report: the opening tables, then a chapter for each section."""

    best_methods: Table
    privacy_summary: Table
    overviews: list[Table]
    chapters: list[Chapter]
    unfinished: Table

    @property
    def opening(self) -> list[Table]:
        return [
            table
            for table in (self.best_methods, self.privacy_summary, *self.overviews)
            if table.lines
        ]

    @property
    def tables(self) -> list[Table]:
        inner = [table for chapter in self.chapters for table in chapter.tables]
        closing = [self.unfinished] if self.unfinished.lines else []
        return self.opening + inner + closing


def compose(
    user: Results, committed: Results, read: ReadPicture, executor: Executor | None
) -> Document:
    """Build the whole report. `executor`, if given, draws the figures in the background."""
    sections = sections_of(user, committed)
    taken = Counter[str]()
    styles = styles_of(sections)
    boards = [section.board(styles) for section in sections]
    figures = [
        figures_of(section, board, read, executor)
        for section, board in zip(sections, boards, strict=True)
    ]
    every_audit = audits.with_kinds(without_duplicates(committed.audits + user.audits), sections)
    return Document(
        best_method_table(sections),
        privacy_summary_table(sections, every_audit),
        list(overview_tables(sections, boards, taken)),
        [
            _chapter(section, every_audit, draw, taken)
            for section, draw in zip(sections, figures, strict=True)
        ],
        trials.unfinished(user.jobs),
    )


def _chapter(
    section: Section, every_audit: Sequence[Json], figures: Figures, taken: Counter[str]
) -> Chapter:
    beside = best_published.against_authors(section), best_published.against_best_published(section)
    parts = {
        "Summary": [accuracy.summary(section)],
        "Audits and attacks": [evidence.privacy(section, every_audit)],
        "Scores": list(accuracy.scenario_tables(section)),
        "Published against ours": [*comparison.tables(section), *(t for t in beside if t.lines)],
        "Run time": [accuracy.run_time(section)],
        "Metrics": list(accuracy.metric_tables(section)),
        "Settings tried": list(trials.settings_tried(section)),
        "Failures and warnings": [trials.problems(section)],
    }
    filled = {name: tables for name, tables in parts.items() if any(t.lines for t in tables)}
    chapter = Chapter(section, filled, evidence.receipts(section), figures)
    for table in (*chapter.tables, chapter.receipts):
        table.name = unique(table.name, taken)
        table.title = f"{table.title}: {section.title}"
        table.context = {"dataset": section.name, "profile": section.profile}
        if chapter.warning:
            table.context |= PRIVATE_DATA_CONTEXT
    return chapter
