"""The whole report, apart from the formats that it is written in."""

from collections import Counter
from dataclasses import dataclass

from ppds_bench.report import lists
from ppds_bench.report.rows import OTHER_ELEVEN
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
        "of this report. tuned on test (optimistic): the settings were chosen on the test set. "
        "5 draws from 1 fit: the repeats redrew only samples and classifiers. committed: a result "
        "that ships with ppds. older code: stored by an earlier version of ppds, and not run again "
        "since."
    ),
    "Intervals": (
        "Mean ± half the 95% t-interval over n independent fits. The redraws of a fit are averaged "
        "first, so one fit has no interval."
    ),
    "Bold": (
        "In each column and budget, the best dp row and those that Welch's t-test cannot tell from "
        "it at 5%. A row of one fit cannot be tested, and is never bold. Nothing is bold if such a "
        "row is ahead, or if fewer than two rows have several fits."
    ),
    "Classifiers": ", ".join(f"{lists.head(name)}: {name}" for name in OTHER_ELEVEN) + ".",
}


@dataclass
class Chapter:
    section: Section
    parts: dict[str, list[Table]]
    receipts: Table

    @property
    def warning(self) -> str:
        return OWN_DATA_WARNING if self.section.dataset.private else ""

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
