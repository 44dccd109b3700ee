"""Converts between a cell's text and its number. Each is read alone, so no row bears on another."""

import datetime
import re
from typing import Literal

from ppds_bench.kinds.tables.columns import DATE_FORMATS, EPOCH, LARGEST, MAX_DECIMALS, NAMED_MONTHS

Decimal = Literal["point", "comma", "semicolons"]
"""The sign that marks decimals in 1,234 and 1.234. Between semicolons, both do."""

_DAYS = tuple(form for form in DATE_FORMATS if "%H" not in form)
_DATE = re.compile(
    r"([0-9]{1,4})([-/.])([0-9]{1,2})\2([0-9]{1,4})(?:([ T])[0-9]{1,2}:[0-9]{2}(:[0-9]{2})?(Z)?)?"
)
_PLAIN = re.compile(r"[-+]?(?:0|[1-9][0-9]*|(?=\.[0-9]))(?:\.([0-9]*))?(?:[eE]([-+]?[0-9]{1,3}))?")
"""A leading zero makes a code, such as 007, and no number."""
EITHER = re.compile(r"[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}")
COMMA = re.compile(
    r"[-+]?(?:[1-9][0-9]{0,2}(?:\.[0-9]{3})+|[0-9]+)(?:,[0-9]+(?:[eE][-+]?[0-9]+)?)?"
)
_GROUPED = re.compile(r"[-+]?[1-9][0-9]{0,2}(?:,[0-9]{3})+(?:\.[0-9]+)?")


_ACCOUNTING = re.compile(
    r"(\()?([-−+]?)[$€£]?([-−]?)([1-9][0-9]{0,2}(?:[ \xa0\u202f'][0-9]{3})+|[0-9]+)([.,0-9]*)"
    r"[ \xa0]?[$€£%]?(-?)(?(1)\))"
)
"""As accounts show a number: with a currency, grouped by spaces, or negative in brackets."""
_NAMED_MONTH = re.compile(r"(?:[0-9]{1,2}[ -][A-Za-z]{3,9}[ -]|[A-Za-z]{3,9} [0-9]{1,2}, )[0-9]{4}")


def normalise_number(text: str, decimal: Decimal) -> str:
    """A number's text with a decimal point, and no separators or unit. Other text stays text."""
    if amount := _ACCOUNTING.fullmatch(text):
        signs = "".join(part or "" for part in amount.group(1, 2, 3, 6)).strip("+")
        text = "-" * len(signs) + re.sub("[^0-9]", "", amount[4]) + amount[5]
    if EITHER.fullmatch(text):
        thousands = {"point": ",", "comma": ".", "semicolons": " "}[decimal]
        return text.replace(thousands, "").replace(",", ".")
    if "," not in text and text.count(".") < 2:
        return text
    if _GROUPED.fullmatch(text):
        return text.replace(",", "")
    # Three dots would make an address of the internet a number.
    if COMMA.fullmatch(text) and ("," in text or text.count(".") == 2):
        return text.replace(".", "").replace(",", ".")
    return text


def number(text: str) -> tuple[float, int] | None:
    """The value of `plain` text, and the decimals that it needs."""
    match = _PLAIN.fullmatch(text)
    if not match or not abs(value := float(text)) < LARGEST:
        return None
    decimals = len((match[1] or "").rstrip("0")) - int(match[2] or 0)
    return value, 0 if value.is_integer() else min(max(decimals, 0), MAX_DECIMALS)


def date_formats(text: str) -> list[str]:
    """The `DATE_FORMATS` that read the text: none, one, or two if day and month could swap."""
    if _NAMED_MONTH.fullmatch(text):
        return [form for form in NAMED_MONTHS if _moment(text, form)]
    if not (match := _DATE.fullmatch(text)):
        return []
    time = ""
    if match[5]:
        seconds = ":%S" if match[6] else ""
        zone = match[7] or ""
        time = f"{match[5]}%H:%M{seconds}{zone}"
    suited = (d + time for d in _DAYS if d[2] == match[2] and (d[1] == "Y") == (len(match[1]) == 4))
    return [form for form in suited if form in DATE_FORMATS and _moment(text, form)]


def _moment(text: str, form: str) -> datetime.datetime | None:
    try:
        return datetime.datetime.strptime(text, form).replace(tzinfo=None)
    except ValueError:
        return None


def step_of(form: str) -> datetime.timedelta:
    return datetime.timedelta(seconds=1) if "%H" in form else datetime.timedelta(days=1)


def date_number(text: str, form: str) -> float | None:
    """The date in days or seconds since the epoch, or None if the text is no date.

    A date may also be written as 2020-12-31, and may have or lack a time.
    """
    day = re.split("[ T]%H", form)[0]
    others = (other for other in date_formats(text) if other.startswith((day, _DAYS[0])))
    moment = _moment(text, form) or _moment(text, next(others, form))
    return float((moment - EPOCH) // step_of(form)) if moment else None


def moment_of(value: float, form: str) -> datetime.datetime:
    return EPOCH + int(value) * step_of(form)


def year_start(year: int, form: str) -> int:
    return (datetime.datetime(year, 1, 1) - EPOCH) // step_of(form)
