"""Plays the games on an outside program: it gets neighbouring files, and its samples are read."""

import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from ppds_bench.audit import game_results, shadow
from ppds_bench.audit.verdict import combine_games
from ppds_bench.core import JobError, Json, Records, UsageError
from ppds_bench.core.arrays import Floats
from ppds_bench.core.keys import key_of
from ppds_bench.core.settings import attributes
from ppds_bench.data.programs import SEEDS, Program
from ppds_bench.pipeline.run import Run
from ppds_bench.privacy.plan import Budget, Plan
from ppds_bench.store.formats import AUDITS, StoredAudit
from ppds_bench.store.libraries import versions

VERSION = 1
"""Raise it whenever a game changes."""
RUNS = 100
_ATTACKS = ("random forest", "whether it failed", "the number of samples")


def audit(run: Run, runs: int | None, confidence: float) -> StoredAudit:
    """The audit of the run's program, stored or new. It reads no record."""
    config, made_up = run.config, run.config.kind.made_up
    schema, known, _ = made_up.program_games()
    config = config.with_settings(config.method.program.sized(len(known)))
    program, runs = config.method.build(), runs or RUNS
    names = {
        "method": config.method.name,
        "dataset": config.dataset.name,
        "profile": config.profile,
    }
    inputs = {
        "program": VERSION,
        "method": config.method.key_fields(),
        "kind": config.kind.name,
        **attributes(config, "eps delta seed"),
        "runs": runs,
        "confidence": confidence,
    }
    key, budget = key_of({**inputs, "names": names}), run.budget
    run.store.create()

    def make(work: Path, out: Path) -> Json:
        started = time.monotonic()
        played, warnings = _play(run, program, runs, 1 - confidence, int(key, 16))
        verdict = combine_games(config.eps, played, Plan(), 0)
        return {
            **names,
            "guarantee": budget.guarantee,
            "epsilon_claimed": config.eps,
            "delta": config.delta,
            "confidence": confidence,
            **verdict,
            "warnings": verdict["warnings"] + warnings,
            "games": played,
            "shrunk": {
                "data": made_up.schema_text(schema),
                "shape": schema.shape,
                "classes": schema.n_classes,
                "most_steps": None,
                "settings": {},
            },
            "seconds": time.monotonic() - started,
            "inputs": inputs,
            "versions": versions("scipy", "scikit-learn"),
        }

    return run.store.produce(AUDITS, key, run.label("audit"), (), make, run.progress.note)


def _play(
    run: Run, program: Program, runs: int, beta: float, seed: int
) -> tuple[list[Json], list[str]]:
    """Each game's record, and warnings. Every run of the program has another seed."""
    config, made_up = run.config, run.config.kind.made_up
    schema, known, targets = made_up.program_games()
    held, middle = shadow.shadow_run_count(runs), len(known) // 2
    rest = known[middle + (program.command.neighbours == "replace") :]
    worlds = [known, *(Records.joined([known[:middle], one, rest]) for one in targets.values())]
    seeds = np.random.default_rng(seed).choice(SEEDS, (len(worlds), runs + 2 * held), replace=False)
    errors: list[str] = []

    def statistics(samples: Records) -> Floats:
        """A row for each game."""
        each = (made_up.summary(samples, one.x[0], schema) for one in targets.values())
        return np.array([[0, len(samples), *summary] for summary in each])

    failed = np.zeros_like(statistics(known))
    failed[:, 0] = 1

    def trial(world: Records, own_seed: int) -> Floats:
        try:
            return statistics(program.run([world], schema, config.eps, config.delta, own_seed))
        except JobError as error:
            errors.append(str(error))
            return failed

    trials = [(w, int(s)) for w, own in zip(worlds, seeds, strict=True) for s in own]
    seen = []
    with run.progress.task("program", len(trials)) as advance:
        pool = ThreadPoolExecutor(run.cores)
        try:
            for found in pool.map(trial, *zip(*trials, strict=True)):
                seen.append(found)
                advance(len(seen))
                if len(seen) == held and all(each is failed for each in seen):
                    raise UsageError(f"The first {held} trials gave no samples. {errors[0]}")
        finally:
            pool.shutdown(cancel_futures=True)
    by_world = np.array(seen).reshape(*seeds.shape, *failed.shape)
    budget, each, played = Budget(Plan(), config.eps, config.delta, {}), beta / len(targets), []
    for place, name in enumerate(targets):
        pair = shadow.with_forest(by_world[[0, place + 1], :, place], held)
        best = shadow.distinguish(pair, held, each, False)
        attack = _ATTACKS[best.statistic] if best.statistic < len(_ATTACKS) else "one summary"
        wrong = best.false_positives, best.false_negatives
        names = {"name": name, "covers": "the program, from its file to its samples"}
        counted = game_results.many_runs(budget, wrong, runs, each, best.pooled)
        played.append(names | {"attack": attack} | counted)
    return played, _warnings(errors, len(trials))


def _warnings(errors: list[str], count: int) -> list[str]:
    if not errors:
        return []
    return [
        f"{len(errors)} of {count} trials gave no samples, which the attacker sees too. "
        f"{' '.join(errors[0].split())}"
    ]
