"""Learns what was not declared of one column, from the answers of `ColumnQueries` alone."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ppds_bench.core.names import in_order
from ppds_bench.data import sheets
from ppds_bench.kinds.tables.column_forms import Form
from ppds_bench.kinds.tables.column_kinds import KindEstimator
from ppds_bench.kinds.tables.column_queries import DETAIL, FINE, ColumnQueries
from ppds_bench.kinds.tables.column_ranges import RangeEstimator, ordered_of
from ppds_bench.kinds.tables.column_survey import Survey
from ppds_bench.kinds.tables.column_types import column_of, is_complete, typed
from ppds_bench.kinds.tables.column_types.numbers import Real
from ppds_bench.kinds.tables.columns import MAX_CATEGORIES, OTHER, ColumnSpec
from ppds_bench.kinds.tables.text import Cells

_MOST_MARKS = 30
_NOISE_OF_CONSTANT = 12
"""A column is taken for constant only if its other values were counted with at most this
deviation, in units. Noise then hides about four times as many."""


@dataclass
class ColumnEstimator:
    """Learns one column's type, its categories or range, and its marks."""

    known: ColumnSpec
    queries: ColumnQueries
    is_target: bool
    is_analysed: bool = False
    """An analysis uses it, so it is no id, and has at least two values."""
    survey: Survey | None = None
    """A small table's first answers."""

    @cached_property
    def _kinds(self) -> KindEstimator:
        return KindEstimator(self.known.name, self.queries, self.is_target, self.survey)

    @property
    def _is_listed(self) -> bool:
        """Whether the survey's public texts fill the column."""
        return bool(self.survey and self.survey.is_complete)

    def learnt(self) -> ColumnSpec:
        """The column's complete declaration. The type `id` means that it is to be left out."""
        spec = self._estimated()
        is_declared = self.known.bounds or self.known.values
        if spec.kind == "id" or is_declared or typed(column_of(spec)).size > 1:
            return spec
        if self.queries.is_exact:
            has_others = not self.known.kind and self.queries.unnamed[0]
            return self._without_range(spec) if has_others else spec
        return self._of_one_value(spec)

    def _of_one_value(self, spec: ColumnSpec) -> ColumnSpec:
        """The column of which a single value shows through the noise."""
        if self.is_analysed and spec.kind == "category":
            return replace(spec, other=True)
        if self.is_analysed and spec.kind == "integer" and spec.bounds in ((0, 0), (1, 1)):
            return replace(spec, bounds=(0, 1), special=self.known.special or ())
        if self._is_listed and self._kinds.noise > FINE * self.queries.size:
            return ColumnSpec(spec.name, "id")
        unnamed, deviation = self.queries.unnamed
        if unnamed:
            return self._without_range(spec)
        is_constant = deviation <= min(FINE * self.queries.size, _NOISE_OF_CONSTANT)
        return spec if is_constant else ColumnSpec(spec.name, "id")

    def _estimated(self) -> ColumnSpec:
        spec = self.known if self.known.kind else replace(self.known, kind=self._kinds.kind())
        if spec.kind == "category":
            return self._category(spec)
        is_unspelt = spec.kind == "real" and spec.decimals is None and not spec.digits
        if is_unspelt and self._kinds.needs_digits:
            spec = Real.learn_digits(spec, self.queries)
        spec = ordered_of(spec).learn_spelling(spec, self.queries)
        if spec.missing is None:
            spec = self._with_marks(spec)
        if not (spec.values or (spec.bounds and spec.special is not None)):
            is_wanted = bool(self.known.kind) or self.is_target or self.is_analysed
            ranged = RangeEstimator(spec, self.queries, self._kinds, not is_wanted).learnt()
            if ranged is None:
                return self._without_range(spec)
            spec = ranged
        return spec if is_complete(spec) else ordered_of(spec).learn_pattern(spec, self.queries)

    def _without_range(self, spec: ColumnSpec) -> ColumnSpec:
        """The column whose range does not show: its frequent texts if they fill most of it."""
        is_mostly_named = 2 * sum(self.queries.names.values()) > self.queries.size
        has_values = any(not sheets.is_missing(name) for name in self.queries.names)
        if self.known.kind or not (is_mostly_named and has_values):
            return ColumnSpec(spec.name, "id")
        return self._category(ColumnSpec(spec.name, "category"))

    def _category(self, spec: ColumnSpec) -> ColumnSpec:
        queries = self.queries
        if not self._categories():
            return ColumnSpec(spec.name, "id")
        is_single = len(self._categories()) == 1
        if self._is_listed and (not is_single or self._kinds.noise > FINE * queries.size):
            return replace(spec, categories=self._categories())
        unnamed = queries.unnamed[0] if is_single else self._unnamed()
        if unnamed and (is_single or unnamed > queries.size / 10) and queries.look_again():
            unnamed = self._unnamed() or float(len(self._categories()) == 1)
        return replace(spec, categories=self._categories(), other=spec.other or bool(unnamed))

    def _categories(self) -> tuple[str, ...]:
        names = self.queries.names
        commonest = sorted(names.keys() - {OTHER}, key=lambda name: (-names[name], name))
        return in_order(commonest[:MAX_CATEGORIES])

    def _unnamed(self) -> float:
        """The noised count of the cells that are none of the categories, or 0 if none shows."""
        named = self._categories()
        count = self.queries.tally(lambda c: np.where(c.places_in(named) < 0, 0, -1), 1, DETAIL)[0]
        return float(count * self.queries.deviation(DETAIL)) if count > 3 else 0.0

    def _with_marks(self, spec: ColumnSpec) -> ColumnSpec:
        """Sort the frequent texts that are no plain values into those for missing, and marks."""
        names, named = self.queries.names, self.queries.named
        is_value = ~np.isnan(ordered_of(spec).parse(named)) & np.isnan(named.numbers.limits)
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
