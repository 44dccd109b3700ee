"""Face re-identification: whether a recogniser links released images to real people.

Each class is taken for a person. docs/faces.md explains the numbers.

The cap is the most that the fit's guarantee allows for a person with all their k photographs. Where
a method reads no random batches it follows from Gaussian DP. Otherwise it is e^(kε) times chance,
which is often 1. As for membership, it is a guide and not a test.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import TYPE_CHECKING

import numpy as np

from ppds_bench.core import Records
from ppds_bench.core.arrays import Floats, Ints
from ppds_bench.core.interfaces.metric import Measured, Metric, Value
from ppds_bench.evaluation.comparison import Comparison, Role, compared
from ppds_bench.evaluation.membership.game import flat, subsample
from ppds_bench.evaluation.subsets import Undefined

if TYPE_CHECKING:  # It imports scikit-learn.
    from ppds_bench.evaluation.membership.guesses import Estimate

_MOST_IMAGES, _AXES = 4000, 80
_SHRINKAGE = 0.1
"""The share of the axes' mean variance that is added to the variation within a person."""


def unit_rows(rows: np.ndarray) -> Floats:
    """The rows at length 1. A row of zeros stays as it is."""
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)


def similarities(gallery: Records, probes: Records) -> Floats:
    """Each probe's similarity to each person of the gallery, in the order of their labels.

    It is the cosine to the person's mean image, on the gallery's principal axes, once those are
    whitened by the variation within a person. That is close to the method of Fisherfaces.
    """
    from sklearn.utils.extmath import randomized_svd

    known, asked = (unit_rows(x - x.mean(1, keepdims=True)) for x in map(flat, (gallery, probes)))
    centre = known.mean(0)
    axes = randomized_svd(known - centre, min(_AXES, *known.shape), random_state=0)[2].T
    known, asked = (((rows - centre) @ axes).astype(np.float64) for rows in (known, asked))
    people, person = np.unique(gallery.y, return_inverse=True)
    means = np.stack([known[person == index].mean(0) for index in range(len(people))])
    offsets = known - means[person]
    variances, directions = np.linalg.eigh(offsets.T @ offsets / len(known))
    whitening = directions / np.sqrt(variances.clip(0) + _SHRINKAGE * known.var(0).mean() + 1e-12)
    return unit_rows(asked @ whitening) @ unit_rows(means @ whitening).T


@dataclass(frozen=True)
class Matches:
    scores: Floats
    """A row for each probe, and a column for each person."""
    truth: Ints
    """The column of each probe's own person."""

    @classmethod
    def of(cls, gallery: Records, probes: Records) -> "Matches":
        """Only people who are in both sets take part."""
        gallery, probes = (subsample(each, _MOST_IMAGES, 0) for each in (gallery, probes))
        people = np.intersect1d(gallery.y, probes.y)
        if len(people) < 2:
            raise Undefined("It needs two classes that have images in both sets.")
        gallery, probes = (each[np.isin(each.y, people)] for each in (gallery, probes))
        return cls(similarities(gallery, probes), np.searchsorted(people, probes.y))

    @property
    def people(self) -> int:
        return self.scores.shape[1]

    def recall(self) -> "Estimate":
        """The share of a person's probes that are most similar to them, averaged over people."""
        right = self.scores.argmax(1) == self.truth
        shares = np.bincount(self.truth, right) / np.bincount(self.truth)
        return self._of_people(float(shares.mean()))

    def true_acceptance(self, false_acceptance: float) -> "Estimate":
        """The share of true pairs above the threshold that this share of false pairs passes."""
        from ppds_bench.evaluation.membership.guesses import AttackScores

        is_true = self.truth[:, None] == np.arange(self.people)
        pairs = np.append(self.scores[is_true], self.scores[~is_true])
        guesses = AttackScores(pairs, len(self.truth), 0)
        if not guesses.false_positives(false_acceptance):
            raise Undefined(
                f"It needs {1 / false_acceptance:,.0f} pairs of an image and another person, "
                f"and there are {guesses.non_members}."
            )
        return self._of_people(guesses.tpr(false_acceptance).value)

    def _of_people(self, rate: float) -> "Estimate":
        """One person's images are no independent trials, so the interval counts people."""
        from ppds_bench.evaluation.membership.guesses import Estimate, proportion

        return Estimate(rate, proportion(round(rate * self.people), self.people).interval)


def most_units_of_a_class(records: Records) -> int:
    """The most units of privacy in one class: its images, or its people under `data.unit`."""
    units = np.arange(len(records)) if records.person is None else records.person
    return int(np.bincount(np.unique(np.stack([records.y, units]), axis=1)[0]).max())


def _measure(metric: Metric, comparison: Comparison, *, trains_on_release: bool) -> Measured:
    from ppds_bench.evaluation.membership.rates import RATES

    fitted, caps = comparison.fitted(), comparison.caps()
    units = most_units_of_a_class(fitted)

    @cache
    def matches(role: Role) -> Matches:
        released = comparison.read(role)
        return Matches.of(released, fitted) if trains_on_release else Matches.of(fitted, released)

    def value(label: str, rate: Callable[[Matches], "Estimate"], chance: float | None) -> Value:
        count, label = min(comparison.samples, _MOST_IMAGES), f"{metric.label}: {label}"
        found = compared(metric, lambda role: rate(matches(role)).value, count, label)
        if found.value is None:
            return found
        ours = matches("synthetic")
        chance = chance or 1 / ours.people
        return replace(
            found,
            interval=rate(ours).interval,
            cap=caps.tpr(chance, units) if caps else None,
            parts={"people": ours.people, "units_of_a_person": units, "chance": chance},
        )

    values = {f"{metric.name}_recall": value("recall at 1", Matches.recall, None)}
    for percent, chance in RATES.items():
        rate = partial(Matches.true_acceptance, false_acceptance=chance)
        values[f"{metric.name}_tar_{percent}"] = value(f"TAR at {percent}% FAR", rate, chance)
    return Measured(values)


REIDENTIFICATION = Metric(
    "Re-identification",
    "lower",
    "Samples that a recogniser of the real faces gives to their own person",
    "records",
    partial(_measure, trains_on_release=False),
    attacks_fit=True,
)
PARROT = Metric(
    "Parrot attack",
    "lower",
    "Real faces that a recogniser trained on the samples gives to their own person",
    "records",
    partial(_measure, trains_on_release=True),
    attacks_fit=True,
)
