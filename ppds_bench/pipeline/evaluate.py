"""Score samples that were made elsewhere. Their ε is the user's claim, and is recorded as one."""

import math
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from ppds_bench.config import RunConfig
from ppds_bench.config.overrides import split
from ppds_bench.config.settings import MethodSpec
from ppds_bench.core import Json, Records, UsageError, registry
from ppds_bench.core.keys import key_of
from ppds_bench.core.names import normalise_name
from ppds_bench.core.progress import Progress
from ppds_bench.data.reader import ExternalSamples
from ppds_bench.data.writer import ARRAYS
from ppds_bench.pipeline import commands
from ppds_bench.pipeline.inputs import VERSIONS
from ppds_bench.pipeline.paths import Paths
from ppds_bench.pipeline.run import Run
from ppds_bench.store.folder import Store
from ppds_bench.store.formats import SAMPLES, StoredSamples
from ppds_bench.store.libraries import versions

if TYPE_CHECKING:
    import torch

MAX_NAME = 80
CAVEAT = "the samples were made by other code, and ppds has not checked this"
FOR_MAKING_SAMPLES = ("method", "samples", "augment", "warpstrength", "fit", "facts", "refit")
_BATCH = 500
_COPIED_SHARE, _FEWEST_COPIES, _MOST_COPIES = 0.05, 3, 100
"""Real datasets repeat a few images, so a generator may hold those without having seen the test."""


class _Outside(Run):
    """A run that has no method."""

    @cached_property
    def device(self) -> "torch.device":
        from ppds_bench.core import devices

        return devices.resolve(self.config.device)

    def check(self) -> None:
        if self.config.device == "cuda":
            _ = self.device


def evaluate(
    samples: ExternalSamples,
    name: str | None,
    overrides: Sequence[str],
    store: Store,
    paths: Paths,
    *,
    cores: int | None = None,
    progress: Progress | None = None,
    caveat: str = CAVEAT,
) -> Json:
    """The run's record, and under `reading` how the samples were read.

    `caveat` says whose word the budget is.
    """
    if name is None:
        name = samples.given.absolute().stem if isinstance(samples.given, Path) else "samples"
    name, progress = checked_name(name, paths.config_dir), progress or Progress()
    config = configure(overrides, paths)
    config, records, reading = read(samples, config)
    progress.note(f"{samples.name} is read as: {'; '.join(reading)}.")
    method = MethodSpec(name, target="", version=1, settings={"samples": records.digest()})
    config = replace(config, method=method, samples=len(records))
    run = _Outside(config, store, commands.usable_cores(cores), progress, paths)
    commands.check(run)
    _refuse_copies(samples.name, records, run)
    store.create(private=config.dataset.private)
    sampled = _stored(run, records)
    del records  # Scoring reads the stored copy.
    return {**commands.score_and_store(run, _claim(config, caveat), sampled), "reading": reading}


def read(samples: ExternalSamples, config: RunConfig) -> tuple[RunConfig, Records, list[str]]:
    """The run with the part of its schema that the samples have, their records, and notes."""
    dataset = config.dataset
    schema, records, notes = config.kind.reader.read_samples(
        samples, dataset.schema, config.data, dataset.from_user
    )
    facts = dataset.facts and dataset.facts.with_schema(schema)
    return replace(config, dataset=replace(dataset, schema=schema, facts=facts)), records, notes


def checked_name(name: str, config_dir: Path | None) -> str:
    name = unicodedata.normalize("NFC", name).strip()
    if not name.isprintable() or not 0 < len(name) <= MAX_NAME:
        raise UsageError(f"Give --name one line of 1 to {MAX_NAME} visible characters.")
    for known in registry.names("method", config_dir):
        entry = registry.built_in("method").get(known)
        label = entry.fields.get("label", known) if entry else known
        if _letters(name) in (_letters(known), _letters(label)):
            raise UsageError(
                f"The name {name!r} would pass for the method {known}, whose ε ppds accounts for. "
                f"Use another, as in --name '{known} (original code)'."
            )
    return name


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name).casefold()))


def configure(overrides: Sequence[str], paths: Paths) -> RunConfig:
    keys = {normalise_name(key).partition(".")[0]: key for key in split(overrides)}
    for key in FOR_MAKING_SAMPLES:
        if key in keys:
            raise UsageError(
                f"{keys[key]} does not apply: the samples are scored whole and as they are. "
                "Drop it, and label them with --name."
            )
    # Any budget will do to find a mistyped key, which is the likelier mistake.
    stated = keys.keys() & {"eps", "scenario"}
    config = paths.configure([*overrides, *([] if stated else ["eps=1"])], needs_method=False)
    if not stated:
        raise UsageError("State the budget that the samples were made with: eps=1, or eps=inf.")
    if not paths.train and "dataset" not in keys:
        raise UsageError(
            "Name the real data to score against: dataset=mnist, say, or --train and --test."
        )
    config.dataset.require_no_problem()
    # A share of 1 is an export's recipient, all of whose records are for testing.
    if paths.train and not paths.user_data(config).test and config.data.test_share < 1:
        raise UsageError(
            "Add --test, with records that the generator never saw. A part held out of --train "
            "would flatter the scores, if the generator was trained on all of it."
        )
    return config


def _refuse_copies(name: str, samples: Records, run: Run) -> None:
    test, kind = run.splits.test, run.config.kind
    many = min(max(_COPIED_SHARE * min(len(samples), len(test)), _FEWEST_COPIES), _MOST_COPIES)
    count = kind.reader.copies(samples, run.splits.train, test)
    if count >= many:
        raise UsageError(
            f"{name} holds exact copies of {count:,} of the {len(test):,} test {kind.records}, "
            f"so its scores would mean nothing. Test on {kind.records} that the generator never "
            "saw."
        )


def _stored(run: Run, records: Records) -> StoredSamples:
    config = run.config
    inputs = {
        "version": VERSIONS["samples"],
        "outside": config.method.settings["samples"],
        "classes": config.schema.classes,
        **config.schema.key_fields(),
    }
    writer = config.kind.writer

    def make(work: Path, out: Path) -> Json:

        batches = (records[start : start + _BATCH] for start in range(0, len(records), _BATCH))
        return {"inputs": inputs, **writer.store(batches, config.schema, out), "seconds": 0.0}

    files, label = (ARRAYS, *writer.previews.values()), run.label("import")
    return run.store.produce(SAMPLES, key_of(inputs), label, files, make, run.progress.note)


def _claim(config: RunConfig, caveat: str) -> Json:
    """What stands in for a fit's record."""
    stated = math.isfinite(config.eps)
    privacy: Json = {
        "guarantee": "claimed",
        "epsilon": None,
        "nominal_epsilon": config.eps if stated else None,
        "delta": config.delta if stated else None,
        "neighbours": None,
        "unit": config.unit,
        "caveat": caveat,
        "releases": [],
        "noise": None,
    }
    unknown: Json = {"seconds": 0.0, "device": None, "threads": None}
    unknown |= {"processor": None, "code_paths": {}}
    return {"privacy": privacy, **unknown, "versions": versions()}
