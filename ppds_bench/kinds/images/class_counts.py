"""Exact counts of labelled records, and checks of their labels. None leaves without noise."""

import unicodedata
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ppds_bench.core import UsageError
from ppds_bench.core.errors import refuse
from ppds_bench.core.names import in_order
from ppds_bench.data.user_data import Rows, Units, UserData
from ppds_bench.kinds.images.facts import PLACEHOLDER_CLASSES, ClassOptions
from ppds_bench.kinds.images.readers import labels

LABELS_PER_PERSON = 10
MAX_CLASSES = 1000
MAX_LABELS = 100_000
"""Of private data, where labels that are too rare to be classes are left out."""


@dataclass(frozen=True)
class ClassCounts:
    """Counts in which each unit spreads a weight of at most 1, by its records alone."""

    part: Units
    rows: Rows

    @property
    def units(self) -> int:
        return round(self.part.weights(self.rows).sum())

    def classes(self, *, capped: bool = False) -> dict[str, float]:
        """The weight of each label. With `capped`, only a person's first few labels count."""
        part, rows = self.part, self.rows
        if capped and part.has_people:
            units = part.units(rows)
            _, first, pair = np.unique(
                np.c_[units, part.labels[rows]], axis=0, return_index=True, return_inverse=True
            )
            seen = np.cumsum(np.isin(np.arange(len(rows)), first))
            rank: Rows = seen - seen[np.searchsorted(units, units)]
            rows = rows[rank[first[pair]] < LABELS_PER_PERSON]
        counts = np.bincount(part.labels[rows], part.weights(rows), len(part.names))
        return {name: float(n) for name, n in zip(part.names, counts, strict=True) if n}

    def holders(self) -> dict[str, int]:
        """How many units have each label."""
        pairs = np.unique(np.c_[self.part.units(self.rows), self.part.labels[self.rows]], axis=0)
        counts = np.bincount(pairs[:, 1], minlength=len(self.part.names))
        return {name: int(n) for name, n in zip(self.part.names, counts, strict=True) if n}


def check_label_texts(names: Collection[str]) -> None:
    if len(names) > MAX_LABELS:
        raise UsageError(
            f"The data has {len(names):,} labels, and the limit is {MAX_LABELS:,}. Check them."
        )
    for label in names:
        if not label.strip() or any(unicodedata.category(c) in ("Cc", "Cs") for c in label):
            raise UsageError(f"The class {label!r} is not plain text. Rename it.")


def exact_classes(
    data: UserData[Any],
    options: ClassOptions,
    private: bool,
    report: Callable[[str], None],
    noun: str,
) -> tuple[str, ...]:
    """The declared classes, or else those of the records, which messages call `noun`."""
    held = ClassCounts(data.train, data.train.rows).holders()
    if options.classes and not 2 <= len(options.classes) <= MAX_CLASSES:
        raise UsageError(f"data.classes must name 2 to {MAX_CLASSES:,} classes.")
    # A label that only one unit has could never be kept, and must not be declared.
    fewest = 2 if private else 1
    classes = options.classes or in_order(name for name, n in held.items() if n >= fewest)
    if len(held) > MAX_CLASSES and not options.classes:
        report(
            f"ppds takes up to {MAX_CLASSES:,} classes, and the data has {len(held):,}. "
            "Check its labels."
        )
    labels.check([*held, *(data.test.names if data.test else ())], options.classes)
    if data.test and not options.classes:
        _check_test_labels(data.test.names, held, report)
    if len(present := held.keys() & set(classes)) < 2:
        report(
            f"ppds needs {noun} of at least 2 classes, and finds {len(present)}. Check the labels"
            + (", and data.classes." if options.classes else ".")
        )
    return classes if len(classes) > 1 else PLACEHOLDER_CLASSES


def _check_test_labels(
    tested: Iterable[str], trained: Iterable[str], report: Callable[[str], None]
) -> None:
    """Report a label that only the test set has."""
    if unknown := sorted(set(tested) - set(trained)):
        report(
            f"The label {unknown[0]!r} is in the test set but not in the training set. "
            "Give both the same class names, or remove that class."
        )


def exact_size(
    data: UserData[Any],
    options: ClassOptions,
    classes: tuple[str, ...],
    report: Callable[[str], None],
    noun: str,
) -> int:
    """The number of training units that have these classes."""
    part = data.train
    units = options.count or ClassCounts(part, part.among(part.rows, classes)).units
    size = round(units * data.training_share(options))
    if size < len(classes):
        problem = f"That leaves {size} to train on, for {len(classes)} classes."
        tell = refuse if options.count and options.classes else report
        tell(f"{problem} Lower data.test_share, or add {noun}.")
    return max(size, 1)
