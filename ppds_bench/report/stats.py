"""Means over repeats, and which of them cannot be told from the best."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache

from scipy.special import stdtrit


@cache
def _t(freedom: float) -> float:
    return float(stdtrit(freedom, 0.975))


@dataclass(slots=True)
class Mean:
    value: float | None = None
    n: int = 0
    deviation: float = 0.0
    failed: int = 0
    """Repeats that were to give a value and did not."""
    best: bool = False

    @property
    def half(self) -> float | None:
        """Half the width of the 95% t-interval. One value has none."""
        return _t(self.n - 1) * self.deviation / math.sqrt(self.n) if self.n > 1 else None


def mean_of(values: Sequence[float], failed: int = 0) -> Mean:
    n = len(values)
    if n < 2:
        return Mean(values[0] if n else None, n, 0.0, failed)
    mean = math.fsum(values) / n
    return Mean(mean, n, math.sqrt(math.fsum((v - mean) ** 2 for v in values) / (n - 1)), failed)


def told_apart(gap: float, a: Mean, b: Mean) -> bool:
    """Whether two means `gap` apart differ, two-sided at 5%.

    This is Welch's test. A single run has no deviation, so it borrows the other row's, which asks
    whether it lies outside that row's prediction interval. Two single runs differ unless equal.
    """
    if a.n < b.n:
        a, b = b, a
    if b.n == 1:
        return gap > (_t(a.n - 1) * a.deviation * math.sqrt(1 + 1 / a.n) if a.n > 1 else 0) + 1e-9
    first, second = a.deviation**2 / a.n, b.deviation**2 / b.n
    if first + second < 1e-18:
        return gap > 1e-9
    freedom = (first + second) ** 2 / (first**2 / (a.n - 1) + second**2 / (b.n - 1))
    return gap > _t(freedom) * math.sqrt(first + second)


def mark_best(means: Iterable[Mean], *, higher: bool = True) -> None:
    """Mark the best mean, and each that cannot be told from it."""
    scored = [(m.value if higher else -m.value, m) for m in means if m.value is not None]
    if scored:
        top, best = max(scored, key=lambda pair: (pair[0], pair[1].n))
        for score, mean in scored:
            mean.best = not told_apart(top - score, best, mean)
