"""A table's columns: as far as its holder declares them, and as a method meets them."""

import datetime
import hashlib
from dataclasses import dataclass, replace
from typing import Annotated, Literal

from pydantic import Field

MAX_CATEGORIES = 1000
MAX_DECIMALS = 15
LARGEST = 2**52
"""Of a number in steps of its last decimal. Beyond it, floats skip whole steps."""
OTHER = "(other)"
"""What a sample holds in place of any category that is too rare to name."""
_DAYS = ("%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d-%m-%Y", "%d/%m/%Y", "%m/%d/%Y")
_TIMES = ("", " %H:%M:%S", " %H:%M", "T%H:%M:%S", "T%H:%M:%SZ")
NAMED_MONTHS = ("%d %b %Y", "%d-%b-%Y", "%b %d, %Y", "%d %B %Y", "%B %d, %Y")
DATE_FORMATS = (*(day + time for day in _DAYS for time in _TIMES), *NAMED_MONTHS)
EPOCH = datetime.datetime(1970, 1, 1)
_DAY = 86_400

Number = Annotated[float, Field(allow_inf_nan=False)]
ColumnType = Literal["category", "integer", "real", "date"]


@dataclass(frozen=True)
class ColumnSpec:
    """One column of a schema file. What is None is learnt. Dates count seconds from 1970."""

    name: str
    kind: ColumnType | Literal["id"] | None = None
    categories: tuple[str, ...] | None = None
    other: bool = False
    """Samples may hold `OTHER`, for cells that are none of the declared categories."""
    bounds: tuple[Number, Number] | None = None
    special: tuple[Number, ...] | None = None
    missing: tuple[str, ...] | None = None
    decimals: Annotated[int, Field(ge=0, le=MAX_DECIMALS)] | None = None
    format: str | None = None
    predicts: bool = True

    @property
    def complete(self) -> bool:
        if self.kind in (None, "id", "category"):
            return self.kind == "id" or self.categories is not None
        form = {"integer": 0, "real": self.decimals, "date": self.format}[self.kind]
        return None not in (form, self.bounds, self.special, self.missing)

    def column(self) -> "Column":
        """Convert a complete declaration, which is not of an id, to a `Column`."""
        if self.categories is not None:
            missing = (OTHER,) if self.other else ()
            return Column(
                self.name, "category", self.categories, missing=missing, predicts=self.predicts
            )
        assert self.kind in ("integer", "real", "date") and self.bounds
        decimals, step = self.decimals or 0, self.step
        low, high, *special = (
            number // step if step > 1 else number
            for number in (*self.bounds, *(self.special or ()))
        )
        while decimals and max(map(abs, (low, high, *special))) * 10**decimals >= LARGEST:
            decimals -= 1
        return Column(
            self.name,
            self.kind,
            bounds=(float(round(low, decimals)), float(round(high, decimals))),
            special=tuple(sorted({float(round(number, decimals)) for number in special})),
            missing=self.missing or (),
            decimals=decimals,
            format=self.format or "",
            predicts=self.predicts,
        )

    @property
    def step(self) -> int:
        """The seconds in one unit of a date column's numbers, or else 1."""
        return _DAY if self.kind == "date" and "%H" not in (self.format or "") else 1


@dataclass(frozen=True)
class Column:
    """A cell's value is its number, or its category's place. NaN is any other cell.

    A date's number counts days from 1970, or seconds if its `format` has a time.
    """

    name: str
    kind: ColumnType
    categories: tuple[str, ...] = ()
    bounds: tuple[Number, Number] = (0.0, 0.0)
    special: tuple[Number, ...] = ()
    """Numbers that samples keep exactly, even outside the bounds."""
    missing: tuple[str, ...] = ()
    """Marks for NaN, of which samples use the first. Without any, no sample is NaN."""
    decimals: Annotated[int, Field(ge=0, le=MAX_DECIMALS)] = 0
    format: str = ""
    predicts: bool = True
    """False for a column that derives from the target, which no scorer may then use."""

    @property
    def ordered(self) -> bool:
        return self.kind != "category"

    def declared(self) -> ColumnSpec:
        if not self.ordered:
            return ColumnSpec(
                self.name, "category", self.categories, bool(self.missing), predicts=self.predicts
            )
        form = ColumnSpec(self.name, self.kind, format=self.format or None, predicts=self.predicts)
        return replace(
            form,
            bounds=(self.bounds[0] * form.step, self.bounds[1] * form.step),
            special=tuple(number * form.step for number in self.special),
            missing=self.missing,
            decimals=self.decimals if self.kind == "real" else None,
        )


@dataclass(frozen=True)
class Table:
    columns: Annotated[tuple[Column, ...], Field(min_length=1)]
    target: str | None = None
    rows_per_person: Annotated[int, Field(ge=1)] = 1
    """A person with more rows than this weighs no more than one with this many."""

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def digest(self) -> str:
        facts = [
            (
                c.name,
                c.kind,
                c.categories,
                c.bounds,
                c.special,
                c.missing,
                c.decimals,
                c.format,
                c.predicts,
            )
            for c in self.columns
        ]
        return hashlib.sha256(
            repr((facts, self.target, self.rows_per_person)).encode()
        ).hexdigest()[:16]

    @property
    def target_index(self) -> int | None:
        return None if self.target is None else self.names.index(self.target)

    @property
    def task(self) -> Literal["classification", "regression"] | None:
        if self.target_index is None:
            return None
        return "regression" if self.columns[self.target_index].ordered else "classification"
