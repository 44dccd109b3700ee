"""Sums of multiples of variables, and whether inequalities between them can all hold."""

import itertools
import math
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple, Self

_MOST_INEQUALITIES = 500


@dataclass(frozen=True)
class Linear:
    """A constant, plus a multiple of each variable. Fractions keep it exact."""

    factors: Mapping[Hashable, Fraction]
    constant: Fraction = Fraction(0)

    @classmethod
    def variable(cls, name: Hashable) -> Self:
        return cls({name: Fraction(1)})

    @classmethod
    def number(cls, number: float) -> Self:
        """The number as it is written, so that 0.1 is a tenth."""
        return cls({}, Fraction(repr(float(number))))

    def __add__(self, other: "Linear") -> "Linear":
        factors = dict(self.factors)
        for name, factor in other.factors.items():
            factors[name] = factors.get(name, 0) + factor
        return Linear({n: f for n, f in factors.items() if f}, self.constant + other.constant)

    def __sub__(self, other: "Linear") -> "Linear":
        return self + other * -1

    def __mul__(self, by: Fraction | int) -> "Linear":
        return Linear({n: f * by for n, f in self.factors.items() if by}, self.constant * by)


class Positive(NamedTuple):
    """Says that a sum is above 0, or else at least 0."""

    sum: Linear
    strictly: bool = False


def can_hold(inequalities: Iterable[Positive]) -> bool:
    """False only if no real numbers meet them all, by Fourier–Motzkin elimination."""
    left = _tightest(inequalities)
    while left and len(left) <= _MOST_INEQUALITIES:
        sides: dict[Hashable, tuple[list[Positive], list[Positive]]] = {}
        for each in left:
            for name, factor in each.sum.factors.items():
                sides.setdefault(name, ([], []))[factor < 0].append(each)
        name = min(sides, key=lambda name: math.prod(map(len, sides[name])))
        joined = (
            Positive(
                low.sum * -high.sum.factors[name] + high.sum * low.sum.factors[name],
                low.strictly or high.strictly,
            )
            for low, high in itertools.product(*sides[name])
        )
        left = _tightest([*(each for each in left if name not in each.sum.factors), *joined])
    return left is not None


def _tightest(inequalities: Iterable[Positive]) -> list[Positive] | None:
    """Those with a variable that no parallel one implies. None if one without is false."""
    found: dict[object, Positive] = {}
    for total, strictly in inequalities:
        if not total.factors:
            if total.constant < 0 or (strictly and not total.constant):
                return None
            continue
        scaled = total * (1 / max(map(abs, total.factors.values())))
        new = Positive(scaled, strictly)
        old = found.setdefault(key := frozenset(scaled.factors.items()), new)
        found[key] = min(old, new, key=lambda each: (each.sum.constant, not each.strictly))
    return list(found.values())
