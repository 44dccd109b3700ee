"""The door to private data: a fit is charged to the store's journal before it may start."""

from ppds_bench.config import RunConfig
from ppds_bench.core import UsageError
from ppds_bench.data.images import appraisal
from ppds_bench.data.tables import appraisal as of_tables
from ppds_bench.pipeline import reuse
from ppds_bench.pipeline.cell import Cell
from ppds_bench.store import spending
from ppds_bench.store.formats import FITS
from ppds_bench.store.spending import Bill


def bills(cell: Cell) -> list[Bill]:
    """Its fit's, unless that is paid for. This refuses one that the user may not mean to repeat."""
    if not cell.config.dataset.private or Bill(FITS, cell.key, {}).entry(cell.store):
        return []
    if cell.members is None:  # A fit that is only attacked never leaves the store.
        reuse.require_consent(cell)
    return [Bill(FITS, cell.key, cell.pricing.cost() | {"code": reuse.setup_of(cell.config)})]


def total_of(config: RunConfig) -> tuple[float | None, float]:
    return config.total_eps, config.total_delta


def admit(cell: Cell) -> None:
    if cell.config.dataset.private:
        spending.admit(cell.store, bills(cell), total_of(cell.config))


def reading_notes(cell: Cell) -> list[str]:
    """How own data is read. It refuses a split that leaves nothing to train or to score on."""
    config, facts = cell.config, cell.config.dataset.facts
    if not facts:
        return []
    own = cell.paths.own(config)
    train, _, test = own.divide(config.data, config.fraction, hold_out=config.method.real_data)
    if not facts.table:
        train = own.train.among(train, facts.classes)
        test = (own.test or own.train).among(test, facts.classes)
    scored = config.classifiers or (config.metrics and not facts.table)
    if not len(train) or (not len(test) and scored):
        noun = "rows" if facts.table else "distinct images"
        raise UsageError(
            f"There are too few {noun}: {len(train)} to train on and {len(test)} "
            "to test on. Add some, or change data.test_share or fraction."
        )
    return (of_tables if facts.table else appraisal).notes(own, facts)
