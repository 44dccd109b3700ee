"""Reads a sample sheet: a table whose first column has the names that a VCF gives its people."""

import csv
from collections.abc import Sequence
from pathlib import Path

from ppds_bench.core import UsageError
from ppds_bench.kinds.genomes import vcf

_NO_UNIT = ("0", "-9", ".", "na")


def units(path: Path, name: str, people: Sequence[str]) -> list[str]:
    """The column of units. A mistake in it would join strangers, or part a family."""
    ids, spellings = column(path, name, people), dict[str, str]()
    for text in ids:
        if text.casefold() in _NO_UNIT:
            raise UsageError(f"{path} has {text!r} as a {name!r}. Give each such person their own.")
        if (other := spellings.setdefault(text.casefold().lstrip("0"), text)) != text:
            raise UsageError(f"{path} has the ids {other!r} and {text!r}. Spell each in one way.")
    return ids


def column(path: Path, name: str, people: Sequence[str]) -> list[str]:
    """Each person's value in the column. Cells are parted by tabs, commas or else spaces."""
    lines = [line.decode("utf-8-sig", "replace").rstrip() for line in vcf.lines(path)]
    lines = [line for line in lines if line.strip()] or [""]
    sign = next((sign for sign in "\t," if sign in lines[0]), " ")
    try:
        header, *rows = csv.reader(lines, delimiter=sign, skipinitialspace=True)
    except csv.Error:
        raise UsageError(f"{path} is not a table of text. Give data.people a sheet.") from None
    header = [cell.strip() for cell in header]
    if name not in header:
        raise UsageError(f"{path} has no column {name!r}. Name its columns in its first line.")
    place, values = header.index(name), dict[str, str]()
    for row in rows:
        if sign != " ":  # Among spaces, an empty cell would shift the later ones.
            row += [""] * (len(header) - len(row))
        if len(row) != len(header):
            raise UsageError(
                f"A line of {path} has {len(row)} cells, and its first has {len(header)}."
            )
        if values.setdefault(row[0].strip(), row[place].strip()) != row[place].strip():
            raise UsageError(f"{path} gives {row[0]!r} two values of {name!r}. Keep one.")
    for person in people:
        if not values.get(person):
            raise UsageError(f"{path} has no {name!r} for {person!r}. Give everyone one.")
    return [values[person] for person in people]
