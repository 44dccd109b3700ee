"""Column names, and how many rows a batch has."""

import unicodedata
from collections import Counter
from collections.abc import Sequence

from ppds_bench.core import UsageError

MAX_COLUMNS = 1000
BATCH_ROWS, BATCH_CELLS = 1_000_000, 2**24


def batch_rows(width: int) -> int:
    return max(min(BATCH_ROWS, BATCH_CELLS // max(width, 1)), 1)


def names_by_place(place: str, header: Sequence[str]) -> dict[int, str]:
    """The names that are not empty, or an error if they are too many or repeat."""
    spaced = (unicodedata.normalize("NFC", " ".join(name.split())) for name in header)
    names = {index: name for index, name in enumerate(spaced) if name}
    if len(names) > MAX_COLUMNS:
        raise UsageError(
            f"{place} has {len(names):,} columns, and the limit is {MAX_COLUMNS:,}. Remove some."
        )
    for name, count in Counter(names.values()).items():
        if count > 1:
            raise UsageError(f"{place}: {count} columns are named {name[:40]!r}. Rename them.")
    return names


def all_names(source: str, header: Sequence[str]) -> list[str]:
    """The names of a source that declares its columns, where each must have one."""
    names = names_by_place(source, header)
    if len(names) < len(header) or not names:
        raise UsageError(f"{source} has a column without a name, or none at all. Name them.")
    return list(names.values())
