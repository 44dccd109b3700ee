"""Learns the range of a column of numbers, dates or times, and the values that stand apart."""

import math
import re
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from ppds_bench.core.arrays import Floats
from ppds_bench.kinds.tables import bounds, quantile_bounds
from ppds_bench.kinds.tables.column_kinds import NEARLY_ALL, KindEstimator, are_mostly_round
from ppds_bench.kinds.tables.column_queries import DETAIL, GRID, ColumnQueries
from ppds_bench.kinds.tables.column_types import TYPES
from ppds_bench.kinds.tables.column_types.ordered import Ordered
from ppds_bench.kinds.tables.columns import MAX_CATEGORIES, ColumnSpec
from ppds_bench.kinds.tables.drafting import has_name_of_id
from ppds_bench.kinds.tables.text import Cells

_SPIKE, _MOST_SPECIAL, _MOST_SENTINELS = 0.002, 30, 5
_FEW_STEPS = 100
_LONG_ID = 1e6
_ENOUGH, _CLEAR = 20, 150
"""The values that a grid counts, in deviations of its noise: as many as show where most of them
lie, and as many as show where they end."""
_UNIX_TIME = re.compile(r"(?i).*(time|date|epoch|stamp|_at|\bts|_ts).*")


@dataclass
class RangeEstimator:
    """`spec` says how to read the column's texts, and which of them are marks or missing."""

    spec: ColumnSpec
    queries: ColumnQueries
    kinds: KindEstimator
    may_be_id: bool

    @cached_property
    def _column(self) -> Ordered:
        return ordered_of(replace(self.spec, bounds=None, log_from=None, day_of_month=None))

    @cached_property
    def _total(self) -> float:
        """The noised count of the cells that are plain values."""
        marked = sum(self.queries.names.get(mark, 0) for mark in self.spec.marks or ())
        return self.kinds.total - marked

    def learnt(self) -> ColumnSpec | None:
        """The declaration with bounds and special values, or with a list of all values, or as an
        id. It is None if there are values that noise does not let one place."""
        spec, column, total, survey = self.spec, self._column, self._total, self.kinds.survey
        named, may_list = self._named_steps(), not (spec.bounds or spec.special)
        if may_list and named and survey and survey.is_complete:
            return _of_listed(spec, column, sorted(named), may_be_apart=spec.special is None)
        if may_list and spec.special is None and _share_of_codes(named, total) > 0.3:
            if not are_mostly_round(list(self.queries.names)) and self.queries.look_again():
                named = self._named_steps()
            if _share_of_codes(named, total) > NEARLY_ALL:
                return _with_values(spec, column, list(named))
        frequent = {step: count for step, count in named.items() if count > _SPIKE * total}
        if spec.special is None:
            special = _spikes(frequent, named)
        else:
            special = column.to_steps(np.array(column.column.special)).tolist()
        if spec.bounds:
            return replace(spec, special=_declared(spec, column, special))
        return self._with_bounds(frequent, special)

    def _named_steps(self) -> dict[float, float]:
        """The count of each step among the frequent texts, adding up its spellings."""
        named: dict[float, float] = {}
        steps = _steps(self._column, self.queries.named).tolist()
        for step, count in zip(steps, self.queries.names.values(), strict=True):
            if not math.isnan(step):
                named[step] = named.get(step, 0) + count
        return named

    def _with_bounds(self, frequent: dict[float, float], special: list[float]) -> ColumnSpec | None:
        spec, column, queries = self.spec, self._column, self.queries
        may_be_id = self.may_be_id and spec.kind == "integer" and not frequent
        if may_be_id and has_name_of_id(spec.name):
            return ColumnSpec(spec.name, "id")
        count, rest = partial(self._count, [*frequent, *special]), self._rest(frequent)
        part = queries.part_for(rest / _ENOUGH) if rest else GRID
        edges = np.unique(column.to_steps(column.search_edges()))
        counts = count(part, edges)

        def later(part: float, edges: Floats) -> Floats | None:
            return count(part, edges) if queries.may_spend(part) else None

        if self.kinds.survey or 0 < rest < _CLEAR * queries.deviation(part):
            found = quantile_bounds.learn(edges, counts, partial(later, part))
        else:
            found = bounds.learn(edges, counts, partial(later, DETAIL), column.trimmed)
        if not found:
            return self._of_frequent_values(frequent, special)
        if may_be_id and self._is_id(found):
            return ColumnSpec(spec.name, "id")
        if spec.special is None:
            special = _special(found, list(frequent), special)
        inner = _within_limits(column, [*found, *(frequent.keys() - set(special))])
        spec = _with_ends(spec, column, inner, special)
        return column.learn_scale(spec, column.from_steps(edges), counts)

    def _count(self, excluded: list[float], part: float, edges: Floats) -> Floats:
        """The noised counts between the edges, of all steps but the excluded."""

        def places(cells: Cells) -> np.ndarray:
            steps = _steps(self._column, cells)
            is_left = np.isnan(steps) | np.isin(steps, excluded)
            return np.where(is_left, -1, np.searchsorted(edges[1:-1], steps, "right"))

        return self.queries.tally(places, len(edges) - 1, part)

    def _rest(self, frequent: dict[float, float]) -> float:
        """The noised count of the values that are not frequent, if a grid's usual noise may hide
        them, and otherwise 0. That is so in a small table, and where one text fills most rows."""
        queries, rest = self.queries, self._total - sum(frequent.values())
        if self.kinds.survey and rest > bounds.PASSES * self.kinds.noise:
            return rest
        is_filled = max(queries.names.values(), default=0) > NEARLY_ALL * queries.size
        return queries.unnamed[0] if is_filled and not queries.is_exact else 0.0

    def _of_frequent_values(
        self, frequent: dict[float, float], special: list[float]
    ) -> ColumnSpec | None:
        """The column where only its frequent values show above the noise."""
        spec, column, held = self.spec, self._column, sum(frequent.values())
        steps, may_choose = sorted(frequent), spec.special is None
        if not (steps or special) or (self.kinds.survey and 2 * held < self._total):
            return None
        has_gaps = bool(steps) and steps[-1] - steps[0] >= len(steps)
        if may_choose and has_gaps and held > NEARLY_ALL * self._total:
            return _with_values(spec, column, steps)
        if may_choose and steps[-1] - steps[0] < _FEW_STEPS:
            special = []
        inner = [step for step in steps if step not in special] or special[:1]
        return _with_ends(spec, column, inner, special)

    def _is_id(self, found: tuple[float, float]) -> bool:
        """Whether integers with no frequent value are ids, as hardly any repeats.

        Quantities seldom repeat either. So ids must also fill their range, as row numbers do, or
        be long and all of one length.
        """
        (low, high), total = found, self._total
        is_long = low >= _LONG_ID / 2 and high < 21 * low
        may_fill = 0.7 * total < high - low < 4 * total
        if not (may_fill or (is_long and not _UNIX_TIME.fullmatch(self.spec.name))):
            return False
        noise = 0.0 if self.queries.is_exact else self.queries.deviation(DETAIL)
        return self.queries.repeats() < np.clip(2.5 * noise, 0.05 * total, 0.12 * total)


def ordered_of(spec: ColumnSpec) -> Ordered:
    """The column as far as it is known, which is enough to read its texts."""
    assert spec.kind
    column_type = TYPES[spec.kind]
    assert issubclass(column_type, Ordered)
    return column_type(column_type.column_of(spec))


def _of_listed(
    spec: ColumnSpec, column: Ordered, steps: list[float], *, may_be_apart: bool
) -> ColumnSpec:
    """The column that holds only these steps: a run such as 1 to 5, and any others beside it."""
    runs = np.split(np.array(steps), np.flatnonzero(np.diff(steps) > 1) + 1)
    longest = max(runs, key=lambda run: (run[0] >= 0, len(run))).tolist()
    if not may_be_apart or len(runs) == 1:
        return _with_ends(spec, column, steps, [])
    if len(longest) == 1:
        return _with_values(spec, column, steps)
    return _with_ends(spec, column, longest, [step for step in steps if step not in longest])


def _steps(column: Ordered, cells: Cells) -> Floats:
    """Each distinct text's step, or NaN for a mark or a missing value."""
    is_mark = cells.places_in(column.column.marks) >= 0
    return np.where(is_mark, np.nan, column.to_steps(column.read(cells)))


def _within_limits(column: Ordered, steps: list[float]) -> list[float]:
    """The least and the greatest step. They are rough, so they move to a nearby mark's limit."""
    low, high = min(steps), max(steps)
    marks = () if column.column.format else column.column.marks  # A limit is a plain number.
    limits = column.to_steps(Cells.of(marks).numbers.limits).tolist()
    room = (high - low) / 2
    below = [limit for mark, limit in zip(marks, limits, strict=True) if mark[0] in "<≤"]
    above = [limit for mark, limit in zip(marks, limits, strict=True) if mark[0] in ">≥"]
    if below and low - room <= min(below) <= low + max(abs(low), room / 4):
        low = min(below)
    if above and high - abs(high) * 0.4 <= max(above) <= high + room:
        high = max(above)
    return [low, high]


def _declared(spec: ColumnSpec, column: Ordered, steps: list[float]) -> tuple[float, ...]:
    """Steps as the numbers of a declaration."""
    return tuple((column.from_steps(np.array(steps, float)) * column.unit(spec)).tolist())


def _with_values(spec: ColumnSpec, column: Ordered, steps: list[float]) -> ColumnSpec:
    return replace(spec, values=_declared(spec, column, sorted(steps)[:MAX_CATEGORIES]))


def _with_ends(
    spec: ColumnSpec, column: Ordered, inner: list[float], special: list[float]
) -> ColumnSpec:
    low, high = _declared(spec, column, [min(inner), max(inner)])
    kept = _declared(spec, column, special) if spec.special is None else spec.special
    return replace(spec, bounds=(low, high), special=kept)


def _share_of_codes(named: dict[float, float], total: float) -> float:
    """The share of the rows that frequent values hold, if these lie far apart as codes do.

    A value that holds most rows is not counted: beside it, the rest may be amounts.
    """
    if len(named) < 4 or max(named) - min(named) < 3 * len(named):
        return 0.0
    isolated = [step for step in named if step - 1 not in named and step + 1 not in named]
    if 3 * len(isolated) < len(named):
        return 0.0
    top = max(named.values())
    dominant = top if 2 * top > total else 0.0
    return (sum(named.values()) - dominant) / max(total - dominant, 1.0)


def _spikes(frequent: dict[float, float], named: dict[float, float]) -> list[float]:
    """The frequent steps that stand far above their neighbours, the largest count first."""

    def stands_out(step: float) -> bool:
        return frequent[step] > 3 * max(named.get(step - 1, 0), named.get(step + 1, 0))

    return sorted(filter(stands_out, frequent), key=lambda step: -frequent[step])[:_MOST_SPECIAL]


def _special(found: tuple[float, float], frequent: list[float], spikes: list[float]) -> list[float]:
    """The spikes, and sentinels such as -8 and -9: a few frequent steps beyond a gap."""
    low, high = found
    for step in sorted(frequent):
        if high < step <= high + 2:
            high = step
    for step in sorted(frequent, reverse=True):
        if low - 2 <= step < low and not step < 0 <= low:
            low = step
    outside = [step for step in frequent if not low <= step <= high]
    sentinels = outside if len(outside) <= _MOST_SENTINELS else []
    if high - low < _FEW_STEPS:  # Each step has its own code, so a spike needs none.
        spikes = [step for step in spikes if not low <= step <= high]
    return list(dict.fromkeys([*spikes, *sentinels]))
