"""The game from files to exports. It runs the holder's own commands, and reads what is handed
out."""

import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

from ppds_bench.core import Json
from ppds_bench.pipeline import run
from ppds_bench.pipeline.cell import Cell
from ppds_bench.pipeline.paths import Paths
from ppds_bench.privacy.plan import Budget, Plan
from ppds_bench.store.folder import Store
from ppds_bench.verify.audit import claims, file_worlds, shadow

Export = Callable[[Store, str, Path], Json]
RUNS = 100


def play(cell: Cell, export: Export, runs: int | None, beta: float) -> list[Json]:
    """Each world is a folder or a table, with no fact declared. The noise is unseeded."""
    runs = runs or RUNS
    held, config = shadow.held_out(runs), cell.config
    total, seen, worlds = runs + 2 * held, {}, file_worlds.of(config.schema)
    with tempfile.TemporaryDirectory() as name, cell.progress.task("files", 3 * total) as advance:
        for done, (world, label) in enumerate([("without", ""), *worlds.targets.items()]):
            paths = Paths(
                train=worlds.write(Path(name, world), label, config.eps, config.delta),
                config_dir=cell.paths.config_dir,
            )
            typed = {
                key.removeprefix("method."): v
                for key, v in config.typed.items()
                if key.startswith("method.")
            }
            words = (
                f"method={config.method.name} eps={config.eps} delta={config.delta} profile=smoke"
            )
            more = "data.test_share=0 samples=100 metrics=[] allow_no_guarantee=true tuned=false"
            small, rows = paths.configure([*words.split(), *more.split()]).with_settings(typed), []
            for index in range(total):
                store, out = Store(Path(name, "trial", "store")), Path(name, "trial", "out")
                record = run.run(small, store, paths, cores=1)
                rows.append(worlds.summary(export(store, record["id"], out), out))
                shutil.rmtree(out.parent)
                advance(done * total + index + 1)
            seen[world] = np.array(rows)
    budget, played = Budget(Plan(), config.eps, config.delta, {}), []
    for world in worlds.targets:
        best = shadow.distinguish(
            np.stack([seen["without"], seen[world]]), held, beta / 2, False, False
        )
        errors = best.false_positives, best.false_negatives
        game = {
            "name": world,
            "covers": f"all from a {worlds.source} to its export",
            "attack": worlds.statistics[best.statistic],
        }
        played.append(game | claims.many_runs(budget, errors, runs, beta / 2, best.pooled))
    return played
