"""Decides a column's type from noised answers and its name, and from nothing else."""

import math
import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ppds_bench.core.arrays import Floats
from ppds_bench.data import sheets
from ppds_bench.kinds.tables.bounds import PASSES
from ppds_bench.kinds.tables.column_forms import Form, forms_of
from ppds_bench.kinds.tables.column_queries import DETAIL, ColumnQueries
from ppds_bench.kinds.tables.column_survey import Survey
from ppds_bench.kinds.tables.text import Cells

NEARLY_ALL = 0.85
_SURVEYED = 3
"""The deviations that the numbers of a small table must pass. Their range is then sought."""
_ROUND = re.compile(r"-?[0-9]*([05]|9[.,]?9|[.,](5|25|75|9[05]))([.,]0*|0*)")
_STRAY, _MOST_CLASSES, _MOST_WORDS = 0.01, 10, 3
_CODE = re.compile(r"0[0-9][0-9.]*|[A-Za-z]{1,3}-?[0-9][0-9A-Za-z.]*")
_CODE_NAME = re.compile(r"(?i:(.*[\W_])?(id|key|zip)|.*code)|.*[a-z](ID|Id)")


_FAMILIES = {
    "number": [Form.INTEGER, Form.REAL, Form.EXTREME, Form.COMPACT],
    "date": [Form.DATE],
    "time": [Form.TIME, Form.DURATION],
}


@dataclass
class KindEstimator:
    name: str
    queries: ColumnQueries
    is_target: bool
    survey: Survey | None = None

    @property
    def noise(self) -> float:
        """The deviation of each of the `forms`."""
        return self.survey.deviation if self.survey else self.queries.deviation(DETAIL)

    @cached_property
    def forms(self) -> Floats:
        """The noised count of each `Form`. The rarer forms are 0 unless they show."""
        survey = self.survey
        counts = survey.forms if survey else self.queries.tally(forms_of, len(Form), DETAIL)
        is_usual = np.isin(np.arange(len(Form)), [Form.INTEGER, Form.REAL, Form.TEXT, Form.EMPTY])
        return np.where(is_usual | (counts > 3), counts, 0) * self.noise

    @property
    def total(self) -> float:
        """The noised count of the cells that are numbers, dates or times."""
        return float(self.forms[: Form.TEXT].sum())

    @property
    def needs_digits(self) -> bool:
        return bool(self.forms[Form.EXTREME] > max(4 * self.noise, 2 * _STRAY * self.total))

    def kind(self) -> str:
        forms, noise = self.forms, self.noise
        family = max(_FAMILIES, key=lambda name: forms[_FAMILIES[name]].sum())
        ordered = float(forms[_FAMILIES[family]].sum())
        least = min(_SURVEYED * noise, self.queries.size / 2) if self.survey else PASSES * noise
        if ordered < least or self._suits_categories(family, ordered):
            return "category"
        if family == "time":
            return "duration" if forms[Form.DURATION] > 4 * noise else "time"
        if family == "date" or forms[Form.COMPACT] > max(0.9 * ordered - 3 * noise, ordered / 2):
            return "date"
        reals = forms[Form.REAL] + forms[Form.EXTREME]
        return "real" if reals > min(4 * noise, ordered / 2) else "integer"

    def _suits_categories(self, family: str, ordered: float) -> bool:
        """Whether a column of mostly numbers, dates or times is better read as categories."""
        names, of_names = self.queries.names, forms_of(self.queries.named)
        pairs = list(zip(names, of_names, strict=True))
        words = [name for name, form in pairs if form == Form.TEXT]
        values = [name for name, form in pairs if form in _FAMILIES[family]]
        other_forms = np.delete(self.forms, [*_FAMILIES[family], Form.EMPTY])
        strays = other_forms.sum() - sum(names[word] for word in words)
        spread = self._spread(words, max(int(np.count_nonzero(other_forms)), 2))
        if strays > max(PASSES * spread, _STRAY * ordered):
            return True
        others = [word for word in words if not sheets.is_missing(word)]
        named = sum(names[value] for value in values)
        is_all_named = bool(values) and ordered - named < 3 * self._spread(values)
        if len(others) > _MOST_WORDS or (is_all_named and len(others) > 1):
            return True
        if family != "number":
            return False
        if is_all_named and self.is_target and 1 < len(values) <= _MOST_CLASSES:
            return True
        span = _span_of_scattered([names[value] for value in values], values, ordered)
        # Quantities would fill much of the span, if only with rare values.
        if span and self.queries.distinct() < min(span, ordered) / 3 + 4 * self.noise:
            return True
        return named > ordered / 4 and self._are_codes(values, others)

    def _spread(self, names: list[str], forms: int = 2) -> float:
        """The deviation of the sum of so many forms' counts, less the counts of these names."""
        return math.sqrt(forms * self.noise**2 + len(names) * self.queries.names_deviation**2)

    def _are_codes(self, numbers: list[str], words: list[str]) -> bool:
        """Whether the frequent texts are codes, whose spelling a number would lose."""
        if _CODE_NAME.fullmatch(self.name) or any(map(_CODE.fullmatch, words)):
            return True
        return _are_ticked_boxes(numbers) or _have_meaningful_zeros(numbers)


def are_mostly_round(texts: list[str]) -> bool:
    """Whether these frequent texts are such as quantities heap at: 40, 2.5 or 9.99."""
    return 2 * sum(bool(_ROUND.fullmatch(text)) for text in texts) >= len(texts)


def _span_of_scattered(counts: list[float], texts: list[str], total: float) -> float:
    """The span of the frequent numbers, if they are many, far apart and not round; or else 0.

    Codes of which nearly all are frequent are listed as numbers.
    """
    top = max(counts, default=0.0)
    if not (total - top) / 4 < sum(counts) - top < NEARLY_ALL * (total - top) or 2 * top > total:
        return 0.0
    if len(texts) < 8 or are_mostly_round(texts):
        return 0.0
    values = np.sort(Cells.of(texts).numbers.values_or_limits)
    are_apart = np.ptp(values) > 5 * len(values) and np.median(np.diff(values)) > 1
    return float(np.ptp(values)) if are_apart else 0.0


def _are_ticked_boxes(numbers: list[str]) -> bool:
    """Whether `1,3` lists boxes: each such text ascends, and its parts also occur alone."""
    lists = [text.split(",") for text in numbers if re.fullmatch("[0-9]+,[0-9]+", text)]
    ascend = all(int(first) < int(second) for first, second in lists)
    alone = [part in numbers for parts in lists for part in parts]
    return bool(lists) and ascend and 3 * sum(alone) >= 2 * len(alone)


def _have_meaningful_zeros(numbers: list[str]) -> bool:
    """Whether one text ends in a zero that another does without, as with 250.00 and 401.9."""
    found = (re.fullmatch(r"[0-9]+(?:\.([0-9]+))?", text) for text in numbers if text != "0")
    fractions = [match[1] or "" for match in found if match]
    padded = max((len(fraction) for fraction in fractions if fraction.endswith("0")), default=0)
    return len(fractions) > 3 and any(len(fraction) < padded for fraction in fractions)
