"""A table as its holder sees it, without noise: for public data, checks and the terminal."""

import functools
from collections.abc import Iterable

import numpy as np

from ppds_bench.core import UsageError
from ppds_bench.core.facts import Facts, Reading
from ppds_bench.core.tables.columns import OTHER, Column
from ppds_bench.data.own import DATASETS_KEPT
from ppds_bench.data.tables import facts as learning
from ppds_bench.data.tables.askers import RARE, Exact
from ppds_bench.data.tables.own import OwnTable
from ppds_bench.data.tables.text import Cells, named

_FEWEST_ROWS = 2


@functools.lru_cache(maxsize=DATASETS_KEPT)
def expected(data: OwnTable, reading: Reading) -> Facts:
    """What is declared, and what the rows show of the rest. No `read` fact may be exported."""
    part, source = data.train, data.train.text.source
    if len(part.rows) < _FEWEST_ROWS:
        raise UsageError(f"{source} has only one row. Add more: a generator learns from many.")
    rows = part.rows
    share = 1 if reading.count else 1 / max(data.training_share(reading), 1e-9)
    facts = learning.learn(data, rows, reading, share, Exact(), "read")
    target = learning.declared(part, reading)[1]
    if not facts.table or (target and target in facts.left_out):
        which = f"the target {target!r} has no" if facts.table else "no column has a"
        raise UsageError(
            f"In {source}, {which} value or range that {RARE} rows share. "
            "Add rows, or declare the columns with --schema."
        )
    for column in facts.table.columns:
        cells = part.text.columns[column.name]
        if np.isnan(cells.values(column)).all() and not set(cells.texts) & set(column.missing):
            raise UsageError(
                f"{source}, column {column.name!r}: no cell suits its schema. The first is "
                f"{cells.texts[cells.index[0]][:40]!r}. Correct the schema."
            )
        if data.test:
            named(data.test.text.columns, column.name, data.test.text.source, "as --train has")
    if target:
        _check_target(facts, source)
    return facts


def _check_target(facts: Facts, source: str) -> None:
    assert facts.table and facts.table.target_index is not None
    column = facts.table.columns[facts.table.target_index]
    if values_of(column) < 2:
        raise UsageError(f"{source}: the target {column.name!r} has one value. Choose another.")
    if not any(other.predicts for other in facts.table.columns if other is not column):
        raise UsageError(
            f"{source} has no column to predict {column.name!r} from. Drop data.target."
        )


def values_of(column: Column) -> int:
    """At least so many differ."""
    return len({*column.bounds, *column.special}) if column.ordered else len(column.categories)


def listed(names: Iterable[str]) -> str:
    return ", ".join(repr(name) for name in names)


def notes(data: OwnTable, facts: Facts) -> list[str]:
    """How the table is read. These count real rows, so they are never stored."""
    assert facts.table
    part, columns = data.train, facts.table.columns
    people = f" of {len(part.firsts(part.rows)):,} people" * part.has_people
    kinds = (
        f"{sum(c.kind == kind for c in columns)} {kind}"
        for kind in dict.fromkeys(c.kind for c in columns)
    )
    lines = [
        f"Read {len(part.rows):,} rows{people}, with columns of the kinds: {', '.join(kinds)}.",
        f"An export shows their names: {listed(part.text.columns)}.",
    ]
    lines += dict.fromkeys(note for p in (part, data.test) if p for note in p.text.notes)
    if facts.left_out:
        lines.append(f"Left out, as ids or free text: {listed(facts.left_out)}.")
    if ids := [name for name in facts.left_out if _repeats(part.text.columns[name])] * (not people):
        lines.append(f"If {ids[0]!r} names people, protect each whole: add data.unit={ids[0]}.")
    if beyond := len(part.text) - len(part.rows):
        lines.append(f"Left out, past a person's 1,000th row: {beyond:,}.")
    for column in columns:
        if column.name not in facts.undeclared:
            lines += misfits(column, part.text.columns[column.name])
    return lines


def _repeats(cells: Cells) -> bool:
    return len(cells.texts) < 0.9 * len(cells.index)


def misfits(column: Column, cells: Cells) -> list[str]:
    values, counts = cells.values(column), np.bincount(cells.index, minlength=len(cells.texts))
    unread = np.isnan(values) & np.array([text not in column.missing for text in cells.texts])
    outside = (values < column.bounds[0]) | (values > column.bounds[1])
    fate = (
        "Not counted"
        if not column.missing
        else "Read as missing"
        if column.ordered
        else f"Read as {OTHER}"
    )
    found = {
        fate: unread,
        "Clipped to its bounds": outside & ~np.isin(values, column.special) & column.ordered,
    }
    return [
        f"{text}, in {column.name!r}: {counts[which].sum():,}, such as "
        f"{cells.texts[which.argmax()][:40]!r}."
        for text, which in found.items()
        if which.any()
    ]
