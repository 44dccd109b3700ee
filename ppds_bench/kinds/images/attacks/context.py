"""What the attacks on one synthetic set share. Each also runs on real data, as a control."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ppds_bench.core import Records
from ppds_bench.core.arrays import Floats, Floats32
from ppds_bench.core.interfaces.metric import Measured, Metric, Value
from ppds_bench.evaluation.membership import rates
from ppds_bench.evaluation.membership.game import Game, subsample
from ppds_bench.evaluation.membership.guesses import AttackScores, Estimate, proportion, tpr_cap
from ppds_bench.evaluation.membership.roc import roc_figure
from ppds_bench.kinds.images.attacks.exposure import MembersAndOthers
from ppds_bench.kinds.images.attacks.membership import Attacker
from ppds_bench.kinds.images.attacks.pairs import PAIRS, Pairs, pairs_figure
from ppds_bench.kinds.images.metrics.sets import Space

_FEW = 1000
_FIRM_FALSE_POSITIVES = 10


@dataclass(frozen=True, eq=False)
class AttackContext:
    game: Game
    synthetic: Records
    n_classes: int
    budget: tuple[float, float] | None
    """The attacked fit's ε and δ, if it has a guarantee."""
    space: Space | None
    private: bool
    _curves: dict[str, AttackScores] = field(default_factory=dict)
    """Of the membership attacks so far, by their labels."""

    def overview(self) -> Measured:
        """The ROC figure and the warnings, which concern all the metrics that were measured."""
        figures = {"roc": self._roc()} if self._curves else {}
        return Measured(figures=figures, warnings=list(self._warnings()))

    @cached_property
    def pairs(self) -> dict[str, Figure]:
        """A figure of real images and their closest synthetic ones. Private data has none."""
        return {} if self.private else {"pairs": pairs_figure(dict(self._pairs()))}

    @cached_property
    def attackers(self) -> tuple[Attacker, Attacker]:
        """An attacker who holds the synthetic set, and one who holds unrelated real data."""
        unrelated = self.game.unrelated[: len(self.synthetic)]
        return Attacker(self.game, self.synthetic), Attacker(self.game, unrelated)

    def guesses(self, attack: Callable[[Attacker], Floats]) -> list[AttackScores]:
        return [AttackScores(attack(a), self.game.targets, self.game.seed) for a in self.attackers]

    def value(self, metric: Metric, label: str, pair: Sequence[Any], **more: Any) -> Value:
        """A metric's value from `pair`: the number for the synthetic set, then for real data."""
        return metric.value(
            pair[0], label, real=pair[1], **{"samples": len(self.synthetic), **more}
        )

    def estimate(self, metric: Metric, label: str, pair: Sequence[Estimate], **more: Any) -> Value:
        figures = [estimate.value for estimate in pair]
        return self.value(metric, label, figures, interval=pair[0].interval, **more)

    def membership(self, metric: Metric, attack: Callable[[Attacker], Floats]) -> dict[str, Value]:
        outcomes = self.guesses(attack)
        self._curves[metric.label] = outcomes[0]
        return rates.values(metric, outcomes, self.budget, samples=len(self.synthetic))

    def sides(
        self, metric: Metric, measure: Callable[[Attacker], MembersAndOthers], label: str = ""
    ) -> dict[str, Value]:
        """The members' number, and by how much it is worse than the non-members'."""
        sides, label = [measure(attacker) for attacker in self.attackers], label or metric.label
        gaps = [a - b if metric.better == "lower" else b - a for a, b in sides]
        pair = [side.members for side in sides]
        of_members = self.value(metric, f"{label}, members", pair, parts=sides[0]._asdict())
        gap = self.value(metric, f"{label}, gap to non-members", gaps, better="lower")
        return {metric.name: of_members, f"{metric.name}_gap": gap}

    def features(self, records: Records, count: int) -> Floats32:
        assert self.space
        count = min(count, self.space.limit or count)
        return self.space.features(subsample(records, count, self.game.seed).x)

    @cached_property
    def released_features(self) -> list[Floats32]:
        """Features of equally many synthetic and unrelated images, as the count sways metrics."""
        count = len(self.attackers[1].released)
        return [self.features(attacker.released, count) for attacker in self.attackers]

    def in_space(self, metric: Metric, pair: Sequence[float], **more: Any) -> Measured:
        assert self.space
        about = {"extractor": self.space.description, "samples": len(self.released_features[0])}
        label = f"{metric.label} ({self.space.description['name']})"
        return Measured({metric.name: self.value(metric, label, pair, **about, **more)})

    def _roc(self) -> Figure:
        budget, others = self.budget, len(self.game.non_members)
        return roc_figure(
            {label: guesses.roc() for label, guesses in self._curves.items()},
            others,
            (lambda fpr: tpr_cap(fpr, epsilon=budget[0], delta=budget[1])) if budget else None,
            f"{self.game.targets:,} members, {others:,} non-members"
            + (f", ε = {budget[0]:.3g}" if budget else ""),
        )

    def _pairs(self) -> Iterator[tuple[str, Pairs]]:
        """The closest pair of each class, so that the simplest class does not fill the picture."""
        game, (distances, indices) = self.game, self.attackers[0].closest
        sides = {"Members": (game.members, 0), "Non-members": (game.non_members, game.targets)}
        for name, (real, start) in sides.items():
            order = distances[start : start + game.targets].argsort(kind="stable")
            _, firsts = np.unique(real.y[order], return_index=True)
            rows = order[np.sort(firsts)[:PAIRS]]
            closest = self.synthetic.x[indices[start + rows]]
            yield name, Pairs(real.x[rows], closest, distances[start + rows])

    def _warnings(self) -> Iterator[str]:
        images, members = len(self.synthetic), len(self.game.members)
        others = len(self.game.non_members)
        if min(images, members, others) < _FEW:
            yield (
                f"Small sample: the privacy metrics rest on {images:,} synthetic images, "
                f"{members:,} members and {others:,} non-members, and can miss a leak."
            )
        elif images < members:
            yield f"The privacy metrics saw only {images:,} images for {members:,} members."
        for fpr in rates.RATES.values() if self._curves else ():
            if 0 < (allowed := int(fpr * others)) < _FIRM_FALSE_POSITIVES:
                _, high = proportion(allowed, others).interval or (0, 1)
                yield (
                    f"With {others:,} non-members, the attacks' {100 * fpr:g}% FPR "
                    f"may truly be as high as {high:.2%}."
                )
        if self.private:
            yield (
                f"The privacy metrics made a second fit, on {members:,} of your records. "
                "Its generator and samples, in the store, lie outside this run's ε."
            )
