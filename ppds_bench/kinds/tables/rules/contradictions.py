"""Finds rules that no row can obey, from the rules and the declared columns alone.

Each condition becomes a formula of linear inequalities, and a search looks for a case in which
they all hold. What is not linear is loosened, and a search that takes too long gives up. So rules
that some row obeys are never refused, while a contradiction may go unnoticed.
"""

import contextlib
import itertools
import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from ppds_bench.kinds.tables.columns import Column, Rule, Table
from ppds_bench.kinds.tables.rules.evaluation import (
    NO,
    YES,
    Rows,
    is_rounded,
    quoted_number,
    rule_seconds,
)
from ppds_bench.kinds.tables.rules.linear import Linear, Positive, can_hold
from ppds_bench.kinds.tables.rules.syntax import (
    All,
    Amount,
    AnyOf,
    Arithmetic,
    Clause,
    Comparison,
    Condition,
    Missing,
    Name,
    Not,
    names_in,
    walk,
)

_MOST_STEPS = 20_000
_OPPOSITE = {"==": "!=", "!=": "==", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}


class _Every(NamedTuple):
    parts: Sequence["_Formula"]


class _Some(NamedTuple):
    parts: Sequence["_Formula"]


_Formula = Positive | _Every | _Some
_TRUE = _Every(())


class _GaveUpError(Exception):
    pass


def contradiction(clauses: Sequence[Clause], declared: Mapping[str, Column]) -> str | None:
    """A sentence on rules that no row can obey, or that none can which meets one of their ifs.

    A column counts as never missing, unless a rule asks whether it is.
    """
    search = _Search(clauses, declared)
    with contextlib.suppress(_GaveUpError, RecursionError):
        for group in _groups(clauses):
            if not search.allows(group):
                return f"No row can obey {search.culprits(group)}."
        for group in _groups(clauses):
            plain = [clause for clause in group if not clause.when]
            for when, rule in {c.when: c.rule for c in group if c.when}.items():
                if not search.allows(group, when) and search.allows(plain, when):
                    return f"No row with `{rule.when}` can obey {search.culprits(group, when)}."
    return None


def _groups(clauses: Sequence[Clause]) -> list[list[Clause]]:
    """The clauses, in groups that share no column."""
    groups: list[tuple[set[str], list[Clause]]] = []
    for clause in clauses:
        names = set(names_in(clause.condition))
        joined = [group for group in groups if group[0] & names]
        groups = [group for group in groups if not group[0] & names]
        members = [member for _, each in joined for member in each]
        groups.append((names.union(*(each for each, _ in joined)), [*members, clause]))
    return [members for _, members in groups]


class _Search:
    def __init__(self, clauses: Sequence[Clause], declared: Mapping[str, Column]) -> None:
        nodes = (node for clause in clauses for node in walk(clause.condition))
        optional = {node.column.name for node in nodes if isinstance(node, Missing)}
        self._translator, self._steps = _Translator(declared, optional), 0
        self._formulas = {c: self._translator.formula(c.condition, True) for c in clauses}

    def allows(self, clauses: Sequence[Clause], when: Condition | None = None) -> bool:
        """Whether some row may obey the clauses and meet the condition."""
        formulas = [self._formulas[clause] for clause in clauses]
        if when:
            formulas.append(self._translator.formula(when, True, surely=True))
        return self._has_case([], formulas)

    def culprits(self, clauses: Sequence[Clause], when: Condition | None = None) -> str:
        """Those of the rules without any of which the contradiction would go, in words."""
        for clause in list(clauses):
            if not self.allows(others := [each for each in clauses if each is not clause], when):
                clauses = others
        rules: dict[Rule, None] = dict.fromkeys(clause.rule for clause in clauses)
        listed = " and ".join(f"`{rule}`" for rule in rules)
        unbounded = _Search(clauses, {})
        return listed + " within the declared columns" * unbounded.allows(clauses, when)

    def _has_case(self, taken: list[Positive], formulas: Iterable[_Formula]) -> bool:
        """Takes all that has no alternative, then tries each of the fewest alternatives."""
        new, choices = _flattened(formulas)
        if not self._can_add(taken, new):
            return False
        taken = taken + new
        options = [
            [part for part in choice.parts if self._can_add(taken, _flattened([part])[0])]
            for choice in choices
        ]
        options.sort(key=len)
        if not options:
            return True
        forced = [each[0] for each in options if len(each) == 1]
        if forced and options[0]:
            return self._has_case(taken, [*forced, *map(_Some, options[len(forced) :])])
        return any(self._has_case(taken, [part, *map(_Some, options[1:])]) for part in options[0])

    def _can_add(self, taken: list[Positive], new: list[Positive]) -> bool:
        """Only the inequalities that are linked to the new ones matter."""
        self._steps += 1
        if self._steps > _MOST_STEPS:
            raise _GaveUpError
        linked, names = list(new), {name for each in new for name in each.sum.factors}
        while more := [each for each in taken if not names.isdisjoint(each.sum.factors)]:
            taken = [each for each in taken if names.isdisjoint(each.sum.factors)]
            linked += more
            names.update(name for each in more for name in each.sum.factors)
        return can_hold(linked + [bound for n in names for bound in self._translator.bounds(n)])


def _flattened(formulas: Iterable[_Formula]) -> tuple[list[Positive], list[_Some]]:
    inequalities, choices, waiting = [], [], list(formulas)
    while waiting:
        formula = waiting.pop()
        if isinstance(formula, Positive):
            inequalities.append(formula)
        elif isinstance(formula, _Every) or len(formula.parts) == 1:
            waiting += formula.parts
        else:
            choices.append(formula)
    return inequalities, choices


def _within(variable: Hashable, low: float, high: float) -> list[Positive]:
    value = Linear.variable(variable)
    ends = [(low, 1), (high, -1)]
    return [Positive((value - Linear.number(end)) * by) for end, by in ends if math.isfinite(end)]


class _Translator:
    """Gives each condition a formula that every row meets unless it is known to fail it."""

    def __init__(self, declared: Mapping[str, Column], optional: set[str]) -> None:
        self._declared, self._optional = declared, optional
        self._texts: dict[str, int] = {}
        self._ranges: dict[Hashable, tuple[float, float]] = {
            name: (min(column.bounds + column.special), max(column.bounds + column.special))
            for name, column in declared.items()
            if column.ordered
        }

    def bounds(self, variable: Hashable) -> list[Positive]:
        return _within(variable, *self._ranges.get(variable, (-math.inf, math.inf)))

    def formula(self, condition: Condition, wanted: bool, surely: bool = False) -> _Formula:
        """Where the condition is `wanted`; or unknown, unless it must be so `surely`."""
        match condition:
            case Not(part):
                return self.formula(part, not wanted, surely)
            case All(parts) | AnyOf(parts):
                join = _Every if isinstance(condition, All) == wanted else _Some
                return join([self.formula(part, wanted, surely) for part in parts])
        names = names_in(condition)
        columns = [self._declared[name] for name in names if name in self._declared]
        if categories := [column for column in columns if not column.ordered]:
            if len(names) > 1:
                return _TRUE
            return self._of_category(condition, categories[0], wanted, surely)
        if isinstance(condition, Missing):
            return self._is_missing(names[0], wanted)
        compared = self._compared(condition, wanted, columns)
        if not (gaps := [self._is_missing(n, not surely) for n in names if n in self._optional]):
            return compared
        return (_Every if surely else _Some)([compared, *gaps])

    def _is_missing(self, name: str, wanted: bool) -> _Formula:
        if wanted and name in self._declared and not self._declared[name].missing:
            return _Some(())
        return _Every(_within(("missing", name), wanted, wanted))

    def _of_category(
        self, condition: Condition, column: Column, wanted: bool, surely: bool
    ) -> _Formula:
        """The runs of categories that suit the condition."""
        places = [*range(len(column.categories)), *[np.nan] * bool(column.missing)]
        truths = Rows(Table((column,)), np.array(places, float)[:, None]).truths(condition)
        good, bad = (YES, NO) if wanted else (NO, YES)
        suits = truths == good if surely else truths != bad
        runs = np.flatnonzero(np.diff(suits, prepend=False, append=False)).reshape(-1, 2).tolist()
        return _Some([_Every(_within(column.name, first, end - 1)) for first, end in runs])

    def _compared(self, comparison: Comparison, wanted: bool, columns: list[Column]) -> _Formula:
        sign = comparison.sign if wanted else _OPPOSITE[comparison.sign]
        left, right = comparison.left, comparison.right
        if len({rule_seconds(column) for column in columns} - {0}) > 1:
            return _TRUE
        if not isinstance(right, str):
            difference = self._linear(left) - self._linear(right)
        elif math.isfinite(number := _quoted(right, columns)):
            difference = self._linear(left) - Linear.number(number)
        elif sign in ("==", "!="):  # Each text stands for a number of its own.
            place = self._texts.setdefault(right, len(self._texts))
            difference = Linear.variable(("text", left)) - Linear.number(place)
        else:
            return _TRUE
        if sign == "==" and is_rounded(comparison):
            slack = Linear.number(1)
            return _Every([Positive(slack + difference), Positive(slack - difference)])
        sides = {">": [1], "<": [-1]}.get(sign[0], [1, -1])
        strictly = sign in ("<", ">", "!=")
        found = [self._positive(difference * side, strictly) for side in sides]
        return _Some(found) if sign == "!=" else _Every(found)

    def _positive(self, total: Linear, strictly: bool) -> Positive:
        """A sum of whole numbers that is above 0 is at least 1."""
        integers = {name for name, column in self._declared.items() if column.kind == "integer"}
        if not all(name in integers and f.denominator == 1 for name, f in total.factors.items()):
            return Positive(total, strictly)
        least = math.ceil(total.constant) - 1 if strictly else math.floor(total.constant)
        return Positive(Linear(total.factors, Fraction(least)))

    def _linear(self, amount: Amount) -> Linear:
        """A product or quotient of columns becomes a variable, within the range it can have."""
        if isinstance(amount, Name):
            return Linear.variable(amount.name)
        if not isinstance(amount, Arithmetic):
            return Linear.number(amount)
        left, right = self._linear(amount.left), self._linear(amount.right)
        if amount.sign in "+-":
            return left + right if amount.sign == "+" else left - right
        if not right.factors and right.constant:
            return left * (right.constant if amount.sign == "*" else 1 / right.constant)
        if not left.factors and amount.sign == "*":
            return right * left.constant
        with contextlib.suppress(OverflowError):
            first, second = self._range(left), self._range(right)
            if amount.sign == "/":
                second = (1 / second[0], 1 / second[1]) if math.prod(second) > 0 else (np.nan,) * 2
            ends = [a * b for a, b in itertools.product(first, second)]
            if np.isfinite(ends).all():
                spare = 1e-9 * max(map(abs, ends))
                self._ranges[amount] = min(ends) - spare, max(ends) + spare
        return Linear.variable(amount)

    def _range(self, total: Linear) -> tuple[float, float]:
        low = high = float(total.constant)
        for name, factor in total.factors.items():
            ends = [float(factor) * end for end in self._ranges.get(name, (-math.inf, math.inf))]
            low, high = low + min(ends), high + max(ends)
        return low, high


def _quoted(text: str, columns: list[Column]) -> float:
    """The number for a text that is compared with this column, or with an undeclared one."""
    tried = columns or [Column("", kind) for kind in ("real", "date", "duration")]
    numbers = (quoted_number(column, text) for column in tried)
    return next((number for number in numbers if math.isfinite(number)), math.nan)
