"""Means over repeats, which of them cannot be told from the best, and rank agreement."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations

from scipy.special import stdtrit


@cache
def _t(freedom: float) -> float:
    return float(stdtrit(freedom, 0.975))


@dataclass(slots=True, eq=False)
class Mean:
    value: float | None = None
    n: int = 0
    deviation: float = 0.0
    failed: int = 0
    """Repeats that were to give a value and did not."""
    best: bool = False
    lack: str = "failed"
    """What to call those repeats. A metric may have no value for a stated reason."""

    @property
    def half(self) -> float | None:
        """Half the width of the 95% t-interval. One value has none."""
        return _t(self.n - 1) * self.deviation / math.sqrt(self.n) if self.n > 1 else None


def mean_of(values: Sequence[float], failed: int = 0, lack: str = "failed") -> Mean:
    n = len(values)
    if n < 2:
        return Mean(values[0] if n else None, n, 0.0, failed, False, lack)
    mean = math.fsum(values) / n
    deviation = math.sqrt(math.fsum([(v - mean) ** 2 for v in values]) / (n - 1))
    return Mean(mean, n, deviation, failed, False, lack)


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


def kendall_tau(pairs: Sequence[tuple[float, float]]) -> float | None:
    """τ-b. Importing scipy.stats for it would double the time of a small report."""
    signs = [((a > c) - (a < c), (b > d) - (b < d)) for (a, b), (c, d) in combinations(pairs, 2)]
    untied = sum(x * x for x, _ in signs) * sum(y * y for _, y in signs)
    return sum(x * y for x, y in signs) / math.sqrt(untied) if untied else None
