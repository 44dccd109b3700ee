"""The colour, mark and dashes of each series. This module does not import matplotlib."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

_COLOURS = (
    *("#0072B2", "#D55E00", "#009E73", "#000000", "#CC79A7", "#E69F00", "#56B4E9", "#660099"),
    *("#880022", "#225500", "#AACC33", "#664400", "#FF0044", "#FFAA99", "#005555", "#BB0077"),
    *("#00DD77", "#003377", "#664466", "#996666", "#888844", "#00CCCC", "#BBBBEE", "#8866FF"),
)
"""Okabe and Ito's seven, which colour-blind readers can tell apart, come first. The others were
chosen to lie far, by CIEDE2000, from those, from each other and from the grey of reference lines.
Two that share a mark are far apart in colour, and differ in dashes."""
_MARKS = "os^DvPX<>*hpd"
_DASHES = ("-", (0, (4, 1.5)), (0, (1, 1)), (0, (5, 1.2, 1, 1.2)), (0, (2.2, 1.2)))
MAX_SERIES = len(_COLOURS)


def style(number: int, *, hollow: bool = False) -> dict[str, Any]:
    """Return the colour, marker and dashes of the series with this number."""
    number %= MAX_SERIES
    colour = _COLOURS[number]
    return {
        "color": colour,
        "marker": _MARKS[number % len(_MARKS)],
        "linestyle": _DASHES[number % len(_DASHES)],
        "markerfacecolor": "white" if hollow else colour,
    }


def _unlike(start: int, others: Collection[int]) -> int:
    """Return the first number from `start` on whose look none of `others` has, if there is one."""
    taken = {other % MAX_SERIES for other in others}
    free = (n for n in range(start, start + MAX_SERIES) if n % MAX_SERIES not in taken)
    return next(free, start)


def numbered(names: Iterable[str], together: Sequence[Collection[str]]) -> dict[str, int]:
    """Give the names rising numbers, so that those in one group of `together` look different."""
    numbers: dict[str, int] = {}
    number = -1
    for name in dict.fromkeys(names):
        beside = {other for group in together if name in group for other in group}
        number = _unlike(number + 1, [numbers[other] for other in beside & numbers.keys()])
        numbers[name] = number
    return numbers


def distinct(numbers: Iterable[int]) -> list[int]:
    """Return the numbers of one figure's series, changing any that looks like an earlier one.

    None changes unless the figure's methods were numbered among more than `MAX_SERIES`.
    """
    kept: list[int] = []
    for number in numbers:
        kept.append(_unlike(number, kept))
    return kept
