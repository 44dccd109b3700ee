"""The findings' tables of the SoK's conclusions, from the records in results/store."""

import itertools
from collections.abc import Iterator

from ppds_bench.core.published import published_accuracy
from ppds_bench.core.sok import CNN, SCENARIOS
from ppds_bench.report.display_names import ATTACKS, CLASSIFIERS, SOK_METHODS, display_name
from ppds_bench.report.stats import gap_half_width
from ppds_bench.store.formats import StoredRun
from ppds_bench.store.run_table import epsilon_text
from scripts.common import DATASETS, METHODS, load
from scripts.docs.markdown_tables import Lines, table
from scripts.docs.means_and_ties import (
    SWEPT,
    Finding,
    beside,
    cell_name,
    cells,
    departures_in,
    leaders,
    metric_of,
    name_of,
    tie,
    with_interval,
    with_variant,
)
from scripts.reproduction import reproduce

SOUND = tuple(name for name in SOK_METHODS if name != "dpgen")
"""The SoK's five methods that have a guarantee."""
STEPPED = ("dp_merf", "dpgan", "dp_cgan")
"""Those that two cores can run with their authors' settings."""
_RISING = ("eps0.2", "eps1", "eps10", "non_private")


def _both(cell: Finding, *classifiers: str) -> str:
    return beside(f"{cell.ours(*classifiers):.1f}", cell.theirs(*classifiers))


@table
def faithful() -> Lines:
    yield "Method", "Dataset", "Scenario", "Real ε", "CNN", "Gap", "MLP", "LDA", "FD"
    for place in itertools.product(STEPPED, DATASETS, SCENARIOS):
        if runs := reproduce.runs_of("-".join([*place, "authors"])):
            cell = Finding(*place, runs)
            names = cell.name, display_name("dataset", cell.dataset), f"`{cell.scenario}`"
            cnn, *others = (_both(cell, name) for name in (CNN, "mlp", "lda"))
            eps, gap = epsilon_text(runs[0]["privacy"]), cell.ours(CNN) - (cell.theirs(CNN) or 0)
            yield (
                *names,
                eps,
                cnn,
                f"{gap:+.1f}",
                *others,
                f"{metric_of(runs, 'frechet').value:.0f}",
            )


@table
def authors_cost() -> Lines:
    yield "Method", "Steps", "Seconds for one", "Hours for all"
    for method, cost in load("authors_cost")["methods"].items():
        seconds, steps = cost["step_seconds"], cost["steps"]
        hours = f"{seconds * steps / 3600:,.0f}"
        yield display_name("method", method), f"{steps:,}", f"{seconds:.3g}", hours


@table
def dp_cgan_changes() -> Lines:
    changes = {
        ("non_private", "authors"): "none",
        ("non_private", "authors-adam"): "Adam for the discriminator, and no clipping",
        ("eps10", "authors"): "none",
        ("eps10", "authors-longer"): "32,568 steps in place of 24,703",
    }
    yield "Scenario", "Change to the authors' settings", "CNN", "MLP", "LDA"
    for (scenario, name), change in changes.items():
        runs = reproduce.runs_of(f"dp_cgan-mnist-{scenario}-{name}")
        cell = Finding("dp_cgan", "mnist", scenario, runs)
        yield f"`{scenario}`", change, *(_both(cell, each) for each in (CNN, "mlp", "lda"))


@table
def dp_cgan_steps() -> Lines:
    scores = load("dp_cgan_steps")["scores"]
    yield "Steps", "Label fidelity %", *(f"CNN at rate {rate}" for rate in scores[0]["cnn"])
    for row in scores:
        shares = row["label_fidelity"], *row["cnn"].values()
        yield f"{row['steps']:,}", *(f"{100 * share:.1f}" for share in shares)


@table
def steps() -> Lines:
    def column(method: str) -> Iterator[str]:
        before = published_accuracy(method, "mnist", "eps10")[CNN]
        yield f"{before:.1f}"
        for step in ("authors", "accounting", "schedule", "tuning", "generator"):
            runs = reproduce.runs_of(f"{method}-mnist-eps10-step-{step}")
            now = Finding(method, "mnist", "eps10", runs).ours(CNN) if runs else before
            yield f"{now:.1f}, {now - before:+.1f}" if runs else "–"
            before = now

    heads = ["The SoK, published", "Their settings, run here", "+ our accounting"]
    heads += ["+ our schedule", "+ our tuning", "+ the conv generator: `fast`"]
    yield "Step", *(display_name("method", method) for method in STEPPED)
    yield from zip(heads, *map(column, STEPPED), strict=True)


@table
def best() -> Lines:
    yield "Dataset", "Scenario", "By the CNN", "By the mean of 13", "By the SoK's CNN, published"
    for dataset, scenario in itertools.product(DATASETS, SWEPT):
        rivals = cells(SOUND, [dataset], [scenario])
        ours = (
            ", ".join(leaders({cell.name: cell.mean(*classifiers) for cell in rivals}))
            for classifiers in ([CNN], CLASSIFIERS)
        )
        theirs = max(rivals, key=lambda cell: cell.theirs(CNN) or 0).name
        yield display_name("dataset", dataset), f"`{scenario}`", *ours, theirs
    yield departures_in(cells(SOUND, scenarios=SWEPT))


@table
def losses() -> Lines:
    yield "Method", *(display_name("dataset", dataset) for dataset in DATASETS)
    for method in SOUND:
        yield name_of(method), *(_loss(*cells([method], [dataset], SWEPT)) for dataset in DATASETS)


def _loss(easy: Finding, hard: Finding) -> str:
    before, after = easy.mean(CNN), hard.mean(CNN)
    ours = f"{(before.value or 0) - (after.value or 0):z.1f} ± {gap_half_width(before, after):.1f}"
    return beside(ours, (easy.theirs(CNN) or 0) - (hard.theirs(CNN) or 0))


@table
def looks() -> Lines:
    yield (
        "Method",
        *(f"{name}, {display_name('dataset', d)}" for d in DATASETS for name in ("FD", "IS")),
    )
    for method in with_variant(METHODS):
        row = (reproduce.runs_of(cell_name(method, dataset, "eps10")) for dataset in DATASETS)
        figures = (
            with_interval(metric_of(runs, name)) if runs else "–"
            for runs in row
            for name in ("frechet", "is")
        )
        yield name_of(method), *figures
    yield departures_in(cells(with_variant(METHODS), scenarios=["eps10"]))


@table
def oddities() -> Lines:
    yield "Cell", "Falls short of", "By, CNN", "By, mean of 13"
    yield from list(_odd()) or [("none", "", "", "")]


def _odd() -> Lines:
    for method, dataset in itertools.product(with_variant(METHODS), DATASETS):
        row = {f"`{cell.scenario}`": cell for cell in cells([method], [dataset])}
        for scenario, cell in row.items():
            for name, cnn in shortfalls(cell, list(row.values())):
                mean = row[name].ours(*CLASSIFIERS) if name in row else cell.theirs(*CLASSIFIERS)
                gaps = cnn - cell.ours(CNN), (mean or 0) - cell.ours(*CLASSIFIERS)
                where = f"{cell.name}, {display_name('dataset', dataset)}, {scenario}"
                yield where, name, *(f"{gap:.1f}" for gap in gaps)


def shortfalls(cell: Finding, row: list[Finding]) -> Iterator[tuple[str, float]]:
    """The best harder scenario that is ahead by more than a tie, and the SoK if by over ten."""
    harder = _RISING[: _RISING.index(cell.scenario)] if cell.scenario in _RISING else ()
    if cell.scenario in ("eps10", "non_private"):
        harder += ("half",)
    rivals = [
        (other.ours(CNN), other.scenario)
        for other in row
        if other.scenario in harder and not tie(other.mean(CNN), cell.mean(CNN))
    ]
    if rivals and max(rivals)[0] > cell.ours(CNN):
        yield f"`{max(rivals)[1]}`", max(rivals)[0]
    if (theirs := cell.theirs(CNN)) and theirs - cell.ours(CNN) > 10:
        yield "the published figure", theirs


@table
def attacks() -> Lines:
    scenarios = ("non_private", "eps10")
    yield "Method", *(f"{name}, `{s}`" for s in scenarios for name in ("AUROC", "TPR %"))
    for method in with_variant(METHODS):
        runs = (reproduce.runs_of(cell_name(method, "mnist", s, "attacks")) for s in scenarios)
        yield name_of(method), *(entry for found in runs for entry in _strongest(found))


def _strongest(runs: list[StoredRun]) -> tuple[str, str]:
    if not runs:
        return "–", "–"
    auroc, tpr = (max(runs[0]["metrics"][f"{a}_{k}"] for a in ATTACKS) for k in ("auroc", "tpr_1"))
    return f"{auroc:.3f}", f"{100 * tpr:.2f}"
