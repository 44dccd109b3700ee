"""Reads and writes the files of SPSS, Stata and SAS."""

import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ppds_bench.core import UsageError, extras
from ppds_bench.core.arrays import Floats
from ppds_bench.kinds.tables.column_types import typed
from ppds_bench.kinds.tables.columns import Column, Table
from ppds_bench.kinds.tables.files import headers
from ppds_bench.kinds.tables.files.arrow_tables import spelt
from ppds_bench.kinds.tables.text import Cells, Codebook, RawTable

SUFFIXES = (".sav", ".zsav", ".dta", ".sas7bdat", ".xpt")
WRITTEN = ("sav", "dta", "xpt")
_READERS = dict(zip(SUFFIXES, ("sav", "sav", "dta", "sas7bdat", "xport"), strict=True))
_CELLS_AT_ONCE, _LONGEST_NAME, _LONGEST_LABEL, _MOST_IN_RANGE = 4_000_000, 32, 80, 100
_RESERVED = {
    *("all", "and", "by", "eq", "ge", "gt", "le", "lt", "ne", "not", "or", "to", "with"),
    *("byte", "double", "float", "if", "in", "int", "long", "strl", "using"),
}
"""The words that SPSS or Stata refuses as names."""


def _library() -> Any:
    return extras.imported("pyreadstat", "files", "A file of SPSS, Stata or SAS")


def read(path: Path) -> Iterator[RawTable]:
    """Cells hold their codes. The codebook has the labels, and which codes mean missing."""
    library, suffix = _library(), path.suffix.lower()
    reader = getattr(library, f"read_{_READERS[suffix]}")
    how: dict[str, Any] = {"output_format": "dict"}
    if suffix != ".xpt":
        how["user_missing"] = True
    try:
        _, about = reader(str(path), metadataonly=True, **how)
        names = headers.all_names(str(path), about.column_names)
        codebooks = dict(zip(names, (_codebook(about, n) for n in about.column_names), strict=True))
        rows = max(_CELLS_AT_ONCE // len(names), 1)
        for start in itertools.count(0, rows):
            values, _ = reader(str(path), row_offset=start, row_limit=rows, **how)
            columns = [Cells.of([spelt(value) for value in each]) for each in values.values()]
            text = RawTable(str(path), dict(zip(names, columns, strict=True)), codebooks=codebooks)
            yield text
            if len(text) < rows:
                return
    except (library.ReadstatError, library.PyreadstatError, ValueError, OverflowError) as error:
        raise UsageError(f"Cannot read {path}: {error}. Save it again, or as CSV UTF-8.") from None


def _codebook(about: Any, name: str) -> Codebook:
    labels = about.variable_value_labels.get(name, {})
    missing = list(about.missing_user_values.get(name, ()))
    for span in about.missing_ranges.get(name, ()):
        low, high = span["lo"], span["hi"]
        if low == high:
            missing.append(low)
        elif high - low <= _MOST_IN_RANGE:
            missing += np.arange(low, high + 1).tolist()
    pairs = tuple((spelt(code), str(label)) for code, label in labels.items())
    return Codebook(labels=pairs, missing=tuple(map(spelt, missing)))


def write(rows: Floats, table: Table, path: Path, file_format: str) -> None:
    """A name that the format refuses is changed, and stays as its variable's label."""
    library, pandas = _library(), extras.imported("pandas", "files", f"A .{file_format} file")
    names = _variable_names(table.names)
    columns, labels = {}, {}
    for name, column, values in zip(names, table.columns, rows.T, strict=True):
        columns[name] = _values(column, values)
        if isinstance(columns[name], np.ndarray) and (found := _whole_labels(column)):
            labels[name] = found
    frame = pandas.DataFrame(
        {
            name: pandas.Series(each, dtype=getattr(each, "dtype", object))
            for name, each in columns.items()
        }
    )
    titles = [name.encode()[:_LONGEST_LABEL].decode(errors="ignore") for name in table.names]
    try:
        if file_format == "xpt":
            library.write_xport(frame, str(path), column_labels=titles, table_name="SAMPLES")
        else:
            writer = library.write_sav if file_format == "sav" else library.write_dta
            writer(frame, str(path), column_labels=titles, variable_value_labels=labels)
    except (library.ReadstatError, library.PyreadstatError) as error:
        raise UsageError(f"Cannot write a .{file_format} file: {error}. Use .csv.") from None


def _values(column: Column, values: Floats) -> Floats | list[Any]:
    """Numbers as an array, and texts, dates and times as a list. Labelled codes are numbers."""
    if column.kind in ("integer", "real") and not column.marks:
        return values
    is_coded = all(re.fullmatch("(0|-?[1-9][0-9]{0,8})?", name) for name in column.categories)
    if column.labels and not (column.ordered or column.missing) and is_coded:
        codes = np.array([float(name or "nan") for name in column.categories])
        return codes[values.astype(int)]
    as_arrow = column.kind in ("date", "time") and not column.marks
    array = typed(column).arrow(values) if as_arrow else typed(column).texts(values)
    return list(array.to_pylist())


def _whole_labels(column: Column) -> dict[int, str]:
    return {int(code): text for code, text in column.labels if re.fullmatch("-?[0-9]{1,9}", code)}


def _variable_names(names: list[str]) -> list[str]:
    """Distinct names that all three programs take."""
    found: dict[str, str] = {}
    for name in names:
        plain = re.sub(r"[^A-Za-z0-9_]+", "_", name).strip("_")
        if not plain[:1].isalpha() or plain.lower() in _RESERVED or re.fullmatch(r"str\d+", plain):
            plain = f"v_{plain}".rstrip("_")
        numbered = (f"{plain[: _LONGEST_NAME - 5]}_{number}" for number in itertools.count(2))
        options = itertools.chain([plain[:_LONGEST_NAME]], numbered)
        chosen = next(option for option in options if option.lower() not in found)
        found[chosen.lower()] = chosen
    return list(found.values())
