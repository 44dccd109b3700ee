"""Write a report's files from a store's records."""

import contextlib
import gc
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ppds_bench.core import Json, UsageError
from ppds_bench.report import citations, document, folder, overview, pictures, reading
from ppds_bench.report.figures import for_sections
from ppds_bench.report.formats import latex, page
from ppds_bench.report.formats.texts import text_files
from ppds_bench.report.sections import Results, Section
from ppds_bench.store.folder import Store
from ppds_bench.store.formats import RUNS


@dataclass(frozen=True)
class Report:
    """What `ppds report` wrote, and the results that it shows."""

    out: Path
    files: list[str]
    sections: list[Section]
    unfinished: list[Json]
    warnings: list[str]

    def record(self) -> Json:
        return {
            "format": folder.FORMAT,
            "out": str(self.out),
            "page": str(self.out / "index.html"),
            "files": self.files,
            "warnings": self.warnings,
            "unfinished": self.unfinished,
            "sections": [
                {
                    "dataset": section.dataset.name,
                    "own_data": section.dataset.private,
                    "profile": section.profile,
                    "rows": overview.json_rows(section),
                }
                for section in self.sections
            ],
        }


def report(store: Store, out: Path, *, with_committed: bool = True) -> Report:
    """Write the tables, figures and HTML page of the results in `store` into the folder `out`."""
    shipped = Store(reading.COMMITTED)
    out = out.expanduser().absolute()
    folder.check(out, store, shipped)
    with _garbage_collector_off(), for_sections.drawing_process(len(store.keys(RUNS))) as executor:
        user = reading.results_of(store, committed=False)
        committed = Results()
        if with_committed and store.root.resolve() != shipped.root.resolve():
            committed = reading.results_of(shipped, committed=True)
        read = pictures.reader(store, shipped)
        whole = document.compose(user, committed, read, executor)
        if not whole.chapters and not user.jobs:
            raise UsageError(
                next(iter(store.damage.values()), "")
                or f"There are no results in {store.root}. "
                "Make some with ppds run or ppds sweep, or name another folder with --store."
            )
        files = _files(whole, read)
    for chapter in whole.chapters:
        for figure in chapter.figures:
            files |= figure.files

    sections = [chapter.section for chapter in whole.chapters]
    warnings = list({chapter.warning for chapter in whole.chapters} - {""})
    if not (user.runs or user.sweeps or user.audits) and whole.chapters:
        warnings.append(f"There are no results in {store.root}, so these are the committed ones.")
    warnings += _same_seed_warnings(sections)
    warnings += store.damage.values()
    warnings += folder.write(out, files)
    return Report(out, list(files), sections, user.jobs, warnings)


def _files(whole: document.Document, read: pictures.ReadPicture) -> dict[str, bytes]:
    """Return the content of every file but the figures, by its path."""
    layouts = {table.name: latex.layout_of(table) for table in whole.tables}
    texts = text_files(whole, layouts)
    rows = (row for chapter in whole.chapters for row in chapter.section.rows)
    texts[citations.FILE] = citations.as_bibtex(rows)
    encoded = {name: text.encode() for name, text in texts.items()}
    return page.page_files(whole, layouts, read) | encoded


def _same_seed_warnings(sections: Sequence[Section]) -> list[str]:
    """Warn of files of outside samples that were not averaged, because they share a seed."""
    files = {
        (row.variant.method, section.slug, row.variant.budget, run.seed, run.fit)
        for section in sections
        for row in section.rows
        if row.variant.outside
        for run in row.runs
    }
    shared = {seed[0] for seed, count in Counter(file[:-1] for file in files).items() if count > 1}
    return [
        f"Several files of {name!r} have the same seed, so each has a row of its own. To average "
        "them, score them under a new --name, each with its own seed=."
        for name in sorted(shared)
    ]


@contextlib.contextmanager
def _garbage_collector_off() -> Iterator[None]:
    """Pause the search for reference cycles, which would double a report's time.

    Records are millions of small objects without cycles.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()  # Counts them as old, or the next collection would search them all.
        gc.unfreeze()
        gc.enable()
