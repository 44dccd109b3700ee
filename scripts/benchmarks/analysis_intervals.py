"""`make bench-analyses`: how often the intervals of declared analyses hold the truth.

Usage: python -m scripts.benchmarks.analysis_intervals [CASE ...]
It writes results/analysis_intervals.json, and with arguments reruns only the cases that start so.
It needs tables/actg/ACTG175.csv.gz and tables/flchain/flchain.csv.gz under PPDS_DATA_DIR.

A file stands for the population, and a cohort is as many rows drawn from it with replacement. AIM
measures the analyses before all else, so its later rounds, which cannot change an interval, are
left out here. `analyses_without_schema` runs whole releases.
"""

import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from ppds_bench.config import compose_run
from ppds_bench.core import Json, Records
from ppds_bench.core.arrays import Floats
from ppds_bench.kinds.tables import file_formats
from ppds_bench.kinds.tables.analyses.draws import RELEASE
from ppds_bench.kinds.tables.columns import Analysis, Column, Table
from ppds_bench.kinds.tables.facts import TableOptions
from ppds_bench.kinds.tables.methods import analysis_forecast
from ppds_bench.kinds.tables.methods.analysis_stage import Analysed
from ppds_bench.kinds.tables.schema import TableSchema
from ppds_bench.kinds.tables.table_analyses import TableAnalyses
from ppds_bench.kinds.tables.user_table import values_of
from ppds_bench.privacy.accounting import calibrate
from ppds_bench.privacy.counting_handle import CountingHandle
from ppds_bench.privacy.ledger import Ledger
from ppds_bench.privacy.plan import Budget
from ppds_bench.privacy.stream import SecretStream
from scripts import common

COHORTS, EPSILONS, DELTA = 100, (1, 3), 1e-5
COIN = "coin"
"""A column that is tossed afresh for each cohort, and so has no effect."""
FILES = {"actg": "actg/ACTG175.csv.gz", "flchain": "flchain/flchain.csv.gz"}


def _number(name: str, low: int, high: int, decimals: int = 0, missing: str = "") -> Column:
    kind, texts = "real" if decimals else "integer", tuple(missing.split(",")) if missing else ()
    return Column(name, kind, bounds=(low, high), decimals=decimals, missing=texts)


_ACTG_FLAGS = "hemo homo drugs oprior z30 zprior race gender str2 symptom treat offtrt r cens"
_COLUMNS = {
    "actg": (
        *(_number(name, 0, 1) for name in _ACTG_FLAGS.split()),
        _number("age", 12, 80),
        _number("wtkg", 30, 160, 1),
        _number("karnof", 70, 100),
        _number("preanti", 0, 3000),
        _number("strat", 1, 3),
        _number("arms", 0, 3),
        _number("cd40", 0, 1200),
        _number("cd420", 0, 1200),
        _number("cd496", 0, 1200, missing="NA"),
        _number("cd80", 0, 6000),
        _number("cd820", 0, 6000),
        _number("days", 0, 1300),
    ),
    "flchain": (
        _number("age", 50, 105),
        Column("sex", "category", ("F", "M")),
        _number("sample.yr", 1995, 2003),
        _number("kappa", 0, 25, 2),
        _number("lambda", 0, 30, 2),
        _number("flc.grp", 1, 10),
        _number("creatinine", 0, 12, 1, missing="NA,"),
        _number("mgus", 0, 1),
        _number("futime", 0, 5500),
        _number("death", 0, 1),
        Column("chapter", "category", ("", "Circulatory", "Neoplasms"), missing=("(other)",)),
    ),
}
_MODELS = {
    "actg": (
        "cox days cens ~ treat",
        "logistic offtrt ~ treat",
        "linear cd420 ~ treat",
        "cox days cens ~ treat symptom cd40",
        "logistic offtrt ~ treat age coin",
        "linear cd420 ~ treat cd40 coin",
        "cox days cens ~ coin",
    ),
    "flchain": (
        "cox futime death ~ sex",
        "logistic death ~ sex",
        "linear kappa ~ sex",
        "cox futime death ~ sex age flc.grp",
        "logistic death ~ sex age coin",
        "linear kappa ~ sex age coin",
        "cox futime death ~ sex age kappa",
    ),
}


def path_of(dataset: str) -> Path:
    assert common.DATA_DIR, "Set PPDS_DATA_DIR."
    return common.DATA_DIR / "tables" / FILES[dataset]


def population(dataset: str, formula: str) -> tuple[Table, Floats]:
    """The table with one analysis, such as `cox days cens ~ treat`, and the file's rows."""
    (model, outcome, *event), terms = (side.split() for side in formula.split("~"))
    table = Table(_COLUMNS[dataset])
    rows = values_of(file_formats.read(path_of(dataset), TableOptions()), table)
    analysis = Analysis("it", model, outcome, tuple(terms), *event)  # type: ignore[arg-type]
    table = replace(table, columns=(*table.columns, _number(COIN, 0, 1)), analyses=(analysis,))
    # With both sides of the coin for each row, its estimate is exactly 0.
    return table, np.block([[rows, np.full((len(rows), 1), side)] for side in (0, 1)])


def aims_budget(schema: TableSchema, epsilon: float) -> Budget:
    method = compose_run(["method=aim", "dataset=clinic", "tuned=false"]).method.build()
    return calibrate(method.plan(schema, epsilon), epsilon, DELTA)


def trials(
    schema: TableSchema, rows: Floats, budget: Budget, seeds: range
) -> list[tuple[Json, Json]]:
    """Each cohort's own intervals, and those of its release."""
    analyses, found = TableAnalyses(), []
    for seed in seeds:
        random = np.random.default_rng(seed)
        cohort = Records(rows[random.integers(len(rows), size=schema.size)])
        data = CountingHandle(cohort, schema, Ledger(budget, SecretStream(None, seed)))
        analysed = Analysed.measure(data, random)
        assert analysed
        released = analyses.of_generator(schema, analysed.to_state())
        found.append((analyses.of_records(schema, cohort)["it"], released["it"]))
    return found


def measured(dataset: str, formula: str, epsilon: float, seeds: range) -> Json:
    """By term. An unbounded interval counts as a miss, and as infinitely wide."""
    table, rows = population(dataset, formula)
    truth = TableAnalyses().of_records(TableSchema.of(table, len(rows)), Records(rows))["it"]
    schema = TableSchema.of(table, len(rows) // 2)
    budget, part = aims_budget(schema, epsilon), analysis_forecast.made_up_columns(table, ())
    foretold = analysis_forecast.widths(part, schema.size, budget.multipliers[RELEASE])["it"]
    started, terms = time.process_time(), {}
    pairs = trials(schema, rows, budget, seeds)
    for term, figures in truth.items():
        real, released = (
            np.array([[each[term][end] for end in ("low", "high")] for each in side], float)
            for side in zip(*pairs, strict=True)
        )
        wanted, ratios = figures["estimate"], np.ptp(released, axis=1) / np.ptp(real, axis=1)
        terms[term] = {
            "estimate": wanted,
            "real_coverage": np.mean((real[:, 0] <= wanted) & (wanted <= real[:, 1])),
            "coverage": np.mean((released[:, 0] <= wanted) & (wanted <= released[:, 1])),
            "width": np.median(np.nan_to_num(ratios, nan=np.inf)),
            "foretold": foretold[term],
            "bias": np.nanmean(released.mean(1) - wanted) / (np.ptp(real, axis=1).mean() / 3.92),
        }
    seconds = (time.process_time() - started) / len(seeds)
    return {"cohorts": len(seeds), "seconds": seconds, "terms": terms}


def main(chosen: list[str]) -> None:
    for dataset, formulas in _MODELS.items():
        for formula, epsilon in ((f, epsilon) for f in formulas for epsilon in EPSILONS):
            case = f"{dataset}: {formula}: {epsilon}"
            if not chosen or case.startswith(tuple(chosen)):
                found = measured(dataset, formula, epsilon, range(COHORTS))
                path = common.RESULTS / "analysis_intervals.json"
                cases = common.load(path.stem)["cases"] if path.exists() else {}
                common.save(
                    path.stem, {"cases": cases | {case: found}, "hardware": common.hardware()}
                )
                print(case, found, flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
