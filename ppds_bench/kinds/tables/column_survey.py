"""A small table's first question about a column: the counts of texts that are known beforehand.

The list is public, so its counts need no threshold, and a flag is learnt for a small part of what
asking for unknown texts costs. All other cells are counted by their `Form`.

The noised size, the header and the schema decide whether a table is small. Its columns get three
more questions, each of sensitivity 1:

- The count of each listed text, and of each form. A cell's own text puts it in one bin. Every bin
  gets noise, whether or not a row is in it, so these counts need no slack.
- The count of the commonest text that is not listed, without that text. One more unit raises one
  count by 1, and so the largest by at most 1.
- How many cells hold none of the texts that were kept. Those are earlier answers, so a cell is
  counted once or not at all. A large table is asked this too, where one text fills a column.

A text that is not listed still shows only by passing the threshold, and no count of one that fell
below it is kept. A doubtful count is asked again, with new noise and a new charge, and earlier
answers alone decide that. Quantiles, and the choice to leave a column out, follow from noised
counts. Where the listed texts fill a column, their noised shares are kept as facts, and the method
averages them with its own counts, which reads no row.
"""

import itertools
import math
from dataclasses import replace

import numpy as np

from ppds_bench.core.arrays import ABSENT, Floats, Ints
from ppds_bench.data import sheets
from ppds_bench.data.reader import SIZE_SHARE
from ppds_bench.kinds.tables.column_forms import Form, forms_of
from ppds_bench.kinds.tables.column_queries import FINE, ColumnQueries
from ppds_bench.kinds.tables.column_types import typed
from ppds_bench.kinds.tables.columns import Column
from ppds_bench.kinds.tables.text import Cells

_WORD_PAIRS = [
    *(("no", "yes"), ("n", "y"), ("false", "true"), ("female", "male"), ("f", "m"), ("f", "t")),
    *(("negative", "positive"), ("alive", "dead")),
]
_PAIRS = [
    ("0", "1"),
    ("0.0", "1.0"),
    ("1", "2"),
    *(
        (spelt(first), spelt(second))
        for first, second in _WORD_PAIRS
        for spelt in (str.lower, str.title, str.upper)
    ),
]
"""The two texts of a flag."""
_RUNS = [[f"{number}{ending}" for number in range(11)] for ending in ("", ".0")]
_USUAL_MISSING = ("", "NA", "-1", "-8", "-9", "-99", "999")
_OTHERS = ("N/A", "n/a", "NaN", "nan", "NULL", "null", "None", "?", ".", "-", "-7", "-999", "9999")
TEXTS = tuple(
    dict.fromkeys(
        [*_RUNS[0], *_RUNS[1], *(t for pair in _PAIRS for t in pair), *_USUAL_MISSING, *_OTHERS]
    )
)
_ALONE, _USUAL, _BESIDE, _SECOND = 4.75, 4.0, 3.5, 2.3
"""Deviations that a count must pass: of any text; of a usual one; of one beside a text that shows;
and of the second text of a flag. From the last up to the second, it is counted again."""
_FOR_ONE_TEXT, _MOST = 0.012, 0.03
"""Shares of the fit's μ²: to which the survey of a column that shows one text grows, and any."""
_COARSE = 0.02
"""Down to this deviation, as a share of the voters, a gap as between 1 and 3 is counted again."""
_HINT, _STRAY = 1.5, 3.2
"""Deviations from which a sum of hidden texts, and any one text, may be more than noise."""


def _places(cells: Cells) -> Ints:
    places = cells.places_in(TEXTS)
    return np.where(places < 0, len(TEXTS) + forms_of(cells), places)


class Survey:
    """The mean of one or more noised histograms of a column, each weighted by its precision.

    `queries` takes shares of the fit's μ² as its parts. A column that `must_vary` is known to have
    two values or more, and one that `is_flag` to have two.
    """

    def __init__(
        self, queries: ColumnQueries, share: float, *, must_vary: bool, is_flag: bool
    ) -> None:
        self._queries, self._must_vary, self._is_flag = queries, must_vary, is_flag
        self._size_variance = queries.deviation(SIZE_SHARE) ** 2
        self._sums, self.share = np.zeros(len(TEXTS) + len(Form)), 0.0
        self.count(share)

    def count(self, share: float) -> None:
        """Ask once more."""
        self._sums += self._queries.tally(_places, len(self._sums), share) * math.sqrt(share)
        self.share += share
        self.deviation = self._queries.deviation(self.share)
        counts = self._sums / math.sqrt(self.share)
        self._texts = dict(zip(TEXTS, counts.tolist(), strict=False))
        self._forms = counts[len(TEXTS) :]
        """These two are in deviations."""
        self._forms[Form.EMPTY] = 0  # The empty text has a cell of its own.
        self._shown = self._shown_texts()

    def _shown_texts(self) -> set[str]:
        counts, usual = self._texts, {*_RUNS[0], *_USUAL_MISSING}
        shown = {text for text in TEXTS if counts[text] > (_USUAL if text in usual else _ALONE)}
        least = _ALONE if self._is_flag else _BESIDE
        while more := {text for text in _beside(shown) if counts[text] > least}:
            shown |= more
        for gap in _gaps(shown):
            if sum(counts[text] for text in gap) > _HINT * math.sqrt(len(gap)):
                shown.update(gap)
        values = [text for text in shown if not sheets.is_missing(text)]
        if self._is_flag and len(values) > 2:
            rarer = sorted(values, key=counts.__getitem__)[:-2]
            shown -= {text for text in rarer if counts[text] < _ALONE}
        second = self._second_text(shown)
        if second and (counts[second] > _SECOND or self._must_vary):
            shown.add(second)
        return shown

    def _second_text(self, shown: set[str]) -> str | None:
        """The other text of a flag, if only one shows and no other cells do."""
        values = [text for text in shown if not sheets.is_missing(text)]
        if len(values) != 1 or self._forms.max() > _BESIDE:
            return None
        others = [t for pair in _PAIRS if values[0] in pair for t in pair if t not in shown]
        # Beside 1, a 0 is more usual than a 2.
        return max(others, key=lambda text: self._texts[text] - (text == "2"), default=None)

    @property
    def names(self) -> dict[str, float]:
        """The texts that show, with their noised counts."""
        return {text: max(self._texts[text], 0.5) * self.deviation for text in sorted(self._shown)}

    @property
    def _thin_run(self) -> float:
        """The count of the small integers that show only together, in deviations."""
        hidden = [[self._texts[text] for text in run if text not in self._shown] for run in _RUNS]
        return sum(sum(run) for run in hidden if sum(run) > _BESIDE * math.sqrt(len(run)))

    @property
    def forms(self) -> Floats:
        """The count of each `Form`, in deviations."""
        shown = sorted(self._shown)
        counts = [self._texts[text] for text in shown]
        forms = self._forms + np.bincount(forms_of(Cells.of(shown)), counts, len(Form))
        forms[Form.INTEGER] += self._thin_run
        return forms

    @property
    def is_complete(self) -> bool:
        """Whether the texts that show fill the column, as far as the noise lets one tell."""
        has_others = self._forms.max() > _BESIDE or self._thin_run or self._unexplained > _BESIDE
        return bool(self._shown and not has_others)

    @property
    def _unexplained(self) -> float:
        """The voters that the texts which show leave over, in deviations of that difference."""
        left = self._queries.size - sum(self.names.values())
        return left / math.sqrt(len(self._shown) * self.deviation**2 + self._size_variance)

    def with_shares(self, column: Column) -> Column:
        """The learnt column with its codes' shares, so that a method need not pay for them anew."""
        if not self.is_complete:
            return column
        grid, names = typed(column), self.names
        cells = Cells.of(list(names))
        codes = grid.encode(grid.read(cells)[cells.index]).astype(np.int64)
        counts = np.bincount(codes - ABSENT, list(names.values()), grid.size + 1)[1:]
        total = sum(names.values())
        shares = tuple((counts / total).round(5).tolist())
        return replace(column, shares=shares, share_deviation=round(self.deviation / total, 5))

    @property
    def has_words(self) -> bool:
        """Whether it holds words that are not on the list."""
        return bool(self._forms[Form.TEXT] > _BESIDE)

    @property
    def next_share(self) -> float:
        """That of another count, or 0 unless it may well change what the column is taken for."""
        share = min(self.share, _MOST - self.share)
        is_coarse = self.deviation > FINE * self._queries.size
        return share if share > self.share / 4 and is_coarse and self._is_doubtful() else 0.0

    def _is_doubtful(self) -> bool:
        texts, counts = {*_USUAL_MISSING}, [self._forms[Form.TEXT]]
        if self._forms.max() <= _ALONE:
            sure = {t for t in self._shown if self._texts[t] > _USUAL and not sheets.is_missing(t)}
            if len(sure) < 2:
                second = self._second_text(sure)
                if self.share < _FOR_ONE_TEXT or (second and self._texts[second] > _SECOND / 2):
                    return True
            is_coarse = self.deviation > _COARSE * self._queries.size
            if is_coarse and (_gaps(self._shown) or self._unexplained > _HINT):
                return True
            texts |= self._shown | _beside(self._shown)
            counts.append(self._forms.max())
        if any(self._texts[text] > _STRAY for text in TEXTS if text not in self._shown):
            return True
        counts += [self._texts[text] for text in texts]
        return any(_SECOND < count <= _USUAL for count in counts)


def _gaps(shown: set[str]) -> list[list[str]]:
    """Each run of integers that are absent between two that show."""
    gaps = []
    for run in _RUNS:
        places = [place for place, text in enumerate(run) if text in shown]
        gaps += [run[low + 1 : high] for low, high in itertools.pairwise(places) if high > low + 1]
    return gaps


def _beside(shown: set[str]) -> set[str]:
    """The texts that often come with these: the next integers, and the other text of a flag."""
    pairs = [*_PAIRS, *(pair for run in _RUNS for pair in itertools.pairwise(run))]
    return {text for pair in pairs if shown.intersection(pair) for text in pair} - shown
