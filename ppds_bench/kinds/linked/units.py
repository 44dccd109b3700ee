"""A user's linked tables as units of privacy: each is a row of the root, with its descendants."""

import functools
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ppds_bench.core import UsageError
from ppds_bench.core.arrays import Floats, Ints
from ppds_bench.core.facts import Facts
from ppds_bench.data import sheets, user_data
from ppds_bench.data.sheets import find_column
from ppds_bench.data.user_data import IDENTITY, Units, UserData, Words
from ppds_bench.kinds.linked.declaring import TableSpec
from ppds_bench.kinds.linked.people import (
    MOST_ROWS,
    Mask,
    People,
    Rows,
    Tables,
    in_order,
    places_in_groups,
)
from ppds_bench.kinds.linked.schema import linked
from ppds_bench.kinds.linked.tree import LinkedTable, Tree
from ppds_bench.kinds.tables.columns import Table
from ppds_bench.kinds.tables.text import Cells, RawTable
from ppds_bench.kinds.tables.user_table import (
    TableUnits,
    hashes_of_people,
    require_one_spelling,
    values_of,
)

_ODD = np.uint64(0x9E3779B97F4A7C15)


class Part(NamedTuple):
    """One table's text, and the rows of it that belong to a person."""

    spec: TableSpec
    """With its columns spelt as the header has them."""
    text: RawTable
    above: int
    rows: Ints
    """By person, and then in an order that this person's rows alone decide."""
    parent: Ints
    """Each one's place among the `rows` of the parent table."""
    person: Ints
    orphans: int = 0
    clipped: int = 0
    """These two count the rows that are left out."""


class LinkedUnits(Units):
    """A "record" here is a row of the root. Its hash covers all of the person's rows."""

    def __init__(
        self, specs: Sequence[TableSpec], texts: Sequence[RawTable], is_long: bool
    ) -> None:
        """One long file is given twice: as the root, and as its only child."""
        specs = [_spelt(*pair) for pair in zip(specs, texts, strict=True)]
        above = [-1, *([each.name for each in specs].index(s.parent or "") for s in specs[1:])]
        self.is_long, self.column_names = is_long, tuple(texts[0].columns)
        ids = hashes_of_people(texts[0], specs[0].key or "")
        if is_long:
            _, first, person = np.unique(ids[:, IDENTITY], return_index=True, return_inverse=True)
            ids, links = ids[first], [np.arange(len(first)), person]
        else:
            pairs = enumerate(above[1:], 1)
            links = [np.arange(len(ids))]
            links += [_links(specs[k], texts[k], specs[up], texts[up]) for k, up in pairs]
        hashes = _hashes(specs, texts, above, links, is_long)
        self.parts = [Part(specs[0], texts[0], -1, links[0], links[0], links[0])]
        for k in range(1, len(specs)):
            part = Part(specs[k], texts[k], above[k], links[k], links[k], links[k])
            self.parts.append(
                _kept(part, self.parts[above[k]], hashes[k], hashes[0], len(hashes[above[k]]))
            )
        if is_long:  # One of a person's rows stands for them in the root.
            child = self.parts[1]
            self.parts[0] = self.parts[0]._replace(
                rows=child.rows[places_in_groups(child.person) == 0]
            )
        super().__init__(hashes[0], ids, ids[:, :0], distinct=False)

    @functools.cached_property
    def content_digest(self) -> str:
        """One long file has that of the flat table, so that the history knows them as one."""
        if self.is_long:
            return TableUnits(self.parts[0].text, None).content_digest
        return super().content_digest

    def voters(self, table: int, people: user_data.Rows) -> Ints:
        """One row of this table for each of these people who has any."""
        part = self.parts[table]
        is_chosen = np.isin(part.person, people, kind="table")
        return part.rows[is_chosen & (places_in_groups(part.person) == 0)]

    def records(self, rows: user_data.Rows, facts: Facts) -> People:
        return self.tables(rows, linked(facts.schema).tree).packed()

    def tables(self, people: user_data.Rows, tree: Tree) -> Tables:
        """These people's rows, as values of the tree's columns."""
        found: list[Rows] = []
        moved: list[Ints] = []
        for part, table in zip(self.parts, tree.tables, strict=True):
            kept, parent = people, np.arange(len(people))
            if part.above >= 0:
                kept = np.flatnonzero(moved[part.above][part.parent] >= 0)
                parent = moved[part.above][part.parent[kept]]
            rows = Rows(_values(part.text, table, part.rows[kept]), parent)
            order = _order(part, table, rows, kept) if part.above >= 0 else parent
            found.append(Rows(rows.values[order], parent[order]))
            moved.append(np.full(len(part.rows), -1))
            moved[-1][kept[order]] = np.arange(len(order))
        return Tables(found, tree.parents)

    def _form(self) -> object:
        return [(part.spec.name, list(part.text.columns)) for part in self.parts]


LinkedData = UserData[LinkedUnits]


def _values(text: RawTable, table: LinkedTable, rows: Ints) -> Floats:
    return (
        values_of(text, Table(table.columns), rows) if table.columns else np.empty((len(rows), 0))
    )


def _order(part: Part, table: LinkedTable, rows: Rows, kept: Ints) -> Ints:
    """By parent and time. A row whose series is none of the declared ones is left out."""
    if (place := table.place(table.order)) is not None:
        order = in_order(rows, rows.values[:, place])
    elif part.spec.order:  # It is left out of the samples, as an id would be.
        cells = part.text.columns[part.spec.order]
        order = in_order(rows, cells.numbers.values[cells.index[part.rows[kept]]])
    else:
        order = rows.parent.argsort(kind="stable")
    if (place := table.place(table.series)) is None or table.columns[place].missing:
        return order
    return order[~np.isnan(rows.values[order, place])]


def _spelt(spec: TableSpec, text: RawTable) -> TableSpec:
    def found(name: str | None, field: str) -> str | None:
        return name and find_column(
            text.columns, name, text.source, f"the {field} of {spec.name!r}"
        )

    names = {
        field: found(getattr(spec, field), field) for field in ("key", "link", "order", "series")
    }
    trace = spec.trace and tuple(found(name, "trace") for name in spec.trace)
    columns = tuple(replace(c, name=found(c.name, "columns") or "") for c in spec.columns)
    if order := names["order"]:
        _require_times(text.columns[order], order, text.source)
    return replace(spec, **names, trace=trace, columns=columns)  # type: ignore[arg-type]


def is_time(cells: Cells) -> Mask:
    """Which of the distinct texts are dates or times."""
    is_either: Mask = (cells.dates.day_formats[0] >= 0) | ~np.isnan(cells.times.seconds)
    return is_either


def _require_times(cells: Cells, name: str, source: str) -> None:
    """Every cell that is not missing must be a number, a date or a time."""
    others = np.flatnonzero(np.isnan(cells.numbers.values) & (cells.counts > 0))
    texts = Cells.of(
        [t for t in cells.distinct.take(others).to_pylist() if not sheets.is_missing(t)]
    )
    if texts.texts and len(wrong := np.flatnonzero(~is_time(texts))):
        raise UsageError(
            f"{source}: the order {name!r} holds {texts.texts[wrong[0]][:40]!r}, which is no "
            "number, date or time. Correct it, or name another column."
        )


def _links(spec: TableSpec, text: RawTable, parent: TableSpec, above: RawTable) -> Ints:
    """Each row's row in its parent's text, or -1."""
    keys = hashes_of_people(above, parent.key or "")[:, IDENTITY]
    order = keys.argsort()
    if len(repeats := np.flatnonzero(np.diff(keys[order]) == 0)):
        cells = above.columns[parent.key or ""]
        raise UsageError(
            f"{above.source}: the key {cells.texts[cells.index[order[repeats[0]]]][:40]!r} is "
            f"repeated in {parent.key!r}. Give each row its own."
        )
    cells = text.columns[spec.link or ""]
    require_one_spelling(cells, text.source)
    wanted = cells.hashes("")[:, IDENTITY]
    places = order[np.searchsorted(keys[order], wanted).clip(max=len(keys) - 1)]
    return np.where(keys[places] == wanted, places, -1)[cells.index]


def _hashes(
    specs: list[TableSpec],
    texts: Sequence[RawTable],
    above: list[int],
    links: list[Ints],
    is_long: bool,
) -> list[Words]:
    """Each row's hash, with those of its descendants. Keys and links have no part in it."""
    hashes = [np.zeros((len(link), 4), np.uint64) for link in links]
    for k in reversed(range(len(specs))):
        for name, cells in () if is_long and not k else texts[k].columns.items():
            if name not in (specs[k].key, specs[k].link):
                hashes[k] += cells.hashes(f"{specs[k].name}.{name}").take(cells.index, 0)
        hashes[k] = _mixed(hashes[k] + np.uint64(k + 1))
        has_parent = links[k] >= 0
        for word in range(4) if k else ():
            np.add.at(hashes[above[k]][:, word], links[k][has_parent], hashes[k][has_parent, word])
    return hashes


def _mixed(words: Words) -> Words:
    """Other words, whose sums no longer show which cells were in one row."""
    words = (words ^ (words >> np.uint64(32))) * _ODD
    return words ^ (words >> np.uint64(29))


def _kept(part: Part, above: Part, hashes: Words, of_people: Words, parents: int) -> Part:
    """The part with the rows that have a parent, and at most `MOST_ROWS` of each person's.

    `part.parent` comes with each row's row in the parent's text.
    """
    places = np.full(parents + 1, -1)
    places[above.rows] = np.arange(len(above.rows))
    rows = np.flatnonzero(places[part.parent] >= 0)
    parent = places[part.parent[rows]]
    person = above.person[parent]
    order = np.lexsort((parent, _mixed(hashes[rows, 0] ^ of_people[person, 0]), person))
    order = order[places_in_groups(person[order]) < MOST_ROWS]
    orphans = int((part.parent < 0).sum())
    clipped = len(part.parent) - orphans - len(order)
    return Part(*part[:3], rows[order], parent[order], person[order], orphans, clipped)
