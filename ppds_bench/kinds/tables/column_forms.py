"""Tells what each text of a column looks like: a number, a date, a time, a word or nothing."""

import enum

import numpy as np

from ppds_bench.core.arrays import Ints
from ppds_bench.kinds.tables.columns import LARGEST
from ppds_bench.kinds.tables.spelling import arrays, dates
from ppds_bench.kinds.tables.text import Cells

_TINY = 1e-4


class Form(enum.IntEnum):
    """What one text looks like."""

    INTEGER = 0
    REAL = 1
    EXTREME = 2
    """A real that is too small or too large for fixed decimals."""
    COMPACT = 3
    """An integer such as 20240320, which may be a date."""
    DATE = 4
    TIME = 5
    DURATION = 6
    TEXT = 7
    EMPTY = 8


def forms_of(cells: Cells) -> Ints:
    """Each distinct text's `Form`."""
    values, formats = cells.numbers.values_or_limits, cells.dates.day_formats[0]
    sizes, compact = np.abs(values), [dates.DAY_FORMATS.index(form) for form in dates.COMPACT]
    is_form = {
        Form.EMPTY: arrays.lengths(cells.distinct) == 0,
        Form.COMPACT: np.isin(formats, compact) & (cells.dates.time_formats < 0),
        Form.EXTREME: ((sizes > 0) & (sizes < _TINY)) | (sizes >= LARGEST),
        Form.INTEGER: values % 1 == 0,
        Form.REAL: ~np.isnan(values),
        Form.DATE: formats >= 0,
        Form.DURATION: cells.times.is_duration,
        Form.TIME: ~np.isnan(cells.times.seconds),
    }
    return np.select(list(is_form.values()), list(is_form), Form.TEXT)
