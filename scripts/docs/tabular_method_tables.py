"""The tables of the methods for tabular data: utility, fidelity and speed."""

import itertools
import statistics
from collections.abc import Mapping, Sequence
from typing import Any

from ppds_bench.core import registry
from scripts import common
from scripts.docs import advice_tables
from scripts.docs.markdown_tables import TABLES, Lines, fit_and_sample, table
from scripts.docs.means_and_ties import accuracy_of, metric_of, with_interval
from scripts.reproduction import reproduce


def _mean(runs: Sequence[Mapping[str, Any]], name: str, digits: int = 3) -> str:
    return f"{statistics.mean(run[name] for run in runs):.{digits}f}"


def _of_tables(names: dict[str, str]) -> Lines:
    """`names` has each dataset's metric."""
    budgets = ("10", "1", "0.2")
    yield "Method", *(f"`{dataset}`, ε = {eps}" for dataset in names for eps in budgets)
    for method in (*advice_tables.AT_EVERY_BUDGET, "independent", "real"):
        figures = []
        for (dataset, metric), eps in itertools.product(names.items(), budgets):
            cell = f"{method}-{dataset}-{'non_private' if method == 'real' else 'eps' + eps}"
            figures.append(with_interval(metric_of(reproduce.fits_of(cell), metric), 3))
        yield f"`{method}`", *figures
    yield advice_tables.table_departures()


@table
def table_utility() -> Lines:
    return _of_tables(advice_tables.UTILITY)


@table
def table_fidelity() -> Lines:
    return _of_tables(dict.fromkeys(("adult", "acs", "diabetes"), "tvd_2"))


@table
def characters() -> Lines:
    yield "Method", "ε", "Boosted trees", "MLP"
    for method, eps in itertools.product(("tab_pe", "private_gsd"), (1, 100)):
        fits = reproduce.fits_of(f"{method}-characters-eps{eps}-scorers")
        means = (accuracy_of(fits, scorer) for scorer in ("boosted_trees", "mlp"))
        yield f"`{method}`", eps, *map(with_interval, means)


@table
def table_fit_times() -> Lines:
    datasets = "characters", *advice_tables.UTILITY
    yield "Method", *(f"`{dataset}`" for dataset in datasets)
    for method in registry.groups("method")["tables"]:
        fits = (reproduce.fits_of(f"{method}-{dataset}-eps1") for dataset in datasets)
        yield f"`{method}`", *(fit_and_sample(*runs) for runs in fits)


@table
def table_budgets() -> Lines:
    record = common.load("table_budgets")
    yield "Table", "ε", "Utility", "2-way TVD", "of `independent`", "Readmitted within 30 days"
    for dataset, lines in record["datasets"].items():
        for line in lines:
            fits = line["aim"]
            utility = _mean(fits, "r2" if "r2" in fits[0] else "auroc")
            errors = (_mean(line[method], "tvd_2", 4) for method in ("aim", "independent"))
            rates = [fit["rate"] for fit in fits if "rate" in fit]
            rate = f"{statistics.mean(rates):.1%}" if rates else ""
            yield f"`{dataset}`", f"{line['eps']:g}", utility, *errors, rate
    yield f"Of the real training stays, {record['real_rate']:.1%} end in such a readmission."


@table
def bench_tables() -> Lines:
    yield "Fit", "CPU s", "Speed-up", "Accuracy", "AUROC", "2-way TVD", "Time for 10× the rows"
    for name, sides in common.load("bench_tables")["works"].items():
        seconds = {side: statistics.mean(r["seconds"] for r in own) for side, own in sides.items()}
        for side in ("dpmm", "ppds"):
            speed = f"{seconds['dpmm'] / seconds['ppds']:,.0f}×" if side == "ppds" else ""
            growth = (
                f"{seconds['ten_times_the_rows'] / seconds['ppds']:.1f}×" if side == "ppds" else ""
            )
            figures = (_mean(sides[side], key) for key in ("accuracy", "auroc", "tvd_2"))
            yield f"{side}'s {name.upper()}", f"{seconds[side]:.2f}", speed, *figures, growth


TABLES["tables_hardware"] = lambda: f"Hardware: {common.load('bench_tables')['hardware']}.\n"
