"""The docs' tables of the SoK's cells: their figures, and how their settings were chosen."""

import itertools

from ppds_bench.core.sok import CNN, SCENARIOS
from ppds_bench.report.display_names import display_name
from ppds_bench.report.stats import kendall_tau, mark_best_of_rivals
from ppds_bench.store.formats import StoredSweep
from ppds_bench.sweep import choice
from scripts import common
from scripts.common import DATASETS, METHODS
from scripts.docs.markdown_tables import Lines, fit_and_sample, table
from scripts.docs.means_and_ties import (
    NEAREST,
    SWEPT,
    Finding,
    beside,
    bold_if_best,
    cell_name,
    cells,
    departures_in,
    name_of,
    with_interval,
    with_variant,
)
from scripts.reproduction import reproduce


def _cnn(cell: Finding) -> str:
    return with_interval(cell.mean(CNN))


@table
def headline() -> Lines:
    """Only methods with a guarantee and several fits can be bold."""
    yield "`method=`", "ε = 10", "ε = 1", "Published in the SoK, ε = 10 and 1", "Fit and sample"
    shown = cells(with_variant(METHODS), ["mnist"], SWEPT)
    means = {(cell.method, cell.scenario): cell.mean(CNN) for cell in shown}
    mark_best_of_rivals(
        (cell.scenario, means[cell.method, cell.scenario])
        for cell in shown
        if cell.runs[0]["privacy"]["guarantee"] == "dp"
    )
    for method in with_variant(METHODS):
        row = cells([method], ["mnist"], SWEPT)
        ours = (bold_if_best(means[method, cell.scenario]) for cell in row)
        theirs = ", ".join(f"{figure:.1f}" for cell in row if (figure := cell.theirs(CNN)))
        unsound = row[0].runs[0]["privacy"]["guarantee"] != "dp"
        name = "`gs_wgan`, closed-form variant" if method == NEAREST else f"`{method}`"
        yield (
            f"{name}, no guarantee" if unsound else name,
            *ours,
            theirs,
            fit_and_sample(*row[0].runs),
        )
    yield departures_in(cells(METHODS, ["mnist"], SWEPT))


@table
def reproduction() -> Lines:
    yield "Method", *(f"`{scenario}`" for scenario in SCENARIOS)
    for dataset, method in itertools.product(DATASETS, with_variant(METHODS)):
        row = {c.scenario: beside(_cnn(c), c.theirs(CNN)) for c in cells([method], [dataset])}
        name = f"{name_of(method)}, {display_name('dataset', dataset)}"
        yield name, *(row.get(scenario, "not run") for scenario in SCENARIOS)
    yield departures_in(cells(with_variant(METHODS)))


@table
def extras() -> Lines:
    yield "Dataset", "`noise`", "`real`"
    for dataset in DATASETS:
        ends = cells(["noise"], [dataset], ["eps10"]) + cells(["real"], [dataset], ["non_private"])
        yield display_name("dataset", dataset), *map(_cnn, ends)


def _winner(sweep: StoredSweep | None) -> str:
    if not sweep or sweep["winner"] is None:
        return "–"
    changes = sweep["trials"][sweep["winner"]]["changes"]
    return " ".join(f"`{key}={value}`" for key, value in changes.items()) or "the default"


@table
def winners() -> Lines:
    places = list(itertools.product(DATASETS, SWEPT))
    yield "Method", *(f"{display_name('dataset', d)}, `{scenario}`" for d, scenario in places)
    for method in with_variant(METHODS):
        sweeps = (reproduce.sweep_of(cell_name(method, *place)) for place in places)
        yield name_of(method), *map(_winner, sweeps)


@table
def screening() -> Lines:
    yield "Cell", "On 10,000 samples", "On all", "Kendall's τ", "Shortlists share"
    for name, whole in sorted(common.load("screening")["means"].items()):
        sweep = reproduce.sweep_of(name)
        assert sweep
        fewer = [choice.Scores(trial["screening"]).screening_mean or 0 for trial in sweep["trials"]]
        size = sweep["protocol"]["shortlist"]
        shared = set(choice.ranked(fewer)[:size]) & set(choice.ranked(whole)[:size])
        figures = (", ".join(f"{100 * mean:.1f}" for mean in means) for means in (fewer, whole))
        tau = kendall_tau(list(zip(fewer, whole, strict=True)))
        yield f"`{name}`", *figures, f"{tau:.2f}", f"{len(shared)} of {size}"
