"""One leaderboard for each kind of data, in which every figure is the mean of three fits."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from ppds_bench.core import registry
from ppds_bench.report.stats import Mean, mark_best_of_rivals
from ppds_bench.store.formats import StoredRun
from ppds_bench.store.run_table import departures_of
from scripts.common import METHODS
from scripts.docs.markdown_tables import Lines, departures_note, table
from scripts.docs.means_and_ties import accuracy_of, bold_if_best, over_fits
from scripts.reproduction import reproduce

FITS = 3


class Column(NamedTuple):
    heading: str
    dataset: str
    eps: float
    mean: Callable[[Sequence[StoredRun]], Mean]
    digits: int
    higher_is_better: bool


def accuracy(heading: str, dataset: str, eps: float, scorer: str) -> Column:
    return Column(heading, dataset, eps, lambda runs: accuracy_of(runs, scorer), 1, True)


def metric(heading: str, dataset: str, eps: float, name: str, *, higher: bool = False) -> Column:
    def figure(run: StoredRun) -> float:
        value = run["metrics"][name]
        assert value is not None
        return value

    return Column(heading, dataset, eps, lambda runs: over_fits(runs, figure), 3, higher)


def column_cells(column: Column, fits: Mapping[str, Sequence[StoredRun]]) -> list[str]:
    """A figure for each row of `fits`. Methods that use public data are ranked apart."""
    means = {row: column.mean(runs) for row, runs in fits.items() if runs}
    assert all(mean.n >= FITS for mean in means.values()), f"{column.heading} lacks fits"
    ranked = [
        ("public data" if "pretrained" in fits[row][0]["privacy"] else "no public data", mean)
        for row, mean in means.items()
        if fits[row][0]["privacy"]["guarantee"] == "dp"
    ]
    mark_best_of_rivals(ranked, higher=column.higher_is_better)
    return [bold_if_best(means[row], column.digits) if row in means else "–" for row in fits]


def board(rows: Mapping[str, Sequence[str]], columns: Sequence[Column]) -> Lines:
    """`rows` has each row's label and its cells' names, with {} for the dataset and the ε."""
    figures, shown = [], []
    for column in columns:
        place = f"{column.dataset}-eps{column.eps:g}"
        fits = {
            label: [run for name in names for run in reproduce.fits_of(name.format(place))]
            for label, names in rows.items()
        }
        figures.append(column_cells(column, fits))
        shown += [run for runs in fits.values() for run in runs]
    yield "Method", *(column.heading for column in columns)
    yield from zip(rows, *figures, strict=True)
    if any(departures_of(dict(run)) for run in shown):
        yield departures_note(shown)


def _by_default(*methods: str) -> dict[str, list[str]]:
    return {f"`{method}`": [method + "-{}"] for method in methods}


@table
def images_leaderboard() -> Lines:
    rows = {
        "`dp_gmm augment=warp`": ["dp_gmm-{}-record"],
        "`dp_gmm_edges`": ["dp_gmm_edges-{}-grey", "dp_gmm_edges-{}-colour"],
        "`dp_gmm_relabelled samples=200000`": ["dp_gmm_relabelled-{}-record"],
        **_by_default(*(method for method in METHODS if method != "dpgen"), "dpdm", "dp_feta"),
        "`sim_pe`, with a simulator": ["sim_pe-{}"],
        "`dpgen`, no guarantee": ["dpgen-{}"],
    }
    datasets = {"mnist": "MNIST", "fashion_mnist": "Fashion-MNIST", "cifar10": "CIFAR-10"}
    columns = [
        accuracy(f"{label}, ε = {eps}", dataset, eps, "cnn")
        for (dataset, label), eps in itertools.product(datasets.items(), (10, 1))
    ]
    return board(rows, columns)


@table
def tables_leaderboard() -> Lines:
    columns = [
        accuracy("`characters`, accuracy %", "characters", 1, "boosted_trees"),
        metric("`adult`, AUROC", "adult", 1, "auroc", higher=True),
        metric("`acs`, R²", "acs", 1, "r2", higher=True),
        metric("`diabetes`, AUROC", "diabetes", 1, "auroc", higher=True),
        metric("`adult`, 2-way TVD", "adult", 1, "tvd_2"),
    ]
    return board(_by_default(*registry.groups("method")["tables"], "independent"), columns)


@table
def linked_leaderboard() -> Lines:
    figures = [("nafld", "parent_child"), ("nafld", "transitions"), ("foursquare", "trips")]
    columns = [
        metric(f"`{dataset}`, `{name}`, ε = {eps}", dataset, eps, name)
        for (dataset, name), eps in itertools.product(figures, (10, 1))
    ]
    return board(_by_default("linked_aim", "independent"), columns)


@table
def text_leaderboard() -> Lines:
    columns = [accuracy(f"ε = {eps}", "banking77", eps, "tfidf_svm") for eps in (10, 1)]
    return board(_by_default("dp_text", "independent"), columns)


@table
def speech_leaderboard() -> Lines:
    columns = [accuracy(f"Accuracy %, ε = {eps}", "fsdd", eps, "cnn") for eps in (10, 1)]
    columns += [metric(f"Word error, ε = {eps}", "fsdd", eps, "word_error") for eps in (10, 1)]
    return board(_by_default("dp_gmm"), columns)


@table
def genomes_leaderboard() -> Lines:
    columns = [
        metric(f"{label}, ε = {eps}", "genomes805", eps, name, higher=higher)
        for label, name, higher in (
            ("Frequency error", "allele_frequencies", False),
            ("Correlation agreement", "site_correlations", True),
        )
        for eps in (10, 1)
    ]
    return board(_by_default("dp_genomes", "independent"), columns)
