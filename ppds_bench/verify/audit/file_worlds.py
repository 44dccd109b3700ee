"""The neighbouring files of the game from files, and what its attacker reads of an export."""

import csv
import math
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from ppds_bench.core import Json, Schema, currency
from ppds_bench.core.arrays import Floats
from ppds_bench.store.files import read_samples

_SHAPE, _CLASSES = (1, 8, 8), ("a", "b")


class Worlds(NamedTuple):
    shape: tuple[int, ...]
    classes: int
    source: str
    targets: dict[str, str]
    """By game."""
    write: Callable[[Path, str, float, float], Path]
    """Under a path, the world with this target, or with none, for an ε and a δ."""
    statistics: tuple[str, ...]
    summary: Callable[[Json, Path], Floats]


def of(schema: Schema) -> Worlds:
    if schema.table:
        targets = {"odd row": "a,-7654321.125,x", "lone category": "z,,y"}
        names = ("size", "columns", "categories", "least", "most", "form", "samples", "mean")
        return Worlds((3,), 0, "table", targets, _table, names, _table_summary)
    names = ("size", "classes", "channels", "height", "width", "white", "samples", "brightness")
    targets = {"odd image": "a", "lone class": "z"}
    return Worlds(_SHAPE, len(_CLASSES), "folder", targets, _folder, names, _summary)


def _table(home: Path, target: str, eps: float, delta: float) -> Path:
    """With enough rows for every column to survive the noise."""
    count = 200 if math.isinf(eps) else 200 + math.ceil(300 / currency.mu_of(eps, delta))
    lines = [f"{'ab'[k % 2]},{300 + k * 37 % 200},{'xy'[k // 2 % 2]}" for k in range(count)]
    path = home.with_suffix(".csv")
    path.write_text("\n".join(["kind,amount,side", *lines, target]), encoding="utf-8")
    return path


def _table_summary(manifest: Json, out: Path) -> Floats:
    columns = manifest["table"]["columns"]
    with (out / "samples.csv").open(encoding="utf-8", newline="") as file:
        amounts = [float(row.get("amount") or 0) for row in csv.DictReader(file)]
    numbers = [number for c in columns for number in (*c["bounds"], *c["special"])]
    form = sum(c["decimals"] + len(c["missing"]) for c in columns)
    counts = manifest["size"], len(columns), sum(len(c["categories"]) for c in columns)
    return np.array([*counts, min(numbers), max(numbers), form, len(amounts), np.mean(amounts)])


def _folder(home: Path, target: str, eps: float, delta: float) -> Path:
    """With enough images for every fact to survive the noise. The target is large and red."""
    count = 30 if math.isinf(eps) else 30 + math.ceil(30 / currency.mu_of(eps, delta))
    random = np.random.default_rng(0)
    for label in _CLASSES:
        (home / label).mkdir(parents=True)
        for index, image in enumerate(random.integers(0, 60, (count, *_SHAPE[1:]), np.uint8)):
            Image.fromarray(image).save(home / label / f"{index}.png")
    if target:
        (home / target).mkdir(exist_ok=True)
        Image.new("RGB", (300, 100), (255, 200, 200)).save(home / target / "target.png")
    return home


def _summary(manifest: Json, out: Path) -> Floats:
    samples = read_samples(out / "samples.npz", round_pixels=False)
    white = sum(levels[1] for levels in manifest["ranges"].values())
    facts = manifest["size"], len(manifest["classes"]), *manifest["shape"], white
    return np.array([*facts, len(samples), samples.x[samples.y == 0].mean()], float)
