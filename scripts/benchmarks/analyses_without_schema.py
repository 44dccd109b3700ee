"""`make bench-cohorts`: whole releases of two small cohorts, with nothing declared but an analysis.

Usage: python -m scripts.benchmarks.analyses_without_schema [DATASET ...]
It writes results/analyses_without_schema.json, with a few figures of each release. It needs
tables/actg/ACTG175.csv.gz and tables/flchain/flchain.csv.gz under PPDS_DATA_DIR.
"""

import json
import os
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

import ppds_bench
from ppds_bench.core import Json
from ppds_bench.kinds.tables import file_formats
from ppds_bench.kinds.tables.facts import TableOptions
from ppds_bench.kinds.tables.text import Cells, RawTable
from ppds_bench.store import history
from ppds_bench.store.folder import Store
from ppds_bench.store.formats import FITS
from scripts import common

NAME, RELEASES, EPSILONS = "analyses_without_schema", 100, (1, 3)
HELD = 150
"""A flag counts if more rows than this hold each of its two values."""


class Cohort(NamedTuple):
    file: str
    time: str
    event: str
    term: str


COHORTS = {
    "actg": Cohort("actg/ACTG175.csv.gz", "days", "cens", "treat"),
    "flchain": Cohort("flchain/flchain.csv.gz", "futime", "death", "age"),
}


def _numbers(cells: Cells) -> np.ndarray:
    values: np.ndarray = cells.numbers.values[cells.index]
    return values[~np.isnan(values)]


def _range_spanned(real: Cells, drawn: Cells) -> float:
    """The share of the real range that lies between the least and the greatest sample."""
    values = _numbers(real)
    return float(np.ptp(_numbers(drawn).clip(values.min(), values.max())) / np.ptp(values))


def release(cohort: Cohort, path: Path, real: RawTable, epsilon: float, folder: Path) -> Json:
    """The figures of one release, which has a store, a split and noise of its own."""
    analysis = {"model": "cox", "outcome": cohort.time, "event": cohort.event, "terms": cohort.term}
    schema, store = folder / "schema.yaml", folder / "store"
    schema.write_text(json.dumps({"unit": "record", "analyses": {"survival": analysis}}))
    os.environ[history.VARIABLE] = str(folder / "history")  # These files are public.
    metrics = ["tvd_1", "tvd_2", "worst_column"]
    run = ppds_bench.run(
        method="aim", eps=epsilon, metrics=metrics, train=path, schema=schema, store=store, jobs=1
    )
    fitted = Store(store).read(FITS, run["stages"]["fit"])
    assert fitted
    facts = fitted["facts"] or {}
    drawn = file_formats.read(Path(run["files"]["samples_csv"]), TableOptions()).columns
    flags = [
        name
        for name, cells in real.columns.items()
        if len(cells.distinct) == 2 and cells.counts.min() > HELD
    ]
    return {
        "facts_share": facts["cost"],
        "left_out": facts["left_out"],
        "range_spanned": _range_spanned(real.columns[cohort.time], drawn[cohort.time]),
        "flags_lost": [n for n in flags if n not in drawn or len(drawn[n].distinct) != 2],
        "constant": [name for name, cells in drawn.items() if len(cells.distinct) == 1],
        "effect": run["analyses"].get("survival", {}).get(cohort.term),
        **run["metrics"],
    }


def main(chosen: list[str]) -> None:
    assert common.DATA_DIR, "Set PPDS_DATA_DIR."
    cases = common.load(NAME)["cases"] if (common.RESULTS / f"{NAME}.json").exists() else {}
    for name in chosen or COHORTS:
        path = common.DATA_DIR / "tables" / COHORTS[name].file
        real = file_formats.read(path, TableOptions())
        for epsilon in EPSILONS:
            releases = []
            for _ in range(RELEASES):
                with tempfile.TemporaryDirectory() as folder:
                    releases.append(release(COHORTS[name], path, real, epsilon, Path(folder)))
            cases[f"{name}: {epsilon}"] = releases
            common.save(NAME, {"cases": cases, "hardware": common.hardware()})


if __name__ == "__main__":
    main(sys.argv[1:])
