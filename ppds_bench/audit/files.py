"""Plays the games from files: it runs the holder's commands, and reads what is handed out."""

import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ppds_bench.audit import game_results, shadow
from ppds_bench.audit.file_games import Describe, Games, World
from ppds_bench.core import Json, UsageError
from ppds_bench.core.arrays import Floats
from ppds_bench.core.errors import StoppedError
from ppds_bench.pipeline import commands
from ppds_bench.pipeline.run import Run
from ppds_bench.privacy.plan import Budget, Plan
from ppds_bench.store.folder import Store

RUNS = 100


class Commands(NamedTuple):
    """The holder's commands beside `ppds run`."""

    describe: Describe
    export: Callable[[Store, str, Path], Json]


def play(run: Run, holder: Commands, runs: int | None, beta: float) -> list[Json]:
    """Play every game from files, with unseeded noise, and return each game's record."""
    runs = runs or RUNS
    held, config = shadow.shadow_run_count(runs), run.config
    with tempfile.TemporaryDirectory() as name:
        games = Games(config, run.paths.config_dir, Path(name), holder.describe)
        pairs = {game: write() for game, write in games.by_name().items()}
        worlds = list(dict.fromkeys(world for pair in pairs.values() for world in pair))
        seen: dict[World, Floats] = {}
        with run.progress.task("files", len(worlds)) as advance:
            for world in worlds:
                seen[world] = _observed(games, world, holder, runs + 2 * held)
                advance(len(seen))
    if not any(statistics.any() for statistics in seen.values()):
        raise UsageError("No trial gave an export. Check that `ppds run` takes these settings.")
    budget = Budget(Plan(), config.eps, config.delta, {})
    each = beta / len(pairs)
    played = []
    for game, pair in pairs.items():
        best = shadow.distinguish(np.stack([seen[world] for world in pair]), held, each, False)
        errors = best.false_positives, best.false_negatives
        names = {
            "name": game,
            "covers": f"all from a {games.files.source} to its export",
            "attack": ("released", *games.files.statistics)[best.statistic],
        }
        played.append(names | game_results.many_runs(budget, errors, runs, each, best.pooled))
    return played


def _observed(games: Games, world: World, holder: Commands, count: int) -> Floats:
    """Run and export in `count` new stores, and return what each export shows, if any appears."""
    trial, out = games.home / "trial", games.home / "trial" / "out"
    seen = np.zeros((count, 1 + len(games.files.statistics)))
    try:
        config = games.configure(world)
    except UsageError:
        return seen
    for row in seen:
        store = Store(trial / "store", history=trial / "history")
        try:
            run = commands.run(config, store, world.paths, cores=1)
            manifest = holder.export(store, run["id"], out)
            row[:] = 1, *games.files.summary(manifest, out)
        except (UsageError, StoppedError):
            pass
        shutil.rmtree(trial, ignore_errors=True)
    return seen
