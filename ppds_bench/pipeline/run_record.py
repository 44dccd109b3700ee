"""A run's record: its scores and metrics, how it was made, and its files."""

import shutil
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ppds_bench.config import RunConfig
from ppds_bench.core import Json
from ppds_bench.core.interfaces.metric import Measured, merged
from ppds_bench.core.interfaces.scorer import Job
from ppds_bench.core.keys import jsonable
from ppds_bench.pipeline import forest_plot, run_analyses, run_warnings
from ppds_bench.pipeline.measuring import comparing, privacy_metrics
from ppds_bench.pipeline.run import Run
from ppds_bench.pipeline.scoring import selection
from ppds_bench.store import run_table
from ppds_bench.store.formats import RUNS, SAMPLES, StoredRun, StoredSamples

_IN_REPORTS = ("picture", "examples")
"""The previews that are copied to the run, as a report may read a store that keeps only runs."""
_FOREST_PLOT = "forest_plot.png"


def names(config: RunConfig) -> Json:
    return {
        "method": config.method.name,
        "dataset": config.dataset.name,
        "scenario": config.scenario,
        "profile": config.profile,
    }


def commit(
    run: Run,
    key: str,
    work: Path,
    fitted: Mapping[str, Any],
    sampled: StoredSamples,
    outcomes: dict[Job, Json],
) -> StoredRun:
    """Measure the samples, and store the record unless the same one is there already."""
    record, measured = _record(run, fitted, sampled, outcomes)
    pictures = {f"{name}.png": path for name, path in measured.pictures.items()}
    logs = [outcome["log"] for outcome in outcomes.values() if "log" in outcome]
    plots = [_FOREST_PLOT] if record["analyses"] else []
    record["files"] = _files(run, key, fitted, sampled, [*pictures, *plots])
    if logs:
        record["files"]["log"] = f"runs/{key}/log.txt"
    for name, file in run.config.kind.writer.previews.items():
        if name in _IN_REPORTS:
            pictures[file] = run.store.folder(SAMPLES, sampled["id"]) / file

    def write(out: Path) -> Json:
        (out / "table.csv").write_text(run_table.as_csv(record), encoding="utf-8", newline="")
        (out / "table.md").write_text(run_table.as_markdown(record), encoding="utf-8")
        for name, path in pictures.items():
            shutil.copy(path, out / name)
        if plots:
            forest_plot.draw(record, out / _FOREST_PLOT)
        if logs:
            (out / "log.txt").write_text("\n".join(logs), encoding="utf-8")
        return record

    stored = run.store.read(RUNS, key, "table.csv", "table.md", *pictures, *plots)
    if stored and all(stored.get(k) == jsonable(record[k]) for k in record if k != "settings"):
        return stored
    return run.store.commit(RUNS, key, work, write)


def _record(
    run: Run, fitted: Mapping[str, Any], sampled: StoredSamples, outcomes: dict[Job, Json]
) -> tuple[Json, Measured]:
    config = run.config
    balanced = bool(outcomes) and run.unbalanced
    results = selection.results(outcomes, balanced)
    final = selection.by_classifier(outcomes, balanced)
    measured = merged([comparing.measure(run, sampled, final), privacy_metrics.measure(run)])
    values = selection.by_class(final, config) if balanced else {}
    values |= measured.values
    warnings = [
        *sampled["warnings"],
        *run_warnings.after(config, run.paths, run.splits, results),
        *run_warnings.about_generator(config, run.store, run.splits, fitted),
        *run_warnings.about_origin(config, fitted),
        *measured.warnings,
    ]
    record = {
        **names(config),
        "augment": config.augment,
        "privacy": fitted["privacy"],
        **results,
        "metrics": {name: v.value for name, v in values.items() if v.value is not None},
        "metric_details": {name: asdict(value) for name, value in values.items()},
        **run_analyses.compared(run, fitted, sampled),
        "samples": sum(sampled["class_counts"]),
        "warnings": list(dict.fromkeys(warnings)),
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
        "code_paths": _joined("code_paths", fitted, *outcomes.values()),
        "versions": _joined("versions", *outcomes.values(), fitted),
        "stages": {"fit": fitted.get("id"), "samples": sampled["id"]},
    }
    return record, measured


def _joined(field: str, *stages: Mapping[str, Any]) -> Json:
    """One field of all the stages. Where they differ, the later stage wins."""
    joined: Json = {}
    for stage in stages:
        joined |= stage.get(field, {})
    return joined


def _files(
    run: Run, key: str, fitted: Mapping[str, Any], sampled: StoredSamples, pictures: list[str]
) -> dict[str, str]:
    """The run's files by name, as paths within the store."""
    files = {
        "record": f"runs/{key}/record.json",
        "table_csv": f"runs/{key}/table.csv",
        "table_markdown": f"runs/{key}/table.md",
    }
    for name, file in run.config.kind.writer.previews.items():
        folder = f"runs/{key}" if name in _IN_REPORTS else f"samples/{sampled['id']}"
        files[name] = f"{folder}/{file}"
    files["samples"] = f"samples/{sampled['id']}/samples.npz"
    for name in pictures:
        files[Path(name).stem] = f"runs/{key}/{name}"
    if "id" in fitted:
        files["generator"] = f"fits/{fitted['id']}/generator.npz"
    return files
