"""A store's records → a report's files."""

import contextlib
import gc
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ppds_bench.core import Json, UsageError
from ppds_bench.report import citations, document, folder, overview, pictures, reading
from ppds_bench.report.figures import chosen
from ppds_bench.report.formats import latex, page
from ppds_bench.report.formats.texts import text_files
from ppds_bench.report.sections import Results, Section
from ppds_bench.store.folder import Store
from ppds_bench.store.formats import RUNS


@dataclass(frozen=True)
class Report:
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
    shipped, out = Store(reading.COMMITTED), out.expanduser().absolute()
    folder.check(out, store, shipped)
    with _no_cycle_search(), chosen.painter(len(store.keys(RUNS))) as painter:
        own, read = reading.results_of(store, committed=False), pictures.reader(store, shipped)
        beside = with_committed and store.root.resolve() != shipped.root.resolve()
        theirs = reading.results_of(shipped, committed=True) if beside else Results()
        whole = document.compose(own, theirs, read, painter)
        if not whole.chapters and not own.jobs:
            raise UsageError(
                next(iter(store.damage.values()), "")
                or f"There are no results in {store.root}. "
                "Make some with ppds run or ppds sweep, or name another folder with --store."
            )
        sections = [chapter.section for chapter in whole.chapters]
        layouts = {table.name: latex.layout_of(table) for table in whole.tables}
        texts = text_files(whole, layouts)
        texts = {"index.html": page.as_html(whole, layouts, read), **texts}
        texts[citations.FILE] = citations.as_bibtex(row for s in sections for row in s.rows)
    files = {name: text.encode() for name, text in texts.items()}
    for figure in (figure for chapter in whole.chapters for figure in chapter.figures):
        files |= figure.files
    warnings = list({chapter.warning for chapter in whole.chapters} - {""})
    if not (own.runs or own.sweeps or own.audits) and whole.chapters:
        warnings.append(f"There are no results in {store.root}, so these are the committed ones.")
    warnings += [*_unjoined(sections), *store.damage.values(), *folder.write(out, files)]
    return Report(out, list(files), sections, own.jobs, warnings)


def _unjoined(sections: Sequence[Section]) -> list[str]:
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
def _no_cycle_search() -> Iterator[None]:
    """Records are millions of small objects without cycles; searching them doubles the time."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
