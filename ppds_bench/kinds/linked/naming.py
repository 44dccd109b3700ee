"""Finds the columns that a schema names in the tables' headers, and refuses those that are not.

Only the headers and the declarations decide anything here.
"""

from dataclasses import replace

from ppds_bench.core import UsageError
from ppds_bench.data.sheets import find_column
from ppds_bench.kinds.linked import rules
from ppds_bench.kinds.linked.declaring import LinkedOptions
from ppds_bench.kinds.linked.tree import Has
from ppds_bench.kinds.linked.units import LinkedUnits
from ppds_bench.kinds.tables.columns import Analysis, ColumnSpec
from ppds_bench.kinds.tables.rules import declaring
from ppds_bench.kinds.tables.schema_columns import COORDINATE_DECIMALS


def declared_columns(units: LinkedUnits) -> list[list[ColumnSpec]]:
    """Each table's columns but its key and link. One long file's all count as its child's."""
    declared = []
    for spec, text, *_ in units.parts:
        known = {name: ColumnSpec(name) for name in text.columns}
        # An order is a range, of which no value is lost for being rare.
        known |= {spec.order: ColumnSpec(spec.order, special=())} if spec.order else {}
        known |= {name: _coordinate(name) for name in spec.trace or ()}
        known |= {spec.series: ColumnSpec(spec.series, "category")} if spec.series else {}
        known |= {column.name: column for column in spec.columns}
        declared.append([each for name, each in known.items() if name not in (spec.key, spec.link)])
    return [[], declared[1]] if units.is_long else declared


def _coordinate(name: str) -> ColumnSpec:
    return ColumnSpec(name, "real", decimals=COORDINATE_DECIMALS)


def target(units: LinkedUnits, options: LinkedOptions) -> tuple[int, str] | None:
    """`TABLE.COLUMN`, or a column's name alone if it is the root's or only one table has it."""
    if not options.target:
        return None
    found = [
        (index, spec.name)
        for index, specs in enumerate(declared_columns(units))
        for spec in specs
        if spec.kind != "id"
        and options.target.casefold()
        in (spec.name.casefold(), f"{units.parts[index].spec.name}.{spec.name}".casefold())
    ]
    if not found:
        raise UsageError(f"No table has a column {options.target!r} (data.target) that is kept.")
    if len(found) > 1 and found[0][0]:
        raise UsageError(f"Several tables have a column {options.target!r}. Write TABLE.COLUMN.")
    return found[0]


def analyses(units: LinkedUnits, options: LinkedOptions) -> tuple[Analysis, ...]:
    """The analyses, with their columns spelt as the headers have them."""
    return tuple(
        replace(
            each,
            outcome=_term(units, each, each.outcome),
            terms=tuple(_term(units, each, term) for term in each.terms),
            event=each.event and _term(units, each, each.event),
        )
        for each in options.analyses or ()
    )


def _term(units: LinkedUnits, analysis: Analysis, term: str) -> str:
    asker, root = f"the analysis {analysis.name!r}", units.parts[0].text
    if term in root.columns or not (has := Has.parsed(term)):
        return find_column(root.columns, term, root.source, asker)
    children = {part.spec.name: part for part in units.parts if part.above == 0}
    if not (part := children.get(has.table)):
        raise UsageError(
            f"In {asker}, {has.table!r} is no child of the root. Choose: {', '.join(children)}."
        )
    column = find_column(part.text.columns, has.column, part.text.source, asker)
    specs = {spec.name: spec for spec in part.spec.columns}
    if part.spec.series not in (None, column):
        raise UsageError(f"In {asker}, has() takes only the table's series, {part.spec.series!r}.")
    if column in specs and has.value not in (specs[column].categories or [has.value]):
        raise UsageError(f"In {asker}, {column!r} has no declared category {has.value!r}.")
    return f'{has.table}.has({column}="{has.value}")'


def _rule_columns(units: LinkedUnits, index: int) -> tuple[ColumnSpec, ...]:
    declared, above = declared_columns(units), units.parts[index].above
    if above < 0 or units.is_long:
        return tuple(declared[index])
    parent = units.parts[above].spec.name
    of_parent = (replace(c, name=rules.of_parent(parent, c.name)) for c in declared[above])
    return (*declared[index], *of_parent)


def rule_names(units: LinkedUnits, index: int) -> list[str]:
    """Those that a table's rules may use."""
    return [spec.name for spec in _rule_columns(units, index)]


def check_rules(units: LinkedUnits) -> None:
    for index, part in enumerate(units.parts):
        declaring.check(part.spec.rules, _rule_columns(units, index), part.text.source)
