"""`make bench-budgets`: AIM's utility, fidelity and readmission rate as ε grows.

Usage: python -m scripts.benchmarks.table_budgets [DATASET...]. The others keep their figures.
"""

import contextlib
import io
import statistics
import sys
import tempfile
from pathlib import Path

import pandas as pd

import ppds_bench
from ppds_bench.core import Json
from ppds_bench.data import datasets
from ppds_bench.kinds.tables import built_in_schemas
from scripts import common

UTILITY = {"diabetes": "auroc", "acs": "r2", "clinic": "auroc"}
BUDGETS, FITS = (0.2, 1, 10), 3
READMITTED = "<30"


def _fit(dataset: str, method: str, eps: float, seed: int) -> Json:
    settings: Json = {"method": method, "dataset": dataset, "eps": eps, "seed": seed}
    settings["metrics"] = ["tvd_2", UTILITY[dataset]] if method == "aim" else ["tvd_2"]
    settings["classifiers"] = ["boosted_trees"] if method == "aim" else []
    with tempfile.TemporaryDirectory() as name, contextlib.redirect_stderr(io.StringIO()):
        store, release = Path(name) / "store", Path(name) / "release"
        run = ppds_bench.run(settings, store=store)
        found = {metric: run["metrics"][metric] for metric in settings["metrics"]}
        if dataset == "diabetes" and method == "aim":
            ppds_bench.export(run["id"], release, store=store)
            rows = pd.read_csv(release / "samples.csv", usecols=["readmitted"])
            found["rate"] = float((rows.readmitted == READMITTED).mean())
    return found


def real_rate() -> float:
    """The share of the training stays that a readmission within 30 days follows."""
    table = built_in_schemas.table("diabetes")
    place = table.names.index("readmitted")
    values = datasets.load("diabetes", common.DATA_DIR, "train").x[:, place]
    return float((values == table.columns[place].categories.index(READMITTED)).mean())


def measure(dataset: str) -> list[Json]:
    found = []
    for eps in BUDGETS:
        line: Json = {"eps": eps}
        for method in ("aim", "independent"):
            line[method] = fits = [_fit(dataset, method, eps, seed) for seed in range(FITS)]
            means = {name: statistics.mean(fit[name] for fit in fits) for name in fits[0]}
            print(dataset, eps, method, means, flush=True)
        found.append(line)
    return found


def main(names: list[str]) -> None:
    record: Json = common.load("table_budgets") if names else {"datasets": {}}
    record["real_rate"] = real_rate()
    for dataset in names or UTILITY:
        record["datasets"][dataset] = measure(dataset)
        common.save("table_budgets", record)


if __name__ == "__main__":
    main(sys.argv[1:])
