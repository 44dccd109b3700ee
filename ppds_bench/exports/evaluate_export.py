"""`ppds evaluate` on an export: how useful its samples are for the recipient's records."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path

from ppds_bench.config import RunConfig
from ppds_bench.config.overrides import split
from ppds_bench.core import Json, UsageError
from ppds_bench.core.names import normalise_name
from ppds_bench.core.progress import Progress
from ppds_bench.data.datasets import Splits
from ppds_bench.data.reader import ExternalSamples
from ppds_bench.exports import manifest as exported
from ppds_bench.exports.folder import MANIFEST
from ppds_bench.pipeline import evaluate as outside
from ppds_bench.pipeline.paths import Paths
from ppds_bench.store.folder import Store

_BUDGET_KEYS = {"eps", "scenario"}
_AS_EXPORTED = "this is as the export states, and ppds has not checked it"
_AS_TYPED = "this is as you typed it, in place of what the export states"


@dataclass(frozen=True)
class _Declaring(Paths):
    """The user's files, which are read under an export's facts."""

    declared: Json = field(default_factory=dict, compare=False)

    def configure(
        self, overrides: Sequence[str], stored: Json | None = None, *, needs_method: bool = True
    ) -> RunConfig:
        return super().configure(overrides, self.declared, needs_method=needs_method)


@dataclass(frozen=True)
class _OnlyTest(_Declaring):
    """A recipient's records, all of which are for testing."""

    def configure(
        self, overrides: Sequence[str], stored: Json | None = None, *, needs_method: bool = True
    ) -> RunConfig:
        config = super().configure(overrides, needs_method=needs_method)
        needs_train = len(config.evaluation.cnn_rates) > 1 or config.metrics
        if needs_train and config.kind.evaluator.without_train:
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
    samples: ExternalSamples,
    name: str | None,
    overrides: Sequence[str],
    store: Store,
    paths: Paths,
    *,
    cores: int | None = None,
    progress: Progress | None = None,
) -> Json:
    """Score samples. An export also supplies its classes, shape and claimed budget."""
    caveat = outside.CAVEAT
    if isinstance(samples.given, Path) and (samples.given / MANIFEST).is_file():
        name = name or samples.given.resolve().name
        is_typed = _BUDGET_KEYS.intersection(map(normalise_name, split(overrides)))
        caveat = _AS_TYPED if is_typed else _AS_EXPORTED
    samples, overrides, paths = opened(samples, overrides, paths)
    return outside.evaluate(
        samples, name, overrides, store, paths, cores=cores, progress=progress, caveat=caveat
    )


def opened(
    samples: ExternalSamples, overrides: Sequence[str], paths: Paths
) -> tuple[ExternalSamples, Sequence[str], Paths]:
    """For an export: its samples, and the settings and paths that include its facts."""
    folder = samples.given
    if isinstance(folder, Path) and (folder / MANIFEST).is_file():
        typed = set(map(normalise_name, split(overrides)))
        # The config folder may have come with the export, and names code to import.
        export = exported.read(folder, paths.config_dir if "data.kind" in typed else None)
        kind, labels = export.kind, export.manifest.labels
        samples = kind.writer.exported_samples(export.verified, folder, export.schema, labels)
        known = _claimed_budget(export.manifest, typed)
        given: Json = {each.name: getattr(paths, each.name) for each in fields(Paths)}
        declared = kind.reader.as_settings(export.schema, bool(paths.train)) | {"kind": kind.name}
        if paths.train:
            paths = _Declaring(**given, declared=declared)
        elif paths.test:
            known |= kind.evaluator.without_train
            only_test: Json = {"train": paths.test, "test": None}
            paths = _OnlyTest(**given | only_test, declared=declared)
        untyped = [
            f"{key}={text}" for key, text in known.items() if normalise_name(key) not in typed
        ]
        overrides = [*overrides, *untyped]
    return samples, overrides, paths


def _claimed_budget(manifest: exported.Manifest, typed: set[str]) -> dict[str, str]:
    """The export's ε and δ as settings, unless the user typed a budget."""
    if typed & _BUDGET_KEYS:
        return {}
    privacy = manifest.privacy
    return {"eps": str(privacy.epsilon or "inf"), "delta": str(privacy.delta or 1e-5)}
