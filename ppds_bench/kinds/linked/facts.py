"""The facts that a fit knows of linked tables."""

from dataclasses import dataclass, replace
from typing import Self

from ppds_bench.core import Schema
from ppds_bench.core.facts import Facts
from ppds_bench.kinds.linked.schema import LinkedSchema, linked, shape_of
from ppds_bench.kinds.linked.tree import LinkedTable, Tree
from ppds_bench.kinds.tables.facts import placeholder_column

Named = tuple[tuple[str, str], ...]
"""Pairs of a table's name and a column's."""


@dataclass(frozen=True, kw_only=True)
class LinkedFacts(Facts):
    """`origins` has those of the `size`, the `columns`, and which of them are `constant`."""

    tree: Tree
    left_out: Named = ()
    undeclared: Named = ()

    NAMES = ("size", "columns")
    LEARNABLE = ("size", "columns", "constant")

    @property
    def schema(self) -> LinkedSchema:
        return LinkedSchema.of(self.tree, self.size)

    def with_schema(self, schema: Schema) -> Self:
        return replace(self, tree=linked(schema).tree, shape=schema.shape)

    def public_part(self) -> Self:
        """Undeclared columns become placeholders. What depends on them is dropped."""
        tables, hidden = [], self.with_origin("read", "learnt")
        for table in self.tree.tables:
            unknown = [name for owner, name in self.undeclared if owner == table.name]
            declared = (column for column in table.columns if column.name not in unknown)
            tables.append(replace(table, columns=(*declared, *map(placeholder_column, unknown))))
        tree, undeclared = self.tree, self.undeclared
        if "constant" in hidden:  # Every column then counts as the child's.
            root, child = tables
            columns = sorted((*root.columns, *child.columns), key=lambda column: column.name)
            tables = [replace(root, columns=()), replace(child, columns=tuple(columns))]
            undeclared = tuple(sorted((child.name, name) for _, name in undeclared))
        if "columns" in hidden or "constant" in hidden:
            names = (name for table in tables for name in table.names)
            header = (tables[0].key or "", *names) if tree.header else ()
            tree = Tree(tuple(map(_bare, tables)), None, tree.analyses, header)
        public = replace(super().public_part(), left_out=(), undeclared=undeclared)
        return replace(public, tree=tree, shape=shape_of(tree.tables))


def _bare(table: LinkedTable) -> LinkedTable:
    return replace(table, order=None, series=None, trace=None, rules=())
