"""Learns what was not declared of one column, from the answers of `ColumnQueries` alone."""

import math
import re
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ppds_bench.core.arrays import Floats
from ppds_bench.core.names import in_order
from ppds_bench.data import sheets
from ppds_bench.kinds.tables import bounds
from ppds_bench.kinds.tables.column_kinds import NEARLY_ALL, Form, KindEstimator, are_mostly_round
from ppds_bench.kinds.tables.column_queries import DETAIL, GRID, ColumnQueries
from ppds_bench.kinds.tables.column_types import TYPES, is_complete
from ppds_bench.kinds.tables.column_types.numbers import Real
from ppds_bench.kinds.tables.column_types.ordered import Ordered
from ppds_bench.kinds.tables.columns import MAX_CATEGORIES, OTHER, ColumnSpec
from ppds_bench.kinds.tables.drafting import has_name_of_id
from ppds_bench.kinds.tables.text import Cells

_SPIKE, _MOST_SPECIAL, _MOST_SENTINELS, _MOST_MARKS = 0.002, 30, 5, 30
_FEW_STEPS = 100
_LONG_ID = 1e6
_UNIX_TIME = re.compile(r"(?i).*(time|date|epoch|stamp|_at|\bts|_ts).*")


@dataclass
class ColumnEstimator:
    """Learns one column's type, its categories or range, and its marks."""

    known: ColumnSpec
    queries: ColumnQueries
    is_target: bool

    @cached_property
    def _kinds(self) -> KindEstimator:
        return KindEstimator(self.known.name, self.queries, self.is_target)

    def learnt(self) -> ColumnSpec:
        """The column's complete declaration. The type `id` means that it is to be left out."""
        spec = self.known if self.known.kind else replace(self.known, kind=self._kinds.kind())
        if spec.kind == "category":
            return self._category(spec)
        is_unspelt = spec.kind == "real" and spec.decimals is None and not spec.digits
        if is_unspelt and self._kinds.needs_digits:
            spec = Real.learn_digits(spec, self.queries)
        spec = _ordered(spec).learn_spelling(spec, self.queries)
        if spec.missing is None:
            spec = self._with_marks(spec)
        if not (spec.values or (spec.bounds and spec.special is not None)):
            spec = self._with_range(spec)
        return spec if is_complete(spec) else _ordered(spec).learn_pattern(spec, self.queries)

    def _category(self, spec: ColumnSpec) -> ColumnSpec:
        queries = self.queries
        if not self._categories():
            return ColumnSpec(spec.name, "id")
        is_single = len(self._categories()) == 1
        unnamed = self._unnamed((is_single and queries.second_look) or DETAIL)
        if unnamed and (is_single or unnamed > queries.size / 10) and queries.second_look:
            queries.look_again()
            unnamed = self._unnamed(DETAIL) or float(len(self._categories()) == 1)
        return replace(spec, categories=self._categories(), other=spec.other or bool(unnamed))

    def _categories(self) -> tuple[str, ...]:
        names = self.queries.names
        commonest = sorted(names.keys() - {OTHER}, key=lambda name: (-names[name], name))
        return in_order(commonest[:MAX_CATEGORIES])

    def _unnamed(self, part: float) -> float:
        """The noised count of the cells that are none of the categories, or 0 if none shows."""
        named = self._categories()
        count = self.queries.tally(lambda c: np.where(c.places_in(named) < 0, 0, -1), 1, part)[0]
        return float(count * self.queries.deviation(part)) if count > 3 else 0.0

    def _with_marks(self, spec: ColumnSpec) -> ColumnSpec:
        """Sort the frequent texts that are no plain values into those for missing, and marks."""
        names, named = self.queries.names, self.queries.named
        is_value = ~np.isnan(_ordered(spec).parse(named)) & np.isnan(named.numbers.limits)
        words = [name for name, plain in zip(names, is_value, strict=True) if not plain]
        words.sort(key=lambda word: -names[word])
        if "" not in words and self._kinds.forms[Form.EMPTY] > 4 * self._kinds.noise:
            words.append("")
        if spec.marks is None:
            marks = [word for word in words if not sheets.is_missing(word)][:_MOST_MARKS]
            is_censored = ~np.isnan(Cells.of(marks).numbers.limits)
            if len(words) == 1 and not is_censored.any():  # The only word, such as `unknown`.
                marks = []
            spec = replace(spec, marks=tuple(marks) or None)
        return replace(spec, missing=tuple(w for w in words if w not in (spec.marks or ())))

    def _named_steps(self, column: Ordered) -> dict[float, float]:
        """The count of each step among the frequent texts, adding up its spellings."""
        named: dict[float, float] = {}
        steps = _steps(column, self.queries.named).tolist()
        for step, count in zip(steps, self.queries.names.values(), strict=True):
            if not math.isnan(step):
                named[step] = named.get(step, 0) + count
        return named

    def _with_range(self, spec: ColumnSpec) -> ColumnSpec:
        """Learn the bounds and the special values, or else a list of all values."""
        column = _ordered(replace(spec, bounds=None, log_from=None, day_of_month=None))
        named = self._named_steps(column)
        marked = sum(self.queries.names.get(mark, 0) for mark in spec.marks or ())
        total, may_list = self._kinds.total - marked, not (spec.bounds or spec.special)
        if may_list and _share_of_codes(named, total) > 0.3:
            if not are_mostly_round(list(self.queries.names)):
                self.queries.look_again()
                named = self._named_steps(column)
            if _share_of_codes(named, total) > NEARLY_ALL:
                return _with_values(spec, column, list(named))
        frequent = {step: count for step, count in named.items() if count > _SPIKE * total}
        if spec.special is None:
            special = _spikes(frequent, named)
        else:
            special = column.to_steps(np.array(column.column.special)).tolist()
        if spec.bounds:
            return replace(spec, special=_declared(spec, column, special))
        return self._with_bounds(spec, column, frequent, special, total)

    def _with_bounds(
        self,
        spec: ColumnSpec,
        column: Ordered,
        frequent: dict[float, float],
        special: list[float],
        total: float,
    ) -> ColumnSpec:
        queries, excluded = self.queries, [*frequent, *special]

        def count(edges: Floats, part: float) -> Floats:
            def places(cells: Cells) -> np.ndarray:
                steps = _steps(column, cells)
                is_left = np.isnan(steps) | np.isin(steps, excluded)
                return np.where(is_left, -1, np.searchsorted(edges[1:-1], steps, "right"))

            return queries.tally(places, len(edges) - 1, part)

        def later(edges: Floats) -> Floats | None:
            return count(edges, DETAIL) if queries.may_spend(DETAIL) else None

        edges = np.unique(column.to_steps(column.search_edges()))
        counts = count(edges, GRID)
        found = bounds.learn(edges, counts, later, column.trimmed)
        if not found and len(frequent) == 1 and queries.second_look:  # It may only seem constant.
            counts = count(edges, queries.second_look)
            found = bounds.learn(edges, counts, later, column.trimmed)
        if not found:
            return self._of_frequent_values(spec, column, frequent, special, total)
        if not frequent and self._is_id(spec, found, total):
            return ColumnSpec(spec.name, "id")
        if spec.special is None:
            special = _special(found, list(frequent), special)
        inner = _within_limits(column, [*found, *(frequent.keys() - set(special))])
        spec = _with_ends(spec, column, inner, special)
        return column.learn_scale(spec, column.from_steps(edges), counts)

    def _of_frequent_values(
        self,
        spec: ColumnSpec,
        column: Ordered,
        frequent: dict[float, float],
        special: list[float],
        total: float,
    ) -> ColumnSpec:
        """The column where only its frequent values show above the noise."""
        steps, may_choose = sorted(frequent), spec.special is None
        if len(steps) == 1 and not self.known.kind:
            as_category = self._category(ColumnSpec(spec.name, "category"))
            others = set(as_category.categories or ()) - {
                *(spec.missing or ()),
                *(spec.marks or ()),
            }
            if as_category.other or len(others) > 1:
                return as_category
        if not (steps or special):  # Marks such as >200 may be all that the column holds.
            if spec.marks and not self.known.kind:
                return self._category(ColumnSpec(spec.name, "category"))
            return ColumnSpec(spec.name, "id")
        has_gaps = bool(steps) and steps[-1] - steps[0] >= len(steps)
        if may_choose and has_gaps and sum(frequent.values()) > NEARLY_ALL * total:
            return _with_values(spec, column, steps)
        if may_choose and steps[-1] - steps[0] < _FEW_STEPS:
            special = []
        inner = [step for step in steps if step not in special] or special[:1]
        return _with_ends(spec, column, inner, special)

    def _is_id(self, spec: ColumnSpec, found: tuple[float, float], total: float) -> bool:
        """Whether integers with no frequent value are ids: by name, or as hardly any repeats.

        Quantities seldom repeat either. So ids must also fill their range, as row numbers do, or
        be long and all of one length.
        """
        if spec.kind != "integer" or self.known.kind or self.is_target:
            return False
        if has_name_of_id(spec.name):
            return True
        low, high = found
        is_long = low >= _LONG_ID / 2 and high < 21 * low and not _UNIX_TIME.fullmatch(spec.name)
        return (high - low < 4 * total or is_long) and self.queries.repeats() < 0.05 * total


def _ordered(spec: ColumnSpec) -> Ordered:
    """The column as far as it is known, which is enough to read its texts."""
    assert spec.kind
    column_type = TYPES[spec.kind]
    assert issubclass(column_type, Ordered)
    return column_type(column_type.column_of(spec))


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
    if below and low - room <= min(below) <= low + abs(low):
        low = min(below)
    if above and high - abs(high) / 4 <= max(above) <= high + room:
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
