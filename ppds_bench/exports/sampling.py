"""More samples from an export, with neither the data nor a store.

An export may come from anyone. It names a method, and never code to import.
"""

import secrets
from pathlib import Path

from ppds_bench.core import OUTPUT_FORMAT, Json, UsageError
from ppds_bench.core.interfaces.kind import Sampling
from ppds_bench.core.progress import Progress
from ppds_bench.data.writer import Destination
from ppds_bench.exports import atomic_write, generator_sampling
from ppds_bench.exports import manifest as exported
from ppds_bench.store.fits import GENERATOR


def draw(
    folder: Path,
    count: int,
    out: Path,
    *,
    file_format: str | None = None,
    seed: int | None = None,
    balanced: bool = False,
    config_dir: Path | None = None,
    progress: Progress | None = None,
) -> Json:
    """Without a `seed`, every call gives new samples."""
    export, progress = exported.read(folder, config_dir), progress or Progress()
    manifest, kind, schema, writer = export.manifest, export.kind, export.schema, export.kind.writer
    writer.check_format(file_format, kind.noun)
    if balanced and "balanced" not in kind.settings:
        raise UsageError(f"--balanced does not apply to {kind.noun}. Drop it.")
    if writer.suffixes:
        if out.suffix.lower() not in writer.suffixes:
            raise UsageError(f"End --out {out.name} in {' or '.join(writer.suffixes)}.")
        file_format = out.suffix.lower().removeprefix(".")
    if not 1 <= count <= (most := schema.most_samples):
        raise UsageError(f"--n {count} is out of range: use 1 to {most:,} for this export.")
    spec = generator_sampling.method_of(manifest.method.model_dump(), kind, config_dir, progress)
    export.verified(GENERATOR)
    seed = secrets.randbits(32) if seed is None else seed
    sampling = Sampling(count, seed, manifest.warp_strength, balanced or manifest.balanced)
    batches = generator_sampling.batches(folder, spec, kind, schema, sampling, progress)
    with atomic_write.atomic_output(out, folder=file_format in writer.folder_formats) as draft:
        counts = writer.write(batches, schema, Destination(draft, file_format, manifest.labels))
    return {
        "format": OUTPUT_FORMAT,
        "method": spec.name,
        "samples": sum(counts),
        "classes": schema.classes,
        "class_counts": counts,
        "seed": seed,
        "files": {"samples": str(out)},
    }
