"""What the commands do: run one cell, price one, and list what a store holds."""

import shutil
from dataclasses import asdict
from pathlib import Path

import joblib

from ppds_bench.config import RunConfig
from ppds_bench.data import datasets
from ppds_bench.report import tables
from ppds_bench.runner import selection
from ppds_bench.runner.cell import VERSIONS, Cell
from ppds_bench.runner.progress import Progress
from ppds_bench.runner.store import FORMAT, Record, Store, jsonable, key_of

_NOT_RESULTS = ("device", "checkpoint_seconds")
"""Settings that say where and how a run is done, not what it is."""


def run(
    config: RunConfig,
    store: Store,
    *,
    data_dir: Path | None = None,
    cores: int | None = None,
    progress: Progress | None = None,
) -> Record:
    """Fit, sample and score, reusing every stored stage, and return the run's record."""
    available = joblib.cpu_count()
    cell = Cell(config, store, min(cores or available, available), progress or Progress())
    settings = asdict(config)
    key = key_of({k: v for k, v in settings.items() if k not in _NOT_RESULTS} | VERSIONS)
    if config.device == "cuda" or not store.read("runs", key):
        # Mistakes in the method's settings, the budget or the device surface here.
        _ = cell.device, cell.budget
    train, test = datasets.load(config.dataset.name, data_dir)
    splits = datasets.split(train, test, config.schema.size, hold_out=config.method.real_data)
    store.create()

    fitted = cell.fit(splits)
    sampled = cell.sample(fitted)
    with store.job("runs", key, cell.label("scoring"), cell.progress.note) as work:
        outcomes = cell.score(sampled, splits, work)
        record = {
            **_cell_names(config),
            "augment": config.augment,
            "privacy": fitted["privacy"],
            **selection.results(outcomes),
            "metrics": {},
            "samples": sum(sampled["class_counts"]),
            "warnings": sampled["warnings"],
            "seconds": {
                "fit": fitted["seconds"],
                "sample": sampled["seconds"],
                "score": sum(outcome["seconds"] for outcome in outcomes.values()),
            },
            "settings": settings,
            "seeds": {"public": config.seed, "noise": fitted["privacy"]["noise"]},
            **{name: fitted[name] for name in ("device", "threads", "versions")},
            "files": {
                "record": f"runs/{key}/record.json",
                "table_csv": f"runs/{key}/table.csv",
                "table_markdown": f"runs/{key}/table.md",
                "picture": f"runs/{key}/samples.png",
                "samples": f"samples/{sampled['id']}/samples.npz",
                "generator": f"fits/{fitted['id']}/generator.npz",
            },
        }
        logs = [outcome["log"] for outcome in outcomes.values() if "log" in outcome]
        if logs:
            record["files"]["log"] = f"runs/{key}/log.txt"

        def write(out: Path) -> Record:
            (out / "table.csv").write_text(tables.as_csv(record), encoding="utf-8", newline="")
            (out / "table.md").write_text(tables.as_markdown(record), encoding="utf-8")
            shutil.copy(store.folder("samples", sampled["id"]) / "samples.png", out)
            if logs:
                (out / "log.txt").write_text("\n".join(logs), encoding="utf-8")
            return record

        stored = store.read("runs", key, "table.csv", "table.md", "samples.png")
        if stored and all(stored[k] == jsonable(record[k]) for k in record if k != "settings"):
            return stored
        return store.commit("runs", key, work, write)


def budget(config: RunConfig) -> Record:
    """The receipt that a fit would leave. It reads no data."""
    from ppds_bench.privacy.ledger import receipt

    planned = Cell(config, Store(Path()), 1, Progress()).budget
    uses = {release.name: release.uses for release in planned.plan.releases}
    return {
        "format": FORMAT,
        **_cell_names(config),
        "records": config.schema.size,
        "privacy": receipt(planned, uses),
    }


def status(store: Store) -> Record:
    return {
        "format": FORMAT,
        "store": str(store.root),
        "stored": {stage: sum(1 for _ in store.records(stage)) for stage in VERSIONS},
        "runs": list(store.records("runs")),
        "unfinished": list(store.unfinished()),
    }


def _cell_names(config: RunConfig) -> Record:
    return {
        "method": config.method.name,
        "dataset": config.dataset.name,
        "scenario": config.scenario,
        "profile": config.profile,
    }
