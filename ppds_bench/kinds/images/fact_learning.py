"""Learns undeclared classes, shape, pixel range and size, from the answers of `Queries`."""

import json
import math
import shlex
from dataclasses import dataclass, replace

import numpy as np

from ppds_bench.core.arrays import Floats
from ppds_bench.core.names import in_order
from ppds_bench.data.reader import FactInputs
from ppds_bench.data.user_data import rounded
from ppds_bench.kinds.images.exact_histograms import LABELS_PER_PERSON, ExactHistograms, sides_of
from ppds_bench.kinds.images.exact_summary import STRAY_SHARE, declared_ranges
from ppds_bench.kinds.images.facts import ImageFacts, ImageOptions
from ppds_bench.kinds.images.image_statistics import DEFAULT_SIDE, RANGES, USUAL
from ppds_bench.kinds.images.user_images import MAX_CLASSES, MAX_LABELS
from ppds_bench.privacy.fact_queries import FactNoise, Queries

ImageFactInputs = FactInputs[ImageOptions, ImageFacts]
_SHARES = {"classes": 0.1, "colour": 0.02, "sides": 0.02, "range": 0.02}
"""Of the fit's μ². The count of the classes gives the size too."""
_PASSES = 4.5
"""Deviations above which a vote passes. An empty cell does so once in 300,000."""
_LIKELY = 2.33
"""Deviations to spare, for a fact to survive 99 times in 100."""


def _undeclared(facts: ImageFacts) -> set[str]:
    """The keys of `_SHARES` that need a query."""
    return {"classes" if fact == "size" else fact for fact in facts.with_origin("read")}


def _tallies(learning: ImageFactInputs) -> ExactHistograms:
    part = learning.data.train
    return ExactHistograms(part, part.among(learning.rows, learning.options.classes))


def _name_limits(learning: ImageFactInputs) -> tuple[int, int]:
    """The most units that may hold a class name, and the most names that a unit may hold."""
    per_unit = LABELS_PER_PERSON if learning.data.train.has_people else 1
    return learning.options.count or MAX_LABELS, per_unit


def learn(learning: ImageFactInputs, queries: Queries) -> tuple[ImageFacts, str | None]:
    """The facts, and why no generator can be fitted, if so."""
    facts, tallies, problem = learning.declared, _tallies(learning), None
    undeclared, (channels, *sides) = _undeclared(facts), facts.shape
    ranges = declared_ranges(learning.data.train.survey, learning.options.range)

    def passed(fact: str, votes: Floats) -> Floats:
        noised = queries.cells(votes, _SHARES[fact])
        return np.where(noised > _PASSES * queries.deviation(_SHARES[fact]), noised, 0)

    if "classes" in undeclared:
        facts = _with_classes(learning, tallies, queries)
    if "colour" in undeclared:
        channels = 3 if passed("colour", tallies.colour())[0] else 1
    if "sides" in undeclared:
        votes = passed("sides", tallies.sides())
        sides = list(sides_of(int(votes.argmax()))) if votes.any() else [DEFAULT_SIDE] * 2
    if "range" in undeclared:
        exact = tallies.ranges()
        cells = passed("range", np.concatenate(list(exact.values())))
        for kind, votes in zip(exact, np.split(cells, [len(exact["integer"])]), strict=True):
            if votes[-1]:
                problem = "the pixels fit no usual range. Declare data.range"
            elif votes.any():  # The last, since dark images vote low.
                ranges[kind] = RANGES[kind][np.flatnonzero(votes)[-1]]
    if len(facts.classes) < 2:
        problem = "under 2 classes were large enough to be kept. Declare data.classes"
    elif len(facts.classes) > MAX_CLASSES:
        problem = f"over {MAX_CLASSES:,} classes were kept. Check the labels"
    return replace(facts, shape=(channels, *sides), ranges=tuple(ranges.items())), problem


def _with_classes(
    learning: ImageFactInputs, tallies: ExactHistograms, queries: Queries
) -> ImageFacts:
    """The declared facts with the classes, their shares and the size, from one query."""
    options, share = learning.options, _SHARES["classes"]
    if options.classes:
        exact = tallies.classes()
        noised = queries.cells(np.array([exact.get(name, 0) for name in options.classes]), share)
        kept = dict(zip(options.classes, noised.tolist(), strict=True))
    else:
        kept = queries.names(tallies.classes(capped=True), share, *_name_limits(learning))
    classes = in_order(kept)
    sizes = np.maximum([kept[name] for name in classes], 1)
    facts = replace(
        learning.declared, classes=classes, shares=tuple((sizes / sizes.sum()).tolist())
    )
    if options.count:
        return facts
    return replace(facts, size=max(round(sum(kept.values()) / learning.fraction), 1))


def size_deviation(seen: ImageFacts, noise: FactNoise) -> float:
    return noise.deviation(_SHARES["classes"]) * math.sqrt(len(seen.classes))


@dataclass(frozen=True)
class LikelyLosses:
    """Finds the facts that noise will probably lose. It is exact, and so for the holder alone."""

    learning: ImageFactInputs
    seen: ImageFacts
    noise: FactNoise

    def warnings(self) -> list[str]:
        tallies = _tallies(self.learning)
        lost = self._lost_classes(tallies) | self._lost_form(tallies) | self._lost_range(tallies)
        if not lost:
            return []
        return [
            f"At eps={self.noise.eps:g}, noise will probably lose {' and '.join(lost)}. "
            f"If this is public, declare it: {shlex.join(lost.values())}"
        ]

    def _deviation(self, fact: str) -> float:
        return self.noise.deviation(_SHARES[fact]) if fact in _undeclared(self.seen) else 0.0

    def _too_few(self, fact: str, votes: float) -> bool:
        return votes < (_PASSES + _LIKELY) * self._deviation(fact)

    def _lost_classes(self, tallies: ExactHistograms) -> dict[str, str]:
        """What will probably be lost → the setting that declares it. So are the next two."""
        lost, classes, options = {}, self.seen.classes, self.learning.options
        if not options.classes:
            held = tallies.classes(capped=True)
            threshold = self.noise.threshold(_SHARES["classes"], *_name_limits(self.learning))
            needed = threshold + _LIKELY * self._deviation("classes")
            if small := [name for name in classes if 0 < held.get(name, 0) < needed]:
                why = f"the class {small[0]!r} (it needs about {needed:.0f} to train on)"
                names = json.dumps(classes, ensure_ascii=False, separators=(",", ":"))
                lost[why] = f"data.classes={names}"
        if not options.count and tallies.units < 5 * size_deviation(self.seen, self.noise):
            count = rounded(ExactHistograms(tallies.part, tallies.part.rows).units)
            lost["the size"] = f"data.count={count}"
        return lost

    def _lost_form(self, tallies: ExactHistograms) -> dict[str, str]:
        lost = {}
        channels, height, width = self.seen.shape
        if channels == 3 and self._too_few("colour", tallies.colour()[0]):
            lost["the colour"] = "data.mode=rgb"
        is_default = (height, width) == (DEFAULT_SIDE, DEFAULT_SIDE)
        if not is_default and self._too_few("sides", tallies.sides().max()):
            lost["the images' shape"] = f"data.size=[{height},{width}]"
        return lost

    def _lost_range(self, tallies: ExactHistograms) -> dict[str, str]:
        lost: dict[str, str] = {}
        if not self._deviation("range"):
            return lost
        for kind, votes in tallies.ranges().items():
            black, white = levels = dict(self.seen.ranges)[kind]
            matters = levels != USUAL[kind] and votes.sum() > STRAY_SHARE * tallies.units
            odd = votes[-1] > (_PASSES - _LIKELY) * self._deviation("range")
            holding = votes[RANGES[kind].index(levels) : -1]
            if odd or (matters and self._too_few("range", holding.max())):
                lost["the pixel range"] = f"data.range=[{black:g},{white:g}]"
        return lost
