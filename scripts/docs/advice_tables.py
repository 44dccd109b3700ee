"""The findings' tables of which method to use, and what privacy costs with it."""

from collections.abc import Callable, Sequence

from ppds_bench.core import registry
from ppds_bench.report.display_names import display_name
from ppds_bench.store.formats import StoredRun
from scripts.docs.markdown_tables import Lines, departures_note, fit_and_sample, table
from scripts.docs.means_and_ties import leaders, metric_of, over_fits, with_interval
from scripts.reproduction import reproduce

_BUDGETS = ("10", "1", "0.2")
UTILITY = {"adult": "auroc", "acs": "r2", "diabetes": "auroc"}
AT_EVERY_BUDGET = tuple(
    name for name in registry.groups("method")["tables"] if f"{name}-adult-eps10" in reproduce.CELLS
)
"""The other methods for tables are measured only at ε = 1."""
_ADVISED = (
    ("Grey strokes", "mnist", "dp_gmm", "-record", "cnn"),
    ("Grey photographs", "fashion_mnist", "dp_gmm_edges", "-grey", "cnn"),
    ("Colour photographs", "cifar10", "dp_gmm_edges", "-colour", "resnet"),
    ("A table", "adult", "aim", "", "boosted_trees"),
)


def _shortfall(real: StoredRun, scorer: str) -> Callable[[StoredRun], float]:
    return lambda run: 100 * (real["accuracy"][scorer] - run["accuracy"][scorer])


@table
def advice() -> Lines:
    yield "Data", "Use", "Measured on", *(f"ε = {eps}" for eps in _BUDGETS), "Fit and sample"
    for kind, dataset, method, row, scorer in _ADVISED:
        [real, *_] = reproduce.fits_of(f"real-{dataset}-non_private*")
        budgets = [reproduce.fits_of(f"{method}-{dataset}-eps{eps}{row}") for eps in _BUDGETS]
        lost = (over_fits(runs, _shortfall(real, scorer)) for runs in budgets)
        warp = " augment=warp" if budgets[0][0]["augment"] == "warp" else ""
        figures = (with_interval(mean) if mean.n else "–" for mean in lost)
        yield (
            kind,
            f"`method={method}{warp}`",
            f"{display_name('dataset', dataset)}, `{scorer}`",
            *figures,
            fit_and_sample(*budgets[0]),
        )


def table_departures(methods: Sequence[str] = AT_EVERY_BUDGET) -> str:
    """The methods for tables have the same settings in every cell."""
    return departures_note(run for m in methods for run in reproduce.runs_of(f"{m}-adult-eps1"))


@table
def table_leaders() -> Lines:
    yield "Table", "ε", "Best for prediction", "Best for pairs of columns"
    for dataset, utility in UTILITY.items():
        for eps in _BUDGETS:
            methods = {
                display_name("method", method): reproduce.fits_of(f"{method}-{dataset}-eps{eps}")
                for method in AT_EVERY_BUDGET
            }
            assert all(len(runs) > 1 for runs in methods.values()), "a tie needs several fits"
            best = []
            for name in (utility, "tvd_2"):
                means = {m: metric_of(runs, name) for m, runs in methods.items()}
                best.append(", ".join(leaders(means, higher=name == utility)))
            yield f"`{dataset}`", eps, *best
    yield table_departures()
