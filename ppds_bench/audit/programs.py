"""Audits an outside program: it gets two neighbouring files, and its samples are attacked.

One file has a target that the other lacks, or under `neighbours: replace` has it in another
record's place. For tables the files have 1,000 rows of three columns, and the target has two
categories and a number that no other row has. `{schema}` and `{samples}` are the same for both
files, and the schema allows the target, so a sound program need leak nothing.

Each run has the user's settings and a new seed. The attacker sees the samples, or that there were
none. It looks for the target's values, and compares summaries of the samples. Some runs choose the
attack, and the other `--runs` on each file bound ε.
"""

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
"""Raise it whenever the game changes."""
RUNS = 100
_MOST_FAILURES = 10
_ATTACKS = (
    *("a value that only the target has", "random forest", "whether it failed"),
    *("the number of samples", "one summary"),
)


def audit(run: Run, runs: int | None, confidence: float) -> StoredAudit:
    """The audit of the run's program, stored or new. It reads no record."""
    config, made_up = run.config, run.config.kind.made_up
    schema, known, _ = made_up.program_game()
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
        game, warnings = _play(run, program, runs, 1 - confidence, int(key, 16))
        verdict = combine_games(config.eps, [game], Plan(), 0)
        return {
            **names,
            "guarantee": budget.guarantee,
            "epsilon_claimed": config.eps,
            "delta": config.delta,
            "confidence": confidence,
            **verdict,
            "warnings": verdict["warnings"] + warnings,
            "games": [game],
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


def _play(run: Run, program: Program, runs: int, beta: float, seed: int) -> tuple[Json, list[str]]:
    """The game's record, and warnings. Every run of the program has another seed."""
    config, made_up = run.config, run.config.kind.made_up
    schema, known, target = made_up.program_game()
    held, middle = shadow.shadow_run_count(runs), len(known) // 2
    rest = known[middle + (program.command.neighbours == "replace") :]
    worlds = known, Records.joined([known[:middle], target, rest])
    seeds = np.random.default_rng(seed).choice(SEEDS, (2, runs + 2 * held), replace=False)
    is_new = (known.x != target.x).all(0)
    errors: list[str] = []

    def statistics(samples: Records) -> Floats:
        shown = (samples.x == target.x)[:, is_new].any()
        return np.array([shown, 0, len(samples), *made_up.summary(samples, target.x[0], schema)])

    failed = np.zeros_like(statistics(known))
    failed[1] = 1

    def trial(number: int) -> Floats:
        """The two worlds take turns."""
        turn, world = divmod(number, 2)
        try:
            own = int(seeds[world, turn])
            return statistics(program.run([worlds[world]], schema, config.eps, config.delta, own))
        except JobError as error:
            errors.append(str(error))
            return failed

    seen, pool = [], ThreadPoolExecutor(run.cores)
    try:
        with run.progress.task("program", seeds.size) as advance:
            for found in pool.map(trial, range(seeds.size)):
                seen.append(found)
                advance(len(seen))
                if len(seen) == _MOST_FAILURES and all(each is failed for each in seen):
                    raise UsageError(f"The first {len(seen)} trials gave no samples. {errors[0]}")
    finally:
        pool.shutdown(cancel_futures=True)
    by_world = np.array([seen[0::2], seen[1::2]])
    vote = shadow.with_forest(by_world, held)[..., :1]
    best = shadow.distinguish(np.insert(by_world, [1], vote, axis=2), held, beta, False)
    names = {
        "name": f"odd {config.kind.record}",
        "covers": "the program, from its file to its samples",
        "attack": _ATTACKS[min(best.statistic, len(_ATTACKS) - 1)],
    }
    budget, wrong = (
        Budget(Plan(), config.eps, config.delta, {}),
        (best.false_positives, best.false_negatives),
    )
    counted = game_results.many_runs(budget, wrong, runs, beta, best.pooled)
    return names | counted, _warnings(errors, seeds.size)


def _warnings(errors: list[str], count: int) -> list[str]:
    if not errors:
        return []
    return [
        f"{len(errors)} of {count} trials gave no samples, which the attacker sees too. "
        f"{' '.join(errors[0].split())}"
    ]
