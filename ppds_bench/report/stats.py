"""Means and intervals over independent fits, Welch's test and Kendall's τ."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations

from scipy.special import stdtrit


@cache
def _t(freedom: float) -> float:
    return float(stdtrit(freedom, 0.975))


@dataclass(slots=True, eq=False)
class Mean:
    """A score's mean over independent fits."""

    value: float | None = None
    n: int = 0
    """The independent fits behind it."""
    deviation: float = 0.0
    failed: int = 0
    """Repeats that were to give a value and did not."""
    best: bool = False
    lack: str = "failed"
    """What to call those repeats. A metric may have no value for a stated reason."""
    note: str = ""
    """What sets it apart from the figures beside it."""

    @property
    def half(self) -> float | None:
        """Half the width of the 95% t-interval. One fit has none."""
        return _t(self.n - 1) * self.deviation / math.sqrt(self.n) if self.n > 1 else None


def mean_of(draws: Iterable[tuple[str, float]], failed: int = 0, lack: str = "failed") -> Mean:
    """Return the mean of (fit, value) pairs, averaging each fit's values first.

    Redraws say nothing of how fits differ, so each fit counts once.
    """
    if isinstance(draws, list) and len(draws) == 1:
        return Mean(draws[0][1], 1, 0.0, failed, False, lack)
    fits = defaultdict(list)
    for fit, value in draws:
        fits[fit].append(value)
    values = [math.fsum(redraws) / len(redraws) for redraws in fits.values()]
    n = len(values)
    if n < 2:
        return Mean(values[0] if n else None, n, 0.0, failed, False, lack)
    mean = math.fsum(values) / n
    deviation = math.sqrt(math.fsum([(v - mean) ** 2 for v in values]) / (n - 1))
    return Mean(mean, n, deviation, failed, False, lack)


def gap_half_width(a: Mean, b: Mean) -> float:
    """Return half the width of Welch's 95% interval for the gap between means of several fits."""
    first = a.deviation**2 / a.n
    second = b.deviation**2 / b.n
    if first + second < 1e-18:
        return 1e-9
    freedom = (first + second) ** 2 / (first**2 / (a.n - 1) + second**2 / (b.n - 1))
    return _t(freedom) * math.sqrt(first + second)


def differ_significantly(gap: float, a: Mean, b: Mean) -> bool:
    """Whether two means of several fits, `gap` apart, differ by Welch's test, two-sided at 5%."""
    return gap > gap_half_width(a, b)


def ties_with(best: Mean, others: Iterable[Mean]) -> list[Mean]:
    """Return the means of several fits that Welch's test cannot tell from `best`."""
    return [
        mean
        for mean in others
        if mean.n > 1
        and not differ_significantly(abs((best.value or 0) - (mean.value or 0)), best, mean)
    ]


def mark_best(means: Iterable[Mean], *, higher: bool = True) -> None:
    """Mark the best mean if its lead is beyond the scatter of fits.

    One fit has no known scatter, so none is marked if the best or the second best has only one.
    """
    sign = -1 if higher else 1
    measured = [mean for mean in means if mean.value is not None]
    ranked = sorted(measured, key=lambda mean: (sign * (mean.value or 0), mean.n))
    if len(ranked) > 1 and ranked[0].n > 1 and ranked[1].n > 1:
        ranked[0].best = not ties_with(ranked[0], ranked[1:])


def mark_best_of_rivals(means: Iterable[tuple[Hashable, Mean]], *, higher: bool = True) -> None:
    """Mark the best mean within each `Row.comparison_group`. A mean without one is not ranked."""
    groups = defaultdict(list)
    for group, mean in means:
        if group:
            groups[group].append(mean)
    for rivals in groups.values():
        mark_best(rivals, higher=higher)


def kendall_tau(pairs: Sequence[tuple[float, float]]) -> float | None:
    """Return Kendall's τ-b. Importing scipy.stats would double the time of a small report."""
    signs = [((a > c) - (a < c), (b > d) - (b < d)) for (a, b), (c, d) in combinations(pairs, 2)]
    untied = sum(x * x for x, _ in signs) * sum(y * y for _, y in signs)
    return sum(x * y for x, y in signs) / math.sqrt(untied) if untied else None
