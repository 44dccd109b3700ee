"""The figures of a report's sections, and the process that draws them."""

import contextlib
import importlib
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial

from ppds_bench.report.figures.drawn import RenderedFigure
from ppds_bench.report.leaderboard import Board, DatasetBudget, Score
from ppds_bench.report.pictures import ReadPicture
from ppds_bench.report.rows import Row
from ppds_bench.report.sections import Section
from ppds_bench.report.tables import evidence

MANY_RUNS = 2000
"""From here on, the tables take so long that a second process can draw the figures meanwhile."""
Figures = Callable[[], list[RenderedFigure]]


@contextlib.contextmanager
def drawing_process(runs: int) -> Iterator[Executor | None]:
    """Yield a second process to draw the figures in, or None if there are few runs."""
    if runs < MANY_RUNS:
        yield None
        return
    from joblib.externals.loky import ProcessPoolExecutor

    with ProcessPoolExecutor(1) as executor:
        executor.submit(_warm_up)
        yield executor


def _warm_up() -> None:
    importlib.import_module("ppds_bench.report.figures.curves")


def figures_of(
    section: Section, board: Board, read: ReadPicture, executor: Executor | None
) -> Figures:
    """Return a function that gives the section's figures. An executor starts on them at once."""
    attacked = _copy(_attacked(section, board))
    draw = partial(
        _draw, section.slug, section.title, _copy(board), attacked, section.headline, read
    )
    return executor.submit(draw).result if executor else draw


def _draw(
    slug: str, title: str, board: Board, attacked: Board, score: Score, read: ReadPicture
) -> list[RenderedFigure]:
    from ppds_bench.report.figures import curves, roc, samples

    found = [
        curves.against_epsilon(f"{slug}-epsilon", board, score),
        curves.against_time(f"{slug}-time", board, score),
        roc.roc_curves(f"{slug}-roc", attacked),
        samples.sample_grid(f"{slug}-samples", board, read),
    ]
    return [replace(figure, title=f"{figure.title}: {title}") for figure in found if figure]


def _copy(board: Board) -> Board:
    """Copy a leaderboard, so that the tables cannot change it on its way to the other process."""

    def copy(row: Row) -> Row:
        return Row(row.variant, row.runs, row.sweep, row.absence)

    entries = [replace(e, rows={p: copy(r) for p, r in e.rows.items()}) for e in board.entries]
    return Board(entries, board.places)


def _attacked(section: Section, board: Board) -> Board:
    """Return the leaderboard with each method's best row among those that were attacked."""
    entries = {entry.name: replace(entry, rows={}) for entry in board.entries}
    for row in section.ranked:
        entry = entries.get(row.variant.printed)
        place = DatasetBudget(section.label, row.variant.budget)
        if row.shown and entry and place not in entry.rows and evidence.strongest(row):
            entry.rows[place] = row
    return Board(list(entries.values()), board.places)
