"""Facts about a user's table, read without noise: for public data, checks and the terminal."""

import functools
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace

import numpy as np

from ppds_bench.core.errors import refuse
from ppds_bench.data.sheets import find_column
from ppds_bench.data.user_data import DATASETS_KEPT
from ppds_bench.kinds.tables import fact_learning, id_columns
from ppds_bench.kinds.tables.analyses import checks
from ppds_bench.kinds.tables.column_types import typed
from ppds_bench.kinds.tables.columns import OTHER, Column, Table
from ppds_bench.kinds.tables.facts import TableFacts, TableOptions, placeholder_column
from ppds_bench.kinds.tables.rules import declaring, real_rows
from ppds_bench.kinds.tables.schema_analyses import with_header_names
from ppds_bench.kinds.tables.text import Cells
from ppds_bench.kinds.tables.user_table import UserTable
from ppds_bench.privacy.fact_queries import RARE, Queries

_FEWEST_ROWS = 2


def exact_facts(
    data: UserTable, reading: TableOptions, report: Callable[[str], None] = refuse
) -> TableFacts:
    """The declared facts, and the rest as the rows show them. No `read` fact may be exported.

    A problem that one row could cause or cure goes to `report`.
    """
    part, source = data.train, data.train.text.source
    columns, target = fact_learning.declared(part, reading)
    if all(column.kind == "id" for column in columns):
        refuse(f"Every column of {source} is an id, and is left out. Declare another kind.")
    declaring.check(reading.rules or (), tuple(columns), source)
    if len(part.rows) < _FEWEST_ROWS:
        report(f"{source} has only one row. Add more: a generator learns from many.")
    analyses = with_header_names(reading.analyses or (), list(part.text.columns), source)
    facts = _exact(data, reading)
    if facts.table:
        _check_cells(data, facts.table, report)
        real_rows.check(facts.table, part.text, report)
    if not facts.table or target in facts.left_out:
        which = f"the target {target!r} has no" if facts.table else "no column has a"
        report(
            f"In {source}, {which} value or range that {RARE} rows share. "
            "Add rows, or declare the columns with --schema."
        )
        facts = _with_placeholders(facts, target, replace(reading, analyses=analyses))
    public = facts.public_part().table
    assert public and facts.table
    if data.test:
        for name in public.names:
            find_column(data.test.text.columns, name, data.test.text.source, "as --train has")
    if problem := target_problem(public):
        refuse(f"In {source}, {problem}.")
    if problem := target_problem(facts.table):
        report(f"In {source}, {problem}.")
    checks.check(facts, analyses, columns, part.text)
    return facts


def _with_placeholders(facts: TableFacts, target: str | None, options: TableOptions) -> TableFacts:
    """The facts, with a placeholder for each undeclared column that was left out."""
    kept = facts.table.columns if facts.table else ()
    lost = [name for name in facts.left_out if name in facts.undeclared]
    most_rows = facts.table.rows_per_person if facts.table else options.rows_per_person or 1
    table = Table(
        (*kept, *map(placeholder_column, lost)), target, most_rows, options.analyses or ()
    )
    if facts.table:
        table = replace(facts.table, columns=table.columns, target=target)
    return replace(facts, table=table, shape=(len(table.columns),))


@functools.lru_cache(maxsize=DATASETS_KEPT)
def _exact(data: UserTable, options: TableOptions) -> TableFacts:
    share = 1 if options.count else 1 / max(data.training_share(options), 1e-9)
    return fact_learning.learn_in_memory(data, data.train.rows, options, share, Queries())


def _check_cells(data: UserTable, table: Table, report: Callable[[str], None]) -> None:
    text = data.train.text
    for column in table.columns:
        cells = text.columns[column.name]
        if is_unreadable(column, cells):
            report(
                f"{text.source}, column {column.name!r}: no cell suits its schema. The first is "
                f"{cells.texts[cells.index[0]][:40]!r}. Correct the schema."
            )


def is_unreadable(column: Column, cells: Cells) -> bool:
    """Whether no cell is a value, or a text for a missing one."""
    is_missing = cells.places_in(column.missing) >= 0
    return bool(np.isnan(typed(column).read(cells)).all() and not is_missing.any())


def target_problem(table: Table) -> str | None:
    """Why the table's target cannot be predicted, if so."""
    if table.target_index is None:
        return None
    target = table.columns[table.target_index]
    has_other = not target.ordered and bool(target.missing)
    if min_distinct_values(target) + has_other < 2:
        return f"the target {target.name!r} has one value. Choose another, or declare its values"
    if not any(column.predicts for column in table.columns if column is not target):
        return f"there is no column to predict {target.name!r} from. Drop data.target"
    return None


def min_distinct_values(column: Column) -> int:
    """A lower bound on the number of distinct values in the column."""
    if not column.ordered:
        return len(column.categories)
    return len({*column.bounds, *column.special, *column.values}) + len(column.marks)


def listed(names: Iterable[str]) -> str:
    return ", ".join(repr(name) for name in names)


def notes(data: UserTable, facts: TableFacts) -> list[str]:
    """Sentences on how the table is read. They count real rows, so they are never stored."""
    assert facts.table
    part, columns = data.train, facts.table.columns
    people = f" of {len(part.one_per_unit(part.rows)):,} people" if part.has_people else ""
    count = f"{part.row_count:,} rows" if part.is_sample else f"{len(part.rows):,} rows{people}"
    kinds = _counted_kinds(columns)
    kept = [name for name in part.text.columns if name not in facts.left_out]
    lines = [
        f"Read {count}, with columns of the kinds: {kinds}.",
        f"An export shows the names of those that it keeps: {listed(kept)}.",
    ]
    if part.is_sample:
        lines.append(f"A fit counts them all. Notes and scores use a sample of {len(part.text):,}.")
    lines += dict.fromkeys(note for p in (part, data.test) if p for note in p.text.notes)
    if facts.left_out:
        lines.append(f"Left out, as ids or free text: {listed(facts.left_out)}.")
    if not part.has_people:
        lines += id_columns.repeat_warnings(ids_of(data, facts), part.text)
    if beyond := len(part.text) - len(part.rows):
        lines.append(f"Left out, past a person's 1,000th row: {beyond:,}.")
    if shared := data.of_training_people.sum():
        lines.append(f"Left out of the test set, being of training people: {shared:,}.")
    for column in columns:
        if column.name not in facts.undeclared:
            lines += invalid_cell_notes(column, part.text.columns[column.name])
        elif _has_ambiguous_dates(column, part.text.columns[column.name]):
            lines.append(
                f"No date in {column.name!r} tells day from month. It is read as {column.format}; "
                "to read it otherwise, declare its format."
            )
    return lines + real_rows.notes(facts.table, part.text)


def ids_of(data: UserTable, facts: TableFacts) -> list[str]:
    """The columns that are declared as ids or look like them, whatever noise made of them."""
    if not facts.with_origin("learnt"):
        return id_columns.among(facts, data.train.text)
    exact = _exact(data, TableOptions(unit=data.train.unit, target=facts.schema.table.target))
    alike = id_columns.among(exact, data.train.text) if exact.table else exact.left_out
    return [
        name
        for name in data.train.text.columns
        if name in (alike if name in facts.undeclared else facts.left_out)
    ]


def _has_ambiguous_dates(column: Column, cells: Cells) -> bool:
    if column.kind != "date":
        return False
    formats, is_ambiguous = cells.dates.day_formats
    return bool(is_ambiguous.any() and is_ambiguous[formats >= 0].all())


def _may_be_codes(column: Column) -> bool:
    """Whether it lists values that lie far apart. Amounts have a 0 among theirs."""
    is_sparse = 0 < 10 * len(column.values) < column.bounds[1] - column.bounds[0]
    return is_sparse and 0 not in column.values


def misread_columns(fitted: Table, undeclared: Collection[str], data: UserTable) -> list[str]:
    """Sentences on the columns whose samples are of another sort than the rows show."""
    exact = _exact(data, TableOptions(unit=data.train.unit, target=fitted.target)).table
    seen, found = {column.name: column for column in exact.columns} if exact else {}, []
    for column in fitted.columns:
        if column.name not in undeclared or not (real := seen.get(column.name)):
            continue
        if min_distinct_values(column) + bool(column.missing) == 1 < min_distinct_values(real):
            found.append(
                f"{column.name!r} has values that are too rare to show beside its commonest"
            )
        elif column.ordered and not column.values and not real.ordered:
            found.append(f"{column.name!r} is drawn from a range, but looks like codes")
        elif column.kind == "integer" and not column.values and _may_be_codes(real):
            found.append(f"{column.name!r} is drawn from a range, but its few values may be codes")
        elif column.ordered and column.kind != real.kind and (column.format or real.format):
            found.append(f"{column.name!r} is read as {column.kind}, but looks like {real.kind}")
    return found


def _counted_kinds(columns: Iterable[Column]) -> str:
    """How many columns have each type, as in `2 integer, 1 date`."""
    counts = Counter(column.kind for column in columns)
    return ", ".join(f"{count} {kind}" for kind, count in counts.items())


def invalid_cell_notes(column: Column, cells: Cells) -> list[str]:
    """Sentences on the cells that the column's schema cannot read, or clips."""
    values, counts = typed(column).read(cells), cells.counts
    unread = np.isnan(values) & (cells.places_in(column.missing) < 0) & (counts > 0)
    outside = (values < column.bounds[0]) | (values > column.bounds[1])
    is_kept = np.isin(values, column.special) | (cells.places_in(column.marks) >= 0)
    if not column.missing:
        fate = "Not counted"
    elif column.ordered:
        fate = "Read as missing"
    else:
        fate = f"Read as {OTHER}"
    found = {
        fate: unread,
        "Clipped to its bounds": outside & ~is_kept & (counts > 0) & column.ordered,
    }
    return [
        f"{text}, in {column.name!r}: {counts[which].sum():,}, such as "
        f"{cells.texts[which.argmax()][:40]!r}."
        for text, which in found.items()
        if which.any()
    ]
