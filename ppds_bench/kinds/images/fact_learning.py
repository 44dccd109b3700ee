"""Learns undeclared classes, shape, pixel range and size, from the answers of `Queries`.

Each training unit spreads a weight of 1 over its labels or votes, so the sensitivity is 1. An
array's type and shape cost nothing, because no record can change them.

Every cell of a vote gets noise, and passes above `_PASSES` deviations. Images are grey unless the
vote for colour passes. Height and width are a vote among the sizes up to 32 × 32, and are that size
unless one passes. The pixel range is the last of the usual ranges that passes.

`class_learning` counts the labels, of which a person counts for at most ten. A label is kept only
above a threshold, which one unit's own labels pass with a chance below δ/1000. With a large
declared size it rises further, so that under a thousandth of such a label is expected in all. The
size is the sum of the kept counts. Images of other labels are left out, and only the terminal says
how many. If classes and size are both declared, a smaller count in the method's plan, of 0.2% to 5%
of μ², gives only the shares in which labels are sampled.
"""

from dataclasses import dataclass, replace

import numpy as np

from ppds_bench.core.arrays import Floats
from ppds_bench.data.reader import FactInputs
from ppds_bench.kinds.images import class_learning
from ppds_bench.kinds.images.exact_histograms import ExactHistograms, sides_of
from ppds_bench.kinds.images.exact_summary import STRAY_SHARE, declared_ranges
from ppds_bench.kinds.images.facts import ImageFacts, ImageOptions
from ppds_bench.kinds.images.image_statistics import DEFAULT_SIDE, RANGES, USUAL
from ppds_bench.privacy.fact_queries import FactNoise, Queries

ImageFactInputs = FactInputs[ImageOptions, ImageFacts]
_SHARES = {"colour": 0.02, "sides": 0.02, "range": 0.02}
"""Of the fit's μ²."""
_PASSES = 4.5
"""Deviations above which a vote passes. An empty cell does so once in 300,000."""


def _tallies(learning: ImageFactInputs) -> ExactHistograms:
    part = learning.data.train
    return ExactHistograms(part, part.among(learning.rows, learning.options.classes))


def learn(learning: ImageFactInputs, queries: Queries) -> tuple[ImageFacts, str | None]:
    """The facts, and why no generator can be fitted, if so."""
    facts = class_learning.with_classes(learning, queries)
    tallies, problem = _tallies(learning), None
    undeclared, (channels, *sides) = facts.with_origin("read"), facts.shape
    ranges = declared_ranges(learning.data.train.survey, learning.options.range)

    def passed(fact: str, votes: Floats) -> Floats:
        noised = queries.cells(votes, _SHARES[fact])
        return np.where(noised > _PASSES * queries.deviation(_SHARES[fact]), noised, 0)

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
    problem = class_learning.problem_of(facts) or problem
    return replace(facts, shape=(channels, *sides), ranges=tuple(ranges.items())), problem


@dataclass(frozen=True)
class LikelyLosses:
    """Finds the facts that noise will probably lose. It is exact, and so for the holder alone."""

    learning: ImageFactInputs
    seen: ImageFacts
    noise: FactNoise

    def warnings(self) -> list[str]:
        tallies = _tallies(self.learning)
        lost = class_learning.likely_losses(self.learning, self.seen, self.noise)
        lost |= self._lost_form(tallies) | self._lost_range(tallies)
        return class_learning.loss_warnings(lost, self.noise)

    def _deviation(self, fact: str) -> float:
        return self.noise.deviation(_SHARES[fact]) if fact in self.seen.with_origin("read") else 0.0

    def _too_few(self, fact: str, votes: float) -> bool:
        return votes < (_PASSES + class_learning.LIKELY) * self._deviation(fact)

    def _lost_form(self, tallies: ExactHistograms) -> dict[str, str]:
        """What will probably be lost → the setting that declares it. So is the next."""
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
            odd = votes[-1] > (_PASSES - class_learning.LIKELY) * self._deviation("range")
            holding = votes[RANGES[kind].index(levels) : -1]
            if odd or (matters and self._too_few("range", holding.max())):
                lost["the pixel range"] = f"data.range=[{black:g},{white:g}]"
        return lost
