"""A leaderboard of methods by datasets and budgets, which paper tables and figures show."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from ppds_bench.report import display_names
from ppds_bench.report.rows import Row
from ppds_bench.report.runs import BudgetAndFraction, Extractor
from ppds_bench.report.stats import Mean, mean_of

SECONDS = "seconds"


@dataclass(frozen=True)
class Score:
    """A classifier's accuracy, a metric, or the time to fit and sample."""

    key: str
    label: str
    title: str
    """With its unit."""
    higher: bool = True
    style: str = ".1f"
    scale: float = 1
    space: Extractor | None = None
    """Set for a metric."""

    def of(self, row: Row | None) -> Mean:
        """Return the row's mean of this score over its fits."""
        if row is None:
            return Mean()
        if not row.runs:
            return Mean(failed=int(row.absence != "not run"))
        if self.space is not None:
            return row.metric((self.key, self.space), self.scale)
        if self.key != SECONDS:
            return replace(row.accuracy[self.key], best=False)
        timed = () if row.variant.outside else row.repeats
        return mean_of((r.fit, (r.seconds["fit"] or 0) + (r.seconds["sample"] or 0)) for r in timed)


def is_rate(key: str) -> bool:
    """Whether the metric is an attack's true-positive rate, which is always shown in percent."""
    return "_tpr_" in key


def score_named(key: str, rows: Sequence[Row]) -> Score:
    """Return the score called `key`, with the label and format that suit these rows."""
    if key == SECONDS:
        return Score(key, "Seconds", "Seconds to fit and sample", False, ",.1f")
    if any(key in run.accuracy or key in run.failures for row in rows for run in row.runs):
        return Score(
            key,
            display_names.scorer_heading(key),
            f"{display_names.scorer_heading(key)} accuracy (%)",
        )
    return _metric_score(key, rows)


def _metric_score(key: str, rows: Sequence[Row]) -> Score:
    """Return a metric as a score, in the one feature space that most rows used."""
    spaces = Counter(space for row in rows for name, space in row.readings if name == key)
    if not spaces:
        return Score(key, display_names.scorer_heading(key), display_names.scorer_heading(key))
    space = max(sorted(spaces), key=spaces.__getitem__)
    readings = [reading for row in rows for reading in row.readings.get((key, space), ())]
    label = readings[0].label
    higher = readings[0].better == "higher"
    if is_rate(key):
        return Score(key, label, f"{label} (%)", higher, ".2f", 100, space)
    largest = max(abs(reading.value or 0) for reading in readings)
    return Score(key, label, label, higher, f",.{_decimals(largest)}f", 1, space)


def _decimals(largest: float) -> int:
    """Return how many decimals to print in a column whose largest magnitude is `largest`."""
    if largest >= 10:
        return 1
    if largest > 1:
        return 2
    return 3 if largest >= 0.02 else 4


class DatasetBudget(NamedTuple):
    """A dataset at a budget: one column of a leaderboard."""

    dataset: str
    """As it is printed."""
    budget: BudgetAndFraction


@dataclass
class Entry:
    """One method's line of a leaderboard, with its row at each dataset and budget."""

    name: str
    rows: dict[DatasetBudget, Row]
    style: int = 0
    """The number of its colour, mark and dashes, which it keeps from figure to figure."""

    @cached_property
    def baseline(self) -> str:
        """The key of the baseline that it is, if it is one."""
        return next((row.variant.baseline for row in self.rows.values()), "")

    @cached_property
    def printed(self) -> str:
        """The method's name, with a warning if its ε is not accounted."""
        kinds = {row.variant.guarantee for row in self.rows.values()}
        name = self.name
        if "claimed" in kinds:
            name += " (ε claimed)"
        if "none" in kinds:
            name += " (not DP)"
        return name


@dataclass
class Board:
    """A leaderboard: methods (`entries`) by datasets and budgets (`places`)."""

    entries: list[Entry]
    places: list[DatasetBudget]

    @property
    def datasets(self) -> list[str]:
        return list(dict.fromkeys(place.dataset for place in self.places))

    @cached_property
    def rows(self) -> list[Row]:
        return [row for entry in self.entries for _, row in self.rows_of(entry)]

    @property
    def private(self) -> bool:
        return any(row.variant.dataset.private for row in self.rows)

    def places_among(self, wanted: Iterable[DatasetBudget]) -> list[DatasetBudget]:
        """Return the distinct places of `wanted`, in the leaderboard's order."""
        kept = set(wanted)
        return [place for place in self.places if place in kept]

    def rows_of(self, entry: Entry, dataset: str | None = None) -> list[tuple[DatasetBudget, Row]]:
        places = (place for place in self.places if dataset in (None, place.dataset))
        return [(place, entry.rows[place]) for place in places if place in entry.rows]


def joined(boards: Iterable[Board]) -> Board:
    """Merge the leaderboards of several datasets into one."""
    entries: dict[str, Entry] = {}
    places = []
    for board in boards:
        places += board.places
        for entry in board.entries:
            entries.setdefault(entry.name, replace(entry, rows={})).rows.update(entry.rows)
    return Board(sorted(entries.values(), key=lambda entry: entry.style), places)
