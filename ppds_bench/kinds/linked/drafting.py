"""Drafts the schema of linked tables, and guesses their tree. All of it reads the rows exactly."""

import re
from dataclasses import asdict
from pathlib import Path

import numpy as np

from ppds_bench.core import Json, UsageError
from ppds_bench.core.sources import Source
from ppds_bench.data.schema_file import Draft, as_yaml
from ppds_bench.data.user_data import rounded
from ppds_bench.kinds.linked import naming, sources
from ppds_bench.kinds.linked.declaring import NAME, LinkedOptions, TableSpec, parents_first
from ppds_bench.kinds.linked.facts import LinkedFacts
from ppds_bench.kinds.linked.units import LinkedUnits, Part, is_time
from ppds_bench.kinds.tables import drafting, schema_columns
from ppds_bench.kinds.tables.columns import Column, ColumnSpec
from ppds_bench.kinds.tables.facts import TableOptions
from ppds_bench.kinds.tables.files import databases
from ppds_bench.kinds.tables.text import Cells, RawTable

_MATCHING = 0.9
"""The share of a link's values that must be keys of its parent."""
_TIMES = re.compile(r"(^|[\W_])(day|days|date|time|timestamp|hour|week|month|year|step)$", re.I)
_REMARKS = {
    "unit": "the column that names each row's person",
    "order": "the number or time that orders a person's rows",
    "size": "about how many people there are",
    "target": "the column to predict",
    "constant": "the columns that are the same in all of a person's rows",
}

Link = tuple[str, str, str]
"""A child's column, its parent, and the parent's key."""


def guessed_tree(source: Source, settings: Json) -> Json:
    """`tables:` for a folder or a database that was given none."""
    is_folder = isinstance(source, Path) and source.is_dir()
    if (
        settings.get("tables")
        or settings.get("order")
        or not (is_folder or sources.is_database(source))
    ):
        return {}
    if isinstance(source, Path) and is_folder:
        texts = {p.name: sources.whole(p, TableOptions()) for p in sources.table_files(source)}
        names = {file: _name(sources.stem_of(Path(file))) for file in texts}
        links = {file: _guessed_links(file, texts, names) for file in texts}
    else:
        links = databases.foreign_keys(source)
        texts = {table: sources.whole(source, TableOptions(table=table)) for table in links}
        names = {table: _name(table) for table in texts}
    keys = {parent: key for own in links.values() for _, parent, key in own}
    specs = []
    for file, own in links.items():
        if len(own) > 1 and not is_folder:
            raise UsageError(
                f"{file!r} has {len(own)} foreign keys, and a table may have one parent. Write "
                "`tables:` yourself, and make the other links categories or ids."
            )
        link, parent, _ = own[0] if own else (None, "", None)
        order = _guessed_order(texts[file]) if own else None
        specs.append(TableSpec(names[file], file, keys.get(file), names.get(parent), link, order))
    specs = parents_first(f"the links of {source}. Write `tables:` yourself", specs)
    return {"tables": list(map(asdict, specs)), "unit": specs[0].key}


def _name(text: str) -> str:
    name = re.sub(r"\W+", "_", text)[:50]
    return name if NAME.fullmatch(name) else f"table_{name}"


def _is_unique(cells: Cells) -> bool:
    return len(cells.distinct) == len(cells.index)


def _guessed_links(file: str, texts: dict[str, RawTable], names: dict[str, str]) -> list[Link]:
    """Columns that are named after another file's unique one, and hold its values.

    The largest parent comes first, since a test that names its visit and its person is the visit's.
    """
    links, own = [], texts[file]
    for parent, text in sorted(texts.items(), key=lambda pair: -len(pair[1])):
        for key in (key for key, cells in text.columns.items() if _is_unique(cells)):
            stems = ("", names[parent], names[parent].removesuffix("s"))
            spellings = {_letters(stem + key) for stem in stems}
            for name, cells in own.columns.items():
                is_below = not _is_unique(cells) or (len(own), parent) < (len(text), file)
                is_named = _letters(name) in spellings and parent != file and is_below
                found = cells.places_in(text.columns[key].texts) >= 0 if is_named else None
                if found is not None and found.mean() >= _MATCHING:
                    links.append((name, parent, key, _is_unique(cells)))
    return [link[:3] for link in sorted(links, key=lambda link: link[3])[:1]]


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()


def _guessed_order(text: RawTable) -> str | None:
    """The first column of dates or times, or else of numbers that is named like one."""
    words = {n: c for n, c in text.columns.items() if np.isnan(c.numbers.values).all()}
    timed = [name for name, cells in words.items() if is_time(cells).all()]
    named = [name for name in text.columns if _TIMES.search(name)]
    return next(iter(timed + named), None)


def draft(
    units: LinkedUnits, options: LinkedOptions, facts: LinkedFacts, notes: list[str]
) -> Draft:
    """The tree is in force, since it names only files and columns. The columns are comments."""
    tree, size = facts.tree, options.count or rounded(len(units.rows))
    kept = [{column.name: column for column in table.columns} for table in tree.tables]
    drafted: Json = {"unit": tree.tables[0].key, "size": size, "target": options.target}
    declared = naming.declared_columns(units)
    if units.is_long:
        drafted |= {"order": units.parts[1].spec.order, "constant": tree.tables[0].names}
        lines = ["columns:", *_column_lines(units.parts[1], declared[1], kept[0] | kept[1], "  ")]
        return Draft(drafted, _REMARKS, {"order", "target"}, notes, lines)
    lines, drafted["tables"] = ["tables:  # check each parent, link and order"], {}
    for part, specs, own in zip(units.parts, declared, kept, strict=True):
        fields = ("file", "key", "parent", "link", "order", "series")
        entry = {field: getattr(part.spec, field) for field in fields if getattr(part.spec, field)}
        drafted["tables"][part.spec.name] = entry
        lines += [f"  {part.spec.name}:", *(f"    {k}: {as_yaml(v)}" for k, v in entry.items())]
        lines += ["    columns:", *_column_lines(part, specs, own, "      ")]
    return Draft(drafted, _REMARKS, {"target"}, notes, lines)


def _column_lines(
    part: Part, specs: list[ColumnSpec], kept: dict[str, Column], indent: str
) -> list[str]:
    lines = []
    for name in (spec.name for spec in specs):
        spec = ColumnSpec(name, "id")
        if name in kept and not drafting.names_people(kept[name], part.text.columns[name]):
            spec = drafting.drafted(kept[name], part.text.codebooks.get(name))
        lines.append(f"{indent}# {schema_columns.as_line(name, schema_columns.as_fields(spec))}")
    return lines
