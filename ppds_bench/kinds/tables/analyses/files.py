"""Writes a generator's draws as CSV files, from which any program can compute the intervals."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from ppds_bench.kinds.tables.analyses import terms
from ppds_bench.kinds.tables.analyses.draws import Draws
from ppds_bench.kinds.tables.columns import Table
from ppds_bench.kinds.tables.files.writing import write_csv

LARGE_DRAW, REPLICATES_FOLDER = "large_draw.csv", "replicates"


def write(draws: Draws, part: Table, folder: Path) -> dict[str, str]:
    """A cell that counts as missing is empty, however the real table spelt it."""
    files, paths = {"large_draw": LARGE_DRAW}, [folder / LARGE_DRAW]
    if draws.replicates:
        files["replicates"] = REPLICATES_FOLDER
        (folder / REPLICATES_FOLDER).mkdir()
        numbers = range(1, len(draws.replicates) + 1)
        paths += [folder / REPLICATES_FOLDER / f"{number:02}.csv" for number in numbers]
    plain = Table(tuple(replace(column, missing=("",)) for column in part.columns))
    for path, rows in zip(paths, (draws.fitted, *draws.replicates), strict=True):
        pairs = zip(part.columns, rows.T, strict=True)
        absent = [np.isin(values, terms.absent_values(column)) for column, values in pairs]
        write_csv([np.where(np.transpose(absent), np.nan, rows)], plain, path)
    return files
