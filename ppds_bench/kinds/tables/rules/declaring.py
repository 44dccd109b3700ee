"""Reads the `rules` of a schema file and a `--where` condition, and refuses wrong ones."""

import functools
import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, replace

import numpy as np

from ppds_bench.core import Json, UsageError
from ppds_bench.kinds.tables.column_types import column_of
from ppds_bench.kinds.tables.columns import MAX_DECIMALS, OTHER, Column, ColumnSpec, Rule, Table
from ppds_bench.kinds.tables.rules.contradictions import contradiction
from ppds_bench.kinds.tables.rules.evaluation import category_numbers, quoted_number
from ppds_bench.kinds.tables.rules.syntax import (
    MOST_RULES,
    All,
    Amount,
    Arithmetic,
    Comparison,
    Condition,
    Name,
    clauses_of,
    names_in,
    on_one_line,
    parse,
    walk,
)

_SHOWN = 60
_HOW = (
    "write a condition, or {if: CONDITION, then: CONDITION}. "
    "Put single quotes around a condition that has a comma or a colon"
)


def read(source: object, declared: Sequence[object]) -> list[Json]:
    """Validate the rules of a schema file, and return the fields of each `Rule`."""
    if len(declared) > MOST_RULES:
        raise UsageError(f"{source} has {len(declared):,} rules. Keep at most {MOST_RULES}.")
    rules = []
    for number, fields in enumerate(declared, 1):
        try:
            clauses_of(rule := _rule(fields), None)
        except ValueError as error:
            raise UsageError(f"Cannot read {source}, rule {number}: {error}.") from None
        rules.append(asdict(rule))
    return rules


def _rule(fields: object) -> Rule:
    if isinstance(fields, str):
        return Rule(on_one_line(fields))
    given = {key.lower(): text for key, text in fields.items()} if isinstance(fields, dict) else {}
    if set(given) != {"if", "then"} or not all(isinstance(t, str) and t for t in given.values()):
        raise ValueError(_HOW)
    return Rule(_rule(given["then"]).then, _rule(given["if"]).then)


def are_valid(table: Table) -> bool:
    """Whether a schema file could have given the table's rules."""
    try:
        return len(table.rules) <= MOST_RULES and all(
            clauses_of(r, table.names) for r in table.rules
        )
    except (ValueError, UsageError):
        return False


def columns_of(rule: Rule, header: Collection[str]) -> list[str]:
    return names_in(All(tuple(clause.condition for clause in clauses_of(rule, header))))


def among(
    rules: Sequence[Rule], header: Collection[str], kept: Collection[str]
) -> tuple[Rule, ...]:
    """The rules that name no column of the header but the kept ones."""
    return tuple(rule for rule in rules if set(columns_of(rule, header)) <= set(kept))


@functools.lru_cache(maxsize=16)
def check(rules: tuple[Rule, ...], specs: tuple[ColumnSpec, ...], source: str) -> None:
    """Raise a `UsageError` for what the header and the declarations alone show to be wrong."""
    if not rules:
        return
    header = [spec.name for spec in specs]
    clauses = [clause for rule in rules for clause in clauses_of(rule, header, source)]
    declared = {spec.name: column for spec in specs if (column := _as_far_as_declared(spec))}
    ids = {spec.name for spec in specs if spec.kind == "id"}
    for clause in clauses:
        if used := ids.intersection(names_in(clause.condition)):
            raise UsageError(
                f"The rule `{clause.rule}` uses {min(used)!r}, an id that is left out."
            )
        if problem := misuse(clause.condition, declared):
            raise UsageError(f"In the rule `{clause.rule}`, {problem}.")
    if problem := contradiction(clauses, declared):
        raise UsageError(f"{problem} Correct the schema.")


def _as_far_as_declared(spec: ColumnSpec) -> Column | None:
    """The column, which allows whatever is yet to be learnt. None if its kind or texts are."""
    if spec.kind in (None, "id") or (spec.kind == "category" and not spec.categories):
        return None
    if spec.kind == "category":
        return column_of(spec)
    if spec.kind == "real" and spec.decimals is None and not spec.digits:
        spec = replace(spec, decimals=MAX_DECIMALS)
    column = column_of(replace(spec, missing=("",) if spec.missing is None else spec.missing))
    low, high = column.bounds if spec.bounds or spec.values else (-math.inf, math.inf)
    if spec.kind == "date" and not (spec.format and ":%M" not in spec.format):
        days = replace(spec, format=None)  # Rules count days, of which the last may be a whole one.
        column = replace(column_of(days), missing=column.missing)
        if spec.bounds or spec.values:
            low, high = column.bounds[0], column.bounds[1] + 1
    return replace(column, bounds=(low, high))


def condition(where: str, table: Table) -> Condition:
    """The condition of `--where`, or a `UsageError`."""
    try:
        parsed = parse(where, table.names, "The export", "--where")
    except ValueError as error:
        raise UsageError(f"Cannot read --where {where[:_SHOWN]!r}: {error}.") from None
    if problem := misuse(parsed, dict(zip(table.names, table.columns, strict=True))):
        raise UsageError(f"In --where, {problem}.")
    return parsed


def misuse(
    condition: Condition, columns: Mapping[str, Column], *, allow_rare: bool = False
) -> str | None:
    """How the condition does not suit these of its columns, if it does not.

    With `allow_rare`, a text need not be among the categories of a column that has others too.
    """
    for node in walk(condition):
        if not isinstance(node, Comparison):
            continue
        used = [columns[name] for name in names_in(node) if name in columns]
        if isinstance(node.right, str):
            problem = _with_text(used[0], node.sign, node.right, allow_rare) if used else None
        else:
            problem = _between_amounts(node, node.right, used)
        if problem:
            return problem
    return None


def _with_text(column: Column, sign: str, text: str, allow_rare: bool) -> str | None:
    name, is_equation = column.name, sign in ("==", "!=")
    if column.ordered:
        if math.isnan(quoted_number(column, text)) and not (is_equation and text in column.marks):
            example = {"date": '"2020-12-31"', "time": '"14:05"', "duration": '"1:23:45"'}
            wanted = example.get(column.kind, "5")
            return f"{name!r} cannot hold {text!r}. Compare it with a value such as {wanted}"
    elif not is_equation:
        return f"the categories of {name!r} have no order. Use == or in"
    elif text not in column.categories and not (column.missing and (allow_rare or text == OTHER)):
        listed = ", ".join(repr(each[:_SHOWN]) for each in column.categories[:8])
        more = ", …" * (len(column.categories) > 8)
        return f"{name!r} has no category {text!r}. It has {listed}{more}"
    return None


def _between_amounts(node: Comparison, right: Amount, used: list[Column]) -> str | None:
    are_columns = isinstance(node.left, Name) and isinstance(right, Name)
    if are_columns and node.sign in ("==", "!=") and not any(column.ordered for column in used):
        return None
    for column in used:
        if not column.ordered and np.isnan(category_numbers(column)).all():
            return f"{column.name!r} holds no numbers. Compare it with a quoted text"
    dates = {column.name for column in used if column.kind == "date"}
    if (
        len(used) == len(names_in(node))
        and abs(_dates_in(Arithmetic("-", node.left, right), dates)) > 0
    ):
        return f'the date {min(dates)!r} needs a date on the other side, such as "2020-12-31"'
    return None


def _dates_in(amount: Amount, dates: set[str]) -> float:
    """How many more dates it adds than it subtracts. NaN if it multiplies or divides one."""
    if not isinstance(amount, Arithmetic):
        return isinstance(amount, Name) and amount.name in dates
    left, right = _dates_in(amount.left, dates), _dates_in(amount.right, dates)
    if amount.sign in "*/":
        return math.nan if left or right else 0
    return left + right if amount.sign == "+" else left - right
