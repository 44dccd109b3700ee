"""How the protocol chooses: pure functions of accuracies. None is a job that gave no accuracy.

`sorted` and `max` keep the first of equals, so every tie goes to the earlier setting or rate.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Literal

Rule = Literal["mean", "screening", "cnn"]
_DIGITS = 12
"""Means are rounded, so that equal counts of right answers tie whatever their order."""


@dataclass
class Scores:
    """One setting's accuracies on the split that chooses."""

    screening: Mapping[str, float | None] = field(default_factory=dict)
    cnn: Mapping[float, float | None] = field(default_factory=dict)
    has_cnn: bool = True
    """Without one, the screening mean decides alone."""

    @property
    def screening_mean(self) -> float | None:
        """The mean of the screening classifiers, or None unless they all gave an accuracy."""
        found = [value for value in self.screening.values() if value is not None]
        return round(fmean(found), _DIGITS) if found and len(found) == len(self.screening) else None

    @property
    def cnn_rate(self) -> float | None:
        found = {rate: value for rate, value in self.cnn.items() if value is not None}
        return max(found, key=found.__getitem__, default=None)

    @property
    def cnn_best(self) -> float | None:
        return None if self.cnn_rate is None else self.cnn[self.cnn_rate]

    def score(self, rule: Rule) -> float | None:
        screening, cnn = self.screening_mean, self.cnn_best
        if screening is None or cnn is None:
            return None if self.has_cnn else screening
        mean = round((screening + cnn) / 2, _DIGITS)
        return {"mean": mean, "screening": screening, "cnn": cnn}[rule]


def shortlist(settings: Sequence[Scores], size: int) -> list[int]:
    """The indices of the best settings by their screening mean, in the grid's order."""
    return sorted(ranked([scores.screening_mean for scores in settings])[:size])


def winner(settings: Sequence[Scores], rule: Rule) -> int | None:
    """Return the index of the setting with the best score, if any has one."""
    return next(iter(ranked([scores.score(rule) for scores in settings])), None)


def ranked(values: Sequence[float | None]) -> list[int]:
    """Return the indices of the values that are not None, the highest first."""
    found = {index: value for index, value in enumerate(values) if value is not None}
    return sorted(found, key=lambda index: -found[index])
