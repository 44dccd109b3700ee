"""Choose the stored pictures and examples that the page shows for a section."""

import base64
import hashlib
import io
from typing import NamedTuple

from PIL import Image

from ppds_bench.report import pictures
from ppds_bench.report.pictures import ReadPicture
from ppds_bench.report.rows import Row
from ppds_bench.report.sections import Section
from ppds_bench.report.tables import evidence
from ppds_bench.report.tables.table import LineFilters, about

MAX_PLOTS = 24
_PLOTS = {
    "roc": "ROC curves of the membership attacks",
    "pairs": "The closest real and synthetic pairs",
    "pca": "Real and synthetic records, by PCA",
    "tsne": "Real and synthetic records, by t-SNE",
    "associations": "Ties between columns, synthetic minus real",
    "survival": "Survival curves, real and synthetic",
    "density_map": "Where the traces' points lie, real and synthetic",
}
_PUBLIC_ONLY = ("pairs", "density_map")
"""These can show one person's record or route, so they are left out for private data."""


class Picture(NamedTuple):
    caption: str
    about: LineFilters
    path: str = ""
    """Of its file in the report. Without one, the caption says why there is no picture."""
    pixels: tuple[int, int] = (0, 0)


class Sample(NamedTuple):
    label: str
    text: str
    sound: str
    """The path of its file in the report, if it has one."""


class Examples(NamedTuple):
    samples: list[Sample]
    caption: str
    about: LineFilters


class Gallery:
    """A section's pictures and examples, and the files that hold them."""

    def __init__(self, section: Section, read: ReadPicture) -> None:
        self._section, self._read = section, read
        self.files: dict[str, bytes] = {}
        rows = [rows.get(b) for rows in section.grid.values() for b in section.grid_budgets]
        standing = [row for row in rows if row and row.runs and row.shown]
        self.examples = [found for row in standing if (found := self._examples(row)).samples]
        self.sheets = [sheet for row in standing if (sheet := self._sheet(row))]
        self.plots = self._plots()

    @property
    def empty(self) -> bool:
        return not (self.examples or self.sheets or self.plots)

    def _file(self, content: bytes, suffix: str) -> str:
        """Keep `content` as a file of the report, and return its path."""
        path = f"pictures/{self._section.slug}-{hashlib.sha256(content).hexdigest()[:12]}.{suffix}"
        self.files[path] = content
        return path

    def _picture(self, content: bytes, caption: str, row: Row) -> Picture:
        pixels = Image.open(io.BytesIO(content)).size
        return Picture(caption, about(row), self._file(content, "png"), pixels)

    def _examples(self, row: Row) -> Examples:
        """Return a few of a row's samples, to read or hear."""
        samples = []
        for example in pictures.examples(row, self._read):
            sound = base64.b64decode(example["sound"])
            path = self._file(sound, "wav") if sound else ""
            samples.append(Sample(example["label"], example["text"], path))
        caption = f"{_whose(row)}: {row.variant.guarantee}; {row.setting}"
        return Examples(samples, caption, about(row))

    def _sheet(self, row: Row) -> Picture | None:
        """Return a row's sample images or histograms, or a caption that says why it has none."""
        layout = self._section.dataset.layout
        if why := pictures.withheld(row):
            return Picture(f"{_whose(row)}: {why}", about(row))
        content = pictures.stored(row, layout.picture, self._read)
        if not content:
            lacking = Picture(f"{_whose(row)}: no picture stored", about(row))
            return lacking if layout.follows_sok else None
        if row.variant.baseline == "real":
            return self._picture(content, f"{_whose(row)}: real records, not synthetic", row)
        return self._picture(content, f"{_whose(row)}: {row.variant.guarantee}; {row.setting}", row)

    def _plots(self) -> list[Picture]:
        """Return the metrics' stored plots, starting with the rows that leak most."""
        section = self._section
        names = [name for name in _PLOTS if not (section.dataset.private and name in _PUBLIC_ONLY)]
        plots: list[Picture] = []
        for row in sorted((row for row in section.rows if row.shown), key=_leak, reverse=True):
            whose = f"{_whose(row)}, {row.variant.guarantee}; {row.setting}"
            for name in names:
                if len(plots) < MAX_PLOTS and (content := pictures.stored(row, name, self._read)):
                    plots.append(self._picture(content, f"{_PLOTS[name]}: {whose}.", row))
        return plots


def _whose(row: Row) -> str:
    return f"{row.name}, {row.variant.budget.label}"


def _leak(row: Row) -> float:
    attack = evidence.strongest(row)
    return (attack.found.value or 0) if attack else 0
