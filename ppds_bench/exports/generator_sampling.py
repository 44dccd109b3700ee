"""Samples from a generator file and its method's name, with no data and no run."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ppds_bench.config import compose_run
from ppds_bench.config.settings import MethodSpec
from ppds_bench.core import Json, Records, Schema, UsageError
from ppds_bench.core.errors import DamagedError
from ppds_bench.core.progress import Progress
from ppds_bench.pipeline import stages
from ppds_bench.store import added_settings
from ppds_bench.store.files import read_generator
from ppds_bench.store.fits import GENERATOR


def method_of(
    named: Json, schema: Schema, config_dir: Path | None, progress: Progress
) -> MethodSpec:
    alike = "dataset=clinic" if schema.table else "dataset=digits"
    try:
        spec = compose_run([f"method={named['name']}", alike], config_dir=config_dir).method
    except UsageError as error:
        raise UsageError(
            f"The export needs the method {named['name']} installed, or in a --config-dir of your "
            f"own. {error}"
        ) from None
    if spec.real_data:
        raise UsageError(f"method={spec.name} has no generator, so it has no export.")
    if spec.version != named["version"]:
        progress.note(f"Warning. The export was made by another version of {spec.name}.")
    stored = named["settings"]
    stored = stored if schema.table else added_settings.method_settings(spec.name, stored)
    return replace(spec, settings=spec.settings | stored)


def batches(
    export: Path,
    spec: MethodSpec,
    schema: Schema,
    count: int,
    seed: int,
    warp_strength: float,
    balanced: bool,
    progress: Progress,
) -> Iterator[Records]:
    method = spec.build()
    if not schema.table:
        from ppds_bench.kinds.images.methods.class_proportions import WithClassProportions
        from ppds_bench.kinds.images.methods.contrast import WithNormalisedContrast

        method = WithClassProportions(WithNormalisedContrast(method))
    try:
        yield from stages.draw(
            method,
            read_generator(export / GENERATOR),
            schema,
            count,
            seed=seed,
            warp_strength=warp_strength,
            device="auto",
            progress=progress,
            balanced=balanced,
        )
    except (DamagedError, ValueError, LookupError, RuntimeError) as error:
        cause = re.split(r"[\n.]", f"{type(error).__name__}: {error}")[0]
        raise UsageError(
            f"{export / GENERATOR} is damaged, or does not suit {spec.name} ({cause}). "
            "Copy or export it again."
        ) from None
