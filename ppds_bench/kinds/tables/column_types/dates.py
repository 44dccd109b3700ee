"""Columns of dates, with or without a time."""

import datetime
from dataclasses import replace
from functools import cached_property

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ppds_bench.core import Json
from ppds_bench.core.arrays import Floats, Ints
from ppds_bench.kinds.tables.bounds import PASSES
from ppds_bench.kinds.tables.column_queries import DETAIL, GRID, ColumnQueries, Places
from ppds_bench.kinds.tables.column_types.cycles import Cycle
from ppds_bench.kinds.tables.column_types.ordered import SHARED_FIELDS, Ordered
from ppds_bench.kinds.tables.columns import Column, ColumnSpec
from ppds_bench.kinds.tables.spelling import dates, times
from ppds_bench.kinds.tables.spelling.dates import DAY, DAY_FORMATS, EPOCH
from ppds_bench.kinds.tables.text import Cells

_YEARS = (1, *range(56, 1400, 64), *range(1400, 2208, 8), *range(2208, 10_000, 256), 10_000)
_HOUR, _THURSDAY, _LAST = 3600, 3, 31
"""1970 began on a Thursday."""
_FIXED_DAYS = (1, 15, _LAST)
_WEIGHTS = {"weekdays": 7, "hours": 24, "months": 12}
_SHOWS = 3.5


class Date(Ordered):
    """Its steps are seconds if it has a time, months if its day is fixed, and else days."""

    name, noun = "date", "dates"
    trimmed = 2.5  # A period ends abruptly.
    fields = (*SHARED_FIELDS, "format", "weekdays", "hours", "months", "day_of_month")

    @classmethod
    def unit(cls, spec: ColumnSpec) -> int:
        return 1 if ":%M" in (spec.format or "") else DAY

    @property
    def _has_time(self) -> bool:
        return ":%M" in self.column.format

    @property
    def _unit(self) -> int:
        return 1 if self._has_time else DAY

    def parse(self, cells: Cells) -> Floats:
        return cells.dates.seconds(self.column.format) // self._unit

    def to_steps(self, values: Floats) -> Floats:
        if not self.column.day_of_month:
            return np.floor(values)
        return np.where(np.isnan(values), np.nan, _months(np.nan_to_num(values)))

    def from_steps(self, steps: Floats) -> Floats:
        if not (day := self.column.day_of_month):
            return steps
        return np.minimum(_first_days(steps) + day, _first_days(steps + 1)) - 1

    @cached_property
    def _cycle(self) -> Cycle | None:
        column = self.column
        if column.day_of_month:
            return Cycle(np.array(column.months), 1) if column.months else None
        if not (column.weekdays or column.hours):
            return None
        weekdays = np.roll(column.weekdays or np.ones(7), -_THURSDAY)
        if not self._has_time:
            return Cycle(weekdays, 1)
        return Cycle(np.outer(weekdays, column.hours or np.ones(24)).ravel(), _HOUR)

    def _drawn(self, starts: Ints, widths: Ints, uniform: Floats) -> Floats:
        """Within a code, dates follow the weights of the weekdays, hours or months."""
        decimals = times.decimals_of(self.column.format)
        if not (self._cycle or decimals):
            return super()._drawn(starts, widths, uniform)
        steps, cycle = starts + uniform * widths, self._cycle
        low, high = self._steps(self.column.bounds).astype(float)
        if cycle:
            first, last = cycle.weight_before(starts), cycle.weight_before(starts + widths)
            least, most = cycle.weight_before(np.array([low, high + 1]))
            weight = (first + uniform * (last - first)).clip(least + 1e-6, most - 1e-6)
            steps = cycle.step_at(weight)
        steps = np.floor(steps * 10**decimals).clip(
            low * 10**decimals, (high + 1) * 10**decimals - 1
        )
        exact = self._steps((*self.column.special, *self.column.values))
        return self.from_steps(np.where(np.isin(starts, exact), starts, steps / 10**decimals))

    def decode(self, codes: Ints, uniform: Floats) -> Floats:
        values = super().decode(codes, uniform)
        if self.column.day_of_month:  # A special date keeps its own day.
            for special in self.column.special:
                values[codes == self.encode(np.array([special]))[0]] = special
        return values

    def _in_range(self, values: Floats) -> NDArray[np.bool_]:
        """No date falls on a weekday, hour or month whose weight is 0."""
        steps, (low, high) = self.to_steps(values), self._steps(self.column.bounds)
        allowed: NDArray[np.bool_] = (low <= steps) & (steps <= high)
        if cycle := self._cycle:
            slots = np.nan_to_num(steps) // cycle.length % len(cycle.weights)
            allowed &= cycle.weights[slots.astype(np.int64)] > 0
        return allowed

    def _spelt(self, values: Floats) -> pa.Array:
        return dates.spelt(values * self._unit, self.column.format)

    def _as_arrow(self, values: Floats, absent: NDArray[np.bool_]) -> pa.Array:
        if times.decimals_of(self.column.format):
            return pa.array(np.rint(values * 1e6).astype("datetime64[us]"), mask=absent)
        unit = "s" if self._has_time else "D"
        return pa.array(values.astype(np.int64).astype(f"datetime64[{unit}]"), mask=absent)

    def _details(self) -> list[str]:
        column, found = self.column, []
        if column.day_of_month:
            day = "the last day" if column.day_of_month == _LAST else f"day {column.day_of_month}"
            found.append(f"on {day} of a month")
        starts = {"weekdays": "Monday", "hours": "0:00", "months": "January"}
        for name, start in starts.items():
            if weights := getattr(column, name):
                listed = ", ".join(f"{weight:g}" for weight in weights)
                found.append(f"{name} weighted {listed} from {start}")
        return found

    @classmethod
    def read_field(cls, text: str) -> float:
        try:
            moment = datetime.datetime.fromisoformat(text).replace(tzinfo=None)
        except ValueError:
            raise ValueError(f"{text!r} is not a date such as 2020-12-31") from None
        return (moment - EPOCH).total_seconds()

    @classmethod
    def spelt_field(cls, number: float) -> object:
        return str(EPOCH + datetime.timedelta(seconds=number)).removesuffix(" 00:00:00")

    @classmethod
    def weights_that_apply(cls, spec: ColumnSpec) -> list[str]:
        """The fields that say when this column's dates fall."""
        if spec.values or not spec.format:
            return []
        if spec.day_of_month or "%d" not in spec.format:
            return ["months"]
        return ["weekdays", "hours"] if cls.unit(spec) == 1 else ["weekdays"]

    @classmethod
    def with_weights(cls, spec: ColumnSpec, name: str, weights: tuple[float, ...]) -> ColumnSpec:
        change: Json = {name: weights}
        return replace(spec, **change)

    @classmethod
    def _unknown_weights(cls, spec: ColumnSpec) -> list[str]:
        return [name for name in cls.weights_that_apply(spec) if getattr(spec, name) is None]

    @classmethod
    def is_complete(cls, spec: ColumnSpec) -> bool:
        return super().is_complete(spec) and bool(spec.format) and not cls._unknown_weights(spec)

    @classmethod
    def check(cls, spec: ColumnSpec) -> None:
        super().check(spec)
        if spec.format:
            dates.parts_of(spec.format)
        if spec.day_of_month and cls.unit(spec) == 1:
            raise ValueError("day_of_month is for dates without a time")
        for name, count in _WEIGHTS.items():
            weights = getattr(spec, name)
            if weights and (len(weights) != count or min(weights) < 0 or not any(weights)):
                raise ValueError(f"its {name} must be {count} weights, or [] for equal ones")

    @classmethod
    def column_of(cls, spec: ColumnSpec) -> Column:
        day = 1 if "%d" not in (spec.format or "%d") else spec.day_of_month or 0
        return replace(
            super().column_of(spec),
            weekdays=spec.weekdays or (),
            hours=spec.hours or (),
            months=spec.months or (),
            day_of_month=day if cls.unit(spec) == DAY else 0,
        )

    def declared(self) -> ColumnSpec:
        column = self.column
        spec = replace(super().declared(), day_of_month=column.day_of_month or None)
        return replace(
            spec, **{name: getattr(column, name) for name in self._unknown_weights(spec)}
        )

    @classmethod
    def learn_spelling(cls, spec: ColumnSpec, queries: ColumnQueries) -> ColumnSpec:
        if spec.format:
            return spec
        day = _learnt_day_format(queries)
        has_no_time = spec.day_of_month or "%d" not in day
        return replace(spec, format=day if has_no_time else day + _learnt_time_format(queries))

    def search_edges(self) -> Floats:
        return _first_days((np.array(_YEARS, float) - 1970) * 12) * DAY // self._unit

    def learn_pattern(self, spec: ColumnSpec, queries: ColumnQueries) -> ColumnSpec:
        if "weekdays" in self._unknown_weights(spec):
            spec = self._with_weekdays(spec, queries)
        for name in self._unknown_weights(spec):
            places = self._places(name)
            can_ask = queries.may_spend(GRID)
            weights = _weights(queries.tally(places, _WEIGHTS[name], GRID)) if can_ask else ()
            spec = self.with_weights(spec, name, weights)
        return spec

    def _seconds(self, cells: Cells) -> Floats:
        """Those of the dates that are not special, or else NaN."""
        values = self.read(cells)
        is_apart = np.isin(values, [*self.column.special, *self.mark_values])
        return np.where(is_apart, np.nan, values * self._unit)

    def _places(self, name: str) -> Places:
        def places(cells: Cells) -> Floats:
            seconds = self._seconds(cells)
            if name == "hours":
                found = seconds % DAY // _HOUR
            elif name == "weekdays":
                found = (seconds // DAY + _THURSDAY) % 7
            else:
                found = _months(np.nan_to_num(seconds) // DAY) % 12
            return np.where(np.isnan(seconds), -1, found)

        return places

    def _with_weekdays(self, spec: ColumnSpec, queries: ColumnQueries) -> ColumnSpec:
        """One histogram shows the weekdays, or that nearly all dates fall on one day of a month."""
        if not queries.may_spend(GRID):
            return replace(spec, weekdays=())
        fixed_days = () if self._has_time else _FIXED_DAYS

        def places(cells: Cells) -> Floats:
            found = self._places("weekdays")(cells)
            days = np.nan_to_num(self._seconds(cells)) // DAY
            for place, day in enumerate(fixed_days):
                monthly = Date(replace(self.column, day_of_month=day))
                found[(found >= 0) & (monthly.from_steps(_months(days)) == days)] = 7 + place
            return found

        counts = queries.tally(places, 7 + len(fixed_days), GRID)
        weekdays, top = counts[:7], int(counts.argmax())
        others = np.delete(counts, top)
        if top >= 7 and counts[top] > PASSES and others.sum() < max(9, counts[top] / 20):
            return replace(spec, day_of_month=fixed_days[top - 7])
        if counts[7:].sum() > weekdays.sum() / 3:  # The weekdays of too many dates are unknown.
            return replace(spec, weekdays=())
        return replace(spec, weekdays=_weights(weekdays))


def _months(days: Floats) -> Floats:
    """The months since 1970."""
    return days.astype(np.int64).astype("datetime64[D]").astype("datetime64[M]").astype(float)


def _first_days(months: Floats) -> Floats:
    return months.astype(np.int64).astype("datetime64[M]").astype("datetime64[D]").astype(float)


def _weights(counts: Floats) -> tuple[float, ...]:
    """Weights from counts in deviations, or none if noise could explain their differences."""
    count, mean = len(counts), counts.mean()
    if counts.max() < PASSES or ((counts - mean) ** 2).sum() < count + 4 * (2 * count) ** 0.5:
        return ()
    shown = np.where(counts > 2.5, counts, 0) / counts.max()
    return tuple(round(float(weight), 2) for weight in shown)


def _learnt_day_format(queries: ColumnQueries) -> str:
    """The commonest. A date whose day and month could swap decides only if no other does."""
    count = len(DAY_FORMATS)

    def places(cells: Cells) -> Ints:
        formats, is_ambiguous = cells.dates.day_formats
        return formats + count * is_ambiguous

    sure, ambiguous = queries.tally(places, 2 * count, DETAIL).reshape(2, -1)
    form = DAY_FORMATS[int(np.maximum(sure, ambiguous).argmax())]
    readings = [DAY_FORMATS.index(each) for each in (form, dates.SWAPPED.get(form, form))]
    if sure[readings].max() > _SHOWS:
        return DAY_FORMATS[readings[int(sure[readings].argmax())]]
    return form


def _learnt_time_format(queries: ColumnQueries) -> str:
    """What follows the day in the commonest format, if anything."""
    shape = (len(dates.SEPARATORS), len(dates.TIME_FORMATS), 2)
    without_time = int(np.prod(shape))

    def places(cells: Cells) -> Ints:
        texts = cells.dates
        parts = (texts.separators, texts.time_formats, texts.zones >= 0)
        timed = np.ravel_multi_index(parts, shape, mode="clip")
        found = np.where(texts.time_formats < 0, without_time, timed)
        return np.where(texts.day_formats[0] < 0, -1, found)

    counts = queries.tally(places, without_time + 1, DETAIL)
    if counts.argmax() == without_time or counts.max() < _SHOWS:
        return ""
    separator, time, has_zone = np.unravel_index(counts.argmax(), shape)
    form = dates.SEPARATORS[separator] + dates.TIME_FORMATS[time]
    if has_zone and queries.may_spend(DETAIL):
        zones = queries.tally(lambda cells: cells.dates.zones, len(dates.ZONES), DETAIL)
        return form + dates.ZONES[int(zones.argmax())]
    return form
