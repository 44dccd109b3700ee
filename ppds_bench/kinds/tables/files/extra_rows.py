"""Leaves out a row of units below the header, and a row of totals at the end.

A row's own cells say whether it looks like one of these. If many rows do, they are records. One in
its usual place is left out. Anything between is refused, so that one more record never decides
whether another is counted. Where a column names people, a row with an id is always a record.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ppds_bench.core import UsageError
from ppds_bench.data.sheets import find_column
from ppds_bench.kinds.tables.facts import TableOptions
from ppds_bench.kinds.tables.spelling import arrays
from ppds_bench.kinds.tables.text import Cells, RawTable

_MANY = 3
_TOTAL = r"(?i:(?:grand |overall )?totals?|sum|summe|gesamt|insgesamt|totale|totaal|somme):?"
_UNIT = (
    r"(?i:[kmµμunpd]?(?:g|mol|l)/[\pL0-9²³./]+|(?:kg|iu|u|km|m|ms|beats)/[\pL0-9²³./]+"
    r"|[kmµμn]g|[kcm]m|[mdµμ]l|mmol|mm ?hg|kpa|bpm|kcal|lbs?|°[cf]|%|‰"
    r"|years?|yrs?|months?|weeks?|days?|hours?|hrs?|min(?:utes?)?|sec(?:onds?)?|ms"
    r"|eur|usd|gbp|chf|[€$£]|yyyy-mm-dd|dd[./]mm[./]yyyy|mm/dd/yyyy)"
)
_ANY_UNIT = rf"{_UNIT}|[(\[](?:{_UNIT}|[a-zA-Z])[)\]]"
Mask = NDArray[np.bool_]


def _rows_with(text: RawTable, pattern: str, others: Callable[[Cells], Mask]) -> Mask:
    """The rows in which a cell matches the pattern, and each other cell is one of the `others`."""
    columns = list(text.columns.values())
    # One call for all columns, since compiling the pattern takes longer than matching it.
    of_all = arrays.matches(pa.concat_arrays([cells.distinct for cells in columns]), pattern)
    matching = np.split(of_all, np.cumsum([len(cells.distinct) for cells in columns])[:-1])
    found = np.zeros(len(text), bool)
    for cells, is_match in zip(columns, matching, strict=True):
        if is_match.any():
            found |= is_match[cells.index]
    for cells, is_match in zip(columns, matching, strict=True):
        if found.any():
            found &= (is_match | others(cells))[cells.index]
    return found


def _look_like_units(text: RawTable) -> Mask:
    return _rows_with(text, _ANY_UNIT, lambda cells: arrays.matches(cells.distinct, "[-a-zA-Z]?"))


def _look_like_totals(text: RawTable) -> Mask:
    def is_number_or_empty(cells: Cells) -> Mask:
        return ~np.isnan(cells.numbers.values) | (cells.places_in([""]) >= 0)

    return _rows_with(text, _TOTAL, is_number_or_empty)


@dataclass
class _Suspects:
    """The rows that look like one sort of extra row. They are held back while they are few."""

    noun: str
    looks_like: Callable[[RawTable], Mask]
    places: list[int] = field(default_factory=list)
    held: list[RawTable] = field(default_factory=list)

    def hold(self, text: RawTable, rows_above: int, taken: Mask, is_record: Mask) -> Mask:
        """Which rows of this batch are held back."""
        found = np.zeros(len(text), bool)
        if len(self.places) < _MANY:
            found = self.looks_like(text) & ~taken & ~is_record
            self.places += (rows_above + np.flatnonzero(found)[:_MANY]).tolist()
        if len(self.places) >= _MANY:
            return np.zeros(len(text), bool)
        if found.any():
            self.held.append(text.without(~found))
        return found


def without_units_and_totals(
    batches: Iterable[RawTable], options: TableOptions
) -> Iterator[RawTable]:
    units, totals = _Suspects("units", _look_like_units), _Suspects("totals", _look_like_totals)
    rows, waiting, source = 0, None, ""
    for text in batches:
        taken, is_record = np.zeros(len(text), bool), _sure_records(text, options)
        for suspects in (units, totals):
            taken |= suspects.hold(text, rows, taken, is_record)
        rows, source = rows + len(text), text.source
        if not taken.all():
            if waiting:
                yield waiting
            waiting = text.without(taken)
    notes = []
    for suspects, usual_place in ((units, 0), (totals, rows - 1)):
        if len(suspects.places) >= _MANY and not options.unit:
            yield from suspects.held
        elif suspects.places == [usual_place]:
            notes.append(
                f"Row {usual_place + 1:,} below the header holds {suspects.noun}, and is left out."
            )
        elif suspects.places:
            raise UsageError(
                f"{source}, row {suspects.places[0] + 1:,} below the header looks "
                f"like a row of {suspects.noun}. Remove it; or, if it is a record, list its "
                "column's categories in --schema."
            )
    if waiting:
        yield replace(waiting, notes=(*waiting.notes, *notes))


def _sure_records(text: RawTable, options: TableOptions) -> Mask:
    """The rows with a person's id, or with a word such as Total or kg that the schema lists."""
    found = np.zeros(len(text), bool)
    by_name = {name.casefold(): cells for name, cells in text.columns.items()}
    if options.unit:
        ids = text.columns[find_column(text.columns, options.unit, text.source, "data.unit")]
        found |= ~arrays.matches(ids.distinct, f"|{_TOTAL}")[ids.index]
    for column in options.columns or ():
        listed = Cells.of([*(column.categories or ()), *(column.marks or ())]).distinct
        words = listed.filter(arrays.matches(listed, f"{_TOTAL}|{_ANY_UNIT}")).to_pylist()
        if words and (cells := by_name.get(column.name.casefold())):
            found |= (cells.places_in(words) >= 0)[cells.index]
    return found
