"""Drafts a column's schema. It is read without noise, so nothing in it may point to a person."""

import datetime
import math
import re
from dataclasses import replace

import numpy as np

from ppds_bench.data.personal import looks_personal
from ppds_bench.kinds.tables.columns import EPOCH, Column, ColumnSpec
from ppds_bench.kinds.tables.text import Cells

_LAST_WORDS = {
    *("id", "uuid", "guid", "key", "nbr", "no", "nr", "num", "number", "ssn", "mrn", "nhs"),
    *("phone", "telephone", "tel", "mobile", "email", "mail", "address", "street", "initials"),
    *("patient", "person", "subject", "participant", "customer", "client", "user", "employee"),
    *("doctor", "physician", "nurse", "member", "account", "record", "iban", "passport"),
    *("nom", "prénom", "prenom", "nombre", "apellido", "apellidos", "cognome", "nome", "naam"),
}
"""A header that ends in one of these, or in `name`, stands over names or ids."""
_MOST_SHARED = 100
"""A text column with more frequent values than this may well be of names."""
_SENTINEL = re.compile(r"-?([0-9]{1,2}0*|0\.0*[0-9]{1,2}|[789]+(\.9+)?)")
_FIRST_REAL_YEAR, _LAST_REAL_YEAR = 1901, 2998


def names_people(column: Column, column_cells: Cells) -> bool:
    """Whether the column looks like names or ids, by its header or by its values."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column.name).lower()
    words = re.findall(r"[^\W\d_]+", spaced)
    last_word = words[-1] if words else ""
    if last_word in _LAST_WORDS or last_word.endswith(("name", "names")):
        return True
    if column.ordered:
        return False
    filled = np.array([bool(text) for text in column_cells.texts])[column_cells.index]
    rare = np.isnan(column_cells.values(column))[column_cells.index] & filled
    many = len(column.categories) > _MOST_SHARED
    return many or 2 * rare.sum() > filled.sum() or looks_personal(column.categories)


def drafted(column: Column) -> ColumnSpec:
    """The column's declaration with round bounds, and without the values that merely repeat."""
    exact = column.declared()
    if not exact.bounds:
        return exact
    low, high = exact.bounds
    if column.kind == "date":
        special = [s for s in exact.special or () if not _is_real_date(s)]
        years = _whole_years(low, high, exact.step)
        return replace(exact, bounds=years, special=tuple(special))
    special = [s for s in exact.special or () if _SENTINEL.fullmatch(f"{s:.15g}")]
    return replace(exact, bounds=_rounded(low, high, column.decimals), special=tuple(special))


def _year(seconds: float) -> int:
    return (EPOCH + datetime.timedelta(seconds=seconds)).year


def _is_real_date(seconds: float) -> bool:
    return _FIRST_REAL_YEAR <= _year(seconds) <= _LAST_REAL_YEAR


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
    return round(down * step, digits), round(up * step, digits)
