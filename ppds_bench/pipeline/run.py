"""What the commands do: run one cell, price one, and list what a store holds."""

import shutil
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path

import joblib

from ppds_bench.config import RunConfig, tuned
from ppds_bench.config.files import read_yaml
from ppds_bench.core import Json
from ppds_bench.core.metrics import METRICS
from ppds_bench.core.progress import Progress
from ppds_bench.pipeline import cautions, score, selection, workers
from ppds_bench.pipeline.cell import VERSIONS, Cell
from ppds_bench.pipeline.measuring import features, membership, quality
from ppds_bench.pipeline.paths import Paths
from ppds_bench.store import run_table
from ppds_bench.store.folder import FORMAT, Store, jsonable, key_of
from ppds_bench.verify.audit import stage as audit

_NOT_RESULTS = ("device", "checkpoint_seconds", "tuned", "allow_no_guarantee")
"""Settings that say where and how a run is done, not what it is."""


def usable_cores(wanted: int | None) -> int:
    available: int = joblib.cpu_count()
    return min(wanted or available, available)


def identity(config: RunConfig) -> Json:
    """What makes two runs the same run."""
    settings = {k: v for k, v in asdict(config).items() if k not in _NOT_RESULTS}
    versions = VERSIONS | {"scores": workers.VERSION}
    if config.metrics:
        versions |= {"quality": quality.VERSION, "features": features.RECIPE}
    if any(METRICS[name].group == "privacy" for name in config.metrics):
        versions |= {"membership": membership.VERSION, "audit": audit.VERSION}
    return settings | {"versions": versions}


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
    if config.device == "cuda" or not store.read("runs", key_of(identity(config))):
        check(cell)
    _ = cell.splits.test  # A bad test file is a mistake to report now.
    store.create()
    if winner := tuned.in_use(config, paths.config_dir):
        cell.progress.note(f"Using the sweep's winner in {winner}; tuned=false leaves it out.")
    fitted = cell.fit(cell.splits.train)
    record = conclude(cell, fitted, cell.sample(fitted))
    record["tuned"] = winner and str(winner)
    if winner and read_yaml(winner, tuned.Winner).chosen_on == "test":
        record["warnings"].append(
            "The settings were chosen on the test set: scores are optimistic."
        )
    return record


def conclude(
    cell: Cell, fitted: Json, sampled: Json, crashed: Mapping[workers.Job, Json] | None = None
) -> Json:
    """Score and measure stored samples, and commit the run's record.

    For samples made elsewhere, `fitted` has no `id`. The `crashed` jobs are not tried again.
    """
    config, store, key = cell.config, cell.store, key_of(identity(cell.config))
    with store.job("runs", key, cell.label("scoring"), cell.progress.note) as work:
        jobs, known = score.jobs(config), dict(crashed or {})
        known |= score.outcomes(cell, sampled, [job for job in jobs if job not in known], work)
        outcomes = {job: known[job] for job in jobs}
        results, final = selection.results(outcomes), selection.by_classifier(outcomes)
        measured = [family.measure(cell, sampled, final) for family in (quality, membership)]
        values = {name: value for m in measured for name, value in m.values.items()}
        pictures = {f"{name}.png": path for m in measured for name, path in m.pictures.items()}
        warnings = [*sampled["warnings"], *cautions.after(cell, results)]
        record = {
            **cell_names(config),
            "augment": config.augment,
            "privacy": fitted["privacy"],
            **results,
            "metrics": {name: v.value for name, v in values.items() if v.value is not None},
            "metric_details": {name: asdict(value) for name, value in values.items()},
            "samples": sum(sampled["class_counts"]),
            "warnings": list(dict.fromkeys(warnings + [w for m in measured for w in m.warnings])),
            "seconds": {
                "fit": fitted["seconds"],
                "sample": sampled["seconds"],
                "score": sum(outcome["seconds"] for outcome in outcomes.values()),
            },
            "metric_failures": {name: why for m in measured for name, why in m.failures.items()},
            "metric_seconds": sum(m.seconds for m in measured),
            "settings": asdict(config),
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
        pictures["samples.png"] = store.folder("samples", sampled["id"]) / "samples.png"

        def write(out: Path) -> Json:
            (out / "table.csv").write_text(run_table.as_csv(record), encoding="utf-8", newline="")
            (out / "table.md").write_text(run_table.as_markdown(record), encoding="utf-8")
            for name, path in pictures.items():
                shutil.copy(path, out / name)
            if logs:
                (out / "log.txt").write_text("\n".join(logs), encoding="utf-8")
            return record

        stored = store.read("runs", key, "table.csv", "table.md", *pictures)
        if stored and all(stored.get(k) == jsonable(record[k]) for k in record if k != "settings"):
            return stored
        return store.commit("runs", key, work, write)


def budget(config: RunConfig, paths: Paths) -> Json:
    """The receipt that a fit would leave. It reads no built-in dataset."""
    from ppds_bench.privacy.ledger import receipt

    planned = Cell(config, Store(Path()), 1, Progress()).budget
    public = {"public": paths.own(config).public} if config.dataset.private else {}
    uses = {release.name: release.uses for release in planned.plan.releases}
    return {
        "format": FORMAT,
        **cell_names(config),
        "records": config.schema.size,
        "privacy": receipt(planned, uses) | public,
    }


def status(store: Store) -> Json:
    return {
        "format": FORMAT,
        "store": str(store.root),
        "stored": {stage: sum(1 for _ in store.records(stage)) for stage in (*VERSIONS, "scores")},
        "runs": list(store.records("runs")),
        "unfinished": list(store.unfinished()),
    }


def cell_names(config: RunConfig) -> Json:
    return {
        "method": config.method.name,
        "dataset": config.dataset.name,
        "scenario": config.scenario,
        "profile": config.profile,
    }
