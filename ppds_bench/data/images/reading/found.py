"""What a path holds."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from ppds_bench.core import UsageError

MAX_IMAGES = 1_000_000


@dataclass(frozen=True, eq=False)
class Found:
    images: list[Path] | NDArray[Any]
    """Image files, or an array (images, 1 or 3 channels, height, width) in its stored type."""
    labels: list[str]
    people: list[str] | None = None
    """Whose each image is, if `data.unit` asks."""
    skipped: list[Path] = field(default_factory=list)
    """Visible files that are not images."""


def check_count(count: int) -> None:
    if count > MAX_IMAGES:
        raise UsageError(f"There are over {MAX_IMAGES:,} images, the limit. Use a part of them.")
