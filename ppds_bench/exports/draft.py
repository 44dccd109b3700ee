"""A draft of the facts that a holder may declare public, and that an export will then show."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ppds_bench.config import compose, schema_columns, schema_file
from ppds_bench.core import OUTPUT_FORMAT, Json, UsageError
from ppds_bench.core.facts import RECORD, Facts, ReadOptions
from ppds_bench.core.tables.columns import Declared
from ppds_bench.data.user_data import rounded
from ppds_bench.exports import atomic_write
from ppds_bench.kinds.images import exact_summary
from ppds_bench.kinds.images.survey import KINDS
from ppds_bench.kinds.images.tallies import Tallies
from ppds_bench.kinds.images.user_images import UserImages
from ppds_bench.kinds.tables import drafting
from ppds_bench.kinds.tables import exact_summary as of_tables
from ppds_bench.kinds.tables.exact_summary import listed
from ppds_bench.kinds.tables.queries import RARE
from ppds_bench.kinds.tables.user_table import UserTable
from ppds_bench.pipeline.paths import Paths


def write(overrides: Sequence[str], paths: Paths, out: Path) -> Json:
    if others := [key for key in compose.split(overrides) if not key.lower().startswith("data.")]:
        raise UsageError(f"ppds describe takes only data.* settings. Drop {others[0]}.")
    config = paths.configure(["method=real", "classifiers=[]", *overrides])
    user_data, facts = paths.user_data(config), config.dataset.facts
    assert facts
    draft = _of_table if facts.table else _of_images
    drafted, notes = draft(user_data, facts, config.data)
    if config.unit_stated:
        drafted["unit"] = drafted["unit"] or RECORD
    typed = {key for key, value in _typed(config.data).items() if value} | {"unit", "target"}
    with atomic_write.atomic_output(out, folder=False) as file:
        file.write_text(schema_file.as_draft(drafted, typed), encoding="utf-8")
    return {"format": OUTPUT_FORMAT, "schema": drafted, "file": str(out), "notes": notes}


def _typed(options: ReadOptions) -> Json:
    """The typed setting behind each line of a draft, which is then not read from the data."""
    return {
        "size": options.count,
        "classes": options.classes,
        "range": options.range,
        "shape": options.size and options.mode != "auto",
        "rows_per_person": options.rows_per_person,
    }


def _of_table(user_data: UserTable, facts: Facts, options: ReadOptions) -> tuple[Json, list[str]]:
    assert facts.table
    part, kept, hidden = user_data.train, {}, []
    for column in facts.table.columns:
        if not drafting.names_people(column, part.text.columns[column.name]):
            kept[column.name] = drafting.drafted(column)
        elif column.name == facts.table.target:
            kept[column.name] = Declared(column.name, column.kind)
        else:
            hidden.append(column.name)
    drafted = {
        "unit": part.unit,
        "rows_per_person": facts.table.rows_per_person if part.unit else None,
        "size": options.count or rounded(len(part.firsts(part.rows))),
        "target": facts.table.target,
        "columns": {
            name: schema_columns.as_fields(kept.get(name) or Declared(name, "id"))
            for name in part.text.columns
        },
    }
    notes = of_tables.notes(user_data, replace(facts, undeclared=tuple(part.text.columns)))
    if hidden:
        notes.append(f"Drafted as ids, since they look like names or ids: {listed(hidden)}.")
    return drafted, notes


def _of_images(user_data: UserImages, facts: Facts, options: ReadOptions) -> tuple[Json, list[str]]:
    part = user_data.train
    held = Tallies(part, part.rows).holders()
    classes = options.classes or tuple(name for name in facts.classes if held[name] >= RARE)
    rows = part.among(part.rows, classes)
    kinds = Tallies(part, rows).kinds()
    deep = {
        dict(facts.ranges)[kind]
        for kind in KINDS[1:]
        if kinds[kind] > exact_summary.STRAY_SHARE * sum(kinds.values())
    }
    drafted = {
        "unit": options.unit,
        "size": options.count or rounded(Tallies(part, rows).units),
        "classes": None if not options.classes and drafting.looks_personal(classes) else classes,
        "shape": facts.shape,
        # Files of several depths keep their own scales, which one range cannot say.
        "range": options.range or (None if len(deep) > 1 else min(deep, default=(0, 255))),
    }
    return drafted, exact_summary.notes(user_data, replace(facts, classes=classes))
