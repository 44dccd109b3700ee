"""The tables that compare every method for tabular data at ε = 1."""

import itertools
import statistics
from collections.abc import Sequence

from ppds_bench.core import registry
from ppds_bench.store.formats import StoredRun
from scripts.docs import advice_tables
from scripts.docs.markdown_tables import Lines, table
from scripts.docs.means_and_ties import metric_of, over_fits, with_interval
from scripts.reproduction import reproduce


def _accuracy(runs: Sequence[StoredRun], scorer: str = "boosted_trees") -> str:
    return with_interval(over_fits(runs, lambda run: 100 * run["accuracy"][scorer]))


def _metric(runs: Sequence[StoredRun], name: str) -> str:
    mean = metric_of(runs, name)
    return f"{mean.value:.3f}" + ("" if mean.half is None else f" ± {mean.half:.3f}")


@table
def all_tables() -> Lines:
    methods, utility = registry.groups("method")["tables"], advice_tables.UTILITY
    named = (f"`{dataset}`" for dataset in ("characters", *utility))
    yield "Method", *named, "2-way TVD", "Longest fit s"
    for method in (*methods, "independent", "real"):
        budget = "non_private" if method == "real" else "eps1"
        fits = {d: reproduce.fits_of(f"{method}-{d}-{budget}") for d in ("characters", *utility)}
        pairs = statistics.mean(run["metrics"]["tvd_2"] for d in utility for run in fits[d])
        longest = max(run["seconds"]["fit"] for runs in fits.values() for run in runs)
        figures = (_metric(fits[dataset], name) for dataset, name in utility.items())
        yield (
            f"`{method}`",
            _accuracy(fits["characters"]),
            *figures,
            f"{pairs:.3f}",
            f"{longest:.0f}",
        )
    yield advice_tables.table_departures(methods)


@table
def characters() -> Lines:
    yield "Method", "ε", "Boosted trees", "MLP"
    for method, eps in itertools.product(("tab_pe", "private_gsd"), (1, 100)):
        seeds = reproduce.fits_of(f"{method}-characters-eps{eps}-scorers")
        yield f"`{method}`", eps, _accuracy(seeds), _accuracy(seeds, "mlp")
