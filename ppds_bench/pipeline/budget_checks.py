"""Charges a fit on private data to the store's journal before it may start."""

from collections.abc import Sequence

from ppds_bench.core import UsageError
from ppds_bench.pipeline import reuse, run_warnings
from ppds_bench.pipeline.run import Run
from ppds_bench.store import charging
from ppds_bench.store.charging import SpendingOptions
from ppds_bench.store.formats import FITS
from ppds_bench.store.spending import Charge

_MAY_STOP = "If a fit stops for that, its ε is still spent. `ppds budget` shows these warnings too."


def charges(run: Run) -> list[Charge]:
    """The privacy cost that the run has yet to reserve. It refuses an unwanted repeat."""
    if not run.config.dataset.private or Charge(FITS, run.key, {}).entry(run.store):
        return []
    if run.members is None:  # A fit that is only attacked never leaves the store.
        reuse.require_consent(run)
    if run.accounting.protected:
        _require_unit(run)
    return [
        Charge(
            FITS,
            run.key,
            run.accounting.cost() | {"code": reuse.code_and_defaults_hash(run.config)},
        )
    ]


def _require_unit(run: Run) -> None:
    if run.config.unit_stated:
        return
    kind = run.config.kind
    raise UsageError(
        f"Say whom ε protects. If a person may have several {kind.records}, add "
        f"data.unit={kind.reader.unit_help}.\n"
        f"If each {kind.record} is another person, add data.unit=record."
    )


def terms_of(runs: Sequence[Run]) -> SpendingOptions:
    """What these runs on private data say about their spending."""
    totals = {(run.config.total_eps, run.config.total_delta) for run in runs}
    if len(totals) > 1:
        raise UsageError("A store has one total. State total_eps once, with a single value.")
    datasets = (run.paths.user_data(run.config) for run in runs)
    contents = {data.train.content_digest: data.digest for data in datasets}
    return SpendingOptions(*totals.pop(), contents, all(run.config.refit for run in runs))


def keep_total(run: Run) -> None:
    """Store a first total now, so that it holds even if the command is refused."""
    if run.config.dataset.private and run.config.total_eps:
        charging.keep_first_total(run.store, terms_of([run]))


def reserve_budget(run: Run) -> None:
    if run.config.dataset.private:
        charging.reserve_budget(run.store, charges(run), terms_of([run]))


def warnings(run: Run) -> list[str]:
    """What a new fit on own data must say before it starts."""
    foretold = run.accounting.warnings() if run.config.dataset.awaits_facts else []
    lines = [f"Warning. {line}" for line in run_warnings.before(run.config, run.paths) + foretold]
    return [*lines, _MAY_STOP] if foretold else lines


def reading_notes(run: Run) -> list[str]:
    """How own data is read. Without a guarantee, it refuses a split that leaves too little."""
    config, facts = run.config, run.config.dataset.facts
    if not facts:
        return []
    user_data = run.paths.user_data(config)
    notes = config.kind.reader.notes(user_data, facts)
    train, _, test = user_data.divide(
        config.data, config.fraction, hold_out=config.method.real_data
    )
    train = user_data.train.among(train, facts.classes)
    test = (user_data.test or user_data.train).among(test, facts.classes)
    scored = config.classifiers or (config.metrics and config.kind.evaluator.metrics_need_test)
    if not len(train) or (not len(test) and scored):
        problem = (
            f"There are too few {config.kind.records}: about {len(train)} to train on and "
            f"{len(test)} to test on. Add some, or change data.test_share or fraction."
        )
        if not run.accounting.protected:
            raise UsageError(problem)
        notes.append(f"Warning. {problem}")
    return notes
