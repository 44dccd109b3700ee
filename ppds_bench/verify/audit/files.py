"""The game from files to exports. It runs the holder's own commands, and reads what is handed
out."""

import math
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image

from ppds_bench.core import Json, currency
from ppds_bench.core.arrays import Floats
from ppds_bench.pipeline import run
from ppds_bench.pipeline.cell import Cell
from ppds_bench.pipeline.paths import Paths
from ppds_bench.privacy.plan import Budget, Plan
from ppds_bench.store.files import read_samples
from ppds_bench.store.folder import Store
from ppds_bench.verify.audit import claims, shadow

Export = Callable[[Store, str, Path], Json]
RUNS = 100
SHAPE, CLASSES = (1, 8, 8), ("a", "b")
_TARGETS = {"odd image": "a", "lone class": "z"}
"""Each game's target is one large red image, in this class."""
_STATISTICS = ("size", "classes", "channels", "height", "width", "white", "samples", "brightness")


def play(cell: Cell, export: Export, runs: int | None, beta: float) -> list[Json]:
    """Each world is a folder, with no fact declared. The noise is the real, unseeded one."""
    runs = runs or RUNS
    held, config = shadow.held_out(runs), cell.config
    total, seen = runs + 2 * held, {}
    with tempfile.TemporaryDirectory() as name, cell.progress.task("files", 3 * total) as advance:
        for done, (world, label) in enumerate([("without", ""), *_TARGETS.items()]):
            paths = Paths(
                train=_folder(Path(name, world), label, config.eps, config.delta),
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
            more = "data.test_share=0 samples=100 allow_no_guarantee=true tuned=false"
            small, rows = paths.configure([*words.split(), *more.split()]).with_settings(typed), []
            for index in range(total):
                store, out = Store(Path(name, "trial", "store")), Path(name, "trial", "out")
                record = run.run(small, store, paths, cores=1)
                rows.append(_summary(export(store, record["id"], out), out))
                shutil.rmtree(out.parent)
                advance(done * total + index + 1)
            seen[world] = np.array(rows)
    budget, played = Budget(Plan(), config.eps, config.delta, {}), []
    for world in _TARGETS:
        best = shadow.distinguish(
            np.stack([seen["without"], seen[world]]), held, beta / 2, False, False
        )
        errors = best.false_positives, best.false_negatives
        game = {
            "name": world,
            "covers": "all from a folder to its export",
            "attack": _STATISTICS[best.statistic],
        }
        played.append(game | claims.many_runs(budget, errors, runs, beta / 2, best.pooled))
    return played


def _folder(home: Path, target: str, eps: float, delta: float) -> Path:
    """With enough images for every fact to survive the noise."""
    count = 30 if math.isinf(eps) else 30 + math.ceil(30 / currency.mu_of(eps, delta))
    random = np.random.default_rng(0)
    for label in CLASSES:
        (home / label).mkdir(parents=True)
        for index, image in enumerate(random.integers(0, 60, (count, *SHAPE[1:]), np.uint8)):
            Image.fromarray(image).save(home / label / f"{index}.png")
    if target:
        (home / target).mkdir(exist_ok=True)
        Image.new("RGB", (300, 100), (255, 200, 200)).save(home / target / "target.png")
    return home


def _summary(manifest: Json, out: Path) -> Floats:
    samples = read_samples(out / "samples.npz", round_pixels=False)
    white = sum(levels[1] for levels in manifest["ranges"].values())
    facts = manifest["size"], len(manifest["classes"]), *manifest["shape"], white
    return np.array([*facts, len(samples), samples.x[samples.y == 0].mean()], float)
