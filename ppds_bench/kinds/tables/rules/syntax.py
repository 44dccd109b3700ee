"""Parses the text of a rule into a tree. Nothing in it is ever run as code."""

import ast
import itertools
import re
import unicodedata
import warnings
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ppds_bench.data.sheets import find_column
from ppds_bench.kinds.tables.columns import Rule

MOST_RULES, MOST_CHARACTERS, MOST_DEPTH = 200, 2000, 50
_LARGEST = 1e290
_ARITHMETIC = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/"}
_COMPARISONS = {
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
}
MIRRORED = {"==": "==", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
"""The sign that says the same once the two sides are exchanged."""
_ODD_NAME = 'A name with a space or a sign goes in col("…")'


@dataclass(frozen=True)
class Name:
    """A column."""

    name: str


@dataclass(frozen=True)
class Arithmetic:
    sign: str
    left: "Amount"
    right: "Amount"


Amount = Name | Arithmetic | float


@dataclass(frozen=True)
class Comparison:
    """A quoted text is always on the right, and a column is then on the left."""

    sign: str
    left: Amount
    right: Amount | str


@dataclass(frozen=True)
class Missing:
    column: Name


@dataclass(frozen=True)
class Not:
    part: "Condition"


@dataclass(frozen=True)
class All:
    parts: tuple["Condition", ...]


@dataclass(frozen=True)
class AnyOf:
    parts: tuple["Condition", ...]


Condition = Comparison | Missing | Not | All | AnyOf
Node = Condition | Amount | str


class Clause(NamedTuple):
    """A rule, or one of the parts that `and` joins in it."""

    rule: Rule
    when: Condition | None
    then: Condition

    @property
    def condition(self) -> Condition:
        return AnyOf((Not(self.when), self.then)) if self.when else self.then


def walk(node: Node) -> Iterator[Node]:
    """The node and all those below it."""
    yield node
    match node:
        case Arithmetic(_, left, right) | Comparison(_, left, right):
            yield from itertools.chain(walk(left), walk(right))
        case Missing(part) | Not(part):
            yield from walk(part)
        case All(parts) | AnyOf(parts):
            yield from itertools.chain.from_iterable(map(walk, parts))


def names_in(node: Node) -> list[str]:
    return list(dict.fromkeys(each.name for each in walk(node) if isinstance(each, Name)))


def clauses_of(
    rule: Rule, names: Collection[str] | None, source: str = "The table"
) -> list[Clause]:
    """Raises as `parse` does."""
    asker = f"the rule `{rule}`"
    when = parse(rule.when, names, source, asker) if rule.when else None
    return [Clause(rule, when, part) for part in _parts(parse(rule.then, names, source, asker))]


def _parts(condition: Condition) -> list[Condition]:
    if isinstance(condition, All):
        return [part for each in condition.parts for part in _parts(each)]
    return [condition]


def parse(text: str, names: Collection[str] | None, source: str, asker: str) -> Condition:
    """The condition, with its columns spelt as among the `names`, if those are given.

    A `ValueError` says what is wrong with the text. An unknown column is a `UsageError`.
    """
    if len(text) > MOST_CHARACTERS:
        raise ValueError(f"it is too long: keep it within {MOST_CHARACTERS:,} characters")
    text = on_one_line(text)
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text, mode="eval").body
    except (RecursionError, MemoryError):
        raise _too_deep() from None
    except (SyntaxError, ValueError):
        raise ValueError(
            "it is not a condition such as a >= b. Write == for equal, and quote texts and dates. "
            + _ODD_NAME
        ) from None

    def spelt(name: str) -> str:
        return name if names is None else find_column(names, name, source, asker)

    condition = _Parser(text.encode(), spelt).condition(tree, 1)
    if not names_in(condition):
        raise ValueError("it names no column")
    return condition


def on_one_line(text: str) -> str:
    return re.sub(r"[\r\n]+", " ", text.strip())


def _too_deep() -> ValueError:
    return ValueError(f"it is nested too deeply: keep it within {MOST_DEPTH} levels")


@dataclass(frozen=True)
class _Parser:
    """Converts the allowed nodes of Python's tree, and refuses all others."""

    encoded: bytes
    spelt: Callable[[str], str]

    def condition(self, node: ast.expr, depth: int) -> Condition:
        if depth > MOST_DEPTH:
            raise _too_deep()
        match node:
            case ast.BoolOp(sign, values):
                parts = tuple(self.condition(value, depth + 1) for value in values)
                return All(parts) if isinstance(sign, ast.And) else AnyOf(parts)
            case ast.UnaryOp(ast.Not(), part):
                return Not(self.condition(part, depth + 1))
            case ast.Compare(first, signs, others):
                links = zip(signs, [first, *others], others, strict=False)
                parts = tuple(self._link(*link, depth + 1) for link in links)
                return parts[0] if len(parts) == 1 else All(parts)
            case ast.Call(ast.Name("missing"), [argument], []):
                if isinstance(column := self._side(argument, depth + 1), Name):
                    return Missing(column)
                raise ValueError("missing() takes one column")
        self._side(node, depth)
        raise ValueError(
            f"{self._shown(node)} is neither true nor false. Compare it with something"
        )

    def _link(self, sign: ast.cmpop, left: ast.expr, right: ast.expr, depth: int) -> Condition:
        if type(sign) in _COMPARISONS:
            return self._comparison(_COMPARISONS[type(sign)], left, right, depth)
        if not isinstance(sign, ast.In | ast.NotIn):
            raise ValueError("write == in place of `is`, or use missing()")
        if not isinstance(right, ast.List | ast.Tuple | ast.Set) or not right.elts:
            raise ValueError('`in` takes a list, such as ["a", "b"]')
        found = AnyOf(tuple(self._comparison("==", left, each, depth) for each in right.elts))
        return found if isinstance(sign, ast.In) else Not(found)

    def _comparison(self, sign: str, first: ast.expr, second: ast.expr, depth: int) -> Comparison:
        left, right = self._side(first, depth), self._side(second, depth)
        if isinstance(left, str | float):
            sign, left, right = MIRRORED[sign], right, left
        if isinstance(left, str) or (isinstance(right, str) and not isinstance(left, Name)):
            raise ValueError("a quoted text or date can only be compared with a column")
        return Comparison(sign, left, right)

    def _side(self, node: ast.expr, depth: int) -> Amount | str:
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            return _cleaned(node.value)
        return self._amount(node, depth)

    def _amount(self, node: ast.expr, depth: int) -> Amount:
        if depth > MOST_DEPTH:
            raise _too_deep()
        match node:
            case ast.Name():  # Python's own `id` has changed some letters, such as µ.
                return Name(self.spelt(self._source(node)))
            case ast.Call(ast.Name("col"), [ast.Constant(str(name))], []):
                return Name(self.spelt(_cleaned(name)))
            case ast.Constant(bool() | None):
                raise ValueError(
                    f"quote {self._shown(node)} as the table spells it, or use missing()"
                )
            case ast.Constant(int(number) | float(number)) if abs(number) <= _LARGEST:
                return float(number)
            case ast.UnaryOp(ast.USub(), operand):
                part = self._amount(operand, depth + 1)
                return -part if isinstance(part, float) else Arithmetic("-", 0.0, part)
            case ast.BinOp() if re.fullmatch(r"\d{4}-\d\d-\d\d", self._source(node)):
                raise ValueError(f"put the date {self._source(node)} in quotes")
            case ast.BinOp(left, sign, right) if type(sign) in _ARITHMETIC:
                sides = (self._amount(side, depth + 1) for side in (left, right))
                return Arithmetic(_ARITHMETIC[type(sign)], *sides)
            case ast.Call():
                raise ValueError(
                    f'{self._shown(node)} is not allowed here. The only calls are col("…") for a '
                    "column, and missing(…) for a condition"
                )
            case ast.Attribute():
                raise ValueError(f"the attribute {self._shown(node)} is not allowed. {_ODD_NAME}")
        raise ValueError(
            f"{self._shown(node)} is not allowed here. Use columns, numbers and + - * /"
        )

    def _source(self, node: ast.expr) -> str:
        return self.encoded[node.col_offset : node.end_col_offset].decode()

    def _shown(self, node: ast.expr) -> str:
        return repr(self._source(node)[:40])


def _cleaned(text: str) -> str:
    """The text as a table's cells are read, or a `ValueError` if UTF-8 cannot hold it."""
    return unicodedata.normalize("NFC", text.encode().decode()).strip()
