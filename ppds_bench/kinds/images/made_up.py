"""Made-up images for `ppds check` and `ppds audit`."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from ppds_bench.core import Json, Records, Schema, gaussian_dp
from ppds_bench.core.arrays import Floats, read_arrays
from ppds_bench.data.made_up import AuditFiles, MadeUpData
from ppds_bench.data.writer import ARRAYS

_AUDIT_SIDE = 4
_SIDES, _CLASSES = (8, 8), ("a", "b")
"""Of the images that the audit writes to files."""


def blobs(
    schema: Schema, seed: int = 0, count: int | None = None, shares: list[float] | None = None
) -> Records:
    """A smooth pattern for each class, with random brightness and noise."""
    random, count = np.random.default_rng(seed), schema.size if count is None else count
    coarse = np.random.default_rng(99).random((schema.n_classes, schema.shape[0], 4, 4))
    patterns = torch.nn.functional.interpolate(
        torch.tensor(coarse, dtype=torch.float32), schema.shape[1:], mode="bilinear"
    ).numpy()
    y = random.choice(schema.n_classes, count, p=shares)
    x = patterns[y] * random.uniform(0.7, 1, (count, 1, 1, 1)).astype(np.float32)
    x += 0.1 * random.standard_normal(x.shape, dtype=np.float32)
    return Records(x.clip(0, 1), y)


class MadeUpImages(MadeUpData):
    schema = Schema((1, 8, 8), ("0", "1", "2"), 120)
    uneven_check = "unequal_classes"
    uneven_result = "fits with one class rare, one empty, and fewer records than the nominal size"

    def records(self, schema: Schema, seed: int = 0, count: int | None = None) -> Records:
        return blobs(schema, seed, count)

    def other_records(self, schema: Schema) -> Records:
        return blobs(schema, seed=1, count=47, shares=[0.9, 0.1, 0])

    def neighbours(self, schema: Schema) -> Records:
        """A black image of class 0, a grey one of class 1, and a white one of class 0."""
        shades = [np.full(schema.shape, shade, np.float32) for shade in (0, 0.5, 1)]
        return Records(np.stack(shades), np.array([0, 1, 0]))

    def contract_schema(self, full: Schema) -> Schema:
        return replace(self.schema, shape=full.shape)

    def variants(self, schema: Schema) -> dict[str, Schema]:
        return {
            "colour": replace(schema, shape=(3, 32, 32)),
            "oblong": replace(schema, shape=(schema.shape[0], 9, 14)),
        }

    def fault(self, samples: Records, schema: Schema) -> str | None:
        x = samples.x
        if x.dtype != np.float32:
            return f"The images are {x.dtype}, and must be float32."
        if not 0 <= x.min() < x.max() <= 1:
            return (
                f"The pixels run from {x.min():.3g} to {x.max():.3g}, and must vary within [0, 1]."
            )
        return None

    def described(self, samples: Records, schema: Schema) -> str:
        shape, counts = " × ".join(map(str, schema.shape)), np.bincount(samples.y).tolist()
        return f"{len(samples)} images of {shape} in [0, 1], by class {counts}"

    def audit_schemas(self, full: Schema) -> list[Schema]:
        sides = (min(side, _AUDIT_SIDE) for side in full.shape[1:])
        return [Schema((full.shape[0], *sides), ("0", "1"), full.size), full]

    def schema_text(self, schema: Schema) -> str:
        return f"made-up {' × '.join(map(str, schema.shape))} images, {schema.n_classes} classes"

    def audit_files(self) -> AuditFiles:
        return AuditFiles(
            schema=Schema((1, *_SIDES), _CLASSES),
            source="folder",
            enough=enough_records,
            plain=_plain_folder,
            odd_records={"odd image": "a", "lone class": "z"},
            statistics=(
                *("size", "classes", "channels", "height", "width", "white"),
                *("samples", "brightness"),
            ),
            summary=_summary,
            rare_record="z",
            second_class=_two_classes,
            numbered=_numbered,
        )


def enough_records(eps: float, delta: float) -> int:
    return 60 if math.isinf(eps) else 60 + 2 * math.ceil(30 / gaussian_dp.mu_of(eps, delta))


def _save(image: Image.Image, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path)


def _plain_folder(home: Path, count: int, others: Sequence[str]) -> Path:
    """Write `count` dark images, and a large red one for each class in `others`."""
    images = np.random.default_rng(0).integers(0, 60, (count, *_SIDES), np.uint8)
    for index, image in enumerate(images):
        _save(Image.fromarray(image), home / _CLASSES[index % 2] / f"{index}.png")
    for index, label in enumerate(others):
        red = Image.new("RGB", (300 + index, 100), (255, 200, 200))
        _save(red, home / label / f"other{index}.png")
    return home


def _two_classes(home: Path, first: int, second: int) -> Path:
    x = np.random.default_rng(0).integers(0, 255, (first + second, *_SIDES), np.uint8)
    np.savez(home.with_suffix(".npz"), x=x, y=np.repeat(_CLASSES, [first, second]))
    return home.with_suffix(".npz")


def _numbered(home: Path, marked: Sequence[bool]) -> Path:
    """Write one image for each numbered person. Marked people form a separate class."""
    count, path = len(marked), home.with_suffix(".npz")
    # Counted from the end, so that a person keeps their image when another is put before them.
    x = np.random.default_rng(0).integers(0, 255, (count, *_SIDES), np.uint8)[::-1]
    y = np.where(marked, "marked", np.resize(_CLASSES, count)[::-1])
    np.savez(path, x=x, y=y, person=np.arange(1, count + 1))
    return path


def _summary(manifest: Json, out: Path) -> Floats:
    x, y = read_arrays(out / ARRAYS, ("x", "y")).values()
    white = sum(levels[1] for levels in manifest["ranges"].values())
    facts = manifest["size"], len(manifest["classes"]), *manifest["shape"], white
    return np.array([*facts, len(x), x[y == 0].mean()], float)
