"""Charges a fit on private data to the store's journal before it may start."""

from collections.abc import Sequence

from ppds_bench.core import UsageError
from ppds_bench.data.images import appraisal
from ppds_bench.data.tables import appraisal as of_tables
from ppds_bench.pipeline import reuse
from ppds_bench.pipeline.cell import Cell
from ppds_bench.pipeline.private import cautions
from ppds_bench.store import charging
from ppds_bench.store.charging import Terms
from ppds_bench.store.formats import FITS
from ppds_bench.store.spending import Bill

_MAY_STOP = "If a fit stops for that, its ε is still spent. `ppds budget` shows these warnings too."


def bills(cell: Cell) -> list[Bill]:
    """Its fit's, unless that is paid for. This refuses one that the user may not mean to repeat."""
    if not cell.config.dataset.private or Bill(FITS, cell.key, {}).entry(cell.store):
        return []
    if cell.members is None:  # A fit that is only attacked never leaves the store.
        reuse.require_consent(cell)
    if cell.pricing.protected:
        _require_unit(cell)
    return [Bill(FITS, cell.key, cell.pricing.cost() | {"code": reuse.setup_of(cell.config)})]


def _require_unit(cell: Cell) -> None:
    if cell.config.unit_stated:
        return
    record, naming = "row", "COLUMN, the column that names each row's person"
    if not cell.config.dataset.table:
        record, naming = "image", "folder, prefix or COLUMN, whichever names each image's person"
    raise UsageError(
        f"Say whom ε protects. If a person may have several {record}s, add data.unit={naming}.\n"
        f"If each {record} is another person, add data.unit=record."
    )


def terms_of(cells: Sequence[Cell]) -> Terms:
    """What these cells of private data say about their spending."""
    totals = {(cell.config.total_eps, cell.config.total_delta) for cell in cells}
    if len(totals) > 1:
        raise UsageError("A store has one total. State total_eps once, with a single value.")
    datasets = (cell.paths.own(cell.config) for cell in cells)
    contents = {data.train.content_digest: data.digest for data in datasets}
    return Terms(*totals.pop(), contents, all(cell.config.refit for cell in cells))


def keep_total(cell: Cell) -> None:
    """Store a first total now, so that it holds even if the command is refused."""
    if cell.config.dataset.private and cell.config.total_eps:
        charging.keep_first_total(cell.store, terms_of([cell]))


def admit(cell: Cell) -> None:
    if cell.config.dataset.private:
        charging.admit(cell.store, bills(cell), terms_of([cell]))


def warnings(cell: Cell) -> list[str]:
    """What a new fit on own data must say before it starts."""
    foretold = cell.pricing.warnings() if cell.config.dataset.awaits_facts else []
    lines = [f"Warning. {line}" for line in cautions.before(cell.config, cell.paths) + foretold]
    return [*lines, _MAY_STOP] if foretold else lines


def reading_notes(cell: Cell) -> list[str]:
    """How own data is read. Without a guarantee, it refuses a split that leaves too little."""
    config, facts = cell.config, cell.config.dataset.facts
    if not facts:
        return []
    own = cell.paths.own(config)
    notes = (of_tables if facts.table else appraisal).notes(own, facts)
    train, _, test = own.divide(config.data, config.fraction, hold_out=config.method.real_data)
    if not facts.table:
        train = own.train.among(train, facts.classes)
        test = (own.test or own.train).among(test, facts.classes)
    scored = config.classifiers or (config.metrics and not facts.table)
    if not len(train) or (not len(test) and scored):
        noun = "rows" if facts.table else "distinct images"
        problem = (
            f"There are too few {noun}: about {len(train)} to train on and {len(test)} "
            "to test on. Add some, or change data.test_share or fraction."
        )
        if not cell.pricing.protected:
            raise UsageError(problem)
        notes.append(f"Warning. {problem}")
    return notes
