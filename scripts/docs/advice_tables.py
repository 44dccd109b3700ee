"""The findings' table of which method leads on each table, at each budget."""

from ppds_bench.core import registry
from ppds_bench.report.display_names import display_name
from scripts.docs.markdown_tables import Lines, departures_note, table
from scripts.docs.means_and_ties import leaders, metric_of
from scripts.reproduction import reproduce

_BUDGETS = ("10", "1", "0.2")
UTILITY = {"adult": "auroc", "acs": "r2", "diabetes": "auroc"}
AT_EVERY_BUDGET = tuple(
    name for name in registry.groups("method")["tables"] if f"{name}-adult-eps10" in reproduce.CELLS
)
"""The other methods for tables are measured only at ε = 1."""


def table_departures() -> str:
    """The methods for tables have the same settings in every cell."""
    return departures_note(
        run for m in AT_EVERY_BUDGET for run in reproduce.runs_of(f"{m}-adult-eps1")
    )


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
