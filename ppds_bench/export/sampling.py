"""More samples from an export, with neither the data nor a store.

An export may come from anyone. It names a method, and never code to import.
"""

import json
import re
import secrets
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import pydantic
from pydantic import Field

from ppds_bench.config import compose_run
from ppds_bench.config.settings import MAX_SYNTHETIC_VALUES, MethodSpec
from ppds_bench.core import Json, Records, Schema, UsageError, devices
from ppds_bench.core.progress import Progress
from ppds_bench.core.settings import Count, NonNegative
from ppds_bench.export import placing
from ppds_bench.export.handout import FORMAT, GENERATOR, MANIFEST, Kind
from ppds_bench.methods.shares import WithShares
from ppds_bench.pipeline import fit, sample
from ppds_bench.store import migrations


class _Method(pydantic.BaseModel):
    name: Annotated[str, Field(pattern=r"^\w[\w.-]*$")]
    version: int
    settings: dict[str, Any]


class _Manifest(pydantic.BaseModel):
    method: _Method
    shape: tuple[Count, Count, Count]
    classes: Annotated[tuple[str, ...], Field(min_length=1)]
    size: Count
    warp_strength: NonNegative


def draw(
    export: Path,
    count: int,
    out: Path,
    *,
    kind: Kind = "npz",
    seed: int | None = None,
    config_dir: Path | None = None,
    progress: Progress | None = None,
) -> Json:
    """Without a `seed`, every call gives new samples."""
    manifest, progress = _read(export), progress or Progress()
    schema = Schema(manifest.shape, manifest.classes, manifest.size)
    if not 1 <= count <= (most := MAX_SYNTHETIC_VALUES // schema.features):
        raise UsageError(f"--n {count} is out of range: use 1 to {most:,} for these images.")
    spec = _method(manifest.method, config_dir, progress)
    seed = secrets.randbits(32) if seed is None else seed
    batches = _batches(export, spec, schema, count, seed, manifest.warp_strength, progress)
    with placing.placed(out, folder=kind == "png") as draft:
        if kind == "png":
            counts = placing.write_pngs(batches, schema.classes, draft)
        else:
            counts = sample.write(batches, schema, draft.parent)["class_counts"]
            draft.with_name("samples.npz").rename(draft)
    return {
        "format": FORMAT,
        "method": spec.name,
        "samples": sum(counts),
        "classes": schema.classes,
        "class_counts": counts,
        "seed": seed,
        "files": {"samples": str(out)},
    }


def _read(export: Path) -> _Manifest:
    path = export / MANIFEST
    if not path.is_file():
        raise UsageError(f"{export} has no {MANIFEST}. Name a folder that `ppds export` wrote.")
    try:
        fields = json.loads(path.read_bytes())
        if fields["format"] > FORMAT:
            raise UsageError(f"{export} is an export from a newer ppds. Upgrade ppds.")
        return _Manifest.model_validate(fields)
    except (ValueError, KeyError, TypeError):
        raise UsageError(f"{path} is damaged. Copy or export it again.") from None


def _method(named: _Method, config_dir: Path | None, progress: Progress) -> MethodSpec:
    try:
        spec = compose_run([f"method={named.name}"], config_dir=config_dir).method
    except UsageError as error:
        raise UsageError(
            f"The export needs the method {named.name} installed, or in a --config-dir of your "
            f"own. {error}"
        ) from None
    if spec.real_data:
        raise UsageError(f"method={spec.name} has no generator, so it has no export.")
    if spec.version != named.version:
        progress.note(f"Warning. The export was made by another version of {spec.name}.")
    earlier = migrations.method_settings(spec.name, named.settings)
    return replace(spec, settings=spec.settings | earlier)


def _batches(
    export: Path,
    spec: MethodSpec,
    schema: Schema,
    count: int,
    seed: int,
    warp_strength: float,
    progress: Progress,
) -> Iterator[Records]:
    method = WithShares(spec.build())
    try:
        yield from sample.draw(
            method,
            fit.load_state(export / GENERATOR),
            schema,
            count,
            seed=seed,
            warp_strength=warp_strength,
            device=devices.resolve("cpu" if method.cpu_only else "auto"),
            progress=progress,
        )
    except (OSError, EOFError, zipfile.BadZipFile, ValueError, LookupError, RuntimeError) as error:
        cause = re.split(r"[\n.]", f"{type(error).__name__}: {error}")[0]
        raise UsageError(
            f"{export / GENERATOR} is damaged, or does not suit {spec.name} ({cause}). "
            "Copy or export it again."
        ) from None
