"""Facts: the public metadata of a user's data, such as its classes, shape, columns and size."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Annotated, Literal

from pydantic import Field

from ppds_bench.core.settings import Count
from ppds_bench.core.tables.columns import Column, Declared, Table

Finite = Annotated[float, Field(allow_inf_nan=False)]
Range = tuple[Finite, Finite]
"""The values of black and of white."""
Origin = Literal["declared", "file", "learnt", "read"]
"""The user's word; the file's own type and shape; a noised count; or the records, without noise."""
FACTS = ("classes", "size", "colour", "sides", "range")
IMAGE_SETTINGS = ("size", "mode", "range", "classes", "path_column", "label_column")
TABLE_SETTINGS = ("target", "columns", "decimal", "rows_per_person")
RECORD = "record"
"""The unit of privacy where each row or image is another person."""
Split = Literal["keyed", "public", "pixels"]
"""The hash that decides which private units are held out: one under the store's secret key; one
without a key; or one of the converted pixels. A new fit takes the first, and a stored fit keeps
the one that it had."""
PLACEHOLDER_CLASSES, PLACEHOLDER_SIZE, PLACEHOLDER_SIDE = ("0", "1"), 60_000, 32


@dataclass(frozen=True)
class ReadOptions:
    """The `data.*` settings. None and `auto` leave a fact to be learnt."""

    size: Count | tuple[Count, Count] | None = None
    mode: Literal["auto", "grey", "rgb"] = "auto"
    test_share: Annotated[float, Field(ge=0, lt=1)] = 0.2
    selection_share: Annotated[float, Field(ge=0, lt=1)] = 0.0
    range: Range | None = None
    classes: tuple[str, ...] | None = None
    count: Count | None = None
    unit: str | None = None
    path_column: str | None = None
    label_column: str | None = None
    kind: Literal["auto", "images", "table"] = "auto"
    target: str | None = None
    decimal: Literal["auto", "point", "comma"] = "auto"
    rows_per_person: Count | None = None
    columns: tuple[Declared, ...] | None = None
    """Only a schema file gives these."""

    def given(self, names: Iterable[str]) -> list[str]:
        return [name for name in names if getattr(self, name) not in (None, "auto")]

    @property
    def sides(self) -> tuple[int, int] | None:
        return (self.size, self.size) if isinstance(self.size, int) else self.size


@dataclass(frozen=True)
class Facts:
    """All that a fit and its export know of the data, apart from the method's own releases."""

    classes: tuple[str, ...]
    shape: tuple[int, ...]
    size: int
    """The training units, before `fraction` takes its part."""
    ranges: tuple[tuple[str, Range], ...]
    """For each kind of pixel value."""
    origins: tuple[tuple[str, Origin], ...]
    """Of each of `FACTS`; or for a table, of its `size`, `rows_per_person` and `columns`."""
    shares: tuple[float, ...] | None = None
    """Each class's noised share, where the classes were counted."""
    table: Table | None = None
    left_out: tuple[str, ...] = ()
    """The columns that `table` lacks."""
    undeclared: tuple[str, ...] = ()
    """The columns of which something was not declared."""
    rows: int = 0
    """About how many the training units have, where they are people."""
    cost: float = 0.0
    """The share of the fit's μ² that learning a table's facts took."""

    def having(self, origin: Origin) -> list[str]:
        return [fact for fact, source in self.origins if source == origin]

    def public_part(self) -> "Facts":
        """These facts, with a fixed placeholder for each one that the records decide.

        A check that refuses a private fit uses these, so that its answer shows nothing.
        """
        hidden = {*self.having("read"), *self.having("learnt")}
        size = PLACEHOLDER_SIZE if "size" in hidden else self.size
        if self.table:
            declared = [c for c in self.table.columns if c.name not in self.undeclared]
            columns = (*declared, *map(placeholder_column, self.undeclared))
            most_rows = 1 if "rows_per_person" in hidden else self.table.rows_per_person
            table = Table(columns, self.table.target, most_rows)
            return replace(self, shape=(len(columns),), size=size, rows=size, table=table)
        channels = 1 if "colour" in hidden else self.shape[0]
        sides = (PLACEHOLDER_SIDE, PLACEHOLDER_SIDE) if "sides" in hidden else self.shape[1:]
        classes = PLACEHOLDER_CLASSES if "classes" in hidden else self.classes
        return replace(self, classes=classes, shape=(channels, *sides), size=size, shares=None)


def placeholder_column(name: str) -> Column:
    return Column(name, "integer", bounds=(0, 9))


def in_order(names: Iterable[str]) -> tuple[str, ...]:
    """Classes in alphabetical order, after whole numbers in theirs."""
    distinct = set(names)
    numbers = {name for name in distinct if re.fullmatch(r"-?[0-9]{1,18}", name)}
    return (*sorted(sorted(numbers), key=int), *sorted(distinct - numbers))


@dataclass(frozen=True)
class LearningSettings:
    """What a fit's learning of its facts takes from the run's settings."""

    eps: float
    delta: float
    fraction: float
    data: ReadOptions
