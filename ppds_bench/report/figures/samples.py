"""A row of samples from each method, in a block for each dataset and budget."""

import io
import math

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from ppds_bench.report import pictures
from ppds_bench.report.figures import canvas
from ppds_bench.report.figures.canvas import legible
from ppds_bench.report.figures.drawn import Region, RenderedFigure, Subject
from ppds_bench.report.leaderboard import Board, DatasetBudget, Entry
from ppds_bench.report.pictures import ReadPicture
from ppds_bench.report.rows import Row

_SHEET_ROWS, _MOST_CLASSES, _MOST_ACROSS = 8, 12, 3
_NAMES, _TITLE, _GAP, _TALLEST = 1.05, 0.2, 0.05, 0.3
"""In inches."""
_Strips = dict[tuple[int, DatasetBudget], np.ndarray]
"""A row of samples, by the index of its method and its place."""


def _strip(row: Row, read: ReadPicture) -> np.ndarray | None:
    """The first row of a run's sheet, which has a column for each class."""
    content = None if pictures.withheld(row) else pictures.stored(row, "picture", read)
    if not content:
        return None
    sheet = Image.open(io.BytesIO(content))
    side = max(sheet.height // _SHEET_ROWS, 1)
    return np.asarray(
        sheet.crop((0, 0, min(sheet.width, _MOST_CLASSES * side), side)).convert("RGB")
    )


@canvas.house_style()
def sample_grid(name: str, board: Board, read: ReadPicture) -> RenderedFigure | None:
    """Draw one sample of each class, for each method, dataset and budget."""
    entries, left_out = canvas.with_room(board.entries)
    strips = {
        (index, place): strip
        for index, entry in enumerate(entries)
        for place, row in board.rows_of(entry)
        if (strip := _strip(row, read)) is not None
    }
    if not strips:
        return None
    places = board.places_among(place for _, place in strips)
    figure, regions = _draw(entries, places, strips, private=board.private)
    caption = "The first sample of each class, not picked by eye."
    return canvas.saved(figure, name, "Samples", caption, left_out, dpi=250, regions=regions)


def _bands(
    places: list[DatasetBudget], across: int, strips: _Strips
) -> list[tuple[list[DatasetBudget], list[int]]]:
    """Split the places into bands of `across`, each with the methods that have samples there."""
    bands = []
    for start in range(0, len(places), across):
        band = places[start : start + across]
        bands.append((band, sorted({index for index, place in strips if place in band})))
    return bands


def _draw(
    entries: list[Entry], places: list[DatasetBudget], strips: _Strips, *, private: bool
) -> tuple[Figure, list[Region]]:
    """Lay the strips out in bands, with a block for each place and a line for each method."""
    across = math.ceil(len(places) / math.ceil(len(places) / _MOST_ACROSS))
    width = canvas.PAGE if across > 1 else canvas.COLUMN
    block = (width - _NAMES) / across - _GAP
    tall = min(max(block * s.shape[0] / s.shape[1] for s in strips.values()), _TALLEST)
    step = max(tall + 0.03, 0.22)
    bands = _bands(places, across, strips)
    warning_height = 0.16 if private else 0.0
    height = sum(_TITLE + step * len(indices) for _, indices in bands) + warning_height + 0.02

    figure = Figure(figsize=(width, height))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(height, 0))
    axes.set_axis_off()
    top = 0.0
    regions = []
    for band, indices in bands:
        lefts = [_NAMES + column * (block + _GAP) for column in range(len(band))]
        for left, place in zip(lefts, band, strict=True):
            title = legible(f"{place.dataset}, {place.budget.label}", int(block * 19), 1)
            axes.text(left, top + _TITLE - 0.05, title, size=6.5)
        top += _TITLE
        for index in indices:
            text = legible(entries[index].printed, 15)
            axes.text(_NAMES - _GAP, top + tall / 2, text, ha="right", va="center", size=6.5)
            for left, place in zip(lefts, band, strict=True):
                if (strip := strips.get((index, place))) is not None:
                    scale = min(block / strip.shape[1], tall / strip.shape[0])
                    box = left, left + scale * strip.shape[1], top + scale * strip.shape[0], top
                    axes.imshow(strip, extent=box, interpolation="none", aspect="auto")
                    subject = Subject(entries[index].name, [place.budget.label])
                    shares = left / width, top / height, block / width, tall / height
                    regions.append(Region(subject, *shares))
            top += step
    if private:
        canvas.warn(figure)
    return figure, regions
