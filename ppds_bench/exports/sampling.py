"""More samples from an export, with neither the data nor a store.

An export may come from anyone. It names a method, and never code to import.
"""

import secrets
from pathlib import Path

import numpy as np

from ppds_bench.config.settings import most_samples
from ppds_bench.core import OUTPUT_FORMAT, Json, UsageError
from ppds_bench.core.progress import Progress
from ppds_bench.exports import atomic_write, generator_sampling
from ppds_bench.exports import manifest as exported
from ppds_bench.exports.folder import ImageFormat, refuse_format
from ppds_bench.kinds.images import writing
from ppds_bench.kinds.tables.writing import write_csv, write_parquet
from ppds_bench.store.fits import GENERATOR

_TABLE_WRITERS = {".csv": write_csv, ".parquet": write_parquet}


def draw(
    export: Path,
    count: int,
    out: Path,
    *,
    kind: ImageFormat | None = None,
    seed: int | None = None,
    balanced: bool = False,
    config_dir: Path | None = None,
    progress: Progress | None = None,
) -> Json:
    """Without a `seed`, every call gives new samples."""
    manifest, progress = exported.read(export), progress or Progress()
    schema, suffix = manifest.data, out.suffix.lower()
    refuse_format(schema.table, kind)
    if schema.table and balanced:
        raise UsageError("--balanced is for images, and this is a table. Drop it.")
    if schema.table and suffix not in _TABLE_WRITERS:
        raise UsageError(f"A table is written as .csv or .parquet. End --out {out.name} in one.")
    if not 1 <= count <= (most := most_samples(schema)):
        raise UsageError(f"--n {count} is out of range: use 1 to {most:,} for this export.")
    spec = generator_sampling.method_of(manifest.method.model_dump(), schema, config_dir, progress)
    exported.verified(export, manifest, GENERATOR)
    seed = secrets.randbits(32) if seed is None else seed
    batches = generator_sampling.batches(
        export,
        spec,
        schema,
        count,
        seed,
        manifest.warp_strength,
        balanced or manifest.balanced,
        progress,
    )
    with atomic_write.atomic_output(out, folder=kind == "png") as draft:
        if schema.table:
            rows = np.concatenate([batch.x for batch in batches])
            _TABLE_WRITERS[suffix](rows, schema.table, draft)
            counts = [len(rows)]
        elif kind == "png":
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
