"""Reads and writes dates, with or without a time.

A format is a day's format, then perhaps a separator and a time's format, and then perhaps a zone.
A time is read as the clock shows it, whatever its zone.
"""

import datetime
import functools
import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
from pyarrow import compute

from ppds_bench.core.arrays import Floats, Ints
from ppds_bench.kinds.tables.spelling import arrays, times

EPOCH = datetime.datetime(1970, 1, 1)
DAY = 86_400
ISO = "%Y-%m-%d"
COMPACT = ("%Y%m%d", "%Y%m")
_DAY_FIRST = ("%d/%m/%Y", "%d-%m-%Y", "%d/%m/%y", "%d-%m-%y")
_MONTH_FIRST = ("%m/%d/%Y", "%m-%d-%Y", "%m/%d/%y", "%m-%d-%y")
SWAPPED = dict(zip(_DAY_FIRST + _MONTH_FIRST, _MONTH_FIRST + _DAY_FIRST, strict=True))
DAY_FORMATS = (
    *(ISO, "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d.%m.%y", *_DAY_FIRST, *_MONTH_FIRST, *COMPACT),
    *("%d%^b%Y", "%d%^b%y", "%d-%^b-%Y", "%d-%^b-%y", "%d%b%Y", "%d-%b-%Y", "%d-%b-%y"),
    *("%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y"),
    *("%Y-%m", "%Y/%m", "%m/%Y", "%b %Y", "%B %Y", "%b-%Y"),
)
"""`%^b` is a month's short name in capitals, as SAS writes it."""
SEPARATORS = " T:"
TIME_FORMATS = (
    *("%H:%M", "%H:%M:%S", "%H:%M:%S.%3f", "%H:%M:%S.%6f", "%H:%M:%S.%9f"),
    *("%I:%M %p", "%I:%M:%S %p"),
)
_OFFSETS = [(sign, hour) for sign in "+-" for hour in range(15)]
ZONES = (
    *("Z", " UTC"),
    *(f"{sign}{hour:02}" for sign, hour in _OFFSETS),
    *(f"{s}{h:02}{c}{m:02}" for s, h in _OFFSETS for c in (":", "") for m in (0, 30, 45)),
)
_MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July", "August", "September"),
    *("October", "November", "December"),
)
_SHORT = [name[:3] for name in _MONTHS]
_NAMES = {"%B": list(_MONTHS), "%b": _SHORT, "%^b": [name.upper() for name in _SHORT]}
_PIVOT = 69
"""A year of two digits is in the 1900s from here on, as in POSIX."""
_GROUPS = {
    "%Y": "(?P<year>[0-9]{4})",
    "%y": "(?P<year>[0-9]{2})",
    "%m": "(?P<month>[0-9]{1,2})",
    "%d": "(?P<day>[0-9]{1,2})",
    "%^b": f"(?P<month>{'|'.join(_NAMES['%^b'])})",
    "%b": f"(?P<month>(?i:{'|'.join(_SHORT)}))",
    "%B": f"(?P<month>(?i:{'|'.join(_MONTHS)}))",
}
_ANY_DAY = "|".join(
    (
        r"[0-9]{4}[-/.][0-9]{1,2}[-/.][0-9]{1,2}",
        r"[0-9]{1,2}[-/.][0-9]{1,2}[-/.][0-9]{4}",
        r"[0-9]{1,2}[-/][0-9]{1,2}[-/][0-9]{2}|[0-9]{2}\.[0-9]{2}\.[0-9]{2}",
        r"[0-9]{4}[-/][01][0-9]|[01]?[0-9]/[0-9]{4}",
        r"[0-9]{1,2}[ -]?[A-Za-z]{3,9}[ -]?(?:[0-9]{4}|[0-9]{2})",
        r"[A-Za-z]{3,9}[ -](?:[0-9]{1,2}, )?[0-9]{4}",
        r"(?:18|19|20|21)[0-9]{2}(?:0[1-9]|1[0-2])(?:[0-3][0-9])?|99991231|00010101",
    )
)
_ANY_DATE = (
    f"(?P<day>{_ANY_DAY})"
    r"(?:(?P<separator>[ T:])(?P<time>[0-9]{1,2}:[0-9]{2}(?::[0-9]{2}(?:\.[0-9]{1,9})?)?"
    r"(?: ?[AaPp][Mm])?)(?P<zone>Z| UTC| ?[-+][0-9]{2}(?::?[0-9]{2})?)?)?"
)
_DIRECTIVE = re.compile(r"(%\^?.)")


def parts_of(form: str) -> tuple[str, str, str, str]:
    """A format's day, separator, time and zone. A `ValueError` says that it is no known format."""
    if form in DAY_FORMATS:
        return form, "", "", ""
    found = re.fullmatch(r"(.+)([ T:])(%[HI].*%[0-9]?[A-Za-z])(.*)", form)
    day, separator, time, zone = found.groups() if found else ("", "", "", "")
    if day not in DAY_FORMATS or time not in TIME_FORMATS or zone not in ("", *ZONES):
        raise ValueError(f"its format must be such as {ISO} or %m/%d/%Y %H:%M:%S")
    return day, separator, time, zone


@functools.cache
def _pattern(form: str) -> re.Pattern[str]:
    groups = _GROUPS
    if form == "%Y%m%d":
        groups = _GROUPS | {"%m": "(?P<month>[0-9]{2})", "%d": "(?P<day>[0-9]{2})"}
    elif form == "%Y%m":
        groups = _GROUPS | {"%m": "(?P<month>[0-9]{2})"}
    return re.compile("".join(groups.get(part, re.escape(part)) for part in _DIRECTIVE.split(form)))


def _day(text: str, form: str) -> datetime.date | None:
    if not (found := _pattern(form).fullmatch(text)):
        return None
    year, name = int(found["year"]), found["month"]
    if "%y" in form:
        year += 1900 if year >= _PIVOT else 2000
    month = int(name) if name.isdigit() else _SHORT.index(name[:3].title()) + 1
    try:
        return datetime.date(year, month, int(found.groupdict().get("day", 1)))
    except ValueError:
        return None


@functools.lru_cache(maxsize=2**16)
def _likeliest_format(text: str) -> tuple[int, bool]:
    """The place of a day's format in `DAY_FORMATS`, or -1; and whether day and month could swap.

    Where they could, the reading that gives the first of a month is the likelier.
    """
    for place, form in enumerate(DAY_FORMATS):
        if day := _day(text, form):
            if not (form in SWAPPED and _day(text, SWAPPED[form])):
                return place, False
            is_swapped = day.month == 1 and day.day > 1
            return DAY_FORMATS.index(SWAPPED[form]) if is_swapped else place, True
    return -1, False


@dataclass(frozen=True, eq=False)
class DateTexts:
    """Texts, read as dates. Each array has an entry for each text."""

    texts: pa.Array

    @cached_property
    def _split(self) -> tuple[Ints, dict[str, pa.Array]]:
        return arrays.groups(self.texts, _ANY_DATE)

    @cached_property
    def _days(self) -> tuple[list[str], Ints]:
        """The distinct texts of days, which are few, and each date's place among them."""
        encoded = self._split[1]["day"].dictionary_encode()
        return encoded.dictionary.to_pylist(), np.array(encoded.indices, np.int64)

    @cached_property
    def _times(self) -> times.TimeTexts:
        return times.TimeTexts(self._split[1]["time"])

    @cached_property
    def _has_time(self) -> np.ndarray:
        return arrays.lengths(self._split[1]["time"]) > 0

    def _for_all(self, of_dates: np.ndarray, otherwise: float) -> np.ndarray:
        """The dates' entries among those of all texts. A date with an invalid time is no date."""
        result = np.full(len(self.texts), otherwise, of_dates.dtype)
        is_valid = ~self._has_time | (self._times.seconds < DAY)
        result[self._split[0]] = np.where(is_valid, of_dates, otherwise)
        return result

    @cached_property
    def day_formats(self) -> tuple[Ints, np.ndarray]:
        """The place of each text's format in `DAY_FORMATS`, or -1; and whether it is ambiguous."""
        days, index = self._days
        found = np.array([_likeliest_format(day) for day in days], np.int64).reshape(-1, 2)[index]
        return self._for_all(found[:, 0], -1), self._for_all(found[:, 1], 0) > 0

    @cached_property
    def time_formats(self) -> Ints:
        """The place of each time's format in `TIME_FORMATS`, or -1."""
        precision = self._times.precision
        of_half_days = TIME_FORMATS.index("%I:%M %p") + np.minimum(precision, 1)
        places = np.where(self._times.has_half_day, of_half_days, precision)
        return self._for_all(np.where(self._has_time, places, -1), -1)

    @cached_property
    def separators(self) -> Ints:
        return self._places_in("separator", list(SEPARATORS))

    @cached_property
    def zones(self) -> Ints:
        return self._places_in("zone", [zone.strip() for zone in ZONES], strip=True)

    def _places_in(self, group: str, choices: list[str], *, strip: bool = False) -> Ints:
        texts = self._split[1][group]
        texts = compute.utf8_ltrim(texts, " ") if strip else texts
        places = compute.index_in(texts, pa.array(choices)).fill_null(-1)
        return self._for_all(np.array(places, np.int64), -1)

    def seconds(self, form: str) -> Floats:
        """Whole seconds since 1970, or NaN. A day may also be written as 2020-12-31."""
        (days, index), day_format = self._days, parts_of(form)[0].replace("^", "")
        read = (_day(day, day_format) or _day(day, ISO) for day in days)
        counts = np.array([(day - EPOCH.date()).days if day else np.nan for day in read], float)
        within_day = np.floor(np.nan_to_num(self._times.seconds))
        return self._for_all(counts[index] * DAY + within_day, np.nan)


def spelt(seconds: Floats, form: str) -> pa.Array:
    """The texts of dates that are given in seconds since 1970."""
    day_format, separator, time_format, zone = parts_of(form)
    counts, within_day = np.divmod(seconds, DAY)
    distinct, index = np.unique(counts.astype(np.int64), return_inverse=True)
    days = _spelt_days(distinct.astype("datetime64[D]"), day_format).take(index)
    if not time_format:
        return days
    return arrays.joined(days, separator, times.spelt(within_day, time_format), zone)


def _spelt_days(days: np.ndarray, form: str) -> pa.Array:
    starts = days.astype("datetime64[M]")
    years, months = np.divmod(starts.astype(np.int64) + 1970 * 12, 12)
    parts = {
        "%Y": arrays.padded(years, 4),
        "%y": arrays.padded(years % 100, 2),
        "%m": arrays.padded(months + 1, 2),
        "%d": arrays.padded((days - starts).astype(np.int64) + 1, 2),
    }
    parts |= {directive: pa.array(names).take(months) for directive, names in _NAMES.items()}
    return arrays.joined(*(parts.get(part, part) for part in _DIRECTIVE.split(form)))
