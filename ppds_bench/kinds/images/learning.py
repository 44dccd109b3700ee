"""Estimates undeclared classes, shape, pixel range and size under noise, within the fit's ε."""

import json
import math
import shlex
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ppds_bench.core import Json, gaussian_dp
from ppds_bench.core.facts import Facts, LearningSettings, in_order
from ppds_bench.data.user_data import rounded
from ppds_bench.kinds.images.exact_summary import STRAY_SHARE, declared_ranges
from ppds_bench.kinds.images.survey import DEFAULT_SIDE, RANGES, USUAL
from ppds_bench.kinds.images.tallies import LABELS_PER_PERSON, Tallies, sides_of
from ppds_bench.kinds.images.user_images import MAX_CLASSES, MAX_LABELS, UserImages
from ppds_bench.privacy import counts
from ppds_bench.privacy.accounting import SECURE_MULTIPLIER
from ppds_bench.privacy.counts import NoisedCounts
from ppds_bench.privacy.ledger import receipt
from ppds_bench.privacy.plan import Budget, Plan, Release

_SHARES = {"classes": 0.1, "colour": 0.02, "sides": 0.02, "range": 0.02}
"""Of the fit's μ². The count of the classes gives the size too."""
_PASSES = 4.5
"""Deviations above which a vote passes. An empty cell does so once in 300,000."""
_LIKELY = 2.33
"""Deviations to spare, for a fact to survive 99 times in 100."""


def shares(facts: Facts) -> dict[str, float]:
    wanted = {
        "classes" if f == "size" else f for f in facts.having("read") + facts.having("learnt")
    }
    return {name: share for name, share in _SHARES.items() if name in wanted}


@dataclass(frozen=True)
class FactEstimator:
    config: LearningSettings
    data: UserImages
    seen: Facts
    """Without noise. Only what is declared, or the file's own, may pass from these."""

    @cached_property
    def budget(self) -> Budget:
        config, parts = self.config, shares(self.seen)
        mu = gaussian_dp.mu_of(config.eps, config.delta)
        noise = {
            f"facts/{n}": max(1 / (mu * math.sqrt(s)), SECURE_MULTIPLIER) for n, s in parts.items()
        }
        plan = Plan(tuple(Release(name, "sum") for name in noise))
        return Budget(plan, config.eps, config.delta, noise, whole=True)

    def receipts(self, facts: Facts | None = None) -> list[Json]:
        return list(receipt(self.budget, dict.fromkeys(self.budget.multipliers, 1))["releases"])

    def _tallies(self, data: UserImages) -> Tallies:
        reading, part = self.config.data, data.train
        rows = data.divide(reading, self.config.fraction).train
        return Tallies(part, part.among(rows, reading.classes))

    def deviation(self, fact: str) -> float:
        return self.budget.multipliers.get(f"facts/{fact}", 0.0)

    @property
    def _threshold(self) -> float:
        most = LABELS_PER_PERSON if self.data.train.has_people else 1
        chance = gaussian_dp.threshold_chance(
            self.config.delta, self.config.data.count or MAX_LABELS
        )
        return counts.threshold(self.deviation("classes"), chance, most)

    def learn(self, data: UserImages, key: int) -> tuple[Facts, str | None]:
        """The facts of `data` under the fit's split, and why no generator can be fitted, if so."""
        mechanism = NoisedCounts(self.budget, key)
        tallies, problem = self._tallies(data), None
        known = declared_ranges(data.train.survey, self.config.data.range)
        facts = replace(self.seen.public_part(), ranges=tuple(known.items()))
        channels, *sides = facts.shape

        def passed(fact: str, votes: np.ndarray) -> np.ndarray:
            noised = mechanism.of_cells(f"facts/{fact}", votes)
            return np.where(noised > _PASSES * self.deviation(fact), noised, 0)

        if self.deviation("classes"):
            facts = self._counted(mechanism, tallies, facts)
        if self.deviation("colour"):
            channels = 3 if passed("colour", tallies.colour())[0] else 1
        if self.deviation("sides"):
            votes = passed("sides", tallies.sides())
            sides = list(sides_of(int(votes.argmax()))) if votes.any() else [DEFAULT_SIDE] * 2
        if self.deviation("range"):
            exact, ranges = tallies.ranges(), dict(USUAL)
            cells = np.split(
                passed("range", np.concatenate(list(exact.values()))), [len(exact["integer"])]
            )
            for kind, votes in zip(exact, cells, strict=True):
                if votes[-1]:
                    problem = "the pixels fit no usual range. Declare data.range"
                elif votes.any():  # The last, since dark images vote low.
                    ranges[kind] = RANGES[kind][np.flatnonzero(votes)[-1]]
            facts = replace(facts, ranges=tuple(ranges.items()))
        if len(facts.classes) < 2:
            problem = "under 2 classes were large enough to be kept. Declare data.classes"
        elif len(facts.classes) > MAX_CLASSES:
            problem = f"over {MAX_CLASSES:,} classes were kept. Check the labels"
        origins = tuple((f, "learnt" if o == "read" else o) for f, o in facts.origins)
        return replace(facts, shape=(channels, *sides), origins=origins), problem

    def _counted(self, mechanism: NoisedCounts, tallies: Tallies, facts: Facts) -> Facts:
        name, declared = "facts/classes", self.config.data.classes
        if declared:
            exact = tallies.classes()
            noised = mechanism.of_cells(name, np.array([exact.get(c, 0) for c in declared]))
            kept = dict(zip(declared, noised.tolist(), strict=True))
        else:
            kept = mechanism.of_names(name, tallies.classes(capped=True), self._threshold)
        classes = in_order(kept)
        sizes = np.maximum([kept[c] for c in classes], 1)
        size = round(sum(kept.values()) / self.config.fraction)
        size = facts.size if self.config.data.count else max(size, 1)
        return replace(
            facts, classes=classes, size=size, shares=tuple((sizes / sizes.sum()).tolist())
        )

    def warnings(self) -> list[str]:
        """The facts that noise will probably lose. They are exact, and so for the holder alone."""
        tallies = self._tallies(self.data)
        lost = self._lost_classes(tallies) | self._lost_form(tallies) | self._lost_range(tallies)
        if not lost:
            return []
        return [
            f"At eps={self.config.eps:g}, noise will probably lose {' and '.join(lost)}. "
            f"If this is public, declare it: {shlex.join(lost.values())}"
        ]

    def _too_few(self, fact: str, votes: float) -> bool:
        return votes < (_PASSES + _LIKELY) * self.deviation(fact)

    def _lost_classes(self, tallies: Tallies) -> dict[str, str]:
        """What will probably be lost → the setting that declares it. So are the next two."""
        lost, classes = {}, self.seen.classes
        if self.deviation("classes") and not self.config.data.classes:
            held = tallies.classes(capped=True)
            needed = self._threshold + _LIKELY * self.deviation("classes")
            if small := [name for name in classes if 0 < held.get(name, 0) < needed]:
                why = f"the class {small[0]!r} (it needs about {needed:.0f} to train on)"
                names = json.dumps(classes, ensure_ascii=False, separators=(",", ":"))
                lost[why] = f"data.classes={names}"
        if not self.config.data.count and tallies.units < 5 * self.size_deviation:
            count = rounded(Tallies(tallies.part, tallies.part.rows).units)
            lost["the size"] = f"data.count={count}"
        return lost

    def _lost_form(self, tallies: Tallies) -> dict[str, str]:
        lost = {}
        channels, height, width = self.seen.shape
        if channels == 3 and self._too_few("colour", tallies.colour()[0]):
            lost["the colour"] = "data.mode=rgb"
        is_default = (height, width) == (DEFAULT_SIDE, DEFAULT_SIDE)
        if not is_default and self._too_few("sides", tallies.sides().max()):
            lost["the images' shape"] = f"data.size=[{height},{width}]"
        return lost

    def _lost_range(self, tallies: Tallies) -> dict[str, str]:
        lost: dict[str, str] = {}
        if not self.deviation("range"):
            return lost
        for kind, votes in tallies.ranges().items():
            black, white = levels = dict(self.seen.ranges)[kind]
            matters = levels != USUAL[kind] and votes.sum() > STRAY_SHARE * tallies.units
            odd = votes[-1] > (_PASSES - _LIKELY) * self.deviation("range")
            if odd or (
                matters and self._too_few("range", votes[RANGES[kind].index(levels) : -1].max())
            ):
                lost["the pixel range"] = f"data.range=[{black:g},{white:g}]"
        return lost

    @property
    def size_deviation(self) -> float:
        return (
            0
            if self.config.data.count
            else self.deviation("classes") * math.sqrt(len(self.seen.classes))
        )
