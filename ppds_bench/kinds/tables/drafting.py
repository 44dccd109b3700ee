"""Drafts a column's schema. It is read without noise, so nothing in it may point to a person."""

import datetime
import decimal
import math
import re
from dataclasses import replace

import numpy as np

from ppds_bench.data.personal import looks_personal
from ppds_bench.kinds.tables.column_types import typed
from ppds_bench.kinds.tables.column_types.dates import Date
from ppds_bench.kinds.tables.columns import LARGEST, Column, ColumnSpec
from ppds_bench.kinds.tables.spelling.dates import EPOCH
from ppds_bench.kinds.tables.text import Cells, Codebook

_LAST_WORDS = {
    *("id", "uuid", "guid", "key", "nbr", "no", "nr", "num", "number", "ssn", "mrn", "nhs"),
    *("phone", "telephone", "tel", "mobile", "email", "mail", "address", "street", "initials"),
    *("patient", "person", "subject", "participant", "customer", "client", "user", "employee"),
    *("doctor", "physician", "nurse", "member", "account", "record", "iban", "passport"),
    *("nom", "prénom", "prenom", "nombre", "apellido", "apellidos", "cognome", "nome", "naam"),
}
"""A header that ends in one of these, or in `name`, stands over names or ids."""
_ID_WORD = re.compile(
    r"index|zip|.*code|(p|s|u|pt|pat|patient|u?subj|subject|case|person|record|row|user|study|hh)?"
    r"(id|idnum|idno|idnr)|(pt|pat|patient|subj|subject|case|person|record|row)(no|nr|num|number)"
)
_MOST_SHARED = 100
"""A text column with more frequent values than this may well be of names."""
_SENTINEL = re.compile(r"-?([0-9]{1,2}0*|0\.0*[0-9]{1,2}|[789]+(\.9+)?)")
_FIRST_REAL_YEAR, _LAST_REAL_YEAR = 1901, 2998
_HOUR = 3600


def _last_word(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()
    return ["", *re.findall(r"[^\W\d_]+", spaced)][-1]


def has_name_of_id(name: str) -> bool:
    """Whether numbers under this header, of which none is frequent, are ids or codes."""
    last_word = _last_word(name)
    return last_word in _LAST_WORDS or bool(_ID_WORD.fullmatch(last_word))


def has_name_of_person_id(name: str) -> bool:
    """Whether the header is that of an id, and not that of a code which many people share."""
    return has_name_of_id(name) and not _last_word(name).endswith(("code", "zip"))


def looks_like_ids(column: Column, cells: Cells) -> bool:
    """Whether its values may point to people, so that no message may advise declaring them."""
    return has_name_of_person_id(column.name) or names_people(column, cells)


def names_people(column: Column, cells: Cells) -> bool:
    """Whether the column looks like names or ids, by its header or by its values."""
    last_word = _last_word(column.name)
    if last_word in _LAST_WORDS or last_word.endswith(("name", "names")):
        return True
    if column.ordered:
        return False
    filled = cells.counts * (cells.places_in([""]) < 0)
    rare = filled[np.isnan(typed(column).read(cells))]
    many = len(column.categories) > _MOST_SHARED
    return many or 2 * rare.sum() > filled.sum() or looks_personal(column.categories)


def drafted(column: Column, codebook: Codebook | None) -> ColumnSpec:
    """The column's declaration with round bounds, and without the values that merely repeat."""
    spec = _rounded_spec(typed(column).declared(), column)
    return _with_codebook(spec, codebook) if codebook else spec


def _rounded_spec(exact: ColumnSpec, column: Column) -> ColumnSpec:
    if not column.ordered:
        return exact
    if column.kind == "date":
        return _with_round_dates(exact, column)
    if not exact.bounds:
        return exact
    special = tuple(s for s in exact.special or () if _SENTINEL.fullmatch(f"{s:.15g}"))
    low, high = exact.bounds
    if column.format:  # It counts seconds, and is rounded to whole hours.
        last = math.floor(high / _HOUR + 1) * _HOUR - 1
        return replace(exact, bounds=(low // _HOUR * _HOUR, last), special=())
    bounds = _to_digits(low, high) if column.digits else _rounded(low, high, column.decimals)
    return replace(exact, bounds=bounds, special=special)


def _with_round_dates(exact: ColumnSpec, column: Column) -> ColumnSpec:
    """Whole years as bounds, and only whether dates fall on a weekday, hour or month at all."""
    dates = exact.values or (*(exact.bounds or ()), *(exact.special or ()))
    special = tuple(s for s in exact.values or exact.special or () if not _is_real_date(s))
    inner = exact.bounds or [date for date in dates if date not in special] or dates
    years = _whole_years(min(inner), max(inner), Date.unit(exact))
    spec = replace(exact, bounds=years, special=special, values=None)
    for name in Date.weights_that_apply(spec):
        occurs = tuple(float(weight > 0) for weight in getattr(column, name))
        spec = Date.with_weights(spec, name, () if all(occurs) else occurs)
    return spec


def _with_codebook(spec: ColumnSpec, codebook: Codebook) -> ColumnSpec:
    """The declaration with the value labels and the missing codes that the file states."""
    if spec.kind not in ("category", "integer", "real"):
        return spec
    codes = [code for code, _ in codebook.labels]
    if codes and not looks_personal([label for _, label in codebook.labels]):
        spec = replace(spec, labels=codebook.labels if len(codes) <= _MOST_SHARED else None)
    if spec.kind == "category" or not codebook.missing:
        return spec
    values = Cells.of(codebook.missing).numbers.values
    numbers = values[~np.isnan(values)].tolist()
    if spec.values:
        return replace(spec, values=tuple(sorted({*spec.values, *numbers})))
    return replace(spec, special=tuple(sorted({*(spec.special or ()), *numbers})))


def _year(seconds: float) -> int:
    return (EPOCH + datetime.timedelta(seconds=seconds)).year


def _is_real_date(seconds: float) -> bool:
    """Whether it is not a placeholder, such as 1900-01-01 or 9999-12-31."""
    moment = EPOCH + datetime.timedelta(seconds=seconds)
    is_round = (moment.month, moment.day) in ((1, 1), (12, 30), (12, 31))
    return _FIRST_REAL_YEAR <= moment.year <= _LAST_REAL_YEAR or not is_round


def _whole_years(low: float, high: float, step: int) -> tuple[float, float]:
    """Widen the bounds to whole years. `step` is the seconds between two values of the column."""
    first, last = datetime.datetime(_year(low), 1, 1), datetime.datetime(_year(high), 12, 31)
    rest_of_day = datetime.timedelta(days=1, seconds=-step)
    return (first - EPOCH).total_seconds(), (last + rest_of_day - EPOCH).total_seconds()


def _rounded(low: float, high: float, decimals: int) -> tuple[float, float]:
    """Round the bounds outward, to two digits of their distance, or of the value if they agree."""
    span = high - low or abs(high) or 1
    digits = min(1 - math.floor(math.log10(span)), decimals)
    step = 10.0**-digits
    down, up = math.floor(round(low / step, 6)), math.ceil(round(high / step, 6))
    return max(round(down * step, digits), 1 - LARGEST), min(round(up * step, digits), LARGEST - 1)


def _to_digits(low: float, high: float) -> tuple[float, float]:
    """Round the bounds outward, each to one significant digit."""

    def rounded(number: float, rounding: str) -> float:
        return float(decimal.Context(1, rounding).create_decimal(repr(number)))

    return rounded(low, decimal.ROUND_FLOOR), rounded(high, decimal.ROUND_CEILING)
