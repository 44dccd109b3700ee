"""What the commands do: run one cell, price one, and list what a store holds."""

import shutil
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import joblib

from ppds_bench.config import RunConfig, plugins, tuned
from ppds_bench.core import OUTPUT_FORMAT, Json, UsageError
from ppds_bench.core.errors import DamagedError
from ppds_bench.core.parts.metric import merged
from ppds_bench.core.parts.scorer import Job
from ppds_bench.core.progress import Progress
from ppds_bench.pipeline import admission, reuse
from ppds_bench.pipeline.cell import Cell
from ppds_bench.pipeline.inputs import VERSIONS
from ppds_bench.pipeline.measuring import features, membership, quality, rows
from ppds_bench.pipeline.paths import Paths
from ppds_bench.pipeline.private import cautions
from ppds_bench.pipeline.scoring import score, selection, workers
from ppds_bench.store import charging, claims, run_table, spending
from ppds_bench.store.files import jsonable
from ppds_bench.store.fits import GENERATOR
from ppds_bench.store.folder import Store
from ppds_bench.store.formats import FITS, RUNS, SAMPLES, SCORES, StoredRun, StoredSamples
from ppds_bench.store.keys import key_of


def usable_cores(wanted: int | None) -> int:
    available: int = joblib.cpu_count()
    return min(wanted or available, available)


def identity(config: RunConfig, config_dir: Path | None) -> Json:
    """What makes two runs the same run."""
    versions: Json = VERSIONS | {"scores": workers.VERSION}
    if config.metrics:
        versions |= {"quality": quality.VERSION, "membership": membership.VERSION}
        versions["features"] = features.RECIPE
    if config.dataset.table:
        versions["rows"] = rows.VERSION
    sort = config.schema.kind
    for name in config.classifiers:
        versions[f"scorer {name}"] = plugins.declared("scorer", name, config_dir, sort)["version"]
    for name in config.metrics:
        versions[f"metric {name}"] = plugins.declared("metric", name, config_dir, sort)["version"]
    return config.named() | {"versions": versions}


def check(cell: Cell) -> None:
    """Refuse, before any training, what would fail later."""
    cell.check()
    quality.check(cell)
    membership.check(cell)


def run(
    config: RunConfig,
    store: Store,
    paths: Paths,
    *,
    cores: int | None = None,
    progress: Progress | None = None,
) -> Json:
    """Fit, sample and score, reusing every stored stage, and return the run's record."""
    cell, winner = current(Cell(config, store, usable_cores(cores), progress or Progress(), paths))
    key = key_of(identity(cell.config, paths.config_dir))
    if config.device == "cuda" or not store.read(RUNS, key):
        notes, bills = admission.reading_notes(cell), admission.bills(cell)
        check(cell)
        if bills:
            notes += admission.warnings(cell)
        for line in notes:
            cell.progress.note(line)
    if not config.dataset.own:
        _ = cell.splits.test  # A bad test file is a mistake to report now.
    admission.admit(cell)
    _name_shipped(cell, winner)
    store.create()
    concluded = conclude(*cell.drawn())
    record: Json = dict(concluded)
    record["tuned"] = winner and str(winner)
    if config.dataset.private:
        record |= charging.summary(store, [], admission.terms_of([cell]))
        record["export_privacy"] = claims.of_run(store, concluded)
    return record


def _name_shipped(cell: Cell, path: Path | None) -> None:
    """After the checks: the user did not ask for this winner, so it must not crowd out an error."""
    if path and tuned.is_shipped(path):
        used = cell.config.method.settings
        won = [f"method.{k}={v}" for k, v in tuned.read(path).settings.items() if used[k] == v]
        if won:
            cell.progress.note(
                f"Using the shipped winner, {', '.join(won)}; tuned=false leaves it out."
            )


def current(cell: Cell) -> tuple[Cell, Path | None]:
    """As `prepared`, and with the facts of its private fit, if that is stored."""
    cell, winner = prepared(cell)
    stored = cell.stored_fit() if cell.config.dataset.private else None
    return cell.settled(stored) if stored else cell, winner


def prepared(cell: Cell) -> tuple[Cell, Path | None]:
    """The cell with any saved winner or earlier fit that it is to use, and that winner's file."""
    config, note, folder = cell.config, cell.progress.note, cell.paths.config_dir
    if config.fit and config.refit:
        raise UsageError("fit= uses a stored fit, and refit=true makes a new one. Keep one.")
    if config.total_eps and not config.dataset.private:
        raise UsageError(f"total_eps is for private data, and {config.dataset.name} is public.")
    path = None if config.fit else tuned.in_use(config, folder)
    if config.dataset.private and not config.fit:
        token = spending.token(cell.store, config.dataset.digest or "")
        path = tuned.in_use(config, folder, token) if token else None
        origin = tuned.read(path).origin if path else None
        if origin and origin.data == token:
            cell = replace(cell, config=replace(tuned.applied(config, path), after_sweep=True))
        else:
            path = None
            for other in tuned.namesakes(config, folder)[:1]:
                note(f"{other} is not used: this store's total does not cover how it was chosen.")
    winner = tuned.read(path) if path else None
    chosen = reuse.chosen(cell, winner)
    if winner and winner.origin and winner.origin.fit == chosen.key:  # Its sweep's cost covers it.
        chosen = replace(chosen, config=replace(chosen.config, after_sweep=False))
    elif chosen.config.adopted:
        path = None
    if path and winner:
        if not tuned.is_shipped(path):
            note(f"Using the sweep's winner in {path}; tuned=false leaves it out.")
        chosen = replace(chosen, config=replace(chosen.config, chosen_on=winner.chosen_on))
    return chosen, path


def conclude(
    cell: Cell,
    fitted: Mapping[str, Any],
    sampled: StoredSamples,
    crashed: Mapping[Job, Json] | None = None,
) -> StoredRun:
    """Score and measure stored samples, and commit the run's record.

    For samples made elsewhere, `fitted` has no `id`. The `crashed` jobs are not tried again.
    """
    config, store, paths = cell.config, cell.store, cell.paths
    key = key_of(identity(config, paths.config_dir))
    with store.job(RUNS, key, cell.label("scoring"), cell.progress.note) as work:
        jobs, known = score.jobs(config, paths.config_dir), dict(crashed or {})
        known |= score.outcomes(cell, sampled, [job for job in jobs if job not in known], work)
        outcomes = {job: known[job] for job in jobs}
        balanced = bool(outcomes) and cell.unbalanced
        results, final = (
            selection.results(outcomes, balanced),
            selection.by_classifier(outcomes, balanced),
        )
        measured = merged([quality.measure(cell, sampled, final), membership.measure(cell)])
        values = (
            selection.by_class(final, config.schema.classes) if balanced else {}
        ) | measured.values
        pictures = {f"{name}.png": path for name, path in measured.pictures.items()}
        warnings = [*sampled["warnings"], *cautions.after(config, paths, cell.splits, results)]
        warnings += cautions.of_origin(config, fitted)
        own_files = {"samples_csv": f"samples/{sampled['id']}/samples.csv"}
        if not config.dataset.table:
            own_files = {"picture": f"runs/{key}/samples.png"}
        record = {
            **cell_names(config),
            "augment": config.augment,
            "privacy": fitted["privacy"],
            **results,
            "metrics": {name: v.value for name, v in values.items() if v.value is not None},
            "metric_details": {name: asdict(value) for name, value in values.items()},
            "samples": sum(sampled["class_counts"]),
            "warnings": list(dict.fromkeys(warnings + measured.warnings)),
            "seconds": {
                "fit": fitted["seconds"],
                "sample": sampled["seconds"],
                "score": sum(outcome["seconds"] for outcome in outcomes.values()),
            },
            "metric_failures": measured.failures,
            "metric_seconds": measured.seconds,
            "settings": config.recorded(),
            "seeds": {"public": config.seed, "noise": fitted["privacy"]["noise"]},
            **{name: fitted[name] for name in ("device", "threads", "processor")},
            "code_paths": {
                name: path
                for stage in (fitted, *outcomes.values())
                for name, path in stage.get("code_paths", {}).items()
            },
            "versions": {
                name: version
                for stage in (*outcomes.values(), fitted)
                for name, version in stage.get("versions", {}).items()
            },
            "stages": {"fit": fitted.get("id"), "samples": sampled["id"]},
            "files": {
                "record": f"runs/{key}/record.json",
                "table_csv": f"runs/{key}/table.csv",
                "table_markdown": f"runs/{key}/table.md",
                **own_files,
                "samples": f"samples/{sampled['id']}/samples.npz",
                **{Path(name).stem: f"runs/{key}/{name}" for name in pictures},
            },
        }
        if "id" in fitted:
            record["files"]["generator"] = f"fits/{fitted['id']}/generator.npz"
        logs = [outcome["log"] for outcome in outcomes.values() if "log" in outcome]
        if logs:
            record["files"]["log"] = f"runs/{key}/log.txt"
        if not config.dataset.table:
            pictures["samples.png"] = store.folder(SAMPLES, sampled["id"]) / "samples.png"

        def write(out: Path) -> Json:
            (out / "table.csv").write_text(run_table.as_csv(record), encoding="utf-8", newline="")
            (out / "table.md").write_text(run_table.as_markdown(record), encoding="utf-8")
            for name, path in pictures.items():
                shutil.copy(path, out / name)
            if logs:
                (out / "log.txt").write_text("\n".join(logs), encoding="utf-8")
            return record

        stored = store.read(RUNS, key, "table.csv", "table.md", *pictures)
        if stored and all(stored.get(k) == jsonable(record[k]) for k in record if k != "settings"):
            return stored
        return store.commit(RUNS, key, work, write)


def budget(config: RunConfig, store: Store, paths: Paths, progress: Progress) -> Json:
    """The receipt that a fit would leave, and all that `run` would say first. It writes nothing."""
    from ppds_bench.privacy.ledger import receipt

    refuse_fit(config, "budget")
    cell, winner = prepared(Cell(config, store, 1, progress, paths))
    config, more, learnt = cell.config, {}, []
    notes = admission.reading_notes(cell)
    if config.dataset.own:
        notes += admission.warnings(cell)
    if config.dataset.private:
        bills, terms = admission.bills(cell), admission.terms_of([cell])
        cell.check()
        after = charging.summary(store, bills, terms)
        more = charging.summary(store, [], terms) | {"spent_after": after["spent"]}
        learnt = cell.pricing.learner.receipts() if cell.pricing.protected else []
    uses = {release.name: release.uses for release in cell.budget.plan.releases}
    _name_shipped(cell, winner)
    return {
        "format": OUTPUT_FORMAT,
        **cell_names(config),
        "records": config.schema.size,
        "noise": config.noise,
        "privacy": cell.pricing.completed(receipt(cell.budget, uses), learnt),
        "notes": notes,
        **more,
    }


def refuse_fit(config: RunConfig, command: str) -> None:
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


def cell_names(config: RunConfig) -> Json:
    return {
        "method": config.method.name,
        "dataset": config.dataset.name,
        "scenario": config.scenario,
        "profile": config.profile,
    }
