"""Rebuilds the split of a large table as fits had it up to format 7: by quick hashes."""

import functools

import numpy as np

from ppds_bench.core.arrays import Ints
from ppds_bench.data.user_data import DATASETS_KEPT, UserData, Words
from ppds_bench.kinds.tables import file_formats, row_hashes
from ppds_bench.kinds.tables.large_table import LargeTableUnits
from ppds_bench.kinds.tables.text import RawTable
from ppds_bench.kinds.tables.user_table import TableUnits, UserTable

_WORD_OFFSETS = np.uint64(0x9E3779B97F4A7C15) * np.arange(4, dtype=np.uint64)


class _QuicklyHashed(LargeTableUnits):
    """The same parts and the same sample, with another split."""

    def __init__(self, units: LargeTableUnits) -> None:
        vars(self).update(vars(units), _trainings={})
        TableUnits.__init__(self, self.text, self.unit, self._hashes(self.text, self._earlier))

    def _hashes(self, text: RawTable, earlier: Ints) -> Words:
        hashes = row_hashes.numbered(row_hashes.of_rows(text), earlier)
        return row_hashes.mixed(hashes[:, None] + _WORD_OFFSETS)


@functools.lru_cache(maxsize=DATASETS_KEPT)
def with_quick_hashes(data: UserTable) -> UserTable:
    assert isinstance(data.train, LargeTableUnits)
    return UserData(data.name, _QuicklyHashed(data.train), data.test)


def is_one_unit_from_small(data: UserTable) -> bool:
    """Whether a neighbour of this large table is small, and so had other hashes for all its rows.

    Rows that collide under the quick hash alone could then tell the two apart.
    """
    table, most_of_one_unit = data.train, 1
    if table.unit:
        most_of_one_unit = max(text.columns[table.unit].counts.max() for text in table.texts())
    return file_formats.fits_in_memory(table.row_count - most_of_one_unit, len(table.column_names))
