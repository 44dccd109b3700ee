"""`ppds evaluate` on an export: how useful its samples are for the recipient's records."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path

import numpy as np

from ppds_bench.config import RunConfig, compose
from ppds_bench.core import Json, Schema, UsageError
from ppds_bench.core.names import plain
from ppds_bench.core.progress import Progress
from ppds_bench.data.datasets import Splits
from ppds_bench.exports import manifest as exported
from ppds_bench.exports.folder import MANIFEST
from ppds_bench.kinds.images.external_samples import Samples
from ppds_bench.kinds.images.writing import folder_names
from ppds_bench.kinds.tables.writing import CSV
from ppds_bench.pipeline import evaluate as outside
from ppds_bench.pipeline.paths import Paths
from ppds_bench.store.files import read_samples
from ppds_bench.store.folder import Store

_FOR_A_RECIPIENT = {"metrics": "[]", "evaluation.cnn_rates": "[0.02]"}
"""The recipient has no training images to compare with, or to choose the CNN's rate on."""


@dataclass(frozen=True)
class _Declaring(Paths):
    declared: Json = field(default_factory=dict, compare=False)

    def configure(self, overrides: Sequence[str], earlier: Json | None = None) -> RunConfig:
        return super().configure(overrides, self.declared)


@dataclass(frozen=True)
class _OnlyTest(_Declaring):
    def configure(self, overrides: Sequence[str], earlier: Json | None = None) -> RunConfig:
        config = super().configure(overrides)
        if not config.dataset.table and (len(config.evaluation.cnn_rates) > 1 or config.metrics):
            raise UsageError(
                "Metrics, and a choice of the CNN's rate, need --train as well as --test."
            )
        return replace(config, data=replace(config.data, test_share=1))

    def splits(self, config: RunConfig, store: Store) -> Splits:
        user_data = self.user_data(config)
        part = user_data.test or user_data.train  # The path may hold splits.
        assert config.dataset.facts
        records = part.records(part.rows, config.dataset.facts)
        return Splits(records, records, lambda: records)


def evaluate(
    samples: Samples,
    name: str | None,
    overrides: Sequence[str],
    store: Store,
    paths: Paths,
    *,
    cores: int | None = None,
    progress: Progress | None = None,
) -> Json:
    """Score samples. An export also supplies its classes, shape and claimed budget."""
    export = samples.given
    if isinstance(export, Path) and (export / MANIFEST).is_file():
        manifest = exported.read(export)
        name, table = name or export.resolve().name, manifest.table
        if table:
            samples = Samples(exported.verified(export, manifest, CSV))
        else:
            samples = Samples(_arrays(export, manifest), "channels-first", (0, 1))
        typed = set(map(plain, compose.split(overrides)))
        known = _claimed_budget(manifest, typed)
        given = {each.name: getattr(paths, each.name) for each in fields(Paths)}
        if paths.test and not paths.train:
            if not table:
                known |= _FOR_A_RECIPIENT
            given |= {"train": paths.test, "test": None}
            paths = _OnlyTest(**given, declared=_declared(manifest))
        elif table and paths.train:
            paths = _Declaring(**given, declared=_declared(manifest))
        untyped = [f"{key}={text}" for key, text in known.items() if plain(key) not in typed]
        overrides = [*overrides, *untyped]
    return outside.evaluate(samples, name, overrides, store, paths, cores=cores, progress=progress)


def _claimed_budget(manifest: exported.Manifest, typed: set[str]) -> dict[str, str]:
    """The export's ε and δ as settings, unless the user typed a budget."""
    if typed & {"eps", "scenario"}:
        return {}
    privacy = manifest.privacy
    return {"eps": str(privacy.epsilon or "inf"), "delta": str(privacy.delta or 1e-5)}


def _declared(manifest: exported.Manifest) -> Json:
    """The export's facts, as `data.*` settings."""
    if table := manifest.table:
        return {"columns": [asdict(c.declared()) for c in table.columns], "target": table.target}
    mode = "grey" if manifest.shape[0] == 1 else "rgb"
    return {"classes": manifest.classes, "mode": mode, "size": manifest.shape[1:]}


def _arrays(export: Path, manifest: exported.Manifest) -> tuple[np.ndarray, np.ndarray]:
    classes = np.array(manifest.classes)
    if (export / "samples").is_dir():
        schema = Schema(manifest.shape, tuple(folder_names(manifest.classes)), manifest.size)
        records, _ = Samples(exported.verified(export, manifest, "samples")).read(schema)
        return records.x, classes[records.y]
    records = read_samples(exported.verified(export, manifest, "samples.npz"), round_pixels=False)
    return records.x, classes[[manifest.labels.index(label) for label in records.y.tolist()]]
