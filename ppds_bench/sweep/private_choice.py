"""Choose a sweep's winner on private data, by noised scores on units that no fit trained on.

For each of K settings, the screening scorers train on the samples and answer for those units: three
classifiers for images, and `boosted_trees` and `linear` for tables. A unit adds its share of right
answers, less a half, to each setting's score. It thus moves each score by at most a half, and all K
by at most √K/2 in the L2 norm. The Gaussian noise on them costs as much as one fit.

If the images' noised class shares are unequal, each answer is weighted by the smallest share over
its own class's, which is at most 1. Tables have no such weights. Where the target is a number, an
answer is right if it is nearer to the truth than the samples' median is.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ppds_bench.config import RunConfig
from ppds_bench.core import JobError, Json, UsageError, gaussian_dp
from ppds_bench.core.interfaces.scorer import Job
from ppds_bench.core.keys import key_of
from ppds_bench.pipeline import reuse
from ppds_bench.pipeline.run import UNBALANCED, Run
from ppds_bench.pipeline.scoring import score
from ppds_bench.store import reservations, spending
from ppds_bench.store.formats import CHOICES, SCORES
from ppds_bench.store.spending import Charge

VERSION = 1
_LEAST_UNITS = 10


def jobs(config: RunConfig, config_dir: Path | None) -> list[Job]:
    """Return the screening jobs, set to score on the held-out units that choose."""
    screening = score.jobs(score.screening(config), config_dir)
    return [replace(job, splits=("choosing",)) for job in screening]


def key_of_choice(runs: Sequence[Run]) -> str:
    """Return the key of the choice among these candidates.

    It covers the candidates alone, so that other scorers for the winner spend nothing.
    """
    config = runs[0].config
    user_data = runs[0].paths.user_data(config)
    sampling = [
        [
            run.key,
            run.config.warp_strength,
            *map(run.config.method.settings.get, config.method.sampling_only),
        ]
        for run in runs
    ]
    units = None  # Under a keyed split, each candidate's key covers all the records.
    if config.split == "public":
        units = user_data.train.digest(user_data.divide(config.data, config.fraction).selection)
    return key_of({"version": VERSION, "candidates": sampling, "units": units})


def charge(runs: Sequence[Run]) -> Charge:
    """Return the charge for choosing among the runs, which costs as much as one fit."""
    run, key = runs[0], key_of_choice(runs)
    config, store = run.config, run.store
    share = config.data.selection_share
    declared = config.data.count
    if not share or (declared and declared * share < _LEAST_UNITS):
        raise UsageError(
            "Too few units are left to choose a winner on. Raise data.selection_share."
        )
    cost = run.accounting.cost() | {
        "label": config.label("choice"),
        "epsilon": config.eps,
        "mu": gaussian_dp.mu_of(config.eps, config.delta),
        "slack": 0.0,
        "code": reuse.code_and_defaults_hash(config),
    }
    made = Charge(CHOICES, key, cost, [candidate.key for candidate in runs])
    if made.was_paid(store) and not made.entry(store) and not config.refit:
        raise UsageError(
            f"The choice in {store.folder(CHOICES, key)} has lost a file. Restore it from a "
            "backup, or add refit=true to spend ε on a new one."
        )
    return made


def choose(base: Run, key: str, runs: Sequence[Run | None]) -> None:
    """Store each candidate's noised score. The exact ones decide nothing."""

    def make(work: Path, out: Path) -> Json:
        from ppds_bench.privacy.accounting import SECURE_MULTIPLIER
        from ppds_bench.privacy.noised_counts import NoisedCounts
        from ppds_bench.privacy.plan import Budget, Plan, Release

        config = base.config
        entry = reservations.entry(work)
        secret = reservations.noise_secret(work)
        if not entry or secret is None:
            raise JobError("The choice has lost its key. refit=true spends ε on a new one.")
        first = next(run for run in runs if run).config
        weights, mean_weight = _class_weights(first)
        exact = np.array([_total(run, weights) if run else 0.0 for run in runs])
        noise = max(1 / gaussian_dp.mu_of(config.eps, config.delta), SECURE_MULTIPLIER)
        budget = Budget(
            Plan((Release("choice", "sum"),)), config.eps, config.delta, {"choice": noise}
        )
        reach = math.sqrt(len(runs)) / 2  # A unit moves each total by at most a half.
        noised = reach * NoisedCounts(budget, secret).of_cells("choice", exact / reach)
        share = config.data.selection_share
        units = mean_weight * first.dataset.size * share / (1 - share)
        scores = [
            0.5 + float(n) / units if run else None for n, run in zip(noised, runs, strict=True)
        ]
        return {"scores": scores, "spending": entry}

    made = base.store.produce(CHOICES, key, base.label("choice"), (), make, base.progress.note)
    spending.close(base.store, made["spending"])


def _class_weights(config: RunConfig) -> tuple[dict[str, float] | None, float]:
    """Return class weights for balanced accuracy, from noised shares, and a unit's mean weight."""
    facts = config.dataset.facts
    if not (facts and facts.shares) or max(facts.shares) < UNBALANCED * min(facts.shares):
        return None, 1.0
    least = min(facts.shares)
    weights = {name: least / share for name, share in zip(facts.classes, facts.shares, strict=True)}
    return weights, least * len(weights)


def _total(run: Run, weights: dict[str, float] | None) -> float:
    """Return the sum over held-out units of their share of right answers, less a half.

    A record whose label the fit lacks counts as wrong.
    """
    config = run.config
    _, _, sampled = run.fit_and_sample()
    user_data = run.paths.with_split(config, run.store)
    part = user_data.train
    rows = user_data.divide(config.data, config.fraction).selection
    known, right = part.indices(rows, config.schema.classes) >= 0, np.zeros(len(rows))
    wanted = jobs(config, run.paths.config_dir)
    for needs in score.inputs(run, sampled, wanted).values():
        if (outcome := run.store.read(SCORES, key_of(needs))) and "right" in outcome:
            bits = np.unpackbits(np.frombuffer(bytes.fromhex(outcome["right"]), np.uint8))
            right[known] += bits[: known.sum()] / len(wanted)
    by_label = np.ones(len(rows))
    if weights:  # The last entry is for the labels that have no weight, whose index is -1.
        by_label = np.array([*weights.values(), 0.0])[part.indices(rows, tuple(weights))]
    return float(np.sum(part.weights(rows) * by_label * (right - 0.5)))
