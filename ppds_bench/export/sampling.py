"""More samples from an export, with neither the data nor a store.

An export may come from anyone. It names a method, and never code to import.
"""

import secrets
from pathlib import Path

from ppds_bench.config.settings import MAX_SYNTHETIC_VALUES
from ppds_bench.core import OUTPUT_FORMAT, Json, Schema, UsageError
from ppds_bench.core.progress import Progress
from ppds_bench.data.images import writing
from ppds_bench.export import drawing, placing
from ppds_bench.export import manifest as exported
from ppds_bench.export.handout import Kind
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
    spec = drawing.method_of(manifest.method.model_dump(), config_dir, progress)
    exported.verified(export, manifest, GENERATOR)
    seed = secrets.randbits(32) if seed is None else seed
    batches = drawing.batches(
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
