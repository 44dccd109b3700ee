"""`make bench-large`: time AIM on long and on wide made-up tables, and the reading of a CSV file.

Usage: python -m scripts.benchmarks.large_tables [read] [wide] [long] measures those parts.
The long table takes about 15 GB in the temporary folder.

Every run is at ε = 1, from the command line, and reads its file, learns the columns and samples.
That of a long table also scores. Memory is that of all processes together.
"""

import contextlib
import json
import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import psutil
import pyarrow as pa
from pyarrow import csv, parquet

from ppds_bench.core import Json
from ppds_bench.kinds.tables import file_formats
from ppds_bench.kinds.tables.facts import TableOptions
from ppds_bench.kinds.tables.reader import TableReader
from scripts import common

MILLION = 1_000_000
LONG = (10 * MILLION, 100 * MILLION)
WIDE_ROWS, WIDTHS = 100_000, (20, 200, 1000)
_RUN = ("run", "method=aim", "eps=1", "delta=1e-10", "data.unit=record", "--json")
_REPEATS = 5


def visits(count: int, seed: int) -> pa.Table:
    """Fifteen related columns: eight of texts, five of integers, an amount and a date."""
    random = np.random.default_rng(seed)
    hidden = random.normal(size=count)

    def texts(name: str, size: int) -> pa.Array:
        places = ((hidden + random.normal(size=count) + 4) / 8 * size).clip(0, size - 1)
        return pa.array([f"{name} {k}" for k in range(size)]).take(places.astype(int))

    sizes = {"region": 40, "ward": 16, "job": 14, "payer": 8, "status": 6, "race": 5, "sex": 2}
    columns = {name: texts(name, size) for name, size in (sizes | {"outcome": 2}).items()}
    numbers = {
        "age": (50 + 12 * hidden).clip(18, 95).astype(int),
        "days": random.poisson(np.exp(1 + hidden / 3)),
        "hours": random.integers(1, 99, count),
        "gain": (random.random(count) < 0.1) * random.integers(100, 20_000, count),
        "weight": random.lognormal(12, 0.5, count).astype(int),
        "cost": np.exp(5 + hidden / 2 + random.normal(size=count)).round(2),
        "day": np.datetime64("2020-01-01") + random.integers(1461, size=count),
    }
    return pa.table(columns | numbers)


def wide(count: int, width: int) -> pa.Table:
    """Columns that each follow the one before. Every third holds integers."""
    random, columns = np.random.default_rng(width), {}
    hidden = random.normal(size=count)
    for place in range(width):
        hidden = 0.7 * hidden + 0.71 * random.normal(size=count)
        if place % 3:
            places = np.digitize(hidden, [-1, -0.3, 0.3, 1])
            columns[f"column {place}"] = pa.array(list("abcde")).take(places)
        else:
            columns[f"column {place}"] = (50 + 10 * hidden).astype(int)
    return pa.table(columns)


def _command(folder: Path, *words: object) -> tuple[Json, float, float]:
    """A command's output, its seconds, and the peak GB of all its processes together."""
    line = [sys.executable, "-m", "ppds_bench", *map(str, words)]
    stores = {"PPDS_STORE": str(folder / "store"), "PPDS_HISTORY_DIR": str(folder / "history")}
    started = time.monotonic()
    with tempfile.TemporaryFile() as output:
        process, peak = psutil.Popen(line, stdout=output, env=os.environ | stores), 0
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(each.memory_info().rss for each in family))
            time.sleep(0.1)
        if process.returncode:
            raise SystemExit(f"This failed: {' '.join(line)}")
        output.seek(0)
        return json.load(output), time.monotonic() - started, peak / 1e9


def _long(folder: Path, rows: int) -> Json:
    path = folder / "visits.parquet"
    with parquet.ParquetWriter(path, visits(1, 0).schema) as writer:
        for seed in range(rows // MILLION):
            writer.write_table(visits(MILLION, seed))
    steps = {"run": _command(folder, *_RUN, "data.target=outcome", "--train", path)}
    record, release = steps["run"][0], folder / "release"
    steps["export"] = _command(folder, "export", record["id"], "--out", release, "--json")
    out = folder / "more.parquet"
    steps["sample"] = _command(folder, "sample", release, "--n", rows, "--out", out, "--json")
    return {
        "rows": rows,
        "seconds": {name: step[1] for name, step in steps.items()},
        "peak_gb": max(step[2] for step in steps.values()),
        "tvd_2": record["metrics"]["tvd_2"],
    }


def _wide(folder: Path, width: int) -> Json:
    parquet.write_table(wide(WIDE_ROWS, width), path := folder / "wide.parquet")
    unscored = ("data.test_share=0", "metrics=[]")
    record, seconds, peak = _command(folder, *_RUN, *unscored, "--train", path)
    return {"columns": width, "fit": record["seconds"]["fit"], "run": seconds, "peak_gb": peak}


def _read(folder: Path) -> Json:
    """The least of several times. pyarrow quotes every text that it writes, as R does."""
    found, options = {}, TableOptions()
    for name, quoting in (("plain", "none"), ("quoted", "needed")):
        path = folder / f"{name}.csv"
        csv.write_csv(visits(MILLION, 0), path, csv.WriteOptions(quoting_style=quoting))
        readers: dict[str, Callable[[Path], object]] = {
            "pyarrow": csv.read_csv,
            "cells": lambda path: file_formats.read(path, options),
            "hashed": lambda path: TableReader().read(path, options),
        }
        seconds = {reader: float("inf") for reader in readers}
        for _ in range(_REPEATS):
            for reader, read in readers.items():
                started = time.monotonic()
                read(path)
                seconds[reader] = min(seconds[reader], time.monotonic() - started)
        found[name] = seconds
    return found


def _in_new_folder(measure: Callable[..., Json], *arguments: int) -> Json:
    with tempfile.TemporaryDirectory() as folder:
        found = measure(Path(folder), *arguments)
    print(found, flush=True)
    return found


def main(parts: list[str]) -> None:
    path = common.RESULTS / "large_tables.json"
    found = json.loads(path.read_bytes()) if path.exists() else {}
    if "read" in parts:
        found["read"] = _in_new_folder(_read)
    if "wide" in parts:
        found["wide"] = [_in_new_folder(_wide, width) for width in WIDTHS]
    if "long" in parts:
        found["long"] = [_in_new_folder(_long, rows) for rows in LONG]
    common.save("large_tables", found | {"hardware": common.hardware()})


if __name__ == "__main__":
    main(sys.argv[1:] or ["read", "wide", "long"])
