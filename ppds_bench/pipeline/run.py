"""What the commands do: run one cell, price one, and list what a store holds."""

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import joblib

from ppds_bench.config import RunConfig, plugins, tuned
from ppds_bench.config.files import read_yaml
from ppds_bench.core import OUTPUT_FORMAT, Json, UsageError
from ppds_bench.core.metric import merged
from ppds_bench.core.progress import Progress
from ppds_bench.core.scorer import Job
from ppds_bench.pipeline import cautions, reuse, score, selection, workers
from ppds_bench.pipeline.cell import Cell
from ppds_bench.pipeline.inputs import VERSIONS
from ppds_bench.pipeline.measuring import features, membership, quality
from ppds_bench.pipeline.paths import Paths
from ppds_bench.store import run_table
from ppds_bench.store.files import jsonable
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
    for name in config.classifiers:
        versions[f"scorer {name}"] = plugins.declared("scorer", name, config_dir)["version"]
    for name in config.metrics:
        versions[f"metric {name}"] = plugins.declared("metric", name, config_dir)["version"]
    return config.named() | {"versions": versions}


def configure(overrides: Sequence[str], store: Store, paths: Paths) -> RunConfig:
    return paths.configure(reuse.completed(overrides, store, own_data=bool(paths.train)))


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
    cell = Cell(config, store, usable_cores(cores), progress or Progress(), paths)
    if config.fit and config.refit and not membership.empirical(cell):
        raise UsageError("fit= uses a stored fit, and refit=true makes a new one. Keep one.")
    if config.fit or config.dataset.private:
        config = reuse.chosen(config, store, cell.splits.train, cell.progress.note)
        cell = cell if config is cell.config else replace(cell, config=config)
    if config.device == "cuda" or not store.read(RUNS, key_of(identity(config, paths.config_dir))):
        check(cell)
    _ = cell.splits.test  # A bad test file is a mistake to report now.
    store.create()
    if winner := None if config.fit else tuned.in_use(config, paths.config_dir):
        cell.progress.note(f"Using the sweep's winner in {winner}; tuned=false leaves it out.")
    fitted = cell.fit(cell.splits.train)
    record: Json = dict(conclude(cell, fitted, cell.sample(fitted)))
    record["tuned"] = winner and str(winner)
    if winner and read_yaml(winner, tuned.Winner).chosen_on == "test":
        record["warnings"].append(
            "The settings were chosen on the test set: scores are optimistic."
        )
    return record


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
        results, final = selection.results(outcomes), selection.by_classifier(outcomes)
        measured = merged([quality.measure(cell, sampled, final), membership.measure(cell)])
        values = measured.values
        pictures = {f"{name}.png": path for name, path in measured.pictures.items()}
        warnings = [*sampled["warnings"], *cautions.after(config, paths, cell.splits, results)]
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
            **{name: fitted[name] for name in ("device", "threads", "versions")},
            "stages": {"fit": fitted.get("id"), "samples": sampled["id"]},
            "files": {
                "record": f"runs/{key}/record.json",
                "table_csv": f"runs/{key}/table.csv",
                "table_markdown": f"runs/{key}/table.md",
                "picture": f"runs/{key}/samples.png",
                "samples": f"samples/{sampled['id']}/samples.npz",
                **{Path(name).stem: f"runs/{key}/{name}" for name in pictures},
            },
        }
        if "id" in fitted:
            record["files"]["generator"] = f"fits/{fitted['id']}/generator.npz"
        logs = [outcome["log"] for outcome in outcomes.values() if "log" in outcome]
        if logs:
            record["files"]["log"] = f"runs/{key}/log.txt"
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


def budget(config: RunConfig, paths: Paths) -> Json:
    """The receipt that a fit would leave. It reads no built-in dataset."""
    from ppds_bench.privacy.ledger import receipt

    refuse_fit(config, "budget")
    planned = Cell(config, Store(Path()), 1, Progress()).budget
    public = {"public": paths.own(config).public} if config.dataset.private else {}
    uses = {release.name: release.uses for release in planned.plan.releases}
    return {
        "format": OUTPUT_FORMAT,
        **cell_names(config),
        "records": config.schema.size,
        "privacy": receipt(planned, uses) | public,
    }


def refuse_fit(config: RunConfig, command: str) -> None:
    if config.fit:
        raise UsageError(f"fit= is for ppds run, and ppds {command} uses no stored fit. Drop it.")


def status(store: Store) -> Json:
    return {
        "format": OUTPUT_FORMAT,
        "store": str(store.root),
        "stored": {
            "fits": sum(1 for _ in store.records(FITS)),
            "samples": sum(1 for _ in store.records(SAMPLES)),
            "scores": sum(1 for _ in store.records(SCORES)),
        },
        "runs": list(store.records(RUNS)),
        "unfinished": list(store.unfinished()),
    }


def cell_names(config: RunConfig) -> Json:
    return {
        "method": config.method.name,
        "dataset": config.dataset.name,
        "scenario": config.scenario,
        "profile": config.profile,
    }
