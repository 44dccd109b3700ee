"""More samples from an export, with neither the data nor a store.

An export may come from anyone. It names a method, and never code to import.
"""

import re
import secrets
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ppds_bench.config import compose_run
from ppds_bench.config.settings import MAX_SYNTHETIC_VALUES, MethodSpec
from ppds_bench.core import OUTPUT_FORMAT, Json, Records, Schema, UsageError, devices
from ppds_bench.core.progress import Progress
from ppds_bench.data.images import writing
from ppds_bench.export import manifest as exported
from ppds_bench.export import placing
from ppds_bench.export.handout import Kind
from ppds_bench.methods.shares import WithShares
from ppds_bench.pipeline import fit, sample
from ppds_bench.store import migrations
from ppds_bench.store.fits import GENERATOR


def draw(
    export: Path,
    count: int,
    out: Path,
    *,
    kind: Kind = "npz",
    seed: int | None = None,
    balanced: bool = False,
    config_dir: Path | None = None,
    progress: Progress | None = None,
) -> Json:
    """Without a `seed`, every call gives new samples."""
    manifest, progress = exported.read(export), progress or Progress()
    schema = Schema(manifest.shape, manifest.classes, manifest.size)
    if not 1 <= count <= (most := MAX_SYNTHETIC_VALUES // schema.features):
        raise UsageError(f"--n {count} is out of range: use 1 to {most:,} for these images.")
    spec = _method(manifest.method, config_dir, progress)
    exported.verified(export, manifest, GENERATOR)
    seed = secrets.randbits(32) if seed is None else seed
    batches = _batches(
        export,
        spec,
        schema,
        count,
        seed,
        manifest.warp_strength,
        balanced or manifest.balanced,
        progress,
    )
    with placing.placed(out, folder=kind == "png") as draft:
        if kind == "png":
            counts = writing.write_pngs(batches, schema.classes, draft)
        else:
            counts = writing.write(batches, schema, draft.parent, manifest.labels)["class_counts"]
            draft.with_name("samples.npz").rename(draft)
    return {
        "format": OUTPUT_FORMAT,
        "method": spec.name,
        "samples": sum(counts),
        "classes": schema.classes,
        "class_counts": counts,
        "seed": seed,
        "files": {"samples": str(out)},
    }


def _method(named: exported.Method, config_dir: Path | None, progress: Progress) -> MethodSpec:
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
    balanced: bool,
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
            balanced=balanced,
        )
    except (OSError, EOFError, zipfile.BadZipFile, ValueError, LookupError, RuntimeError) as error:
        cause = re.split(r"[\n.]", f"{type(error).__name__}: {error}")[0]
        raise UsageError(
            f"{export / GENERATOR} is damaged, or does not suit {spec.name} ({cause}). "
            "Copy or export it again."
        ) from None
