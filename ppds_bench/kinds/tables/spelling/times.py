"""Reads and writes times of day and durations."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
from pyarrow import compute

from ppds_bench.core.arrays import Floats, Ints
from ppds_bench.kinds.tables.spelling import arrays

PRECISIONS = (":%M", ":%M:%S", ":%M:%S.%3f", ":%M:%S.%6f", ":%M:%S.%9f")
"""What follows the hours. `%3f` is three digits of a second."""
HOURS = ("%H", "%-H", "%I", "%-I")
"""With `-` they have no leading zero. `%I` counts to 12, and its format ends in ` %p`."""
FORMATS = tuple(
    hours + precision + (" %p" if "I" in hours else "")
    for hours in HOURS
    for precision in PRECISIONS
)
_ANY_TIME = (
    r"(?:(?P<days>-?[0-9]{1,6}) days?,? \+?)?(?P<sign>-?)(?P<hours>[0-9]{1,6})"
    r":(?P<minutes>[0-5][0-9])(?::(?P<seconds>[0-5][0-9](?:\.[0-9]{1,9})?))?"
    r"(?: ?(?P<half>[AaPp])[Mm])?"
)
_DIRECTIVE = re.compile(r"(%[-0-9]?[A-Za-z])")
_HOUR, _HALF_DAY = 3600, 12


@dataclass(frozen=True, eq=False)
class TimeTexts:
    """Texts, read as times. Each property has an entry for each text."""

    texts: pa.Array

    @cached_property
    def _split(self) -> tuple[Ints, dict[str, pa.Array]]:
        return arrays.groups(self.texts, _ANY_TIME)

    def _lengths(self, group: str) -> Ints:
        places, parts = self._split
        lengths = np.zeros(len(self.texts), np.int64)
        lengths[places] = arrays.lengths(parts[group])
        return lengths

    @cached_property
    def seconds(self) -> Floats:
        """NaN where the text is no time."""
        places, parts = self._split
        days, hours, minutes, seconds = (
            arrays.as_numbers(parts[name]) for name in ("days", "hours", "minutes", "seconds")
        )
        is_afternoon = arrays.matches(parts["half"], "[Pp]")
        of_day = np.where(hours <= _HALF_DAY, hours % _HALF_DAY + _HALF_DAY * is_afternoon, np.nan)
        hours = np.where(self.has_half_day[places], of_day, hours)
        sign = np.where(arrays.lengths(parts["sign"]), -1, 1)
        result = np.full(len(self.texts), np.nan)
        result[places] = days * 24 * _HOUR + sign * (hours * _HOUR + minutes * 60 + seconds)
        return result

    @cached_property
    def has_half_day(self) -> np.ndarray:
        """Whether the text ends in AM or PM."""
        return self._lengths("half") > 0

    @cached_property
    def precision(self) -> Ints:
        """Its place in `PRECISIONS`."""
        return np.searchsorted(
            [0, len("59"), len("59.999"), len("59.999999")], self._lengths("seconds")
        )

    @cached_property
    def has_short_hours(self) -> np.ndarray:
        """Whether the hours are one digit."""
        return self._lengths("hours") == 1

    @cached_property
    def is_duration(self) -> np.ndarray:
        """Whether it is no time of day, or is spelt as 1:23:45."""
        is_outside = (self.seconds < 0) | (self.seconds >= 24 * _HOUR) | (self._lengths("days") > 0)
        return is_outside | (self.has_short_hours & (self.precision > 0) & ~self.has_half_day)


def decimals_of(form: str) -> int:
    """How many digits of a second the format has that samples fill. Any further ones are zeros."""
    found = re.search("%([369])f", form)
    return min(int(found[1]), 6) if found else 0


def spelt(seconds: Floats, form: str) -> pa.Array:
    """The texts of times that are given in seconds."""
    decimals = decimals_of(form)
    steps = (np.rint(np.abs(seconds) * 10**decimals) if decimals else np.abs(seconds)).astype(
        np.int64
    )
    whole, fraction = np.divmod(steps, 10**decimals)
    hours = whole // _HOUR

    def text_of(part: str) -> pa.Array | str:
        width = 1 if "-" in part else 2
        match part.replace("-", ""):
            case "%H":
                return arrays.padded(hours, width)
            case "%I":
                return arrays.padded((hours - 1) % _HALF_DAY + 1, width)
            case "%M":
                return arrays.padded(whole // 60 % 60, 2)
            case "%S":
                return arrays.padded(whole % 60, 2)
            case "%p":
                return compute.if_else(pa.array(hours < _HALF_DAY), "AM", "PM")
            case "%3f" | "%6f" | "%9f":
                return compute.utf8_rpad(arrays.padded(fraction, decimals), int(part[1]), "0")
        return part

    return arrays.joined(arrays.signs(seconds < 0), *map(text_of, _DIRECTIVE.split(form)))
