"""The sample stage: a generator → synthetic records, streamed to disk and checked on the way."""

import hashlib
import shutil
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ppds_bench.core import JobError, Records, Schema, devices
from ppds_bench.core.progress import Progress
from ppds_bench.data.images.preview import PICTURE_ROWS, class_columns
from ppds_bench.data.images.warp import warp
from ppds_bench.methods.base import Method, State


def draw(
    method: Method,
    state: State,
    schema: Schema,
    count: int,
    *,
    seed: int,
    warp_strength: float,
    device: torch.device,
    progress: Progress,
) -> Iterator[Records]:
    """Batches for equally many labels of each class. Warps have a random stream of their own."""
    warps = torch.Generator().manual_seed(devices.public_seed(seed, "warp"))
    labels = torch.arange(count, device=device) % schema.n_classes
    done = 0
    with devices.seeded(seed, "sample", device), progress.task("sample", count) as advance:
        batches = method.sample(state, schema, labels)
        while batch := torch.no_grad()(next)(batches, None):
            x, y = batch[0].cpu(), batch[1].cpu()
            if not x.isfinite().all():
                raise JobError(
                    "The generator diverged: some of its pixels are not finite. "
                    "Lower the method's learning rates."
                )
            x = warp(x, warp_strength, warps) if warp_strength else x
            yield Records(x.contiguous().numpy(), y.numpy())
            done += len(y)
            advance(done)


def write(batches: Iterable[Records], schema: Schema, out: Path) -> dict[str, Any]:
    """Write samples.npz and samples.png, holding one batch in memory at a time."""
    content, labels = hashlib.sha256(repr(schema.shape).encode()), []
    shown: list[list[np.ndarray]] = [[] for _ in schema.classes]
    varied = np.zeros(schema.n_classes, dtype=bool)
    with tempfile.TemporaryFile(dir=out) as pixels:
        for batch in batches:
            pixels.write(batch.x.data)
            content.update(batch.x.data)
            labels.append(batch.y)
            for label in np.unique(batch.y):
                images = batch.x[batch.y == label]
                shown[label] += [i.copy() for i in images[: PICTURE_ROWS - len(shown[label])]]
                varied[label] |= np.abs(images - shown[label][0]).max() > 1 / 255
        y = np.concatenate(labels)
        content.update(y.data)
        pixels.seek(0)
        with zipfile.ZipFile(out / "samples.npz", "w") as archive:
            with archive.open("x.npy", "w", force_zip64=True) as member:
                header = {"descr": "<f4", "fortran_order": False, "shape": (len(y), *schema.shape)}
                np.lib.format.write_array_header_1_0(member, header)
                shutil.copyfileobj(pixels, member, 2**22)
            with archive.open("y.npy", "w") as member:
                np.lib.format.write_array(member, y)
    class_columns(shown, schema.shape).save(out / "samples.png")
    counts = np.bincount(y, minlength=schema.n_classes)
    return {
        "digest": content.hexdigest(),
        "class_counts": counts.tolist(),
        "warnings": _collapse(schema, counts, varied),
    }


def _collapse(schema: Schema, counts: np.ndarray, varied: np.ndarray) -> list[str]:
    signs = {
        "there is no sample of class": counts == 0,
        "the images are constant within class": (counts > 1) & ~varied,
    }
    return [
        f"Collapse: {sign} {', '.join(np.array(schema.classes)[classes])}."
        for sign, classes in signs.items()
        if classes.any()
    ]
