"""What the commands do: make a run, price one, and list what a store holds."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ppds_bench.config import RunConfig, plugins, tuned
from ppds_bench.core import OUTPUT_FORMAT, Json, UsageError, public_models
from ppds_bench.core.errors import DamagedError
from ppds_bench.core.facts import usual_samples
from ppds_bench.core.interfaces.scorer import Job
from ppds_bench.core.keys import key_of
from ppds_bench.core.progress import Progress
from ppds_bench.pipeline import budget_checks, reuse, run_record
from ppds_bench.pipeline.inputs import VERSIONS
from ppds_bench.pipeline.measuring import comparing, privacy_metrics
from ppds_bench.pipeline.measuring.context import GAME_VERSION, MetricContext
from ppds_bench.pipeline.paths import Paths
from ppds_bench.pipeline.run import Run
from ppds_bench.pipeline.scoring import score, workers
from ppds_bench.store import charging, export_guarantee, spending
from ppds_bench.store.fits import GENERATOR
from ppds_bench.store.folder import Store
from ppds_bench.store.formats import FITS, RUNS, SAMPLES, SCORES, StoredRun, StoredSamples


def usable_cores(wanted: int | None) -> int:
    import joblib

    available: int = joblib.cpu_count()
    return min(wanted or available, available)


def identity(config: RunConfig, config_dir: Path | None) -> Json:
    """What makes two runs the same run."""
    versions: Json = VERSIONS | {"scores": workers.VERSION}
    if config.metrics:
        versions |= {"quality": comparing.VERSION, "membership": GAME_VERSION}
    versions |= config.kind.evaluator.versions(bool(config.metrics))
    kind = config.kind.name
    for name in config.classifiers:
        versions[f"scorer {name}"] = plugins.config_fields("scorer", name, config_dir, kind)[
            "version"
        ]
    for name in config.metrics:
        versions[f"metric {name}"] = plugins.config_fields("metric", name, config_dir, kind)[
            "version"
        ]
    return config.key_fields() | {"versions": versions}


def check(run: Run) -> None:
    """Refuse, before any training, what would fail later."""
    run.check()
    for model in filter(None, map(score.public_model, run.config.classifiers)):
        public_models.fetched(model)
    run.config.kind.evaluator.check(MetricContext(run))
    privacy_metrics.check(run)


def run(
    config: RunConfig,
    store: Store,
    paths: Paths,
    *,
    cores: int | None = None,
    progress: Progress | None = None,
) -> Json:
    """Fit, sample and score, reusing every stored stage, and return the run's record."""
    run, winner = reuse.with_stored_facts(
        Run(config, store, usable_cores(cores), progress or Progress(), paths)
    )
    key = key_of(identity(run.config, paths.config_dir))
    if config.device == "cuda" or not store.read(RUNS, key):
        notes, charges = budget_checks.reading_notes(run), budget_checks.charges(run)
        check(run)
        if charges:
            notes += budget_checks.warnings(run)
        for line in notes:
            run.progress.note(line)
    if not config.dataset.from_user:
        _ = run.splits.test  # A bad test file is a mistake to report now.
    budget_checks.reserve_budget(run)
    _name_shipped(run, winner)
    store.create()
    concluded = score_and_store(*run.fit_and_sample())
    record: Json = dict(concluded)
    record["tuned"] = winner and str(winner)
    if config.dataset.private:
        record |= charging.summary(store, [], budget_checks.terms_of([run]))
        record["export_privacy"] = export_guarantee.of_run(store, concluded)
    return record


def _name_shipped(run: Run, path: Path | None) -> None:
    """After the checks: the user did not ask for this winner, so it must not crowd out an error."""
    if path and tuned.is_shipped(path):
        used = run.config.method.settings
        won = [f"method.{k}={v}" for k, v in tuned.read(path).settings.items() if used[k] == v]
        if won:
            run.progress.note(
                f"Using the shipped winner, {', '.join(won)}; tuned=false leaves it out."
            )


def score_and_store(
    run: Run,
    fitted: Mapping[str, Any],
    sampled: StoredSamples,
    crashed: Mapping[Job, Json] | None = None,
) -> StoredRun:
    """Score and measure stored samples, and commit the run's record.

    For samples made elsewhere, `fitted` has no `id`. The `crashed` jobs are not tried again.
    """
    config, store = run.config, run.store
    key = key_of(identity(config, run.paths.config_dir))
    with store.job(RUNS, key, run.label("scoring"), run.progress.note) as work:
        jobs, known = score.jobs(config, run.paths.config_dir), dict(crashed or {})
        known |= score.outcomes(run, sampled, [job for job in jobs if job not in known], work)
        outcomes = {job: known[job] for job in jobs}
        return run_record.commit(run, key, work, fitted, sampled, outcomes)


def budget(config: RunConfig, store: Store, paths: Paths, progress: Progress) -> Json:
    """The receipt that a fit would leave, and all that `run` would say first. It writes nothing."""
    from ppds_bench.privacy.ledger import receipt

    refuse_fit(config, "budget", takes_facts=True)
    run, winner = reuse.with_reused_fit(Run(config, store, 1, progress, paths))
    config, more, learnt = run.config, {}, []
    notes = budget_checks.reading_notes(run)
    if config.dataset.from_user:
        notes += budget_checks.warnings(run)
    if config.dataset.private:
        charges, terms = budget_checks.charges(run), budget_checks.terms_of([run])
        run.check()
        after = charging.summary(store, charges, terms)
        more = charging.summary(store, [], terms) | {"spent_after": after["spent"]}
        learnt = run.accounting.learner.noise.receipts(run.accounting.facts_cost)
    uses = {release.name: release.uses for release in run.budget.plan.releases}
    _name_shipped(run, winner)
    return {
        "format": OUTPUT_FORMAT,
        **run_record.names(config),
        "records": config.schema.size,
        "noise": config.noise,
        "privacy": run.accounting.full_receipt(receipt(run.budget, uses), learnt),
        "interval_widths": _interval_widths(run),
        "notes": notes,
        **more,
    }


def _interval_widths(run: Run) -> Json:
    """Of the declared analyses. A size that is not declared counts only to two digits."""
    config, facts = run.config, run.config.dataset.facts
    if not facts:
        return {}
    size = config.schema.size
    if "size" in facts.with_origin("read"):
        size = usual_samples(size)
    return config.kind.analyses.widths(facts, size, run.budget.multipliers)


def refuse_fit(config: RunConfig, command: str, *, takes_facts: bool = False) -> None:
    if config.facts and not takes_facts:
        raise UsageError(f"facts= is for ppds run, and not for ppds {command}. Drop it.")
    if config.fit:
        raise UsageError(f"fit= is for ppds run, and ppds {command} uses no stored fit. Drop it.")


def status(store: Store) -> Json:
    account: Json = dict.fromkeys(("spent", "total", "left", "total_delta"))
    try:
        account = spending.account(store).summary()
    except DamagedError as error:
        store.damage["journal"] = str(error)
    return {
        "format": OUTPUT_FORMAT,
        "store": str(store.root),
        "stored": {
            "fits": sum(bool(store.read(FITS, key, GENERATOR)) for key in store.keys(FITS)),
            "samples": sum(
                bool(store.read(SAMPLES, key, "samples.npz")) for key in store.keys(SAMPLES)
            ),
            "scores": sum(1 for _ in store.records(SCORES)),
        },
        **account,
        "runs": list(store.records(RUNS)),
        "unfinished": list(store.unfinished()),
        "damaged": list(store.damage.values()),
    }
