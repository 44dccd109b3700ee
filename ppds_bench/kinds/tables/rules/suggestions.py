"""Finds rules that hold in all rows, for the draft of a schema.

A rule is suggested only if many rows would break it were its columns unrelated. So it is seldom a
coincidence, and the values that it names are those of many rows.
"""

import itertools
import json
import keyword
from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

from ppds_bench.core.arrays import Floats, Ints
from ppds_bench.data.schema_file import as_yaml
from ppds_bench.kinds.tables.columns import Column, Rule, Table
from ppds_bench.kinds.tables.rules.evaluation import Mask, Rows, rule_seconds
from ppds_bench.kinds.tables.rules.syntax import MOST_CHARACTERS, Name, clauses_of, names_in
from ppds_bench.kinds.tables.text import RawTable
from ppds_bench.kinds.tables.user_table import values_of

_HEADING = "rules:  # these hold in your rows; keep those that must hold in any row"
MOST_SUGGESTED, MOST_COLUMNS = 40, 100
_BY_CHANCE = 20
"""The rows that would break a rule if its columns were unrelated must be at least so many."""
_SEARCHED_ROWS, _MOST_LISTED, _FEW_INTEGERS = 20_000, 12, 20


class _Levels(NamedTuple):
    """A column's rows in a few groups, with the condition for each that has one."""

    column: Column
    codes: Ints
    conditions: list[str | None]


def draft_lines(table: Table, text: RawTable, voters: Ints, hidden: Collection[str]) -> list[str]:
    """The part of a draft that suggests rules, on all columns but the hidden ones.

    `voters` has one row of each person, so that no rule rests on the many rows of one.
    """
    columns = tuple(column for column in table.columns if column.name not in hidden)
    if len(columns) < 2:
        return []
    shown = Table(columns[:MOST_COLUMNS])
    values = values_of(text, shown)
    rules = suggested(shown, values[np.sort(voters)])
    holding = (r for r in rules if not Rows(shown, values).broken(clauses_of(r, shown.names)).any())
    lines = [f"  # {as_line(rule)}" for rule in holding]
    return [_HEADING, *lines] if lines else []


def suggested(table: Table, values: Floats) -> list[Rule]:
    """Equations first, then orders, then if/then rules; the strongest of each first."""
    columns = table.columns
    some = Rows(table, np.asfortranarray(values[:: -(-len(values) // _SEARCHED_ROWS)]))
    amounts = {c: some.numbers(Name(c.name)).values for c in columns if c.ordered}
    levels = [_levels(column, some) for column in columns]
    candidates = itertools.chain(_sums(amounts), _orders(amounts), _implications(levels, amounts))
    rows, random, found = Rows(table, values), np.random.default_rng(0), []
    # A rule must be broken by unrelated rows that obey the earlier ones, or else it adds nothing.
    unrelated = Rows(table, random.permuted(values[:_SEARCHED_ROWS], axis=0))
    broken: dict[frozenset[str], Mask] = {}
    for rule in candidates:
        if len(str(rule)) > MOST_CHARACTERS:
            continue
        clauses = clauses_of(rule, table.names)
        new, names = unrelated.broken(clauses) > 0, frozenset(names_in(clauses[0].condition))
        earlier = broken.setdefault(names, np.zeros(len(new), bool))
        if (new & ~earlier).sum() >= _BY_CHANCE and not rows.broken(clauses).any():
            earlier |= new
            found.append(rule)
            if not rule.when:  # That a sum exceeds its parts is no news.
                pairs = map(frozenset, itertools.combinations(names, 2))
                broken |= {pair: np.ones_like(new) for pair in pairs if len(names) > 2}
        if len(found) == MOST_SUGGESTED:
            break
    return found


def as_line(rule: Rule) -> str:
    """The rule as an item of a schema file's list."""

    def quoted(text: str) -> str:
        is_plain = text.isprintable() and not set(text) & set(",:#[]{}?") and text[0].isalpha()
        if is_plain:
            return text
        return f"'{text}'" if text.isprintable() and "'" not in text else as_yaml(text)

    return (
        f"- {{if: {quoted(rule.when)}, then: {quoted(rule.then)}}}"
        if rule.when
        else f"- {quoted(rule.then)}"
    )


def _text(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _name(column: Column) -> str:
    is_plain = column.name.isidentifier() and not keyword.iskeyword(column.name)
    return column.name if is_plain else f"col({_text(column.name)})"


def _sums(amounts: dict[Column, Floats]) -> Iterator[Rule]:
    """Each column that least squares shows to be a sum or difference of earlier ones."""
    basis: list[Column] = []
    for column in sorted(amounts, key=lambda column: np.isnan(amounts[column]).sum()):
        matrix = np.column_stack([amounts[each] for each in (*basis, column)])
        matrix = matrix[~np.isnan(matrix).any(1)][:1000]
        if len(matrix) < len(basis) + _BY_CHANCE or not np.ptp(matrix[:, -1]):
            continue
        factors = np.linalg.lstsq(matrix[:, :-1], matrix[:, -1])[0].round().clip(-1, 1)
        if not np.allclose(matrix[:, :-1] @ factors, matrix[:, -1], rtol=1e-12, atol=1e-9):
            basis.append(column)
            continue
        left = [column, *itertools.compress(basis, factors < 0)]
        sides = sorted([left, list(itertools.compress(basis, factors > 0))], key=len)
        if sides[0]:
            yield Rule(" == ".join(" + ".join(map(_name, side)) for side in sides))


def _orders(amounts: dict[Column, Floats]) -> Iterator[Rule]:
    for low, high in itertools.permutations(amounts, 2):
        if rule_seconds(low) == rule_seconds(high) and not (amounts[high] < amounts[low]).any():
            yield Rule(f"{_name(high)} >= {_name(low)}")


def _levels(column: Column, rows: Rows) -> _Levels:
    values, name = rows.stored(column.name), _name(column)
    if not column.ordered:
        codes = np.nan_to_num(values, nan=len(column.categories)).astype(np.int64)
        texts = [f"{name} == {_text(text)}" for text in column.categories]
        return _Levels(column, codes, [*texts, None])
    is_small = column.kind == "integer" and column.bounds[1] - column.bounds[0] < _FEW_INTEGERS
    named = range(int(column.bounds[0]), int(column.bounds[1]) + 1) if is_small else [0]
    codes = np.isnan(values).astype(np.int64)
    conditions: list[str | None] = [None, f"missing({name})"]
    for number in named if not rule_seconds(column) else ():
        codes[values == number] = len(conditions)
        conditions.append(f"{name} == {number}")
    return _Levels(column, codes, conditions)


def _implications(levels: list[_Levels], amounts: dict[Column, Floats]) -> Iterator[Rule]:
    """Where one column's value, or its being below a limit, leaves another only one value."""
    found: list[tuple[float, Rule]] = []
    for first, second in itertools.permutations(levels, 2):
        shape = len(first.conditions), len(second.conditions)
        cells = np.bincount(first.codes * shape[1] + second.codes, minlength=shape[0] * shape[1])
        counts = cells.reshape(shape)
        others = 1 - counts.sum(0) / counts.sum()
        is_only = (counts == counts.sum(1)[:, None]) & (counts * others >= _BY_CHANCE)
        for level in np.flatnonzero(is_only.any(0)):
            places = [k for k in np.flatnonzero(is_only[:, level]) if first.conditions[k]]
            if (then := second.conditions[level]) and 0 < len(places) <= _MOST_LISTED:
                when = _either(first.column, [str(first.conditions[k]) for k in places])
                found.append((counts[places, level].sum() * others[level], Rule(then, when)))
        if first.column in amounts and not rule_seconds(first.column):
            found += _below_limit(first.column, amounts[first.column], second, others)
    yield from (rule for _, rule in sorted(found, key=lambda pair: -pair[0]))


def _either(column: Column, conditions: list[str]) -> str:
    start = f"{_name(column)} == "
    if len(conditions) == 1 or not all(each.startswith(start) for each in conditions):
        return " or ".join(conditions)
    return f"{_name(column)} in [{', '.join(each.removeprefix(start) for each in conditions)}]"


def _below_limit(
    column: Column, amounts: Floats, second: _Levels, others: Floats
) -> list[tuple[float, Rule]]:
    """The limit must be a value that many rows hold, such as an age."""
    if np.isnan(amounts).all():
        return []
    level = second.codes[np.nanargmin(amounts)]
    limit = np.fmin.reduce(amounts[second.codes != level], initial=np.inf)
    strength = (amounts < limit).sum() * others[level]
    is_shared = ((amounts == limit) & (second.codes != level)).sum() >= _BY_CHANCE
    if not ((then := second.conditions[level]) and is_shared and strength >= _BY_CHANCE):
        return []
    return [(strength, Rule(then, f"{_name(column)} < {limit:.15g}"))]
