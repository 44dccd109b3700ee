"""The neighbouring files of the games from files, and what the attacker reads of an export."""

import csv
import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from ppds_bench.core import Json, Schema, gaussian_dp
from ppds_bench.core.arrays import Floats
from ppds_bench.data.user_data import hashed
from ppds_bench.store.files import read_samples

_SHAPE, _CLASSES = (1, 8, 8), ("a", "b")
_HEADER = "kind,amount,side"
QUOTED_ROW = 'a,300,"x'
"""It opens a quote, which a later row's inch mark closes."""


class Worlds(NamedTuple):
    """How one kind of data is written for the games. Each function returns the path to train on."""

    shape: tuple[int, ...]
    classes: int
    source: str
    odd_records: dict[str, str]
    """By game, a record that differs from all the others."""
    rare_record: str
    """One of a third class."""
    second_class: Callable[[Path, int, int], Path]
    """Writes so many records of one class, and then so many of a second."""
    target: tuple[str, ...]
    """The settings that say where the classes are."""
    enough: Callable[[float, float], int]
    """For an ε and a δ, enough plain records for every fact to survive the noise."""
    plain: Callable[[Path, int, Sequence[str]], Path]
    """Writes so many plain records, and these others."""
    numbered: Callable[[Path, Sequence[bool]], Path]
    """Writes people with the ids 1, 2, 3, …, each of whom is marked or not."""
    spelt_id: str
    """How the reader spells the number of a person before it hashes that."""
    statistics: tuple[str, ...]
    summary: Callable[[Json, Path], Floats]


def of(schema: Schema) -> Worlds:
    return _TABLES if schema.table else _IMAGES


def held_out_without_key(worlds: Worlds, count: int, share: float) -> list[bool]:
    """Which of the ids 1 to `count` a split would hold out, if anyone could compute its hash."""
    words = hashed(map(worlds.spelt_id.format, range(1, count + 1)))
    lots = (words[:, 0] >> 11) / 2**53
    return [bool(lot < share) for lot in lots]


def _row_count(eps: float, delta: float) -> int:
    return 200 if math.isinf(eps) else 200 + math.ceil(300 / gaussian_dp.mu_of(eps, delta))


def _rows(count: int) -> list[str]:
    return [f"{'ab'[k % 2]},{300 + k * 37 % 200},{'xy'[k // 2 % 2]}" for k in range(count)]


def _write_table(home: Path, lines: Sequence[str]) -> Path:
    path = home.with_suffix(".csv")
    path.write_text("\n".join(lines), encoding="utf-8")
    return path


def _plain_table(home: Path, count: int, others: Sequence[str]) -> Path:
    return _write_table(home, [_HEADER, *_rows(count), *others])


def _two_kinds_table(home: Path, first: int, second: int) -> Path:
    return _write_table(home, [_HEADER, *["a,300,x"] * first, *["b,300,x"] * second])


def quoted_table(home: Path, count: int, first_rows: Sequence[str]) -> Path:
    """Write a CSV with a space after each comma, and a stray inch mark three quarters down."""
    rows = [row.replace(",", ", ") for row in (*first_rows, *_rows(4 * count))]
    rows[-count] += '"'
    return _write_table(home, [_HEADER, *rows])


def _numbered_table(home: Path, marked: Sequence[bool]) -> Path:
    rows = (f"{number},a,{400 if mark else 300},x" for number, mark in enumerate(marked, 1))
    return _write_table(home, [f"person,{_HEADER}", *rows])


def _table_summary(manifest: Json, out: Path) -> Floats:
    columns = manifest["table"]["columns"]
    with (out / "samples.csv").open(encoding="utf-8", newline="") as file:
        amounts = [float(row.get("amount") or 0) for row in csv.DictReader(file)]
    numbers = [number for c in columns for number in (*c["bounds"], *c["special"])]
    form = sum(c["decimals"] + len(c["missing"]) for c in columns)
    counts = manifest["size"], len(columns), sum(len(c["categories"]) for c in columns)
    return np.array([*counts, min(numbers), max(numbers), form, len(amounts), np.mean(amounts)])


def _image_count(eps: float, delta: float) -> int:
    return 60 if math.isinf(eps) else 60 + 2 * math.ceil(30 / gaussian_dp.mu_of(eps, delta))


def _save(image: Image.Image, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path)


def _plain_folder(home: Path, count: int, others: Sequence[str]) -> Path:
    """Write `count` dark images, and a large red one for each class in `others`."""
    images = np.random.default_rng(0).integers(0, 60, (count, *_SHAPE[1:]), np.uint8)
    for index, image in enumerate(images):
        _save(Image.fromarray(image), home / _CLASSES[index % 2] / f"{index}.png")
    for index, label in enumerate(others):
        red = Image.new("RGB", (300 + index, 100), (255, 200, 200))
        _save(red, home / label / f"other{index}.png")
    return home


def _two_classes_images(home: Path, first: int, second: int) -> Path:
    x = np.random.default_rng(0).integers(0, 255, (first + second, *_SHAPE[1:]), np.uint8)
    np.savez(home.with_suffix(".npz"), x=x, y=np.repeat(_CLASSES, [first, second]))
    return home.with_suffix(".npz")


def _numbered_images(home: Path, marked: Sequence[bool]) -> Path:
    """Write one image for each numbered person. Marked people form a separate class."""
    count, path = len(marked), home.with_suffix(".npz")
    # Counted from the end, so that a person keeps their image when another is put before them.
    x = np.random.default_rng(0).integers(0, 255, (count, *_SHAPE[1:]), np.uint8)[::-1]
    y = np.where(marked, "marked", np.resize(_CLASSES, count)[::-1])
    np.savez(path, x=x, y=y, person=np.arange(1, count + 1))
    return path


def _image_summary(manifest: Json, out: Path) -> Floats:
    samples = read_samples(out / "samples.npz", round_pixels=False)
    white = sum(levels[1] for levels in manifest["ranges"].values())
    facts = manifest["size"], len(manifest["classes"]), *manifest["shape"], white
    return np.array([*facts, len(samples), samples.x[samples.y == 0].mean()], float)


_TABLES = Worlds(
    shape=(3,),
    classes=0,
    source="table",
    odd_records={"odd row": "a,-7654321.125,x", "lone category": "z,,y"},
    rare_record="z,300,x",
    second_class=_two_kinds_table,
    target=("data.target=kind",),
    enough=_row_count,
    plain=_plain_table,
    numbered=_numbered_table,
    spelt_id="\0{:.1f}",
    statistics=("size", "columns", "categories", "least", "most", "form", "samples", "mean"),
    summary=_table_summary,
)
_IMAGES = Worlds(
    shape=_SHAPE,
    classes=len(_CLASSES),
    source="folder",
    odd_records={"odd image": "a", "lone class": "z"},
    rare_record="z",
    second_class=_two_classes_images,
    target=(),
    enough=_image_count,
    plain=_plain_folder,
    numbered=_numbered_images,
    spelt_id="{}",
    statistics=("size", "classes", "channels", "height", "width", "white", "samples", "brightness"),
    summary=_image_summary,
)
