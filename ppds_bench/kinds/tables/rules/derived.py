"""Keeps rules by construction: a method models other columns, from which some are worked out.

`total == drugs + theatre` leaves `total` out. `discharged >= admitted` has the gap between the two
modelled in place of `discharged`. All this follows from the table's public facts alone.

The method still models a computed column if it is the target, is used by an analysis, or may be
missing. The target and the columns of analyses are never replaced by a gap: the other column is, or
else the row is drawn again.
"""

import contextlib
import functools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ppds_bench.core import Records, UsageError
from ppds_bench.core.arrays import Floats
from ppds_bench.core.records import SampledRecords
from ppds_bench.kinds.tables.column_types import typed
from ppds_bench.kinds.tables.column_types.ordered import Ordered
from ppds_bench.kinds.tables.columns import LARGEST, Column, Table
from ppds_bench.kinds.tables.rules.evaluation import YES, Mask, Rows, missing_categories
from ppds_bench.kinds.tables.rules.syntax import (
    Amount,
    Arithmetic,
    Clause,
    Comparison,
    Name,
    clauses_of,
    names_in,
    walk,
)

_WIDE_GAP = 1000
"""A gap of more steps than this gets growing bins, since it may well be short beside its range."""


@dataclass(frozen=True)
class Derived:
    """A column that equals `base`, plus a modelled `gap` of some steps if there is one."""

    clause: Clause
    column: Column
    base: Amount
    is_modelled: bool
    """Whether the method gets the column too. Its own value then stays where the rule is silent."""
    gap: Column | None = None
    direction: int = 1
    """-1 if the gap is taken from the base."""

    @property
    def inputs(self) -> list[str]:
        return names_in(self.base) + (names_in(self.clause.when) if self.clause.when else [])

    def base_values(self, rows: Rows) -> Floats:
        """The base as values of the column. NaN where it does not decide the column."""
        values = rows.as_stored(self.column.name, self.base)
        applies = self._is_ordinary(rows)
        if self.clause.when:
            applies &= rows.truths(self.clause.when) == YES
        if self.gap and isinstance(self.base, Name):
            low, high = (source := rows.column(self.base.name)).bounds
            outside = [value for value in source.special if not low <= value <= high]
            applies &= ~np.isin(rows.stored(source.name), outside)
        return np.where(applies, values, np.nan)

    def _is_ordinary(self, rows: Rows) -> Mask:
        """Where the column is neither missing nor a mark, nor a special value beside a gap."""
        values = rows.stored(self.column.name)
        if not self.is_modelled:
            return np.ones(len(values), bool)
        if not isinstance(grid := typed(self.column), Ordered):
            return ~np.isin(values, np.flatnonzero(missing_categories(self.column)))
        kept = [*grid.mark_values, *(self.column.special if self.gap else ())]
        return ~np.isnan(values) & ~np.isin(values, kept)

    def gaps(self, rows: Rows) -> Floats:
        grid, base, own = self._grid, self.base_values(rows), rows.stored(self.column.name)
        return (grid.to_steps(own) - grid.to_steps(base)) * self.direction

    def values(self, rows: Rows, gaps: Floats | None = None) -> Floats:
        """The column, worked out where that can be done and else as it is."""
        values = self.base_values(rows)
        if gaps is not None:
            steps = self._grid.to_steps(values) + gaps * self.direction
            values = np.where(np.isnan(steps), np.nan, self._grid.from_steps(np.nan_to_num(steps)))
        return np.where(np.isnan(values), rows.stored(self.column.name), values)

    @property
    def _grid(self) -> Ordered:
        grid = typed(self.column)
        assert isinstance(grid, Ordered)
        return grid


@dataclass(frozen=True)
class Construction:
    """Converts between a table's rows and those that its method models."""

    table: Table
    clauses: tuple[Clause, ...]
    derived: tuple[Derived, ...]
    """Each comes after those that it needs."""

    @cached_property
    def modelled(self) -> Table:
        """The table that a method is given. The gaps come last."""
        absent = {each.column.name for each in self.derived if not each.is_modelled}
        kept = [column for column in self.table.columns if column.name not in absent]
        gaps = [each.gap for each in self.derived if each.gap]
        return replace(self.table, columns=(*kept, *gaps), rules=())

    @cached_property
    def _kept(self) -> list[int]:
        """The places of the table's columns that the method gets."""
        modelled = set(self.modelled.names)
        return [place for place, name in enumerate(self.table.names) if name in modelled]

    def sources(self, names: list[str]) -> list[int]:
        """The places in the modelled table of these columns and of their gaps."""
        gaps = [each.gap.name for each in self.derived if each.gap and each.column.name in names]
        return [place for place, name in enumerate(self.modelled.names) if name in names + gaps]

    def modelled_records(self, records: Records) -> Records:
        """Real rows for the method. Each is mended, converted or left out by its own values."""
        if isinstance(records, SampledRecords):
            sample, parts = self.modelled_records(records[:]), records.parts
            return SampledRecords(
                sample.x, person=sample.person, parts=lambda: map(self.modelled_records, parts())
            )
        rows = Rows(self.table, values := self.mended(records.x))
        gaps = [each.gaps(rows) for each in self.derived if each.gap]
        modelled = np.column_stack([values[:, self._kept], *gaps])
        return replace(records, x=modelled)[rows.broken(self.clauses) == 0]

    def mended(self, real: Floats) -> Floats:
        """The rows, with each column that equals an expression computed again."""
        rows = Rows(self.table, values := np.array(real, order="F"))
        for each in self.derived:
            if not each.gap:
                rows.stored(each.column.name)[:] = each.values(rows)
        return values

    def restored(self, modelled: Floats) -> Floats:
        """The method's rows as the table's. They may still break a rule or a bound."""
        values = np.full((len(modelled), len(self.table.columns)), np.nan, order="F")
        values[:, self._kept] = modelled[:, : len(self._kept)]
        rows, gaps = Rows(self.table, values), iter(modelled[:, len(self._kept) :].T)
        for each in self.derived:
            rows.stored(each.column.name)[:] = each.values(rows, next(gaps) if each.gap else None)
        return values

    def faults(self, values: Floats) -> Floats:
        """For each restored row, its broken clauses plus the values that no sample may hold."""
        rows = Rows(self.table, values)
        counts = rows.broken(self.clauses).astype(float)
        for each in self.derived:
            counts += ~typed(each.column).allows(rows.stored(each.column.name))
        return counts


def applying(table: Table) -> list[Clause]:
    """The clauses of those rules whose columns the table has."""
    found = []
    for rule in table.rules:
        with contextlib.suppress(UsageError):
            found += clauses_of(rule, table.names)
    return found


@functools.lru_cache(maxsize=16)
def construction(table: Table) -> Construction:
    """Equations come first, since hardly a row meets one by chance. Then earlier rules do."""
    clauses = applying(table)
    chosen: list[Derived] = []
    for find in (_computed, _with_gap):
        for clause in clauses:
            options = (option for option in find(clause, table) if _suits(option, chosen))
            if option := next(options, None):
                chosen.append(option)
    return Construction(table, tuple(clauses), tuple(_in_order(chosen)))


def _suits(option: Derived, chosen: list[Derived]) -> bool:
    """Whether its column is still free, and would not be needed to work out itself."""
    rivals = [each for each in chosen if each.column.name == option.column.name]
    if not all(each.clause.when and option.clause.when for each in rivals):
        return False
    return len(_in_order([*chosen, option])) > len(chosen)


def _in_order(derived: list[Derived]) -> list[Derived]:
    """Each after those that it needs. Any that need themselves are dropped."""
    ordered: list[Derived] = []
    waiting = [(each, set(each.inputs)) for each in derived]
    while True:
        unknown = {each.column.name for each, _ in waiting}
        if not (ready := [each for each, inputs in waiting if not inputs & unknown]):
            return ordered
        ordered += ready
        waiting = [(each, inputs) for each, inputs in waiting if inputs & unknown]


def _column(table: Table, name: str) -> Column:
    return table.columns[table.names.index(name)]


def _may_be_unknown(column: Column) -> bool:
    return bool(column.missing or column.marks or missing_categories(column).any())


def _is_needed(table: Table, name: str) -> bool:
    """Whether a method must see the column's own values, to keep its ties to the others."""
    return name == table.target or name in table.analysed


def _computed(clause: Clause, table: Table) -> Iterator[Derived]:
    """The ways to keep an equation by computing one of its columns."""
    match clause.then:
        case Comparison("==", left, right) if not isinstance(right, str):
            solutions = [*_solved(left, right), *_solved(right, left)]
        case _:
            return
    for name, base in sorted(solutions, key=lambda pair: Name(pair[0]) not in (left, right)):
        if not names_in(base):
            continue
        columns = [_column(table, each) for each in (name, *names_in(base))]
        divides = any(
            isinstance(node, Arithmetic) and node.sign == "/" and names_in(node.right)
            for node in walk(base)
        )
        may_be_silent = bool(clause.when) or any(map(_may_be_unknown, columns))
        is_modelled = may_be_silent or divides or _is_needed(table, name)
        yield Derived(clause, columns[0], base, is_modelled)


def _solved(side: Amount, other: Amount) -> Iterator[tuple[str, Amount]]:
    """Each column that `side` adds or subtracts, last first, and what `side == other` makes it."""
    match side:
        case Name(name):
            yield name, other
        case Arithmetic("+", left, right):
            yield from _solved(right, Arithmetic("-", other, left))
            yield from _solved(left, Arithmetic("-", other, right))
        case Arithmetic("-", left, right):
            yield from _solved(left, Arithmetic("+", other, right))
            yield from _solved(right, Arithmetic("-", left, other))


def _with_gap(clause: Clause, table: Table) -> Iterator[Derived]:
    """The ways to keep an order between two columns by modelling the gap between them."""
    match clause:
        case Clause(_, None, Comparison(sign, Name(first), Name(second))) if sign[0] in "<>":
            low, high = (_column(table, n) for n in (first, second)[:: 1 if "<" in sign else -1])
        case _:
            return
    if low.kind != high.kind and {low.kind, high.kind} != {"integer", "real"}:
        return
    options = [(high, low, 1), (low, high, -1)]
    for column, base, direction in sorted(options, key=lambda option: _has_no_base(option[1])):
        grid = typed(column)
        if not isinstance(grid, Ordered) or column.values or _is_needed(table, column.name):
            continue
        ends = Rows(Table((low, high)), np.array([[low.bounds[0], high.bounds[1]]]))
        steps = [grid.to_steps(ends.as_stored(column.name, Name(c.name)))[0] for c in (low, high)]
        if not (least := float("=" not in sign)) <= (most := float(steps[1] - steps[0])) < LARGEST:
            continue
        is_modelled = _may_be_unknown(column) or bool(column.special) or _has_no_base(base)
        name = f"{high.name} - {low.name}"
        while name in table.names:
            name += " "
        gap = Column(
            name,
            "integer",
            bounds=(least, most),
            missing=("",) * is_modelled,
            log_from=float(most > _WIDE_GAP),
        )
        yield Derived(clause, column, Name(base.name), is_modelled, gap, direction)


def _has_no_base(column: Column) -> bool:
    """Whether some of its values are none that a gap can start from, such as 9999-12-31."""
    low, high = column.bounds
    return _may_be_unknown(column) or not all(low <= value <= high for value in column.special)
