"""The report as one HTML page that needs no other file."""

import base64
import json
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

import jinja2

from ppds_bench.core import Json
from ppds_bench.report.document import KEY, TITLE, Document
from ppds_bench.report.formats import charts
from ppds_bench.report.rows import Row
from ppds_bench.report.runs import Run
from ppds_bench.report.sections import Section
from ppds_bench.report.tables import evidence
from ppds_bench.store.run_table import privacy_line

ReadPicture = Callable[[Run, str], bytes | None]
"""A run, and a name in its `files` → a PNG file's content, if it is there."""

MAX_RECEIPTS = 20
"""Runs listed for each row. The CSV file has the rest."""
MAX_PLOTS = 24
_PLOTS = {
    "roc": "ROC curves of the membership attacks",
    "pairs": "The closest real and synthetic pairs",
    "pca": "Real and synthetic images, by PCA",
    "tsne": "Real and synthetic images, by t-SNE",
}


class Picture(NamedTuple):
    source: str
    caption: str


def _embedded(row: Row, name: str, read: ReadPicture) -> str:
    runs = sorted((r for r in row.runs if name in r.files), key=lambda r: (r.seed, r.repeat))
    content = next(filter(None, (read(run, name) for run in runs)), None)
    return f"data:image/png;base64,{base64.b64encode(content).decode()}" if content else ""


def _samples(row: Row, read: ReadPicture) -> Picture:
    variant = row.variant
    if not row.runs:
        return Picture("", row.absence or "failed")
    real = variant.method == "real" and not variant.outside
    if variant.dataset.private and real:
        return Picture("", "Left out: this picture shows your real records.")
    if variant.dataset.private and variant.guarantee != "dp":
        why = f"with guarantee {variant.guarantee}, samples may copy your real records"
        return Picture("", f"Left out: {why}.")
    source = _embedded(row, "picture", read)
    what = "real records, not synthetic" if real else f"{variant.guarantee}; {row.setting}"
    return Picture(source, what if source else "no picture stored")


def _plots(section: Section, read: ReadPicture) -> list[Picture]:
    """The closest pairs are real records, so own data never has them."""
    names = [name for name in _PLOTS if not (section.dataset.private and name == "pairs")]
    plots: list[Picture] = []
    for row in (row for row in section.rows if row.shown):
        for name in names:
            if len(plots) < MAX_PLOTS and (source := _embedded(row, name, read)):
                variant = row.variant
                about = f"{variant.method}, {variant.budget.label}, {variant.guarantee}"
                plots.append(Picture(source, f"{_PLOTS[name]}: {about}; {row.setting}."))
    return plots


def _receipts(row: Row) -> list[tuple[Json, list[Run]]]:
    """Repeats mostly have the same receipt, which is then shown once."""
    alike = defaultdict(list)
    for run in sorted(row.runs, key=lambda run: (run.seed, run.repeat))[:MAX_RECEIPTS]:
        alike[json.dumps(run.privacy)].append(run)
    return [(runs[0].privacy, runs) for runs in alike.values()]


def as_html(document: Document, read: ReadPicture) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("ppds_bench.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals.update(
        charts=charts,
        samples=lambda row: _samples(row, read),
        plots=lambda section: _plots(section, read),
        receipts=_receipts,
        releases=evidence.releases,
        privacy_line=privacy_line,
        MAX_RECEIPTS=MAX_RECEIPTS,
        MAX_PLOTS=MAX_PLOTS,
    )
    return environment.get_template("report.html").render(title=TITLE, key=KEY, document=document)
