"""A run's score jobs, and their place in the store."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np

from ppds_bench.config import RunConfig, plugins
from ppds_bench.core import Json, Records, registry
from ppds_bench.core.arrays import Floats32
from ppds_bench.core.interfaces.scorer import Job
from ppds_bench.core.keys import key_of
from ppds_bench.core.sok import CNN, RESNETS
from ppds_bench.pipeline.run import Run
from ppds_bench.pipeline.scoring import workers
from ppds_bench.store.folder import Store
from ppds_bench.store.formats import FEATURES, SCORES, StoredSamples
from ppds_bench.store.libraries import versions


def job_of(
    name: str,
    backend: Literal["fast", "stock"],
    seed: int,
    folder: Path | None = None,
    kind: str | None = None,
) -> Job:
    declared = plugins.config_fields("scorer", name, folder, kind)
    return Job(name, declared["target"], declared["version"], backend, seed)


def jobs(config: RunConfig, config_dir: Path | None) -> list[Job]:
    """The jobs of a run: one for each classifier, and for each of the CNN's rates."""
    evaluation, found = config.evaluation, []
    for name in config.classifiers:
        job = job_of(name, evaluation.backend, config.draw_seed, config_dir, config.kind.name)
        if name == CNN:
            job = replace(job, splits=("selection", "test"), epochs=evaluation.cnn_epochs)
            found += [replace(job, rate=rate) for rate in dict.fromkeys(evaluation.cnn_rates)]
        elif name in RESNETS:
            found.append(replace(job, splits=("selection", "test"), profile=config.profile))
        elif public_model(name):
            found.append(replace(job, profile=config.profile))
        else:
            found.append(job)
    return found


def public_model(scorer: str) -> str | None:
    """The pretrained model that a built-in scorer needs, if any."""
    entry = registry.built_in("scorer").get(scorer)
    return entry.fields.get("model") if entry else None


def screening(config: RunConfig) -> RunConfig:
    """With the scorers whose mean ranks a sweep's settings."""
    evaluator = config.kind.evaluator
    has_target = evaluator.has_target(config.schema, config.data)
    return replace(config, classifiers=evaluator.screening if has_target else ())


def inputs(run: Run, sampled: StoredSamples, wanted: Sequence[Job]) -> dict[Job, Json]:
    """What each job's result depends on. Only the splits that the jobs name are read."""
    names = {name for job in wanted for name in job.splits}
    digests = {name: getattr(run.splits, name).digest() for name in names}
    return {
        job: {
            "version": workers.VERSION,
            "samples": sampled["digest"],
            "classes": run.config.schema.n_classes,
            "round_pixels": run.config.evaluation.round_pixels,
            "scorer": {"name": job.classifier, "version": job.version},
            "backend": job.backend,
            "seed": job.seed,
            "rate": job.rate,
            "epochs": job.epochs,
            **({"profile": job.profile} if job.profile else {}),
            **({"trained_on": job.samples} if job.samples else {}),
            "splits": {name: digests[name] for name in job.splits},
            **run.config.schema.key_fields(),
        }
        for job in wanted
    }


def stored_features(
    store: Store, recipe: Json, x: Floats32, compute: Callable[[Floats32], Floats32]
) -> Floats32:
    """`compute(x)`, which all runs with this `recipe` share. It is for public records only."""
    needs = {"extractor": recipe, "images": Records(x, np.empty(0, int)).digest()}
    key, name = key_of(needs), "features.npy"

    def make(work: Path, out: Path) -> Json:
        np.save(out / name, compute(x))
        return {"inputs": needs}

    store.produce(FEATURES, key, "features of public images", (name,), make, lambda note: None)
    features: Floats32 = np.load(store.folder(FEATURES, key) / name, allow_pickle=False)
    return features


def outcomes(
    run: Run, sampled: StoredSamples, wanted: Sequence[Job], work: Path
) -> dict[Job, Json]:
    """Every job's outcome. Each is stored as it finishes; a crash is logged but not stored."""
    config, store, needs = run.config, run.store, inputs(run, sampled, wanted)
    found: dict[Job, Json] = {
        job: dict(store.read(SCORES, key_of(needs[job])) or {}) for job in needs
    }
    missing = [job for job, outcome in found.items() if not outcome]
    if not missing:
        return found
    if not config.dataset.from_user:
        stored = functools.partial(stored_features, store)
        missing = [replace(job, stored_features=stored) for job in missing]

    finished = workers.score(
        missing,
        run.samples(sampled, round_pixels=config.evaluation.round_pixels),
        {name: getattr(run.splits, name) for job in missing for name in job.splits},
        evaluator=config.kind.evaluator,
        schema=config.schema,
        device=config.device,
        cores=run.cores,
    )
    with run.progress.task("score", len(missing)) as advance:
        for done, (job, outcome) in enumerate(finished, 1):
            record = {
                "inputs": needs[job],
                **outcome,
                "versions": versions(*workers.libraries(job)),
            }
            if "crash" not in outcome:
                store.commit(SCORES, key_of(needs[job]), work, lambda out: record)  # noqa: B023
            found[job] = record
            advance(done)
    return found
