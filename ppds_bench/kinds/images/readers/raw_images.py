"""The images, labels and people that a reader found at a path."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from ppds_bench.core import UsageError
from ppds_bench.kinds.images.readers.pictures import Packed

MAX_IMAGES = 1_000_000


@dataclass(frozen=True, eq=False)
class RawImages:
    images: list[Path] | list[Packed] | NDArray[Any]
    """Image files, or an array (images, 1 or 3 channels, height, width) in its stored type."""
    labels: list[str]
    people: list[str] | None = None
    """Whose each image is, if `data.unit` asks."""
    skipped: list[Path] = field(default_factory=list)
    """Visible files that are not images."""
    lists: tuple[Path, ...] = ()
    """The files that gave the labels."""
    notes: tuple[str, ...] = ()
    """Choices that the reader made, one sentence each. They are never stored."""
    column_names: tuple[str, ...] = ()
    """Those of the list's columns, or of the file's arrays."""

    def taken(self, rows: Sequence[int]) -> "RawImages":
        images, people = self.images, self.people
        picked: Any = [images[r] for r in rows] if isinstance(images, list) else images[list(rows)]
        return replace(
            self,
            images=picked,
            labels=[self.labels[row] for row in rows],
            people=people and [people[row] for row in rows],
        )

    def noting(self, *notes: str) -> "RawImages":
        return replace(self, notes=(*self.notes, *notes))


def check_count(count: int) -> None:
    if count > MAX_IMAGES:
        raise UsageError(f"There are over {MAX_IMAGES:,} images, the limit. Use a part of them.")
