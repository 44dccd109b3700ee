"""Turns a method's rows into rows that obey every rule, or that meet a condition too.

It reads only the generator's samples and the table's public facts, so it spends no ε.
"""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from ppds_bench.core import UsageError
from ppds_bench.core.arrays import Floats, Ints
from ppds_bench.kinds.tables.column_types import typed
from ppds_bench.kinds.tables.columns import Table
from ppds_bench.kinds.tables.row_source import RowSource
from ppds_bench.kinds.tables.rules.derived import Construction, Derived, construction
from ppds_bench.kinds.tables.rules.evaluation import NO, YES, Mask, Rows
from ppds_bench.kinds.tables.rules.syntax import All, Clause, Condition, names_in

LEAST_OBEYING, LEAST_MEETING = 0.01, 0.001
"""The shares of a generator's rows below which sampling is refused."""
_EVIDENCE = 50
"""A share is judged on so many rows that one at the limit would give this many."""
_FEWEST_ROWS, _MOST_ROWS, _MOST_CELLS = 2000, 250_000, 2**24
_REDRAW_ROUNDS, _EXCHANGE_ROUNDS, _COPY_ROUNDS = 4, 3, 2

Filter = Callable[[Floats, np.random.Generator], Floats]


def obeying(source: RowSource, table: Table) -> RowSource:
    """From rows of the modelled table to rows of this one that break no rule."""
    built = construction(table)

    def kept(modelled: Floats, random: np.random.Generator) -> Floats:
        values, is_sound = repaired(built, modelled, random)
        return values[is_sound]

    def problem(modelled: Floats) -> str:
        return (
            f"Under {LEAST_OBEYING:.0%} of the generator's rows obey the rules. "
            f"{commonest_fault(built, modelled)} Change the rules or the bounds, and fit again. "
            "On private data this fit's ε stays spent."
        )

    return _filtered("rules", source, table, kept, LEAST_OBEYING, problem)


def meeting(source: RowSource, table: Table, condition: Condition) -> RowSource:
    """The source's rows that are known to meet the condition."""

    def kept(values: Floats, random: np.random.Generator) -> Floats:
        return values[Rows(table, values).truths(condition) == YES]

    def problem(values: Floats) -> str:
        return (
            f"Fewer than 1 in {1 / LEAST_MEETING:,.0f} of the generator's rows meet --where, so it "
            "knows too little of such rows. Widen the condition."
        )

    return _filtered("where", source, table, kept, LEAST_MEETING, problem)


def _filtered(
    step: str,
    source: RowSource,
    table: Table,
    kept: Filter,
    least: float,
    problem: Callable[[Floats], str],
) -> RowSource:
    """Draws until enough rows are kept. The first rows come once the share is known to suffice."""
    most = min(_MOST_ROWS, max(_MOST_CELLS // len(table.columns), _FEWEST_ROWS))

    def rows(count: int, seed: int) -> Iterator[Floats]:
        random = np.random.default_rng([seed, *step.encode()])
        held: list[Floats] = []
        drawn = passed = 0
        while count:
            lacking = count - sum(map(len, held))
            wanted = 1.1 * lacking * drawn / max(passed, 1) if drawn else lacking
            if drawn and passed < _EVIDENCE:
                wanted = _EVIDENCE / least - drawn
            size = min(max(math.ceil(wanted), _FEWEST_ROWS), most)
            batch = np.concatenate(list(source(size, seed)))
            held.append(kept(batch, random))
            drawn, passed, seed = drawn + size, passed + len(held[-1]), int(random.integers(2**32))
            if passed < _EVIDENCE and drawn < _EVIDENCE / least:
                continue
            if passed < least * drawn and passed == sum(map(len, held)):
                raise UsageError(problem(batch))
            ready, held = np.concatenate(held), []
            if len(ready) > count:  # A plug-in's rows may come in an order.
                ready = ready[random.permutation(len(ready))[:count]]
            count -= len(ready)
            yield np.ascontiguousarray(ready)

    return rows


def repaired(
    built: Construction, modelled: Floats, random: np.random.Generator
) -> tuple[Floats, Mask]:
    """The method's rows as the table's, and which of them now obey every rule."""
    modelled = np.array(modelled, order="F")
    for gap in (each.gap for each in built.derived if each.gap):
        _fill(Rows(built.modelled, modelled).stored(gap.name), random)
    pool = _Pool(built, modelled, random)
    for derived, _ in itertools.product(built.derived, range(_REDRAW_ROUNDS)):
        pool.redraw(derived)
    conditional = _conditional(built.clauses)
    for mend in (*[pool.exchange] * _EXCHANGE_ROUNDS, *[pool.copy] * _COPY_ROUNDS):
        for clause in conditional if pool.faults.any() else ():
            mend(clause)
    pool.clip_gaps()
    return pool.values, pool.faults == 0


def _conditional(clauses: Sequence[Clause]) -> list[Clause]:
    """Each if/then clause; then those with one `if` together, for columns that must move as one."""
    single = [clause for clause in clauses if clause.when]
    groups: dict[Condition | None, list[Clause]] = {}
    for clause in single:
        groups.setdefault(clause.when, []).append(clause)
    several = (group for group in groups.values() if len(group) > 1)
    return single + [g[0]._replace(then=All(tuple(clause.then for clause in g))) for g in several]


def _fill(gaps: Floats, random: np.random.Generator) -> None:
    """Give each missing gap that of another row. It is used only where both its ends are known."""
    if (is_missing := np.isnan(gaps)).any() and not is_missing.all():
        gaps[is_missing] = random.choice(gaps[~is_missing], is_missing.sum())


class _Pool:
    """Rows of which the broken ones are mended in a few columns, with values of the others.

    Drawing such a row again would make its kind of row rarer, in every column that goes with it.
    """

    def __init__(self, built: Construction, modelled: Floats, random: np.random.Generator) -> None:
        self._built, self._modelled, self._random = built, modelled, random
        self.values = built.restored(modelled)
        self.faults = built.faults(self.values)

    def redraw(self, derived: Derived) -> None:
        """Where no sample may hold a derived value, take another row's gap or inputs."""
        own = Rows(self._built.table, self.values).stored(derived.column.name)
        allowed = typed(derived.column).allows(own)
        needy, able = np.flatnonzero(~allowed), np.flatnonzero(allowed)
        names = [derived.gap.name] if derived.gap else names_in(derived.base)
        if len(needy) and len(able):
            self._try(names, needy[None], self._random.choice(able, (1, len(needy))))

    def clip_gaps(self) -> None:
        """End at the bound each gap that still passes it, as real values beyond it do."""
        rows = Rows(self._built.table, self.values)
        for column in (each.column for each in self._built.derived if each.gap):
            own = rows.stored(column.name)
            if (wrong := ~typed(column).allows(own)).any():
                own[wrong] = own[wrong].clip(*column.bounds)
                self.faults[wrong] = self._built.faults(self.values[wrong])

    def exchange(self, clause: Clause) -> None:
        """Exchange `then` values with rows that do not need theirs. No column's counts change."""
        applies, fails = self._sorted(clause)
        needy, able = np.flatnonzero(applies & fails), np.flatnonzero(~applies & ~fails)
        if count := min(len(needy), len(able)):
            pairs = np.stack([self._random.choice(r, count, replace=False) for r in (needy, able)])
            self._try(_only_in_then(clause), pairs, pairs[::-1])

    def copy(self, clause: Clause) -> None:
        """Copy `then` values from sound rows that meet the `if`, or else from any that fit."""
        applies, fails = self._sorted(clause)
        needy, sound = np.flatnonzero(applies & fails), applies & (self.faults == 0)
        able = np.flatnonzero(sound if sound.any() else ~fails)
        if len(needy) and len(able):
            givers = self._random.choice(able, (1, len(needy)))
            self._try(_only_in_then(clause), needy[None], givers)

    def _sorted(self, clause: Clause) -> tuple[Mask, Mask]:
        """The rows that meet the `if`, and those that fail the `then`."""
        assert clause.when
        rows = Rows(self._built.table, self.values)
        return rows.truths(clause.when) == YES, rows.truths(clause.then) == NO

    def _try(self, names: list[str], takers: Ints, givers: Ints) -> None:
        """Give the takers the givers' values in these columns, where that helps.

        Each column of `takers` has a broken row, and any partner. They change together, and only
        if the first gets better and no partner worse.
        """
        built, places = self._built, self._built.sources(names)
        tried = self._modelled[takers]
        tried[..., places] = self._modelled[givers[..., None], places]
        restored = built.restored(tried.reshape(takers.size, -1))
        after, before = built.faults(restored).reshape(takers.shape), self.faults[takers]
        helps = (after[0] < before[0]) & (after <= before).all(0)
        changed = takers[:, helps]
        self._modelled[changed], self.faults[changed] = tried[:, helps], after[:, helps]
        self.values[changed] = restored.reshape(*takers.shape, -1)[:, helps]


def _only_in_then(clause: Clause) -> list[str]:
    assert clause.when
    return [name for name in names_in(clause.then) if name not in names_in(clause.when)]


def commonest_fault(built: Construction, modelled: Floats) -> str:
    """A sentence on why most of these rows of the method's are drawn again."""
    rows = Rows(built.table, values := built.restored(modelled))
    counts = {f"They break `{c.rule}`.": rows.broken([c]).sum() for c in built.clauses}
    for each in built.derived:
        alone = Construction(built.table, (), (each,)).faults(values).sum()
        counts[f"`{each.clause.rule}` takes {each.column.name!r} out of its bounds."] = alone
    return max(counts, key=counts.__getitem__)
