"""The docs' tables of the reproduction, from the records in results/store."""

import itertools
import statistics
from collections.abc import Iterator
from dataclasses import dataclass

from ppds_bench.core.protocol import CNN, SCENARIOS
from ppds_bench.core.published import published_accuracy
from ppds_bench.report.lists import ATTACKS, CLASSIFIERS, SOK_METHODS
from ppds_bench.store.formats import StoredRun
from ppds_bench.store.run_table import epsilon_text, networks
from scripts import reproduce
from scripts.blocks import Lines, fit_and_sample, table
from scripts.common import DATASETS, METHODS

SOUND = tuple(method for method in SOK_METHODS if method != "dpgen")
"""The SoK's five methods that have a guarantee."""
STEPPED = ("dp_merf", "dpgan", "dp_cgan")
"""Those that two cores can run with their authors' settings."""
_RISING = ("eps0.2", "eps1", "eps10", "non_private")


@dataclass(frozen=True)
class Finding:
    method: str
    dataset: str
    scenario: str
    runs: list[StoredRun]

    def ours(self, *classifiers: str) -> float:
        """The mean accuracy in percent, rounded as the published figures are."""
        values = (run["accuracy"][name] for run in self.runs for name in classifiers)
        return round(100 * statistics.fmean(values), 1)

    def theirs(self, *classifiers: str) -> float | None:
        figures = published_accuracy(self.method, self.dataset, self.scenario)
        return statistics.fmean(figures[name] for name in classifiers) if figures else None


def _cell(method: str, dataset: str, scenario: str) -> Finding | None:
    runs = reproduce.runs_of(f"{method}-{dataset}-{scenario}")
    return Finding(method, dataset, scenario, runs) if runs else None


def _cells(
    methods: tuple[str, ...],
    datasets: tuple[str, ...] = DATASETS,
    scenarios: tuple[str, ...] = SCENARIOS,
) -> list[Finding]:
    places = itertools.product(methods, datasets, scenarios)
    return [cell for place in places if (cell := _cell(*place))]


def _beside(ours: float, theirs: float | None, mark: str = "") -> str:
    return f"{ours:.1f}{mark}" + ("" if theirs is None else f" ({theirs:.1f})")


def _networks(cell: Finding) -> str:
    return ", ".join(networks(cell.runs[0]["settings"]["method"]["settings"]))


def _cnn(cell: Finding | None) -> str:
    if not cell:
        return "–"
    marks = "\\*" * (len(cell.runs) > 1) + "†" * ("conv" in _networks(cell))
    return _beside(cell.ours(CNN), cell.theirs(CNN), marks)


@table
def headline() -> Lines:
    yield "`method=`", "Networks", "ε", "CNN accuracy %", "SoK, published %", "Fit and sample"
    for cell in _cells(METHODS, ("mnist",), ("eps10",)):
        eps, took = epsilon_text(cell.runs[0]["privacy"]), fit_and_sample(cell.runs[0])
        yield f"`{cell.method}`", _networks(cell), eps, cell.ours(CNN), cell.theirs(CNN) or "", took


@table
def reproduction() -> Lines:
    yield "Method", *(f"`{scenario}`" for scenario in SCENARIOS)
    for dataset, method in itertools.product(DATASETS, METHODS):
        yield f"`{method}`, {dataset}", *(_cnn(_cell(method, dataset, s)) for s in SCENARIOS)


@table
def faithful() -> Lines:
    yield "Method", "Dataset", "Scenario", "Real ε", "CNN", "Gap", "MLP", "LDA"
    for place in itertools.product(STEPPED, DATASETS, SCENARIOS):
        if runs := reproduce.runs_of("-".join([*place, "authors"])):
            cell, (method, dataset, scenario) = Finding(*place, runs), place
            cnn, *others = (_beside(cell.ours(n), cell.theirs(n)) for n in (CNN, "mlp", "lda"))
            eps, gap = epsilon_text(runs[0]["privacy"]), cell.ours(CNN) - (cell.theirs(CNN) or 0)
            yield f"`{method}`", dataset, f"`{scenario}`", eps, cnn, f"{gap:+.1f}", *others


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
    yield "Step", *(f"`{method}`" for method in STEPPED)
    yield from zip(heads, *map(column, STEPPED), strict=True)


@table
def standing() -> Lines:
    yield (
        *("Method", "Cells", "CNN meets or beats the SoK's"),
        *("Mean CNN", "Mean of 13 classifiers", "Mean of 13, ε ≤ 1"),
    )
    for name, cells in [*((f"`{m}`", _cells((m,))) for m in SOUND), ("all five", _cells(SOUND))]:
        tight = [cell for cell in cells if cell.scenario in ("eps1", "eps0.2")]
        met = sum(cell.ours(CNN) >= (cell.theirs(CNN) or 0) for cell in cells)
        means = _mean(cells, CNN), _mean(cells, *CLASSIFIERS), _mean(tight, *CLASSIFIERS)
        yield name, len(cells), met, *means


def _mean(cells: list[Finding], *classifiers: str) -> str:
    if not cells:
        return "–"
    ours = statistics.fmean(cell.ours(*classifiers) for cell in cells)
    return _beside(ours, statistics.fmean(cell.theirs(*classifiers) or 0 for cell in cells))


@table
def leaders() -> Lines:
    yield "Dataset", *(f"`{scenario}`" for scenario in SCENARIOS)
    for dataset in DATASETS:
        yield dataset, *(_leader(_cells(SOUND, (dataset,), (s,))) for s in SCENARIOS)


def _leader(cells: list[Finding]) -> str:
    if len(cells) < len(SOUND):
        return "–"
    ours = max(cells, key=lambda cell: cell.ours(CNN))
    theirs = max(cells, key=lambda cell: cell.theirs(CNN) or 0)
    return f"`{ours.method}` (`{theirs.method}`)"


@table
def losses() -> Lines:
    columns = {
        f"`{scenario}`, {dataset}": [
            _loss(_cells((m,), (dataset,), ("eps10", scenario))) for m in SOUND
        ]
        for scenario, dataset in itertools.product(("eps0.2", "half"), DATASETS)
    }
    columns = {head: cells for head, cells in columns.items() if set(cells) != {"–"}}
    yield "Method", *columns
    yield from zip((f"`{method}`" for method in SOUND), *columns.values(), strict=True)


def _same_code(cells: list[Finding]) -> bool:
    """Or else a gap between them would not be the scenario's doing."""
    return len({cell.runs[0].get("older_code", False) for cell in cells}) == 1


def _loss(pair: list[Finding]) -> str:
    if len(pair) < 2 or not _same_code(pair):
        return "–"
    easy, hard = pair
    theirs = (easy.theirs(CNN) or 0) - (hard.theirs(CNN) or 0)
    return _beside(easy.ours(CNN) - hard.ours(CNN), theirs)


@table
def looks() -> Lines:
    yield "Method", *(f"{name}, {dataset}" for dataset in DATASETS for name in ("FD", "IS", "CNN"))
    for method in METHODS:
        yield f"`{method}`", *(e for d in DATASETS for e in _look(_cell(method, d, "eps10")))


def _look(cell: Finding | None) -> tuple[object, ...]:
    if not cell:
        return ("–",) * 3
    metrics = cell.runs[0]["metrics"]
    return f"{metrics['frechet']:.0f}", f"{metrics['is']:.1f}", cell.ours(CNN)


@table
def oddities() -> Lines:
    yield "Cell", "Falls short of", "By, CNN", "By, mean of 13"
    for method, dataset in itertools.product(METHODS, DATASETS):
        row = {f"`{cell.scenario}`": cell for cell in _cells((method,), (dataset,))}
        for scenario, cell in row.items():
            for name, cnn in shortfalls(cell, [c for c in row.values() if _same_code([cell, c])]):
                mean = row[name].ours(*CLASSIFIERS) if name in row else cell.theirs(*CLASSIFIERS)
                gaps = cnn - cell.ours(CNN), (mean or 0) - cell.ours(*CLASSIFIERS)
                yield f"`{method}`, {dataset}, {scenario}", name, *(f"{gap:.1f}" for gap in gaps)


def shortfalls(cell: Finding, row: list[Finding]) -> Iterator[tuple[str, float]]:
    """The best harder scenario if it is over a point ahead, and the SoK if it is over ten."""
    harder = _RISING[: _RISING.index(cell.scenario)] if cell.scenario in _RISING else ()
    harder += ("half",) * (cell.scenario in ("eps10", "non_private"))
    rivals = [(other.ours(CNN), other.scenario) for other in row if other.scenario in harder]
    if rivals and round(max(rivals)[0] - cell.ours(CNN), 1) > 1:
        yield f"`{max(rivals)[1]}`", max(rivals)[0]
    if (theirs := cell.theirs(CNN)) and theirs - cell.ours(CNN) > 10:
        yield "the published figure", theirs


@table
def attacks() -> Lines:
    scenarios = ("non_private", "eps10")
    yield "Method", *(f"{name}, `{s}`" for s in scenarios for name in ("AUROC", "TPR %"))
    for method in METHODS:
        runs = (reproduce.runs_of(f"{method}-mnist-{scenario}-attacks") for scenario in scenarios)
        yield f"`{method}`", *(entry for found in runs for entry in _strongest(found))


def _strongest(runs: list[StoredRun]) -> tuple[str, str]:
    if not runs:
        return "–", "–"
    auroc, tpr = (max(runs[0]["metrics"][f"{a}_{k}"] for a in ATTACKS) for k in ("auroc", "tpr_1"))
    return f"{auroc:.3f}", f"{100 * tpr:.2f}"
