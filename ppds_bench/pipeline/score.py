"""A cell's score jobs, and their place in the store."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from ppds_bench.config import RunConfig
from ppds_bench.core import Json
from ppds_bench.pipeline import workers
from ppds_bench.pipeline.cell import Cell, versions
from ppds_bench.store.folder import key_of


def jobs(config: RunConfig) -> list[workers.Job]:
    """The jobs of a run: one for each classifier, and for each of the CNN's rates."""
    evaluation, seed, found = config.evaluation, config.draw_seed, []
    for name in config.classifiers:
        if name == "cnn":
            splits, epochs = ("selection", "test"), evaluation.cnn_epochs
            rates = dict.fromkeys(evaluation.cnn_rates)
            found += [workers.Job(name, evaluation.backend, seed, splits, r, epochs) for r in rates]
        else:
            found.append(workers.Job(name, evaluation.backend, seed))
    return found


def inputs(cell: Cell, sampled: Json, wanted: Sequence[workers.Job]) -> dict[workers.Job, Json]:
    """What each job's result depends on. Only the splits that the jobs name are read."""
    names = {name for job in wanted for name in job.splits}
    digests = {name: getattr(cell.splits, name).digest() for name in names}
    return {
        job: {
            "version": workers.VERSION,
            "samples": sampled["digest"],
            "classes": cell.config.schema.n_classes,
            "round_pixels": cell.config.evaluation.round_pixels,
            **asdict(job),
            "splits": {name: digests[name] for name in job.splits},
        }
        for job in wanted
    }


def outcomes(
    cell: Cell, sampled: Json, wanted: Sequence[workers.Job], work: Path
) -> dict[workers.Job, Json]:
    """Every job's outcome. Each is stored as it finishes; a crash is logged but not stored."""
    config, store, needs = cell.config, cell.store, inputs(cell, sampled, wanted)
    found = {job: store.read("scores", key_of(needs[job])) or {} for job in needs}
    missing = [job for job, outcome in found.items() if not outcome]
    if not missing:
        return found

    path = store.folder("samples", sampled["id"]) / "samples.npz"
    finished = workers.score(
        missing,
        workers.read_samples(path, round_pixels=config.evaluation.round_pixels),
        {name: getattr(cell.splits, name) for job in missing for name in job.splits},
        n_classes=config.schema.n_classes,
        device=config.device,
        cores=cell.cores,
    )
    with cell.progress.task("score", len(missing)) as advance:
        for done, (job, outcome) in enumerate(finished, 1):
            record = {"inputs": needs[job], **outcome, "versions": versions()}
            if "crash" not in outcome:
                store.commit("scores", key_of(needs[job]), work, lambda out: record)  # noqa: B023
            found[job] = record
            advance(done)
    return found
