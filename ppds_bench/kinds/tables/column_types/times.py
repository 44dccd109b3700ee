"""Columns of times of day and of durations. Their values count seconds."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ppds_bench.core.arrays import Floats, Ints
from ppds_bench.kinds.tables.column_queries import DETAIL, ColumnQueries
from ppds_bench.kinds.tables.column_types.ordered import SHARED_FIELDS, Ordered
from ppds_bench.kinds.tables.columns import ColumnSpec
from ppds_bench.kinds.tables.spelling import times
from ppds_bench.kinds.tables.spelling.dates import DAY
from ppds_bench.kinds.tables.text import Cells

_HOUR, _MICROSECONDS = 3600, 1e6
_SHOWS = 3.5


class Duration(Ordered):
    name, noun = "duration", "durations"
    fields = (*SHARED_FIELDS, "format")
    _EXAMPLE = "a duration such as 1:23:45"

    def parse(self, cells: Cells) -> Floats:
        return cells.times.seconds

    def to_steps(self, values: Floats) -> Floats:
        if "%S" not in self.column.format:
            return values // 60
        return np.rint(values * 10.0 ** times.decimals_of(self.column.format))

    def from_steps(self, steps: Floats) -> Floats:
        if "%S" not in self.column.format:
            return steps * 60
        return steps / 10.0 ** times.decimals_of(self.column.format)

    def _spelt(self, values: Floats) -> pa.Array:
        return times.spelt(values, self.column.format)

    def _as_arrow(self, values: Floats, absent: NDArray[np.bool_]) -> pa.Array:
        microseconds = np.rint(values * _MICROSECONDS).astype(np.int64)
        return pa.array(microseconds, pa.duration("us"), mask=absent)

    @classmethod
    def read_field(cls, text: str) -> float:
        seconds = float(cls(cls.column_of(ColumnSpec(""))).parse(Cells.of([text]))[0])
        if np.isnan(seconds):
            raise ValueError(f"{text!r} is not {cls._EXAMPLE}")
        return seconds

    @classmethod
    def spelt_field(cls, number: float) -> object:
        form = "%H:%M:%S" if number == int(number) else "%H:%M:%S.%6f"
        return times.spelt(np.array([number]), form)[0].as_py()

    @classmethod
    def _value_of(cls, number: float, unit: int, spec: ColumnSpec) -> float:
        return float(number)

    @classmethod
    def is_complete(cls, spec: ColumnSpec) -> bool:
        return super().is_complete(spec) and bool(spec.format)

    @classmethod
    def check(cls, spec: ColumnSpec) -> None:
        super().check(spec)
        if spec.format and spec.format not in times.FORMATS:
            raise ValueError("its format must be such as %H:%M or %-H:%M:%S")

    @classmethod
    def learn_spelling(cls, spec: ColumnSpec, queries: ColumnQueries) -> ColumnSpec:
        if spec.format:
            return spec
        count = len(times.PRECISIONS)

        def places(cells: Cells) -> Ints:
            texts = cells.times
            hours = 2 * texts.has_half_day + texts.has_short_hours
            return np.where(np.isnan(texts.seconds), -1, hours * count + texts.precision)

        votes = queries.tally(places, len(times.FORMATS), DETAIL).reshape(-1, count)
        hours, precision = np.unravel_index(votes.argmax(), votes.shape)
        short = hours | 1  # From 10:00 on, hours without a leading zero look like any others.
        if votes[short, precision] > _SHOWS:
            hours = short
        return replace(spec, format=times.FORMATS[hours * count + precision])

    def search_edges(self) -> Floats:
        within_hour = _HOUR / 2.0 ** np.arange(22, 0, -1)
        hours, days = np.arange(1, 24) * _HOUR, DAY * 2.0 ** np.arange(16)
        positive = np.concatenate([within_hour, hours, days])
        return np.concatenate([-positive[::-1], [0], positive])


class TimeOfDay(Duration):
    name, noun = "time", "times of day"
    _EXAMPLE = "a time of day such as 14:05"

    def parse(self, cells: Cells) -> Floats:
        seconds = cells.times.seconds
        return np.where((seconds >= 0) & (seconds < DAY), seconds, np.nan)

    def _as_arrow(self, values: Floats, absent: NDArray[np.bool_]) -> pa.Array:
        return super()._as_arrow(values, absent).view(pa.time64("us"))

    def search_edges(self) -> Floats:
        return np.arange(25.0) * _HOUR
