"""Learns what was not declared of one column, from the answers of `Queries` and nothing else."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ppds_bench.core.arrays import Floats
from ppds_bench.core.names import in_order
from ppds_bench.data import sheets
from ppds_bench.kinds.tables import bounds, cells
from ppds_bench.kinds.tables.bounds import PASSES
from ppds_bench.kinds.tables.columns import (
    DATE_FORMATS,
    MAX_CATEGORIES,
    MAX_DECIMALS,
    OTHER,
    Column,
    ColumnSpec,
    ColumnType,
)
from ppds_bench.kinds.tables.text import Cells
from ppds_bench.privacy.fact_queries import Queries

_NAMES, _FORMS, _GRID, _DETAIL = 0.5, 0.15, 0.3, 0.15
"""Of a column's share. A number takes a little more than all of it, and a category less."""
_INTEGER, _REAL, _DATE, _TEXT, _EMPTY = range(5)
_STRAY, _SPIKE, _MOST_SPECIAL, _MOST_CLASSES = 0.01, 0.002, 30, 10
_ID = re.compile(
    r"(.*[\W_])?(id|uuid|guid|key|nbr|no|nr|number|ssn|mrn|phone|index)", re.IGNORECASE
)
_CAMEL_ID = re.compile(r".*[a-z](ID|Id)")


@dataclass
class ColumnEstimator:
    """Learns one column's type, categories, bounds and marks for missing values.

    `votes` has the units that hold each of the cells' texts. Only `_tally`, `_names` and
    `_is_counter` read it, and each hands it straight to `queries`.
    """

    known: ColumnSpec
    cells: Cells
    votes: Floats
    queries: Queries
    share: float
    may_spend: Callable[[float], bool]
    """Whether there is room for a question that is not essential."""
    is_target: bool
    size: float
    """The declared or noised number of units that vote."""
    columns: int
    """How many share the chance that a value which one unit alone holds is named."""

    def learnt(self) -> ColumnSpec:
        """The column's complete declaration. The type `id` means that it is to be left out."""
        known = self.known if self.known.kind else replace(self.known, kind=self._kind())
        if known.kind in ("id", "category"):
            return known if known.complete else self._category(known)
        if known.kind == "real" and known.decimals is None:
            known = replace(known, decimals=self._decimals())
        if known.kind == "date" and not known.format:
            known = replace(known, format=self._format())
        if known.missing is None:
            known = replace(known, missing=self._marks())
        return known if known.complete else self._ordered(known)

    def _tally(self, places: np.ndarray, count: int, part: float) -> Floats:
        """Query a histogram, and return its counts in standard deviations of the noise.

        `places` has each text's cell, which that text decides alone, or -1.
        """
        share = part * self.share
        exact = np.bincount(places + 1, self.votes, count + 1)[1:].astype(float)
        return self.queries.cells(exact, share) / self._deviation(part)

    def _deviation(self, part: float) -> float:
        return self.queries.deviation(part * self.share)

    @cached_property
    def _names(self) -> dict[str, float]:
        held = np.flatnonzero(self.votes)
        counts = {self.cells.texts[place]: self.votes[place] for place in held}
        return self.queries.names(counts, _NAMES * self.share, self.size, self.columns)

    @cached_property
    def _named(self) -> Cells:
        return Cells(
            list(self._names), np.arange(len(self._names), dtype=np.int32), self.cells.decimal
        )

    @cached_property
    def _forms(self) -> Floats:
        return self._tally(_forms_of(self.cells), 5, _FORMS) * self._deviation(_FORMS)

    def _kind(self) -> ColumnType:
        forms, noise = self._forms, self._deviation(_FORMS)
        numbers = forms[_INTEGER] + forms[_REAL]
        ordered, of_names = max(numbers, forms[_DATE]), _forms_of(self._named)
        counts = np.array(list(self._names.values()))
        words = [name for name, form in zip(self._names, of_names, strict=True) if form == _TEXT]
        unexplained = forms[_TEXT] - counts[of_names == _TEXT].sum() + min(numbers, forms[_DATE])
        spread = math.sqrt(2 * noise**2 + len(words) * self._deviation(_NAMES) ** 2)
        if ordered < PASSES * noise or unexplained > max(PASSES * spread, _STRAY * ordered):
            return "category"
        if self._suits_categories(ordered, counts[of_names <= _DATE], words):
            return "category"
        if forms[_DATE] > numbers:
            return "date"
        return "real" if forms[_REAL] > min(4 * noise, numbers / 2) else "integer"

    def _suits_categories(self, ordered: float, few: Floats, words: list[str]) -> bool:
        """Whether a column of mostly numbers or dates is better read as categories.

        All three are answers of `queries`: the count of numbers or dates, the counts of the
        frequent ones among them, and the frequent texts that are neither.
        """
        forms, noise = self._forms, self._deviation(_FORMS)
        numbers = forms[_INTEGER] + forms[_REAL]
        spread = math.sqrt(2 * noise**2 + len(few) * self._deviation(_NAMES) ** 2)
        all_named = ordered - few.sum() < 3 * spread
        others = [word for word in words if not sheets.is_missing(word)]
        are_classes = self.is_target and 1 < len(few) <= _MOST_CLASSES and numbers > forms[_DATE]
        if len(others) > 3:
            return True
        return bool(all_named and len(few) and (len(others) > 1 or are_classes))

    def _category(self, known: ColumnSpec) -> ColumnSpec:
        names = sorted(self._names.keys() - {OTHER}, key=lambda name: (-self._names[name], name))
        if not (kept := set(names[:MAX_CATEGORIES])):
            return ColumnSpec(known.name, "id")
        rest = np.array([-1 if text in kept else 0 for text in self.cells.texts], int)
        other = known.other or bool(self._tally(rest, 1, _FORMS)[0] > 3)
        return replace(known, categories=in_order(kept), other=other)

    def _decimals(self) -> int:
        decimals = np.nan_to_num(self.cells.numbers[:, 1]).astype(int)
        counts = self._tally(decimals - 1, MAX_DECIMALS, _DETAIL)
        shown = np.flatnonzero(counts > max(4, _STRAY * counts.max()))
        return 1 + int(shown[-1] if len(shown) else counts.argmax())

    def _format(self) -> str:
        """The commonest date format.

        A date whose day and month could be swapped decides only if no other does.
        """
        count = len(DATE_FORMATS)
        places = []
        for text in self.cells.texts:
            formats = cells.date_formats(text)
            if not formats:
                places.append(-1)
            elif len(formats) == 1:
                places.append(DATE_FORMATS.index(formats[0]))
            else:
                places.append(count + DATE_FORMATS.index(formats[0]))
        sure, either = self._tally(np.array(places), 2 * count, _DETAIL).reshape(2, -1)
        return DATE_FORMATS[int((sure if sure.max() > 3.5 else sure + either).argmax())]

    def _marks(self) -> tuple[str, ...]:
        """The texts that mean missing: the only word among numbers, or else the usual ones."""
        pairs = zip(self._names, _forms_of(self._named), strict=True)
        words = sorted((n for n, form in pairs if form >= _TEXT), key=lambda n: -self._names[n])
        if "" not in words and self._forms[_EMPTY] > 4 * self._deviation(_FORMS):
            words.append("")
        if len(words) < 2:
            return tuple(words)
        return tuple(filter(sheets.is_missing, words)) or ("",)

    def _ordered(self, known: ColumnSpec) -> ColumnSpec:
        """Learn the bounds and the special values of a column of numbers or dates."""
        form = _unbounded_column(known)
        step, total = 10.0 ** -(known.decimals or 0), self._forms[:_TEXT].sum()
        named = self._named_values(form)
        frequent = {value: count for value, count in named.items() if count > _SPIKE * total}
        if known.special is None:
            special = _spikes(frequent, named, step)
        else:
            special = [value / known.step for value in known.special]
        if not known.bounds:
            values = self.cells.values(form)
            values = np.where(np.isin(values, [*frequent, *special]), np.nan, values)
            found = self._bounds(known, values, step)
            inner = _within_bounds(found, frequent, special)
            if not inner or (not frequent and found and self._is_id(known, found, total)):
                return ColumnSpec(known.name, "id")
            if known.special is None and max(inner + special) - min(inner + special) < 100 * step:
                inner, special = inner + special, []
            known = replace(known, bounds=(min(inner) * known.step, max(inner) * known.step))
        return replace(known, special=tuple(value * known.step for value in special))

    def _named_values(self, form: Column) -> dict[float, float]:
        """The count of each value among the frequent texts, adding up its spellings."""
        named: dict[float, float] = {}
        values = self._named.values(form).tolist()
        for value, count in zip(values, self._names.values(), strict=True):
            if not math.isnan(value):
                named[value] = named.get(value, 0) + count
        return named

    def _bounds(self, known: ColumnSpec, values: Floats, step: float) -> tuple[float, float] | None:
        def count(edges: Floats, part: float = _GRID) -> Floats:
            places = np.searchsorted(edges[1:-1], values + step / 2, "right")
            return self._tally(np.where(np.isnan(values), -1, places), len(edges) - 1, part)

        def later(edges: Floats) -> Floats | None:
            return count(edges, _DETAIL) if self.may_spend(_DETAIL * self.share) else None

        edges = bounds.years(known.format) if known.format else bounds.octaves(known.decimals or 0)
        return bounds.learn(edges, step, count, later)

    def _is_id(self, known: ColumnSpec, found: tuple[float, float], total: float) -> bool:
        """Whether integers with no frequent value are ids: by name, or as they count the rows."""
        if known.kind != "integer" or self.known.kind or self.is_target:
            return False
        if _ID.fullmatch(known.name) or _CAMEL_ID.fullmatch(known.name):
            return True
        return found[1] - found[0] < 4 * total and self._is_counter(total)

    def _is_counter(self, total: float) -> bool:
        """Whether hardly any cell repeats an earlier one.

        A unit changes by at most 1 how many cells repeat an earlier one.
        """
        if not self.may_spend(_DETAIL * self.share):
            return False
        repeats = np.array([np.maximum(self.votes - 1, 0).sum()])
        return bool(self.queries.cells(repeats, _DETAIL * self.share)[0] < 0.05 * total)


def _forms_of(column: Cells) -> np.ndarray:
    """Whether each distinct text is an integer, a real number, a date, other text or empty."""
    decimals = column.numbers[:, 1]
    forms = np.where(decimals == 0, _INTEGER, _REAL)
    for place in np.flatnonzero(np.isnan(decimals)).tolist():
        text = column.texts[place]
        if not text:
            forms[place] = _EMPTY
        elif cells.date_formats(text):
            forms[place] = _DATE
        else:
            forms[place] = _TEXT
    return forms


def _unbounded_column(known: ColumnSpec) -> Column:
    """A column that can read the texts as values, before its bounds are known."""
    assert known.kind in ("integer", "real", "date")
    return Column(known.name, known.kind, missing=known.missing or (), format=known.format or "")


def _within_bounds(
    found: tuple[float, float] | None, frequent: dict[float, float], special: list[float]
) -> list[float]:
    """The values that the bounds must cover. A special one counts only if there is no other."""
    return [*(found or ()), *(frequent.keys() - set(special))] or special[:1]


def _spikes(frequent: dict[float, float], named: dict[float, float], step: float) -> list[float]:
    """The frequent values that stand far above the next ones, the largest count first."""
    by_step = {round(value / step): count for value, count in named.items()}

    def stands_out(value: float) -> bool:
        beside = (by_step.get(round(value / step) + side, 0) for side in (-1, 1))
        return frequent[value] > 3 * max(beside)

    return sorted(filter(stands_out, frequent), key=lambda v: -frequent[v])[:_MOST_SPECIAL]
