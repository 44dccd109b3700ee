"""What a method may know of linked tables: their tree, their columns and the number of people."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ppds_bench.core import Json, Records, Schema
from ppds_bench.core.arrays import Ints
from ppds_bench.core.keys import key_of
from ppds_bench.kinds.linked import views
from ppds_bench.kinds.linked.people import BOOKKEEPING, People, Tables
from ppds_bench.kinds.linked.tree import LinkedTable, Tree

_MOST_PEOPLE = 2_000_000


@dataclass(frozen=True)
class LinkedSchema(Schema):
    """A record is a person. `shape` is that of one line of `People`."""

    tree: Tree = field(kw_only=True)

    ALLOWS_NAN = True
    ONLY_VIEWS = True

    @classmethod
    def of(cls, tree: Tree, size: int) -> Self:
        return cls(shape_of(tree.tables), (), size, tree=tree)

    @property
    def most_samples(self) -> int:
        return _MOST_PEOPLE

    def signature(self) -> object:
        return [table.name for table in self.tree.tables]

    def as_json(self) -> Json:
        return super().as_json() | {"tree": self.tree.as_json()}

    def key_fields(self) -> Json:
        return {"tree": key_of(self.tree.as_json())}

    def records(self, x: NDArray[Any], y: Ints | None = None) -> People:
        return People(np.ascontiguousarray(x, np.float64))

    def tables(self, records: Records) -> Tables:
        widths = [len(table.columns) for table in self.tree.tables]
        return Tables.unpacked(records.x, self.tree.parents, widths)

    def viewed(self, records: Records, view: object) -> tuple[Records, Schema]:
        return views.viewed(self.tree, self.size, self.tables(records), view)


def shape_of(tables: Sequence[LinkedTable]) -> tuple[int]:
    return (BOOKKEEPING + max(len(table.columns) for table in tables),)


def linked(schema: Schema) -> LinkedSchema:
    assert isinstance(schema, LinkedSchema)
    return schema
