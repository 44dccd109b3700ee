"""The attacks' numbers and pictures for one synthetic set, each beside its value for real data."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from operator import methodcaller
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ppds_bench.attacks import exposure
from ppds_bench.attacks.exposure import Sides
from ppds_bench.attacks.game import Game, some
from ppds_bench.attacks.guesses import Estimate, Guesses, proportion, tpr_cap
from ppds_bench.attacks.membership import Attacker
from ppds_bench.attacks.pairs import PAIRS, Pairs, pairs_figure
from ppds_bench.attacks.roc import roc_figure
from ppds_bench.core import Records
from ppds_bench.core.arrays import Pixels
from ppds_bench.core.metrics import METRICS, Measured, Value
from ppds_bench.core.metrics.metric import Better
from ppds_bench.core.metrics.privacy import ATTACKS
from ppds_bench.metrics.spaces import frechet
from ppds_bench.pipeline.cell import Cell
from ppds_bench.pipeline.measuring.features import Lenet, Pretrained

Values = Iterator[tuple[str, Value]]

_RATES = {"0.1": 0.001, "1": 0.01}
_AVERAGES = {"auroc": "AUROC", "auprc": "AUPRC", "accuracy": "accuracy", "advantage": "advantage"}
_WITH_PAIRS = {"gan_leaks", "gan_leaks_calibrated", "dcr", "disclosure", "identifiability"}
_FEW = 1000
_FIRM_FALSE_POSITIVES = 10


@dataclass(frozen=True, eq=False)
class Leakage:
    cell: Cell
    game: Game
    synthetic: Records
    budget: tuple[float, float] | None
    """The attacked fit's ε and δ, if it has a guarantee."""
    space: Lenet | Pretrained | None

    def measure(self, names: Sequence[str], out: Path) -> Measured:
        """A metric that is no membership attack is the method of its name."""
        values: dict[str, Value] = {}
        for name in names:
            values.update(self._membership(name) if name in ATTACKS else getattr(self, name)())
        attacks = [name for name in names if name in ATTACKS]
        figures = {"roc": self._roc(attacks)} if attacks else {}
        if _WITH_PAIRS.intersection(names) and not self.cell.config.dataset.private:
            figures["pairs"] = pairs_figure(dict(self._pairs()))
        for name, figure in figures.items():
            figure.savefig(out / f"{name}.png")
        pictures = {name: out / f"{name}.png" for name in figures}
        return Measured(values, pictures, list(self._warnings(attacks)))

    @cached_property
    def _attackers(self) -> tuple[Attacker, Attacker]:
        """One holds the synthetic set, and the other holds unrelated real data."""
        unrelated = self.game.unrelated[: len(self.synthetic)]
        return Attacker(self.game, self.synthetic), Attacker(self.game, unrelated)

    def _outcomes(self, attack: str) -> list[Guesses]:
        game = self.game
        return [Guesses(getattr(a, attack), game.targets, game.seed) for a in self._attackers]

    def _value(self, metric: str, label: str, pair: Sequence[Any], **more: Any) -> Value:
        """`pair` has the number for the synthetic set, then for real data."""
        fields = {"better": METRICS[metric].better, "samples": len(self.synthetic), **more}
        return Value(metric, label, value=pair[0], real=pair[1], **fields)

    def _estimate(self, metric: str, label: str, pair: Sequence[Estimate], **more: Any) -> Value:
        figures = [estimate.value for estimate in pair]
        return self._value(metric, label, figures, interval=pair[0].interval, **more)

    def _membership(self, name: str) -> Values:
        outcomes = self._outcomes(name)
        members, others = outcomes[0].members, outcomes[0].non_members
        counts = {"members": members, "non_members": others}
        for percent, fpr in _RATES.items():
            label = f"{ATTACKS[name]}: TPR at {percent}% FPR"
            if allowed := outcomes[0].false_positives(fpr):
                parts = counts | {"fpr_interval": proportion(allowed, others).interval}
                value = self._estimate(name, label, [o.tpr(fpr) for o in outcomes], parts=parts)
            else:
                reason = f"It needs {1 / fpr:,.0f} non-members, and there are {others}."
                value = self._value(name, label, [None, None], reason=reason)
            cap = tpr_cap(fpr, *self.budget) if self.budget else None
            yield f"{name}_tpr_{percent}", replace(value, cap=cap)
        for key, label in _AVERAGES.items():
            pair = list(map(methodcaller(key), outcomes))
            yield f"{name}_{key}", self._estimate(name, f"{ATTACKS[name]}: {label}", pair)

    def _sides(self, name: str, label: str, measure: Callable[[Attacker], Sides]) -> Values:
        """The members' number, and by how much it is worse than the non-members'."""
        sides = [measure(attacker) for attacker in self._attackers]
        better: Better = METRICS[name].better
        gaps = [a - b if better == "lower" else b - a for a, b in sides]
        pair = [side.members for side in sides]
        yield name, self._value(name, f"{label}, members", pair, parts=sides[0]._asdict())
        yield f"{name}_gap", self._value(name, f"{label}, gap to non-members", gaps, better="lower")

    def set_membership(self) -> Values:
        outcomes = self._outcomes("monte_carlo")
        label = f"Set membership: accuracy on sets of {outcomes[0].set_size}"
        pair = [outcome.set_accuracy() for outcome in outcomes]
        yield "set_membership", self._estimate("set_membership", label, pair)

    def property_inference(self) -> Values:
        name, classes = "property_inference", self.cell.config.schema.n_classes
        error = partial(exposure.class_share_error, members=self.game.members, classes=classes)
        pair = [error(attacker.released) for attacker in self._attackers]
        yield name, self._value(name, "Error in guessed class shares", pair)

    def attribute_inference(self) -> Values:
        label = "Reconstruction error"
        return self._sides("attribute_inference", label, exposure.reconstruction_error)

    def dcr(self) -> Values:
        found = {attacker: exposure.closest_record(attacker) for attacker in self._attackers}
        yield from self._sides("dcr", "Distance to closest record", lambda a: found[a][0])
        label, shares = "Share of images closer to a member", [share for _, share in found.values()]
        yield "dcr_share", self._value("dcr", label, shares, better="lower")

    def disclosure(self) -> Values:
        radius = exposure.disclosure_radius(self.game)
        label = f"Disclosed within {radius:.3g}"
        return self._sides("disclosure", label, partial(exposure.disclosed, radius=radius))

    def collisions(self) -> Values:
        return self._sides("collisions", "Copied exactly", exposure.collisions)

    def identifiability(self) -> Values:
        measure = partial(exposure.identifiable, spacing=exposure.spacing_within_sides(self.game))
        return self._sides("identifiability", "ε-identifiability", measure)

    def _features(self, records: Records, count: int) -> Pixels:
        assert self.space
        count = min(count, self.space.limit or count)
        return self.space.features(some(records, count, self.game.seed).x)

    @cached_property
    def _released_features(self) -> list[Pixels]:
        """Equally many synthetic and unrelated images, since both metrics depend on the count."""
        count = len(self._attackers[1].released)
        return [self._features(attacker.released, count) for attacker in self._attackers]

    def _in_space(self, name: str, label: str, pair: Sequence[float], **more: Any) -> Values:
        assert self.space
        about = {"extractor": self.space.description, "samples": len(self._released_features[0])}
        label = f"{label} ({self.space.description['name']})"
        yield name, self._value(name, label, pair, **about, **more)

    def generalisation_gap(self) -> Values:
        game = self.game
        real = [self._features(side, game.targets) for side in (game.members, game.non_members)]
        sides = [Sides(*(frechet(ours, side) for side in real)) for ours in self._released_features]
        gaps = [others - members for members, others in sides]
        parts = sides[0]._asdict()
        return self._in_space("generalisation_gap", "Generalisation gap", gaps, parts=parts)

    def dispersion(self) -> Values:
        pair = [exposure.dispersion(features) for features in self._released_features]
        return self._in_space("dispersion", "Dispersion", pair)

    def _roc(self, attacks: Sequence[str]) -> Figure:
        budget, others = self.budget, len(self.game.non_members)
        return roc_figure(
            {ATTACKS[name]: self._outcomes(name)[0].roc() for name in attacks},
            others,
            (lambda fpr: tpr_cap(fpr, *budget)) if budget else None,
            f"{self.game.targets:,} members, {others:,} non-members"
            + (f", ε = {budget[0]:.3g}" if budget else ""),
        )

    def _pairs(self) -> Iterator[tuple[str, Pairs]]:
        """One pair a class, or the simplest class would fill the picture."""
        game, (distances, indices) = self.game, self._attackers[0].closest
        sides = {"Members": (game.members, 0), "Non-members": (game.non_members, game.targets)}
        for name, (real, start) in sides.items():
            order = distances[start : start + game.targets].argsort(kind="stable")
            _, firsts = np.unique(real.y[order], return_index=True)
            rows = order[np.sort(firsts)[:PAIRS]]
            closest = self.synthetic.x[indices[start + rows]]
            yield name, Pairs(real.x[rows], closest, distances[start + rows])

    def _warnings(self, attacks: Sequence[str]) -> Iterator[str]:
        images, members = len(self.synthetic), len(self.game.members)
        others = len(self.game.non_members)
        if min(images, members, others) < _FEW:
            yield (
                f"Small sample: the privacy metrics rest on {images:,} synthetic images, "
                f"{members:,} members and {others:,} non-members, and can miss a leak."
            )
        elif images < members:
            yield f"The privacy metrics saw only {images:,} images for {members:,} members."
        for fpr in _RATES.values() if attacks else ():
            if 0 < (allowed := int(fpr * others)) < _FIRM_FALSE_POSITIVES:
                _, high = proportion(allowed, others).interval or (0, 1)
                yield (
                    f"With {others:,} non-members, the attacks' {100 * fpr:g}% FPR "
                    f"may truly be as high as {high:.2%}."
                )
        if self.cell.config.dataset.private:
            yield (
                f"The privacy metrics made a second fit, on {members:,} of your records. "
                "Its generator and samples, in the store, lie outside this run's ε."
            )
