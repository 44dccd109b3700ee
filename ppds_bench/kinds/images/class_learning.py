"""Learns undeclared classes, their shares and the size, from one noised query."""

import json
import math
import shlex
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from ppds_bench.core.facts import Facts
from ppds_bench.core.names import in_order
from ppds_bench.data.reader import FactInputs
from ppds_bench.data.user_data import rounded
from ppds_bench.kinds.images.class_counts import (
    LABELS_PER_PERSON,
    MAX_CLASSES,
    MAX_LABELS,
    ClassCounts,
)
from ppds_bench.privacy.fact_queries import FactNoise, Queries

F = TypeVar("F", bound=Facts)
SHARE = 0.1
"""Of the fit's μ². The count of the classes gives the size too."""
LIKELY = 2.33
"""Deviations to spare, for a fact to survive 99 times in 100."""


def _counts(learning: FactInputs[Any, Any]) -> ClassCounts:
    part = learning.data.train
    return ClassCounts(part, part.among(learning.rows, learning.options.classes))


def _name_limits(learning: FactInputs[Any, Any]) -> tuple[int, int]:
    """The most units that may hold a class name, and the most names that a unit may hold."""
    per_unit = LABELS_PER_PERSON if learning.data.train.has_people else 1
    return learning.options.count or MAX_LABELS, per_unit


def with_classes(learning: FactInputs[Any, F], queries: Queries) -> F:
    """The declared facts, with the classes, their shares and the size unless all are declared."""
    if not {"classes", "size"} & set(learning.declared.with_origin("read")):
        return learning.declared
    options, counts = learning.options, _counts(learning)
    if options.classes:
        exact = counts.classes()
        noised = queries.cells(np.array([exact.get(name, 0) for name in options.classes]), SHARE)
        kept = dict(zip(options.classes, noised.tolist(), strict=True))
    else:
        kept = queries.names(counts.classes(capped=True), SHARE, *_name_limits(learning))
    classes = in_order(kept)
    sizes = np.maximum([kept[name] for name in classes], 1)
    facts = replace(
        learning.declared, classes=classes, shares=tuple((sizes / sizes.sum()).tolist())
    )
    if options.count:
        return facts
    return replace(facts, size=max(round(sum(kept.values()) / learning.fraction), 1))


def problem_of(facts: Facts) -> str | None:
    """Why no generator can be fitted to these classes, if so."""
    if len(facts.classes) < 2:
        return "under 2 classes were large enough to be kept. Declare data.classes"
    if len(facts.classes) > MAX_CLASSES:
        return f"over {MAX_CLASSES:,} classes were kept. Check the labels"
    return None


def size_deviation(seen: Facts, noise: FactNoise) -> float:
    return noise.deviation(SHARE) * math.sqrt(len(seen.classes))


def likely_losses(learning: FactInputs[Any, Any], seen: Facts, noise: FactNoise) -> dict[str, str]:
    """What noise will probably lose → the setting that declares it. It is for the holder alone."""
    lost, options, counts = {}, learning.options, _counts(learning)
    if not options.classes:
        held = counts.classes(capped=True)
        needed = noise.threshold(SHARE, *_name_limits(learning)) + LIKELY * noise.deviation(SHARE)
        if small := [name for name in seen.classes if 0 < held.get(name, 0) < needed]:
            why = f"the class {small[0]!r} (it needs about {needed:.0f} to train on)"
            names = json.dumps(seen.classes, ensure_ascii=False, separators=(",", ":"))
            lost[why] = f"data.classes={names}"
    if not options.count and counts.units < 5 * size_deviation(seen, noise):
        count = rounded(ClassCounts(counts.part, counts.part.rows).units)
        lost["the size"] = f"data.count={count}"
    return lost


def loss_warnings(lost: dict[str, str], noise: FactNoise) -> list[str]:
    if not lost:
        return []
    return [
        f"At eps={noise.eps:g}, noise will probably lose {' and '.join(lost)}. "
        f"If this is public, declare it: {shlex.join(lost.values())}"
    ]
