"""A table's columns: as far as its holder declares them, and as a method meets them."""

import hashlib
from dataclasses import asdict, dataclass, fields
from typing import Annotated, Literal

from pydantic import Field

from ppds_bench.core import Json
from ppds_bench.core.influence import Model

MAX_CATEGORIES = 1000
MAX_DECIMALS = 15
MAX_DIGITS = 6
LARGEST = 2**52
"""Of a number in steps of its last decimal. Beyond it, floats skip whole steps."""
OTHER = "(other)"
"""What a sample holds in place of any category that is too rare to name."""
_OPTIONAL = (
    *("marks", "values", "digits", "log_from", "weekdays", "hours", "months", "day_of_month"),
    *("labels", "file_type", "shares", "share_deviation"),
)
"""Keys and records name these fields only where a column uses them."""

Number = Annotated[float, Field(allow_inf_nan=False)]
Decimals = Annotated[int, Field(ge=0, le=MAX_DECIMALS)]
Digits = Annotated[int, Field(ge=0, le=MAX_DIGITS)]
Labels = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class ColumnSpec:
    """One column of a schema file. What is None is learnt. Dates count seconds from 1970.

    `Column` says what the fields mean.
    """

    name: str
    kind: str | None = None
    """The name of a column type, or `id` for a column that is left out."""
    categories: tuple[str, ...] | None = None
    other: bool = False
    """Samples may hold `OTHER`, for cells that are none of the declared categories."""
    bounds: tuple[Number, Number] | None = None
    special: tuple[Number, ...] | None = None
    missing: tuple[str, ...] | None = None
    decimals: Decimals | None = None
    format: str | None = None
    predicts: bool = True
    marks: tuple[str, ...] | None = None
    values: tuple[Number, ...] | None = None
    digits: Digits | None = None
    log_from: Number | None = None
    weekdays: tuple[Number, ...] | None = None
    hours: tuple[Number, ...] | None = None
    months: tuple[Number, ...] | None = None
    day_of_month: int | None = None
    labels: Labels | None = None


@dataclass(frozen=True)
class Column:
    """A cell's value is its number, or its category's place. NaN is any other cell.

    A date's number counts days from 1970, or seconds if its `format` has a time. Times of day and
    durations count seconds.
    """

    name: str
    kind: str
    categories: tuple[str, ...] = ()
    bounds: tuple[Number, Number] = (0.0, 0.0)
    special: tuple[Number, ...] = ()
    """Numbers that samples keep exactly, even outside the bounds."""
    missing: tuple[str, ...] = ()
    """Texts for NaN, of which samples use the first. Without any, no sample is NaN."""
    decimals: Decimals = 0
    format: str = ""
    predicts: bool = True
    """False for a column that derives from the target, which no scorer may then use."""
    marks: tuple[str, ...] = ()
    """Texts among the numbers that samples keep, such as `<5`."""
    values: tuple[Number, ...] = ()
    """If any, the only numbers that samples hold. Any other counts as the nearest of them."""
    digits: Digits = 0
    """If not 0, reals have so many significant digits in place of fixed decimals."""
    log_from: Number = 0.0
    """If not 0, bins grow in proportion to the value from this magnitude on."""
    weekdays: tuple[Number, ...] = ()
    hours: tuple[Number, ...] = ()
    months: tuple[Number, ...] = ()
    """These three weigh the times at which dates are drawn, from Monday, 0:00 and January."""
    day_of_month: int = 0
    """If not 0, every date falls on this day of its month. 31 means the last."""
    labels: Labels = ()
    """Pairs of a cell's text and its value label, for SPSS and Stata files."""
    file_type: str = ""
    """The Arrow type that the input file declared for it."""
    shares: tuple[Number, ...] = ()
    share_deviation: Number = 0.0
    """Each code's noised share of the rows, if learning the column counted them, and its noise."""

    @property
    def ordered(self) -> bool:
        return self.kind != "category"


def as_json(column: Column | ColumnSpec) -> Json:
    """A column's fields, as keys and records name them."""
    unused = [
        field.name
        for field in fields(column)
        if field.name in _OPTIONAL and getattr(column, field.name) == field.default
    ]
    return {name: value for name, value in asdict(column).items() if name not in unused}


@dataclass(frozen=True)
class Analysis:
    """A regression that the holder declares, so that the samples keep its estimates."""

    name: str
    model: Model
    outcome: str
    terms: Annotated[tuple[str, ...], Field(min_length=1)]
    event: str | None = None
    """For `cox`, the column that says whether the outcome is the time of an event."""

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.outcome, *([self.event] if self.event else []), *self.terms)


@dataclass(frozen=True)
class Rule:
    """A condition that every row meets, or every row that meets `when`. Both are as declared."""

    then: str
    when: str = ""

    def __str__(self) -> str:
        return f"if {self.when} then {self.then}" if self.when else self.then


@dataclass(frozen=True)
class Table:
    columns: Annotated[tuple[Column, ...], Field(min_length=1)]
    target: str | None = None
    rows_per_person: Annotated[int, Field(ge=1)] = 1
    """A person with more rows than this weighs no more than one with this many."""
    analyses: tuple[Analysis, ...] = ()
    rules: tuple[Rule, ...] = ()
    clipping: Literal["declared", "chosen"] | None = None
    """With people as the unit: whether `rows_per_person` binds, or a method may choose its own."""

    @property
    def analysed(self) -> list[str]:
        """The columns that any analysis uses, in the table's order."""
        used = {name for analysis in self.analyses for name in analysis.columns}
        return [name for name in self.names if name in used]

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def digest(self) -> str:
        facts = []
        for named in map(as_json, self.columns):
            usual = [value for name, value in named.items() if name not in _OPTIONAL]
            optional = [(name, value) for name, value in named.items() if name in _OPTIONAL]
            facts.append((*usual, *optional))
        text = repr((facts, self.target, self.rows_per_person))
        if self.analyses:
            text += repr([asdict(analysis) for analysis in self.analyses])
        if self.rules:
            text += repr([asdict(rule) for rule in self.rules])
        text += self.clipping or ""
        return hashlib.sha256(text.encode()).hexdigest()[:16]

    @property
    def target_index(self) -> int | None:
        return None if self.target is None else self.names.index(self.target)

    @property
    def task(self) -> Literal["classification", "regression"] | None:
        if self.target_index is None:
            return None
        return "regression" if self.columns[self.target_index].ordered else "classification"
