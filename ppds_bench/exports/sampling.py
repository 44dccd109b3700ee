"""More samples from an export, with neither the data nor a store.

An export may come from anyone. It names a method, and never code to import or a model to load.
"""

import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ppds_bench.core import OUTPUT_FORMAT, Json, Records, UsageError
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
    where: str | None = None,
    model: str | None = None,
    config_dir: Path | None = None,
    progress: Progress | None = None,
) -> Json:
    """Without a `seed`, every call gives new samples."""
    export, progress = exported.read(folder, config_dir), progress or Progress()
    kind, schema, writer = export.kind, export.schema, export.kind.writer
    writer.check_format(file_format, kind.noun)
    file_format = writer.format_of(out, file_format, schema)
    _require_count(count, writer.most_samples(schema, file_format))
    seed = secrets.randbits(32) if seed is None else seed
    name, batches = _batches(export, count, seed, balanced, where, model, config_dir, progress)
    with atomic_write.atomic_output(out, folder=writer.writes_folder(file_format, schema)) as draft:
        counts = writer.write(
            batches, schema, Destination(draft, file_format, export.manifest.labels)
        )
    return {
        "format": OUTPUT_FORMAT,
        "method": name,
        "samples": sum(counts),
        "classes": schema.classes,
        "class_counts": counts,
        "seed": seed,
        "files": {"samples": str(out)},
    }


def in_memory(
    folder: Path,
    count: int,
    *,
    seed: int | None,
    balanced: bool,
    where: str | None,
    model: str | None,
    config_dir: Path | None,
    progress: Progress,
) -> Any:
    """The samples, in the form that their kind gives to Python code."""
    export = exported.read(folder, config_dir)
    _require_count(count, export.schema.most_samples)
    seed = secrets.randbits(32) if seed is None else seed
    _, batches = _batches(export, count, seed, balanced, where, model, config_dir, progress)
    return export.kind.evaluator.as_python(Records.joined(list(batches)), export.schema)


def _require_count(count: int, most: int) -> None:
    if not 1 <= count <= most:
        raise UsageError(f"--n {count} is out of range: use 1 to {most:,} for this export.")


def _batches(
    export: exported.Export,
    count: int,
    seed: int,
    balanced: bool,
    where: str | None,
    model: str | None,
    config_dir: Path | None,
    progress: Progress,
) -> tuple[str, Iterator[Records]]:
    """The name of the export's method, and its samples."""
    manifest, kind = export.manifest, export.kind
    if balanced and "balanced" not in kind.settings:
        raise UsageError(f"--balanced does not apply to {kind.noun}. Drop it.")
    if where is not None:
        kind.check_condition(where, export.schema)
    spec = generator_sampling.method_of(
        manifest.method.model_dump(), kind, config_dir, progress, model
    )
    export.verified(GENERATOR)
    if warning := kind.analyses.oversampling(export.schema, count):
        progress.note(f"Warning. {warning}")
    sampling = Sampling(
        count, seed, manifest.warp_strength, balanced or manifest.balanced, where=where
    )
    drawn = generator_sampling.batches(export.folder, spec, kind, export.schema, sampling, progress)
    return spec.name, drawn
